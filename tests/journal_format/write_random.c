/* Records random events through the public headers, under each policy, into files in the current folder. For
 * each file it prints the name, and the recorder's own counts of lost spans, values and log lines. */
#include <etscope/host.h>
#include <etscope/record_log.h>
#include <etscope/record_values.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 3000,
    DEPTH = 5, /* One more than the recorder is given, so that some spans are pushed out. */
    STREAM_REFUSES_ONE_IN = 20
};

typedef struct scene {
    ets_recorder *recorder;
    uint64_t seed;
    uint64_t time;
    int32_t chain, instruction;
    ets_span open[DEPTH];
    char name[32];
    FILE *stream;
    bool is_lossy;
} scene;

static uint32_t pick(scene *s, uint32_t count) {
    s->seed = s->seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(s->seed >> 33) % count;
}

static uint64_t read_time(void *context) {
    return ((const scene *)context)->time;
}

static int send_or_refuse(void *context, const void *data, size_t size) {
    scene *s = context;
    return (s->is_lossy && pick(s, STREAM_REFUSES_ONE_IN) == 0) || ets_write_to_file(s->stream, data, size);
}

/* There are more of these than the table holds. */
static const char *pick_text(scene *s) {
    (void)snprintf(s->name, sizeof s->name, "%.*s%" PRIu32, (int)pick(s, 5), "name", pick(s, 12));
    return pick(s, 4) == 0 ? NULL : s->name;
}

static ets_name pick_name(scene *s) {
    return ets_name_intern(s->recorder, pick_text(s));
}

static void begin_or_end_span(scene *s) {
    ets_span *span = &s->open[pick(s, DEPTH)];
    if (*span != ETS_NO_SPAN) {
        ets_delegate_end(s->recorder, *span, "metadata", pick(s, 4) == 0 ? pick(s, 9) : 0);
        *span = ETS_NO_SPAN;
    } else if (pick(s, 2) == 0) {
        const char *name = pick_text(s);
        *span = ets_delegate_begin(s->recorder, name, (int32_t)pick(s, 20000), s->chain, s->instruction);
    } else {
        *span = ets_span_begin(s->recorder, pick_name(s), s->chain, s->instruction);
    }
}

static void log_span(scene *s) {
    ets_timed_span span = {sizeof span, pick(s, 4), .chain = s->chain, .instruction = s->instruction};
    span.name = pick_text(s);
    span.start = s->time - pick(s, 300);
    span.end = s->time;
    ets_span_log(s->recorder, &span);
}

static void add_value(scene *s) {
    static const int64_t sizes[] = {2, 3}, strides[] = {1, 2};
    static const float numbers[] = {1.5F, -2, 3, 4, 5, 6};
    static const ets_tensor_view tensors[] = {{6, 2, sizes, strides, numbers}, {6, 1, sizes, NULL, NULL}};
    ets_value_view value = {sizeof value,  1 + pick(s, 6), .chain = s->chain, .instruction = s->instruction,
                            .integer = -3, .real = 0.25,   .tensors = tensors};
    value.flags = pick(s, 4);
    value.delegate_name = pick_text(s);
    value.tensor_count = value.type == ETS_RECORD_TENSOR_LIST ? pick(s, 3) : 1;
    (void)ets_record_value(s->recorder, &(ets_value_options){sizeof(ets_value_options), pick(s, 2)}, &value);
}

static void add_line(scene *s) {
    ets_record_log(s->recorder,
                   &(ets_log_message){sizeof(ets_log_message), 'I', s->time, "a.c", "f", 7, pick_text(s)});
}

static void add_allocation(scene *s) {
    ets_record_allocation(s->recorder, ets_record_allocator(s->recorder, ETS_NO_NAME), s->seed >> 20);
}

static void next_run(scene *s) {
    ets_run_end(s->recorder);
    ets_run_begin(s->recorder, ETS_NO_NAME, pick(s, 2) == 0 ? pick_name(s) : ETS_NO_NAME, 0);
    s->instruction = 0;
}

static void record_steps(scene *s) {
    static void (*const rarer[])(scene *) = {log_span, log_span,       add_value,
                                             add_line, add_allocation, next_run};
    for (int step = 0; step < STEPS; step++) {
        s->time += pick(s, 8) == 0 ? pick(s, 1U << 31) : pick(s, 1000);
        s->chain = pick(s, 8) == 0 ? ETS_NO_CHAIN : 0;
        s->instruction = s->chain == ETS_NO_CHAIN ? 0 : s->instruction + (int32_t)pick(s, 2);
        uint32_t action = pick(s, 24);
        (action < sizeof rarer / sizeof *rarer ? rarer[action] : begin_or_end_span)(s);
    }
    (void)ets_span_begin(s->recorder, ETS_NO_NAME, 0, 1);
}

/* A mapped file is never closed here, so that it stays as the recorder's memory was. */
static void record_file(const char *path, uint32_t policy, size_t memory_size) {
    bool streams = policy == ETS_POLICY_STREAM;
    scene s = {.seed = memory_size, .stream = streams ? fopen(path, "wb") : NULL, .is_lossy = true};
    ets_recorder_config config = {sizeof config,
                                  policy,
                                  .memory_size = memory_size,
                                  .clock = {read_time, &s, .bits = 32},
                                  .names_size = 500,
                                  .chunk_size = 256,
                                  .max_depth = DEPTH - 1};
    ets_host_config host = {sizeof host, streams ? NULL : path, false, send_or_refuse, &s};
    if ((streams && s.stream == NULL) || ets_recorder_open(&s.recorder, &config, &host, NULL) != ETS_OK) {
        exit(1);
    }
    record_steps(&s);
    s.is_lossy = false;
    ets_recorder_stats stats = {.size = sizeof stats};
    ets_recorder_get_stats(s.recorder, &stats);
    printf("%s %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", path, stats.lost_spans, stats.lost_values,
           stats.lost_logs);
    if (streams && (ets_recorder_close(s.recorder, NULL) != ETS_OK || fclose(s.stream) != 0)) {
        exit(1);
    }
}

int main(void) {
    record_file("grown.ets", ETS_POLICY_STOP, 0);
    record_file("full.ets", ETS_POLICY_STOP, 20000);
    record_file("young_ring.ets", ETS_POLICY_RING, 200000);
    record_file("ring.ets", ETS_POLICY_RING, 10000);
    record_file("stream.ets", ETS_POLICY_STREAM, 2000);
    _Exit(fflush(stdout)); /* As a crash would, with no check for leaks. */
}
