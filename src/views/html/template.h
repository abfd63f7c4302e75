/* The page with its style and scripts, before and after the place for its data. embed.cmake defines both
 * as texts that end with a zero. */
#ifndef ETS_VIEWS_HTML_TEMPLATE_H
#define ETS_VIEWS_HTML_TEMPLATE_H

extern const unsigned char ets_page_head[], ets_page_tail[];

#endif
