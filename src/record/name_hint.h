/* A shortcut past ets_name_intern(), for callers whose names mostly come from the same addresses. */
#ifndef ETS_RECORD_NAME_HINT_H
#define ETS_RECORD_NAME_HINT_H

#include <etscope/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Interns `text` and begins a span of that name. `*hint` is a guess at the name, ETS_NO_NAME at first, which
 * this keeps up to date. It is checked against the text, so an address that is reused does no harm. */
ets_span ets_span_begin_hinted(ets_recorder *recorder, const char *text, int32_t chain, int32_t instruction,
                               ets_name *hint);

#ifdef __cplusplus
}
#endif

#endif
