#include "runner/index_limit.h"

#include "runner/plan.h"

enum {
    MAX_COPIES = 16, /* Of one input. More are not followed. */
    NO_LIMIT = INT32_MAX,
    DIVISOR_LIMIT = 0, /* Below every table's size, since a divisor may not even be 0. */
    NO_ARGUMENT = -1
};

/* Kernels whose first argument is a table, and the positions of their other arguments. */
static const struct {
    const char *name;
    int indices, dimension;
} lookups[] = {
    {"aten::embedding.", 1, NO_ARGUMENT},
    {"aten::gather.", 2, 1},
    {"aten::index_select.", 2, 1},
    {"quantized_decomposed::embedding_", 5, NO_ARGUMENT},
};

/* Kernels that refuse an integer 0 as their second argument. */
static const char *const divisions[] = {"aten::div.out_mode", "aten::floor_divide.", "aten::fmod.",
                                        "aten::remainder."};

/* The input, and the tensors that its elements have been copied to. */
typedef struct copies {
    const ets_plan *plan;
    const ets_plan_value *tensors[MAX_COPIES];
    size_t count;
} copies;

static bool is_copy(const copies *known, const ets_plan_value *value) {
    for (size_t i = 0; i < known->count; i++) {
        if (value == known->tensors[i] || runner_may_be_view(value, known->tensors[i])) {
            return true;
        }
    }
    return false;
}

static bool has_copy(const copies *known, const ets_plan_value *value) {
    bool found = is_copy(known, value);
    for (size_t i = 0; value->kind == ETS_PLAN_TENSOR_LIST && !found && i < value->items.count; i++) {
        found = is_copy(known, &known->plan->values.items[value->items.items[i]]);
    }
    return found;
}

static uint32_t table_size(const ets_plan *plan, const ets_instruction *call, int dimension_position) {
    const ets_shape *table = &runner_argument(plan, call, 0)->shape;
    int64_t dimension = dimension_position == NO_ARGUMENT
                            ? 0
                            : runner_argument(plan, call, (size_t)dimension_position)->integer;
    dimension += dimension < 0 ? table->rank : 0;
    bool known = !table->dynamic && dimension >= 0 && dimension < table->rank && table->sizes[dimension] > 0;
    return known ? (uint32_t)ETS_MIN(table->sizes[dimension], NO_LIMIT) : 1;
}

/* The limit that an instruction sets by reading a copy as its argument at `position`. */
static uint32_t limit_of_use(const ets_plan *plan, const ets_instruction *call, size_t position) {
    if (runner_find_comparison(call)) {
        return NO_LIMIT; /* As in `ids != padding`, which any index can take. */
    }
    for (size_t i = 0; call->kind == ETS_INSTRUCTION_KERNEL && i < ETS_COUNT(lookups); i++) {
        if (ets_starts_with(call->operator_name, lookups[i].name) && position == (size_t)lookups[i].indices) {
            return table_size(plan, call, lookups[i].dimension);
        }
    }
    for (size_t i = 0; call->kind == ETS_INSTRUCTION_KERNEL && position == 1 && i < ETS_COUNT(divisions);
         i++) {
        if (ets_starts_with(call->operator_name, divisions[i])) {
            return DIVISOR_LIMIT;
        }
    }
    return 1;
}

static void forget_overwritten(copies *known, const ets_plan_value *result) {
    for (size_t i = known->count; i-- > 0;) {
        if (runner_may_be_view(result, known->tensors[i])) {
            known->tensors[i] = known->tensors[--known->count];
        }
    }
}

/* Updates `known` for one instruction, and returns the limit that the instruction sets. */
static uint32_t follow(copies *known, const ets_instruction *call) {
    const ets_plan *plan = known->plan;
    size_t count = call->kind == ETS_INSTRUCTION_FREE ? 0 : call->arguments.count;
    bool has_result = call->kind == ETS_INSTRUCTION_KERNEL && count > 1;
    const ets_plan_value *result = has_result ? runner_argument(plan, call, count - 1) : NULL;
    bool copies_input = result && runner_is_copier(call) && is_copy(known, runner_argument(plan, call, 0)) &&
                        ets_scalar_size(result->shape.type) >= sizeof(int32_t) && known->count < MAX_COPIES;
    uint32_t limit = NO_LIMIT;
    /* Being copied sets no limit, so a copy's source is passed over. */
    for (size_t i = copies_input ? 1 : 0; i < count; i++) {
        const ets_plan_value *argument = runner_argument(plan, call, i);
        /* A kernel that works in place has its result first, too. */
        if ((i == 0 || argument != result) && has_copy(known, argument)) {
            limit = ETS_MIN(limit, limit_of_use(plan, call, i));
        }
    }
    if (result) {
        forget_overwritten(known, result);
    }
    if (copies_input) {
        known->tensors[known->count++] = result;
    }
    return limit;
}

static uint32_t least_limit(const ets_plan *plan, const ets_plan_value *input) {
    copies known = {plan, {input}, 1};
    uint32_t limit = NO_LIMIT;
    for (size_t i = 0; i < plan->chains.count; i++) {
        const ets_chain *chain = &plan->chains.items[i];
        for (size_t j = 0; j < chain->count && limit != DIVISOR_LIMIT; j++) {
            uint32_t own = follow(&known, &chain->items[j]);
            limit = ETS_MIN(limit, own);
        }
    }
    return limit;
}

uint32_t runner_index_limit(const ets_plan *plan, const ets_plan_value *input) {
    uint32_t limit = least_limit(plan, input);
    return limit == NO_LIMIT || limit == DIVISOR_LIMIT ? 1 : limit;
}

bool runner_is_divisor(const ets_plan *plan, const ets_plan_value *input) {
    return least_limit(plan, input) == DIVISOR_LIMIT;
}
