/* A method's costs by operator and by module. */
#include "analysis/check/stages.h"

static int compare_operators(const void *left, const void *right) {
    const ets_operator_use *a = left;
    const ets_operator_use *b = right;
    if (a->flops != b->flops || a->calls != b->calls) {
        return a->flops != b->flops ? ETS_COMPARE(b->flops, a->flops) : ETS_COMPARE(b->calls, a->calls);
    }
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->backend ? a->backend : "", b->backend ? b->backend : "");
}

static void add_to_operator(ets_arena *arena, ets_checked_method *checked, ets_keys *known,
                            const ets_cost *cost) {
    const char *backend = cost->site->label.backend;
    const char *key = backend ? ets_format(arena, "%s\n%s", backend, cost->site->op) : cost->site->op;
    uint32_t index = ets_keys_add_text(arena, known, key);
    if (index == checked->operators.count) {
        ETS_PUSH(arena, checked->operators, (ets_operator_use){cost->site->op, backend});
    }
    checked->operators.items[index].calls++;
    checked->operators.items[index].flops += cost->flops;
}

static ets_module_work *module_named(ets_arena *arena, ets_checked_method *checked, ets_keys *known,
                                     const char *path, const char *readable_path) {
    uint32_t index = ets_keys_add_text(arena, known, readable_path);
    if (index == checked->modules.count) {
        ETS_PUSH(arena, checked->modules, (ets_module_work){path, readable_path});
    }
    return &checked->modules.items[index];
}

/* Work with no module is the root's own. A module that calls itself is in its stack twice in a row. */
static void add_to_modules(ets_arena *arena, ets_checked_method *checked, ets_keys *known,
                           const ets_cost *cost) {
    enum {
        DEEPEST = 64
    };
    const ets_label *label = &cost->site->label;
    const ets_module_stack *stack = label->modules.count ? label->modules.items[0] : NULL;
    ets_module_work *module = module_named(arena, checked, known, "", "(root)");
    module->flops += cost->flops;
    for (size_t i = 0; stack && i < ETS_MIN(stack->count, (size_t)DEEPEST); i++) {
        const ets_module_entry *entry = &stack->items[i];
        if (*entry->path && !ets_same_text(entry->path, module->path)) {
            module = module_named(arena, checked, known, entry->path, entry->readable_path);
            module->flops += cost->flops;
        }
    }
    module->own_flops += cost->flops;
}

void ets_sum_costs(ets_arena *arena, ets_checked_method *checked) {
    ets_keys operators = {0};
    ets_keys modules = {0};
    for (size_t i = 0; i < checked->costs.count; i++) {
        const ets_cost *cost = &checked->costs.items[i];
        if (cost->site->role != ETS_ROLE_DELEGATE_CALL) {
            add_to_operator(arena, checked, &operators, cost);
        }
        if (cost->flops > 0 && checked->method.etrecord) {
            add_to_modules(arena, checked, &modules, cost);
        }
    }
    ETS_SORT(checked->operators, compare_operators);
}
