/* replay ETDUMP JOURNAL EVENTS: records the dump's executions again and again, one after another in time,
 * until the journal has that many events. It prints how many runs that took. */
#include <etscope/host.h>

#include <stdio.h>

#include "formats/traces/block_reader.h"
#include "formats/traces/etdump.h"

typedef struct replay {
    ets_arena *arena;
    char **arguments;
    ets_recorder *recorder;
    uint64_t now;
    ets_error error;
} replay;

static uint64_t read_clock(void *context) {
    return ((const replay *)context)->now;
}

/* The run's last span is Method::execute, which holds the others. */
static void replay_run(replay *job, const ets_trace *trace, const ets_block_events *run) {
    const ets_event *whole = &run->items[run->count - 1];
    uint64_t shift = job->now - whole->start;
    ets_run_begin(job->recorder, ETS_NO_NAME, ets_name_intern(job->recorder, "forward"), 0);
    for (const ets_event *span = run->items; span <= whole; span++) {
        bool is_delegated = ets_event_is_delegated(span);
        ets_timed_span timed = {
            .size = sizeof timed,
            .flags = is_delegated ? ETS_SPAN_DELEGATED : 0,
            .name = ets_trace_name(trace, is_delegated ? span->delegate_name : span->name),
            .chain = span->chain,
            .instruction = span->instruction,
            .start = span->start + shift,
            .end = span->end + shift,
        };
        ets_span_log(job->recorder, &timed);
    }
    job->now = whole->end + shift + 1000;
    ets_run_end(job->recorder);
}

static ets_status replay_all(void *context) {
    replay *job = context;
    ets_texts warnings = {0};
    ets_source source = {job->arguments[1], .arena = job->arena, &warnings, &job->error};
    ets_trace trace = {0};
    ETS_TRY(ets_map_file(job->arena, source.name, &source.bytes, &job->error));
    ETS_TRY(ets_read_etdump(&source, &trace));
    ets_recorder_config config = {.size = sizeof config, .clock = {read_clock, job, 1000000000}};
    ets_host_config host = {.size = sizeof host, .path = job->arguments[2]};
    ETS_TRY(ets_recorder_open(&job->recorder, &config, &host, &job->error));
    ets_block_reader reader = ets_open_block_reader(job->arena, &trace, "replaying");
    uint64_t wanted = strtoull(job->arguments[3], NULL, 10), runs = 0;
    for (uint64_t events = 0; events < wanted; runs++) {
        uint32_t block = 1 + (uint32_t)(runs % (trace.blocks.count - 1)); /* The first is the load. */
        replay_run(job, &trace, ets_read_block(&reader, block, NULL));
        events += trace.blocks.items[block].event_count;
    }
    printf("%" PRIu64 "\n", runs);
    return ets_recorder_close(job->recorder, &job->error);
}

int main(int count, char **arguments) {
    replay job = {.arguments = arguments, .error.message = "usage: replay ETDUMP JOURNAL EVENTS"};
    if (count != 4 || ets_open_guarded(&job.arena, replay_all, &job, &job.error) != ETS_OK) {
        (void)fprintf(stderr, "%s\n", job.error.message);
        return 1;
    }
    ets_arena_close(job.arena);
    return 0;
}
