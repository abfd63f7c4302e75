#include "formats/etrecord/etrecord.h"

#include "formats/containers/zip.h"
#include "formats/etrecord/etrecord_graph.h"

static const char MARKER[] = "ETRECORD_V0";
static const char EDGE_GRAPH[] = "edge_dialect_exported_program";
static const char TRANSFORMED_GRAPH[] = "edge_after_transform";

typedef struct reader {
    const ets_source *source;
    ets_arena *arena;
    ets_etrecord *etrecord;
    ets_zip zip;
    const char *folder; /* The folder that the entries are in, with its slash. It is usually empty. */
    ets_stack_pool pool;
    ets_keys method_names; /* Numbered as the ETRecord's methods. */
} reader;

/* Reads what one of the three maps says of an instruction. */
typedef void read_value_fn(ets_arena *arena, ets_json_reader *json, ets_etrecord_instruction *instruction);

bool ets_is_etrecord(ets_bytes bytes) {
    return ets_is_zip(bytes);
}

/* An ETRecord that was unpacked and zipped again may have gained a folder. NULL if it is no ETRecord. */
static const char *find_folder(const reader *in) {
    if (ets_zip_find(&in->zip, MARKER)) {
        return "";
    }
    for (size_t i = 0; i < in->zip.entries.count; i++) {
        const char *name = in->zip.entries.items[i].name;
        const char *base = ets_after_last(name, '/');
        if (strcmp(base, MARKER) == 0) {
            return ets_copy_text(in->arena, name, (size_t)(base - name));
        }
    }
    return NULL;
}

static const ets_zip_entry *find_entry(const reader *in, const char *name) {
    return ets_zip_find(&in->zip, ets_format(in->arena, "%s%s", in->folder, name));
}

static ets_etrecord_method *method_named(reader *in, const char *name) {
    uint32_t number = ets_keys_add_text(in->arena, &in->method_names, name);
    if (number == in->etrecord->methods.count) {
        ETS_PUSH(in->arena, in->etrecord->methods, (ets_etrecord_method){.name = name});
    }
    return &in->etrecord->methods.items[number];
}

static ets_status open_json(reader *in, const ets_zip_entry *entry, ets_json_reader *json) {
    ets_bytes content;
    ETS_TRY(ets_zip_content(&in->zip, entry, &content));
    *json = ets_json_reader_over(content);
    return ETS_OK;
}

static ets_status close_json(reader *in, const ets_zip_entry *entry, ets_json_reader *json) {
    if (ets_json_finish(json)) {
        return ETS_OK;
    }
    return ets_fail_at(in->source->error, ETS_DAMAGED, entry->header,
                       "%s: damaged ETRecord: %s at byte %zu of entry %s", in->source->name, json->fault,
                       json->fault_position, entry->name);
}

/* One handle or a list of them. A node that has none is null. */
static void read_handles(ets_arena *arena, ets_json_reader *json, ets_indices *handles) {
    if (ets_json_peek(json) == ETS_JSON_ARRAY) {
        for (ets_json_enter_array(json); ets_json_next_element(json);) {
            read_handles(arena, json, handles);
        }
    } else if (!ets_json_skip_null(json)) {
        int64_t handle = ets_json_read_integer(json);
        if (handle >= 0 && handle <= INT32_MAX) {
            ETS_PUSH(arena, *handles, (uint32_t)handle);
        }
    }
}

static void read_instruction_handles(ets_arena *arena, ets_json_reader *json,
                                     ets_etrecord_instruction *instruction) {
    instruction->has_handle_list = ets_json_peek(json) == ETS_JSON_ARRAY;
    read_handles(arena, json, &instruction->handles);
}

static void read_delegate_ids(ets_arena *arena, ets_json_reader *json, ets_etrecord_instruction *call) {
    ets_json_text key;
    for (ets_json_enter_object(json); ets_json_next_member(json, &key);) {
        ets_delegate_entry entry = {.id = ets_json_decode(arena, key)};
        read_handles(arena, json, &entry.handles);
        uint32_t number = ets_keys_add_text(arena, &call->delegate_ids, entry.id);
        if (number == call->delegate_map.count) {
            ETS_PUSH(arena, call->delegate_map, entry);
        } else {
            call->delegate_map.items[number] = entry;
        }
    }
}

static void read_delegate(ets_arena *arena, ets_json_reader *json, ets_etrecord_instruction *call) {
    call->backend = "";
    ets_json_text key;
    for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
        if (ets_json_text_is(key, "name")) {
            call->backend = ets_json_read_string(json, arena);
        } else if (ets_json_text_is(key, "delegate_map")) {
            read_delegate_ids(arena, json, call);
        } else {
            ets_json_skip(json);
        }
    }
}

static void read_output_count(ets_arena *arena, ets_json_reader *json, ets_etrecord_instruction *call) {
    (void)arena;
    int64_t count = ets_json_read_integer(json);
    call->output_count = count >= 0 && count <= INT32_MAX ? (int32_t)count : -1;
}

/* `positions` numbers each method's instructions as its list does, which is sorted only afterwards. */
static ets_etrecord_instruction *instruction_of(reader *in, ets_etrecord_method *method, ets_keys *positions,
                                                int32_t id) {
    uint32_t number = ets_keys_add(in->pool.scratch, positions, &id, sizeof id);
    if (number == method->instructions.count) {
        ETS_PUSH(in->arena, method->instructions, (ets_etrecord_instruction){.id = id, .output_count = -1});
    }
    return &method->instructions.items[number];
}

typedef ETS_LIST(ets_keys) positions_by_method;

static ets_status read_map(reader *in, const ets_zip_entry *entry, read_value_fn *read_value,
                           positions_by_method *positions) {
    ets_json_reader json;
    ETS_TRY(open_json(in, entry, &json));
    ets_json_text key;
    for (ets_json_enter_object(&json); ets_json_next_present_member(&json, &key);) {
        ets_etrecord_method *method = method_named(in, ets_json_decode(in->arena, key));
        size_t number = (size_t)(method - in->etrecord->methods.items);
        if (number == positions->count) {
            ETS_PUSH(in->pool.scratch, *positions, (ets_keys){0});
        }
        for (ets_json_enter_object(&json); ets_json_next_present_member(&json, &key);) {
            int32_t id = ets_json_text_to_index(&json, key);
            read_value(in->arena, &json, instruction_of(in, method, &positions->items[number], id));
        }
    }
    return close_json(in, entry, &json);
}

static int compare_ids(const void *a, const void *b) {
    return ETS_COMPARE(((const ets_etrecord_instruction *)a)->id, ((const ets_etrecord_instruction *)b)->id);
}

static ets_status read_maps(reader *in) {
    static const struct {
        const char *name;
        read_value_fn *read_value;
    } maps[] = {{"debug_handle_map", read_instruction_handles},
                {"delegate_map", read_delegate},
                {"instruction_id_to_num_outs_map", read_output_count}};
    positions_by_method positions = {0};
    for (size_t i = 0; i < ETS_COUNT(maps); i++) {
        const ets_zip_entry *entry = find_entry(in, maps[i].name);
        if (entry) {
            ETS_TRY(read_map(in, entry, maps[i].read_value, &positions));
        }
    }
    for (size_t i = 0; i < in->etrecord->methods.count; i++) {
        ETS_SORT(in->etrecord->methods.items[i].instructions, compare_ids);
    }
    return ETS_OK;
}

/* The method that an entry is the edge graph of, or NULL if it is anything else. */
static const char *method_of_graph(reader *in, const char *name) {
    static const char *const data_suffixes[] = {"_state_dict", "_constants", "_example_inputs"};
    if (!ets_starts_with(name, in->folder) || !ets_starts_with(name + strlen(in->folder), EDGE_GRAPH)) {
        return NULL;
    }
    for (size_t i = 0; i < ETS_COUNT(data_suffixes); i++) {
        if (ets_ends_with(name, data_suffixes[i]) &&
            ets_keys_find(&in->zip.names, name, strlen(name) - strlen(data_suffixes[i])) != ETS_NONE) {
            return NULL;
        }
    }
    const char *rest = name + strlen(in->folder) + strlen(EDGE_GRAPH);
    if (!*rest) {
        return "forward"; /* Before ExecuTorch 1.2 there was room for one graph only. */
    }
    return rest[0] == '/' && rest[1] ? rest + 1 : NULL;
}

/* Whether the graph was saved as it is after emitting, when its handles are instruction ids. There are two
 * signs: the nodes that memory planning adds, and a delegate call with handle 0, since debug handles begin
 * at 1. */
static bool is_final_graph(const ets_graph *graph) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const ets_node *node = graph->nodes.items[i];
        if (ets_ends_with(node->target, "memory.alloc") || ets_ends_with(node->target, "memory.view") ||
            (node->backend && node->has_handle && node->handle == 0)) {
            return true;
        }
    }
    return false;
}

static void index_node(ets_arena *arena, ets_etrecord_method *method, uint32_t handle, const ets_node *node) {
    uint32_t number = ets_keys_add(arena, &method->handles, &handle, sizeof handle);
    if (number == method->nodes_by_handle.count) {
        ETS_PUSH(arena, method->nodes_by_handle, (ets_nodes){0});
    }
    ETS_PUSH(arena, method->nodes_by_handle.items[number], node);
}

static void index_wrapper(ets_arena *arena, ets_etrecord_method *method, const ets_node *node) {
    const char *name = strchr(node->op_type, '.') ? strchr(node->op_type, '.') + 1 : node->op_type;
    uint32_t number = ets_keys_add(arena, &method->wrapped_operators, name, strcspn(name, "."));
    if (number == method->wrappers_by_operator.count) {
        ETS_PUSH(arena, method->wrappers_by_operator, (ets_nodes){0});
    }
    ETS_PUSH(arena, method->wrappers_by_operator.items[number], node);
}

static void index_edge_graph(ets_arena *arena, ets_etrecord_method *method, const ets_graph *graph) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const ets_node *node = graph->nodes.items[i];
        if (node->handle) {
            index_node(arena, method, node->handle, node);
        }
        if (node->is_wrapper) {
            index_wrapper(arena, method, node);
        }
        for (size_t j = 0; j < node->subgraphs.count; j++) {
            index_edge_graph(arena, method, node->subgraphs.items[j]);
        }
    }
}

/* A branch numbers its instructions from 0 again, and a lowered module keeps its old handles, so neither
 * can be found by its own numbers here. */
static void index_final_graph(ets_arena *arena, ets_etrecord_method *method) {
    for (size_t i = 0; i < method->graph->nodes.count; i++) {
        const ets_node *node = method->graph->nodes.items[i];
        if (!node->has_handle || ets_ends_with(node->target, "memory.view") ||
            !ets_etrecord_instruction_at(method, (int32_t)node->handle)) {
            continue;
        }
        if (node->backend && node->subgraphs.count) {
            ets_nodes lowered = node->subgraphs.items[0]->nodes;
            for (size_t j = 0; j < lowered.count; j++) {
                index_node(arena, method, node->handle, lowered.items[j]);
            }
        } else if (!node->subgraphs.count) {
            index_node(arena, method, node->handle, node);
        }
    }
}

/* An export with transform passes also stores the graph after them, and the maps' handles are that graph's.
 * XNNPACK's passes keep every handle, so there the graph before them serves, and is closer to the model. */
static const ets_zip_entry *find_transformed_graph(const reader *in, const ets_etrecord_method *method) {
    for (size_t i = 0; i < method->instructions.count; i++) {
        const char *backend = method->instructions.items[i].backend;
        if (backend && strcmp(backend, "XnnpackBackend") != 0) {
            const ets_zip_entry *entry =
                find_entry(in, ets_format(in->arena, "%s/%s", TRANSFORMED_GRAPH, method->name));
            bool may_be_forward = !entry && in->etrecord->methods.count == 1;
            return may_be_forward ? find_entry(in, ets_format(in->arena, "%s/forward", TRANSFORMED_GRAPH))
                                  : entry;
        }
    }
    return NULL;
}

static ets_status read_graph(reader *in, const ets_zip_entry *entry, ets_etrecord_method *method) {
    const ets_zip_entry *transformed = find_transformed_graph(in, method);
    method->is_transformed = transformed != NULL;
    entry = transformed ? transformed : entry;
    ets_json_reader json;
    ETS_TRY(open_json(in, entry, &json));
    method->graph = ets_read_exported_program(&json, &in->pool);
    ETS_TRY(close_json(in, entry, &json));
    method->handles_are_instructions = is_final_graph(method->graph);
    if (method->handles_are_instructions) {
        index_final_graph(in->arena, method);
    } else {
        index_edge_graph(in->arena, method, method->graph);
    }
    return ETS_OK;
}

static ets_status read_methods(reader *in) {
    ETS_LIST(const ets_zip_entry *) graphs = {0};
    for (size_t i = 0; i < in->zip.entries.count; i++) {
        if (method_of_graph(in, in->zip.entries.items[i].name)) {
            ETS_PUSH(in->pool.scratch, graphs, &in->zip.entries.items[i]);
        }
    }
    if (!graphs.count || !find_entry(in, "debug_handle_map")) {
        ETS_WARN(in->source,
                 "%s: incomplete ETRecord with no %s, as when a save fails part-way; it gives no "
                 "labels, so save it again",
                 in->source->name, graphs.count ? "debug handle map" : "edge graph");
        return ETS_OK;
    }
    ETS_TRY(read_maps(in));
    /* A lone method's graph is stored as "forward", whatever the maps call it. */
    if (graphs.count == 1 && in->etrecord->methods.count == 1) {
        return read_graph(in, graphs.items[0], &in->etrecord->methods.items[0]);
    }
    for (size_t i = 0; i < graphs.count; i++) {
        ets_etrecord_method *method = method_named(in, method_of_graph(in, graphs.items[i]->name));
        if (!method->graph) {
            ETS_TRY(read_graph(in, graphs.items[i], method));
        }
    }
    return ETS_OK;
}

static ets_status refuse_other_zip(const reader *in) {
    enum {
        MOST_NAMES = 3
    };
    const char *names[MOST_NAMES];
    size_t count = in->zip.entries.count;
    size_t shown = ETS_MIN(count, (size_t)MOST_NAMES);
    for (size_t i = 0; i < shown; i++) {
        names[i] = ets_format(in->arena, "%.60s", in->zip.entries.items[i].name);
    }
    const char *advice = "if it holds a trace or a model, unpack it first";
    if (count && ets_ends_with(in->zip.entries.items[0].name, ".npy")) {
        advice = "only `etscope run --input` takes NumPy arrays";
    }
    return ets_fail(in->source->error, ETS_UNSUPPORTED,
                    "%s: a zip file, but not an ETRecord: it has %s%s, and no entry %s; %s", in->source->name,
                    count ? ets_join(in->arena, names, shown, ", ") : "nothing",
                    count > shown ? ets_format(in->arena, " and %zu more", count - shown) : "", MARKER,
                    advice);
}

ets_status ets_read_etrecord(const ets_source *source, ets_etrecord *etrecord) {
    *etrecord = (ets_etrecord){.file = source->name};
    reader in = {.source = source, .arena = source->arena, .etrecord = etrecord};
    ETS_TRY(ets_read_zip(source, &in.zip));
    in.folder = find_folder(&in);
    if (!in.folder) {
        return refuse_other_zip(&in);
    }
    const ets_zip_entry *outputs = find_entry(&in, "reference_outputs");
    if (outputs) {
        ETS_TRY(ets_zip_content(&in.zip, outputs, &etrecord->reference_outputs));
    }
    in.pool = (ets_stack_pool){.arena = in.arena, .scratch = ets_arena_open_child(in.arena)};
    ets_status status = read_methods(&in);
    ets_arena_close(in.pool.scratch);
    return status;
}

const ets_etrecord_instruction *ets_etrecord_instruction_at(const ets_etrecord_method *method, int32_t id) {
    if (!method || !method->instructions.count) {
        return NULL;
    }
    ets_etrecord_instruction wanted = {.id = id};
    return bsearch(&wanted, method->instructions.items, method->instructions.count, sizeof wanted,
                   compare_ids);
}

ets_nodes ets_etrecord_nodes(const ets_etrecord_method *method, uint32_t handle) {
    uint32_t number = method ? ets_keys_find(&method->handles, &handle, sizeof handle) : ETS_NONE;
    return number == ETS_NONE ? (ets_nodes){0} : method->nodes_by_handle.items[number];
}

ets_nodes ets_etrecord_wrappers(const ets_etrecord_method *method, const char *name) {
    uint32_t number = method ? ets_keys_find_text(&method->wrapped_operators, name) : ETS_NONE;
    return number == ETS_NONE ? (ets_nodes){0} : method->wrappers_by_operator.items[number];
}
