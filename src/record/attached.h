/* What a recorder is told only when it is attached to ExecuTorch, as its tracer. */
#ifndef ETS_RECORD_ATTACHED_H
#define ETS_RECORD_ATTACHED_H

#include <etscope/record_attributes.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For ets_run_begin(), since ExecuTorch never tells a tracer that a run has ended: the run is over when no
 * span is open. */
enum {
    ETS_RUN_OPEN_ENDED = 2
};

/* Says that the runtime ran a model. If the journal is empty all the same, the ETDump writer reports
 * ETS_NO_HOOKS and not ETS_NEVER_ATTACHED. */
void ets_recorder_mark_attached(ets_recorder *recorder);

/* As ets_name_intern(), but it leaves the last of a table of 1 KiB or more to the names of methods and to
 * attributes, which matter more than one more kernel's name and may come later. */
ets_name ets_name_intern_for_event(ets_recorder *recorder, const char *text);

/* Fills `sizes`, which has room for ETS_MAX_INPUT_RANK, and returns the rank or ETS_NOT_A_TENSOR. */
typedef int32_t (*ets_input_sizes_fn)(const void *inputs, size_t index, int64_t *sizes);

/* ets_run_set_inputs() for inputs of any type, so that the tracer needs no memory to convert them in. */
void ets_run_set_inputs_from(ets_recorder *recorder, ets_input_sizes_fn sizes_of, const void *inputs,
                             size_t count, int64_t position);

#ifdef __cplusplus
}
#endif

#endif
