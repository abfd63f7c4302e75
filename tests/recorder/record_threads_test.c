/* Under ThreadSanitizer: threads with a journal each, which share one log buffer. */
#include <pthread.h>

#include "record/record_support.h"

enum {
    THREADS = 6,
    CALLS = 300,
    LINES = 20,
    LOG_ENTRIES = 16
};

typedef struct worker {
    pthread_t thread;
    uint32_t track;
    ets_log_buffer *log;
    ets_recorder *recorder;
    byte_buffer sent;
    int causes_kept;
} worker;

static void lock(void *mutex) {
    (void)pthread_mutex_lock(mutex);
}

static void unlock(void *mutex) {
    (void)pthread_mutex_unlock(mutex);
}

static void fail_one_call(worker *self, uint64_t call) {
    ets_run_begin(self->recorder, ETS_NO_NAME, ets_name_intern(self->recorder, "forward"), 0);
    for (int32_t i = 0; i < LINES; i++) {
        ets_span span = ets_delegate_begin(self->recorder, "layer", 0, 0, i);
        ets_log_message message = {sizeof message, 'E', call, .text = i == 0 ? "cause" : "consequence"};
        ets_log_buffer_add(self->log, call, &message);
        ets_record_log(self->recorder, &message);
        ets_span_end(self->recorder, span);
    }
    ets_log_entry first;
    self->causes_kept += ets_log_buffer_read(self->log, call, &first, 1) == 1 && first.ticks == call &&
                         strcmp(first.text, "cause") == 0;
    ets_log_buffer_end_call(self->log, call);
}

static void *work(void *context) {
    worker *self = context;
    ets_recorder_config config = {sizeof config, self->track % 3, .track = self->track,
                                  .clock = ets_clock_cpu_counter()};
    ets_host_config host = {sizeof host, .stream = append_bytes, .stream_context = &self->sent};
    if (ets_recorder_open(&self->recorder, &config, &host, NULL) == ETS_OK) {
        for (uint64_t i = 0; i < CALLS; i++) {
            fail_one_call(self, (uint64_t)self->track * CALLS + i + 1);
        }
    }
    return NULL;
}

static void test_each_call_keeps_its_own_first_error(void **unused) {
    (void)unused;
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    ets_log_entry entries[LOG_ENTRIES];
    ets_log_buffer log;
    ets_log_buffer_config config = {sizeof config, entries, LOG_ENTRIES, lock, unlock, &mutex};
    assert_int_equal(ets_log_buffer_init(&log, &config), ETS_OK);
    worker workers[THREADS];
    for (uint32_t i = 0; i < THREADS; i++) {
        workers[i] = (worker){.track = i, .log = &log};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
        assert_int_equal(workers[i].causes_kept, CALLS);
        assert_int_equal(stats_of(workers[i].recorder).spans, CALLS * LINES);
        assert_int_equal(ets_recorder_close(workers[i].recorder, NULL), ETS_OK);
        free(workers[i].sent.data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_call_keeps_its_own_first_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
