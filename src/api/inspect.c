#include <etscope/analysis/inspect.h>

#include "api/call.h"
#include "views/inspector/inspect.h"

struct ets_inspection {
    ets_arena *arena;
    const ets_profile *profile;
    ets_inspect inspect;
};

typedef struct open_request {
    ets_arena *arena;
    const ets_profile *profile;
    ets_inspect_options options;
    ets_inspection *inspection;
    ets_error *error;
} open_request;

static ets_status open_inspection(void *context) {
    open_request *work = context;
    work->inspection = ETS_NEW(work->arena, ets_inspection, 1);
    *work->inspection = (ets_inspection){work->arena, work->profile};
    return ets_inspect_inputs(work->arena, &work->profile->inputs, &work->options, &work->inspection->inspect,
                              work->error);
}

ets_status ets_inspection_open(ets_inspection **inspection, const ets_profile *profile,
                               const ets_inspect_options *options, ets_error *error) {
    if (inspection) {
        *inspection = NULL;
    }
    if (!inspection || !profile) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "an inspection needs a profile and a place to go");
    }
    ETS_TRY(ets_require_trace(profile, error));
    open_request work = {.profile = profile, .error = error};
    ETS_COPY_SIZED(&work.options, options, converts_delegated);
    ETS_TRY(ets_open_guarded(&work.arena, open_inspection, &work, error));
    *inspection = work.inspection;
    return ETS_OK;
}

void ets_inspection_close(ets_inspection *inspection) {
    if (inspection) {
        ets_arena_close(inspection->arena);
    }
}

const ets_inspected_block *ets_inspection_block_at(const ets_inspection *inspection, size_t block) {
    bool exists = inspection && block < inspection->inspect.blocks.count;
    return exists ? &inspection->inspect.blocks.items[block].shown : NULL;
}

const char *ets_inspection_warning_at(const ets_inspection *inspection, size_t warning) {
    bool exists = inspection && warning < inspection->inspect.warnings.count;
    return exists ? inspection->inspect.warnings.items[warning] : NULL;
}

void ets_inspected_value_copy(const ets_inspected_value *tensor, void *bytes) {
    if (tensor && bytes) {
        ets_copy_inspected(tensor, bytes);
    }
}

typedef struct write_request {
    const ets_inspect *inspect;
    ets_inspection_part part;
} write_request;

static ets_status write_part(ets_call *call, void *context) {
    const write_request *work = context;
    switch (work->part) {
    case ETS_INSPECTION_TABLE:
        ets_call_warn(call, work->inspect->warnings);
        ets_view_inspect_table(call->out, work->inspect);
        return ETS_OK;
    case ETS_INSPECTION_TSV:
        ets_view_inspect_tsv(call->out, work->inspect);
        return ETS_OK;
    case ETS_INSPECTION_COMPARISON:
        call->out->format = ETS_FORMAT_TEXT;
        ets_view_inspect_comparison(call->out, work->inspect);
        return ETS_OK;
    default:
        return ets_fail(call->error, ETS_INVALID_ARGUMENT, "unknown part of an inspection");
    }
}

ets_status ets_inspection_write(const ets_inspection *inspection, ets_inspection_part part,
                                const ets_output *output, ets_error *error) {
    if (!inspection) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "no inspection was given");
    }
    write_request work = {&inspection->inspect, part};
    return ets_answer(inspection->profile, output, error, write_part, &work);
}
