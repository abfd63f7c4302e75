/* The conditions are those of executorch/backends/xnnpack/partition/config. */
#include "analysis/advice/xnnpack_operators.h"

enum {
    MOST_DIMENSIONS = 6
};

typedef struct call {
    const ets_workload *workload;
    const ets_step *step;
} call;

static const ets_plan_value *argument(const call *kernel, size_t place) {
    return ets_step_argument(kernel->workload, kernel->step, place);
}

/* An item of a list of integers, or 0 if there is none. */
static int64_t item(const call *kernel, size_t place, size_t index) {
    const ets_plan_value *list = argument(kernel, place);
    bool is_there = list->kind == ETS_PLAN_INT_LIST && index < list->items.count;
    return is_there ? kernel->workload->method->plan->values.items[list->items.items[index]].integer : 0;
}

/* Whether a number is known to be something other than `expected`. */
static bool differs(const ets_plan_value *number, int64_t expected) {
    return number->kind == ETS_PLAN_DOUBLE ? number->real != (double)expected
                                           : number->kind == ETS_PLAN_INT && number->integer != expected;
}

/* Each of these says whether a call breaks one condition. */

static bool takes_scalar(const call *kernel) {
    return strstr(kernel->step->cost->site->op, ".Scalar") != NULL;
}

static bool has_alpha(const call *kernel) {
    return differs(argument(kernel, 2), 1);
}

static bool rounds(const call *kernel) {
    return strstr(kernel->step->cost->site->op, "mode") != NULL;
}

static bool is_not_square(const call *kernel) {
    const ets_plan_value *power = argument(kernel, 1);
    return power->kind == ETS_PLAN_DOUBLE || power->kind == ETS_PLAN_TENSOR || differs(power, 2);
}

static bool is_not_last_dimension(const call *kernel) {
    return differs(argument(kernel, 1), -1) &&
           differs(argument(kernel, 1), (int64_t)kernel->step->first->rank - 1);
}

static bool is_not_new_last_dimension(const call *kernel) {
    return differs(argument(kernel, 1), -1) && differs(argument(kernel, 1), kernel->step->first->rank);
}

static bool is_not_global_pooling(const call *kernel) {
    const ets_shape *result = kernel->step->result;
    return result->type != ETS_NO_TYPE &&
           (result->rank != 4 || result->sizes[2] != 1 || result->sizes[3] != 1 ||
            ets_size_at(kernel->step->first, 1) != result->sizes[1]);
}

static bool has_ceil_mode(const call *kernel) {
    return argument(kernel, 4)->integer;
}

static bool counts_padding(const call *kernel) {
    return argument(kernel, 5)->integer && (item(kernel, 3, 0) || item(kernel, 3, 1));
}

static bool strides_past_window(const call *kernel) {
    return item(kernel, 2, 0) > item(kernel, 1, 0) ||
           (item(kernel, 1, 1) && item(kernel, 2, 1) > item(kernel, 1, 1));
}

static bool is_three_dimensional(const call *kernel) {
    return kernel->step->first->rank == 5;
}

static bool computes_filter(const call *kernel) {
    return argument(kernel, 1)->kind == ETS_PLAN_TENSOR && !argument(kernel, 1)->is_constant;
}

static bool has_step(const call *kernel) {
    return differs(argument(kernel, 4), 1);
}

static bool is_dynamic(const call *kernel) {
    return kernel->step->first->dynamic || kernel->step->result->dynamic;
}

static bool crops(const call *kernel) {
    for (size_t i = 0; i < 2 * MOST_DIMENSIONS; i++) {
        if (item(kernel, 1, i) < 0) {
            return true;
        }
    }
    return false;
}

static bool converts(const call *kernel) {
    return kernel->step->first->type != kernel->step->result->type;
}

static bool is_half(const call *kernel) {
    return kernel->step->first->type == ETS_FLOAT16;
}

static bool is_not_image(const call *kernel) {
    return kernel->step->first->type != ETS_NO_TYPE && kernel->step->first->rank != 4;
}

/* As a program names them: max_pool2d, for one, becomes max_pool2d_with_indices when it is left out. */
static const char operators[] =
    "abs add addmm avg_pool2d bmm cat ceil clamp clone _clone_dim_order constant_pad_nd convolution cos "
    "dequantize_per_tensor div elu exp floor gelu hardswish hardtanh leaky_relu linear log max max_pool2d "
    "max_pool2d_with_indices maximum mean minimum mm mul _native_batch_norm_legit_no_training neg "
    "permute_copy "
    "pow prelu quantize_per_tensor relu rsqrt sigmoid silu sin slice_copy _softmax sqrt sub tanh "
    "_to_dim_order_copy unsqueeze_copy upsample_bilinear2d view_copy";

static const char without_bfloat16[] = "avg_pool2d convolution max max_pool2d max_pool2d_with_indices mean "
                                       "_native_batch_norm_legit_no_training _softmax upsample_bilinear2d";

static const struct {
    const char *operators;
    bool (*is_broken)(const call *kernel);
    const char *condition; /* It follows "XNNPACK has OPERATOR, but". */
    const char *change;
} conditions[] = {
    {"add sub mul div", takes_scalar, "only of two tensors", "Give the number as a tensor."},
    {"add sub", has_alpha, "only with alpha=1", "Multiply by alpha first."},
    {"div", rounds, "not with a rounding mode", "Divide, and then take the floor."},
    {"pow", is_not_square, "only for the integer power 2", "Write the power with products, sqrt or rsqrt."},
    {"_softmax", is_not_last_dimension, "only over the last dimension",
     "Transpose that dimension to the end, and back afterwards."},
    {"unsqueeze_copy", is_not_new_last_dimension, "only at the end of a shape", "Use view in its place."},
    {"mean", is_not_global_pooling,
     "only over the last two dimensions of a tensor of rank 4, with keepdim=True",
     "View the tensor in that form, or write the mean as a matrix product."},
    {"avg_pool2d", has_ceil_mode, "not with ceil_mode=True", "Pad the input so that the windows fit."},
    {"avg_pool2d", counts_padding, "not with padding that counts in the average",
     "Pad with F.pad first, or pass count_include_pad=False."},
    {"max_pool2d_with_indices", strides_past_window, "not with a stride larger than the window",
     "Use a window as large as the stride."},
    {"max", is_not_image, "only for a tensor of rank 4", "View the tensor with four dimensions."},
    {"convolution", is_three_dimensional, "not in three dimensions",
     "Write it as a sum of 2D convolutions, one for each step in depth."},
    {"convolution", computes_filter, "only with weights that are constant",
     "Compute the weights before exporting; for weight_norm, remove the parametrization."},
    {"slice_copy", has_step, "only with a step of 1",
     "View the dimension as [n, step], and slice the second of those."},
    {"slice_copy upsample_bilinear2d view_copy", is_dynamic, "not for dynamic shapes",
     "Export with fixed sizes, if you can."},
    {"constant_pad_nd", crops, "not with negative padding", "Crop with a slice."},
    {"_to_dim_order_copy", converts, "not to change a tensor's type",
     "Keep the tensor in one type, or convert it before it is given to the model."},
    {"gelu", is_half, "not for float16", "Compute it in float32, or as x * sigmoid(1.702 * x)."},
};

bool ets_xnnpack_has(const ets_step *kernel) {
    return ets_step_is(kernel, operators);
}

bool ets_xnnpack_has_bfloat16(const ets_step *kernel) {
    return ets_xnnpack_has(kernel) && !ets_step_is(kernel, without_bfloat16);
}

static bool takes_type(const ets_step *kernel, int type) {
    return type == ETS_NO_TYPE || type == ETS_FLOAT32 || type == ETS_FLOAT16 ||
           (type == ETS_INT8 && ets_step_is(kernel, "dequantize_per_tensor"));
}

static ets_refusal refuse(ets_arena *arena, const ets_step *kernel, const char *condition,
                          const char *change) {
    return (ets_refusal){ets_format(arena, "XNNPACK has %s, but %s", kernel->op, condition), change};
}

static ets_refusal check_tensors(ets_arena *arena, const ets_step *kernel) {
    for (size_t i = 0; i < kernel->label->shapes.count; i++) {
        const ets_shape *shape = &kernel->label->shapes.items[i];
        const char *type = ets_scalar_name(shape->type);
        if (type && !takes_type(kernel, shape->type)) {
            return refuse(arena, kernel, ets_format(arena, "not for %s", type), "Compute it in float32.");
        }
        if (ETS_MAX(shape->rank, kernel->result->rank) > MOST_DIMENSIONS) {
            return refuse(arena, kernel, ets_format(arena, "not for a rank above %d", MOST_DIMENSIONS),
                          "Merge dimensions that stay together.");
        }
        if (shape->type != kernel->first->type) {
            return refuse(arena, kernel, "not for inputs of different types",
                          "Convert them to one type first.");
        }
    }
    return (ets_refusal){0};
}

ets_refusal ets_xnnpack_refusal(ets_arena *arena, const ets_workload *workload, const ets_step *kernel) {
    if (!ets_xnnpack_has(kernel)) {
        return (ets_refusal){"XNNPACK has no such operator",
                             "Write it with operators that XNNPACK has, give it a smaller tensor, or move it "
                             "out of the model."};
    }
    for (size_t i = 0; i < ETS_COUNT(conditions); i++) {
        if (ets_step_is(kernel, conditions[i].operators) &&
            conditions[i].is_broken(&(call){workload, kernel})) {
            return refuse(arena, kernel, conditions[i].condition, conditions[i].change);
        }
    }
    return check_tensors(arena, kernel);
}
