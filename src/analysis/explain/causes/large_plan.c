/* A memory plan that the machine or the pool has no room for. */
#include "analysis/explain/causes/causes.h"
#include "analysis/labels/describe.h"
#include "base/units.h"

enum {
    /* Where nothing gives the size that was refused, a plan is blamed only if it is at least this large. */
    SUSPECT_BYTES = 1 << 28,
    ALIGNMENT_SLACK = 64, /* An allocator logs the size after it has added this much at most. */
};

static bool is_size_of_an_arena(const ets_plan *plan, uint64_t size) {
    for (size_t i = 1; i < plan->arena_sizes.count; i++) {
        if (size >= plan->arena_sizes.items[i] && size - plan->arena_sizes.items[i] <= ALIGNMENT_SLACK) {
            return true;
        }
    }
    return false;
}

/* Whether the allocation that failed was for the plan's arenas, which take `total` bytes together. */
static bool was_refused(const ets_failure *failure, uint64_t total) {
    const ets_log_line *heap = ets_find_line(failure, ETS_MESSAGE_HEAP_EXHAUSTED);
    const ets_log_line *line = heap ? heap : ets_find_line(failure, ETS_MESSAGE_POOL_EXHAUSTED);
    if (line && line->message.numbers[0] > 0) {
        return is_size_of_an_arena(failure->method.plan, line->message.numbers[0]);
    }
    const ets_incident *incident = &failure->incident;
    if (incident->cause && strstr(incident->cause, "planned memory")) {
        return true; /* The module API says so. */
    }
    /* Advice from the module API is about one of its pools, which hold no planned memory. */
    bool ran_out = line || (incident->code == ETS_CODE_NO_MEMORY && !incident->advice);
    return ran_out && incident->instruction < 0 && total >= SUSPECT_BYTES;
}

/* If an input is as large as the largest tensor, it is chosen, since that is where the user sets a bound.
 * Sets `*input` to the tensor's position among the inputs, or to -1. */
static const ets_plan_value *find_largest_tensor(const ets_plan *plan, int *input) {
    const ets_plan_value *largest = NULL;
    for (size_t i = 0; i < plan->values.count; i++) {
        const ets_plan_value *value = &plan->values.items[i];
        if (value->kind == ETS_PLAN_TENSOR && value->memory_id > 0 &&
            (!largest || ets_shape_bytes(&value->shape) > ets_shape_bytes(&largest->shape))) {
            largest = value;
        }
    }
    *input = -1;
    for (size_t i = 0; largest && *input < 0 && i < plan->inputs.count; i++) {
        const ets_plan_value *value = &plan->values.items[plan->inputs.items[i]];
        if (value->kind == ETS_PLAN_TENSOR &&
            ets_shape_bytes(&value->shape) == ets_shape_bytes(&largest->shape)) {
            largest = value;
            *input = (int)i;
        }
    }
    return largest;
}

void ets_find_large_plan(ets_failure *failure) {
    ets_arena *arena = failure->arena;
    const ets_plan *plan = failure->method.plan;
    uint64_t total = 0;
    for (size_t i = 1; plan && i < plan->arena_sizes.count; i++) {
        ets_accumulate(&total, plan->arena_sizes.items[i]);
    }
    int input;
    const ets_plan_value *largest =
        total > 0 && was_refused(failure, total) ? find_largest_tensor(plan, &input) : NULL;
    if (!largest) {
        return;
    }
    const ets_log_line *pool = ets_find_line(failure, ETS_MESSAGE_POOL_EXHAUSTED);
    bool is_dynamic = largest->shape.dynamic;
    const char *cause =
        ets_format(arena, "the memory plan of %s needs %s%s. %s %s %s, which takes %s",
                   ets_failed_method(failure), ets_format_amount(arena, (double)total, ETS_UNIT_BYTES),
                   is_dynamic ? ", because it makes room for the upper bounds of dynamic shapes" : "",
                   input >= 0 ? ets_format(arena, "Input %d", input) : "Its largest tensor",
                   is_dynamic ? "may be" : "is",
                   ets_describe_tensor(
                       arena, &(ets_shape){largest->shape.sizes, largest->shape.rank, largest->shape.type}),
                   ets_format_amount(arena, (double)ets_shape_bytes(&largest->shape), ETS_UNIT_BYTES));
    const char *advice =
        is_dynamic ? "Export again with a smaller max in torch.export.Dim, no more than you need."
                   : "Export again with smaller inputs. `etscope memory` shows what fills the plan.";
    if (pool) {
        advice = ets_format(arena,
                            "The pool had %" PRIu64 " bytes left, and %" PRIu64
                            " were asked for. Enlarge it by the difference, or shrink the plan: `etscope "
                            "memory` shows what fills it.",
                            pool->message.numbers[1], pool->message.numbers[0]);
    }
    failure->incident.label = ets_label_users(failure, largest);
    ets_conclude(failure, "large_plan", cause, advice);
}
