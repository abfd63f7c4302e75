/* Core ML: "<output>:<operator>", with JSON metadata. No operator is timed. The model's measured time is
 * shared out by Core ML's cost weights, in nanoseconds on Apple's clock. */
#include <string.h>

#include "analysis/backends/convention.h"
#include "formats/containers/json_reader.h"

/* The compute unit that Core ML prefers for the operator; with no data, the metadata is not Core ML's. */
static ets_json_text preferred_unit(ets_bytes metadata) {
    ets_json_reader reader = ets_json_reader_over(metadata);
    ets_json_text key, unit = {0};
    for (ets_json_enter_object(&reader); ets_json_next_member(&reader, &key);) {
        if (ets_json_text_is(key, "preferredComputeUnit")) {
            unit = ets_json_read_text(&reader);
        } else {
            ets_json_skip(&reader);
        }
    }
    return ets_json_finish(&reader) ? unit : (ets_json_text){0};
}

static bool recognises(const ets_trace *trace, const ets_event *span) {
    (void)trace;
    ets_bytes metadata = ets_event_metadata(span);
    return span->delegate_name != ETS_NONE && metadata.size > 0 && preferred_unit(metadata).size > 0;
}

static const char *describe(ets_arena *arena, ets_bytes metadata) {
    ets_json_text unit = preferred_unit(metadata);
    if (unit.size == 0) {
        return NULL;
    }
    return ets_format(arena, "on %s",
                      ets_json_text_is(unit, "NE") ? "Neural Engine" : ets_json_decode(arena, unit));
}

static void read_sites(ets_delegate_call *call) {
    for (size_t i = 0; i < call->sites.count; i++) {
        ets_site *site = call->sites.items[i];
        if (site->event->delegate_name != ETS_NONE) {
            site->reading =
                (ets_reading){.timing = ETS_TIMING_DEVICE, .unit = ETS_UNIT_NS, .estimated = true};
            site->op = ets_after_last(site->name, ':');
        }
    }
}

const ets_convention ets_coreml_convention = {
    .backend = "CoreMLBackend", .recognises = recognises, .read = read_sites, .describe = describe};
