/* NXP Neutron: kernels by integer id on the NPU's 32-bit cycle counter, then one event for the dump of the
 * profile. The example delegate logs in the same way. */
#include <ctype.h>
#include <limits.h>

#include "analysis/backends/convention.h"

enum {
    KERNEL_METADATA_SIZE = 1,  /* The kernel's function code; 0 for the dump, from older drivers. */
    VERSION_METADATA_SIZE = 2, /* The driver's version, on the dump. */
    LONG_ENOUGH_SERIES = 256,  /* Taken for Neutron's without a look at its end, to bound the work. */
};

static bool is_dump(ets_bytes metadata) {
    return metadata.size == VERSION_METADATA_SIZE ||
           (metadata.size == KERNEL_METADATA_SIZE && metadata.data[0] == 0);
}

static bool may_be_ours(const ets_event *span) {
    size_t size = span->type == ETS_EVENT_SPAN ? ets_event_metadata(span).size : 0;
    return span->delegate_id >= 0 && (size == KERNEL_METADATA_SIZE || size == VERSION_METADATA_SIZE) &&
           span->start <= UINT32_MAX;
}

bool ets_numbered_event_always_repeats(const ets_event *span) {
    return may_be_ours(span) && ets_event_metadata(span).size == KERNEL_METADATA_SIZE;
}

/* Any backend may log an integer id with a byte of metadata, so the span must also be one of a series of
 * rising ids that has kernels and ends with the dump. */
static bool recognises(const ets_trace *trace, const ets_event *span) {
    (void)trace;
    if (!may_be_ours(span)) {
        return false;
    }
    const ets_event *last = span;
    for (; may_be_ours(last + 1) && last[1].delegate_id - 1 == last->delegate_id; last++) {
        if (last - span == LONG_ENOUGH_SERIES) {
            return true;
        }
    }
    return last->delegate_id > 0 && is_dump(ets_event_metadata(last)) && may_be_ours(last - 1) &&
           ets_event_metadata(last - 1).size == KERNEL_METADATA_SIZE;
}

/* The words are those of NXP's own parser. */
static const char *describe(ets_arena *arena, ets_bytes metadata) {
    if (is_dump(metadata)) {
        return "Profiling dump";
    }
    return metadata.size == KERNEL_METADATA_SIZE ? ets_format(arena, "Neutron kernel %u", metadata.data[0])
                                                 : "Invalid metadata size";
}

static void read_dump(ets_delegate_call *call, ets_site *site, ets_bytes metadata) {
    /* Its end is an NPU time plus host ticks. */
    site->reading = (ets_reading){.timing = ETS_TIMING_AMOUNT, .unit = ETS_UNIT_TICKS, .aside = true};
    site->label = ets_bare_label(call, ETS_ATTRIBUTION_NONE);
    if (metadata.size == VERSION_METADATA_SIZE) {
        site->detail = ets_format(call->arena, "driver %u.%u.%u", metadata.data[1] & 0xfU,
                                  (unsigned)metadata.data[0] >> 4, metadata.data[0] & 0xfU);
    }
}

/* `list` is what `neutron_compiler --show-kernel-kinds` prints, with a line such as "[ 23] Conv2DStandard"
 * for each function code. The codes belong to one version of NXP's compiler, so no table is built in. */
static void read_kernel_names(ets_arena *arena, const char *list, const char *names[UINT8_MAX + 1]) {
    for (const char *at = strchr(list, '['); at; at = strchr(at, '[')) {
        at += 1 + strspn(at + 1, " ");
        char *end = (char *)at;
        unsigned long code = isdigit((unsigned char)*at) ? strtoul(at, &end, 10) : ULONG_MAX;
        at = end + strspn(end, " ");
        if (*at != ']' || code > UINT8_MAX) {
            continue;
        }
        at += 1 + strspn(at + 1, " \t");
        size_t size = strcspn(at, "\r\n");
        names[code] = size > 0 ? ets_copy_text(arena, at, size) : NULL;
        at += size;
    }
}

static void read_sites(ets_delegate_call *call) {
    const char *names[UINT8_MAX + 1] = {0};
    if (call->kernel_names && call->sites.count > 0) {
        read_kernel_names(call->arena, call->kernel_names, names);
    }
    for (size_t i = 0; i < call->sites.count; i++) {
        ets_site *site = call->sites.items[i];
        if (site->event->delegate_id == -1) {
            continue;
        }
        ets_bytes metadata = ets_event_metadata(site->event);
        site->reading = (ets_reading){.timing = ETS_TIMING_DEVICE, .unit = ETS_UNIT_CYCLES, .width = 32};
        if (is_dump(metadata) || metadata.size == KERNEL_METADATA_SIZE) {
            site->name = site->op = site->detail;
            site->detail = NULL;
        }
        if (is_dump(metadata)) {
            read_dump(call, site, metadata);
        } else if (metadata.size == KERNEL_METADATA_SIZE && names[metadata.data[0]]) {
            site->name = site->op = names[metadata.data[0]];
        }
    }
}

const ets_convention ets_neutron_convention = {.backend = "NeutronBackend",
                                               .alias = "EtscopeExampleBackend",
                                               .recognises = recognises,
                                               .read = read_sites,
                                               .describe = describe};
