#include "analysis/advice/roofline.h"

#include <math.h>

double ets_trusted_time(const ets_cost *cost) {
    /* A backend may round its times down. At ten steps of its clock, a rate is at most a tenth too high. */
    static const double fewest_steps = 10, shortest_call = 1e3;
    double shortest = fmax(fewest_steps * cost->site->reading.resolution, shortest_call);
    return cost->site->counted && cost->time > 0 && cost->time >= shortest * cost->calls ? cost->time : NAN;
}

static void raise_peak(ets_peak *peak, double rate) {
    if (!ets_peak_is_real(peak) && rate > peak->rate) {
        *peak = (ets_peak){rate, ETS_PEAK_BEST_SEEN};
    }
}

ets_peaks ets_complete_peaks(ets_peaks known, ets_costs costs) {
    for (size_t i = 0; i < costs.count; i++) {
        const ets_cost *cost = &costs.items[i];
        raise_peak(&known.compute, cost->flops / ets_trusted_time(cost));
        raise_peak(&known.memory, cost->bytes / ets_trusted_time(cost));
    }
    return known;
}

ets_roofline ets_place_on_roofline(const ets_peaks *peaks, double time, double flops, double bytes) {
    bool lacks_peak = (flops > 0 && !(peaks->compute.rate > 0)) || !(peaks->memory.rate > 0);
    if (lacks_peak || !(flops > 0 || bytes > 0)) {
        return (ets_roofline){ETS_BOUND_UNKNOWN, NAN};
    }
    double computing = flops > 0 ? flops / peaks->compute.rate : 0;
    double moving = bytes > 0 ? bytes / peaks->memory.rate : 0;
    double wasted = time - fmax(computing, moving);
    return (ets_roofline){computing > moving ? ETS_BOUND_COMPUTE : ETS_BOUND_MEMORY, wasted < 0 ? 0 : wasted};
}

const char *ets_bound_name(ets_bound bound) {
    static const char *const names[] = {NULL, "compute", "memory"};
    return names[bound];
}

const char *ets_peak_origin_name(ets_peak_origin origin) {
    static const char *const names[] = {NULL, "measured", "given", "best_seen"};
    return names[origin];
}

const char *ets_describe_peaks(ets_arena *arena, const ets_peaks *peaks) {
    static const char *const origins[] = {NULL, "measured on the machine that ran", "as given",
                                          "the best in this trace"};
    const ets_peak *compute = &peaks->compute;
    const ets_peak *memory = &peaks->memory;
    ets_texts parts = {0};
    if (compute->origin == memory->origin && compute->origin != ETS_PEAK_UNKNOWN) {
        ets_add_text(arena, &parts, "%.1f GFLOP/s", compute->rate);
    } else if (compute->origin != ETS_PEAK_UNKNOWN) {
        ets_add_text(arena, &parts, "%.1f GFLOP/s (%s)", compute->rate, origins[compute->origin]);
    }
    if (memory->origin != ETS_PEAK_UNKNOWN) {
        ets_add_text(arena, &parts, "%.1f GB/s (%s)", memory->rate, origins[memory->origin]);
    }
    return parts.count ? ets_join(arena, parts.items, parts.count, " and ") : NULL;
}
