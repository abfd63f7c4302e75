#include "analysis/graph/annotated.h"

#include <math.h>

#include "analysis/labels/operator_name.h"

enum {
    MOST_FUSED = 256 /* An event with more nodes than this says nothing of any one of them. */
};

static const char kernel[] = "kernel";

/* NULL if the node is not in this graph. */
static ets_annotated_node *find_node(ets_annotated_graph *graph, const ets_node *node) {
    uint32_t number = ets_keys_find_address(&graph->addresses, node);
    return number == ETS_NONE ? NULL : &graph->nodes.items[number];
}

/* The reader limits how deep subgraphs go. */
static void add_nodes(ets_arena *arena, ets_annotated_graph *graph, const ets_graph *stored) {
    for (size_t i = 0; i < stored->nodes.count; i++) {
        const ets_node *node = stored->nodes.items[i];
        for (size_t j = 0; j < node->subgraphs.count; j++) {
            add_nodes(arena, graph, node->subgraphs.items[j]);
        }
        if (ets_keys_add_address(arena, &graph->addresses, node) == graph->nodes.count) {
            ets_annotated_node added = {node, .instruction = -1, .time = NAN, .timed_with = ETS_NONE,
                                        .snr = NAN};
            ets_label_add_nodes(arena, &added.label, (ets_nodes){&node, 1, 1});
            ets_label_measure_node(arena, &added.label, node);
            ETS_PUSH(arena, graph->nodes, added);
        }
    }
}

static void claim(ets_annotated_node *node, const char *backend, int32_t instruction) {
    bool is_first = !node->backend;
    node->backend = is_first || ets_same_text(node->backend, backend) ? backend : "several";
    node->instruction = is_first || node->instruction == instruction ? instruction : -1;
}

/* All the nodes that came from one source operator share a handle, and a delegate call lists handles, so it
 * claims those that were left to kernels too. A kernel's claim is narrowed by its operator, and so wins. */
static void claim_by_instructions(ets_arena *arena, ets_annotated_graph *graph, bool are_delegates) {
    const ets_etrecord_method *etrecord = graph->method.etrecord;
    for (size_t i = 0; i < etrecord->instructions.count; i++) {
        const ets_etrecord_instruction *entry = &etrecord->instructions.items[i];
        if ((entry->backend != NULL) != are_delegates) {
            continue;
        }
        ets_arena *scratch = ets_arena_open_child(arena);
        ets_label label = ets_label_instruction(scratch, &graph->method, 0, entry->id);
        for (size_t j = 0; j < label.nodes.count; j++) {
            ets_annotated_node *node = find_node(graph, label.nodes.items[j]);
            if (node && !(are_delegates && node->has_kernel_call)) {
                claim(node, are_delegates ? entry->backend : kernel, entry->id);
                node->has_kernel_call |=
                    !are_delegates &&
                    ets_same_operator(node->node->op_type, label.operator_name ? label.operator_name : "");
            }
        }
        ets_arena_close(scratch);
    }
}

static bool has_own_nodes(const ets_site *site) {
    size_t count = site->label.nodes.count;
    return count > 0 && count <= MOST_FUSED && ets_label_is_sites_own(site, count) &&
           ets_site_kind(site) != ETS_ROW_FRAMEWORK;
}

/* A site of the accelerator whose own unit is to be used, or NULL for the run's. */
static const ets_site *find_accelerator(const ets_time_table *times) {
    const ets_site *found = NULL;
    double waiting = 0;
    for (size_t i = 0; i < times->rows.count; i++) {
        const ets_site *site = times->rows.items[i].site;
        found = !found && ets_site_is_in_own_unit(site) && has_own_nodes(site) ? site : found;
        waiting += site->counted && site->role == ETS_ROLE_DELEGATE_CALL ? times->rows.items[i].typical : 0;
    }
    return waiting > times->typical / 2 ? found : NULL;
}

/* Of the nodes that one event stands for, the one with the highest of these gets its time. */
static double claim_to_time(const ets_annotated_node *node) {
    return ets_node_is_quantization(node->node) ? -1 : node->label.flops;
}

static bool are_indistinguishable(const ets_node *a, const ets_node *b) {
    return a->handle == b->handle && ets_same_text(a->op_type, b->op_type);
}

/* False if it has no node to go to. A delegate's event may list a kernel's node, as a delegate call does. */
static bool place_row(ets_annotated_graph *graph, const ets_site_time *row) {
    ets_annotated_node *nodes[MOST_FUSED], *main = NULL;
    size_t count = 0, sharers = 0;
    for (size_t i = 0; i < row->site->label.nodes.count; i++) {
        ets_annotated_node *node = find_node(graph, row->site->label.nodes.items[i]);
        if (node && !(node->has_kernel_call && row->site->label.backend)) {
            nodes[count++] = node;
            main = !main || claim_to_time(node) > claim_to_time(main) ? node : main;
        }
    }
    for (size_t i = 0; i < count; i++) {
        sharers += are_indistinguishable(nodes[i]->node, main->node);
    }
    const char *backend = row->site->label.backend ? row->site->label.backend : kernel;
    for (size_t i = 0; i < count; i++) {
        ets_annotated_node *node = nodes[i];
        /* What was seen to run overrules what the ETRecord's maps allow. */
        node->backend = node->event ? node->backend : NULL;
        claim(node, backend, row->site->event->instruction);
        if (are_indistinguishable(node->node, main->node)) {
            node->time = (isnan(node->time) ? 0 : node->time) + row->typical / (double)sharers;
            node->sharers = ETS_MAX(node->sharers, sharers);
            node->timed_with = ETS_NONE;
            node->event = row->site->op;
        } else if (isnan(node->time)) {
            node->timed_with = (uint32_t)(main - graph->nodes.items);
            node->event = row->site->op;
        }
    }
    return count > 0;
}

static void place_times(ets_annotated_graph *graph) {
    const ets_time_table *times = graph->table->times;
    const ets_site *accelerator = find_accelerator(times);
    graph->unit = accelerator ? accelerator->unit : graph->table->group->unit;
    for (size_t i = 0; i < times->rows.count; i++) {
        const ets_site_time *row = &times->rows.items[i];
        const ets_site *site = row->site;
        bool is_measured = accelerator ? ets_site_is_in_own_unit(site) && site->unit == accelerator->unit &&
                                             ets_same_text(site->label.backend, accelerator->label.backend)
                                       : site->counted;
        if (is_measured) {
            graph->total += row->typical;
            graph->unplaced += has_own_nodes(site) && place_row(graph, row) ? 0 : row->typical;
        }
    }
}

ets_annotated_graph ets_annotate_graph(ets_arena *arena, ets_method method, const ets_report_table *table) {
    ets_annotated_graph graph = {table ? table->title : method.name, method, table};
    add_nodes(arena, &graph, method.etrecord->graph);
    claim_by_instructions(arena, &graph, false);
    claim_by_instructions(arena, &graph, true);
    if (table) {
        place_times(&graph);
    }
    return graph;
}

static const ets_node *producer_of(const ets_values *values, const ets_slot *slot) {
    const ets_dataflow *flow = values->groups[slot->logger->group].flow;
    if (flow && slot->origin != ETS_NONE) {
        return flow->tensors.items[slot->origin].tensor->producer;
    }
    return slot->role == ETS_VALUE_OUTPUT && slot->label->nodes.count == 1 ? slot->label->nodes.items[0]
                                                                           : NULL;
}

/* A mask is full of infinities by design, so only those that `tensors` would report are faults. */
static const char *fault_of(const ets_tensors *tensors, const ets_logged_value *value) {
    const ets_comparison *comparison = &value->comparison;
    if (value->has_statistics && value->statistics.nan_count > 0) {
        return "NaN";
    }
    if (tensors->first_infinity && tensors->first_infinity->slot == value->slot) {
        return "infinite";
    }
    bool has_no_snr = comparison->verdict == ETS_DIVERGES && isnan(comparison->difference.snr);
    return has_no_snr || comparison->verdict == ETS_SHAPES_DIFFER ? "differs" : NULL;
}

void ets_mark_values(ets_annotated_graph *graph, const ets_tensors *tensors, ets_run_values values) {
    for (size_t i = 0; i < values.count; i++) {
        const ets_logged_value *value = &values.items[i];
        ets_annotated_node *node =
            find_node(graph, producer_of(tensors->values, ets_slot_of(tensors->values, value)));
        if (node) {
            node->fault = node->fault ? node->fault : fault_of(tensors, value);
            node->snr = ets_has_metrics(&value->comparison)
                            ? fmin(node->snr, value->comparison.difference.snr)
                            : node->snr;
        }
    }
}

void ets_mark_failures(ets_annotated_graph *graph, const ets_explanation *explanation) {
    for (size_t i = 0; i < explanation->incidents.count; i++) {
        const ets_label *label = &explanation->incidents.items[i].label;
        for (size_t j = 0; j < label->nodes.count; j++) {
            ets_annotated_node *node = find_node(graph, label->nodes.items[j]);
            if (node) {
                node->fault = "failed";
            }
        }
    }
}
