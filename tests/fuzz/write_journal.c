/* Prints the model's trace in one of the recorder's forms, as a seed. It is made afresh, and not kept in the
 * repository, so that it is always what today's recorder writes. */
#include <etscope/record_attributes.h>
#include <etscope/record_console.h>
#include <etscope/record_etdump.h>
#include <etscope/record_log.h>
#include <stdio.h>

#include "fuzz.h"

typedef struct job {
    ets_arena *arena;
    const char *form;
    bool on_console;
} job;

static int print(void *context, const void *data, size_t size) {
    (void)context;
    return fwrite(data, 1, size, stdout) != size;
}

/* A run that fails, and then one that never ends. */
static void record_trouble(ets_recorder *recorder) {
    ets_name execute = ets_name_intern(recorder, "Method::execute");
    ets_run_begin(recorder, ETS_NO_NAME, ets_name_intern(recorder, "forward"), ETS_RUN_WARMUP);
    ets_run_set_bundled_input(recorder, 0);
    ets_recorder_set_attribute(recorder, "threads", "2");
    ets_recorder_set_attribute(recorder, "peak_gflops", "95.5");
    ets_run_set_inputs(recorder, &(ets_input_sizes){(const int64_t[]){1, 300}, 2}, 1, 7);
    ets_span_begin(recorder, execute, ETS_NO_CHAIN, 0);
    ets_delegate_end(recorder, ets_delegate_begin(recorder, NULL, 3, 0, 0), "\1", 1);
    ets_record_log(recorder,
                   &(ets_log_message){sizeof(ets_log_message), 'E', 9, "op.cpp", "run", 5, "Check failed"});
    ets_record_error(recorder, 0x12, ETS_NO_NAME, 0, 1);
    ets_run_end(recorder);

    ets_run_begin(recorder, ETS_NO_NAME, ets_name_intern(recorder, "forward"), 0);
    ets_span_begin(recorder, execute, ETS_NO_CHAIN, 0);
    ets_span_begin(recorder, ets_name_intern(recorder, "OPERATOR_CALL"), 0, 1);
}

static ets_status write_journal(void *context) {
    const job *work = context;
    ets_console console;
    ets_console_init(&console, 0, print, NULL);
    bool is_stream = ets_same_text(work->form, "stream");
    ets_write_fn write = !work->on_console ? print : is_stream ? ets_console_stream : ets_console_write;

    bool is_ring = ets_same_text(work->form, "ring");
    ets_recorder_config config = fuzz_recorder_config(work->arena, is_ring || is_stream ? 3072 : 16384,
                                                      is_ring ? ETS_POLICY_RING : ETS_POLICY_STOP);
    ets_recorder recorder;
    ETS_TRY(is_stream ? ets_recorder_init_stream(&recorder, &config, write, &console)
                      : ets_recorder_init(&recorder, &config));
    fuzz_record_model(work->arena, &recorder, NULL, NULL);
    record_trouble(&recorder);
    if (is_stream) {
        return ets_recorder_flush(&recorder);
    }
    if (is_ring) {
        ETS_TRY(write(&console, config.memory, config.memory_size) ? ETS_IO_ERROR : ETS_OK);
    } else if (ets_same_text(work->form, "etdump")) {
        ETS_TRY(ets_etdump_write(&recorder, write, &console));
    } else {
        ETS_TRY(ets_recorder_save(&recorder, write, &console));
    }
    return work->on_console && ets_console_end(&console) ? ETS_IO_ERROR : ETS_OK;
}

int main(int count, char **arguments) {
    if (count < 2) {
        (void)fputs("usage: fuzz_write_journal file|ring|stream|etdump [console]\n", stderr);
        return 2;
    }
    job work = {ets_arena_open(), arguments[1], count > 2};
    ets_status status =
        work.arena ? ets_arena_guard(work.arena, write_journal, &work, NULL) : ETS_OUT_OF_MEMORY;
    ets_arena_close(work.arena);
    return status != ETS_OK;
}
