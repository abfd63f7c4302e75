/* Arm VGF: nested steps on the host's clock, and one event that only carries statistics. */
#include "analysis/backends/convention.h"

static bool recognises(const ets_trace *trace, const ets_event *span) {
    return ets_starts_with(ets_logged_name(trace, span), "VGF_");
}

static void read_sites(ets_delegate_call *call) {
    for (size_t i = 0; i < call->sites.count; i++) {
        ets_site *site = call->sites.items[i];
        bool is_carrier = ets_same_text(site->name, "VGF_NEURAL_STATISTICS");
        site->reading = (ets_reading){.timing = is_carrier ? ETS_TIMING_IGNORED : ETS_TIMING_NESTED};
    }
}

const ets_convention ets_vgf_convention = {
    .backend = "VgfBackend", .recognises = recognises, .read = read_sites};
