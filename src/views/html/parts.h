/* The members of the page's data, and what their writers share. */
#ifndef ETS_VIEWS_HTML_PARTS_H
#define ETS_VIEWS_HTML_PARTS_H

#include "views/html/page.h"
#include "views/output/json.h"

/* "groups". */
void ets_page_groups(ets_json *json, const ets_page *page);

/* "timelines", and the "sites" and "lanes" that they refer to by number. */
void ets_page_timelines(ets_json *json, const ets_page *page);

/* "memory". */
void ets_page_memory(ets_json *json, const ets_memory *memory);

/* Text as a terminal would show it, cut to ETS_PAGE_TEXT. For NULL a member is left out, and an item is null.
 */
void ets_page_text(ets_json *json, const char *key, const char *text);

/* No more than `most` of them. */
void ets_page_texts(ets_json *json, const char *key, ets_texts texts, size_t most);

/* To six digits, which is more than the page shows. Left out if it is not finite. */
void ets_page_number(ets_json *json, const char *key, double value);

/* "ops", "modules" and "source", with "module_count" and "source_count"; each only if there are any. */
void ets_page_label(ets_json *json, const ets_label *label);

#endif
