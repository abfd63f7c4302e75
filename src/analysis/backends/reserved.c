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
    ets_bytes metadata = ets_event_metadata(span);
    if (metadata.size < ETS_DELEGATE_CLOCK_SIZE || !ets_starts_with(name, ETS_DELEGATE_PREFIX_CLOCK)) {
        return (ets_declared_clock){0};
    }
    ets_declared_clock clock = {.backend = name + strlen(ETS_DELEGATE_PREFIX_CLOCK),
                                .rate = ets_load_little(metadata.data, sizeof clock.rate),
                                .width = metadata.data[sizeof clock.rate]};
    return clock.width >= 1 && clock.width <= 64 ? clock : (ets_declared_clock){0};
}

void ets_note_declared_clock(ets_arena *arena, ets_declared_clocks *declared, const ets_trace *trace,
                             const ets_event *span) {
    ets_declared_clock clock = ets_read_clock_declaration(trace, span);
    if (!clock.backend) {
        return;
    }
    uint32_t index = ets_keys_add_text(arena, &declared->backends, clock.backend);
    if (index == declared->clocks.count) {
        ETS_PUSH(arena, declared->clocks, clock);
    }
    declared->clocks.items[index] = clock;
}

ets_declared_clock ets_clock_of_backend(const ets_declared_clocks *declared, const char *backend) {
    uint32_t only = declared->clocks.count == 1 ? 0 : ETS_NONE;
    uint32_t index = backend ? ets_keys_find_text(&declared->backends, backend) : only;
    return index == ETS_NONE ? (ets_declared_clock){0} : declared->clocks.items[index];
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
