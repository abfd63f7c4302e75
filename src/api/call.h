/* What the public functions that write an answer have in common. */
#ifndef ETS_API_CALL_H
#define ETS_API_CALL_H

#include "api/profile.h"
#include "api/sized.h"
#include "views/output/writer.h"

typedef struct ets_call {
    ets_arena *arena; /* Guarded, and closed when the call returns. */
    const ets_profile *profile;
    const ets_inputs *inputs; /* The profile's. */
    ets_output output;
    ets_writer *out;
    ets_error *error;
} ets_call;

/* Checks the arguments, runs `answer`, and if that succeeds, flushes and commits the output. It nests, for
 * a call with a second output. */
ets_status ets_answer(const ets_profile *profile, const ets_output *output, ets_error *error,
                      ets_status (*answer)(ets_call *call, void *context), void *context);

/* Passes warnings to the caller. */
void ets_call_warn(const ets_call *call, ets_texts warnings);

#endif
