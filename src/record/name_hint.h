/* A shortcut past ets_name_intern(), for callers whose names mostly come from the same addresses. */
#ifndef ETS_RECORD_NAME_HINT_H
#define ETS_RECORD_NAME_HINT_H

#include <etscope/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As ets_name_intern_for_event(), and quicker if `hint` is the answer. It is checked against the text, so it
 * may be anything that was a name once, or ETS_NO_NAME. */
ets_name ets_name_intern_hinted(ets_recorder *recorder, const char *text, ets_name hint);

#ifdef __cplusplus
}
#endif

#endif
