#include "analysis/explain/shape_inference.h"

#include <math.h>

#include "analysis/labels/describe.h"
#include "analysis/labels/label.h"
#include "analysis/labels/operands.h"
#include "analysis/labels/operator_name.h"

enum {
    MOST_FOLLOWED_OPERANDS = 64
};

/* One node's inference. Sizes are worked out as doubles, which no number from a file can overflow. */
typedef struct step {
    ets_arena *arena;
    const ets_node *node;
    ets_shape operands[MOST_FOLLOWED_OPERANDS];
    size_t count; /* At least 1. */
    /* The result, which starts as a copy of the first operand's sizes. */
    double sizes[ETS_MAX_RANK];
    uint32_t rank;
    const char *conflict;
} step;

static const ets_node_argument *find_numbers(const step *s, const char *name) {
    for (size_t i = 0; i < s->node->arguments.count; i++) {
        const ets_node_argument *argument = &s->node->arguments.items[i];
        if (ets_same_text(argument->name, name) && argument->numbers.count > 0) {
            return argument;
        }
    }
    return NULL;
}

/* An item of the argument `name`, or `otherwise` if the node has no such argument. A short list repeats its
 * last item, since a stride of [2] means [2, 2]. */
static double number(const step *s, const char *name, size_t index, double otherwise) {
    const ets_node_argument *argument = find_numbers(s, name);
    return argument ? argument->numbers.items[ETS_MIN(index, argument->numbers.count - 1)] : otherwise;
}

/* ETS_NONE if it is no dimension of that rank. A negative one counts from the end. */
static uint32_t dimension(double given, uint32_t rank) {
    given += given < 0 ? rank : 0;
    return given >= 0 && given < rank ? (uint32_t)given : ETS_NONE;
}

static bool report_mismatch(step *s, const ets_shape *other, uint32_t axis, double ours, double theirs) {
    s->conflict = ets_format(s->arena, "%s and %s, which differ in dimension %u: %.0f and %.0f",
                             ets_describe_shape(s->arena, &s->operands[0]),
                             ets_describe_shape(s->arena, other), axis, ours, theirs);
    return false;
}

/* ---- Rules. Each changes the step's sizes to the result's, and returns whether they are known. ---- */

static bool keep_sizes(step *s) {
    (void)s;
    return true;
}

static bool broadcast(step *s) {
    for (const ets_shape *other = s->operands + 1; other < s->operands + s->count; other++) {
        for (; s->rank < other->rank; s->rank++) {
            memmove(s->sizes + 1, s->sizes, s->rank * sizeof *s->sizes);
            s->sizes[0] = 1;
        }
        for (uint32_t i = 0, axis = s->rank - other->rank; i < other->rank; i++, axis++) {
            double size = (double)other->sizes[i];
            if (s->sizes[axis] != size && s->sizes[axis] != 1 && size != 1) {
                return report_mismatch(s, other, axis, s->sizes[axis], size);
            }
            s->sizes[axis] = s->sizes[axis] == 1 ? size : s->sizes[axis];
        }
    }
    return true;
}

static bool concatenate(step *s) {
    uint32_t joined = dimension(number(s, "dim", 0, 0), s->rank);
    for (const ets_shape *other = s->operands + 1; other < s->operands + s->count; other++) {
        if (joined == ETS_NONE || other->rank != s->rank) {
            return false;
        }
        for (uint32_t axis = 0; axis < s->rank; axis++) {
            if (axis != joined && s->sizes[axis] != (double)other->sizes[axis]) {
                return report_mismatch(s, other, axis, s->sizes[axis], (double)other->sizes[axis]);
            }
        }
        s->sizes[joined] += (double)other->sizes[joined];
    }
    return true;
}

static bool convolve(step *s) {
    const ets_shape *weight = &s->operands[1];
    if (s->count < 2 || s->rank < 3 || weight->rank != s->rank) {
        return false;
    }
    bool is_transposed = number(s, "transposed", 0, 0) != 0;
    s->sizes[1] =
        is_transposed ? (double)weight->sizes[1] * number(s, "groups", 0, 1) : (double)weight->sizes[0];
    for (uint32_t i = 0; i + 2 < s->rank; i++) {
        double *size = &s->sizes[i + 2], stride = number(s, "stride", i, NAN),
               padding = number(s, "padding", i, NAN);
        double window = number(s, "dilation", i, NAN) * ((double)weight->sizes[i + 2] - 1) + 1;
        *size = is_transposed
                    ? (*size - 1) * stride - 2 * padding + window + number(s, "output_padding", i, 0)
                    : floor((*size + 2 * padding - window) / stride) + 1;
    }
    return true;
}

static bool pool(step *s) {
    if (s->rank < 2 || number(s, "ceil_mode", 0, 0) != 0) {
        return false;
    }
    for (uint32_t i = 0; i < 2; i++) {
        double *size = &s->sizes[s->rank - 2 + i], taps = number(s, "kernel_size", i, NAN);
        double window = number(s, "dilation", i, 1) * (taps - 1) + 1;
        *size = floor((*size + 2 * number(s, "padding", i, 0) - window) / number(s, "stride", i, taps)) + 1;
    }
    return true;
}

static bool upsample(step *s) {
    for (uint32_t i = 0; i + 2 < s->rank; i++) {
        s->sizes[i + 2] =
            number(s, "output_size", i, floor(s->sizes[i + 2] * number(s, "scale_factors", i, NAN)));
    }
    return true;
}

static bool pad(step *s) {
    const ets_node_argument *amounts = find_numbers(s, "pad");
    for (size_t i = 0; amounts && i < ETS_MIN(amounts->numbers.count, 2 * (size_t)s->rank); i++) {
        s->sizes[s->rank - 1 - i / 2] += amounts->numbers.items[i];
    }
    return amounts != NULL;
}

static bool permute(step *s) {
    for (uint32_t i = 0; i < s->rank; i++) {
        uint32_t from = dimension(number(s, "dims", i, NAN), s->rank);
        s->sizes[i] = from == ETS_NONE ? NAN : (double)s->operands[0].sizes[from];
    }
    return true;
}

static bool view(step *s) {
    const ets_node_argument *wanted = find_numbers(s, "size");
    if (!wanted || wanted->numbers.count > ETS_MAX_RANK) {
        return false;
    }
    double elements = (double)ets_shape_elements(&s->operands[0]), stated = 1, *free_size = NULL;
    s->rank = (uint32_t)wanted->numbers.count;
    for (uint32_t i = 0; i < s->rank; i++) {
        s->sizes[i] = wanted->numbers.items[i];
        free_size = s->sizes[i] < 0 ? &s->sizes[i] : free_size;
        stated *= fabs(s->sizes[i]);
    }
    if (free_size ? fmod(elements, stated) != 0 : elements != stated) {
        s->conflict = ets_format(s->arena, "%s, whose %.0f elements are not %s%.0f",
                                 ets_describe_shape(s->arena, &s->operands[0]), elements,
                                 free_size ? "a multiple of " : "", stated);
        return false;
    }
    if (free_size) {
        *free_size = elements / stated;
    }
    return true;
}

/* The last two operands are the matrices, since addmm's first is its bias. */
static bool multiply_matrices(step *s) {
    const ets_shape *right = &s->operands[s->count - 1], *left = s->count > 1 ? right - 1 : right;
    if (s->count < 2 || left->rank < 2 || right->rank != left->rank) {
        return false;
    }
    s->rank = left->rank;
    if (left->sizes[s->rank - 1] != right->sizes[s->rank - 2]) {
        s->conflict = ets_format(s->arena, "%s and %s, whose inner sizes differ",
                                 ets_describe_shape(s->arena, left), ets_describe_shape(s->arena, right));
        return false;
    }
    for (uint32_t i = 0; i < s->rank; i++) {
        s->sizes[i] = (double)(i + 1 < s->rank ? left : right)->sizes[i];
    }
    return true;
}

static bool apply_linear(step *s) {
    bool is_known = s->count > 1 && s->rank > 0 && s->operands[1].rank == 2;
    if (is_known) {
        s->sizes[s->rank - 1] = (double)s->operands[1].sizes[0];
    }
    return is_known;
}

static bool look_up(step *s) {
    if (s->count < 2 || s->rank != 2 || s->operands[1].rank == ETS_MAX_RANK) {
        return false;
    }
    for (s->rank = 0; s->rank < s->operands[1].rank; s->rank++) {
        s->sizes[s->rank] = (double)s->operands[1].sizes[s->rank];
    }
    s->sizes[s->rank++] = (double)s->operands[0].sizes[1];
    return true;
}

/* Each operator has a space on both sides, so that a search finds only whole names. */
static const struct {
    bool (*apply)(step *s);
    const char *operators;
} rules[] = {
    {keep_sizes,
     " _log_softmax _native_batch_norm_legit_no_training _softmax _to_copy _to_dim_order_copy "
     "_clone_dim_order abs "
     "alias_copy ceil clamp clone cos cumsum elu erf exp floor gelu hardswish hardtanh leaky_relu log "
     "native_group_norm native_layer_norm neg prelu relu rsqrt sigmoid silu sin sqrt tanh "},
    {broadcast, " add div eq ge gt le lt maximum minimum mul ne pow sub where "},
    {concatenate, " cat "},
    {convolve, " convolution "},
    {pool, " avg_pool2d max_pool2d max_pool2d_with_indices "},
    {upsample, " upsample_bilinear2d upsample_nearest2d "},
    {pad, " constant_pad_nd "},
    {permute, " permute_copy "},
    {view, " view_copy "},
    {multiply_matrices, " addmm bmm mm "},
    {apply_linear, " linear "},
    {look_up, " embedding "},
};

static bool apply_rule(step *s) {
    if (ets_node_is_quantization(s->node)) {
        return s->node->outputs.count == 1;
    }
    const char *name = ets_format(s->arena, " %s ", ets_operator_stem(s->arena, s->node->op_type));
    for (size_t i = 0; i < ETS_COUNT(rules); i++) {
        if (strstr(rules[i].operators, name)) {
            return rules[i].apply(s);
        }
    }
    return false;
}

/* ---- The graph ---- */

const ets_shape *ets_inferred_shape(const ets_inferred_shapes *shapes, const ets_graph_tensor *tensor) {
    uint32_t number = ets_keys_find_address(&shapes->tensors, tensor);
    return number != ETS_NONE ? &shapes->shapes.items[number] : tensor->shape.dynamic ? NULL : &tensor->shape;
}

static void set_shape(ets_arena *arena, ets_inferred_shapes *shapes, const ets_graph_tensor *tensor,
                      const int64_t *sizes, uint32_t rank) {
    if (rank == tensor->shape.rank &&
        ets_keys_add_address(arena, &shapes->tensors, tensor) == shapes->shapes.count) {
        ETS_PUSH(arena, shapes->shapes, (ets_shape){sizes, rank, tensor->shape.type});
    }
}

static void set_result(ets_inferred_shapes *shapes, step *s) {
    int64_t *sizes = ETS_NEW(s->arena, int64_t, s->rank);
    for (uint32_t i = 0; i < s->rank; i++) {
        if (!(s->sizes[i] >= 0 && s->sizes[i] <= INT32_MAX)) {
            return;
        }
        sizes[i] = (int64_t)s->sizes[i];
    }
    set_shape(s->arena, shapes, s->node->outputs.items[0], sizes, s->rank);
}

static void infer_node(ets_arena *arena, ets_inferred_shapes *shapes, const ets_node *node) {
    ets_graph_tensors operands = ets_node_operands(arena, node);
    if (node->outputs.count == 0 || operands.count == 0 || operands.count > MOST_FOLLOWED_OPERANDS) {
        return;
    }
    step s = {arena, node};
    for (; s.count < operands.count; s.count++) {
        const ets_shape *shape = ets_inferred_shape(shapes, operands.items[s.count]);
        if (!shape) {
            return;
        }
        s.operands[s.count] = *shape;
    }
    for (; s.rank < s.operands[0].rank; s.rank++) {
        s.sizes[s.rank] = (double)s.operands[0].sizes[s.rank];
    }
    if (apply_rule(&s)) {
        set_result(shapes, &s);
    } else if (s.conflict) {
        ETS_PUSH(arena, shapes->conflicts, (ets_shape_conflict){node, s.conflict});
    }
}

const ets_inferred_shapes *ets_infer_shapes(ets_arena *arena, const ets_graph *graph, const ets_shape *inputs,
                                            size_t count) {
    ets_inferred_shapes *shapes = ETS_NEW(arena, ets_inferred_shapes, 1);
    for (size_t i = 0; i < ETS_MIN(count, graph->user_inputs.count); i++) {
        if (graph->user_inputs.items[i] && inputs[i].sizes) {
            set_shape(arena, shapes, graph->user_inputs.items[i], inputs[i].sizes, inputs[i].rank);
        }
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        infer_node(arena, shapes, graph->nodes.items[i]);
    }
    return shapes;
}
