#include "analysis/advice/notes.h"

#include <math.h>

#include "analysis/backends/backends.h"
#include "base/units.h"

static const double notable_share = 0.2; /* Of a run. */

/* Real kernels seldom pass half of a peak, so only work that is further off than this is worth a note. */
static const double notable_waste = 2.0 / 3;

/* The steps with one name. */
typedef struct tally {
    const char *name;
    double time, wasted, flops, bytes;
} tally;

typedef struct tallies {
    ets_keys names;
    ETS_LIST(tally) list;
} tallies;

static tally *tally_for(ets_arena *arena, tallies *all, const char *name) {
    uint32_t index = ets_keys_add_text(arena, &all->names, name);
    if (index == all->list.count) {
        ETS_PUSH(arena, all->list, (tally){name});
    }
    return &all->list.items[index];
}

static const char *backend_of(const ets_label *label) {
    return label->backend ? label->backend : "The delegate";
}

static void note_silent_backends(ets_arena *arena, const ets_workload *workload, ets_steps steps,
                                 ets_texts *notes) {
    /* Events in cycles make no step, but they do show what is inside. Figures for a whole graph do not. */
    ets_keys logging = {0};
    for (size_t i = 0; i < workload->costs.count; i++) {
        const ets_site *site = workload->costs.items[i].site;
        if (site->role == ETS_ROLE_DELEGATED && site->reading.timing != ETS_TIMING_IGNORED &&
            !site->reading.aside) {
            ets_keys_add_text(arena, &logging, backend_of(&site->label));
        }
    }
    tallies backends = {0};
    for (size_t i = 0; i < steps.count; i++) {
        const ets_step *step = &steps.items[i];
        if (step->kind == ETS_STEP_DELEGATE_CALL &&
            ets_keys_find_text(&logging, backend_of(step->label)) == ETS_NONE) {
            tally_for(arena, &backends, backend_of(step->label))->time += step->time;
        }
    }
    for (size_t i = 0; i < backends.list.count; i++) {
        const tally *backend = &backends.list.items[i];
        if (backend->time >= notable_share * workload->total) {
            ets_add_text(arena, notes,
                         "%s logged nothing of its own, so %s of the run cannot be broken down. %s",
                         backend->name, ets_format_share(arena, backend->time / workload->total),
                         ets_profiling_advice(backend->name));
        }
    }
}

static void note_most_wasteful(ets_arena *arena, const ets_workload *workload, ets_steps steps,
                               ets_texts *notes) {
    tallies operators = {0};
    for (size_t i = 0; i < steps.count; i++) {
        const ets_step *step = &steps.items[i];
        const ets_cost *cost = step->cost;
        double wasted = ets_place_on_roofline(&workload->peaks, step->time, cost->flops, cost->bytes).wasted;
        /* The peak rate is float32's, which says little of a product in another type. */
        bool has_other_peak = cost->flops > 0 && !ets_same_text(step->label->dtype, "float32");
        if (step->kind != ETS_STEP_DELEGATE_CALL && !step->is_explained && !has_other_peak &&
            !isnan(wasted)) {
            tally *sum = tally_for(arena, &operators, cost->site->op);
            *sum = (tally){sum->name, sum->time + step->time, sum->wasted + wasted, sum->flops + cost->flops,
                           sum->bytes + cost->bytes};
        }
    }
    tally worst = {0};
    for (size_t i = 0; i < operators.list.count; i++) {
        const tally *sum = &operators.list.items[i];
        worst = sum->wasted > worst.wasted && sum->wasted >= notable_waste * sum->time ? *sum : worst;
    }
    if (worst.wasted >= notable_share * workload->total) {
        bool computes = ets_place_on_roofline(&workload->peaks, worst.time, worst.flops, worst.bytes).bound ==
                        ETS_BOUND_COMPUTE;
        ets_peaks limit = computes ? (ets_peaks){.compute = workload->peaks.compute}
                                   : (ets_peaks){.memory = workload->peaks.memory};
        ets_add_text(
            arena, notes, "%s runs at %.1f %s against a limit of %s, which wastes %s (%s of the run).",
            worst.name, (computes ? worst.flops : worst.bytes) / worst.time, computes ? "GFLOP/s" : "GB/s",
            ets_describe_peaks(arena, &limit), ets_format_amount(arena, worst.wasted, workload->unit),
            ets_format_share(arena, worst.wasted / workload->total));
    }
}

ets_texts ets_take_notes(ets_arena *arena, const ets_workload *workload, ets_steps steps) {
    ets_texts notes = {0};
    note_silent_backends(arena, workload, steps, &notes);
    note_most_wasteful(arena, workload, steps, &notes);
    return notes;
}
