/* Advice for people: in a terminal, or as Markdown. */
#ifndef ETS_VIEWS_ADVICE_ADVICE_H
#define ETS_VIEWS_ADVICE_ADVICE_H

#include "analysis/advice/advice.h"
#include "views/output/fields.h"

/* Of an ets_advice, in JSON. */
extern const ets_fields *const ets_advice_fields;

/* Writes the first `top` pieces, each after an empty line, and says how many more there are. It does not
 * write the notes. */
void ets_view_advice(ets_writer *out, const ets_advice_list *advice, size_t top);

/* One piece as a paragraph without its code, for a list of findings. */
const char *ets_summarise_advice(ets_arena *arena, const ets_advice_list *advice, const ets_advice *piece);

#endif
