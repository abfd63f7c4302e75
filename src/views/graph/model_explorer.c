/* The viewer nests nodes by their "namespace", a path with slashes, which here is their module's. Weights are
 * not nodes, which would double the graph, but attributes of the nodes that read them. */
#include "views/graph/model_explorer.h"

#include <math.h>

#include "analysis/labels/describe.h"
#include "analysis/labels/operands.h"
#include "analysis/report/module_tree.h"
#include "base/units.h"

typedef struct graph_writer {
    ets_json *json;
    ets_arena *arena;
    const ets_annotated_graph *graph;
    ets_module_tree modules;
    uint32_t *module_of_node;
    const char **namespaces; /* By module, as is the next. */
    size_t *node_counts;     /* With those of its submodules. */
    /* The inputs of the graph and its subgraphs, by address. `passed` is numbered likewise, and has the
     * tensor that was passed for a subgraph's input, or the input itself if it is the method's. */
    ets_keys inputs;
    ets_graph_tensors passed;
} graph_writer;

static const char *namespace_within(ets_arena *arena, const char *parent, const char *name) {
    char *path = ets_format(arena, "%s%s%s", parent, *parent ? "/" : "", name);
    for (char *slash = path + strlen(path) - strlen(name); (slash = strchr(slash, '/'));) {
        *slash = '|';
    }
    return path;
}

static void find_modules(graph_writer *work) {
    size_t nodes = work->graph->nodes.count;
    work->module_of_node = ETS_NEW(work->arena, uint32_t, nodes);
    for (size_t i = 0; i < nodes; i++) {
        work->module_of_node[i] = ets_tree_module_of(&work->modules, &work->graph->nodes.items[i].label);
    }
    const ets_tree_module *modules = work->modules.modules.items;
    size_t count = work->modules.modules.count;
    work->namespaces = ETS_NEW(work->arena, const char *, count);
    work->node_counts = ETS_NEW(work->arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        work->namespaces[i] =
            i ? namespace_within(work->arena, work->namespaces[modules[i].parent], modules[i].name) : "";
    }
    for (size_t i = 0; i < nodes; i++) {
        for (uint32_t module = work->module_of_node[i]; module != ETS_NONE; module = modules[module].parent) {
            work->node_counts[module]++;
        }
    }
}

/* The viewer draws no box around a module that is one node, so such a node takes the module's name. */
static const char *title_of(const graph_writer *work, size_t node) {
    const ets_tree_module *modules = work->modules.modules.items;
    const char *title = work->graph->nodes.items[node].node->op_type, *separator = ": ";
    for (uint32_t i = work->module_of_node[node]; i > 0 && work->node_counts[i] == 1; i = modules[i].parent) {
        title = ets_format(work->arena, "%s%s%s", modules[i].name, separator, title);
        separator = ".";
    }
    return title;
}

/* Nothing for a NULL value. */
static void put_attribute(ets_json *json, const char *key, const char *value) {
    if (value) {
        ets_json_begin_object(json, NULL);
        ets_json_string(json, "key", key);
        ets_json_string(json, "value", value);
        ets_json_end_object(json);
    }
}

static const char *describe_time(ets_arena *arena, double time, double total, ets_unit unit) {
    const char *amount = ets_format_amount(arena, time, unit);
    return amount && total > 0 ? ets_format(arena, "%s (%s)", amount, ets_format_share(arena, time / total))
                               : amount;
}

static void add_input(graph_writer *work, const ets_graph_tensor *input, const ets_graph_tensor *passed) {
    if (ets_keys_add_address(work->arena, &work->inputs, input) == work->passed.count) {
        ETS_PUSH(work->arena, work->passed, passed);
    }
}

/* A subgraph's inputs are its owner's last arguments: a condition comes before them. Owners are taken from
 * the outside in, so what is passed to a nested one has already been traced to its origin. */
static void link_subgraphs(graph_writer *work, const ets_node *owner) {
    ets_graph_tensors read = ets_node_operands(work->arena, owner);
    for (size_t i = 0; i < owner->subgraphs.count; i++) {
        const ets_graph_tensors *inputs = &owner->subgraphs.items[i]->inputs;
        for (size_t input = inputs->count, argument = read.count; input-- > 0 && argument > 0;) {
            if (!inputs->items[input]->is_constant) {
                const ets_graph_tensor *passed = read.items[--argument];
                uint32_t outer = ets_keys_find_address(&work->inputs, passed);
                add_input(work, inputs->items[input], outer == ETS_NONE ? passed : work->passed.items[outer]);
            }
        }
    }
}

static void put_edge(graph_writer *work, const ets_graph_tensor *tensor, size_t position) {
    uint32_t input = ets_keys_find_address(&work->inputs, tensor);
    tensor = input == ETS_NONE ? tensor : work->passed.items[input];
    uint32_t source = ets_keys_find_address(&work->graph->addresses, tensor->producer);
    if (source == ETS_NONE && (input == ETS_NONE || tensor->is_constant)) {
        return;
    }
    size_t output = 0;
    while (source != ETS_NONE && output + 1 < tensor->producer->outputs.count &&
           tensor->producer->outputs.items[output] != tensor) {
        output++;
    }
    ets_json_begin_object(work->json, NULL);
    ets_json_string(work->json, "sourceNodeId",
                    source == ETS_NONE ? tensor->name : ets_node_id(work->arena, work->graph, source));
    ets_json_string(work->json, "sourceNodeOutputId", ets_format(work->arena, "%zu", output));
    ets_json_string(work->json, "targetNodeInputId", ets_format(work->arena, "%zu", position));
    ets_json_end_object(work->json);
}

static void put_tensors(graph_writer *work, ets_graph_tensors read, ets_graph_tensors made) {
    ets_json *json = work->json;
    ets_json_begin_array(json, "incomingEdges");
    for (size_t i = 0; i < read.count; i++) {
        put_edge(work, read.items[i], i);
    }
    ets_json_end_array(json);
    ets_json_begin_array(json, "outputsMetadata");
    for (size_t i = 0; i < made.count; i++) {
        ets_json_begin_object(json, NULL);
        ets_json_string(json, "id", ets_format(work->arena, "%zu", i));
        ets_json_begin_array(json, "attrs");
        put_attribute(json, "tensor_shape", ets_describe_tensor(work->arena, &made.items[i]->shape));
        ets_json_end_array(json);
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
}

static void put_attributes(graph_writer *work, const ets_annotated_node *node, ets_graph_tensors read) {
    ets_json *json = work->json;
    ets_arena *arena = work->arena;
    const ets_annotated_graph *graph = work->graph;
    const ets_label *label = &node->label;
    ets_json_begin_array(json, "attrs");
    put_attribute(json, "typical time", describe_time(arena, node->time, graph->total, graph->unit));
    put_attribute(json, "shared equally by",
                  node->sharers > 1 ? ets_format(arena, "%zu like nodes", node->sharers) : NULL);
    put_attribute(json, "timed with",
                  node->timed_with == ETS_NONE ? NULL : ets_node_id(arena, graph, node->timed_with));
    put_attribute(json, "runs in", node->backend);
    put_attribute(json, "timed as", node->event);
    put_attribute(json, "instruction",
                  node->instruction < 0 ? NULL : ets_format_integer(arena, node->instruction));
    put_attribute(json, "fault", node->fault);
    put_attribute(json, "SNR", isnan(node->snr) ? NULL : ets_format(arena, "%.1f dB", node->snr));
    put_attribute(json, "FLOPs",
                  label->flops > 0 ? ets_format_amount(arena, label->flops, ETS_UNIT_COUNT) : NULL);
    put_attribute(json, "source", ets_describe_sources(arena, label));
    put_attribute(json, "line", label->sources.count ? label->sources.items[0].frame->text : NULL);
    for (size_t i = 0; i < read.count; i++) {
        const ets_graph_tensor *tensor = read.items[i];
        if (tensor->is_constant) {
            put_attribute(json, tensor->qualified_name ? tensor->qualified_name : tensor->name,
                          ets_describe_tensor(arena, &tensor->shape));
        }
    }
    ets_json_end_array(json);
}

static void begin_node(ets_json *json, const char *id, const char *label, const char *namespace) {
    ets_json_begin_object(json, NULL);
    ets_json_string(json, "id", id);
    ets_json_string(json, "label", label);
    ets_json_string(json, "namespace", namespace);
}

static void put_node(graph_writer *work, size_t number) {
    const ets_annotated_node *annotated = &work->graph->nodes.items[number];
    const ets_node *node = annotated->node;
    ets_graph_tensors read = ets_node_operands(work->arena, node);
    begin_node(work->json, ets_node_id(work->arena, work->graph, number), title_of(work, number),
               work->namespaces[work->module_of_node[number]]);
    put_attributes(work, annotated, read);
    for (size_t i = 0; i < node->subgraphs.count; i++) {
        ETS_APPEND(work->arena, read, node->subgraphs.items[i]->outputs);
    }
    put_tensors(work, read, node->outputs);
    ets_json_end_object(work->json);
}

static void put_nodes(graph_writer *work) {
    const ets_graph *stored = work->graph->method.etrecord->graph;
    ets_json_begin_array(work->json, "nodes");
    for (size_t i = 0; i < stored->inputs.count; i++) {
        const ets_graph_tensor *input = stored->inputs.items[i];
        if (!input->is_constant) {
            add_input(work, input, input);
            begin_node(work->json, input->name, ets_format(work->arena, "input %s", input->name), "");
            put_tensors(work, (ets_graph_tensors){0}, (ets_graph_tensors){&input, 1, 1});
            ets_json_end_object(work->json);
        }
    }
    for (size_t i = work->graph->nodes.count; i-- > 0;) {
        link_subgraphs(work, work->graph->nodes.items[i].node);
    }
    for (size_t i = 0; i < work->graph->nodes.count; i++) {
        put_node(work, i);
    }
    begin_node(work->json, "#outputs", "outputs", "");
    put_tensors(work, stored->outputs, (ets_graph_tensors){0});
    ets_json_end_object(work->json);
    ets_json_end_array(work->json);
}

/* Each module's class, and its time as `report --by module` gives it. */
static void put_modules(graph_writer *work) {
    ets_json *json = work->json;
    const ets_annotated_graph *graph = work->graph;
    const ets_report_table *table = graph->table;
    ets_keys timed = {0};
    ETS_LIST(double) totals = {0};
    for (size_t i = 0; table && graph->unit == table->group->unit && i < table->tree.count; i++) {
        if (ets_keys_add_text(work->arena, &timed, table->tree.items[i].path) == totals.count) {
            ETS_PUSH(work->arena, totals, table->tree.items[i].total);
        }
    }
    ets_json_begin_object(json, "groupNodeAttributes");
    for (size_t i = 0; i < work->modules.modules.count; i++) {
        const ets_tree_module *module = &work->modules.modules.items[i];
        uint32_t found = ets_keys_find_text(&timed, module->path);
        ets_json_begin_object(json, work->namespaces[i]);
        ets_json_string(json, "class", module->class_name ? module->class_name : "unknown");
        if (table && (i == 0 || found < totals.count)) {
            double time = i == 0 ? graph->total : totals.items[found];
            ets_json_string(json, "typical time",
                            describe_time(work->arena, time, graph->total, graph->unit));
        }
        if (table && i == 0) {
            ets_json_string(json, "time at no node",
                            describe_time(work->arena, graph->unplaced, graph->total, graph->unit));
        }
        ets_json_end_object(json);
    }
    ets_json_end_object(json);
}

void ets_view_graphs(ets_writer *out, const char *label, ets_annotated_graphs graphs) {
    ets_json json = {.out = out};
    ets_json_begin_object(&json, NULL);
    ets_json_string(&json, "label", label);
    ets_json_begin_array(&json, "graphs");
    for (size_t i = 0; i < graphs.count; i++) {
        ets_arena *scratch = ets_arena_open_child(out->arena);
        graph_writer work = {&json, scratch, &graphs.items[i], {scratch}};
        ets_json_begin_object(&json, NULL);
        ets_json_string(&json, "id", work.graph->title);
        find_modules(&work);
        put_nodes(&work);
        put_modules(&work);
        ets_json_end_object(&json);
        ets_arena_close(scratch);
    }
    ets_json_end_array(&json);
    ets_json_end_object(&json);
}
