#include "analysis/advice/rule.h"

#include <math.h>

/* A smaller gain is hard to tell from noise on a device. */
static const double least_gain = 0.04;

/* In nanoseconds. An estimate leaves out the framework, which takes about this long by itself. */
static const double least_estimate = 10e3;

/* Every cure leaves some work, however the shares were rounded. */
static const double most_gain = 0.995;

void ets_charge(ets_search *search, ets_step *step, double saved) {
    if (step->finding != search->finding) {
        step->finding = search->finding;
        step->is_explained = true;
        ETS_PUSH(search->arena, search->charged, step->cost->site);
        search->time += step->time;
        search->saved += step->time * saved;
    }
}

void ets_point_at(ets_search *search, const ets_step *step) {
    ETS_PUSH(search->arena, search->places, step);
}

void ets_blame(ets_search *search, ets_step *step, double saved) {
    ets_charge(search, step, saved);
    ets_point_at(search, step);
}

/* The nearest step inside or of a delegate call, going from `kernel` in `direction`; or NULL. */
static ets_step *nearest_delegated(const ets_search *search, const ets_step *kernel, int direction) {
    enum {
        FARTHEST = 16
    };
    size_t at = (size_t)(kernel - search->steps.items);
    for (int i = 0; i < FARTHEST; i++) {
        at += (size_t)direction;
        if (at >= search->steps.count) {
            return NULL;
        }
        if (search->steps.items[at].kind != ETS_STEP_KERNEL) {
            return &search->steps.items[at];
        }
    }
    return NULL;
}

void ets_charge_split(ets_search *search, const ets_step *kernel) {
    ets_step *call = nearest_delegated(search, kernel, -1);
    ets_step *next = nearest_delegated(search, kernel, 1);
    /* With no steps inside it, a call's time is its work and not overhead. */
    if (!call || !next || !call->cost->site->wraps || call == search->steps.items) {
        return;
    }
    ets_charge(search, call, 1);
    if (ets_is_added_transpose(call - 1) && ets_is_added_transpose(next)) {
        ets_charge(search, call - 1, 1);
        ets_charge(search, next, 1);
    }
}

double ets_saved_at_rate(const ets_search *search, const ets_step *step, double share_of_peak,
                         double usual_saving) {
    const ets_peak *peak = &search->workload->peaks.compute;
    if (!ets_peak_is_real(peak) || !(step->cost->flops > 0) || !(step->cost->time > 0)) {
        return usual_saving;
    }
    return fmax(0, 1 - step->cost->flops / (share_of_peak * peak->rate) / step->cost->time);
}

double ets_saved_by_delegating(const ets_search *search, const ets_step *kernel) {
    /* Portable products are plain loops, tens of times slower than tiled vector code. Other kernels are
     * nearer to the speed of memory. */
    return ets_step_is(kernel, "addmm mm bmm linear convolution")
               ? ets_saved_at_rate(search, kernel, 0.7, 0.98)
               : 0.8;
}

static int compare_places(const void *left, const void *right) {
    const ets_step *a = *(const ets_step *const *)left;
    const ets_step *b = *(const ets_step *const *)right;
    return a->time != b->time ? ETS_COMPARE(b->time, a->time) : ETS_COMPARE(a, b);
}

const ets_step *ets_costliest(const ets_search *search) {
    const ets_step *costliest = NULL;
    for (size_t i = 0; i < search->places.count; i++) {
        const ets_step *step = search->places.items[i];
        costliest = !costliest || step->time > costliest->time ? step : costliest;
    }
    return costliest;
}

static ets_label label_places(ets_search *search) {
    ETS_SORT(search->places, compare_places);
    ets_label_union all = {0};
    for (size_t i = 0; i < search->places.count; i++) {
        /* A partition's label would name every line in it. */
        const ets_label *label = search->places.items[i]->label;
        if (label->attribution != ETS_ATTRIBUTION_PARTITION) {
            ets_label_union_add(search->arena, &all, label);
        }
    }
    return all.label;
}

void ets_conclude(ets_search *search, const char *cause, const ets_cure *cure) {
    double gain = search->saved / search->total;
    bool is_too_short = isnan(search->workload->total) && search->saved < least_estimate;
    if (gain >= least_gain && !is_too_short) {
        ETS_PUSH(search->arena, search->advice.pieces,
                 (ets_advice){
                     .rule = search->rule->name,
                     .cause = cause,
                     .change = cure->change,
                     .code = cure->code,
                     .results = cure->results,
                     .changes_results = cure->changes_results,
                     .label = label_places(search),
                     .time = search->time,
                     .gain = fmin(gain, most_gain),
                     .sites = search->charged,
                 });
    }
    search->finding++;
    search->time = search->saved = 0;
    search->charged = (ets_site_list){0};
    search->places.count = 0;
}
