/* Undoes two things that QNN does to a graph, each of which would put cycles on the wrong layer. */
#include "analysis/backends/qnn/node_events.h"
#include "analysis/labels/operands.h"

enum {
    /* A depthwise convolution that is fused with a hardswish still logs a few cycles: under 7 % of the pair's
     * on the emulator. One that is not fused logs four times as many as the hardswish. */
    FUSED_RATIO = 4,
    LONGEST_FUSION = 8,
};

/* ---- Dataflow between operators ---- */

uint32_t *ets_qnn_find_sources(ets_arena *scratch, ets_backend_ops ops, bool has_graph) {
    ets_keys nodes = {0};
    ets_indices owners = {0}; /* Numbered as `nodes`. */
    uint32_t *sources = ets_new_indices(scratch, ops.count);
    for (uint32_t i = 0; i < ops.count; i++) {
        /* After two products in a row, order cannot say which one an activation reads. */
        bool follows_two = i > 1 && ops.items[i - 1].family.class == ETS_CLASS_PRODUCT &&
                           ops.items[i - 2].family.class == ETS_CLASS_PRODUCT;
        if (!has_graph && i > 0 && !follows_two) {
            sources[i] = i - 1;
        }
        if (ops.items[i].nodes.count != 1) {
            continue;
        }
        /* Nodes on the way may have no operator, as a batch norm that a later pass folded has none. */
        const ets_node *node = ops.items[i].nodes.items[0], *source = node;
        for (int steps = 0; steps < LONGEST_FUSION && source && sources[i] == ETS_NONE; steps++) {
            source = ets_source_node(source);
            uint32_t number = ets_keys_find_address(&nodes, source);
            sources[i] = number < owners.count ? owners.items[number] : ETS_NONE;
        }
        if (ets_keys_add_address(scratch, &nodes, node) == owners.count) {
            ETS_PUSH(scratch, owners, i);
        }
    }
    return sources;
}

/* ---- Views around products ---- */

/* Whether the operator is a view with the same modules and stack trace as the node that it reads. */
static bool is_view_in_sources_place(const ets_backend_op *op) {
    if (op->nodes.count != 1 || !ets_same_text(op->family.name, "view")) {
        return false;
    }
    const ets_node *view = op->nodes.items[0], *source = ets_source_node(view);
    return source && source->stack == view->stack && source->modules == view->modules;
}

void ets_qnn_mark_added_views(ets_backend_ops ops, const uint32_t *sources) {
    for (size_t after = 0; after < ops.count; after++) {
        uint32_t product = sources[after], before = product == ETS_NONE ? ETS_NONE : sources[product];
        if (before != ETS_NONE && ops.items[product].family.class == ETS_CLASS_PRODUCT &&
            is_view_in_sources_place(&ops.items[after]) && is_view_in_sources_place(&ops.items[before])) {
            ops.items[before].nodes.count = 0;
            ops.items[before].is_inserted = true;
        }
    }
}

/* ---- Fusions ---- */

static uint64_t amount(const ets_qnn_event *event) {
    return event->site->event->end - event->site->event->start;
}

static bool is_elementwise(ets_operator_family family) {
    return family.class == ETS_CLASS_ACTIVATION || family.class == ETS_CLASS_ARITHMETIC;
}

/* The operator whose work QNN logged under the name of `last`, or ETS_NONE. It is a product that logged no
 * cycles, or failing that an addition, and all that lies between the two logged none either. */
static uint32_t find_fused(ets_backend_ops ops, const uint32_t *sources, ets_qnn_event *const *events,
                           uint32_t last) {
    ets_operator_family family = ops.items[last].family;
    uint64_t cycles = amount(events[last]);
    uint64_t remainder = ets_same_text(family.name, "hardswish") ? cycles / FUSED_RATIO : 0;
    uint32_t addition = ETS_NONE, at = cycles > 0 && is_elementwise(family) ? sources[last] : ETS_NONE;
    for (int steps = 0; steps < LONGEST_FUSION && at != ETS_NONE; steps++, at = sources[at]) {
        ets_operator_family between = ops.items[at].family;
        if (events[at]->is_fused || events[at]->site->reading.unit != events[last]->site->reading.unit) {
            break;
        }
        if (between.class == ETS_CLASS_PRODUCT) {
            return amount(events[at]) <= remainder ? at : addition;
        }
        if (amount(events[at]) > 0 || !(is_elementwise(between) || between.class == ETS_CLASS_PLUMBING)) {
            break;
        }
        if (family.class == ETS_CLASS_ACTIVATION && ets_same_text(between.name, "add")) {
            addition = at;
        }
    }
    return addition;
}

/* The two sites change places, so that the cycles are in the row of the operator that spent them. */
static void credit_fusion(ets_arena *arena, ets_qnn_event *first, ets_qnn_event *last) {
    ets_site *idle = first->site, *busy = last->site;
    ets_site was_busy = *busy;
    busy->name = idle->name;
    busy->op = idle->op;
    busy->label = idle->label;
    busy->detail = ets_format(arena, "logged as the fused %s", last->node_name);
    idle->name = was_busy.name;
    idle->op = was_busy.op;
    idle->detail = ets_format(arena, "fused into %s", first->node_name);
    /* What few cycles the first operator logged are still its own. */
    if (amount(first) == 0) {
        idle->label = was_busy.label;
    }
    ets_label_forget_amounts(&idle->label);
    first->is_fused = last->is_fused = true;
}

void ets_qnn_credit_fusions(ets_arena *arena, ets_backend_ops ops, const uint32_t *sources,
                            ets_qnn_event *const *events) {
    for (uint32_t last = 0; last < ops.count; last++) {
        uint32_t first = find_fused(ops, sources, events, last);
        if (first != ETS_NONE) {
            credit_fusion(arena, events[first], events[last]);
        }
    }
}
