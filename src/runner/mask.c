/* A mask that hides everything makes a healthy model give NaN, and both conventions are common.
 *
 * So suppose that the input is all ones, and follow it through the kernels whose result is then one number
 * throughout: copies, casts, negations and comparisons. An input that is tested or cast in this way is a
 * mask, unless it also serves as an index. If it reaches a `where` and picks the branch that masked_fill()
 * would have filled, then ones hide.
 *
 * For example, `scores.masked_fill(mask == 0, -inf)` is eq, scalar_tensor and where. Ones make eq false, so
 * where picks the scores, and ones keep. Without the `== 0`, it picks -inf, and ones hide. */
#include "runner/mask.h"

#include "runner/plan.h"

enum {
    MAX_KNOWN = 64,      /* Tensors that are followed at once. More are not. */
    HIDING_SCORE = -1000 /* Softmax gives no weight to a score below this. */
};

/* Kernels that fill their result with a number, and the position of that argument. */
static const struct {
    const char *name;
    size_t position;
} fillers[] = {{"aten::scalar_tensor.", 0}, {"aten::full.", 1}, {"aten::full_like.", 1}};

/* Kernels that read an input as an index or a position. */
static const char *const indexers[] = {"aten::_local_scalar_dense",
                                       "aten::embedding.",
                                       "aten::index_put",
                                       "aten::index_copy",
                                       "aten::scatter",
                                       "llama::",
                                       "quantized_decomposed::embedding_"};

/* A tensor whose elements are all one number. */
typedef struct uniform {
    const ets_plan_value *tensor;
    double value;
    bool from_input; /* Otherwise a filler made it. */
} uniform;

typedef struct walk {
    const ets_plan *plan;
    uniform known[MAX_KNOWN];
    size_t count;
    bool is_tested, is_index, hides;
} walk;

/* Its `tensor` is NULL if the argument is not known to be uniform. */
static uniform find_uniform(const walk *state, const ets_instruction *call, size_t position) {
    const ets_plan_value *tensor = runner_argument(state->plan, call, position);
    for (size_t i = 0; i < state->count; i++) {
        if (tensor == state->known[i].tensor || runner_may_be_view(tensor, state->known[i].tensor)) {
            return state->known[i];
        }
    }
    return (uniform){0};
}

static double number_at(const walk *state, const ets_instruction *call, size_t position) {
    const ets_plan_value *number = runner_argument(state->plan, call, position);
    return number->kind == ETS_PLAN_DOUBLE ? number->real : (double)number->integer;
}

/* Whether the call's result is uniform. If so, this gives its value. */
static bool evaluate(const walk *state, const ets_instruction *call, uniform *result) {
    const char *name = call->operator_name;
    for (size_t i = 0; i < ETS_COUNT(fillers); i++) {
        if (ets_starts_with(name, fillers[i].name)) {
            result->value = number_at(state, call, fillers[i].position);
            return true;
        }
    }
    uniform first = find_uniform(state, call, 0);
    const runner_comparison *comparison = runner_find_comparison(call);
    double other = number_at(state, call, 1);
    if (comparison) {
        result->value = first.value == other  ? comparison->if_equal
                        : first.value < other ? comparison->if_less
                                              : comparison->if_greater;
    } else if (ets_starts_with(name, "aten::logical_not.") || ets_starts_with(name, "aten::bitwise_not.")) {
        result->value = first.value == 0;
    } else if (ets_starts_with(name, "aten::rsub.Scalar")) {
        result->value = other - first.value;
    } else if (runner_is_copier(call)) {
        result->value = first.value;
    } else {
        return false;
    }
    result->from_input = first.from_input;
    return first.tensor != NULL;
}

/* A filled branch hides if it holds a very low score, or if it stands in for computed values. */
static bool where_hides(const walk *state, const ets_instruction *call) {
    uniform condition = find_uniform(state, call, 0);
    uniform picked = find_uniform(state, call, condition.value != 0 ? 1 : 2);
    uniform other = find_uniform(state, call, condition.value != 0 ? 2 : 1);
    return condition.from_input && picked.tensor && !picked.from_input &&
           (picked.value < (double)HIDING_SCORE || !other.tensor);
}

static bool holds_indices(const ets_plan_value *tensor) {
    return tensor->shape.type == ETS_INT32 || tensor->shape.type == ETS_INT64;
}

static bool reads_input_as_index(const walk *state, const ets_instruction *call) {
    bool found = false;
    for (size_t i = 0; i < ETS_COUNT(indexers); i++) {
        for (size_t j = 0; ets_starts_with(call->operator_name, indexers[i]) && j < call->arguments.count;
             j++) {
            uniform argument = find_uniform(state, call, j);
            found = found || (argument.from_input && holds_indices(argument.tensor));
        }
    }
    return found;
}

/* A kernel's last argument is its result, which takes the place of whatever was in that memory. */
static void follow(walk *state, const ets_instruction *call) {
    uniform result = {runner_argument(state->plan, call, call->arguments.count - 1)};
    bool is_uniform = evaluate(state, call, &result);
    state->is_tested |= is_uniform && result.from_input && !holds_indices(result.tensor);
    state->is_index |= reads_input_as_index(state, call);
    if (ets_starts_with(call->operator_name, "aten::where.") && call->arguments.count > 3) {
        state->hides |= where_hides(state, call);
    }
    for (size_t i = state->count; i-- > 0;) {
        const ets_plan_value *old = state->known[i].tensor;
        if (old->memory_id == result.tensor->memory_id && old->memory_id != 0 &&
            old->memory_offset == result.tensor->memory_offset) {
            state->known[i] = state->known[--state->count];
        }
    }
    if (is_uniform && state->count < MAX_KNOWN) {
        state->known[state->count++] = result;
    }
}

bool runner_is_keep_mask(const ets_plan *plan, const ets_plan_value *input) {
    walk state = {plan, {{input, 1, true}}, 1, .is_tested = input->shape.type == ETS_BOOL};
    for (size_t i = 0; i < plan->chains.count; i++) {
        for (size_t j = 0; j < plan->chains.items[i].count; j++) {
            const ets_instruction *call = &plan->chains.items[i].items[j];
            if (call->kind == ETS_INSTRUCTION_KERNEL && call->arguments.count > 1) {
                follow(&state, call);
            }
        }
    }
    bool is_mask = state.is_tested && !state.is_index;
    return is_mask && !state.hides;
}
