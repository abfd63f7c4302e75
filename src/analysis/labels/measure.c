#include "analysis/labels/measure.h"

#include "analysis/labels/dynamic_shapes.h"
#include "analysis/labels/operands.h"
#include "analysis/labels/operator_name.h"

/* Nobody would read more shapes than this. The limit also bounds the work where many instructions share one
 * long list of tensors. */
enum {
    MOST_OPERANDS = 64
};

static void add_operand(ets_arena *arena, ets_operands *operands, ets_shape shape, bool is_constant) {
    if (operands->count < MOST_OPERANDS) {
        ETS_PUSH(arena, *operands, (ets_operand){shape, is_constant});
    }
}

/* With some operands left out, a sum of bytes would be too small. */
static void set_work(ets_arena *arena, ets_label *label, ets_operation *operation) {
    ets_label_set_work(arena, label, operation);
    if (operation->inputs.count == MOST_OPERANDS || operation->outputs.count == MOST_OPERANDS) {
        label->bytes = 0;
        label->bytes_formula = NULL;
    }
}

/* ---- A kernel call in a program ---- */

static ets_operands operands_of(ets_arena *arena, const ets_plan *plan, uint32_t *arguments, size_t count) {
    ets_operands operands = {0};
    for (size_t i = 0; i < count; i++) {
        ets_indices tensors = ets_argument_tensors(plan, &arguments[i]);
        for (size_t j = 0; j < ETS_MIN(tensors.count, (size_t)MOST_OPERANDS); j++) {
            const ets_plan_value *value = &plan->values.items[tensors.items[j]];
            if (value->kind == ETS_PLAN_TENSOR) {
                add_operand(arena, &operands, value->shape, value->is_constant);
            }
        }
    }
    return operands;
}

static const ets_plan_value *argument_at(const ets_plan *plan, const ets_instruction *kernel,
                                         uint32_t place) {
    static const ets_plan_value absent = {0};
    return place < kernel->arguments.count ? &plan->values.items[kernel->arguments.items[place]] : &absent;
}

/* A start that is read out of a tensor is taken to be the run's position. */
static const ets_formula *start_in_cache(ets_arena *arena, const ets_plan_value *start) {
    if (start->producer) {
        bool is_read = ets_same_operator(start->producer->operator_name, "_local_scalar_dense");
        return is_read ? &ets_position_formula : NULL;
    }
    return start->kind != ETS_PLAN_INT ? NULL
           : start->is_input           ? &ets_position_formula
                                       : ets_number_formula(arena, (double)start->integer);
}

void ets_label_measure_kernel(ets_arena *arena, ets_label *label, const ets_method *method,
                              const ets_instruction *kernel) {
    enum {
        TRANSPOSED = 6 /* Its place among aten::convolution's arguments. */
    };
    const ets_plan *plan = method->plan;
    ets_indices arguments = kernel->arguments;
    if (!arguments.count) {
        return;
    }
    /* A kernel that works in place may have no argument but the one that it writes. */
    size_t input_count = arguments.count == 2 ? 1 : ets_count_kernel_inputs(plan, kernel);
    ets_operation operation = {
        .name = kernel->operator_name,
        .inputs = operands_of(arena, plan, arguments.items, input_count),
        .outputs = operands_of(arena, plan, &ETS_LAST(arguments), 1),
        .is_transposed = ets_same_operator(kernel->operator_name, "convolution") &&
                         argument_at(plan, kernel, TRANSPOSED)->integer,
    };
    const ets_attention_places *places = ets_find_attention_places(operation.name);
    if (places) {
        operation.start = start_in_cache(arena, argument_at(plan, kernel, places->start));
        operation.has_mask = argument_at(plan, kernel, places->mask)->kind == ETS_PLAN_TENSOR;
        operation.has_heads_first = argument_at(plan, kernel, places->heads_first)->integer;
    }
    ets_find_formulas(arena, method, label->nodes, ETS_LAYOUT_AS_IN_GRAPH, &operation);
    set_work(arena, label, &operation);
    if (label->ops.count == 1 && ets_same_operator(label->ops.items[0], operation.name)) {
        ets_borrow_flops(arena, method, label);
    }
}

void ets_label_measure_delegate_call(ets_arena *arena, ets_label *label, const ets_method *method,
                                     const ets_instruction *call, size_t input_count) {
    ets_operation operation = {.inputs =
                                   operands_of(arena, method->plan, call->arguments.items, input_count)};
    ets_find_formulas(arena, method, (ets_nodes){0}, ETS_LAYOUT_AS_IN_GRAPH, &operation);
    for (size_t i = 0; i < operation.inputs.count; i++) {
        ETS_PUSH(arena, label->shapes, operation.inputs.items[i].shape);
    }
}

/* ---- A node of an ETRecord ---- */

static bool is_set(const ets_node_argument *argument, const char *name) {
    return argument->numbers.count && argument->numbers.items[0] != 0 && ets_same_text(argument->name, name);
}

/* A weight may reach its operator through a node that dequantizes it. */
static bool is_weight(const ets_graph_tensor *tensor) {
    const ets_node *producer = tensor->producer;
    if (producer && ets_node_is_quantization(producer) && ets_first_input(producer)) {
        tensor = ets_first_input(producer);
    }
    return tensor->is_constant && !tensor->is_mutated;
}

void ets_label_measure_node(ets_arena *arena, ets_label *label, const ets_node *node) {
    ets_operation operation = {.name = node->op_type};
    for (size_t i = 0; i < node->arguments.count; i++) {
        const ets_node_argument *argument = &node->arguments.items[i];
        operation.is_transposed |= is_set(argument, "transposed");
        operation.has_heads_first |= is_set(argument, "is_seq_at_dim_2");
        operation.has_mask |= argument->tensors.count && ets_same_text(argument->name, "attn_mask");
        if (ets_same_text(argument->name, "start_pos")) {
            operation.start = argument->numbers.count ? ets_number_formula(arena, argument->numbers.items[0])
                              : argument->integer     ? argument->integer->formula
                                                      : NULL;
        }
        for (size_t j = 0; j < argument->tensors.count && !ets_starts_with(argument->name, "out"); j++) {
            const ets_graph_tensor *tensor = argument->tensors.items[j];
            add_operand(arena, &operation.inputs, tensor->shape, is_weight(tensor));
        }
    }
    /* A wrapper's outputs are its operator's result, and then the tensors that were written in place. */
    for (size_t i = 0; i < node->outputs.count && !(node->is_wrapper && i > 0); i++) {
        add_operand(arena, &operation.outputs, node->outputs.items[i]->shape, false);
    }
    set_work(arena, label, &operation);
}

/* ---- A node of an XNNPACK payload ---- */

bool ets_has_dynamic_argument(const ets_plan *plan, const ets_instruction *call) {
    /* This is asked for each node of a payload, so past this many arguments it gives the safe answer. */
    const size_t most_arguments = 2048;
    for (size_t i = 0; i < call->arguments.count; i++) {
        if (i == most_arguments || plan->values.items[call->arguments.items[i]].shape.dynamic) {
            return true;
        }
    }
    return false;
}

static void add_xnnpack_value(ets_arena *arena, ets_operands *operands, const ets_xnn_value *value,
                              bool is_dynamic) {
    ets_shape shape = value->shape;
    int64_t *sizes = ETS_NEW(arena, int64_t, shape.rank);
    for (uint32_t i = 0; i < shape.rank; i++) {
        sizes[i] = shape.sizes[i];
    }
    shape.sizes = sizes;
    shape.dynamic = is_dynamic && !value->is_constant;
    add_operand(arena, operands, shape, value->is_constant);
}

static ets_layouts layouts_of(const ets_xnn_node *node) {
    switch (node->type) {
    case ETS_XNN_CONVOLUTION:
    case ETS_XNN_DEPTHWISE:
    case ETS_XNN_DECONVOLUTION:
    case ETS_XNN_AVERAGE_POOL:
    case ETS_XNN_MAX_POOL:
    case ETS_XNN_RESIZE:
        return ETS_LAYOUT_CHANNELS_LAST;
    case ETS_XNN_FULLY_CONNECTED:
    case ETS_XNN_MATRIX_MULTIPLY:
    case ETS_XNN_SOFTMAX:
        return ETS_LAYOUT_AS_IN_GRAPH;
    default:
        return ETS_LAYOUT_AS_IN_GRAPH | ETS_LAYOUT_CHANNELS_LAST;
    }
}

static bool is_convolution(const ets_xnn_node *node) {
    return node->type == ETS_XNN_CONVOLUTION || node->type == ETS_XNN_DEPTHWISE ||
           node->type == ETS_XNN_DECONVOLUTION;
}

static const ets_formula *count_xnnpack_flops(ets_arena *arena, const ets_xnn_node *node,
                                              const ets_operation *operation) {
    const ets_shape *input = &operation->inputs.items[0].shape;
    const ets_shape *output = &operation->outputs.items[0].shape;
    const ets_formula *multiply_adds = NULL;
    if (is_convolution(node)) {
        /* Every weight is used once at each pixel of the output, or of a deconvolution's input. */
        const ets_shape *swept = node->type == ETS_XNN_DECONVOLUTION ? input : output;
        const ets_formula *pixels = ets_combine(arena, ets_elements_formula(arena, swept), ETS_FORMULA_DIVIDE,
                                                ets_size_formula(arena, swept, swept->rank - 1));
        multiply_adds = ets_combine(arena, pixels, ETS_FORMULA_MULTIPLY,
                                    ets_elements_formula(arena, &operation->inputs.items[1].shape));
    } else {
        multiply_adds = ets_combine(arena, ets_elements_formula(arena, output), ETS_FORMULA_MULTIPLY,
                                    ets_size_formula(arena, input, input->rank - 1));
    }
    return ets_scale_formula(arena, multiply_adds, 2);
}

void ets_label_measure_xnnpack(ets_arena *arena, ets_label *label, const ets_method *method,
                               const ets_instruction *call, const ets_xnn_node *node, bool is_activation) {
    bool is_dynamic = ets_has_dynamic_argument(method->plan, call);
    ets_operation operation = {.name = node->type == ETS_XNN_SLICE && !is_activation ? "slice_copy" : ""};
    for (size_t i = 0; i < (is_activation ? 1 : node->input_count); i++) {
        add_xnnpack_value(arena, &operation.inputs, is_activation ? node->output : node->inputs[i],
                          is_dynamic);
    }
    add_xnnpack_value(arena, &operation.outputs, node->output, is_dynamic);
    ets_find_formulas(arena, method, label->nodes, layouts_of(node), &operation);
    ets_label_set_work(arena, label, &operation);
    bool is_product = is_convolution(node) || node->type == ETS_XNN_FULLY_CONNECTED ||
                      node->type == ETS_XNN_MATRIX_MULTIPLY;
    if (!is_product || operation.inputs.count != 2) {
        return;
    }
    /* Constant weights count as they are stored: perhaps two to a byte, and with their scales. */
    const ets_xnn_value *weights = node->inputs[1];
    label->dtype = ets_xnn_type_name(weights);
    label->weight_bytes = weights->is_constant ? ets_xnn_weight_bytes(weights) : 0;
    const ets_formula *bytes = weights->is_constant
                                   ? ets_number_formula(arena, label->weight_bytes)
                                   : ets_bytes_formula(arena, &operation.inputs.items[1].shape);
    bytes = ets_combine(arena, bytes, ETS_FORMULA_ADD,
                        ets_bytes_formula(arena, &operation.inputs.items[0].shape));
    bytes = ets_combine(arena, bytes, ETS_FORMULA_ADD,
                        ets_bytes_formula(arena, &operation.outputs.items[0].shape));
    ets_label_set_amounts(label, count_xnnpack_flops(arena, node, &operation), bytes);
    ets_borrow_flops(arena, method, label);
}
