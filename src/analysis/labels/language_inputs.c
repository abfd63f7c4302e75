#include "analysis/labels/language_inputs.h"

#include "analysis/labels/operator_name.h"

static size_t count_inputs(const ets_method *method) {
    const ets_graph *graph = ets_method_graph(method);
    return method->plan ? method->plan->inputs.count : graph ? graph->user_inputs.count : 0;
}

static const ets_graph_tensor *graph_input(const ets_method *method, size_t index) {
    const ets_graph *graph = ets_method_graph(method);
    return graph && index < graph->user_inputs.count ? graph->user_inputs.items[index] : NULL;
}

/* An input that is not a tensor has no type. */
static ets_shape input_shape(const ets_method *method, size_t index) {
    if (method->plan) {
        return method->plan->values.items[method->plan->inputs.items[index]].shape;
    }
    const ets_graph_tensor *tensor = graph_input(method, index);
    return tensor ? tensor->shape : (ets_shape){.type = ETS_NO_TYPE};
}

static bool holds_indices(ets_shape shape) {
    return shape.type == ETS_INT64 || shape.type == ETS_INT32;
}

static bool indexes_a_cache(const char *name) {
    return ets_operator_is(name, "update_cache update_cache_with_indices sdpa_with_kv_cache custom_sdpa "
                                 "custom_quantized_sdpa index_put index_copy");
}

/* The input that one of the kernel's arguments was computed from, or ETS_NONE. */
static uint32_t source_of_arguments(const ets_plan *plan, const ets_instruction *kernel,
                                    const uint32_t *sources) {
    for (size_t i = 0; i + 1 < kernel->arguments.count; i++) {
        ets_indices values = ets_argument_tensors(plan, &kernel->arguments.items[i]);
        for (size_t j = 0; j < values.count; j++) {
            if (sources[values.items[j]] != ETS_NONE) {
                return sources[values.items[j]];
            }
        }
    }
    return ETS_NONE;
}

/* Follows each input that could be a position through the integers that kernels compute from it. */
static uint32_t position_in_plan(ets_arena *arena, const ets_plan *plan) {
    uint32_t *sources = ets_new_indices(arena, plan->values.count);
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        ets_shape shape = plan->values.items[plan->inputs.items[i]].shape;
        sources[plan->inputs.items[i]] = holds_indices(shape) && shape.rank <= 1 ? i : ETS_NONE;
    }
    const ets_instruction *call = NULL;
    for (int32_t i = 0; (call = ets_plan_instruction(plan, 0, i)); i++) {
        uint32_t source =
            call->kind == ETS_INSTRUCTION_KERNEL ? source_of_arguments(plan, call, sources) : ETS_NONE;
        if (source == ETS_NONE) {
            continue;
        }
        if (indexes_a_cache(call->operator_name)) {
            return source;
        }
        const ets_plan_value *result = &plan->values.items[ETS_LAST(call->arguments)];
        if (result->kind == ETS_PLAN_INT || holds_indices(result->shape)) {
            sources[ETS_LAST(call->arguments)] = source;
        }
    }
    return ETS_NONE;
}

/* Exporters call it input_pos, start_pos or cache_position. */
static uint32_t position_by_name(const ets_method *method) {
    for (uint32_t i = 0; i < count_inputs(method); i++) {
        const ets_graph_tensor *input = graph_input(method, i);
        if (input && holds_indices(input->shape) && input->shape.rank <= 1 &&
            (ets_ends_with(input->name, "pos") || ets_ends_with(input->name, "position"))) {
            return i;
        }
    }
    return ETS_NONE;
}

static uint32_t find_tokens(const ets_method *method) {
    uint32_t embeddings = ETS_NONE;
    for (uint32_t i = 0; i < count_inputs(method); i++) {
        ets_shape shape = input_shape(method, i);
        if (shape.rank == 2 && holds_indices(shape)) {
            return i;
        }
        if (shape.rank == 3 && !holds_indices(shape) && embeddings == ETS_NONE) {
            embeddings = i;
        }
    }
    return embeddings;
}

/* There is one position for the run, or one for each token. */
static bool fits_tokens(ets_shape position, ets_shape tokens) {
    int64_t count = ets_shape_elements(&position);
    return count == 1 || count == tokens.sizes[1];
}

ets_language_inputs ets_find_language_inputs(ets_arena *arena, const ets_method *method) {
    uint32_t tokens = find_tokens(method);
    uint32_t position = tokens == ETS_NONE ? ETS_NONE : position_by_name(method);
    if (tokens != ETS_NONE && position == ETS_NONE && method->plan) {
        position = position_in_plan(arena, method->plan);
    }
    if (position == ETS_NONE || !fits_tokens(input_shape(method, position), input_shape(method, tokens))) {
        return (ets_language_inputs){ETS_NONE, ETS_NONE};
    }
    ets_shape shape = input_shape(method, tokens);
    return (ets_language_inputs){tokens, position, shape.sizes[1], shape.dynamic};
}
