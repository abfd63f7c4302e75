/* A process records into a mapped file until a timer kills it. Whenever that was, the journal must open, with
 * every finished span that the policy keeps and nothing torn. The same holds while it is still running. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/journal_support.h"

enum {
    KILLS = 1000,
    LONGEST_LIFE_NS = 400000,
    RUN_SPANS = 50,
    CHUNK_SIZE = 512,
    LEAST_KEPT_BY_RING = 50,
    LIVE_READS = 300
};

typedef struct scene {
    char folder[32], journal[48], stream[48];
    volatile uint64_t *finished; /* Shared with the child: how many inner spans it has ended. */
} scene;

static int set_scene(void **state) {
    scene *s = *state = calloc(1, sizeof *s);
    strcpy(s->folder, "/tmp/etscope-XXXXXX");
    s->finished = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return mkdtemp(s->folder) == NULL ||
           snprintf(s->journal, sizeof s->journal, "%s/journal", s->folder) < 0 ||
           snprintf(s->stream, sizeof s->stream, "%s/stream", s->folder) < 0;
}

static int clear_scene(void **state) {
    scene *s = *state;
    int failed = unlink(s->journal) | unlink(s->stream) | rmdir(s->folder);
    free(s);
    return failed;
}

/* Everything about inner span `n` follows from `n`, and the forms of record are mixed. */
static uint64_t start_of(uint64_t n) {
    return n * 1000 + n / 7 * 100000;
}

static uint64_t duration_of(uint64_t n) {
    return n * 37 % 900;
}

static void record_until_killed(const scene *s, uint32_t policy, long life_ns) {
    rig test = {.mask = UINT64_MAX};
    ets_recorder_config config = {sizeof config,
                                  policy,
                                  .memory_size = policy == ETS_POLICY_STOP ? 0 : 4096,
                                  .clock = {read_rig_clock, &test},
                                  .names_size = 256,
                                  .chunk_size = CHUNK_SIZE};
    ets_host_config host = {sizeof host, s->journal, false, ets_write_to_file, fopen(s->stream, "wb")};
    ets_recorder *recorder;
    timer_t timer;
    if (ets_recorder_open(&recorder, &config, &host, NULL) != ETS_OK ||
        timer_create(CLOCK_MONOTONIC,
                     &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL}, &timer) != 0 ||
        timer_settime(timer, 0,
                      &(struct itimerspec){.it_value = {life_ns / 1000000000, life_ns % 1000000000}},
                      NULL) != 0) {
        _exit(1);
    }
    for (uint64_t n = 0;;) {
        ets_run_begin(recorder, ETS_NO_NAME, ETS_NO_NAME, 0);
        if (policy == ETS_POLICY_STOP && n < 1000) { /* The table outgrows its room, and the chunks move. */
            (void)ets_name_add(recorder,
                               "a name that no event has, and that only takes up room in the table");
        }
        (void)ets_recorder_set_attribute(recorder, "parity", n / RUN_SPANS % 2 == 0 ? "even" : "odd");
        ets_span outer = ets_span_begin(recorder, ets_name_intern(recorder, "run"), ETS_NO_CHAIN, 0);
        for (int32_t i = 0; i < RUN_SPANS; i++) {
            test.time = start_of(n);
            ets_span span = ets_delegate_begin(recorder, NULL, (int32_t)(n % 1000), 0, i);
            test.time += duration_of(n);
            ets_delegate_end(recorder, span, &n, n % 5 == 0 ? sizeof n : 0);
            *s->finished = ++n;
        }
        ets_span_end(recorder, outer);
        ets_run_end(recorder);
    }
}

typedef struct span_range {
    uint64_t first, next; /* Both 0 if there are no spans. */
    size_t open;
} span_range;

static uint64_t number_of(const ets_event *span) {
    uint64_t n = span->start / 107000 * 7 + span->start % 107000 / 1000;
    assert_int_equal(span->start, start_of(n));
    assert_true(span->delegate_id == (int32_t)(n % 1000) && span->instruction == (int32_t)(n % RUN_SPANS));
    return n;
}

static span_range check_spans(const ets_trace *trace, bool at_rest) {
    span_range range = {0};
    for (size_t i = 0; i < events_of(trace).count; i++) {
        const ets_event *span = &events_of(trace).items[i];
        range.open += span->flags == ETS_EVENT_OPEN;
        if (span->flags == ETS_EVENT_OPEN && !at_rest) {
            continue;
        }
        if (span->chain == -1) {
            assert_string_equal(ets_trace_name(trace, span->name), "run");
            continue;
        }
        uint64_t n = number_of(span);
        assert_true(range.next == 0 || n == range.next || (!at_rest && n > range.next));
        if (span->flags != ETS_EVENT_OPEN) {
            ets_bytes metadata = ets_event_metadata(span);
            assert_int_equal(span->end - span->start, duration_of(n));
            assert_true(n % 5 == 0 ? metadata.size == 8 && memcmp(metadata.data, &n, 8) == 0
                                   : metadata.size == 0);
            range.first = range.next == 0 ? n : range.first;
            range.next = n + 1;
        }
    }
    return range;
}

static ets_status map_and_read(void *context) {
    reading *read = context;
    ETS_TRY(ets_map_file(read->source.arena, read->source.name, &read->source.bytes, &read->error));
    return read_guarded(read);
}

/* A stream that was killed before its first header was whole has nothing to read. */
static span_range check_file(const char *path, bool may_be_empty, bool at_rest) {
    reading read = {.source = {path, {0}, ets_arena_open(), &read.warnings, &read.error}};
    ets_status status = ets_arena_guard(read.source.arena, map_and_read, &read, &read.error);
    assert_true(status == ETS_OK || (may_be_empty && read.source.bytes.size < CHUNK_SIZE));
    for (size_t i = 0; !may_be_empty && at_rest && i < read.warnings.count; i++) {
        /* The memory of a recorder that streams is a ring of what it has not sent, which may be little. */
        assert_non_null(strstr(read.warnings.items[i], "holds no whole run"));
    }
    span_range range = check_spans(&read.trace, at_rest);
    close_reading(&read);
    return range;
}

static pid_t start_child(const scene *s, uint32_t policy, long life_ns) {
    /* Some file systems write a file out to the disk when it is emptied and filled again. */
    (void)unlink(s->journal);
    (void)unlink(s->stream);
    *s->finished = 0;
    pid_t child = fork();
    if (child == 0) {
        record_until_killed(s, policy, life_ns);
    }
    assert_true(child > 0);
    return child;
}

static void wait_for_death(pid_t child) {
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static void kill_many(const scene *s, uint32_t policy) {
    uint64_t seed = policy;
    int with_open_spans = 0;
    for (int i = 0; i < KILLS; i++) {
        wait_for_death(start_child(s, policy, 1 + (long)(next_random(&seed) % LONGEST_LIFE_NS)));
        span_range kept = check_file(s->journal, false, true);
        with_open_spans += kept.open != 0;
        if (policy == ETS_POLICY_STREAM) { /* The memory holds what was not yet sent. */
            span_range sent = check_file(s->stream, true, true);
            assert_true(sent.first == 0 && kept.first <= sent.next);
            kept = (span_range){0, ETS_MAX(kept.next, sent.next)};
        }
        assert_in_range(kept.next, *s->finished, *s->finished + 1);
        assert_true(kept.first == 0 ||
                    (policy == ETS_POLICY_RING && kept.next - kept.first >= LEAST_KEPT_BY_RING));
    }
    assert_true(with_open_spans > KILLS / 4);
}

static void test_kills_under_stop(void **state) {
    kill_many(*state, ETS_POLICY_STOP);
}

static void test_kills_under_ring(void **state) {
    kill_many(*state, ETS_POLICY_RING);
}

static void test_kills_under_stream(void **state) {
    kill_many(*state, ETS_POLICY_STREAM);
}

static void test_a_ring_can_be_read_while_it_turns(void **state) {
    const scene *s = *state;
    pid_t child = start_child(s, ETS_POLICY_RING, 2000000000);
    for (int i = 0; i < LIVE_READS; i++) {
        (void)nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
        if (*s->finished != 0) {
            check_file(s->journal, false, false);
        }
    }
    assert_int_equal(kill(child, SIGKILL), 0);
    wait_for_death(child);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_kills_under_stop),
        cmocka_unit_test(test_kills_under_ring),
        cmocka_unit_test(test_kills_under_stream),
        cmocka_unit_test(test_a_ring_can_be_read_while_it_turns),
    };
    return cmocka_run_group_tests(tests, set_scene, clear_scene);
}
