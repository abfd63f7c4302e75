#include "analysis/backends/vulkan/shader.h"
#include "formats/containers/json_reader.h"

/* The runtime prints a double with C++'s <<, so an argument may be a bare -inf or nan, which JSON lacks.
 * Nothing here needs the value, so it is overwritten with a zero. */
static ets_bytes without_bare_words(ets_arena *arena, const char *name) {
    static const char key[] = "\"value\": ";
    char *text = ets_copy_text(arena, name, strlen(name));
    for (char *at = text; (at = strstr(at, key));) {
        at += strlen(key);
        size_t size = strspn(at, "-infa");
        if (size >= strlen("inf") && strchr(",}", at[size])) {
            memset(at, ' ', size);
            *at = '0';
        }
    }
    return (ets_bytes){(const uint8_t *)text, strlen(text)};
}

static ets_shape read_sizes(ets_arena *arena, ets_json_reader *reader) {
    ETS_LIST(int64_t) sizes = {0};
    for (ets_json_enter_array(reader); ets_json_next_element(reader);) {
        ETS_PUSH(arena, sizes, ets_json_read_integer(reader));
    }
    if (sizes.count > ETS_MAX_RANK) {
        ets_json_reject(reader, "a tensor has too many dimensions");
    }
    return (ets_shape){.sizes = sizes.items, .rank = (uint32_t)sizes.count, .type = ETS_NO_TYPE};
}

/* The runtime prints an argument's type first. Any but a tensor or a list of values gets no `values`. */
static ets_vulkan_argument read_argument(ets_arena *arena, ets_json_reader *reader) {
    ets_vulkan_argument argument = {0};
    uint32_t id = ETS_NONE;
    bool is_value_list = false;
    ets_json_text key;
    for (ets_json_enter_object(reader); ets_json_next_member(reader, &key);) {
        if (ets_json_text_is(key, "type")) {
            is_value_list = ets_json_text_is(ets_json_read_text(reader), "VALUELIST");
        } else if (ets_json_text_is(key, "value_ref")) {
            id = (uint32_t)ets_json_read_integer(reader);
        } else if (ets_json_text_is(key, "sizes")) {
            argument.is_tensor = true;
            argument.shape = read_sizes(arena, reader);
        } else if (is_value_list && ets_json_text_is(key, "values")) {
            for (ets_json_enter_array(reader); ets_json_next_element(reader);) {
                ETS_PUSH(arena, argument.values, (uint32_t)ets_json_read_integer(reader));
            }
        } else {
            ets_json_skip(reader);
        }
    }
    if (argument.is_tensor) {
        ETS_PUSH(arena, argument.values, id);
    }
    return argument;
}

static void read_arguments(ets_arena *arena, ets_json_reader *reader, ets_vulkan_operator *op) {
    ets_vulkan_argument argument = {0};
    for (ets_json_enter_array(reader); ets_json_next_element(reader);) {
        argument = read_argument(arena, reader);
        if (argument.values.count > 0) {
            ETS_PUSH(arena, op->arguments, argument);
        }
    }
    op->result = argument.is_tensor ? &ETS_LAST(op->arguments).shape : NULL;
}

static ets_vulkan_operator read_operator(ets_arena *arena, ets_json_reader *reader) {
    ets_vulkan_operator op = {.node_id = -1};
    ets_json_text key;
    for (ets_json_enter_object(reader); ets_json_next_member(reader, &key);) {
        if (ets_json_text_is(key, "name")) {
            op.name = ets_json_read_string(reader, arena);
        } else if (ets_json_text_is(key, "delegate_node_id")) {
            op.node_id = ets_json_read_integer(reader);
        } else if (ets_json_text_is(key, "args")) {
            read_arguments(arena, reader, &op);
        } else {
            ets_json_skip(reader);
        }
    }
    return op;
}

bool ets_read_shader_name(ets_arena *arena, const char *name, ets_shader *shader) {
    *shader = (ets_shader){.op.node_id = -1, .operator_id = -1};
    ets_json_reader reader = ets_json_reader_over(without_bare_words(arena, name));
    ets_json_text key;
    for (ets_json_enter_object(&reader); ets_json_next_member(&reader, &key);) {
        if (ets_json_text_is(key, "operator")) {
            shader->op = read_operator(arena, &reader);
        } else if (ets_json_text_is(key, "kernel_name")) {
            shader->kernel = ets_json_read_string(&reader, arena);
        } else if (ets_json_text_is(key, "operator_id")) {
            int64_t id = ets_json_read_integer(&reader);
            shader->operator_id = id >= 0 && id <= INT32_MAX ? id : -1;
        } else {
            ets_json_skip(&reader);
        }
    }
    return ets_json_finish(&reader) && shader->kernel;
}
