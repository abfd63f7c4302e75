#include "analysis/labels/dynamic_shapes.h"

#include <math.h>

/* These keep the search short for any file. Real graphs have far fewer. */
enum {
    MOST_NODES = 32,
    MOST_TENSORS_OF_A_NODE = 16,
    MOST_GRAPH_SHAPES = 512,
    MOST_DIMENSIONS = 16,
};

typedef struct search {
    const ets_shape *wanted;
    ets_layouts layouts;
    size_t matches;
    bool is_disputed;
    const ets_formula *formulas[ETS_MAX_RANK]; /* What the matches so far agree on. */
} search;

/* Pairs the dimensions of two shapes in order, passing over those of size 1. */
static bool pair_dimensions(const ets_shape *wanted, const ets_shape *known, bool is_channels_last,
                            const ets_formula **formulas) {
    uint32_t at = 0;
    for (uint32_t i = 0; i < known->rank; i++) {
        uint32_t from = !is_channels_last || i == 0 ? i : i + 1 < known->rank ? i + 1 : 1;
        if (known->sizes[from] == 1) {
            continue;
        }
        for (; at < wanted->rank && wanted->sizes[at] == 1; at++) {
            formulas[at] = NULL;
        }
        if (at == wanted->rank || wanted->sizes[at] != known->sizes[from]) {
            return false;
        }
        formulas[at++] = known->formulas ? known->formulas[from] : NULL;
    }
    for (; at < wanted->rank && wanted->sizes[at] == 1; at++) {
        formulas[at] = NULL;
    }
    return at == wanted->rank;
}

static void try_layout(search *s, const ets_shape *known, bool is_channels_last) {
    const ets_formula *formulas[ETS_MAX_RANK];
    size_t size = s->wanted->rank * sizeof *formulas;
    if (pair_dimensions(s->wanted, known, is_channels_last, formulas)) {
        s->is_disputed |= known->dynamic && !known->formulas;
        s->is_disputed |= s->matches++ && memcmp((void *)formulas, (void *)s->formulas, size) != 0;
        memcpy((void *)s->formulas, (void *)formulas, size);
    }
}

static void try_shape(search *s, const ets_shape *known) {
    if (known->rank > MOST_DIMENSIONS) {
        return;
    }
    bool is_image = s->wanted->rank == 4 && (known->rank == 3 || known->rank == 4);
    if (is_image && s->layouts & ETS_LAYOUT_CHANNELS_LAST) {
        try_layout(s, known, true);
    }
    if (!is_image || s->layouts & ETS_LAYOUT_AS_IN_GRAPH) {
        try_layout(s, known, false);
    }
}

/* Tries the node's input tensor at `place`, or with ETS_NONE all of them. */
static void try_inputs(search *s, const ets_node *node, uint32_t place) {
    uint32_t count = 0;
    for (size_t i = 0; i < ETS_MIN(node->arguments.count, (size_t)MOST_TENSORS_OF_A_NODE); i++) {
        ets_graph_tensors tensors = node->arguments.items[i].tensors;
        for (size_t j = 0; j < tensors.count && count < MOST_TENSORS_OF_A_NODE; j++, count++) {
            if (place == ETS_NONE || place == count) {
                try_shape(s, &tensors.items[j]->shape);
            }
        }
    }
}

static void try_outputs(search *s, const ets_node *node, uint32_t place) {
    for (size_t i = 0; i < ETS_MIN(node->outputs.count, (size_t)MOST_TENSORS_OF_A_NODE); i++) {
        if (place == ETS_NONE || place == i) {
            try_shape(s, &node->outputs.items[i]->shape);
        }
    }
}

static void adopt_formulas(ets_arena *arena, const search *s, ets_shape *shape) {
    bool varies = false;
    for (uint32_t i = 0; i < shape->rank; i++) {
        varies = varies || s->formulas[i];
    }
    shape->dynamic = varies;
    if (varies) {
        const ets_formula **copy = ETS_NEW(arena, const ets_formula *, shape->rank);
        memcpy((void *)copy, (const void *)s->formulas, shape->rank * sizeof *copy);
        shape->formulas = copy;
    }
}

static void find_for_operands(ets_arena *arena, const ets_symbols *symbols, ets_nodes nodes,
                              ets_layouts layouts, ets_operands operands,
                              void (*try_side)(search *, const ets_node *, uint32_t)) {
    for (uint32_t place = 0; place < operands.count; place++) {
        ets_shape *shape = &operands.items[place].shape;
        if (!shape->dynamic || shape->rank > MOST_DIMENSIONS) {
            continue;
        }
        search s = {shape, layouts};
        for (size_t i = 0; i < nodes.count; i++) {
            try_side(&s, nodes.items[i], place);
        }
        if (!s.matches) {
            for (size_t i = 0; i < nodes.count; i++) {
                try_inputs(&s, nodes.items[i], ETS_NONE);
                try_outputs(&s, nodes.items[i], ETS_NONE);
            }
        }
        if (!s.matches && symbols->shapes.count <= MOST_GRAPH_SHAPES) {
            for (size_t i = 0; i < symbols->shapes.count; i++) {
                try_shape(&s, symbols->shapes.items[i]);
            }
        }
        if (s.matches && !s.is_disputed) {
            adopt_formulas(arena, &s, shape);
        }
    }
}

/* Both products of attention have one debug handle, and only their results tell them apart. */
static ets_nodes nodes_with_result(ets_arena *arena, ets_nodes nodes, ets_layouts layouts,
                                   const ets_operation *operation) {
    ets_nodes kept = {0};
    for (size_t i = 0; operation->outputs.count && i < nodes.count; i++) {
        search s = {&operation->outputs.items[0].shape, layouts};
        try_outputs(&s, nodes.items[i], 0);
        if (s.matches) {
            ETS_PUSH(arena, kept, nodes.items[i]);
        }
    }
    return kept.count ? kept : nodes;
}

static const ets_symbols *symbols_of(const ets_method *method) {
    const ets_graph *graph = ets_method_graph(method);
    return graph && graph->symbols->names.list.count ? graph->symbols : NULL;
}

void ets_find_formulas(ets_arena *arena, const ets_method *method, ets_nodes nodes, ets_layouts layouts,
                       ets_operation *operation) {
    const ets_symbols *symbols = symbols_of(method);
    if (symbols) {
        nodes =
            nodes.count <= MOST_NODES ? nodes_with_result(arena, nodes, layouts, operation) : (ets_nodes){0};
        find_for_operands(arena, symbols, nodes, layouts, operation->inputs, try_inputs);
        find_for_operands(arena, symbols, nodes, layouts, operation->outputs, try_outputs);
    }
}

/* Formulas are compared by their values, at a point where no two symbols are equal and none is round. */
static double value_at_probe(ets_arena *arena, const ets_symbols *symbols, const ets_formula *formula) {
    size_t count = ETS_MIN(symbols->names.list.count, (size_t)MOST_GRAPH_SHAPES);
    double *values = ETS_NEW(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = 1009 + 6 * (double)i;
    }
    return ets_evaluate(formula, &(ets_binding){values, count, NAN});
}

void ets_borrow_flops(ets_arena *arena, const ets_method *method, ets_label *label) {
    const ets_symbols *symbols = symbols_of(method);
    if (!symbols || label->flops > 0 || label->flops_formula || label->nodes.count > MOST_NODES) {
        return;
    }
    const ets_formula *agreed = NULL;
    for (size_t i = 0; i < label->nodes.count; i++) {
        ets_label own = {0};
        ets_label_measure_node(arena, &own, label->nodes.items[i]);
        if (!own.flops_formula || (agreed && value_at_probe(arena, symbols, own.flops_formula) !=
                                                 value_at_probe(arena, symbols, agreed))) {
            return;
        }
        agreed = own.flops_formula;
    }
    label->flops_formula = agreed;
}
