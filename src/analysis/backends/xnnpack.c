/* XNNPACK: one event a kernel, named "<operator>[ <microkernel>] #<k>". The times are whole microseconds laid
 * end to end, so kernels never nest. */
#include <string.h>

#include "analysis/backends/convention.h"

static bool recognises(const ets_trace *trace, const ets_event *span) {
    const char *name = ets_trace_name(trace, span->delegate_name);
    const char *number = name ? strrchr(name, '#') : NULL;
    return number && number > name && number[-1] == ' ' && number[1] != '\0' &&
           number[1 + strspn(number + 1, "0123456789")] == '\0' && span->detail == ETS_NONE;
}

static void read_sites(ets_delegate_call *call) {
    for (size_t i = 0; i < call->sites.count; i++) {
        ets_site *site = call->sites.items[i];
        site->reading = (ets_reading){.timing = ETS_TIMING_LEAF};
        site->op = ets_without_number(call->arena, site->name, strlen(site->name), " #");
    }
}

const ets_convention ets_xnnpack_convention = {
    .backend = "XnnpackBackend", .recognises = recognises, .read = read_sites};
