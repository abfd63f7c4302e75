#include "views/timeline/chrome.h"

#include "analysis/labels/describe.h"
#include "base/path.h"
#include "base/units.h"
#include "views/labels/label.h"
#include "views/timeline/timeline_words.h"

/* What all of a site's spans have in common, as JSON. */
typedef struct site_members {
    ets_bytes title, label;
} site_members;

typedef struct chrome {
    ets_json json;
    ets_arena *arena;
    const ets_timeline *timeline;
    const ets_analysis *analysis;
    site_members *sites;
    ets_writer *capture;
    size_t named_lanes;
} chrome;

/* Perfetto keeps the id 0 for the kernel, and takes a thread with its process's id for the main one. */
static void put_lane(chrome *view, uint32_t lane) {
    uint32_t track = view->timeline->lanes.items[lane].track;
    ets_json_integer(&view->json, "pid", (int64_t)view->timeline->recordings[track] + 1);
    ets_json_integer(&view->json, "tid", (int64_t)view->analysis->trace->tracks.count + lane + 1);
}

static void put_if_known(ets_json *json, const char *key, const char *text) {
    if (text) {
        ets_json_string(json, key, text);
    }
}

static void put_title(ets_json *json, const char *name, const char *category) {
    ets_json_string(json, "name", name);
    ets_json_string(json, "cat", category);
}

/* Follows the title, and leaves "args" open. The format counts microseconds, so three decimals lose no ns. */
static void put_place(chrome *view, const ets_placement *place) {
    ets_json_string(&view->json, "ph", place->kind == ETS_PLACED_SPAN ? "X" : "i");
    ets_json_thousandths(&view->json, "ts", (uint64_t)place->start);
    if (place->kind == ETS_PLACED_SPAN) {
        ets_json_thousandths(&view->json, "dur", (uint64_t)place->duration);
    } else {
        ets_json_string(&view->json, "s", "t");
    }
    put_lane(view, place->lane);
    ets_json_begin_object(&view->json, "args");
}

static void begin_event(chrome *view, const char *name, const char *category, const ets_placement *place) {
    ets_json_begin_object(&view->json, NULL);
    put_title(&view->json, name, category);
    put_place(view, place);
}

static void end_event(chrome *view) {
    ets_json_end_object(&view->json);
    ets_json_end_object(&view->json);
    ets_put(view->json.out, "\n");
}

static void put_name(chrome *view, const char *what, uint32_t lane, const char *name) {
    ets_json_begin_object(&view->json, NULL);
    ets_json_string(&view->json, "name", what);
    ets_json_string(&view->json, "ph", "M");
    put_lane(view, lane);
    ets_json_begin_object(&view->json, "args");
    ets_json_string(&view->json, "name", name);
    end_event(view);
}

static void name_new_lanes(chrome *view, ets_texts *warnings) {
    for (; view->named_lanes < view->timeline->lanes.count; view->named_lanes++) {
        uint32_t index = (uint32_t)view->named_lanes;
        const ets_lane *lane = &view->timeline->lanes.items[index];
        const char *name = ets_describe_lane(view->arena, lane);
        if (lane->unit != ETS_UNIT_NS) {
            const char *unit = ets_unit_name(lane->unit);
            name = ets_format(view->arena, "%s (in %s, drawn as ns)", name, unit);
            ets_add_distinct(view->arena, warnings,
                             ets_format(view->arena,
                                        "Trace Event JSON has only time, so %s are drawn as ns%s", unit,
                                        lane->own_clock ? "" : "; --tick-rate converts them"));
        }
        if (!lane->own_clock && lane->ordinal == 0) {
            const char *file = ets_track_at(view->analysis->trace, lane->track)->file;
            put_name(view, "process_name", index, ets_file_name(file));
        }
        put_name(view, "thread_name", index, name);
    }
}

static void put_label(ets_json *json, ets_arena *arena, const ets_site *site) {
    const ets_label *label = &site->label;
    const char *op = label->ops.count == 1 ? label->ops.items[0] : NULL;
    const char *modules = ets_describe_modules(arena, label), *sources = ets_describe_sources(arena, label);
    if (site->event->chain >= 0) {
        ets_json_integer(json, "instruction", site->event->instruction);
    }
    put_if_known(json, "operator", label->operator_name ? label->operator_name : op);
    put_if_known(json, "backend", label->backend);
    put_if_known(json, "shapes", ets_describe_shapes(arena, label));
    put_if_known(json, "module", modules);
    put_if_known(json, "source", sources);
    put_if_known(json, "detail", site->detail);
    if (modules || sources) {
        ets_json_string(json, "attribution", ets_attribution_name(label->attribution));
    }
    if (site->reading.estimated) {
        ets_json_bool(json, "estimated", true);
    }
}

static const site_members *members_of(chrome *view, uint32_t site_index) {
    site_members *members = &view->sites[site_index];
    if (!members->title.size) {
        const ets_site *site = &view->analysis->sites.items[site_index];
        ets_json title = ets_json_members(view->capture), label = title;
        put_title(&title, ets_span_title(view->analysis->trace, site),
                  ets_row_kind_name(ets_site_kind(site)));
        members->title = ets_take_captured(view->capture);
        put_label(&label, view->arena, site);
        members->label = ets_take_captured(view->capture);
    }
    return members;
}

static void put_run_arguments(chrome *view, uint32_t run_index) {
    const ets_run *run = ets_run_at(view->analysis, run_index);
    ets_json_integer(&view->json, "run", run_index);
    put_if_known(&view->json, "method", view->analysis->groups.items[run->group].method.name);
    ets_json_string(&view->json, "state", ets_run_state_name(run->state));
}

static void put_span(chrome *view, uint32_t run_index, const ets_placed_run *placed,
                     const ets_placement *place) {
    const ets_span_time *span = &placed->spans[place->event];
    const ets_site *site = &view->analysis->sites.items[span->site];
    const site_members *members = members_of(view, span->site);
    ets_json_begin_object(&view->json, NULL);
    ets_json_repeat(&view->json, members->title);
    put_place(view, place);
    ets_json_repeat(&view->json, members->label);
    if (span->parent == ETS_NONE) {
        put_run_arguments(view, run_index);
    }
    if (place->kind == ETS_PLACED_MARK && site->reading.timing != ETS_TIMING_IGNORED) {
        ets_json_number(&view->json, "amount", span->duration);
        ets_json_string(&view->json, "unit", ets_unit_name(site->unit));
    }
    if (placed->events[place->event].flags & ETS_EVENT_OPEN) {
        ets_json_bool(&view->json, "never_ended", true);
    }
    end_event(view);
}

static void put_log(chrome *view, const ets_placed_run *placed, const ets_placement *place) {
    const ets_trace_log *log = placed->events[place->event].log;
    begin_event(view, log->message, "log", place);
    ets_json_string(&view->json, "level", (const char[]){log->level, '\0'});
    ets_json_string(&view->json, "file", log->file);
    ets_json_integer(&view->json, "line", log->line);
    ets_json_string(&view->json, "function", log->function);
    end_event(view);
}

/* A run that went wrong gets an instant at its end, which shows where its spans are too small to see. */
static void put_outcome(chrome *view, uint32_t run_index, const ets_placed_run *placed) {
    const ets_run *run = ets_run_at(view->analysis, run_index);
    const ets_block *block = ets_block_at(view->analysis->trace, run->block);
    if (run->state != ETS_STATE_FAILED && run->state != ETS_STATE_UNFINISHED) {
        return;
    }
    ets_placement end = {ETS_PLACED_MARK, .lane = placed->lane, .start = placed->end};
    begin_event(view, run->state == ETS_STATE_FAILED ? "Run failed" : "Run never ended", "error", &end);
    put_run_arguments(view, run_index);
    if (block->flags & ETS_BLOCK_FAILED) {
        ets_json_integer(&view->json, "code", block->failure.code);
    }
    end_event(view);
}

void ets_view_chrome(ets_writer *out, ets_timeline *timeline, ets_texts *warnings) {
    const ets_analysis *analysis = timeline->analysis;
    chrome view = {{.out = out},
                   out->arena,
                   timeline,
                   analysis,
                   ETS_NEW(out->arena, site_members, analysis->sites.count),
                   ets_open_capture(out->arena)};
    ets_json_begin_object(&view.json, NULL);
    ets_json_integer(&view.json, "schema", 1);
    ets_json_string(&view.json, "displayTimeUnit", "ns");
    ets_json_begin_array(&view.json, "traceEvents");
    for (uint32_t run = 0; run < analysis->runs.count && !out->failed; run++) {
        if (!ets_run_is_chosen(analysis->inputs, run)) {
            continue;
        }
        const ets_placed_run *placed = ets_place_run(timeline, run);
        name_new_lanes(&view, warnings);
        for (size_t i = 0; i < placed->items.count; i++) {
            if (placed->items.items[i].kind == ETS_PLACED_LOG) {
                put_log(&view, placed, &placed->items.items[i]);
            } else {
                put_span(&view, run, placed, &placed->items.items[i]);
            }
        }
        put_outcome(&view, run, placed);
    }
    ets_add_timeline_warnings(timeline, warnings);
    ets_json_end_array(&view.json);
    ets_json_end_object(&view.json);
}
