/* Runs in which every span shows whether it was read truly. */
#ifndef ETS_TESTS_JOURNAL_KNOWN_RUNS_H
#define ETS_TESTS_JOURNAL_KNOWN_RUNS_H

#include "journal_support.h"

enum {
    RUN_SPANS = 10
};

/* A span's instruction is its place in the run, and its duration its place in the whole recording. */
static inline void record_runs(rig *test, int runs) {
    ets_recorder *recorder = &test->recorder;
    for (int run = 0; run < runs; run++) {
        ets_run_begin(recorder, ETS_NO_NAME, ets_name_intern(recorder, "forward"), 0);
        for (int32_t i = 0; i < RUN_SPANS; i++) {
            timed_span(test, ets_name_intern(recorder, "layer"), i, (uint64_t)run * RUN_SPANS + (uint64_t)i);
        }
        ets_run_end(recorder);
    }
}

/* Every span is one of those recorded, in order, and every run that is not flagged is whole. Returns the
 * number of finished spans. */
static inline size_t expect_true_spans(const ets_trace *trace) {
    size_t finished = events_of(trace).count;
    finished -= finished != 0 && ETS_LAST(events_of(trace)).flags == ETS_EVENT_OPEN;
    for (size_t i = 0; i < finished; i++) {
        const ets_event *span = &events_of(trace).items[i];
        uint64_t place = span->end - span->start;
        assert_int_equal(span->instruction, place % RUN_SPANS);
        assert_int_equal(span->start, place * (place - 1) / 2);
        assert_true(i == 0 || span->start > span[-1].start || place == 1);
    }
    for (size_t i = 0; i < trace->blocks.count; i++) {
        assert_true(trace->blocks.items[i].flags != 0 || trace->blocks.items[i].event_count == RUN_SPANS);
    }
    return finished;
}

#endif
