/* A tensor with a dynamic shape that needs more elements than export planned for. ExecuTorch bounds only the
 * number of elements, and logs only that, so the dimension comes from the program and the trace. */
#include "analysis/explain/causes/causes.h"
#include "analysis/labels/describe.h"

static const ets_shape *find_bound(const ets_failure *failure, uint64_t input) {
    const ets_plan *plan = failure->method.plan;
    const ets_plan_value *value =
        plan && input < plan->inputs.count ? &plan->values.items[plan->inputs.items[input]] : NULL;
    return value && value->kind == ETS_PLAN_TENSOR ? &value->shape : NULL;
}

/* The dimension that is too large: the first over its bound or, if the sizes that were given are not known,
 * the only one that may be more than 1. ETS_NONE if there is none. */
static uint32_t find_dimension(const ets_shape *bound, const ets_shape *given) {
    uint32_t found = ETS_NONE, count = 0;
    for (uint32_t i = bound->rank; i-- > 0;) {
        if (given ? given->sizes[i] > bound->sizes[i] : bound->sizes[i] > 1) {
            found = i;
            count++;
        }
    }
    return given || count == 1 ? found : ETS_NONE;
}

static const char *describe_input(const ets_failure *failure, uint64_t input, uint64_t most,
                                  uint64_t needed) {
    ets_arena *arena = failure->arena;
    const ets_shape *bound = find_bound(failure, input);
    if (!bound || (uint64_t)ets_shape_elements(bound) != most) {
        return ets_format(arena,
                          "input %" PRIu64 " has %" PRIu64
                          " elements. Its shape is dynamic, and may have at most %" PRIu64,
                          input, needed, most);
    }
    const ets_shape *given =
        input < failure->incident.inputs.count ? &failure->incident.inputs.items[input] : NULL;
    given = given && given->rank == bound->rank ? given : NULL;
    uint32_t dimension = find_dimension(bound, given);
    return ets_format(arena, "input %" PRIu64 " %s. Its shape is dynamic, up to %s%s", input,
                      given ? ets_format(arena, "is %s", ets_describe_shape(arena, given))
                            : ets_format(arena, "has %" PRIu64 " elements", needed),
                      ets_describe_shape(arena, &(ets_shape){bound->sizes, bound->rank}),
                      dimension == ETS_NONE ? ""
                                            : ets_format(arena, ", so dimension %u is at most %" PRId64,
                                                         dimension, bound->sizes[dimension]));
}

void ets_find_exceeded_bound(ets_failure *failure) {
    const ets_log_line *line = ets_find_line(failure, ETS_MESSAGE_OVER_BOUND);
    if (!line) {
        return;
    }
    uint64_t most = line->message.numbers[0], needed = line->message.numbers[1];
    const ets_log_line *refusal = ets_find_line(failure, ETS_MESSAGE_INPUT_REFUSED);
    const char *cause = refusal
                            ? describe_input(failure, refusal->message.numbers[0], most, needed)
                            : ets_format(failure->arena,
                                         "a tensor needs %" PRIu64 " elements, but the bounds of its dynamic "
                                         "shape leave room for at most %" PRIu64,
                                         needed, most);
    ets_conclude(failure, "dynamic_bound", cause,
                 "Keep the input within its bounds, or export again with a larger max in torch.export.Dim.");
}
