/* Old schemas list every member of a union, the unused ones as null, so a null member is an absent one.
 * Members and argument kinds that we do not know are skipped. */
#include "formats/etrecord/etrecord_graph.h"

#include "formats/etrecord/etrecord_sizes.h"

/* One graph being read. Tensor names are local to it. */
typedef struct scope {
    ets_json_reader *json;
    ets_stack_pool *pool;
    ets_size_pool *sizes;
    ets_arena *arena;
    uint32_t lowering_depth;
    ets_graph *graph;
    ets_keys tensor_names;
    ETS_LIST(ets_graph_tensor *) tensors; /* Numbered as `tensor_names`. */
    ets_keys integer_names;
    ETS_LIST(ets_graph_integer *) integers; /* Numbered as `integer_names`. */
    ets_graph_tensors all_inputs;           /* With NULL for one that is not a tensor. */
    ets_keys mutated_buffers;               /* By qualified name. */
} scope;

static const char DELEGATE_CALL[] = "torch.ops.higher_order.executorch_call_delegate";

static void read_graph(scope *in);
static void read_program(scope *in);

static scope new_scope(ets_json_reader *json, ets_stack_pool *pool, ets_size_pool *sizes,
                       uint32_t lowering_depth) {
    ets_graph *graph = ETS_NEW(pool->arena, ets_graph, 1);
    graph->symbols = sizes->symbols;
    return (scope){json, pool, sizes, pool->arena, lowering_depth, graph};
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

static ets_graph_integer *integer_named(scope *in, ets_json_text name) {
    uint32_t number = ets_keys_add(in->pool->scratch, &in->integer_names, name.data, name.size);
    if (number == in->integers.count) {
        ETS_PUSH(in->pool->scratch, in->integers, ETS_NEW(in->arena, ets_graph_integer, 1));
    }
    return in->integers.items[number];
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
        argument->integer = NULL;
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
    case ETS_JSON_STRING:
        argument->integer = integer_named(in, ets_json_read_text(json));
        return false;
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
        scope lowered = new_scope(&json, in->pool, in->sizes, in->lowering_depth + 1);
        read_program(&lowered);
        ETS_PUSH(in->arena, node->subgraphs, lowered.graph);
    }
    if (json.fault) {
        ets_json_reject(in->json, "a delegate call's lowered module is unreadable");
    }
}

static void read_subgraph(scope *in, ets_node *node) {
    for (ets_json_enter_object(in->json); ets_json_next_member_named(in->json, "graph");) {
        scope inner = new_scope(in->json, in->pool, in->sizes, in->lowering_depth);
        read_graph(&inner);
        ETS_PUSH(in->arena, node->subgraphs, inner.graph);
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

/* "torch.ops.llama.update_cache.default" becomes "llama.update_cache.default", as for an edge operator. */
static void read_wrapped_operator(scope *in, ets_node *node) {
    static const char prefix[] = "torch.ops.";
    const char *name = ets_json_read_string(in->json, in->arena);
    node->op_type = ets_starts_with(name, prefix) ? name + strlen(prefix) : op_type_of(name);
    node->is_wrapper = true;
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
            ETS_PUSH(in->arena, argument->numbers, ets_read_scalar_type(json));
        } else if (node && ets_json_text_is(kind, "as_operator") &&
                   strstr(node->target, "auto_functionalized")) {
            read_wrapped_operator(in, node);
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

/* Reads a list of arguments as if it were one. */
static ets_node_argument read_outputs(scope *in) {
    ets_node_argument all = {0};
    for (ets_json_enter_array(in->json); ets_json_next_element(in->json);) {
        read_argument(in, NULL, &all);
    }
    return all;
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
            ets_node_argument outputs = read_outputs(in);
            node->outputs = outputs.tensors;
            node->integer = outputs.integer;
        } else if (ets_json_text_is(key, "metadata")) {
            read_metadata(in, node);
        } else {
            ets_json_skip(json);
        }
    }
    for (size_t i = 0; i < node->outputs.count; i++) {
        ((ets_graph_tensor *)node->outputs.items[i])->producer = node; /* The reader still owns the tensor. */
    }
    node->op_type = node->is_wrapper ? node->op_type : op_type_of(node->target);
    if (!node->name) { /* Before ExecuTorch 1.0. */
        node->name = node->outputs.count ? node->outputs.items[0]->name : node->op_type;
    }
    return node;
}

static void read_graph_inputs(scope *in) {
    for (ets_json_enter_array(in->json); ets_json_next_element(in->json);) {
        ets_node_argument input = {0};
        read_argument(in, NULL, &input);
        ETS_APPEND(in->arena, in->graph->inputs, input.tensors);
        ETS_PUSH(in->pool->scratch, in->all_inputs, input.tensors.count ? input.tensors.items[0] : NULL);
    }
}

static void read_graph(scope *in) {
    ets_json_reader *json = in->json;
    ets_json_text key;
    for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
        if (ets_json_text_is(key, "inputs")) {
            read_graph_inputs(in);
        } else if (ets_json_text_is(key, "outputs")) {
            in->graph->outputs = read_outputs(in).tensors;
        } else if (ets_json_text_is(key, "nodes")) {
            for (ets_json_enter_array(json); ets_json_next_element(json);) {
                const ets_node *node = read_node(in);
                ETS_PUSH(in->arena, in->graph->nodes, node);
            }
        } else if (ets_json_text_is(key, "tensor_values")) {
            for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
                ets_read_tensor_value(json, in->sizes, &tensor_named(in, key)->shape);
            }
        } else if (ets_json_text_is(key, "sym_int_values")) {
            for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
                integer_named(in, key)->formula = ets_read_integer_value(json, in->sizes);
            }
        } else {
            ets_json_skip(json);
        }
    }
}

static void read_constant_spec(scope *in, bool is_parameter) {
    static const char *const name_keys[] = {"parameter_name", "buffer_name", "tensor_constant_name", NULL};
    ets_json_reader *json = in->json;
    ets_graph_tensor *tensor = NULL;
    const char *qualified_name = NULL;
    ets_json_text key;
    for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
        if (ets_json_text_is(key, "arg")) {
            for (ets_json_enter_object(json); ets_json_next_member_named(json, "name");) {
                tensor = tensor_named(in, ets_json_read_text(json));
            }
        } else if (is_one_of(key, name_keys)) {
            qualified_name = ets_json_read_string(json, in->arena);
        } else {
            ets_json_skip(json);
        }
    }
    if (tensor) {
        tensor->is_constant = true;
        tensor->is_parameter = is_parameter;
        tensor->qualified_name = qualified_name;
    }
}

static void read_input_spec(scope *in) {
    static const char *const constant_kinds[] = {"parameter", "buffer", "tensor_constant", NULL};
    ets_json_text kind;
    for (ets_json_enter_object(in->json); ets_json_next_present_member(in->json, &kind);) {
        if (is_one_of(kind, constant_kinds)) {
            read_constant_spec(in, ets_json_text_is(kind, "parameter"));
        } else {
            ets_json_skip(in->json);
        }
    }
}

static void read_output_spec(scope *in) {
    ets_json_reader *json = in->json;
    for (ets_json_enter_object(json); ets_json_next_member_named(json, "buffer_mutation");) {
        for (ets_json_enter_object(json); ets_json_next_member_named(json, "buffer_name");) {
            ets_keys_add_text(in->pool->scratch, &in->mutated_buffers,
                              ets_json_read_string(json, in->pool->scratch));
        }
    }
}

static void read_signature(scope *in) {
    ets_json_text key;
    for (ets_json_enter_object(in->json); ets_json_next_present_member(in->json, &key);) {
        bool are_inputs = ets_json_text_is(key, "input_specs");
        if (are_inputs || ets_json_text_is(key, "output_specs")) {
            for (ets_json_enter_array(in->json); ets_json_next_element(in->json);) {
                (are_inputs ? read_input_spec : read_output_spec)(in);
            }
        } else {
            ets_json_skip(in->json);
        }
    }
}

/* Needs both the graph and its signature, which may come in either order. */
static void classify_inputs(scope *in) {
    for (size_t i = 0; i < in->all_inputs.count; i++) {
        ets_graph_tensor *input = (ets_graph_tensor *)in->all_inputs.items[i];
        if (!input || !input->is_constant) {
            ETS_PUSH(in->arena, in->graph->user_inputs, input);
        } else if (input->qualified_name) {
            input->is_mutated = ets_keys_find_text(&in->mutated_buffers, input->qualified_name) != ETS_NONE;
        }
    }
}

/* Returns whether it has a graph. */
static bool read_graph_module(scope *in) {
    ets_json_text key;
    bool has_graph = false;
    for (ets_json_enter_object(in->json); ets_json_next_present_member(in->json, &key);) {
        if (ets_json_text_is(key, "graph")) {
            read_graph(in);
            has_graph = true;
        } else if (ets_json_text_is(key, "signature")) {
            read_signature(in);
        } else {
            ets_json_skip(in->json);
        }
    }
    return has_graph;
}

static void read_program(scope *in) {
    ets_json_reader *json = in->json;
    ets_json_text key;
    bool has_graph = false;
    for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
        if (ets_json_text_is(key, "graph_module")) {
            has_graph |= read_graph_module(in);
        } else if (ets_json_text_is(key, "range_constraints")) {
            ets_read_ranges(json, in->sizes);
        } else {
            ets_json_skip(json);
        }
    }
    if (!has_graph) {
        ets_json_reject(json, "there is no graph");
    }
    classify_inputs(in);
}

const ets_graph *ets_read_exported_program(ets_json_reader *json, ets_stack_pool *pool) {
    ets_size_pool sizes = {pool->arena, pool->scratch, ETS_NEW(pool->arena, ets_symbols, 1)};
    scope top = new_scope(json, pool, &sizes, 0);
    read_program(&top);
    ets_finish_sizes(&sizes);
    return top.graph;
}
