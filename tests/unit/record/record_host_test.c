/* Clocks, growing journals and files. */
#include "host/system.h"

#include <dirent.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "record_support.h"

static char folder[32];

static int enter_new_folder(void **unused) {
    (void)unused;
    strcpy(folder, "/tmp/etscope-XXXXXX");
    return mkdtemp(folder) == NULL || chdir(folder) != 0;
}

/* Returns how many files there were. */
static size_t remove_files(void) {
    size_t count = 0;
    DIR *files = opendir(".");
    for (struct dirent *file; files != NULL && (file = readdir(files)) != NULL;) {
        count += unlink(file->d_name) == 0;
    }
    assert_true(files != NULL && closedir(files) == 0);
    return count;
}

static int leave_folder(void **unused) {
    (void)unused;
    remove_files();
    return chdir("/") != 0 || rmdir(folder) != 0;
}

static int64_t size_of_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

static ets_recorder *open_journal(const char *path, uint32_t policy) {
    ets_recorder *recorder;
    assert_int_equal(ets_recorder_open(&recorder, &(ets_recorder_config){sizeof(ets_recorder_config), policy},
                                       &(ets_host_config){sizeof(ets_host_config), path, true}, NULL),
                     ETS_OK);
    return recorder;
}

static void test_the_cpu_counter_keeps_time_with_the_system(void **unused) {
    (void)unused;
    ets_clock system = ets_clock_monotonic(), counter = ets_clock_cpu_counter();
    uint64_t outer_start = system.read(NULL), start = counter.read(NULL), inner_start = system.read(NULL);
    (void)nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    uint64_t inner_end = system.read(NULL), end = counter.read(NULL), outer_end = system.read(NULL);
    double ns = (double)(end - start) * 1e9 / (double)counter.ticks_per_second;
    assert_true(ns > 0.99 * (double)(inner_end - inner_start) &&
                ns < 1.01 * (double)(outer_end - outer_start));
    assert_true(ets_new_recording_id() != ets_new_recording_id());
}

static void test_a_journal_grows_under_open_spans(void **unused) {
    (void)unused;
    static const char metadata[300000] = "m";
    static const char *const paths[] = {NULL, "grown.ets"};
    for (size_t i = 0; i < 2; i++) {
        ets_recorder *recorder = open_journal(paths[i], ETS_POLICY_STOP);
        ets_span outer = ets_span_begin(recorder, ets_name_intern(recorder, "outer"), 0, 77);
        ets_delegate_end(recorder, ets_delegate_begin(recorder, NULL, 5, 0, 0), metadata, sizeof metadata);
        for (int32_t j = 0; j < 100000; j++) {
            ets_span_end(recorder, ets_span_begin(recorder, 1, 0, j % 2 == 0 ? j : 0));
        }
        ets_span_end(recorder, outer);
        ets_record first;
        assert_int_equal(spans_of(recorder, &first, 1), 100002);
        assert_true(first.identity == 5 && first.metadata_size == sizeof metadata);
        assert_int_equal(stats_of(recorder).lost_spans, 0);
        assert_int_equal(ets_recorder_close(recorder, NULL), ETS_OK);
    }
    assert_int_equal(remove_files(), 1);
}

static void test_the_names_of_a_growing_journal_grow_too(void **unused) {
    (void)unused;
    enum {
        NAMES = 30000
    };
    static const char *const paths[] = {NULL, "names.ets"};
    static ets_record spans[NAMES + 1];
    for (size_t i = 0; i < 2; i++) {
        ets_recorder *recorder;
        ets_recorder_config config = {sizeof config, .names_size = 16};
        ets_host_config host = {sizeof host, paths[i]};
        assert_int_equal(ets_recorder_open(&recorder, &config, &host, NULL), ETS_OK);
        ets_span outer =
            ets_span_begin(recorder, ets_name_add(recorder, "longer than the first table"), 0, 7);
        char text[64];
        for (int j = 0; j < NAMES; j++) {
            (void)snprintf(text, sizeof text, "Fully Connected (NC, F32) GEMM #%d", j);
            ets_span_end(recorder, ets_delegate_begin(recorder, text, 0, 0, 7));
        }
        ets_span_end(recorder, outer);
        assert_int_equal(spans_of(recorder, spans, NAMES + 1), NAMES + 1);
        const char *names = (const char *)ets_names_of(ets_state_of(recorder));
        for (int j = 0; j < NAMES; j++) {
            (void)snprintf(text, sizeof text, "Fully Connected (NC, F32) GEMM #%d", j);
            assert_string_equal(names + 4 * (size_t)spans[j].identity, text);
            assert_int_equal(ets_name_intern(recorder, text), spans[j].identity);
        }
        assert_string_equal(names + 4 * (size_t)spans[NAMES].identity, "longer than the first table");
        assert_int_equal(stats_of(recorder).lost_names, 0);
        assert_int_equal(ets_recorder_close(recorder, NULL), ETS_OK);
    }
}

static void wait_for_success(pid_t child) {
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void test_a_forked_child_leaves_the_parents_journal_alone(void **unused) {
    (void)unused;
    ets_recorder *recorder = open_journal("parent.ets", ETS_POLICY_RING), *second;
    ets_span open = ets_span_begin(recorder, ets_name_intern(recorder, "parent"), 0, 0);
    pid_t child = fork();
    if (child == 0) {
        ets_span_end(recorder, open);
        ets_span_end(recorder, ets_span_begin(recorder, ets_name_intern(recorder, "child"), 0, 1));
        _exit(ets_recorder_close(recorder, NULL) != ETS_OK);
    }
    wait_for_success(child);
    assert_int_equal(size_of_file("parent.ets"), 1 << 20);
    assert_int_equal(ets_state_of(recorder)->header->flags & ETS_JOURNAL_CLOSED, 0);
    ets_host_config host = {sizeof host, "parent.ets"};
    assert_int_equal(ets_recorder_open(&second, NULL, &host, NULL), ETS_IO_ERROR);
    ets_span_end(recorder, open);
    assert_int_equal(spans_of(recorder, NULL, 0), 1);
    assert_int_equal(ets_recorder_close(recorder, NULL), ETS_OK);
}

static void test_a_child_that_outlives_a_crash_holds_no_lock(void **unused) {
    (void)unused;
    int started[2], finish[2];
    char byte = 0;
    assert_int_equal(pipe(started) | pipe(finish), 0);
    pid_t crasher = fork();
    if (crasher == 0) {
        (void)ets_span_begin(open_journal("app.ets", ETS_POLICY_RING), ETS_NO_NAME, 0, 0);
        if (fork() == 0) {
            (void)close(finish[1]);
            _exit(write(started[1], &byte, 1) != 1 || read(finish[0], &byte, 1) != 0);
        }
        _exit(0);
    }
    wait_for_success(crasher);
    assert_int_equal(read(started[0], &byte, 1), 1);
    assert_int_equal(ets_recorder_close(open_journal("app.ets", ETS_POLICY_RING), NULL), ETS_OK);
    assert_int_equal(size_of_file("app.ets.crash"), 1 << 20);
    assert_int_equal(close(finish[1]) | close(finish[0]) | close(started[0]) | close(started[1]), 0);
}

static void test_a_closed_file_has_no_unused_bytes(void **unused) {
    (void)unused;
    for (uint32_t policy = ETS_POLICY_STOP; policy <= ETS_POLICY_RING; policy++) {
        ets_recorder *recorder = open_journal("closed.ets", policy);
        ets_span_end(recorder, ets_span_begin(recorder, ets_name_intern(recorder, "span"), 0, 0));
        uint64_t used = stats_of(recorder).bytes;
        assert_int_equal(ets_recorder_close(recorder, NULL), ETS_OK);
        assert_int_equal(size_of_file("closed.ets"), used);
        assert_in_range(used, 200, 400);
    }
    assert_int_equal(remove_files(), 1);
}

static mode_t mode_of(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_mode : 0;
}

static void test_a_replaced_file_keeps_its_permissions(void **unused) {
    (void)unused;
    mode_t mask = umask(022);
    static const mode_t modes[] = {0600, 0666};
    for (size_t i = 0; i < 2; i++) {
        ets_recorder *recorder = open_journal("mapped.ets", ETS_POLICY_RING);
        assert_int_equal(ets_recorder_save_file(recorder, "saved.ets", NULL), ETS_OK);
        assert_int_equal(mode_of("saved.ets"), S_IFREG | 0644);
        assert_int_equal(chmod("mapped.ets", modes[i]) | chmod("saved.ets", modes[i]), 0);
        assert_int_equal(ets_recorder_save_file(recorder, "saved.ets", NULL), ETS_OK);
        assert_int_equal(ets_recorder_close(recorder, NULL), ETS_OK);
        assert_int_equal(mode_of("saved.ets"), S_IFREG | modes[i]);
        assert_int_equal(mode_of("mapped.ets"), S_IFREG | modes[i]);
        assert_int_equal(remove_files(), 2);
    }
    umask(mask);
}

static void test_saving_follows_links_even_to_no_file(void **unused) {
    (void)unused;
    char absolute[64];
    (void)snprintf(absolute, sizeof absolute, "%s/inner/second", folder);
    assert_int_equal(mkdir("inner", 0700), 0);
    assert_int_equal(
        symlink(absolute, "first") | symlink("../target.ets", "inner/second") | symlink("loop", "loop"), 0);
    ets_recorder *recorder = open_journal(NULL, ETS_POLICY_STOP);
    for (int pass = 0; pass < 2; pass++) {
        ets_span_end(recorder, ets_span_begin(recorder, ETS_NO_NAME, 0, 0));
        assert_int_equal(ets_recorder_save_file(recorder, "./first", NULL), ETS_OK);
        assert_int_equal(size_of_file("target.ets"), stats_of(recorder).bytes);
        assert_true(S_ISLNK(mode_of("first")) && S_ISLNK(mode_of("inner/second")));
    }
    ets_error error;
    assert_int_equal(ets_recorder_save_file(recorder, "loop", &error), ETS_IO_ERROR);
    assert_string_equal(error.message, "loop: Too many levels of symbolic links");
    assert_int_equal(ets_recorder_close(recorder, NULL), ETS_OK);
    assert_int_equal(unlink("inner/second") | rmdir("inner"), 0);
    assert_int_equal(remove_files(), 3);
}

/* A copy of an open journal is what a crash leaves. Its length tells the copies apart. */
static void leave_crash(const char *path, size_t size, bool with_span) {
    rig test;
    start_rig(&test, ETS_POLICY_RING, size + 7);
    if (with_span) {
        (void)ets_span_begin(&test.recorder, 1, 0, 0);
    }
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(ets_write_to_file(file, ets_state_of(&test.recorder)->header, size), 0);
    assert_true(file != NULL && fclose(file) == 0);
    free(test.allocation);
}

static void test_restarts_keep_the_latest_crashes(void **unused) {
    (void)unused;
    for (size_t crash = 1; crash <= 7; crash++) {
        leave_crash("flight.ets", 1000 + crash, crash != 6);
        assert_int_equal(ets_recorder_close(open_journal("flight.ets", ETS_POLICY_RING), NULL), ETS_OK);
        assert_int_equal(ets_recorder_close(open_journal("flight.ets", ETS_POLICY_RING), NULL), ETS_OK);
    }
    assert_int_equal(size_of_file("flight.ets.crash"), 1007);
    assert_int_equal(size_of_file("flight.ets.crash.1"), 1005);
    assert_int_equal(size_of_file("flight.ets.crash.3"), 1003);
    assert_int_equal(remove_files(), 5);
}

static void test_refused_settings_spare_an_earlier_file(void **unused) {
    (void)unused;
    ets_recorder *recorder = open_journal("earlier.ets", ETS_POLICY_STOP);
    assert_int_equal(ets_recorder_close(recorder, NULL), ETS_OK);
    int64_t size = size_of_file("earlier.ets");
    assert_true(size > 0);
    const ets_recorder_config refused[] = {{sizeof refused[0], .memory_size = 100},
                                           {sizeof refused[0], ETS_POLICY_STREAM}};
    for (size_t i = 0; i < sizeof refused / sizeof refused[0]; i++) {
        ets_host_config host = {sizeof host, "earlier.ets"};
        assert_int_not_equal(ets_recorder_open(&recorder, &refused[i], &host, NULL), ETS_OK);
        assert_int_equal(size_of_file("earlier.ets"), size);
    }
    assert_int_equal(remove_files(), 1);
}

static void test_failures_name_the_file_and_leave_nothing(void **unused) {
    (void)unused;
    ets_recorder *first = open_journal("busy.ets", ETS_POLICY_STOP), *second;
    ets_error error;
    ets_host_config host = {sizeof host, "busy.ets"};
    assert_int_equal(ets_recorder_open(&second, NULL, &host, &error), ETS_IO_ERROR);
    assert_string_equal(error.message, "busy.ets: another recorder has it open");
    assert_null(second);
    host.path = "no/such.ets";
    assert_int_equal(ets_recorder_open(&second, NULL, &host, &error), ETS_IO_ERROR);
    assert_string_equal(error.message, "no/such.ets: No such file or directory");
    host.path = "tiny.ets";
    ets_recorder_config config = {sizeof config, .memory_size = 100};
    assert_int_equal(ets_recorder_open(&second, &config, &host, &error), ETS_FULL);
    config = (ets_recorder_config){sizeof config, ETS_POLICY_STREAM};
    assert_int_equal(ets_recorder_open(&second, &config, NULL, &error), ETS_INVALID_ARGUMENT);
    assert_int_equal(ets_recorder_open(&second, &(ets_recorder_config){0}, NULL, NULL), ETS_INVALID_ARGUMENT);

    assert_int_equal(ets_etdump_save_file(first, "empty.etdp", &error), ETS_NEVER_ATTACHED);
    assert_non_null(strstr(error.message, "never attached"));
    ets_recorder_mark_attached(first);
    assert_int_equal(ets_etdump_save_file(first, "empty.etdp", &error), ETS_NO_HOOKS);
    assert_non_null(strstr(error.message, "EXECUTORCH_ENABLE_EVENT_TRACER"));
    assert_int_equal(ets_recorder_save_file(first, "no/such.ets", &error), ETS_IO_ERROR);
    assert_int_equal(ets_recorder_save_file(first, ".", &error), ETS_IO_ERROR);
    assert_int_equal(ets_recorder_close(first, NULL), ETS_OK);
    assert_int_equal(ets_recorder_close(NULL, NULL), ETS_OK);
    assert_int_equal(remove_files(), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_cpu_counter_keeps_time_with_the_system),
        cmocka_unit_test(test_a_journal_grows_under_open_spans),
        cmocka_unit_test(test_a_closed_file_has_no_unused_bytes),
        cmocka_unit_test(test_a_replaced_file_keeps_its_permissions),
        cmocka_unit_test(test_saving_follows_links_even_to_no_file),
        cmocka_unit_test(test_restarts_keep_the_latest_crashes),
        cmocka_unit_test(test_refused_settings_spare_an_earlier_file),
        cmocka_unit_test(test_failures_name_the_file_and_leave_nothing),
        cmocka_unit_test(test_the_names_of_a_growing_journal_grow_too),
        cmocka_unit_test(test_a_forked_child_leaves_the_parents_journal_alone),
        cmocka_unit_test(test_a_child_that_outlives_a_crash_holds_no_lock),
    };
    return cmocka_run_group_tests(tests, enter_new_folder, leave_folder);
}
