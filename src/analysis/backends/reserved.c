#include "analysis/backends/reserved.h"

#include <etscope/delegate_names.h>
#include <string.h>

static const struct {
    const char *prefix;
    ets_unit unit;
} counters[] = {
    {ETS_DELEGATE_PREFIX_COUNT, ETS_UNIT_COUNT},
    {ETS_DELEGATE_PREFIX_BYTES, ETS_UNIT_BYTES},
    {ETS_DELEGATE_PREFIX_CYCLES, ETS_UNIT_CYCLES},
    {ETS_DELEGATE_PREFIX_NS, ETS_UNIT_NS},
};

ets_declared_clock ets_read_clock_declaration(const ets_trace *trace, const ets_event *span) {
    const char *name = ets_logged_name(trace, span);
    ets_bytes metadata = ets_event_metadata(trace, span);
    if (metadata.size < ETS_DELEGATE_CLOCK_SIZE || !ets_starts_with(name, ETS_DELEGATE_PREFIX_CLOCK)) {
        return (ets_declared_clock){0};
    }
    ets_declared_clock clock = {.backend = name + strlen(ETS_DELEGATE_PREFIX_CLOCK)};
    for (size_t i = 0; i < sizeof clock.rate; i++) {
        clock.rate |= (uint64_t)metadata.data[i] << (8 * i);
    }
    clock.width = metadata.data[sizeof clock.rate];
    return clock.width >= 1 && clock.width <= 64 ? clock : (ets_declared_clock){0};
}

ets_declared_clock ets_clock_declared_at_load(const ets_delegate_call *call, const char *backend) {
    ets_declared_clock found = {0};
    for (size_t i = 0; i < ETS_MIN(call->load_site_count, (size_t)ETS_MAX_CLOCK_SEARCH); i++) {
        ets_declared_clock clock = ets_read_clock_declaration(call->trace, call->load_sites[i]->event);
        if (!clock.backend || (backend && !ets_same_text(backend, clock.backend))) {
            continue;
        }
        if (found.backend && !ets_same_text(found.backend, clock.backend)) {
            return (ets_declared_clock){0};
        }
        found = clock;
    }
    return found;
}

bool ets_read_reserved_site(const ets_delegate_call *call, ets_site *site) {
    const char *name = ets_logged_name(call->trace, site->event);
    if (ets_starts_with(name, ETS_DELEGATE_PREFIX_CLOCK)) {
        site->reading.timing = ETS_TIMING_IGNORED;
        return true;
    }
    for (size_t i = 0; i < ETS_COUNT(counters); i++) {
        if (ets_starts_with(name, counters[i].prefix)) {
            site->name = site->op = name + strlen(counters[i].prefix);
            site->reading = (ets_reading){
                .timing = ETS_TIMING_AMOUNT, .unit = counters[i].unit, .width = 64, .aside = true};
            return true;
        }
    }
    return false;
}
