#include "api/tensors.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/tensors/tensor_findings.h"
#include "analysis/tensors/tensor_warnings.h"
#include "api/tensors_save.h"
#include "views/tensors/tensors.h"

#define DEFAULT_ATOL 1e-6

enum {
    MOST_NAMES_LISTED = 8
};

typedef struct request {
    ets_tensors_options options;
    ets_tensors_verdict verdict;
    ets_texts warnings;
} request;

static const char *trace_file(const ets_profile *profile) {
    return profile->inputs.trace.tracks.items[0].file;
}

/* A trace that carries its own ETRecord needs no companion, and takes none. */
static ets_status inputs_of(const ets_call *call, const ets_profile *profile, const ets_inputs **inputs) {
    ets_bytes carried = ets_carried_etrecord(call->arena, &profile->inputs.trace);
    *inputs = &profile->inputs;
    if (carried.size == 0) {
        return ETS_OK;
    }
    ets_inputs *own = ETS_NEW(call->arena, ets_inputs, 1);
    ets_etrecord *etrecord = ETS_NEW(call->arena, ets_etrecord, 1);
    *own = (ets_inputs){.trace = profile->inputs.trace, .etrecord = etrecord};
    ETS_PUSH(call->arena, own->etrecords, etrecord);
    ETS_APPEND(call->arena, own->warnings, profile->inputs.warnings);
    *inputs = own;
    return ets_read_etrecord(
        &(ets_source){trace_file(profile), carried, call->arena, &own->warnings, call->error}, etrecord);
}

/* `other` may be NULL. */
static ets_status collect(const ets_call *call, request *asked, const ets_profile *profile,
                          const ets_profile *other, ets_values **values) {
    const ets_inputs *inputs = NULL;
    ETS_TRY(ets_require_trace(profile, call->error));
    ETS_TRY(ets_spare_inputs(profile, call->output.path, call->error));
    ETS_TRY(inputs_of(call, profile, &inputs));
    ets_hints hints = {other ? &other->inputs : NULL, asked->options.method};
    const ets_analysis *analysis = ets_analyse_with(call->arena, inputs, hints);
    ETS_APPEND(call->arena, asked->warnings, analysis->warnings);
    *values = ets_collect_values(call->arena, analysis, &profile->inputs);
    if ((*values)->value_count > 0) {
        return ETS_OK;
    }
    ets_call_warn(call, asked->warnings);
    return ets_fail(call->error, ETS_NOT_FOUND,
                    "%s: has no values in it; record them with `etscope run --tensors all`, or set the "
                    "tracer's debug level",
                    trace_file(profile));
}

static ets_status refuse_method(const ets_call *call, const char *method, const ets_values *values) {
    ets_texts names = {0};
    for (size_t i = 0; i < values->analysis->groups.count; i++) {
        const char *name = values->analysis->groups.items[i].method.name;
        if (name && values->groups[i].loggers.count > 0 && names.count < MOST_NAMES_LISTED) {
            ets_add_distinct(call->arena, &names, name);
        }
    }
    return ets_fail(call->error, ETS_NOT_FOUND, "%s: has no values of a method called %s; %s%s",
                    trace_file(call->profile), method,
                    names.count > 0 ? "it has those of "
                                    : "it takes the .pte or the ETRecord to name its methods",
                    ets_join(call->arena, names.items, names.count, ", "));
}

static ets_status select_runs(const ets_call *call, const ets_tensors_options *options,
                              const ets_values *values, bool *selected) {
    const ets_analysis *analysis = values->analysis;
    uint32_t first = ETS_NONE, last = 0;
    for (uint32_t i = 0; i < analysis->runs.count; i++) {
        const char *method = analysis->groups.items[ets_run_at(analysis, i)->group].method.name;
        if (values->runs[i].value_count > 0 && (!options->method || ets_same_text(options->method, method))) {
            selected[i] = !options->run || *options->run == i;
            first = ETS_MIN(first, i);
            last = i;
        }
    }
    if (first == ETS_NONE) {
        return refuse_method(call, options->method, values);
    }
    if (!options->run || (*options->run <= last && selected[*options->run])) {
        return ETS_OK;
    }
    return ets_fail(call->error, ETS_NOT_FOUND,
                    "%s: has no values in run %" PRIu32 "; they begin in run %" PRIu32
                    " and end in run %" PRIu32,
                    trace_file(call->profile), *options->run, first, last);
}

static ets_status examine(const ets_call *call, request *asked, ets_tensors *tensors) {
    const ets_tensors_options *options = &asked->options;
    ets_values *values = NULL, *baseline = NULL;
    ETS_TRY(collect(call, asked, call->profile, options->baseline, &values));
    if (options->baseline) {
        ETS_TRY(collect(call, asked, options->baseline, call->profile, &baseline));
    }
    bool *selected = ETS_NEW(call->arena, bool, values->analysis->runs.count);
    ETS_TRY(select_runs(call, options, values, selected));
    ets_tolerance tolerance = {options->min_snr ? *options->min_snr : NAN,
                               options->atol ? *options->atol : DEFAULT_ATOL};
    *tensors = ets_examine_tensors(call->arena, values, selected, baseline, tolerance);

    ets_texts more = ets_tensor_warnings(call->arena, tensors);
    ETS_APPEND(call->arena, asked->warnings, more);
    ets_call_warn(call, asked->warnings);
    if (baseline && tensors->compared == 0) {
        return ets_fail(call->error, ETS_NOT_FOUND,
                        "%s: none of its values could be compared with those of %s",
                        trace_file(call->profile), trace_file(options->baseline));
    }
    return ETS_OK;
}

ets_status ets_examine_profile(const ets_call *call, const ets_tensors_options *options,
                               ets_tensors *tensors) {
    return examine(call, &(request){*options}, tensors);
}

static ets_status answer(ets_call *call, void *context) {
    request *asked = context;
    ets_tensors tensors;
    ETS_TRY(examine(call, asked, &tensors));
    asked->verdict.has_nan = tensors.first_nan != NULL;
    asked->verdict.has_infinity = tensors.first_infinity != NULL;
    asked->verdict.read_nothing = tensors.counts[ETS_PRESENT] + tensors.counts[ETS_ONLY_SUMMARY] == 0;
    asked->verdict.has_infinite_output = tensors.infinite_output != NULL;
    asked->verdict.diverges = tensors.first_divergence != NULL;

    ets_value_causes causes = ets_find_value_causes(call->arena, &tensors);
    ets_tensors_view view = {&tensors, causes, ets_tensor_findings(call->arena, &tensors, causes),
                             asked->warnings};
    const char *directory = asked->options.save_directory;
    if (directory) {
        size_t saved = tensors.counts[ETS_PRESENT];
        ETS_TRY(ets_save_tensors(call, &tensors, directory));
        view.are_saved = true;
        ets_add_text(call->arena, &view.findings, "Saved %zu value%s in %s.", saved, ets_plural(saved),
                     directory);
    }
    ets_view_tensors(call->out, &view);
    return ETS_OK;
}

ets_status ets_write_tensors(const ets_profile *profile, const ets_tensors_options *options,
                             const ets_output *output, ets_tensors_verdict *verdict, ets_error *error) {
    request asked = {.verdict.size = verdict ? verdict->size : 0};
    ETS_COPY_SIZED(&asked.options, options, atol);
    ets_status status = ets_answer(profile, output, error, answer, &asked);
    if (verdict) {
        /* A size of 0 stands for the struct's first release, which ended with `read_nothing`. */
        size_t size = verdict->size ? verdict->size : offsetof(ets_tensors_verdict, has_infinite_output);
        memcpy(verdict, &asked.verdict, ETS_MIN(size, sizeof *verdict));
    }
    return status;
}
