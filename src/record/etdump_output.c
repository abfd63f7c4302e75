#include "record/etdump_output.h"

#define VALUE_VTABLES(...) {{18, 16, 4, __VA_ARGS__, 0}, {20, 16, 4, __VA_ARGS__, 12}}

const ets_vtables ets_dump_vtables = {
    .one_word = {6, 8, 4},
    .second_word = {8, 8, 0, 4},
    .third_word = {10, 8, 0, 0, 4},
    .one_long = {6, 16, 8},
    /* name, bundled_input_index, allocators, events */
    .run = {{{12, 20, 4, 8, 0, 0}, {12, 20, 4, 8, 0, 16}}, {{12, 20, 4, 8, 12, 0}, {12, 20, 4, 8, 12, 16}}},
    /* name, chain_index, instruction_id, id_int, id_str, metadata, start_time, end_time */
    .span = {{20, 32, 0, 8, 12, 0, 0, 0, 16, 24}, {20, 32, 4, 8, 12, 0, 0, 0, 16, 24}},
    .delegate = {{{20, 32, 0, 0, 12, 4, 0, 8, 16, 24}, {20, 36, 0, 8, 12, 4, 0, 32, 16, 24}},
                 {{20, 32, 0, 0, 12, 0, 4, 8, 16, 24}, {20, 36, 0, 8, 12, 0, 4, 32, 16, 24}}},
    /* allocator_id, allocation_size */
    .allocation = {8, 16, 4, 8},
#if ETS_DUMPS_VALUES
    /* chain_index, instruction_id, debug_entry, id_int, id_str */
    .debug = {{10, 24, 8, 4, 16}, {12, 24, 8, 4, 16, 20}, {14, 24, 8, 4, 16, 0, 20}},
    /* val; then tensor, tensor_list, int_value, float_value, double_value, bool_value; then output */
    .value = {VALUE_VTABLES(0, 0, 8, 0, 0, 0), VALUE_VTABLES(0, 0, 0, 0, 0, 8),
              VALUE_VTABLES(0, 0, 0, 8, 0, 0), VALUE_VTABLES(0, 0, 0, 0, 8, 0),
              VALUE_VTABLES(8, 0, 0, 0, 0, 0), VALUE_VTABLES(0, 8, 0, 0, 0, 0)},
    /* scalar_type, sizes, strides, offset */
    .tensor = {12, 24, 4, 8, 12, 16},
#endif
};

_Static_assert(sizeof(ets_vtables) % 4 == 0 && sizeof(ets_dump_constants) % 8 == 0, "tables stay aligned");

static void pass_on(ets_dump_output *output, const void *data, size_t size) {
    output->refused = output->refused || (size != 0 && output->write(output->context, data, size) != 0);
}

void ets_dump_flush(ets_dump_output *output) {
    pass_on(output, output->staged, output->staged_size);
    output->staged_size = 0;
}

ETS_ALWAYS_INLINE void stage(ets_dump_output *output, const void *data, size_t size) {
    output->position += size;
    if (output->write == NULL) {
        return;
    }
    if (size > output->staging_capacity - output->staged_size) {
        ets_dump_flush(output);
        if (size > output->staging_capacity) {
            pass_on(output, data, size);
            return;
        }
    }
    ets_copy_bytes(output->staged + output->staged_size, data, size);
    output->staged_size += (uint32_t)size;
}

void ets_dump_bytes(ets_dump_output *output, const void *data, size_t size) {
    stage(output, data, size);
}

void ets_dump_word(ets_dump_output *output, uint32_t word) {
    stage(output, &word, sizeof word);
}

void ets_dump_pad(ets_dump_output *output, uint32_t remainder) {
    uint64_t zeros = 0;
    ets_dump_bytes(output, &zeros, (remainder - (uint32_t)output->position) & 7);
}

void ets_dump_table(ets_dump_output *output, const uint16_t *vtable) {
    ets_dump_word(output, (uint32_t)output->position - ets_dump_vtable_at(vtable));
}

bool ets_is_stored_name(const uint8_t *names, uint32_t names_used, uint32_t name) {
    if (name - 1 >= names_used / 4) {
        return false;
    }
    const uint8_t *entry = names + ETS_NAME_OFFSET((size_t)name);
    uint32_t length = *(const ets_word *)entry;
    return length < names_used - name * 4 && entry[4 + length] == '\0';
}

uint32_t ets_dump_name_at(const ets_dump_output *output, uint32_t name, size_t fallback) {
    size_t offset = ets_is_stored_name(output->names, output->names_used, name)
                        ? sizeof(ets_dump_constants) + ETS_NAME_OFFSET((size_t)name)
                        : fallback;
    return output->shared_at + (uint32_t)offset;
}

void ets_dump_name(ets_dump_output *output, uint32_t name, size_t fallback) {
    ets_dump_word(output, ets_dump_name_at(output, name, fallback) - (uint32_t)output->position);
}
