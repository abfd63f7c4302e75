#include "method_journal.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "../module/engine.h"
#include "../module/processor.h"
#include "notes.h"

enum {
    TRACKS_IN_A_RECORDING = 1 << 16
};

/* Each process is a recording of its own, since ExecuTorch's clock starts with the process. */
static uint64_t recording_id;
static _Atomic uint64_t journal_count;

static void begin_recording(void) {
    recording_id = ets_new_recording_id();
    journal_count = 0;
}

__attribute__((constructor)) static void start(void) {
    begin_recording();
    pthread_atfork(NULL, NULL, begin_recording);
}

void ets_method_journal_open(ets_method_journal *journal, ets_process_memory before_load) {
    ets_log_hook_start();
    journal->process = getpid();
    journal->recorder = NULL;
    journal->memory_watch = (ets_memory_watch){0};
    const char *folder = ets_preload_folder();
    if (!folder) {
        return;
    }
    uint64_t number = journal_count++;
    ets_recorder_config config = {.size = sizeof config,
                                  .clock = ets_engine_clock(),
                                  .track = (uint32_t)(number % TRACKS_IN_A_RECORDING),
                                  .recording_id = recording_id + number / TRACKS_IN_A_RECORDING};
    /* The names sort in the order in which the methods were loaded. */
    ets_clock now = ets_clock_monotonic();
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%016" PRIx64 "-%" PRIx64 "-%" PRIx64 ".ets", folder,
                   now.read(now.context), recording_id, number);
    ets_error error;
    ets_host_config storage = {.size = sizeof storage, .path = path};
    if (ets_recorder_open(&journal->recorder, &config, &storage, &error) != ETS_OK) {
        ets_preload_note("%s was not traced: %s", journal->method, error.message);
        return;
    }
    ets_recorder_set_fingerprint(journal->recorder, journal->fingerprint);
    ets_recorder_measure_cost(journal->recorder);
    ets_recorder_set_enabled(journal->recorder, false);
    ets_memory_watch_init(&journal->memory_watch, journal->recorder, before_load);
}

void ets_method_journal_close(ets_method_journal *journal) {
    if (journal->process == getpid()) {
        ets_recorder_close(journal->recorder, NULL);
    }
}

static void record_log_line(void *recorder, const ets_log_message *message) {
    ets_record_log(recorder, message);
}

void ets_method_journal_begin_run(ets_method_journal *journal, const char *block) {
    ets_recorder *recorder = journal->recorder;
    ets_recorder_set_enabled(recorder, true);
    ets_run_begin(recorder, ets_name_intern(recorder, block), ets_name_intern(recorder, journal->method), 0);
    journal->listener = (ets_log_listener){.take = record_log_line, .context = recorder};
    ets_log_listen(&journal->listener);
}

void ets_method_journal_end_run(ets_method_journal *journal, uint32_t code, int32_t chain,
                                int32_t instruction) {
    ets_log_stop_listening(&journal->listener);
    if (code) {
        ets_record_error(journal->recorder, code, ETS_NO_NAME, chain,
                         chain == ETS_NO_CHAIN ? 0 : instruction);
    }
    ets_run_end(journal->recorder);
    ets_recorder_set_enabled(journal->recorder, false);
}

/* The pool's library is asked only if the program has loaded it, since without it there is one thread. If
 * that makes the pool, the lines that it logs are not the program's. */
static uint32_t count_threads(void) {
    void *library = dlopen("libexecutorch_threadpool.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!library) {
        return 1;
    }
    int64_t (*count)(void) = NULL;
    *(void **)&count = dlsym(library, "_ZN10executorch9extension16get_thread_countEv");
    ets_log_listener listener = {.quiet = true};
    ets_log_listen(&listener);
    int64_t threads = count ? count() : 0;
    ets_log_stop_listening(&listener);
    dlclose(library);
    return (uint32_t)threads;
}

void ets_method_journal_describe_processor(ets_method_journal *journal) {
    ets_record_processor(journal->recorder, count_threads());
}
