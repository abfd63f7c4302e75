/* The problem. QNN and Vulkan rewrite a partition before they compile it. They fuse and drop nodes, add
 * changes of layout, and number both names and debug handles again. So neither a name nor a handle is proof
 * of which node an operator was.
 *
 * The assumption is that the passes keep the order of what they keep.
 *
 * The method. Operators are aligned with the partition's nodes. A pair must be of one family and, where the
 * backend gives sizes, have results of one size. Any node may be left out, but leaving out an operator costs
 * more the more it computes. Equal sizes and names only choose between alignments that are otherwise as good.
 * An operator gets a label if all the cheapest alignments put it in one module, and if its inputs then come
 * from the nodes that its producers were matched with.
 *
 * An example from QNN, where the first permute is the backend's and has taken the name of the model's:
 *
 *     nodes                        convolution(stem)  batch_norm(norm)  permute_copy(flip)  linear(head)
 *     operators   permute_copy     convolution                          permute_copy_1      linear
 *
 * Pairing by name would leave out the convolution, which costs far more than leaving out a permute. So the
 * first permute is inserted work, and the second is flip's. */
#include "analysis/backends/graph_match.h"

#include <assert.h>

#include "analysis/backends/alignment.h"
#include "analysis/labels/operands.h"

enum {
    INEXACT_COST = 1, /* Of a pair whose sizes or names differ. */
    /* The costs of leaving out an operator that moves data, that computes, and that is a product. */
    PLUMBING_COST = 3,
    COMPUTING_COST = 12,
    PRODUCT_COST = 48,
    /* An alignment may leave out this many operators, and one more for every OPS_PER_LAG. */
    LAG_ALLOWANCE = 256,
    OPS_PER_LAG = 16,
    /* The whole match is given up if more computing operators are unexplained than this many, and one more
     * for every OPS_PER_UNEXPLAINED. */
    UNEXPLAINED_ALLOWANCE = 2,
    OPS_PER_UNEXPLAINED = 10,
    MOST_CANDIDATES = 8, /* An operator that could be more nodes than this is given none. */
};

typedef struct partition_node {
    const ets_node *node;
    ets_operator_family family;
    bool may_be_elsewhere; /* Some nodes with its handle are in another partition or run on the CPU. */
    bool is_paired;
} partition_node;

/* What the cheapest alignments make of an operator that was not known to be inserted. */
typedef struct aligned_op {
    ets_backend_op *op;
    bool is_left_out, is_disputed;
} aligned_op;

typedef struct matcher {
    ets_arena *arena;
    ETS_LIST(partition_node) nodes;
    ETS_LIST(aligned_op) ops;
    bool trusts_names;
} matcher;

/* ---- The partition's nodes ---- */

static void add_node(matcher *m, const ets_node *node, bool may_be_elsewhere) {
    if (!ets_node_is_quantization(node)) {
        ETS_PUSH(m->arena, m->nodes,
                 (partition_node){node, ets_family_of(m->arena, node->op_type), may_be_elsewhere});
    }
}

/* A call lists a handle once for each node, in the order in which the backend was given them. That need not
 * be the whole graph's order. */
static void list_by_handles(matcher *m, const ets_etrecord_method *etrecord, ets_indices handles) {
    ets_keys distinct = {0};
    uint32_t *listed = ETS_NEW(m->arena, uint32_t, handles.count);
    uint32_t *used = ETS_NEW(m->arena, uint32_t, handles.count);
    for (size_t i = 0; i < handles.count; i++) {
        listed[ets_keys_add(m->arena, &distinct, &handles.items[i], sizeof(uint32_t))]++;
    }
    for (size_t i = 0; i < handles.count; i++) {
        uint32_t number = ets_keys_find(&distinct, &handles.items[i], sizeof(uint32_t));
        ets_nodes nodes = ets_etrecord_nodes(etrecord, handles.items[i]);
        size_t first = used[number]++;
        /* Nothing says which of a divided handle's nodes are here, so all of them are offered at once. */
        bool is_divided = listed[number] < nodes.count;
        size_t end = !is_divided ? first + 1 : first == 0 ? nodes.count : 0;
        for (size_t j = first; j < ETS_MIN(end, nodes.count); j++) {
            add_node(m, nodes.items[j], is_divided);
        }
    }
}

static void list_nodes(matcher *m, const ets_delegate_call *call) {
    const ets_etrecord_method *etrecord = call->method->etrecord;
    const ets_etrecord_instruction *entry = ets_etrecord_instruction_at(etrecord, call->instruction);
    ets_nodes nodes = call->label.nodes;
    if (entry && !etrecord->handles_are_instructions) {
        /* Before ExecuTorch 1.2 the graph was saved only as it was before the backend's passes, which may
         * have numbered it again. A method of one instruction shows that by nodes that its handles miss. */
        bool misses_nodes = !etrecord->is_transformed && etrecord->instructions.count == 1 &&
                            nodes.count < etrecord->graph->nodes.count;
        if (!misses_nodes) {
            list_by_handles(m, etrecord, entry->handles);
            return;
        }
        nodes = etrecord->graph->nodes;
    }
    for (size_t i = 0; i < nodes.count; i++) {
        add_node(m, nodes.items[i], false);
    }
}

/* The operators' names help only if they come from this very graph. They do if every computing operator has
 * the name of one of its nodes. */
static bool names_are_the_graphs(const matcher *m, const ets_etrecord_method *etrecord) {
    ets_keys names = {0};
    for (size_t i = 0; i < m->nodes.count; i++) {
        ets_keys_add_text(m->arena, &names, m->nodes.items[i].node->name);
    }
    bool all_found = etrecord->is_transformed;
    for (size_t i = 0; i < m->ops.count && all_found; i++) {
        const ets_backend_op *op = m->ops.items[i].op;
        all_found = op->node_name && (op->family.class == ETS_CLASS_PLUMBING ||
                                      ets_keys_find_text(&names, op->node_name) != ETS_NONE);
    }
    return all_found;
}

/* ---- Alignment ---- */

static uint32_t pair_cost(const matcher *m, const ets_backend_op *op, const partition_node *candidate) {
    const ets_node *node = candidate->node;
    if (strcmp(op->family.name, candidate->family.name) != 0) {
        return ets_same_text(op->fused_around, candidate->family.name) ? INEXACT_COST : ETS_IMPOSSIBLE_MOVE;
    }
    const ets_shape *result = node->outputs.count ? &node->outputs.items[0]->shape : NULL;
    if (op->result && result && !result->dynamic && !ets_same_sizes(op->result, result)) {
        /* Passes squeeze and unsqueeze around an operator, but a view is nothing but its sizes. */
        bool is_reshaped = op->family.class != ETS_CLASS_PLUMBING &&
                           ets_shape_elements(op->result) == ets_shape_elements(result);
        return is_reshaped ? INEXACT_COST : ETS_IMPOSSIBLE_MOVE;
    }
    /* A backend that gives sizes also drops the views that change nothing. */
    const ets_graph_tensor *input = op->result && result ? ets_first_input(node) : NULL;
    if (input && ets_same_text(op->family.name, "view") && ets_same_sizes(&input->shape, result)) {
        return INEXACT_COST;
    }
    return m->trusts_names && !ets_same_text(op->node_name, node->name) ? INEXACT_COST : 0;
}

static ets_moves costs(const void *context, size_t op_index, size_t node_index) {
    const matcher *m = context;
    if (op_index == m->ops.count) {
        return (ets_moves){0};
    }
    const ets_backend_op *op = m->ops.items[op_index].op;
    ets_operator_class class = op->family.class;
    return (ets_moves){
        .pair = node_index < m->nodes.count ? pair_cost(m, op, &m->nodes.items[node_index]) : 0,
        .skip_event = class == ETS_CLASS_PRODUCT    ? PRODUCT_COST
                      : class == ETS_CLASS_PLUMBING ? PLUMBING_COST
                                                    : COMPUTING_COST,
    };
}

static const char *module_of(const ets_node *node) {
    return node->modules && node->modules->count ? ets_innermost_path(node->modules) : NULL;
}

static void found(void *context, size_t op_index, size_t node_index) {
    matcher *m = context;
    aligned_op *aligned = &m->ops.items[op_index];
    if (node_index == ETS_NONE) {
        aligned->is_left_out = true;
        return;
    }
    partition_node *candidate = &m->nodes.items[node_index];
    ets_nodes *nodes = &aligned->op->nodes;
    candidate->is_paired = true;
    if (nodes->count == MOST_CANDIDATES ||
        (nodes->count > 0 && !ets_same_text(module_of(nodes->items[0]), module_of(candidate->node)))) {
        aligned->is_disputed = true;
    } else {
        ETS_PUSH(m->arena, *nodes, candidate->node);
    }
}

/* Keeps the matches that are not in doubt, and returns how many computing operators have no node at all. */
static size_t keep_sure_matches(const matcher *m) {
    size_t unmatched = 0;
    for (size_t i = 0; i < m->ops.count; i++) {
        const aligned_op *aligned = &m->ops.items[i];
        ets_backend_op *op = aligned->op;
        assert(aligned->is_left_out || op->nodes.count > 0);
        if (op->family.class != ETS_CLASS_PLUMBING) {
            unmatched += aligned->is_left_out;
        } else if (op->nodes.count == 0) {
            op->is_inserted = true;
        } else if (op->nodes.count == 1 && !aligned->is_disputed) {
            /* A pass that ran before the graph was saved added it, if it has no place in the model. */
            op->is_inserted = !op->nodes.items[0]->stack && !module_of(op->nodes.items[0]);
        }
        if (aligned->is_left_out || aligned->is_disputed || op->is_inserted) {
            op->nodes.count = 0;
        }
    }
    return unmatched;
}

/* A backend may fuse anything else away, but every product must run. */
static size_t count_missing_products(const matcher *m) {
    size_t missing = 0;
    for (size_t i = 0; i < m->nodes.count; i++) {
        const partition_node *node = &m->nodes.items[i];
        missing += node->family.class == ETS_CLASS_PRODUCT && !node->is_paired && !node->may_be_elsewhere;
    }
    return missing;
}

static bool is_tolerable(const matcher *m, size_t unexplained) {
    size_t computing = 0;
    for (size_t i = 0; i < m->ops.count; i++) {
        computing += m->ops.items[i].op->family.class != ETS_CLASS_PLUMBING;
    }
    return unexplained <= UNEXPLAINED_ALLOWANCE + computing / OPS_PER_UNEXPLAINED &&
           3 * unexplained <= 2 * computing;
}

static void warn(const ets_delegate_call *call, const char *outcome) {
    ets_add_distinct(call->arena, call->warnings,
                     ets_format(call->arena, "%s ran operators that differ from the ETRecord's nodes; %s",
                                call->label.backend, outcome));
}

void ets_match_graph(ets_arena *scratch, ets_delegate_call *call, ets_backend_ops ops) {
    matcher m = {.arena = scratch};
    for (size_t i = 0; i < ops.count; i++) {
        if (!ops.items[i].is_inserted) {
            ETS_PUSH(scratch, m.ops, (aligned_op){&ops.items[i]});
        }
    }
    if (call->label.nodes.count == 0 || m.ops.count == 0) {
        return;
    }
    list_nodes(&m, call);
    m.trusts_names = names_are_the_graphs(&m, call->method->etrecord);
    size_t surplus = m.ops.count - ETS_MIN(m.ops.count, m.nodes.count);
    ets_alignment_problem problem = {
        .event_count = m.ops.count,
        .step_count = m.nodes.count,
        .lag = ETS_MIN(m.ops.count, surplus + LAG_ALLOWANCE + m.ops.count / OPS_PER_LAG),
        .tolerated_cost = ETS_IMPOSSIBLE_MOVE - 1,
        .context = &m,
        .costs = costs,
        .found = found,
    };
    uint32_t cost = ets_align(scratch, &problem);
    size_t unexplained = m.ops.count;
    if (cost != ETS_IMPOSSIBLE_MOVE) {
        unexplained = keep_sure_matches(&m) + count_missing_products(&m);
        unexplained += ets_check_dataflow(scratch, ops);
    }
    call->unexplained += cost + COMPUTING_COST * unexplained;
    if (cost == ETS_IMPOSSIBLE_MOVE || !is_tolerable(&m, unexplained)) {
        for (size_t i = 0; i < m.ops.count; i++) {
            m.ops.items[i].op->nodes.count = 0;
            m.ops.items[i].op->is_inserted = false;
        }
        warn(call, "they are attributed only to their partition, so check that the ETRecord is from the "
                   "export that ran");
    } else if (unexplained > 0) {
        warn(call, "those in doubt are attributed only to their partition");
    }
}

void ets_label_by_match(const ets_delegate_call *call, ets_site *site, const ets_backend_op *op,
                        bool does_the_work) {
    if (op->nodes.count == 0) {
        site->label =
            op->is_inserted ? ets_bare_label(call, ETS_ATTRIBUTION_INSERTED) : ets_partition_label(call);
        return;
    }
    site->label = ets_bare_label(call, ETS_ATTRIBUTION_INFERRED);
    ets_label_add_nodes(call->arena, &site->label, op->nodes);
    if (op->nodes.count == 1 && !op->fused_around) {
        ets_label_measure_node(call->arena, &site->label, op->nodes.items[0]);
        /* The graph says float32 even where the backend computes in int8 or float16. */
        site->label.dtype = NULL;
        site->label.bytes = site->label.weight_bytes = 0;
        site->label.bytes_formula = NULL;
    }
    if (!does_the_work) {
        ets_label_forget_amounts(&site->label);
    }
}
