/* A graph has two kinds of symbol. One stands for a dynamic size of an input, and is solved from that size.
 * The other is an integer that the graph reads out of a tensor. That is known only if the tensor is a
 * language model's position, since a trace holds no other input's values. */
#include "analysis/labels/binding.h"

#include <math.h>

#include "analysis/labels/operands.h"
#include "analysis/labels/operator_name.h"

enum {
    MOST_STEPS_TO_POSITION = 8
};

/* A symbol that is an element of the position input. Its elements are taken to count up by one. */
typedef struct position_symbol {
    uint32_t symbol;
    double index; /* Negative from the end. */
} position_symbol;

struct ets_binder {
    ets_graph_tensors inputs;
    size_t symbol_count;
    ets_language_inputs language;
    ETS_LIST(position_symbol) position_symbols;
};

static bool keeps_elements(const char *name) {
    return ets_operator_is(name, "view_copy unsqueeze_copy squeeze_copy _to_dim_order_copy _to_copy");
}

/* Which element of `position` a tensor of one element holds, or NaN if it holds something else. */
static double index_in_position(const ets_graph_tensor *tensor, const ets_graph_tensor *position) {
    double index = 0;
    for (int steps = 0; tensor && steps < MOST_STEPS_TO_POSITION; steps++) {
        const ets_node *node = tensor->producer;
        if (tensor == position || !node) {
            return tensor == position ? index : NAN;
        }
        if (ets_same_operator(node->op_type, "select_copy") && node->arguments.count == 3 &&
            node->arguments.items[2].numbers.count == 1) {
            /* The position is a vector, so any dimension but one has the single index 0. */
            index = tensor->shape.rank == 0 ? node->arguments.items[2].numbers.items[0] : index;
        } else if (!keeps_elements(node->op_type)) {
            return NAN;
        }
        tensor = ets_first_input(node);
    }
    return NAN;
}

static void find_position_symbols(ets_arena *arena, ets_binder *binder, const ets_graph *graph) {
    const ets_graph_tensor *position = graph->user_inputs.items[binder->language.position];
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const ets_node *node = graph->nodes.items[i];
        const ets_formula *result = node->integer ? node->integer->formula : NULL;
        if (result && result->kind == ETS_FORMULA_SYMBOL &&
            ets_same_operator(node->op_type, "_local_scalar_dense")) {
            double index = index_in_position(ets_first_input(node), position);
            ETS_PUSH(arena, binder->position_symbols, (position_symbol){result->symbol, index});
        }
    }
}

const ets_binder *ets_open_binder(ets_arena *arena, const ets_method *method) {
    ets_binder *binder = ETS_NEW(arena, ets_binder, 1);
    binder->language = ets_find_language_inputs(arena, method);
    const ets_graph *graph = ets_method_graph(method);
    if (graph) {
        binder->inputs = graph->user_inputs;
        binder->symbol_count = graph->symbols->names.list.count;
    }
    if (graph && binder->language.position < graph->user_inputs.count) {
        find_position_symbols(arena, binder, graph);
    }
    return binder;
}

/* One of the formula's symbols that has no value yet, or ETS_NONE. */
static uint32_t open_symbol(const ets_formula *formula, const double *values) {
    if (!formula || formula->kind == ETS_FORMULA_SYMBOL) {
        return formula && isnan(values[formula->symbol]) ? formula->symbol : ETS_NONE;
    }
    uint32_t symbol = open_symbol(formula->left, values);
    return symbol != ETS_NONE ? symbol : open_symbol(formula->right, values);
}

/* PyTorch allows an input's size to be only a * symbol + b, so two points give the line. Returns whether the
 * formula then has that size. */
static bool solve(const ets_formula *formula, int64_t size, double *values, const ets_binding *binding) {
    uint32_t symbol = open_symbol(formula, values);
    if (symbol != ETS_NONE) {
        values[symbol] = 0;
        double offset = ets_evaluate(formula, binding);
        values[symbol] = 1;
        values[symbol] = floor(((double)size - offset) / (ets_evaluate(formula, binding) - offset));
    }
    return ets_evaluate(formula, binding) == (double)size;
}

static bool solve_input(const ets_shape *declared, const ets_shape *given, double *values,
                        const ets_binding *binding) {
    bool is_solved = given->rank == declared->rank;
    for (uint32_t i = 0; is_solved && i < declared->rank; i++) {
        is_solved = declared->formulas[i] ? solve(declared->formulas[i], given->sizes[i], values, binding)
                                          : given->sizes[i] == declared->sizes[i];
    }
    return is_solved;
}

static double *new_values(ets_arena *arena, const ets_binder *binder) {
    double *values = ETS_NEW(arena, double, binder->symbol_count);
    for (size_t i = 0; i < binder->symbol_count; i++) {
        values[i] = NAN;
    }
    return values;
}

static void bind_position_symbols(const ets_binder *binder, double *values, const ets_binding *binding) {
    for (size_t i = 0; i < binder->position_symbols.count; i++) {
        position_symbol read = binder->position_symbols.items[i];
        if (read.index < 0) {
            const ets_shape *shape = &binder->inputs.items[binder->language.position]->shape;
            read.index += shape->formulas ? ets_evaluate(shape->formulas[0], binding)
                                          : (double)ets_shape_elements(shape);
        }
        values[read.symbol] =
            isnan(values[read.symbol]) ? binding->position + read.index : values[read.symbol];
    }
}

ets_binding ets_bind(ets_arena *arena, const ets_binder *binder, const ets_shape *inputs, size_t count,
                     int64_t position) {
    double *values = new_values(arena, binder);
    ets_binding binding = {values, binder->symbol_count, position < 0 ? NAN : (double)position};
    for (size_t i = 0; i < ETS_MIN(count, binder->inputs.count); i++) {
        const ets_graph_tensor *input = binder->inputs.items[i];
        if (input && input->shape.formulas && !solve_input(&input->shape, &inputs[i], values, &binding)) {
            binding.symbol_count = 0;
            return binding;
        }
    }
    bind_position_symbols(binder, values, &binding);
    return binding;
}

ets_binding ets_bind_tokens(ets_arena *arena, const ets_binder *binder, int64_t tokens, int64_t position) {
    double *values = new_values(arena, binder);
    ets_binding binding = {values, binder->symbol_count, position < 0 ? NAN : (double)position};
    uint32_t index = binder->language.tokens;
    const ets_graph_tensor *input = index < binder->inputs.count ? binder->inputs.items[index] : NULL;
    if (input && input->shape.formulas && input->shape.rank > 1 && input->shape.formulas[1] &&
        !solve(input->shape.formulas[1], tokens, values, &binding)) {
        binding.symbol_count = 0;
        return binding;
    }
    bind_position_symbols(binder, values, &binding);
    return binding;
}

ets_binding ets_bind_upper_bounds(ets_arena *arena, const ets_binder *binder) {
    ets_shape *inputs = ETS_NEW(arena, ets_shape, binder->inputs.count);
    for (size_t i = 0; i < binder->inputs.count; i++) {
        inputs[i] = binder->inputs.items[i] ? binder->inputs.items[i]->shape : (ets_shape){0};
    }
    return ets_bind(arena, binder, inputs, binder->inputs.count, 0);
}

static double amount(double fixed, const ets_formula *formula, const ets_binding *binding) {
    double value = formula ? round(ets_evaluate(formula, binding)) : fixed;
    return value > 0 ? value : 0;
}

double ets_label_flops(const ets_label *label, const ets_binding *binding) {
    return amount(label->flops, label->flops_formula, binding);
}

double ets_label_bytes(const ets_label *label, const ets_binding *binding) {
    return amount(label->bytes, label->bytes_formula, binding);
}

static ets_shape bind_shape(ets_arena *arena, ets_shape shape, const ets_binding *binding) {
    if (!shape.formulas) {
        return shape;
    }
    int64_t *sizes = ETS_NEW(arena, int64_t, shape.rank);
    for (uint32_t i = 0; i < shape.rank; i++) {
        double size = shape.formulas[i] ? ets_evaluate(shape.formulas[i], binding) : (double)shape.sizes[i];
        if (!(size >= 0 && size < 0x1p62)) {
            return shape;
        }
        sizes[i] = (int64_t)size;
    }
    return (ets_shape){sizes, shape.rank, shape.type};
}

ets_label ets_bind_label(ets_arena *arena, const ets_label *label, const ets_binding *binding) {
    ets_label bound = *label;
    bound.flops = ets_label_flops(label, binding);
    bound.bytes = ets_label_bytes(label, binding);
    bound.flops_formula = bound.bytes_formula = NULL;
    memset(&bound.shapes, 0, sizeof bound.shapes);
    ETS_RESERVE(arena, bound.shapes, label->shapes.count);
    for (size_t i = 0; i < label->shapes.count; i++) {
        ETS_PUSH(arena, bound.shapes, bind_shape(arena, label->shapes.items[i], binding));
    }
    if (label->result && label->result->formulas) {
        ets_shape *result = ETS_NEW(arena, ets_shape, 1);
        *result = bind_shape(arena, *label->result, binding);
        bound.result = result;
    }
    return bound;
}
