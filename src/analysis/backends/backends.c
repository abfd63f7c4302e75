/* Picks a delegate call's convention, and gives every backend's events their defaults. */
#include <stdio.h>
#include <string.h>

#include "analysis/backends/operator_family.h"
#include "analysis/backends/reserved.h"

enum {
    MAX_SHOWN_METADATA = 256,
    /* A journal stores a name once for any number of sites, so a longer one is not searched or copied. */
    MAX_READ_NAME = 8192,
};

/* Where no companion names the backend, the first of these to recognise an event reads the call. */
static const ets_convention *const conventions[] = {
    &ets_xnnpack_convention, &ets_vulkan_convention, &ets_coreml_convention,  &ets_ethos_u_convention,
    &ets_vgf_convention,     &ets_qnn_convention,    &ets_neutron_convention,
};

static bool covers(const ets_convention *convention, const char *backend) {
    return backend &&
           (ets_same_text(backend, convention->backend) || ets_same_text(backend, convention->alias));
}

static const ets_convention *convention_named(const char *backend) {
    for (size_t i = 0; i < ETS_COUNT(conventions); i++) {
        if (covers(conventions[i], backend)) {
            return conventions[i];
        }
    }
    return NULL;
}

static bool is_readable(const ets_trace *trace, const ets_event *span) {
    const char *name = ets_logged_name(trace, span);
    return !name || strnlen(name, MAX_READ_NAME + 1) <= MAX_READ_NAME;
}

static const ets_convention *convention_of_span(const ets_trace *trace, const ets_event *span) {
    if (!is_readable(trace, span)) {
        return NULL;
    }
    for (size_t i = 0; i < ETS_COUNT(conventions); i++) {
        if (conventions[i]->recognises(trace, span)) {
            return conventions[i];
        }
    }
    return NULL;
}

static const ets_convention *convention_of_call(const ets_delegate_call *call) {
    if (call->label.backend) {
        return convention_named(call->label.backend);
    }
    const ets_convention *convention = NULL;
    for (size_t i = 0; i < call->sites.count && !convention; i++) {
        convention = convention_of_span(call->trace, call->sites.items[i]->event);
    }
    return convention;
}

bool ets_event_always_repeats(const char *delegate_name) {
    for (size_t i = 0; i < ETS_COUNT(conventions); i++) {
        if (conventions[i]->always_repeats && conventions[i]->always_repeats(delegate_name)) {
            return true;
        }
    }
    return false;
}

const char *ets_partitioner_advice(const char *backend) {
    const ets_convention *convention = convention_named(backend);
    return convention && convention->partitioner_advice
               ? convention->partitioner_advice
               : "No file says why an operator was not delegated: turn on the partitioner's logging and "
                 "export again.";
}

const char *ets_show_metadata(ets_arena *arena, ets_bytes bytes) {
    size_t shown = ETS_MIN(bytes.size, (size_t)MAX_SHOWN_METADATA);
    const char *rest = shown < bytes.size ? "..." : "";
    bool printable = true;
    for (size_t i = 0; i < shown; i++) {
        printable &= bytes.data[i] >= ' ' && bytes.data[i] <= '~';
    }
    if (printable) {
        return ets_format(arena, "%.*s%s", (int)shown, (const char *)bytes.data, rest);
    }
    char digits[2 * MAX_SHOWN_METADATA + 1];
    for (size_t i = 0; i < shown; i++) {
        (void)snprintf(digits + 2 * i, 3, "%02x", bytes.data[i]);
    }
    return ets_format(arena, "0x%s%s", digits, rest);
}

static const char *describe(ets_arena *arena, const ets_trace *trace, const ets_convention *convention,
                            const ets_event *span) {
    ets_bytes metadata = ets_event_metadata(span);
    if (metadata.size == 0) {
        return NULL;
    }
    ets_declared_clock clock = ets_read_clock_declaration(trace, span);
    if (clock.backend) {
        return ets_format(arena, "%u-bit clock, %llu Hz", clock.width, (unsigned long long)clock.rate);
    }
    const char *text = convention && convention->describe ? convention->describe(arena, metadata) : NULL;
    return text ? text : ets_show_metadata(arena, metadata);
}

const char *ets_describe_delegate_metadata(ets_arena *arena, const ets_trace *trace, const char *backend,
                                           const ets_event *span) {
    return describe(arena, trace, backend ? convention_named(backend) : convention_of_span(trace, span),
                    span);
}

/* The DELEGATE_CALL that holds `span`, or NULL if its block has none. It is stored after what it holds. */
static const ets_event *enclosing_call(const ets_trace *trace, const ets_event *span) {
    ets_name_id name = ets_keys_find_text(&trace->names, "DELEGATE_CALL");
    for (const ets_event *next = span; next->type != ETS_EVENT_EDGE && name != ETS_NONE; next++) {
        if (next->type != ETS_EVENT_SPAN) {
            continue;
        }
        if (next->chain != span->chain || next->instruction != span->instruction) {
            break;
        }
        if (next->name == name && !ets_event_is_delegated(next)) {
            return next;
        }
    }
    return NULL;
}

/* Unless a journal says which clock timed a span, one that the tracer timed starts within its call. With no
 * call to judge by, only a declaration puts a span on another clock. */
static bool is_on_own_clock(const ets_event *span, const ets_event *host, ets_declared_clock clock) {
    if (span->flags & ETS_EVENT_OTHER_CLOCK) {
        return true;
    }
    if (!ets_event_is_delegated(span) || (span->flags & ETS_EVENT_OPEN)) {
        return false;
    }
    if (!host) {
        return clock.backend != NULL;
    }
    bool wrapped = host->end < host->start;
    bool after_start = span->start >= host->start, before_end = span->start <= host->end;
    return wrapped ? !after_start && !before_end : !after_start || !before_end;
}

/* A rate from the user outranks a declared one, and applies to whatever the delegate counted in cycles. */
static void apply_clock(ets_reading *reading, ets_declared_clock clock, double given_rate) {
    if (reading->aside) {
        return;
    }
    double rate = given_rate;
    if (clock.backend && reading->timing == ETS_TIMING_DEVICE) {
        reading->width = clock.width;
        reading->unit = ETS_UNIT_CYCLES;
        reading->scale = 0;
        rate = given_rate > 0 ? given_rate : (double)clock.rate;
    }
    bool has_own_clock = reading->timing == ETS_TIMING_DEVICE || reading->timing == ETS_TIMING_AMOUNT;
    if (rate > 0 && has_own_clock && (reading->unit == ETS_UNIT_CYCLES || reading->unit == ETS_UNIT_TICKS)) {
        reading->unit = ETS_UNIT_NS;
        reading->scale = 1e9 / rate;
    }
}

static void give_defaults(ets_delegate_call *call, const ets_convention *convention,
                          ets_declared_clock clock) {
    const ets_event *host = NULL;
    bool searched = false;
    for (size_t i = 0; i < call->sites.count; i++) {
        ets_site *site = call->sites.items[i];
        const ets_event *span = site->event;
        if (call->chain != -1 && (!searched || (host && span > host))) {
            host = enclosing_call(call->trace, span);
            searched = true;
        }
        if (call->chain != -1 && is_on_own_clock(span, host, clock)) {
            site->reading = (ets_reading){.timing = ETS_TIMING_DEVICE, .unit = ETS_UNIT_TICKS};
        }
        site->detail = describe(call->arena, call->trace, convention, span);
        site->op = site->name;
        bool labelled = ets_event_is_delegated(span) && ets_label_by_delegate_id(call, site, site->name);
        if (span->delegate_id != -1) {
            /* The same number means different work in another call. */
            site->op = labelled ? ets_join(call->arena, site->label.ops.items, site->label.ops.count, " + ")
                                : ets_format(call->arena, "delegate event %s", site->name);
        }
    }
}

/* The clock that the call's backend declared, in the call or at a load. */
static ets_declared_clock find_clock(ets_delegate_call *call, const ets_convention *convention) {
    for (size_t i = 0; i < call->sites.count; i++) {
        ets_declared_clock clock = ets_read_clock_declaration(call->trace, call->sites.items[i]->event);
        if (clock.backend) {
            return clock;
        }
    }
    ets_declared_clock clock = ets_clock_of_backend(call->load_clocks, call->label.backend);
    if (call->label.backend || !clock.backend) {
        return clock;
    }
    /* No companion names this call's backend. It gets the only clock that was declared, provided that its
     * events look like those of the backend that declared it. */
    return call->sites.count > 0 && convention == convention_named(clock.backend) ? clock
                                                                                  : (ets_declared_clock){0};
}

/* A map can be stale or wrong, so its label is exact only if the event's own name allows it. */
static void doubt_label(const ets_delegate_call *call, ets_site *site) {
    if (site->label.attribution == ETS_ATTRIBUTION_EXACT &&
        ets_name_contradicts(call->arena, site->op, site->label.nodes)) {
        site->label = ets_partition_label(call);
    }
}

static void read_call(ets_delegate_call *call) {
    const ets_convention *convention = convention_of_call(call);
    ets_declared_clock clock = find_clock(call, convention);
    if (!call->label.backend) {
        call->label.backend = clock.backend ? clock.backend : convention ? convention->backend : NULL;
        convention = convention_named(call->label.backend);
    }

    ets_delegate_call work = *call;
    memset(&work.sites, 0, sizeof work.sites);
    for (size_t i = 0; i < call->sites.count; i++) {
        ets_site *site = call->sites.items[i];
        site->label = ets_partition_label(call);
        if (!is_readable(call->trace, site->event)) {
            site->reading = (ets_reading){.timing = ETS_TIMING_AMOUNT, .unit = ETS_UNIT_TICKS, .aside = true};
        } else if (!ets_read_reserved_site(call, site)) {
            ETS_PUSH(call->arena, work.sites, site);
        }
    }
    give_defaults(&work, convention, clock);
    if (convention) {
        convention->read(&work);
    }
    for (size_t i = 0; i < work.sites.count; i++) {
        doubt_label(&work, work.sites.items[i]);
        apply_clock(&work.sites.items[i]->reading, clock, call->tick_rate);
    }
    work.sites = call->sites;
    *call = work;
}

/* Several backends may log during one load, so each site is read as a call of its own. */
static void read_load(ets_delegate_call *load) {
    static const ets_declared_clocks no_clocks;
    for (size_t i = 0; i < load->sites.count; i++) {
        ets_delegate_call call = *load;
        call.sites.items = &load->sites.items[i];
        call.sites.count = call.sites.capacity = 1;
        call.load_clocks = &no_clocks;
        read_call(&call);
        load->host_counts_cycles |= call.host_counts_cycles;
    }
}

void ets_read_delegate_call(ets_delegate_call *call) {
    if (call->chain == -1) {
        read_load(call);
    } else {
        read_call(call);
    }
}
