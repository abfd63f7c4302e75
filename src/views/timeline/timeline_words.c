#include "views/timeline/timeline_words.h"

const char *ets_describe_lane(ets_arena *arena, const ets_lane *lane) {
    const char *name = ets_format(arena, "Track %u", lane->track);
    if (lane->own_clock) {
        name = ets_format(arena, "%s, %s's own clock", name, lane->backend ? lane->backend : "a delegate");
    }
    return lane->ordinal > 0 ? ets_format(arena, "%s, overlapping %u", name, lane->ordinal) : name;
}

const char *ets_span_title(const ets_trace *trace, const ets_site *site) {
    ets_row_kind kind = ets_site_kind(site);
    const char *stored = ets_trace_name(trace, site->event->name);
    if (stored && (kind == ETS_ROW_FRAMEWORK || kind == ETS_ROW_DELEGATE_OVERHEAD)) {
        return stored;
    }
    return site->name ? site->name : "(unnamed)";
}
