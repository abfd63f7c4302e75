/* From nodes to operators, modules and source lines. */
#include "analysis/labels/label.h"

#include <string.h>

#include "analysis/labels/operator_name.h"

const char *ets_innermost_path(const ets_module_stack *modules) {
    return modules->count ? ETS_LAST(*modules).path : "";
}

void ets_label_forget_amounts(ets_label *label) {
    label->flops = label->bytes = label->weight_bytes = 0;
    label->flops_formula = label->bytes_formula = NULL;
}

void ets_label_forget_work(ets_label *label) {
    ets_label_forget_amounts(label);
    memset(&label->shapes, 0, sizeof label->shapes);
    label->result = NULL;
    label->dtype = NULL;
}

bool ets_frame_is_torch(const ets_frame *frame) {
    static const char *const marks[] = {"-packages/torch/", "-packages\\torch\\", "/torch/nn/",
                                        "/torch/_",         "/torch/fx/",         "/torch/export/",
                                        "<eval_with_key>"};
    for (size_t i = 0; i < ETS_COUNT(marks); i++) {
        if (strstr(frame->file, marks[i])) {
            return true;
        }
    }
    return ets_starts_with(frame->file, "torch/");
}

bool ets_node_is_quantization(const ets_node *node) {
    return ets_operator_is_quantization(node->op_type);
}

/* A model made only of torch.nn's own modules has no frame outside torch, and so no source line. */
static const ets_frame *user_frame(const ets_stack *stack) {
    for (size_t i = stack ? stack->frames.count : 0; i-- > 0;) {
        if (!ets_frame_is_torch(&stack->frames.items[i])) {
            return &stack->frames.items[i];
        }
    }
    return NULL;
}

static bool names_a_module(const ets_module_stack *modules) {
    return modules && modules->count &&
           !ets_starts_with(ets_innermost_path(modules), "_empty_nn_module_stack");
}

enum {
    SEEN_OP,
    SEEN_MODULE,
    SEEN_SOURCE,
    SEEN_ADDRESS
};

/* Adds (kind, number, text) to what was seen, and says whether it is new. */
static bool is_new(ets_arena *arena, ets_label_union *all, uint64_t kind, uint64_t number, const char *text) {
    uint64_t key[] = {kind, number, text ? ets_keys_add_text(arena, &all->seen, text) : 0};
    size_t count = all->seen.list.count;
    return ets_keys_add(arena, &all->seen, key, sizeof key) == count;
}

/* Equal stacks are shared, so an address rules most of them out without a look at their text. */
static bool is_new_address(ets_arena *arena, ets_label_union *all, const void *address) {
    return is_new(arena, all, SEEN_ADDRESS, (uintptr_t)address, NULL);
}

void ets_label_union_add(ets_arena *arena, ets_label_union *all, const ets_label *label) {
    for (size_t i = 0; i < label->ops.count; i++) {
        if (is_new(arena, all, SEEN_OP, 0, label->ops.items[i])) {
            ETS_PUSH(arena, all->label.ops, label->ops.items[i]);
        }
    }
    for (size_t i = 0; i < label->modules.count; i++) {
        const ets_module_stack *modules = label->modules.items[i];
        if (is_new_address(arena, all, modules) &&
            is_new(arena, all, SEEN_MODULE, 0, ets_innermost_path(modules))) {
            ETS_PUSH(arena, all->label.modules, modules);
        }
    }
    for (size_t i = 0; i < label->sources.count; i++) {
        const ets_frame *frame = label->sources.items[i].frame;
        if (is_new_address(arena, all, frame) && is_new(arena, all, SEEN_SOURCE, frame->line, frame->file)) {
            ETS_PUSH(arena, all->label.sources, label->sources.items[i]);
        }
    }
}

static void add_module_and_line(ets_arena *arena, ets_label *label, const ets_node *node) {
    if (names_a_module(node->modules)) {
        ETS_PUSH(arena, label->modules, node->modules);
    }
    const ets_frame *frame = user_frame(node->stack);
    if (frame) {
        ETS_PUSH(arena, label->sources, (ets_label_source){frame, node->stack});
    }
}

/* Labels are copied by value and so share their lists. This makes new lists and leaves the old ones be. */
void ets_label_add_nodes(ets_arena *arena, ets_label *label, ets_nodes nodes) {
    ets_nodes all = {0};
    bool computes = false;
    ETS_RESERVE(arena, all, label->nodes.count + nodes.count);
    for (size_t i = 0; i < label->nodes.count + nodes.count; i++) {
        ETS_PUSH(arena, all,
                 i < label->nodes.count ? label->nodes.items[i] : nodes.items[i - label->nodes.count]);
        computes = computes || !ets_node_is_quantization(ETS_LAST(all));
    }
    ets_label found = {0};
    for (size_t i = 0; i < all.count; i++) {
        ETS_PUSH(arena, found.ops, all.items[i]->op_type);
        if (!computes || !ets_node_is_quantization(all.items[i])) {
            add_module_and_line(arena, &found, all.items[i]);
        }
    }
    if (all.count > 1) {
        ets_label_union distinct = {0};
        ets_label_union_add(arena, &distinct, &found);
        found = distinct.label;
    }
    label->nodes = all;
    label->ops = found.ops;
    label->modules = found.modules;
    label->sources = found.sources;
}

static ets_nodes nodes_of_handles(ets_arena *arena, const ets_etrecord_method *etrecord,
                                  ets_indices handles) {
    if (handles.count == 1) {
        return ets_etrecord_nodes(etrecord, handles.items[0]);
    }
    ets_keys seen = {0};
    ets_nodes all = {0};
    for (size_t i = 0; i < handles.count; i++) {
        size_t count = seen.list.count;
        if (ets_keys_add(arena, &seen, &handles.items[i], sizeof *handles.items) == count) {
            ets_nodes nodes = ets_etrecord_nodes(etrecord, handles.items[i]);
            ETS_APPEND(arena, all, nodes);
        }
    }
    return all;
}

ets_nodes ets_instruction_nodes(ets_arena *arena, const ets_etrecord_method *etrecord,
                                const ets_etrecord_instruction *entry) {
    if (!etrecord->handles_are_instructions) {
        return nodes_of_handles(arena, etrecord, entry->handles);
    }
    return ets_etrecord_nodes(etrecord, (uint32_t)entry->id);
}
