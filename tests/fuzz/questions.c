/* Every question that the public API answers, and the rules that hold for each answer. */
#include <etscope/analysis.h>
#include <stdio.h>
#include <string.h>

#include "formats/traces/etdump.h"
#include "fuzz.h"
#include "views/output/arrow.h"

enum {
    FORMAT_COUNT = ETS_FORMAT_MARKDOWN + 1,
    GROUPING_COUNT = ETS_BY_FILE + 1,
    TABLE_COUNT = ETS_DATASET_SPANS + 1,
};

typedef struct asking {
    ets_arena *arena;
    const ets_profile *profile, *baseline;
    size_t variant; /* Chooses a format and options. */
    ets_output output;
    ets_error error;
} asking;

void fuzz_fail(const char *broken_rule) {
    (void)fprintf(stderr, "this does not hold: %s\n", broken_rule);
    abort();
}

static int check_text(void *context, const void *data, size_t size) {
    (void)context;
    if (size && (memchr(data, '\x1b', size) || memchr(data, '\0', size))) {
        fuzz_fail("text from a file stays text");
    }
    return 0;
}

static void check_warning(void *context, const char *message) {
    (void)context;
    if (strlen(message) == 0) {
        fuzz_fail("a warning says something");
    }
}

static void check_status(ets_status status, const ets_error *error) {
    if (status == ETS_OUT_OF_MEMORY) {
        fuzz_fail("a small file needs little memory");
    }
    if (status != ETS_OK && (error->status != status || !error->message[0])) {
        fuzz_fail("a failure has a cause");
    }
}

static ets_status ask_memory(asking *a) {
    return ets_write_memory(a->profile, NULL, &a->output, &a->error);
}

static ets_status ask_check(asking *a) {
    ets_check_options options = {sizeof options,
                                 .baseline = a->variant / FORMAT_COUNT % 2 ? a->baseline : NULL, .top = 2};
    return ets_write_check(a->profile, &options, &a->output, &a->error);
}

static ets_status ask_report(asking *a) {
    ets_report_options options = {
        .size = sizeof options,
        .by = (ets_grouping)(a->variant % GROUPING_COUNT),
    };
    options.fold = options.by == ETS_BY_MODULE && a->variant % 2;
    ets_report *report = NULL;
    ETS_TRY(ets_report_open(&report, a->profile, &options, &a->error));
    ets_status status = ets_report_write(report, &a->output, &a->error);
    ets_report_close(report);
    return status;
}

static ets_status ask_events(asking *a) {
    const ets_events *events = NULL;
    ETS_TRY(ets_events_open(&events, a->profile, &a->error));
    ets_events_close(events);
    return ets_write_events(a->profile, &a->output, &a->error);
}

static ets_status ask_inspect(asking *a) {
    ets_inspect_options options = {.size = sizeof options, .delegate_metadata = true};
    ets_inspection *inspection = NULL;
    ETS_TRY(ets_inspection_open(&inspection, a->profile, &options, &a->error));
    ets_status status =
        ets_inspection_write(inspection, (ets_inspection_part)(a->variant % 3), &a->output, &a->error);
    ets_inspection_close(inspection);
    return status;
}

static ets_status ask_explain(asking *a) {
    return ets_write_explanation(a->profile, NULL, &a->output, NULL, &a->error);
}

static ets_status ask_tensors(asking *a) {
    ets_tensors_options options = {.size = sizeof options, .baseline = a->variant % 3 ? a->baseline : NULL};
    return ets_write_tensors(a->profile, &options, &a->output, NULL, &a->error);
}

static ets_status ask_diff(asking *a) {
    ets_diff_options options = {
        .size = sizeof options, .by = (ets_grouping)(a->variant % ETS_BY_RUN), .gate = true};
    return ets_write_diff(a->profile, a->baseline, &options, &a->output, NULL, &a->error);
}

static ets_status ask_dataset(asking *a) {
    ets_dataset_options options = {sizeof options, a->baseline};
    ets_dataset *dataset = NULL;
    ETS_TRY(ets_dataset_open(&dataset, a->profile, &options, &a->error));
    ets_data_table *table = NULL;
    a->output.table = &table;
    ets_status status =
        ets_dataset_write(dataset, (ets_dataset_table)(a->variant % TABLE_COUNT), &a->output, &a->error);
    ets_dataset_close(dataset);
    struct ArrowArrayStream stream;
    if (table && ets_data_table_stream(table, &stream, NULL) == ETS_OK) {
        for (struct ArrowArray batch; stream.get_next(&stream, &batch) == 0 && batch.release;) {
            batch.release(&batch);
        }
        stream.release(&stream);
    }
    ets_data_table_close(table);
    a->output.table = NULL;
    return status;
}

static ets_status ask_chrome(asking *a) {
    return ets_export_chrome(a->profile, &a->output, &a->error);
}

static ets_status ask_html(asking *a) {
    ets_export_options options = {
        .size = sizeof options, .baseline = a->variant ? a->baseline : NULL, .no_source_files = true};
    return ets_export_page(a->profile, &options, &a->output, &a->error);
}

static ets_status ask_graph(asking *a) {
    ets_export_options options = {.size = sizeof options, .baseline = a->variant ? a->baseline : NULL};
    return ets_export_model_explorer(a->profile, &options, &a->output, &a->error);
}

static ets_status ask_etdump(asking *a) {
    fuzz_buffer dump = {a->arena};
    fuzz_buffer tensors = {a->arena};
    ets_output to_dump = {.size = sizeof to_dump, .write = fuzz_append, .context = &dump};
    ets_output to_tensors = {.size = sizeof to_tensors, .write = fuzz_append, .context = &tensors};
    ETS_TRY(ets_export_etdump(a->profile, &to_dump, &to_tensors, &a->error));
    ets_texts warnings = {0};
    ets_trace trace = {0};
    if (ets_read_etdump(&(ets_source){"export", fuzz_finish(&dump), a->arena, &warnings, &a->error},
                        &trace) != ETS_OK) {
        (void)fprintf(stderr, "%s\n", a->error.message);
        fuzz_fail("an ETDump that we write is one that we read");
    }
    return ETS_OK;
}

static const struct {
    ets_status (*ask)(asking *a);
    size_t variants; /* Enough to reach each format and each option. */
} questions[] = {
    {ask_memory, FORMAT_COUNT}, /* The first two need no trace. */
    {ask_check, (size_t)FORMAT_COUNT * 2},
    {ask_report, (size_t)FORMAT_COUNT * GROUPING_COUNT},
    {ask_report, 0}, /* Listed twice, so that it is chosen twice as often. */
    {ask_events, FORMAT_COUNT},
    {ask_inspect, (size_t)FORMAT_COUNT * 3},
    {ask_explain, FORMAT_COUNT},
    {ask_tensors, (size_t)FORMAT_COUNT * 3},
    {ask_diff, 12},
    {ask_dataset, TABLE_COUNT},
    {ask_chrome, 1},
    {ask_html, 2},
    {ask_graph, 2},
    {ask_etdump, 1},
};

static void ask(asking *a, size_t question, size_t variant) {
    a->variant = variant;
    a->error = (ets_error){0};
    a->output = (ets_output){
        .size = sizeof a->output,
        .format = (ets_output_format)(variant % FORMAT_COUNT),
        .width = 80,
        .write = check_text,
        .warn = check_warning,
    };
    check_status(questions[question].ask(a), &a->error);
}

static ets_profile *open_profile(const fuzz_files *files, bool says_why_not) {
    const ets_input given[] = {{"trace", files->trace.data, files->trace.size},
                               {"program", files->program.data, files->program.size},
                               {"etrecord", files->etrecord.data, files->etrecord.size}};
    ets_input inputs[ETS_COUNT(given)];
    ets_input debug_buffer = {"debug buffer", files->debug_buffer.data, files->debug_buffer.size};
    ets_profile_config config = {
        .size = sizeof config, .inputs = inputs, .debug_buffer = debug_buffer.data ? &debug_buffer : NULL};
    for (size_t i = 0; i < ETS_COUNT(given); i++) {
        if (given[i].data) {
            inputs[config.input_count++] = given[i];
        }
    }
    ets_profile *profile = NULL;
    ets_error error = {0};
    check_status(ets_profile_open(&profile, &config, &error), &error);
    if (!profile && says_why_not) {
        (void)fprintf(stderr, "%s\n", error.message);
    }
    return profile;
}

bool fuzz_ask(ets_arena *arena, const fuzz_files *files, size_t choice) {
    static ets_profile *baseline;
    baseline = baseline ? baseline : open_profile(fuzz_model(), true);
    ets_profile *profile = open_profile(files, choice == SIZE_MAX);
    if (!profile) {
        return false;
    }
    asking a = {.arena = arena, .profile = profile, .baseline = baseline};
    size_t count = files->trace.data ? ETS_COUNT(questions) : 2;
    if (choice == SIZE_MAX) {
        for (size_t question = 0; question < count; question++) {
            for (size_t variant = 0; variant < questions[question].variants; variant++) {
                ask(&a, question, variant);
            }
        }
    } else {
        ask(&a, choice % count, choice / ETS_COUNT(questions));
    }
    ets_profile_close(profile);
    return true;
}
