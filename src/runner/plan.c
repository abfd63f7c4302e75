#include "runner/plan.h"

/* Kernels whose result holds only elements of their first argument. */
static const char *const copiers[] = {
    "aten::_to_copy.",
    "aten::alias_copy.",
    "aten::clone.",
    "aten::expand_copy.",
    "aten::permute_copy.",
    "aten::select_copy.",
    "aten::slice_copy.",
    "aten::squeeze_copy.",
    "aten::unsqueeze_copy.",
    "aten::view_copy.",
    "dim_order_ops::_clone_dim_order.",
    "dim_order_ops::_to_dim_order_copy.",
    "executorch_prim::et_view.",
};

static const runner_comparison comparisons[] = {
    {"aten::eq.Scalar_out", .if_equal = true},
    {"aten::ne.Scalar_out", .if_less = true, .if_greater = true},
    {"aten::gt.Scalar_out", .if_greater = true},
    {"aten::ge.Scalar_out", .if_equal = true, .if_greater = true},
    {"aten::lt.Scalar_out", .if_less = true},
    {"aten::le.Scalar_out", .if_less = true, .if_equal = true},
};

const ets_plan *runner_find_plan(const ets_program *program, const char *name) {
    for (size_t i = 0; i < program->plans.count; i++) {
        if (ets_same_text(program->plans.items[i].name, name)) {
            return &program->plans.items[i];
        }
    }
    return NULL;
}

bool runner_computes(const ets_plan *plan) {
    return plan->chains.count > 0 && plan->chains.items[0].count > 0;
}

int64_t runner_constant(const ets_program *program, const char *method, int64_t otherwise) {
    const ets_plan *plan = runner_find_plan(program, method);
    if (!plan || runner_computes(plan) || plan->outputs.count != 1) {
        return otherwise;
    }
    const ets_plan_value *value = &plan->values.items[plan->outputs.items[0]];
    return value->kind == ETS_PLAN_INT || value->kind == ETS_PLAN_BOOL ? value->integer : otherwise;
}

const ets_plan_value *runner_input(const ets_plan *plan, size_t position) {
    return &plan->values.items[plan->inputs.items[position]];
}

const ets_plan_value *runner_argument(const ets_plan *plan, const ets_instruction *call, size_t position) {
    return &plan->values.items[call->arguments.items[position]];
}

bool runner_is_copier(const ets_instruction *call) {
    for (size_t i = 0; i < ETS_COUNT(copiers); i++) {
        if (ets_starts_with(call->operator_name, copiers[i])) {
            return true;
        }
    }
    return false;
}

const runner_comparison *runner_find_comparison(const ets_instruction *call) {
    for (size_t i = 0; i < ETS_COUNT(comparisons); i++) {
        if (ets_same_text(call->operator_name, comparisons[i].name)) {
            return &comparisons[i];
        }
    }
    return NULL;
}

bool runner_may_be_view(const ets_plan_value *one, const ets_plan_value *other) {
    return one->kind == ETS_PLAN_TENSOR && one->memory_id != 0 && one->memory_id == other->memory_id &&
           one->memory_offset == other->memory_offset && one->shape.type == other->shape.type &&
           ets_shape_elements(&one->shape) == ets_shape_elements(&other->shape);
}
