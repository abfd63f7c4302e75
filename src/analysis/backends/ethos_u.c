/* Arm Ethos-U: plain nested spans on the host's clock, which Arm's bare-metal runner drives from a 32-bit
 * cycle counter. On Linux it is ExecuTorch's ordinary clock, in nanoseconds. */
#include <string.h>

#include "analysis/backends/convention.h"

/* By what follows the name of the function, since steps have moved between init() and execute(). */
static const struct {
    const char *stored, *readable;
} steps[] = {
    {"", "Ethos-U execute"},
    {"NPU", "Ethos-U NPU"},
    {"handles.input.memcpy()", "Ethos-U input memcpy"},
    {"handles.output.memcpy()", "Ethos-U output memcpy"},
    {"handles.output.move()", "Ethos-U output move"},
    {"handles.input.permute_CHW_to_HWC()", "Ethos-U input permute"},
    {"handles.output.permute_HWC_to_CHW()", "Ethos-U output permute"},
    {"processed_data", "Ethos-U read payload"},
    {"vela_bin_read()", "Ethos-U read Vela binary"},
};

/* NULL if the name is not one of this backend's. */
static const char *step_of(const char *name) {
    static const char *const functions[] = {"EthosUBackend::execute()", "+EthosUBackend::execute()",
                                            "+EthosUBackend::init()"};
    for (size_t i = 0; i < ETS_COUNT(functions); i++) {
        if (ets_starts_with(name, functions[i])) {
            return name + strlen(functions[i]);
        }
    }
    return NULL;
}

static bool recognises(const ets_trace *trace, const ets_event *span) {
    return step_of(ets_logged_name(trace, span)) != NULL;
}

static void read_sites(ets_delegate_call *call) {
    call->host_counts_cycles = true;
    for (size_t i = 0; i < call->sites.count; i++) {
        ets_site *site = call->sites.items[i];
        /* The two systems log the same events, so only a time beyond 32 bits shows that this is Linux. */
        call->host_counts_cycles &= ETS_MAX(site->event->start, site->event->end) <= UINT32_MAX;
        const char *step = step_of(site->name);
        for (size_t j = 0; step && j < ETS_COUNT(steps); j++) {
            if (ets_same_text(step, steps[j].stored)) {
                site->name = site->op = steps[j].readable;
            }
        }
    }
}

const ets_convention ets_ethos_u_convention = {
    .backend = "EthosUBackend", .recognises = recognises, .read = read_sites};
