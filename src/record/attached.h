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

typedef enum ets_journal_age {
    ETS_NO_JOURNAL, /* The recorder did not start. */
    ETS_FIRST_RUN,  /* The first since the recorder was started or reset, so earlier names may be void. */
    ETS_LATER_RUN
} ets_journal_age;

typedef void (*ets_prepare_run_fn)(ets_recorder *recorder, ets_name block, ets_name method);

/* Makes the most of a few kilobytes, by fitting their layout to ExecuTorch's long names and to its runs. */
void ets_suit_small_journal(ets_recorder *recorder, ets_name block, ets_name method);

/* Begins an open-ended run. `prepare` is the function above, or NULL so that it is not linked. */
ets_journal_age ets_attached_run_begin(ets_recorder *recorder, const char *block, const char *method,
                                       ets_prepare_run_fn prepare);

/* Whether the stop policy has stopped. */
bool ets_recorder_is_full(const ets_recorder *recorder);

typedef uint64_t (*ets_read_clock_fn)(void *context);

/* For a clock whose width nobody stated. If the recorder reads `clock` as 64 bits wide and has seen no more
 * than 32, it takes the width to be 32 and reads `watching` instead, with itself as the context. That
 * function calls the second of these if a reading proves the guess wrong. */
void ets_recorder_try_32_bits(ets_recorder *recorder, ets_read_clock_fn clock, ets_read_clock_fn watching);
void ets_recorder_use_64_bits(ets_recorder *recorder, ets_read_clock_fn clock, void *context);

/* As ets_name_intern(), but in a table of 1 KiB or more it leaves some room free. That is for the names of
 * methods and for attributes, which may come later and matter more than one more kernel's name. */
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
