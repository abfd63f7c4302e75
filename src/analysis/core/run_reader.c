#include "analysis/core/run_reader.h"

ets_run_reader ets_open_run_reader(ets_arena *arena, const ets_analysis *analysis, const char *task) {
    return (ets_run_reader){analysis, ets_open_block_reader(arena, analysis->trace, task),
                            ets_open_nester(arena, analysis)};
}

static uint32_t look_up_site(const ets_analysis *analysis, const ets_run *run, const ets_event *event) {
    ets_site_key key = ets_site_key_of(run->group, event);
    return event->type == ETS_EVENT_SPAN ? ets_keys_find(&analysis->site_keys, &key, sizeof key) : ETS_NONE;
}

ets_run_events ets_read_run(ets_run_reader *reader, uint32_t index, ets_arena *keep) {
    const ets_analysis *analysis = reader->analysis;
    const ets_run *run = ets_run_at(analysis, index);
    const ets_event *events = ets_read_block(&reader->blocks, run->block, keep)->items + run->first_in_block;
    reader->latest = run;
    ETS_RESERVE(reader->nester.arena, reader->spans, (size_t)run->event_count + 1);
    ets_span_time *spans = reader->spans.items;
    const uint32_t *map = run->site_map == ETS_NONE ? NULL : analysis->site_maps.items[run->site_map];
    for (size_t i = 0; i < run->event_count; i++) {
        spans[i] = (ets_span_time){map ? map[i] : look_up_site(analysis, run, &events[i]), ETS_NONE};
    }
    double total = ets_nest_run(&reader->nester, run, events, spans);
    return (ets_run_events){events, spans, run->event_count, total};
}

ets_run_times ets_read_run_times(ets_run_reader *reader, uint32_t index) {
    const ets_run *run = ets_run_at(reader->analysis, index);
    ETS_RESERVE(reader->nester.arena, reader->self_times, (size_t)run->event_count + 1);
    ets_run_times times = {reader->spans.items, reader->self_times.items, run->event_count};
    bool repeats = reader->latest && run->site_map != ETS_NONE && run->site_map == reader->latest->site_map;
    if (repeats && reader->nester.has_links &&
        ets_nest_as_before(&reader->nester, run,
                           ets_read_block_ticks(&reader->blocks, run->block) + run->first_in_block,
                           times.self_times, &times.total)) {
        return times;
    }
    ets_run_events whole = ets_read_run(reader, index, NULL);
    for (size_t i = 0; i < whole.count; i++) {
        times.self_times[i] = whole.spans[i].self;
    }
    return (ets_run_times){whole.spans, times.self_times, whole.count, whole.total};
}
