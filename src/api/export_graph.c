#include <etscope/analysis/export.h>

#include "api/tensors.h"
#include "base/path.h"
#include "views/graph/model_explorer.h"

enum {
    MOST_GRAPHS = 32
};

typedef struct graph_export {
    ets_export_options options;
    const ets_call *call;
    ets_annotated_graphs graphs;
    ets_keys titles, methods; /* Of `graphs`. The second has the addresses of their ETRecord's methods. */
    size_t left_out;
    ets_overlay overlay; /* The next to be written. */
} graph_export;

static void add_graph(graph_export *work, ets_method method, const ets_report_table *table) {
    ets_arena *arena = work->call->arena;
    if (!ets_method_graph(&method)) {
        return;
    }
    ets_keys_add_address(arena, &work->methods, method.etrecord);
    if (work->graphs.count == MOST_GRAPHS) {
        work->left_out++;
        return;
    }
    ets_annotated_graph graph = ets_annotate_graph(arena, method, table);
    while (ets_keys_add_text(arena, &work->titles, graph.title) < work->graphs.count) {
        graph.title = ets_format(arena, "%s (%zu)", graph.title, work->graphs.count + 1);
    }
    ETS_PUSH(arena, work->graphs, graph);
}

/* One for each kind of run, and one for each other method of the ETRecord. */
static ets_status make_graphs(graph_export *work, const ets_analysis *analysis, ets_texts *warnings) {
    const ets_call *call = work->call;
    const char *name = work->options.method;
    *warnings = analysis->warnings;
    if (analysis->trace->tracks.count > 0) {
        ets_report_options options = {.by = ETS_BY_MODULE, .method = name, .skip = work->options.skip};
        ets_report_data *report = ETS_NEW(call->arena, ets_report_data, 1);
        ets_time_tables *times = ets_plan_tables(call->arena, analysis, name, options.skip);
        ETS_TRY(ets_make_reports(call->arena, times, &options, report, 1, call->error));
        *warnings = report->warnings;
        for (size_t i = 0; i < report->tables.count; i++) {
            const ets_report_table *table = &report->tables.items[i];
            if (table->group->phase == ETS_PHASE_EXECUTE && table->times->runs.count > 0) {
                add_graph(work, table->group->method, table);
            }
        }
    }
    for (size_t i = 0; analysis->etrecord && i < analysis->etrecord->methods.count; i++) {
        ets_method method = ets_analysis_method(analysis, analysis->etrecord->methods.items[i].name);
        if ((!name || ets_same_text(name, method.name)) &&
            ets_keys_find_address(&work->methods, method.etrecord) == ETS_NONE) {
            add_graph(work, method, NULL);
        }
    }
    if (work->left_out > 0) {
        ets_add_text(call->arena, warnings, "%zu graph%s left out; --method and --run choose among them",
                     work->left_out, ets_plural(work->left_out));
    }
    return ETS_OK;
}

static ets_status refuse_inputs(const ets_call *call, const char *method) {
    const ets_inputs *inputs = call->inputs;
    if (!inputs->etrecord) {
        return ets_fail(call->error, ETS_NOT_FOUND, "the graph is in the model's ETRecord; add that file");
    }
    return ets_fail(call->error, ETS_NOT_FOUND, "%s: has no graph of %s", inputs->etrecord->file,
                    method ? ets_format(call->arena, "a method called %s", method)
                           : "the model in the other files");
}

static ets_status mark_errors(graph_export *work, const ets_analysis *analysis) {
    const ets_call *call = work->call;
    ets_tensors_options options = {.baseline = work->options.baseline, .method = work->options.method};
    ets_tensors tensors = {0};
    ets_run_values values = {0};
    if (options.baseline) {
        ETS_TRY(ets_examine_profile(call, &options, &tensors));
    } else {
        tensors = ets_examine_chosen_runs(call->arena, analysis, call->inputs);
    }
    if (tensors.value_count > 0) {
        values = ets_examined_run(call->arena, &tensors, tensors.shown_run);
    }
    ets_explanation explanation = ets_explain(call->arena, analysis, NULL);
    for (size_t i = 0; i < work->graphs.count; i++) {
        ets_mark_values(&work->graphs.items[i], &tensors, values);
        ets_mark_failures(&work->graphs.items[i], &explanation);
    }
    return ETS_OK;
}

static ets_status write_overlays(graph_export *work);

/* Each overlay is written from within the call that writes the one before. A file is kept only when its call
 * succeeds, so none is kept unless all could be opened. */
static ets_status write_overlay(ets_call *call, void *context) {
    graph_export *work = context;
    if (work->options.baseline) {
        ETS_TRY(ets_spare_inputs(work->options.baseline, call->output.path, call->error));
    }
    ets_view_overlay(call->out, work->overlay++, work->graphs);
    return write_overlays(work);
}

static ets_status write_overlays(graph_export *work) {
    const ets_call *call = work->call;
    const char *path = call->output.path;
    if (work->overlay == ETS_OVERLAY_COUNT || !ets_ends_with(path, ".json")) {
        return ETS_OK;
    }
    int stem = (int)(strlen(path) - strlen(".json"));
    ets_output output = {
        .size = sizeof output,
        .path = ets_format(call->arena, "%.*s.%s.json", stem, path, ets_overlay_name(work->overlay))};
    return ets_answer(call->profile, &output, call->error, write_overlay, work);
}

static ets_status answer(ets_call *call, void *context) {
    graph_export *work = context;
    work->call = call;
    const ets_profile *baseline = work->options.baseline;
    if (baseline) {
        ETS_TRY(ets_require_unchanged(baseline, call->error));
    }
    const ets_analysis *analysis = ets_analyse_with(
        call->arena, call->inputs, (ets_hints){baseline ? &baseline->inputs : NULL, work->options.method});
    ets_texts warnings = {0};
    ETS_TRY(make_graphs(work, analysis, &warnings));
    /* A comparison gives the analysis's warnings itself, and the report's begin with those. */
    size_t repeated = baseline && work->graphs.count ? ETS_MIN(analysis->warnings.count, warnings.count) : 0;
    if (warnings.count > repeated) {
        ets_call_warn(call, (ets_texts){warnings.items + repeated, warnings.count - repeated});
    }
    if (work->graphs.count == 0) {
        return refuse_inputs(call, work->options.method);
    }
    ETS_TRY(mark_errors(work, analysis));
    const char *file = analysis->program    ? analysis->program->file
                       : analysis->etrecord ? analysis->etrecord->file
                                            : "models";
    ets_view_graphs(call->out, ets_file_name(file), work->graphs);
    return write_overlays(work);
}

ets_status ets_export_model_explorer(const ets_profile *profile, const ets_export_options *options,
                                     const ets_output *output, ets_error *error) {
    graph_export work = {0};
    ETS_COPY_SIZED(&work.options, options, no_source_files);
    return ets_answer(profile, output, error, answer, &work);
}
