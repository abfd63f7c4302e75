/* Facts about a recording, and about the inputs of a run. Freestanding. Firmware that calls neither function
 * links none of their code. The rule for threads and interrupts in record.h holds here too. */
#ifndef ETSCOPE_RECORD_ATTRIBUTES_H
#define ETSCOPE_RECORD_ATTRIBUTES_H

#include <etscope/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Gives the whole recording a text attribute, such as "device" or "app_version". Both texts are copied. A
 * later value for a key replaces the earlier one, and a NULL `value` removes it. docs/recorder.md lists the
 * keys that the analyser gives a meaning; any other is a label of the app's own.
 *
 * Attributes are kept in the table of names, so they outlast a reset and a ring's wrapping, and can be set
 * while recording is off. The room of a replaced value is used again, so a key may change any number of
 * times. Each call searches the table: keep it out of the code that is being timed.
 *
 * Returns ETS_INVALID_ARGUMENT if `key` is NULL or empty. Returns ETS_FULL if the table has no room, which
 * counts as a lost name and leaves the key with no value. */
ETS_API ets_status ets_recorder_set_attribute(ets_recorder *recorder, const char *key, const char *value);

#define ETS_MAX_INPUT_RANK 16 /* ExecuTorch's own limit. */
#define ETS_NOT_A_TENSOR (-1)
#define ETS_NO_POSITION (-1)

typedef struct ets_input_sizes {
    const int64_t *sizes; /* May be NULL unless `rank` is above 0. */
    int32_t rank;         /* Or ETS_NOT_A_TENSOR. A rank above ETS_MAX_INPUT_RANK is stored as that too. */
} ets_input_sizes;

/* Records the sizes of the current run's inputs, in the method's order, and never their values. `position` is
 * how many tokens a language model had been given before this run, or ETS_NO_POSITION. `inputs` may be NULL
 * if `count` is 0.
 *
 * Call it at any time from the run's beginning to that of the next. It takes about a byte for each size, and
 * 8 bytes in all for a typical decoding step. Sizes that no chunk could hold are left out, and count as a
 * lost name. */
ETS_API void ets_run_set_inputs(ets_recorder *recorder, const ets_input_sizes *inputs, size_t count,
                                int64_t position);

#ifdef __cplusplus
}
#endif

#endif
