/* The recorder: appends runs and spans to a journal, in memory that the caller gives. Freestanding.
 *
 * It never allocates, locks, aborts or makes a system call, and has no global state. What it cannot
 * keep it counts, in the journal. The journal's memory is a valid trace at every instant, so it can be
 * read after a crash, a reset or a halt. No pointer given to it may be NULL unless a comment allows that.
 *
 * A struct that begins with `size` may gain fields at its end. Set `size` to the struct's sizeof, and the
 * program keeps working with later versions of the library.
 *
 * Threads and interrupts: no call on a recorder may start while another call on the same recorder is
 * in progress. Give each thread, and each interrupt priority that records, a recorder of its own (with
 * one recording id and different tracks), or mask interrupts around every call. The recorder never
 * masks them itself, and an interrupt that does not use it may come at any point. A fault handler that
 * does not return may copy the journal's memory whatever it interrupted. The clock and the callbacks
 * run inside the recorder's calls, so they must not call it. */
#ifndef ETSCOPE_RECORD_H
#define ETSCOPE_RECORD_H

#include <etscope/status.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Caller-owned, opaque state. It holds no pointer to itself or to its config. */
typedef struct ets_recorder {
    uint64_t opaque_words[11];
    void *opaque_pointers[16];
} ets_recorder;

/* ---- Setting up ---- */

/* Which clock made the ticks. Tracks line up only if their clocks are the same. */
enum {
    ETS_CLOCK_CUSTOM = 0,
    ETS_CLOCK_MONOTONIC = 1,
    ETS_CLOCK_CPU_COUNTER = 2,
    ETS_CLOCK_EXECUTORCH = 3, /* The platform layer's ticks. */
    ETS_CLOCK_CYCLES = 4      /* Processor cycles, whose rate may be unknown. */
};

typedef struct ets_clock {
    /* Counts up. A counter narrower than 64 bits must be read, by any recorder call that takes the time,
     * at least once in each wrap; the bits above its width are ignored. */
    uint64_t (*read)(void *context);
    void *context;             /* The caller keeps it alive for as long as the recorder is used. */
    uint64_t ticks_per_second; /* 0 if it is not known. */
    uint32_t bits;             /* The counter's width, up to 64. 0 means 64. */
    uint32_t id;               /* An ETS_CLOCK_ value. */
} ets_clock;

/* What happens when the memory is full. */
enum {
    ETS_POLICY_STOP = 0,  /* Keep the first events. */
    ETS_POLICY_RING = 1,  /* Keep the latest. */
    ETS_POLICY_STREAM = 2 /* Hand each full chunk to a callback: see ets_recorder_init_stream(). */
};

#define ETS_MAX_DEPTH 63

typedef struct ets_recorder_config {
    uint32_t size;   /* sizeof(ets_recorder_config) */
    uint32_t policy; /* An ETS_POLICY_ value. */
    /* Of any alignment and content. The caller keeps it alive for as long as the recorder is used. */
    void *memory;
    size_t memory_size;
    ets_clock clock;
    /* Bytes for names, of which one takes its length plus 5, rounded up to 4. 0 means an eighth of the
     * memory, up to 64 KiB; in less than 8 KiB, etscope::Tracer raises that for ExecuTorch's long names.
     * Under an operating system, a table of 1 KiB or more takes a quarter as much again for an index. */
    uint32_t names_size;
    /* The most that a ring overwrites or a stream sends at a time, and so the most that a record can take
     * under those policies. Less than 128 means 2 KiB. It is lowered to fit the memory, twice in a ring. */
    uint32_t chunk_size;
    /* How many spans may be open at once, at 24 bytes each, up to ETS_MAX_DEPTH. One more pushes out the
     * oldest, which counts as lost. 0 means 4 in less than 8 KiB of memory, and otherwise 32. */
    uint32_t max_depth;
    uint32_t track;        /* Tells apart the journals of one recording. Up to 65,535. */
    uint64_t recording_id; /* Journals that share one, other than 0, are tracks of one trace. */
    uint64_t unix_time_ns; /* The time of day now. 0 if it is not known. */
} ets_recorder_config;

/* Starts an empty journal under the stop or ring policy. There is nothing to release afterwards.
 * Returns ETS_INVALID_ARGUMENT, or ETS_FULL if the memory is too small (640 bytes is enough). After a
 * failure the recorder is still safe to call, and records nothing. */
ETS_API ets_status ets_recorder_init(ets_recorder *recorder, const ets_recorder_config *config);

/* The same under the stream policy, whatever `config->policy` says. What `write` is given, put end to
 * end, is a journal file. Each chunk comes in one call, with a checksum; the header and then the names
 * come first, and again now and then. A reader that starts late or loses bytes loses only those chunks.
 * A chunk that `write` refuses counts as lost, and recording goes on. `context` may be NULL. */
ETS_API ets_status ets_recorder_init_stream(ets_recorder *recorder, const ets_recorder_config *config,
                                            ets_write_fn write, void *context);

/* Sends what a stream has not yet sent, with the spans that are open. Call it before the stream is read.
 * Returns ETS_IO_ERROR if the callback refused, and ETS_OK at once under other policies. */
ETS_API ets_status ets_recorder_flush(ets_recorder *recorder);

/* Empties the journal. Names stay valid; open spans, allocators and counts of losses do not. */
ETS_API void ets_recorder_reset(ets_recorder *recorder);

/* Switches recording at once. While it is off, nothing new is recorded or counted, but a span or a run that
 * is open can still be ended. A run that loses events to a switch is marked as cut, and is left out of
 * statistics. */
ETS_API void ets_recorder_set_enabled(ets_recorder *recorder, bool enabled);
ETS_API bool ets_recorder_is_enabled(const ets_recorder *recorder);

/* Says which program is being traced, so that the analyser can refuse another. 0 means unknown. */
ETS_API void ets_recorder_set_fingerprint(ets_recorder *recorder, uint64_t fingerprint);

/* Times some hundreds of spans on a scratch journal (1 KB of stack), and stores the cost of one in the
 * journal, so that a report can say how much of the time is the recorder's own. */
ETS_API void ets_recorder_measure_cost(ets_recorder *recorder);

/* Reads the clock, widened to 64 bits. Call it to keep up with a narrow counter while idle. It works while
 * recording is off, and gives 0 if the recorder failed to start. */
ETS_API uint64_t ets_recorder_now(ets_recorder *recorder);

/* ---- Names ---- */

/* A name in one recorder's table. Registering one works even while recording is off. */
typedef uint32_t ets_name;
#define ETS_NO_NAME 0U

/* Copies `text` into the table without looking for it first: the smallest code, for names that are
 * registered once. Gives ETS_NO_NAME for NULL, and when the table is full, which is counted. */
ETS_API ets_name ets_name_add(ets_recorder *recorder, const char *text);

/* The same, but gives the earlier name if it has interned this text before. It always checks the content,
 * so `text` need not outlive the call. */
ETS_API ets_name ets_name_intern(ets_recorder *recorder, const char *text);

/* ---- Runs ---- */

enum {
    ETS_RUN_WARMUP = 1 /* Recorded, but left out of statistics. */
};

/* Starts a run, and abandons the spans that are still open. `block` is what an ETDump calls the run:
 * "Default" for loading and "Execute" for inference, which is also what ETS_NO_NAME means. `flags` is 0
 * or ETS_RUN_WARMUP: the other bits are reserved. */
ETS_API void ets_run_begin(ets_recorder *recorder, ets_name block, ets_name method, uint32_t flags);

/* Says that the run reached its end. A journal whose last run has none reads as unfinished. */
ETS_API void ets_run_end(ets_recorder *recorder);

/* Says which of a bundled program's test cases the current run is given. */
ETS_API void ets_run_set_bundled_input(ets_recorder *recorder, int32_t index);

/* ---- Spans ---- */

/* An open span. Ending ETS_NO_SPAN, or a span that has ended or was abandoned, does nothing. */
typedef uint32_t ets_span;
#define ETS_NO_SPAN 0U

/* The chain of work outside any instruction. Give instruction 0 with it, as ExecuTorch does. */
#define ETS_NO_CHAIN (-1)

/* Spans may nest, and may end in any order. Without ExecuTorch, use chain 0 and the layer's index.
 * Gives ETS_NO_SPAN while recording is off. */
ETS_API ets_span ets_span_begin(ets_recorder *recorder, ets_name name, int32_t chain, int32_t instruction);
ETS_API void ets_span_end(ets_recorder *recorder, ets_span span);

/* Begins a span inside a delegate, known by `name`, which is interned, or if that is NULL by `id`. */
ETS_API ets_span ets_delegate_begin(ets_recorder *recorder, const char *name, int32_t id, int32_t chain,
                                    int32_t instruction);

/* Ends it, and copies `metadata`, which may be NULL. With no metadata it is the same as ets_span_end(). */
ETS_API void ets_delegate_end(ets_recorder *recorder, ets_span span, const void *metadata,
                              size_t metadata_size);

enum {
    ETS_SPAN_DELEGATED = 1,  /* It ran inside a delegate. */
    ETS_SPAN_OTHER_CLOCK = 2 /* Its times are known not to be on the recorder's clock. */
};

/* A span that the caller timed. Everything that it points to is copied. */
typedef struct ets_timed_span {
    uint32_t size;    /* sizeof(ets_timed_span) */
    uint32_t flags;   /* ETS_SPAN_ values. */
    const char *name; /* Kept even when the table is full. If NULL, a delegated span is known by `id`. */
    int32_t id;
    int32_t chain;
    int32_t instruction;
    /* Stored as given, unless they are on the recorder's clock and that is narrow: then they are widened,
     * and the span must have ended less than one wrap ago. A delegated span that starts at 0 is an amount,
     * and is never widened. */
    uint64_t start;
    uint64_t end;
    const void *metadata; /* May be NULL. */
    size_t metadata_size;
} ets_timed_span;

/* A span whose `size` is too small counts as lost. */
ETS_API void ets_span_log(ets_recorder *recorder, const ets_timed_span *span);

/* ---- Memory ---- */

/* Declares an allocator of the current run and returns its id, which counts from 1 in each run. It is 0
 * while recording is off. */
ETS_API int32_t ets_record_allocator(ets_recorder *recorder, ets_name name);
ETS_API void ets_record_allocation(ets_recorder *recorder, int32_t allocator, uint64_t size);

/* Says how much of a memory pool the current run used. Unlike an allocation it is left out of ETDumps,
 * which ExecuTorch's Inspector refuses if they hold one. */
ETS_API void ets_record_pool_use(ets_recorder *recorder, ets_name pool, uint64_t bytes);

/* ---- Getting the journal out ---- */

typedef struct ets_recorder_stats {
    uint32_t size;  /* Set it to sizeof(ets_recorder_stats). */
    uint32_t runs;  /* Begun while recording was on. */
    uint64_t spans; /* Finished, and still in the journal or streamed. */
    uint64_t bytes; /* How many ets_recorder_save() would write. */
    uint64_t lost_spans;
    uint64_t lost_values; /* These two are exact up to 2^32. */
    uint64_t lost_logs;
    uint32_t lost_names; /* Names that did not fit in the table, and metadata larger than a chunk. */
    uint32_t open_spans;
} ets_recorder_stats;

/* Leaves `stats` alone if its `size` is too small. */
ETS_API void ets_recorder_get_stats(const ets_recorder *recorder, ets_recorder_stats *stats);

/* Writes the journal as a file with no unused bytes, and leaves it as it was. (A plain copy of the
 * recorder's memory is a journal file too.) Returns ETS_IO_ERROR if `write` refused, and ETS_FULL if the
 * recorder failed to start. */
ETS_API ets_status ets_recorder_save(const ets_recorder *recorder, ets_write_fn write, void *context);

#ifdef __cplusplus
}
#endif

#endif
