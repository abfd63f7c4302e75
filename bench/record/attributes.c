/* Times all that the module API and `etscope record` do for attributes over one generation, with no model.
 * The difference between two real generations would be lost in their noise. It prints the nanoseconds in all.
 *
 *     bench_attributes DELEGATE_CALLS STEPS */
#include <etscope/host.h>
#include <etscope/record_attributes.h>

#include <stdio.h>
#include <stdlib.h>

#include "module/memory_watch.h"
#include "module/processor.h"

static void visit_delegates(ets_memory_watch *watch, uint32_t count) {
    ets_memory_watch_begin(watch);
    for (uint32_t i = 0; i < count; i++) {
        ets_memory_watch_enter_delegate(watch, i);
        ets_memory_watch_leave_delegate(watch);
    }
}

static void generate(ets_recorder *recorder, uint32_t delegates, int64_t steps) {
    const ets_input_sizes inputs[] = {{(const int64_t[]){1, 1}, 2}, {(const int64_t[]){1}, 1}};
    ets_memory_watch watch;
    ets_record_processor(recorder, 1);
    ets_memory_watch_init(&watch, recorder, ets_read_process_memory());
    visit_delegates(&watch, delegates);
    ets_memory_watch_end_load(&watch, "forward");
    visit_delegates(&watch, delegates);
    for (int64_t position = 0; position <= steps; position++) {
        ets_run_begin(recorder, ETS_NO_NAME, ETS_NO_NAME, 0);
        ets_run_set_inputs(recorder, inputs, 2, position);
        ets_memory_watch_end_run(&watch, "forward");
        ets_run_end(recorder);
    }
    ets_memory_watch_update(&watch);
}

int main(int count, char **words) {
    ets_recorder *recorder = NULL;
    if (count != 3 || ets_recorder_open(&recorder, NULL, NULL, NULL) != ETS_OK) {
        return 2;
    }
    uint64_t start = ets_recorder_now(recorder);
    generate(recorder, (uint32_t)strtoul(words[1], NULL, 10), strtol(words[2], NULL, 10));
    printf("%llu\n", (unsigned long long)(ets_recorder_now(recorder) - start));
    return ets_recorder_close(recorder, NULL) != ETS_OK;
}
