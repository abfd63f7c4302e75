/* Qualcomm QNN: every event is an amount, from 0, whose unit ends its name. Events for the whole graph
 * measure the same work at several depths, so only those of single nodes can be part of a total. */
#include <string.h>

#include "analysis/backends/convention.h"

static const char node_marker[] = ":OpId_";

typedef struct qnn_unit {
    const char *suffix;
    ets_unit unit;
    double scale;
} qnn_unit;

static const qnn_unit units[] = {
    {" (us)", ETS_UNIT_NS, 1000},
    {" (cycles)", ETS_UNIT_CYCLES, 1},
    {" (bytes)", ETS_UNIT_BYTES, 1},
    {" (count)", ETS_UNIT_COUNT, 1},
};

static const qnn_unit *unit_of(const char *name) {
    for (size_t i = 0; i < ETS_COUNT(units); i++) {
        if (ets_ends_with(name, units[i].suffix)) {
            return &units[i];
        }
    }
    return NULL;
}

static bool recognises(const ets_trace *trace, const ets_event *span) {
    const char *name = ets_trace_name(trace, span->delegate_name);
    return name && span->start == 0 && (unit_of(name) || strstr(name, node_marker));
}

static void read_sites(ets_delegate_call *call) {
    for (size_t i = 0; i < call->sites.count; i++) {
        ets_site *site = call->sites.items[i];
        if (site->event->delegate_name == ETS_NONE) {
            continue;
        }
        const qnn_unit *unit = unit_of(site->name);
        const char *marker = strstr(site->name, node_marker);
        ets_unit unstated = marker ? ETS_UNIT_CYCLES : ETS_UNIT_TICKS;
        site->reading = (ets_reading){.timing = ETS_TIMING_AMOUNT,
                                      .unit = unit ? unit->unit : unstated,
                                      .scale = unit ? unit->scale : 1,
                                      .width = 64,
                                      .aside = !marker};
        if (marker) {
            site->op = ets_without_number(call->arena, site->name, (size_t)(marker - site->name), "_");
        }
    }
}

const ets_convention ets_qnn_convention = {
    .backend = "QnnBackend", .recognises = recognises, .read = read_sites};
