/* The chosen runs' spans, as short arrays. page/timeline.js reads the spans, and page/data.js the sites. */
#include "analysis/labels/describe.h"
#include "base/units.h"
#include "views/html/parts.h"
#include "views/labels/label.h"
#include "views/timeline/timeline_words.h"

enum {
    FLAG_MARK = 1,
    FLAG_OPEN = 2,
};

/* `sites` gathers the analysis's sites that are used, and so gives them their numbers on the page. */
static void put_span(ets_json *json, const ets_analysis *analysis, ets_keys *sites,
                     const ets_placed_run *placed, const ets_thinned_span *item) {
    const ets_span_time *span = &placed->spans[item->place.event];
    bool is_mark = item->place.kind == ETS_PLACED_MARK;
    bool is_open = placed->events[item->place.event].flags & ETS_EVENT_OPEN;
    if (analysis->sites.items[span->site].reading.timing == ETS_TIMING_IGNORED) {
        return;
    }
    ets_json_begin_array(json, NULL);
    ets_json_integer(
        json, NULL,
        item->merged ? -1 : (int64_t)ets_keys_add(json->out->arena, sites, &span->site, sizeof span->site));
    ets_json_integer(json, NULL, item->place.lane);
    ets_json_integer(json, NULL, item->place.depth);
    ets_json_number(json, NULL, item->place.start);
    ets_json_number(json, NULL, is_mark ? span->duration : item->place.duration);
    ets_json_integer(json, NULL,
                     item->merged ? (int64_t)item->merged
                                  : (is_mark ? FLAG_MARK : 0) | (is_open ? FLAG_OPEN : 0));
    ets_json_end_array(json);
}

static void put_log(ets_json *json, const ets_placed_run *placed, const ets_placement *place) {
    const ets_trace_log *log = placed->events[place->event].log;
    ets_json_begin_object(json, NULL);
    ets_json_number(json, "at", place->start);
    ets_page_text(json, "text", ets_describe_log(json->out->arena, log));
    ets_json_end_object(json);
}

static void put_run(ets_json *json, const ets_page *page, ets_keys *sites, const ets_chosen_run *chosen) {
    const ets_run *run = ets_run_at(page->profile.analysis, chosen->run);
    ets_arena *scratch = ets_arena_open_child(json->out->arena);
    const ets_placed_run *placed = ets_place_run(page->timeline, chosen->run);
    ets_thinned_run thinned = ets_thin_run(scratch, page->timeline, placed, chosen->is_sketch);
    ets_json_begin_object(json, NULL);
    ets_json_integer(json, "run", chosen->run);
    ets_json_integer(json, "group", chosen->group);
    ets_page_text(json, "rank", chosen->rank);
    ets_json_string(json, "state", ets_run_state_name(run->state));
    ets_page_number(json, "total",
                    page->profile.reports[ETS_PAGE_BY_INSTRUCTION].times->run_totals[chosen->run]);
    ets_json_integer(json, "merged", (int64_t)thinned.lost);
    ets_json_begin_array(json, "spans");
    size_t i = 0;
    for (; i < thinned.items.count && thinned.items.items[i].place.kind != ETS_PLACED_LOG; i++) {
        put_span(json, page->profile.analysis, sites, placed, &thinned.items.items[i]);
    }
    ets_json_end_array(json);
    ets_json_begin_array(json, "logs");
    for (; i < thinned.items.count; i++) {
        put_log(json, placed, &thinned.items.items[i].place);
    }
    ets_json_end_array(json);
    ets_json_end_object(json);
    ets_arena_close(scratch);
}

/* It repeats a little of its label, since a site that only a failed run reached has no place. */
static void put_site(ets_page_writer *writer, uint32_t index) {
    ets_json *json = &writer->json;
    const ets_analysis *analysis = writer->page->profile.analysis;
    const ets_site *site = &analysis->sites.items[index];
    ets_json_begin_array(json, NULL);
    ets_json_integer(json, NULL, index);
    ets_page_name(writer, ets_span_title(analysis->trace, site));
    ets_page_name(writer, ets_row_kind_name(ets_site_kind(site)));
    ets_page_name(writer, ets_unit_name(site->unit));
    ets_json_index(json, NULL, site->event->chain >= 0 ? site->event->instruction : -1);
    ets_json_integer(json, NULL, site->reading.estimated);
    ets_page_name(writer, site->detail);
    /* An operator call would only repeat its kernel's label. */
    if (ets_site_kind(site) != ETS_ROW_FRAMEWORK) {
        ets_page_name(writer, ets_describe_modules(writer->arena, &site->label));
        ets_page_name(writer, ets_describe_sources(writer->arena, &site->label));
        ets_page_name(writer, ets_describe_shapes(writer->arena, &site->label));
    }
    ets_json_end_array(json);
}

void ets_page_timelines(ets_page_writer *writer) {
    ets_json *json = &writer->json;
    const ets_page *page = writer->page;
    ets_keys sites = {0};
    ets_json_begin_array(json, "timelines");
    for (size_t i = 0; i < page->digest.runs.count; i++) {
        put_run(json, page, &sites, &page->digest.runs.items[i]);
    }
    ets_json_end_array(json);
    ets_json_begin_array(json, "sites");
    for (size_t i = 0; i < sites.list.count; i++) {
        const uint32_t *site = (const void *)sites.list.items[i].text;
        put_site(writer, *site);
    }
    ets_json_end_array(json);
    ets_json_begin_array(json, "lanes");
    for (size_t i = 0; i < page->timeline->lanes.count; i++) {
        const ets_lane *lane = &page->timeline->lanes.items[i];
        ets_json_begin_object(json, NULL);
        ets_page_text(json, "name", ets_describe_lane(json->out->arena, lane));
        ets_json_string(json, "unit", ets_unit_name(lane->unit));
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
}
