/* Modules that open, fail and close on several threads while another reads the log, under ThreadSanitizer. */
#include "support.h"

#include <pthread.h>

enum {
    OPENINGS = 10,
    FAILURES = 100 /* For each opening. */
};

typedef struct worker {
    float input[1];
    const char *own_line;
    int right_reports;
} worker;

static void *fail_often(void *context) {
    worker *work = context;
    ets_module_config config = {.size = sizeof config, .path = DATA "lookup.pte", .quiet = true};
    ets_module_value input = FLOATS(work->input, 1);
    ets_module_call call = {.size = sizeof call, .inputs = &input, .input_count = 1};
    for (int opening = 0; opening < OPENINGS; opening++) {
        ets_module *module = NULL;
        ets_module_open(&module, &config, NULL);
        for (int i = 0; i < FAILURES; i++) {
            ets_module_error error = {.size = sizeof error};
            ets_module_run(module, &call, &error);
            /* The kernel's line, the runtime's, and one for each of seven arguments. */
            work->right_reports += error.log_count == 9 && strstr(error.logs[0].text, work->own_line);
        }
        ets_module_close(module, NULL);
    }
    return NULL;
}

static void two_threads_each_get_their_own_lines(void **state) {
    (void)state;
    worker workers[] = {{{50}, "indices_ptr[0] 101 "}, {{100}, "indices_ptr[0] 201 "}};
    pthread_t threads[ETS_COUNT(workers)];
    for (size_t i = 0; i < ETS_COUNT(workers); i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, fail_often, &workers[i]), 0);
    }
    ets_log_entry lines[ETS_MODULE_LOG_CAPACITY];
    for (int i = 0; i < FAILURES; i++) {
        ets_module_read_log(lines, ETS_COUNT(lines));
        sched_yield();
    }
    for (size_t i = 0; i < ETS_COUNT(workers); i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(workers[i].right_reports, OPENINGS * FAILURES);
    }
    assert_int_equal(ets_module_read_log(lines, ETS_COUNT(lines)), ETS_COUNT(lines));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(two_threads_each_get_their_own_lines)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
