/* An overlay gives some of each graph's nodes a value. The viewer colours a number by a gradient or by
 * thresholds, and sums it over each module. A word needs a colour of its own. */
#include <math.h>

#include "base/units.h"
#include "views/graph/model_explorer.h"

static const char fault_colour[] = "#c02a2a";

static void put_word(ets_json *json, const char *id, const char *word, const char *colour) {
    ets_json_begin_object(json, id);
    ets_json_string(json, "value", word);
    ets_json_string(json, "bgColor", colour);
    ets_json_end_object(json);
}

static void put_number(ets_json *json, const char *id, double number) {
    ets_json_begin_object(json, id);
    ets_json_number(json, "value", number);
    ets_json_end_object(json);
}

typedef struct colour_step {
    double at;
    const char *colour;
} colour_step;

static void put_scale(ets_json *json, const char *key, const char *at, const colour_step *steps,
                      size_t count) {
    ets_json_begin_array(json, key);
    for (size_t i = 0; i < count; i++) {
        ets_json_begin_object(json, NULL);
        ets_json_number(json, at, steps[i].at);
        ets_json_string(json, "bgColor", steps[i].colour);
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
}

static void put_times(ets_json *json, const ets_annotated_graph *graph) {
    static const colour_step gradient[] = {{0, "#fff8e8"}, {0.2, "#f9c883"}, {1, "#e8590c"}};
    ets_arena *arena = json->out->arena;
    bool is_time = graph->unit == ETS_UNIT_NS;
    ets_json_string(json, "name",
                    ets_format(arena, "time (%s)", is_time ? "us" : ets_unit_name(graph->unit)));
    put_scale(json, "gradient", "stop", gradient, ETS_COUNT(gradient));
    ets_json_begin_object(json, "results");
    for (size_t i = 0; i < graph->nodes.count; i++) {
        double time = graph->nodes.items[i].time;
        if (!isnan(time)) {
            put_number(json, ets_node_id(arena, graph, i), round(time) / (is_time ? 1000 : 1));
        }
    }
    ets_json_end_object(json);
}

static void put_backends(ets_json *json, const ets_annotated_graph *graph) {
    /* The first two are for the two words that are not a delegate's id. */
    static const char *const colours[] = {"#f4b45a", "#d3d8e0", "#86b7f7", "#7fd0ae", "#c7b6f2", "#f2a7c3"};
    ets_arena *arena = json->out->arena;
    ets_keys known = {0};
    ets_keys_add_text(arena, &known, "kernel");
    ets_keys_add_text(arena, &known, "several");
    ets_json_string(json, "name", "backend");
    ets_json_bool(json, "showExpandedSummaryOnGroupNode", true);
    ets_json_bool(json, "hideInAggregatedStatsTable", true);
    ets_json_bool(json, "hideInChildrenStatsTable", true);
    ets_json_begin_object(json, "results");
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const char *backend = graph->nodes.items[i].backend;
        if (backend) {
            size_t number = ets_keys_add_text(arena, &known, backend);
            put_word(json, ets_node_id(arena, graph, i), backend,
                     colours[ETS_MIN(number, ETS_COUNT(colours) - 1)]);
        }
    }
    ets_json_end_object(json);
}

static void put_errors(ets_json *json, const ets_annotated_graph *graph) {
    static const char good_colour[] = "#bfe8d4";
    static const colour_step thresholds[] = {
        {10, "#f0705f"}, {20, "#f4b45a"}, {40, "#fbe9a5"}, {1e9, good_colour}};
    ets_json_string(json, "name", "error (SNR in dB)");
    put_scale(json, "thresholds", "value", thresholds, ETS_COUNT(thresholds));
    const char *meaningless[] = {"sum"};
    ets_json_strings(json, "hideAggregatedStats", (ets_texts){meaningless, 1, 1});
    ets_json_bool(json, "hideInChildrenStatsTable", true);
    ets_json_begin_object(json, "results");
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const ets_annotated_node *node = &graph->nodes.items[i];
        const char *id = ets_node_id(json->out->arena, graph, i);
        if (node->fault || node->snr == -INFINITY) {
            put_word(json, id, node->fault ? node->fault : "differs", fault_colour);
        } else if (isinf(node->snr)) {
            put_word(json, id, "equal", good_colour);
        } else if (!isnan(node->snr)) {
            put_number(json, id, round(10 * node->snr) / 10);
        }
    }
    ets_json_end_object(json);
}

static const struct {
    const char *name;
    void (*put)(ets_json *json, const ets_annotated_graph *graph);
} overlays[ETS_OVERLAY_COUNT] = {
    [ETS_OVERLAY_TIME] = {"time", put_times},
    [ETS_OVERLAY_BACKEND] = {"backend", put_backends},
    [ETS_OVERLAY_ERROR] = {"error", put_errors},
};

const char *ets_overlay_name(ets_overlay overlay) {
    return overlays[overlay].name;
}

void ets_view_overlay(ets_writer *out, ets_overlay overlay, ets_annotated_graphs graphs) {
    ets_json json = {.out = out};
    ets_json_begin_object(&json, NULL);
    for (size_t i = 0; i < graphs.count; i++) {
        ets_json_begin_object(&json, graphs.items[i].title);
        overlays[overlay].put(&json, &graphs.items[i]);
        ets_json_end_object(&json);
    }
    ets_json_end_object(&json);
}
