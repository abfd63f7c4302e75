/* Old schemas list every member of a union, the unused ones as null, so a null member is an absent one.
 * Members and argument kinds that we do not know are skipped. */
#include "formats/etrecord/etrecord_graph.h"

/* One graph being read. Tensor names are local to it. */
typedef struct scope {
    ets_json_reader *json;
    ets_stack_pool *pool;
    ets_arena *arena;
    uint32_t lowering_depth;
    ets_graph *graph;
    ets_keys tensor_names;
    ETS_LIST(ets_graph_tensor *) tensors; /* Numbered as `tensor_names`. */
} scope;

static const char DELEGATE_CALL[] = "torch.ops.higher_order.executorch_call_delegate";

static void read_graph(scope *in);
static void read_program(scope *in);

static scope new_scope(ets_json_reader *json, ets_stack_pool *pool, uint32_t lowering_depth) {
    return (scope){.json = json,
                   .pool = pool,
                   .arena = pool->arena,
                   .lowering_depth = lowering_depth,
                   .graph = ETS_NEW(pool->arena, ets_graph, 1)};
}

static ets_graph_tensor *tensor_named(scope *in, ets_json_text name) {
    uint32_t number = ets_keys_add(in->pool->scratch, &in->tensor_names, name.data, name.size);
    if (number == in->tensors.count) {
        ets_graph_tensor *tensor = ETS_NEW(in->arena, ets_graph_tensor, 1);
        *tensor = (ets_graph_tensor){.name = ets_json_decode(in->arena, name), .shape.type = ETS_NO_TYPE};
        ETS_PUSH(in->pool->scratch, in->tensors, tensor);
    }
    return in->tensors.items[number];
}

/* The serializer numbers types in its own way. */
static int16_t read_scalar_type(ets_json_reader *json) {
    static const int16_t types[] = {
        ETS_NO_TYPE, ETS_UINT8,    ETS_INT8,    ETS_INT16,       ETS_INT32,        ETS_INT64,
        ETS_FLOAT16, ETS_FLOAT32,  ETS_FLOAT64, ETS_COMPLEX32,   ETS_COMPLEX64,    ETS_COMPLEX128,
        ETS_BOOL,    ETS_BFLOAT16, ETS_UINT16,  ETS_FLOAT8_E5M2, ETS_FLOAT8_E4M3FN};
    int64_t stored = ets_json_read_integer(json);
    return types[stored >= 0 && stored < (int64_t)ETS_COUNT(types) ? stored : 0];
}

/* Reads a tensor, a list of them, or a union that may hold one, as far down as its "name". */
static void read_tensors(scope *in, ets_node_argument *argument) {
    ets_json_reader *json = in->json;
    ets_json_text key;
    switch (ets_json_peek(json)) {
    case ETS_JSON_ARRAY:
        for (ets_json_enter_array(json); ets_json_next_element(json);) {
            read_tensors(in, argument);
        }
        break;
    case ETS_JSON_OBJECT:
        for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
            if (ets_json_text_is(key, "as_tensor")) {
                read_tensors(in, argument);
            } else if (ets_json_text_is(key, "name")) {
                ets_graph_tensor *tensor = tensor_named(in, ets_json_read_text(json));
                ETS_PUSH(in->arena, argument->tensors, tensor);
            } else {
                ets_json_skip(json);
            }
        }
        break;
    case ETS_JSON_STRING: { /* In old schemas, an optional tensor was its bare name. */
        ets_graph_tensor *tensor = tensor_named(in, ets_json_read_text(json));
        ETS_PUSH(in->arena, argument->tensors, tensor);
        break;
    }
    default:
        ets_json_skip(json);
    }
}

/* Reads numbers, bools or symbolic integers, alone or in a list. False if one is known only by name. */
static bool read_numbers(scope *in, ets_node_argument *argument) {
    ets_json_reader *json = in->json;
    ets_json_text key;
    bool are_known = true;
    switch (ets_json_peek(json)) {
    case ETS_JSON_ARRAY:
        for (ets_json_enter_array(json); ets_json_next_element(json);) {
            are_known &= read_numbers(in, argument);
        }
        return are_known;
    case ETS_JSON_OBJECT:
        for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
            are_known &= read_numbers(in, argument);
        }
        return are_known;
    case ETS_JSON_NUMBER:
        ETS_PUSH(in->arena, argument->numbers, ets_json_read_number(json));
        return true;
    case ETS_JSON_BOOL:
        ETS_PUSH(in->arena, argument->numbers, ets_json_read_bool(json));
        return true;
    default:
        ets_json_skip(json);
        return false;
    }
}

/* Decodes one member of the JSON that a string holds, given how it and the next member begin. The rest of
 * a lowered module is its weights, several times over, which are not worth a copy. */
static ets_json_reader embedded_member(scope *in, ets_json_text text, const char *key, const char *next_key) {
    const char *start = memmem(text.data, text.size, key, strlen(key));
    if (!start) {
        return ets_json_reader_over((ets_bytes){0});
    }
    start += strlen(key);
    size_t size = (size_t)(text.data + text.size - start);
    const char *end = memmem(start, size, next_key, strlen(next_key));
    const char *member =
        ets_json_decode(in->pool->scratch, (ets_json_text){start, end ? (size_t)(end - start) : size});
    return ets_json_reader_over((ets_bytes){(const uint8_t *)member, strlen(member)});
}

static void read_lowered_module(scope *in, ets_node *node, ets_json_text module) {
    ets_json_reader json = embedded_member(in, module, "\\\"backend_id\\\":", "\\\"processed_bytes\\\":");
    node->backend = ets_json_read_string(&json, in->arena);
    if (!json.fault && in->lowering_depth < ETS_MAX_LOWERING_DEPTH) {
        json = embedded_member(in, module, "\\\"original_module\\\":", "\\\"original_state_dict\\\":");
        scope lowered = new_scope(&json, in->pool, in->lowering_depth + 1);
        read_program(&lowered);
        ETS_PUSH(in->arena, node->subgraphs, lowered.graph);
    }
    if (json.fault) {
        ets_json_reject(in->json, "a delegate call's lowered module is unreadable");
    }
}

static void read_subgraph(scope *in, ets_node *node) {
    for (ets_json_enter_object(in->json); ets_json_next_member_named(in->json, "graph");) {
        scope inner = new_scope(in->json, in->pool, in->lowering_depth);
        read_graph(&inner);
        ETS_PUSH(in->arena, node->subgraphs, inner.graph);
    }
}

static bool is_one_of(ets_json_text key, const char *const *names) {
    while (*names && !ets_json_text_is(key, *names)) {
        names++;
    }
    return *names;
}

/* `node` is NULL unless the argument is one of its inputs. */
static void read_argument(scope *in, ets_node *node, ets_node_argument *argument) {
    static const char *const tensor_kinds[] = {"as_tensor", "as_tensors", "as_optional_tensors", NULL};
    static const char *const number_kinds[] = {"as_int",      "as_ints",      "as_float",   "as_floats",
                                               "as_bool",     "as_bools",     "as_sym_int", "as_sym_ints",
                                               "as_sym_bool", "as_sym_bools", NULL};
    ets_json_reader *json = in->json;
    ets_json_text kind;
    for (ets_json_enter_object(json); ets_json_next_present_member(json, &kind);) {
        if (is_one_of(kind, tensor_kinds)) {
            read_tensors(in, argument);
        } else if (is_one_of(kind, number_kinds)) {
            if (!read_numbers(in, argument)) {
                argument->numbers.count = 0;
            }
        } else if (ets_json_text_is(kind, "as_scalar_type")) {
            ETS_PUSH(in->arena, argument->numbers, read_scalar_type(json));
        } else if (node && ets_json_text_is(kind, "as_graph")) {
            read_subgraph(in, node);
        } else if (node && !node->arguments.count && ets_json_text_is(kind, "as_string") &&
                   ets_same_text(node->target, DELEGATE_CALL)) {
            read_lowered_module(in, node, ets_json_read_text(json));
        } else {
            ets_json_skip(json);
        }
    }
}

static ets_graph_tensors read_tensor_arguments(scope *in) {
    ets_node_argument all = {0};
    for (ets_json_enter_array(in->json); ets_json_next_element(in->json);) {
        read_argument(in, NULL, &all);
    }
    return all.tensors;
}

static void read_inputs(scope *in, ets_node *node) {
    ets_json_reader *json = in->json;
    for (ets_json_enter_array(json); ets_json_next_element(json);) {
        ets_node_argument argument = {.name = ""};
        ets_json_text key;
        for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
            if (ets_json_text_is(key, "name")) {
                argument.name = ets_json_read_string(json, in->arena);
            } else if (ets_json_text_is(key, "arg")) {
                read_argument(in, node, &argument);
            } else {
                ets_json_skip(json);
            }
        }
        ETS_PUSH(in->arena, node->arguments, argument);
    }
}

static void read_metadata(scope *in, ets_node *node) {
    ets_json_reader *json = in->json;
    ets_json_text key;
    for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
        if (ets_json_text_is(key, "debug_handle")) {
            ets_json_text handle = ets_json_read_text(json);
            node->has_handle = !ets_json_text_is(handle, "None");
            node->handle = node->has_handle ? (uint32_t)ets_json_text_to_index(json, handle) : 0;
        } else if (ets_json_text_is(key, "stack_trace")) {
            node->stack = ets_pool_stack(in->pool, ets_json_read_text(json));
        } else if (ets_json_text_is(key, "nn_module_stack")) {
            node->modules = ets_pool_module_stack(in->pool, ets_json_read_text(json));
        } else {
            ets_json_skip(json);
        }
    }
}

static const char *op_type_of(const char *target) {
    static const struct {
        const char *prefix;
        int dropped_components;
    } spellings[] = {{"executorch.exir.dialects.", 5}, {"torch.ops.", 3}, {"_operator.", 1}};
    for (size_t i = 0; i < ETS_COUNT(spellings); i++) {
        if (ets_starts_with(target, spellings[i].prefix)) {
            for (int left = spellings[i].dropped_components; left && strchr(target, '.'); left--) {
                target = strchr(target, '.') + 1;
            }
            break;
        }
    }
    return target;
}

static const ets_node *read_node(scope *in) {
    ets_json_reader *json = in->json;
    ets_node *node = ETS_NEW(in->arena, ets_node, 1);
    node->target = "";
    ets_json_text key;
    for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
        if (ets_json_text_is(key, "name")) {
            node->name = ets_json_read_string(json, in->arena);
        } else if (ets_json_text_is(key, "target")) {
            node->target = ets_json_read_string(json, in->arena);
        } else if (ets_json_text_is(key, "inputs")) {
            read_inputs(in, node);
        } else if (ets_json_text_is(key, "outputs")) {
            node->outputs = read_tensor_arguments(in);
        } else if (ets_json_text_is(key, "metadata")) {
            read_metadata(in, node);
        } else {
            ets_json_skip(json);
        }
    }
    for (size_t i = 0; i < node->outputs.count; i++) {
        ((ets_graph_tensor *)node->outputs.items[i])->producer = node; /* Ours until the graph is read. */
    }
    node->op_type = op_type_of(node->target);
    if (!node->name) { /* Before ExecuTorch 1.0. */
        node->name = node->outputs.count ? node->outputs.items[0]->name : node->op_type;
    }
    return node;
}

/* A size is an integer, or an expression that may have a hint. With no hint it reads as -1. */
static int64_t read_size(ets_json_reader *json, ets_shape *shape) {
    if (ets_json_peek(json) == ETS_JSON_NUMBER) {
        return ets_json_read_integer(json);
    }
    int64_t size = -1;
    ets_json_text key;
    for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
        bool is_expression = ets_json_text_is(key, "as_expr");
        if (is_expression || ets_json_text_is(key, "as_int") || ets_json_text_is(key, "hint")) {
            shape->dynamic |= is_expression;
            size = read_size(json, shape);
        } else {
            ets_json_skip(json);
        }
    }
    return size;
}

static void read_shape(scope *in, ets_shape *shape) {
    ets_json_reader *json = in->json;
    ets_json_text key;
    for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
        if (ets_json_text_is(key, "meta")) { /* The 2023 schema's wrapper. */
            read_shape(in, shape);
        } else if (ets_json_text_is(key, "dtype")) {
            shape->type = read_scalar_type(json);
        } else if (ets_json_text_is(key, "sizes")) {
            ETS_LIST(int64_t) sizes = {0};
            ETS_RESERVE(in->arena, sizes, 4);
            for (ets_json_enter_array(json); ets_json_next_element(json);) {
                ETS_PUSH(in->arena, sizes, read_size(json, shape));
            }
            shape->sizes = sizes.items;
            shape->rank = (uint32_t)sizes.count;
        } else {
            ets_json_skip(json);
        }
    }
}

static void read_graph(scope *in) {
    ets_json_reader *json = in->json;
    ets_json_text key;
    for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
        if (ets_json_text_is(key, "inputs")) {
            in->graph->inputs = read_tensor_arguments(in);
        } else if (ets_json_text_is(key, "outputs")) {
            in->graph->outputs = read_tensor_arguments(in);
        } else if (ets_json_text_is(key, "nodes")) {
            for (ets_json_enter_array(json); ets_json_next_element(json);) {
                const ets_node *node = read_node(in);
                ETS_PUSH(in->arena, in->graph->nodes, node);
            }
        } else if (ets_json_text_is(key, "tensor_values")) {
            for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
                read_shape(in, &tensor_named(in, key)->shape);
            }
        } else {
            ets_json_skip(json);
        }
    }
}

static void read_input_spec(scope *in) {
    static const char *const constant_kinds[] = {"parameter", "buffer", "tensor_constant", NULL};
    ets_json_reader *json = in->json;
    ets_json_text kind;
    for (ets_json_enter_object(json); ets_json_next_present_member(json, &kind);) {
        if (!is_one_of(kind, constant_kinds)) {
            ets_json_skip(json);
            continue;
        }
        for (ets_json_enter_object(json); ets_json_next_member_named(json, "arg");) {
            for (ets_json_enter_object(json); ets_json_next_member_named(json, "name");) {
                tensor_named(in, ets_json_read_text(json))->is_constant = true;
            }
        }
    }
}

static void read_signature(scope *in) {
    for (ets_json_enter_object(in->json); ets_json_next_member_named(in->json, "input_specs");) {
        for (ets_json_enter_array(in->json); ets_json_next_element(in->json);) {
            read_input_spec(in);
        }
    }
}

static void read_program(scope *in) {
    ets_json_reader *json = in->json;
    ets_json_text key;
    bool has_graph = false;
    for (ets_json_enter_object(json); ets_json_next_member_named(json, "graph_module");) {
        for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
            if (ets_json_text_is(key, "graph")) {
                read_graph(in);
                has_graph = true;
            } else if (ets_json_text_is(key, "signature")) {
                read_signature(in);
            } else {
                ets_json_skip(json);
            }
        }
    }
    if (!has_graph) {
        ets_json_reject(json, "there is no graph");
    }
}

const ets_graph *ets_read_exported_program(ets_json_reader *json, ets_stack_pool *pool) {
    scope top = new_scope(json, pool, 0);
    read_program(&top);
    return top.graph;
}
