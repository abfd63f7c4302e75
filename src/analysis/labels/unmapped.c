#include "analysis/labels/unmapped.h"

#include "analysis/labels/operator_name.h"

/* ---- With a program ---- */

/* The calls of a custom operator pair in order with the nodes that wrap it, if there are as many of each. */
static ets_nodes wrapper_of_kernel(ets_arena *arena, const ets_method *method,
                                   const ets_instruction *kernel) {
    ets_nodes wrappers =
        ets_etrecord_wrappers(method->etrecord, ets_operator_stem(arena, kernel->operator_name));
    bool are_paired = wrappers.count == method->plan->operators.items[kernel->operator_index].call_count;
    return are_paired ? (ets_nodes){&wrappers.items[kernel->occurrence], 1, 1} : (ets_nodes){0};
}

/* The nodes of an instruction next to the one in question. `call` may be NULL. */
static ets_nodes nodes_of_neighbour(ets_arena *arena, const ets_method *method, const ets_instruction *call) {
    enum {
        MOST_HANDLES = 1024
    };
    if (!call || method->plan->chains.count != 1) {
        return (ets_nodes){0};
    }
    int32_t id = (int32_t)(call - method->plan->chains.items[0].items);
    const ets_etrecord_instruction *entry = ets_etrecord_instruction_at(method->etrecord, id);
    if (entry) {
        return entry->handles.count <= MOST_HANDLES ? ets_instruction_nodes(arena, method->etrecord, entry)
                                                    : (ets_nodes){0};
    }
    return call->kind == ETS_INSTRUCTION_KERNEL ? wrapper_of_kernel(arena, method, call) : (ets_nodes){0};
}

/* The copy that stores a buffer's new value belongs with the kernel that computed the value. */
static ets_nodes nodes_of_copy(ets_arena *arena, const ets_method *method, const ets_instruction *copy) {
    const ets_plan_value *value =
        copy->arguments.count > 1 ? &method->plan->values.items[copy->arguments.items[1]] : NULL;
    return nodes_of_neighbour(arena, method, value ? value->producer : NULL);
}

static void add_view_nodes(ets_arena *arena, ets_nodes *views, ets_graph_tensors tensors,
                           const ets_shape *shape) {
    for (size_t i = 0; i < tensors.count; i++) {
        const ets_node *producer = tensors.items[i]->producer;
        if (producer && ets_same_sizes(&tensors.items[i]->shape, shape) &&
            ets_same_operator(producer->op_type, "view_copy") &&
            !(views->count && ETS_LAST(*views) == producer)) {
            ETS_PUSH(arena, *views, producer);
        }
    }
}

/* A view is the view_copy, with its shape, that feeds the first instruction to read it. If that is a delegate
 * call with views of its own, one from outside the call is the likelier. */
static ets_nodes nodes_of_view(ets_arena *arena, const ets_method *method, const ets_instruction *view) {
    const ets_plan_value *result = &method->plan->values.items[ETS_LAST(view->arguments)];
    ets_nodes readers = nodes_of_neighbour(arena, method, result->first_reader);
    ets_nodes views = {0};
    ets_keys inside = {0};
    for (size_t i = 0; i < readers.count; i++) {
        const ets_node *reader = readers.items[i];
        ets_keys_add_address(arena, &inside, reader);
        for (size_t j = 0; j < reader->arguments.count; j++) {
            add_view_nodes(arena, &views, reader->arguments.items[j].tensors, &result->shape);
        }
    }
    if (!result->first_reader && method->etrecord->graph) {
        add_view_nodes(arena, &views, method->etrecord->graph->outputs, &result->shape);
    }
    ets_nodes outside = {0};
    for (size_t i = 0; i < views.count; i++) {
        if (ets_keys_find_address(&inside, views.items[i]) == ETS_NONE) {
            ETS_PUSH(arena, outside, views.items[i]);
        }
    }
    return outside.count ? outside : views;
}

/* ---- With the ETRecord alone ---- */

/* The first handle of the nearest instruction that has one, going by `step`. 0 if none is near. */
static uint32_t neighbouring_handle(const ets_etrecord_method *etrecord, int32_t instruction, int32_t step) {
    enum {
        REACH = 16
    };
    for (int64_t id = (int64_t)instruction + step; llabs(id - instruction) <= REACH && id <= INT32_MAX;
         id += step) {
        const ets_etrecord_instruction *entry = ets_etrecord_instruction_at(etrecord, (int32_t)id);
        if (entry && entry->handles.count) {
            return entry->handles.items[0];
        }
    }
    return 0;
}

/* With no program to count the calls in, it is one of the wrappers between its neighbours. */
static ets_nodes wrappers_near(ets_arena *arena, const ets_etrecord_method *etrecord, int32_t instruction,
                               const char *name) {
    enum {
        MOST_WRAPPERS = 1024
    };
    ets_nodes wrappers = ets_etrecord_wrappers(etrecord, ets_operator_stem(arena, name));
    ets_nodes near = {0};
    if (!wrappers.count || wrappers.count > MOST_WRAPPERS) {
        return near;
    }
    uint32_t before = neighbouring_handle(etrecord, instruction, -1);
    uint32_t after = neighbouring_handle(etrecord, instruction, 1);
    for (size_t i = 0; before && i < wrappers.count; i++) {
        if (wrappers.items[i]->handle > before && wrappers.items[i]->handle < after) {
            ETS_PUSH(arena, near, wrappers.items[i]);
        }
    }
    return near;
}

ets_nodes ets_infer_nodes(ets_arena *arena, const ets_method *method, int32_t instruction, const char *name) {
    const ets_instruction *kernel = ets_plan_instruction(method->plan, 0, instruction);
    if (!kernel || kernel->kind != ETS_INSTRUCTION_KERNEL || !kernel->arguments.count) {
        return wrappers_near(arena, method->etrecord, instruction, name);
    }
    if (ets_same_operator(name, "et_view")) {
        return nodes_of_view(arena, method, kernel);
    }
    return ets_same_operator(name, "copy") ? nodes_of_copy(arena, method, kernel)
                                           : wrapper_of_kernel(arena, method, kernel);
}
