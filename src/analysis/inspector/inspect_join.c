/* Gives each row its debug handles, its backend and its nodes from the ETRecord. */
#include <string.h>

#include "analysis/backends/delegate_map.h"
#include "analysis/inspector/inspect.h"

enum {
    OP_TYPE_BYTES_PER_REFERENCE = 64, /* A long op type is printed again at each reference. */
};

typedef ETS_LIST(const ets_inspected_node *) shown_nodes;

typedef ETS_LIST(const ets_etrecord_method *) etrecord_list;

typedef struct joiner {
    ets_arena *arena;
    ets_keys node_addresses;
    shown_nodes nodes; /* Numbered as `node_addresses`. */
    size_t references;
    ets_delegate_maps maps;
} joiner;

static const ets_inspected_module *const *show_modules(ets_arena *arena, const ets_module_stack *stack) {
    const ets_inspected_module **modules = ETS_NEW(arena, const ets_inspected_module *, stack->count);
    ets_inspected_module *made = ETS_NEW(arena, ets_inspected_module, stack->count);
    for (size_t i = 0; i < stack->count; i++) {
        const ets_module_entry *entry = &stack->items[i];
        made[i] = (ets_inspected_module){sizeof *made, entry->key, entry->path, entry->class_name};
        modules[i] = &made[i];
    }
    return modules;
}

static const ets_inspected_node *show_node(joiner *join, const ets_node *node) {
    static const ets_module_stack no_modules = {0};
    uint32_t number = ets_keys_add_address(join->arena, &join->node_addresses, node);
    if (number == join->nodes.count) {
        /* To the Inspector, an operator that is not an edge one always has a stack, if an empty one. */
        const ets_module_stack *modules = node->modules;
        if (!modules && !ets_starts_with(node->target, "executorch.")) {
            modules = &no_modules;
        }
        ets_inspected_node *shown = ETS_NEW(join->arena, ets_inspected_node, 1);
        *shown = (ets_inspected_node){.size = sizeof *shown,
                                      .name = node->name,
                                      .op_type = node->op_type,
                                      .stack_trace = node->stack ? node->stack->text : NULL,
                                      .modules = modules ? show_modules(join->arena, modules) : NULL,
                                      .module_count = modules ? modules->count : 0};
        ETS_PUSH(join->arena, join->nodes, shown);
    }
    return join->nodes.items[number];
}

static void add_nodes(joiner *join, shown_nodes *all, ets_nodes nodes) {
    for (size_t i = 0; i < nodes.count && join->references <= ETS_INSPECT_MAX_NODE_REFERENCES; i++) {
        join->references += 1 + strlen(nodes.items[i]->op_type) / OP_TYPE_BYTES_PER_REFERENCE;
        const ets_inspected_node *node = show_node(join, nodes.items[i]);
        ETS_PUSH(join->arena, *all, node);
    }
}

static void set_handles(ets_inspected_event *shown, ets_indices handles, bool is_list) {
    static const uint32_t none[1] = {0};
    shown->handles = handles.count ? handles.items : is_list ? none : NULL;
    shown->handle_count = handles.count;
    shown->has_handle_list = is_list;
}

/* These carry instruction 0 without being part of it. */
static bool is_outside_instructions(const ets_inspect_row *row) {
    static const char *const names[] = {"Method::init", "Program::load_method", "Method::execute"};
    bool is_outside = row->event->chain == -1;
    for (size_t i = 0; i < ETS_COUNT(names); i++) {
        is_outside |= strcmp(row->shown.name, names[i]) == 0;
    }
    return is_outside;
}

static shown_nodes join_delegated(joiner *join, ets_inspected_event *shown,
                                  const ets_etrecord_method *etrecord) {
    ets_mapped_event mapped =
        ets_look_up_delegate_event(&join->maps, etrecord, shown->instruction, shown->name);
    shown_nodes all = {0};
    if (mapped.entry) {
        set_handles(shown, mapped.entry->handles, true);
        join->references += mapped.entry->handles.count;
        add_nodes(join, &all, mapped.nodes);
    }
    return all;
}

static shown_nodes join_instruction(joiner *join, ets_inspected_event *shown,
                                    const ets_etrecord_method *etrecord,
                                    const ets_etrecord_instruction *entry) {
    set_handles(shown, entry->handles, entry->has_handle_list);
    uint32_t id = (uint32_t)entry->id;
    ets_indices handles = etrecord->handles_are_instructions ? (ets_indices){&id, 1, 1} : entry->handles;
    shown_nodes all = {0};
    join->references += handles.count;
    for (size_t i = 0; i < handles.count; i++) {
        add_nodes(join, &all, ets_etrecord_nodes(etrecord, handles.items[i]));
    }
    return all;
}

static void join_row(joiner *join, ets_inspect_row *row, const ets_etrecord_method *etrecord) {
    ets_inspected_event *shown = &row->shown;
    const ets_etrecord_instruction *entry = ets_etrecord_instruction_at(etrecord, shown->instruction);
    if (!entry || is_outside_instructions(row) || join->references > ETS_INSPECT_MAX_NODE_REFERENCES) {
        return;
    }
    bool is_delegated = entry->backend && ets_inspect_row_is_delegated(row);
    shown->output_count = entry->output_count < 0 ? 1 : (uint32_t)entry->output_count;
    shown->backend = is_delegated || strcmp(shown->name, "DELEGATE_CALL") == 0 ? entry->backend : NULL;
    shown_nodes nodes =
        is_delegated ? join_delegated(join, shown, etrecord) : join_instruction(join, shown, etrecord, entry);
    shown->nodes = nodes.items;
    shown->node_count = nodes.count;
}

static bool agree(const ets_inspected_event *a, const ets_inspected_event *b) {
    bool same = a->node_count == b->node_count && ets_same_text(a->backend, b->backend);
    for (size_t i = 0; same && i < a->node_count; i++) {
        same = ets_same_text(a->nodes[i]->op_type, b->nodes[i]->op_type) &&
               a->nodes[i]->stack_trace == b->nodes[i]->stack_trace;
    }
    return same;
}

/* Any of several methods may have run, so a row gets only what they all say of it. */
static void join_where_agreed(joiner *join, ets_inspect_row *row, etrecord_list etrecords) {
    ets_inspect_row first = *row;
    join_row(join, &first, etrecords.items[0]);
    for (size_t i = 1; i < etrecords.count; i++) {
        ets_inspect_row other = *row;
        join_row(join, &other, etrecords.items[i]);
        if (!agree(&first.shown, &other.shown)) {
            return;
        }
    }
    *row = first;
}

static etrecord_list candidates(const ets_inspect *inspect, const ets_group *group) {
    etrecord_list etrecords = {0};
    if (!group->alike.count) {
        ETS_PUSH(inspect->arena, etrecords, group->method.etrecord);
    }
    for (size_t i = 0; i < group->alike.count; i++) {
        ETS_PUSH(inspect->arena, etrecords,
                 ets_analysis_method(inspect->analysis, group->alike.items[i]).etrecord);
    }
    return etrecords;
}

ets_status ets_inspect_join(ets_inspect *inspect, ets_error *error) {
    joiner join = {.arena = inspect->arena, .maps.arena = inspect->arena};
    for (size_t i = 0; i < inspect->blocks.count; i++) {
        ets_inspect_block *block = &inspect->blocks.items[i];
        etrecord_list etrecords = candidates(inspect, block->group);
        for (size_t j = 0; j < block->rows.count; j++) {
            join_where_agreed(&join, &block->rows.items[j], etrecords);
        }
    }
    if (join.references > ETS_INSPECT_MAX_NODE_REFERENCES) {
        return ets_fail(error, ETS_OVER_LIMIT,
                        "%s: gives the trace's events over %d handles and nodes in all",
                        inspect->inputs->etrecord->file, ETS_INSPECT_MAX_NODE_REFERENCES);
    }
    return ETS_OK;
}
