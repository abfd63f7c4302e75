/* Gives each row its debug handles, its backend and its nodes from the ETRecord. */
#include <ctype.h>
#include <string.h>

#include "analysis/inspector/inspect.h"

enum {
    LONGEST_DELEGATE_PREFIX = 256,
    OP_TYPE_BYTES_PER_REFERENCE = 64, /* A long op type is printed again at each reference. */
};

typedef ETS_LIST(const ets_inspected_node *) shown_nodes;

typedef ETS_LIST(const ets_etrecord_method *) record_list;

typedef struct joining {
    ets_arena *arena;
    ets_keys node_addresses;
    shown_nodes nodes; /* Numbered as `node_addresses`. */
    size_t references;
} joining;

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

static const ets_inspected_node *show_node(joining *in, const ets_node *node) {
    static const ets_module_stack no_modules = {0};
    uint32_t number = ets_keys_add_address(in->arena, &in->node_addresses, node);
    if (number == in->nodes.count) {
        /* To the Inspector, an operator that is not an edge one always has a stack, if an empty one. */
        const ets_module_stack *modules = node->modules;
        if (!modules && !ets_starts_with(node->target, "executorch.")) {
            modules = &no_modules;
        }
        ets_inspected_node *shown = ETS_NEW(in->arena, ets_inspected_node, 1);
        *shown = (ets_inspected_node){.size = sizeof *shown,
                                      .name = node->name,
                                      .op_type = node->op_type,
                                      .stack_trace = node->stack ? node->stack->text : NULL,
                                      .modules = modules ? show_modules(in->arena, modules) : NULL,
                                      .module_count = modules ? modules->count : 0};
        ETS_PUSH(in->arena, in->nodes, shown);
    }
    return in->nodes.items[number];
}

static void add_nodes(joining *in, ets_inspected_event *shown, const ets_etrecord_method *record,
                      ets_indices handles) {
    shown_nodes all = {0};
    for (size_t i = 0; i < handles.count && in->references <= ETS_INSPECT_MAX_NODE_REFERENCES; i++) {
        ets_nodes nodes = ets_etrecord_nodes(record, handles.items[i]);
        in->references++;
        for (size_t j = 0; j < nodes.count && in->references <= ETS_INSPECT_MAX_NODE_REFERENCES; j++) {
            in->references += 1 + strlen(nodes.items[j]->op_type) / OP_TYPE_BYTES_PER_REFERENCE;
            const ets_inspected_node *node = show_node(in, nodes.items[j]);
            ETS_PUSH(in->arena, all, node);
        }
    }
    shown->nodes = all.items;
    shown->node_count = all.count;
}

/* An id matches its own entry. A name may also match by its leading words, since a backend may add to the
 * name that it gave at export, as in "aten_add_tensor:OpId_61". */
static const ets_delegate_entry *find_delegate_entry(const ets_etrecord_instruction *call,
                                                     const ets_inspected_event *shown) {
    uint32_t number = ets_keys_find_text(&call->delegate_ids, shown->name);
    size_t size = shown->delegate_id == -1 ? strnlen(shown->name, LONGEST_DELEGATE_PREFIX) : 0;
    while (number == ETS_NONE && size-- > 1) {
        unsigned char next = (unsigned char)shown->name[size];
        if (!isalnum(next) && next != '_') {
            number = ets_keys_find(&call->delegate_ids, shown->name, size);
        }
    }
    return number == ETS_NONE ? NULL : &call->delegate_map.items[number];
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

static void join_row(joining *in, ets_inspect_row *row, const ets_etrecord_method *record) {
    ets_inspected_event *shown = &row->shown;
    const ets_etrecord_instruction *entry = ets_etrecord_instruction_at(record, shown->instruction);
    if (!entry || is_outside_instructions(row)) {
        return;
    }
    shown->output_count = entry->output_count < 0 ? 1 : (uint32_t)entry->output_count;
    if (entry->backend && ets_inspect_row_is_delegated(row)) {
        shown->backend = entry->backend;
        const ets_delegate_entry *inner = find_delegate_entry(entry, shown);
        if (inner) {
            set_handles(shown, inner->handles, true);
            add_nodes(in, shown, record,
                      record->handles_are_instructions ? (ets_indices){0} : inner->handles);
        }
        return;
    }
    shown->backend = strcmp(shown->name, "DELEGATE_CALL") == 0 ? entry->backend : NULL;
    set_handles(shown, entry->handles, entry->has_handle_list);
    uint32_t id = (uint32_t)entry->id;
    add_nodes(in, shown, record,
              record->handles_are_instructions ? (ets_indices){&id, 1, 1} : entry->handles);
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
static void join_where_agreed(joining *in, ets_inspect_row *row, record_list records) {
    ets_inspect_row first = *row;
    join_row(in, &first, records.items[0]);
    for (size_t i = 1; i < records.count; i++) {
        ets_inspect_row other = *row;
        join_row(in, &other, records.items[i]);
        if (!agree(&first.shown, &other.shown)) {
            return;
        }
    }
    *row = first;
}

static record_list candidates(const ets_inspect *inspect, const ets_group *group) {
    record_list records = {0};
    if (!group->alike.count) {
        ETS_PUSH(inspect->arena, records, group->method.record);
    }
    for (size_t i = 0; i < group->alike.count; i++) {
        ETS_PUSH(inspect->arena, records,
                 ets_analysis_method(inspect->analysis, group->alike.items[i]).record);
    }
    return records;
}

ets_status ets_inspect_join(ets_inspect *inspect, ets_error *error) {
    joining in = {.arena = inspect->arena};
    for (size_t i = 0; i < inspect->blocks.count; i++) {
        ets_inspect_block *block = &inspect->blocks.items[i];
        record_list records = candidates(inspect, block->group);
        for (size_t j = 0; j < block->rows.count; j++) {
            join_where_agreed(&in, &block->rows.items[j], records);
        }
    }
    if (in.references > ETS_INSPECT_MAX_NODE_REFERENCES) {
        return ets_fail(error, ETS_OVER_LIMIT,
                        "%s: gives the trace's events over %d handles and nodes in all",
                        inspect->inputs->etrecord->file, ETS_INSPECT_MAX_NODE_REFERENCES);
    }
    return ETS_OK;
}
