/* The processor is stepped through a recording, and every state that the journal's memory passes through is
 * read. Random kills would seldom land in the states that last for one instruction. */
#include <signal.h>

#include "formats/journal_support.h"

enum {
    MEMORY_SIZE = 800,
    MOST_STATES = 4000,
    RUNS = 5,
    DEPTH = 3,
    LOG_LINE = 77
};

static struct {
    const uint8_t *memory;
    uint8_t states[MOST_STATES][MEMORY_SIZE];
    size_t count;
} film;

static void keep_state(int signal) {
    (void)signal;
    if (film.count == 0 ||
        (film.count < MOST_STATES && memcmp(film.states[film.count - 1], film.memory, MEMORY_SIZE) != 0)) {
        memcpy(film.states[film.count++], film.memory, MEMORY_SIZE);
    }
}

/* Flips the flag that raises SIGTRAP after each instruction. */
static void toggle_stepping(void) {
#if defined(__x86_64__)
    __asm__ volatile("sub $128, %%rsp; pushfq; xorq $0x100, (%%rsp); popfq; add $128, %%rsp" ::
                         : "memory", "cc");
#endif
}

/* A span's start, name and end all follow from its instruction, so a mixture of two spans shows. */
static const char *name_of(int32_t instruction) {
    static const char *const names[] = {"add", "convolution", "pool"};
    return names[instruction % 3];
}

static ets_span begin_next(rig *test) {
    int32_t instruction = (int32_t)(test->time / 100) + 1;
    test->time = (uint64_t)instruction * 100;
    return ets_span_begin(&test->recorder, ets_name_intern(&test->recorder, name_of(instruction)), 0,
                          instruction);
}

/* Ends spans out of order, pushes one out, and leaves one for the next run to abandon. */
static void record_run(rig *test, int run) {
    ets_recorder *recorder = &test->recorder;
    ets_run_begin(recorder, ETS_NO_NAME, ETS_NO_NAME, 0);
    ets_span spans[DEPTH + 1];
    for (size_t i = 0; i <= DEPTH; i++) {
        spans[i] = begin_next(test);
    }
    ets_span_end(recorder, spans[1]);
    ets_delegate_end(recorder, spans[2], "metadata", 8);
    ets_span_end(recorder, begin_next(test));
    ets_record_log(recorder,
                   &(ets_log_message){sizeof(ets_log_message), 'E', .line = LOG_LINE, .text = "why"});
    ets_record_error(recorder, (uint32_t)run + 1, ETS_NO_NAME, run + 1, run + 1);
    ets_span_end(recorder, run % 2 == 0 ? spans[DEPTH] : ETS_NO_SPAN);
    ets_run_end(recorder);
}

static void expect_whole_event(const ets_trace *trace, const ets_event *event) {
    if (event->type == ETS_EVENT_LOG) {
        assert_int_equal(event->log->line, LOG_LINE);
        return;
    }
    ets_bytes metadata = ets_event_metadata(event);
    assert_int_equal(event->start, event->instruction * 100);
    assert_string_equal(ets_trace_name(trace, event->name), name_of(event->instruction));
    assert_true(event->end % 100 == 0 && event->end - event->start <= 400);
    assert_true(metadata.size == 0 || memcmp(metadata.data, "metadata", 8) == 0);
}

static void expect_whole_state(const uint8_t *state) {
    reading read;
    const ets_trace *trace = read_bytes(&read, state, MEMORY_SIZE);
    assert_int_equal(read.status, ETS_OK);
    for (size_t i = 0; i < read.warnings.count; i++) {
        assert_true(strstr(read.warnings.items[i], "raise max_depth") ||
                    strstr(read.warnings.items[i], "holds no whole run"));
    }
    for (size_t i = 0; i < events_of(trace).count; i++) {
        const ets_event *event = &events_of(trace).items[i];
        expect_whole_event(trace, event);
        for (const ets_event *other = events_of(trace).items; other != event; other++) {
            assert_true(event->type != ETS_EVENT_SPAN || other->instruction != event->instruction);
        }
    }
    for (size_t i = 0; i < trace->blocks.count; i++) {
        const ets_block *block = &trace->blocks.items[i];
        assert_int_equal(block->failure.chain, block->failure.code);
        assert_int_equal(block->failure.instruction, block->failure.code);
    }
    close_reading(&read);
}

static int discard(void *context, const void *data, size_t size) {
    (void)context, (void)data, (void)size;
    return 0;
}

static void test_no_state_is_torn(void **unused) {
    (void)unused;
    assert_int_equal(sigaction(SIGTRAP, &(struct sigaction){.sa_handler = keep_state}, NULL), 0);
    for (uint32_t policy = ETS_POLICY_STOP; policy <= ETS_POLICY_STREAM; policy++) {
        rig test;
        prepare_rig(&test, policy, MEMORY_SIZE, 32)->max_depth = DEPTH;
        assert_int_equal(policy == ETS_POLICY_STREAM
                             ? ets_recorder_init_stream(&test.recorder, &test.config, discard, NULL)
                             : ets_recorder_init(&test.recorder, &test.config),
                         ETS_OK);
        film.memory = test.config.memory;
        film.count = 0;
        toggle_stepping();
        for (int run = 0; run < RUNS; run++) {
            record_run(&test, run);
        }
        ets_recorder_reset(&test.recorder);
        record_run(&test, RUNS);
        toggle_stepping();
        for (size_t i = 0; i < film.count; i++) {
            expect_whole_state(film.states[i]);
        }
        free(test.allocation);
        if (film.count == 0) {
            skip(); /* This processor cannot step itself. */
        }
        assert_in_range(film.count, 300, MOST_STATES - 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_no_state_is_torn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
