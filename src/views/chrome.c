#include "views/chrome.h"

#include "analysis/describe.h"
#include "analysis/report.h"
#include "base/units.h"
#include "views/label.h"
#include "views/timeline_words.h"

/* A site's label in words, made once for all its spans. */
typedef struct site_words {
    bool made;
    const char *op, *shapes, *modules, *sources;
} site_words;

typedef struct chrome {
    ets_json json;
    ets_arena *arena;
    const ets_timeline *timeline;
    const ets_analysis *analysis;
    site_words *sites;
    size_t named_lanes;
} chrome;

/* Perfetto keeps the id 0 for the kernel, and takes a thread with its process's id for the main one. */
static void put_lane(chrome *view, uint32_t lane) {
    uint32_t track = view->timeline->lanes.items[lane].track;
    ets_json_integer(&view->json, "pid", (int64_t)view->timeline->recordings[track] + 1);
    ets_json_integer(&view->json, "tid", (int64_t)view->analysis->trace->tracks.count + lane + 1);
}

/* The format counts microseconds. Three decimals of a whole number of ns lose nothing to rounding. */
static void put_time(chrome *view, const char *key, double time) {
    uint64_t digits = (uint64_t)time;
    char text[24], *at = text + sizeof text;
    for (int place = 0; place < 4 || digits > 0; place++, digits /= 10) {
        if (place == 3) {
            *--at = '.';
        }
        *--at = (char)('0' + digits % 10);
    }
    ets_put(view->json.out, key);
    ets_put_bytes(view->json.out, at, (size_t)(text + sizeof text - at));
}

static void put_if_known(chrome *view, const char *key, const char *text) {
    if (text) {
        ets_json_string(&view->json, key, text);
    }
}

/* Leaves the event's "args" open. */
static void begin_event(chrome *view, const char *name, const char *category, const ets_placement *place) {
    ets_json_begin_object(&view->json, NULL);
    ets_json_string(&view->json, "name", name);
    ets_json_string(&view->json, "cat", category);
    ets_json_string(&view->json, "ph", place->kind == ETS_PLACED_SPAN ? "X" : "i");
    put_time(view, ",\"ts\":", place->start);
    if (place->kind == ETS_PLACED_SPAN) {
        put_time(view, ",\"dur\":", place->duration);
    } else {
        ets_json_string(&view->json, "s", "t");
    }
    put_lane(view, place->lane);
    ets_json_begin_object(&view->json, "args");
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
            const char *file = view->analysis->trace->tracks.items[lane->track].file;
            put_name(view, "process_name", index, ets_after_last(file, '/'));
        }
        put_name(view, "thread_name", index, name);
    }
}

static void put_label(chrome *view, uint32_t site_index) {
    const ets_site *site = &view->analysis->sites.items[site_index];
    const ets_label *label = &site->label;
    site_words *words = &view->sites[site_index];
    if (!words->made) {
        const char *op = label->ops.count == 1 ? label->ops.items[0] : NULL;
        *words = (site_words){
            true, label->operator_name ? label->operator_name : op, ets_describe_shapes(view->arena, label),
            ets_describe_modules(view->arena, label), ets_describe_sources(view->arena, label)};
    }
    if (site->event->chain >= 0) {
        ets_json_integer(&view->json, "instruction", site->event->instruction);
    }
    put_if_known(view, "operator", words->op);
    put_if_known(view, "backend", label->backend);
    put_if_known(view, "shapes", words->shapes);
    put_if_known(view, "module", words->modules);
    put_if_known(view, "source", words->sources);
    put_if_known(view, "detail", site->detail);
    if (words->modules || words->sources) {
        ets_json_string(&view->json, "attribution", ets_attribution_name(label->attribution));
    }
    if (site->reading.estimated) {
        ets_json_bool(&view->json, "estimated", true);
    }
}

static void put_run_arguments(chrome *view, uint32_t run_index) {
    const ets_run *run = &view->analysis->runs.items[run_index];
    ets_json_integer(&view->json, "run", run_index);
    put_if_known(view, "method", view->analysis->groups.items[run->group].method.name);
    ets_json_string(&view->json, "state", ets_run_state_name(run->state));
}

static void put_span(chrome *view, uint32_t run_index, const ets_placement *place) {
    const ets_span_time *span = &view->analysis->spans[place->event];
    const ets_site *site = &view->analysis->sites.items[span->site];
    begin_event(view, ets_span_title(view->analysis->trace, site), ets_row_kind_name(ets_site_kind(site)),
                place);
    put_label(view, span->site);
    if (span->parent == ETS_NONE) {
        put_run_arguments(view, run_index);
    }
    if (place->kind == ETS_PLACED_MARK && site->reading.timing != ETS_TIMING_IGNORED) {
        ets_json_number(&view->json, "amount", span->duration);
        ets_json_string(&view->json, "unit", ets_unit_name(site->unit));
    }
    if (view->analysis->trace->events.items[place->event].flags & ETS_EVENT_OPEN) {
        ets_json_bool(&view->json, "never_ended", true);
    }
    end_event(view);
}

static void put_log(chrome *view, const ets_placement *place) {
    const ets_trace *trace = view->analysis->trace;
    const ets_trace_log *log = &trace->logs.items[trace->events.items[place->event].detail];
    begin_event(view, log->message, "log", place);
    ets_json_string(&view->json, "level", (const char[]){log->level, '\0'});
    ets_json_string(&view->json, "file", log->file);
    ets_json_integer(&view->json, "line", log->line);
    ets_json_string(&view->json, "function", log->function);
    end_event(view);
}

/* A run that went wrong gets an instant at its end, which shows where its spans are too small to see. */
static void put_outcome(chrome *view, uint32_t run_index, const ets_placed_run *placed) {
    const ets_run *run = &view->analysis->runs.items[run_index];
    const ets_block *block = &view->analysis->trace->blocks.items[run->block];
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
    chrome view = {
        {.out = out}, out->arena, timeline, analysis, ETS_NEW(out->arena, site_words, analysis->sites.count)};
    ets_json_begin_object(&view.json, NULL);
    ets_json_integer(&view.json, "schema", 1);
    ets_json_string(&view.json, "displayTimeUnit", "ns");
    ets_json_begin_array(&view.json, "traceEvents");
    for (uint32_t run = 0; run < analysis->runs.count && !out->failed; run++) {
        const ets_placed_run *placed = ets_place_run(timeline, run);
        name_new_lanes(&view, warnings);
        for (size_t i = 0; i < placed->items.count; i++) {
            if (placed->items.items[i].kind == ETS_PLACED_LOG) {
                put_log(&view, &placed->items.items[i]);
            } else {
                put_span(&view, run, &placed->items.items[i]);
            }
        }
        put_outcome(&view, run, placed);
    }
    ets_json_end_array(&view.json);
    ets_json_end_object(&view.json);
}
