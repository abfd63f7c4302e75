#include <etscope/analysis/dataset.h>

#include "api/call.h"
#include "views/dataset/dataset.h"

struct ets_dataset {
    ets_arena *arena;
    const ets_profile *profile, *companions;
    const ets_analysis *analysis;
    const ets_place *places;
};

typedef struct open_request {
    ets_dataset dataset;
    ets_dataset *result;
    ets_error *error;
} open_request;

typedef struct write_request {
    const ets_dataset *dataset;
    const ets_dataset_view *view;
} write_request;

static ets_status analyse(void *context) {
    open_request *work = context;
    ets_dataset *dataset = work->result = ETS_COPY(work->dataset.arena, &work->dataset);
    const ets_inputs *inputs = &dataset->profile->inputs;
    ets_hints hints = {.lender = dataset->companions ? &dataset->companions->inputs : NULL};
    dataset->analysis = ets_analyse_with(dataset->arena, inputs, hints);
    dataset->places = ets_place_sites(dataset->arena, dataset->analysis);
    return ets_require_chosen_runs(inputs, dataset->analysis->runs.count, work->error);
}

ets_status ets_dataset_open(ets_dataset **dataset, const ets_profile *profile,
                            const ets_dataset_options *options, ets_error *error) {
    if (dataset) {
        *dataset = NULL;
    }
    if (!dataset || !profile) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "a dataset needs a profile, and somewhere to be put");
    }
    ets_dataset_options asked;
    ETS_COPY_SIZED(&asked, options, companions);
    ETS_TRY(ets_require_trace(profile, error));
    ETS_TRY(asked.companions ? ets_require_unchanged(asked.companions, error) : ETS_OK);
    open_request work = {{.profile = profile, .companions = asked.companions}, .error = error};
    ETS_TRY(ets_open_guarded(&work.dataset.arena, analyse, &work, error));
    *dataset = work.result;
    return ETS_OK;
}

static ets_status write_rows(ets_call *call, void *context) {
    const write_request *asked = context;
    const ets_dataset *dataset = asked->dataset;
    if (call->output.format != ETS_FORMAT_CSV && call->output.format != ETS_FORMAT_MARKDOWN) {
        return ets_fail(call->error, ETS_INVALID_ARGUMENT,
                        "a dataset is written as a table, CSV or Markdown");
    }
    if (dataset->companions) {
        ETS_TRY(ets_require_unchanged(dataset->companions, call->error));
        ETS_TRY(ets_spare_inputs(dataset->companions, call->output.path, call->error));
    }
    ets_call_warn(call, dataset->analysis->warnings);
    ets_put_titles(call->out, asked->view->fields);
    ets_track_part before = {0};
    for (size_t i = 0; i < dataset->analysis->trace->tracks.count && !call->out->failed; i++) {
        ets_arena *scratch = ets_arena_open_child(call->arena);
        before = ets_next_track_part(scratch, dataset->analysis, dataset->places, i ? &before : NULL);
        ets_track_writer writer = {call->out, scratch, before};
        asked->view->put_rows(&writer);
        ets_call_warn(call, writer.warnings);
        ets_arena_close(scratch);
    }
    return ETS_OK;
}

ets_status ets_dataset_write(const ets_dataset *dataset, ets_dataset_table table, const ets_output *output,
                             ets_error *error) {
    static const ets_dataset_view *const views[] = {
        [ETS_DATASET_TRACKS] = &ets_tracks_view,
        [ETS_DATASET_LABELS] = &ets_labels_view,
        [ETS_DATASET_RUNS] = &ets_runs_view,
        [ETS_DATASET_SITES] = &ets_sites_view,
        [ETS_DATASET_HISTOGRAMS] = &ets_histograms_view,
        [ETS_DATASET_FAILURES] = &ets_failures_view,
        [ETS_DATASET_SPANS] = &ets_spans_view,
    };
    if (!dataset || (uint32_t)table >= ETS_COUNT(views)) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "no dataset was given, or it has no such table");
    }
    return ets_answer(dataset->profile, output, error, write_rows, &(write_request){dataset, views[table]});
}

void ets_dataset_close(ets_dataset *dataset) {
    ets_arena_close(dataset ? dataset->arena : NULL);
}
