/* Writes a journal as an ETDump, the file that ExecuTorch's Inspector reads. Freestanding, with no heap.
 *
 * Writing leaves the journal as it was, so it can be done at any time and more than once. It counts as a
 * call on the recorder: see the rule for threads in record.h. When there is nothing to write, every
 * function here returns why:
 *
 *   ETS_NEVER_ATTACHED  no run or event ever reached the recorder
 *   ETS_NO_HOOKS        the same, though the module API ran a model with it
 *   ETS_NOT_FOUND       recording was off, or all was streamed
 *   ETS_FULL            the memory was too small to hold anything
 *
 * An ETDump has no place for open spans, log lines or errors. That the memory was full, which runs are cut,
 * the counts of losses and a board's clock go in a trailer, which etscope reads and ExecuTorch's Inspector
 * does not see. A run whose start a ring has overwritten is left out, unless it is the only one. Under the
 * stream policy only what was not yet sent is written: use `etscope export` on the stream. */
#ifndef ETSCOPE_RECORD_ETDUMP_H
#define ETSCOPE_RECORD_ETDUMP_H

#include <etscope/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Gives the exact number of bytes that writing would produce now. ETS_OVER_LIMIT means over 2 GiB. */
ETS_API ets_status ets_etdump_size(const ets_recorder *recorder, size_t *size);

/* Writes front to back, in small pieces. Returns ETS_IO_ERROR if `write` refused one. */
ETS_API ets_status ets_etdump_write(const ets_recorder *recorder, ets_write_fn write, void *context);

/* Returns ETS_FULL, and leaves `buffer` alone, if it is too small. `*size` is set in both cases. */
ETS_API ets_status ets_etdump_write_buffer(const ets_recorder *recorder, void *buffer, size_t capacity,
                                           size_t *size);

/* Writes the debug buffer that goes with the ETDump, from the tensors stored inside the journal. Tensors
 * that went to a sink are not written: the sink's bytes are already their debug buffer. */
ETS_API ets_status ets_etdump_write_debug_buffer(const ets_recorder *recorder, ets_write_fn write,
                                                 void *context);

/* Like ets_recorder_init() under the stop policy, but recording stops while the ETDump still fits in the
 * rest of the same memory. A `names_size` of 0 means an eighth of 3 to 8 KiB, and then a smaller part: a 16th
 * from 16 KiB, and a 32nd from 512 KiB, to at most 256 KiB. */
ETS_API ets_status ets_recorder_init_for_etdump(ets_recorder *recorder, const ets_recorder_config *config);

/* Estimates the memory with which ets_recorder_init_for_etdump() would have kept every span so far, those
 * that were lost included. It leans to the generous side, but does not count values or delegates' metadata.
 * It is 0 if the recorder did not start. */
ETS_API size_t ets_etdump_memory_needed(const ets_recorder *recorder);

/* Writes the ETDump into the part of the recorder's memory that the journal has not reached. `*data` is
 * aligned to 8 and valid until the recorder next records. After ets_recorder_init_for_etdump() there is
 * always room; otherwise ETS_FULL is possible. */
ETS_API ets_status ets_etdump_write_in_place(ets_recorder *recorder, void **data, size_t *size);

#ifdef __cplusplus
}
#endif

#endif
