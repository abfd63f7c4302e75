/* A shortcut past ets_name_intern(), for callers whose names mostly come from the same addresses. */
#ifndef ETS_RECORD_NAME_HINT_H
#define ETS_RECORD_NAME_HINT_H

#include <etscope/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Gives what ets_name_intern() would. `*hint` is a guess, ETS_NO_NAME at first, which this keeps up to
 * date. It is checked against the text, so an address that is reused for another name does no harm. */
ets_name ets_name_intern_hinted(ets_recorder *recorder, const char *text, ets_name *hint);

#ifdef __cplusplus
}
#endif

#endif
