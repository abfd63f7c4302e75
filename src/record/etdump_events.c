/* A journal's records as an ETDump's events. In the comments, a bracket lists a table's words. */
#include <etscope/record_values.h>

#include "record/etdump_output.h"

enum {
    TENSOR_TABLE_SIZE = 24
};

#define LOST_NAME_AT offsetof(ets_dump_constants, lost_name_length)

static void dump_long(ets_dump_output *output, uint64_t value) {
    ets_dump_bytes(output, &value, sizeof value);
}

/* A table whose one field is the table that comes next. */
static void dump_wrapper(ets_dump_output *output, const uint16_t *vtable) {
    ets_dump_table(output, vtable);
    ets_dump_word(output, 4);
}

/* What every span's event begins with: an Event, and the ProfileEvent that it holds. */
typedef struct span_tables {
    uint32_t event_vtable, event_content;
    uint32_t vtable, identity, chain_or_metadata, instruction;
    uint64_t start, end;
} span_tables;

_Static_assert(sizeof(span_tables) == ETS_DUMP_PLAIN_SPAN_SIZE, "a plain span is those tables alone");

/* Writes the tables, then [metadata] in a wide table, then the name if it is not in the table of names. */
static void dump_span(ets_dump_output *output, const ets_record *span) {
    bool is_wide = ets_dump_needs_wide_table(span), delegated = span->kind != ETS_KIND_SPAN;
    const uint16_t *vtable = delegated
                                 ? ets_dump_vtables.delegate[span->kind == ETS_KIND_DELEGATE_NAME][is_wide]
                                 : ets_dump_vtables.span[span->identity != 0 || span->name != NULL];
    uint32_t at = (uint32_t)output->position;
    span_tables tables = {
        .event_vtable = at - ets_dump_vtable_at(ets_dump_vtables.one_word),
        .event_content = 4,
        .vtable = at + (uint32_t)offsetof(span_tables, vtable) - ets_dump_vtable_at(vtable),
        .identity = span->identity,
        .chain_or_metadata = (uint32_t)span->chain,
        .instruction = (uint32_t)span->instruction,
        .start = span->start,
        .end = span->end,
    };
    if (span->kind != ETS_KIND_DELEGATE_ID) {
        uint32_t own_name_at =
            at + ETS_DUMP_PLAIN_SPAN_SIZE + (is_wide ? 8 + ETS_ALIGN_8(span->metadata_size) : 0);
        uint32_t name_at =
            span->name != NULL ? own_name_at : ets_dump_name_at(output, span->identity, LOST_NAME_AT);
        tables.identity = name_at - at - (uint32_t)offsetof(span_tables, identity);
    }
    if (delegated && !is_wide) {
        uint32_t empty_at = output->shared_at + (uint32_t)offsetof(ets_dump_constants, empty_vector);
        tables.chain_or_metadata = empty_at - at - (uint32_t)offsetof(span_tables, chain_or_metadata);
    }
    ets_dump_bytes(output, &tables, sizeof tables);
    if (is_wide) {
        ets_dump_word(output, 4);
        ets_dump_word(output, span->metadata_size);
        ets_dump_bytes(output, span->metadata, span->metadata_size);
        ets_dump_pad(output, 0);
    }
    if (span->name != NULL) {
        ets_dump_word(output, span->name_length);
        ets_dump_bytes(output, span->name, (size_t)span->name_length + 1);
        ets_dump_pad(output, 0);
    }
}

static void dump_allocation(ets_dump_output *output, const ets_allocation_record *allocation) {
    dump_wrapper(output, ets_dump_vtables.second_word);
    ets_dump_table(output, ets_dump_vtables.allocation);
    ets_dump_word(output, allocation->allocator);
    dump_long(output, allocation->size);
}

#if ETS_DUMPS_VALUES

static uint32_t dimensions_size(const ets_tensor_parts *tensor) {
    return 8 + 8U * tensor->fields.rank;
}

static bool has_data(const ets_dump_output *output, const ets_tensor_parts *tensor) {
    return tensor->fields.place == ETS_PLACE_SINK ||
           (tensor->fields.place == ETS_PLACE_INLINE &&
            (!output->has_sink || tensor->fields.payload_size == 0));
}

/* [vtable, type, sizes, strides, offset], and the two vectors. As in ExecuTorch's own dumps, a tensor with no
 * bytes has the offset -1. */
static void dump_tensor(ets_dump_output *output, const ets_tensor_parts *tensor) {
    uint64_t offset = UINT64_MAX;
    if (tensor->fields.place == ETS_PLACE_SINK) {
        offset = tensor->fields.offset;
    } else if (has_data(output, tensor) && tensor->fields.payload_size != 0) {
        offset = output->inline_bytes;
        output->inline_bytes += tensor->fields.payload_size;
    }
    ets_dump_table(output, ets_dump_vtables.tensor);
    ets_dump_word(output, tensor->fields.scalar_type);
    ets_dump_word(output, 20);
    ets_dump_word(output, 16 + dimensions_size(tensor));
    dump_long(output, offset);
    for (int i = 0; i < 2; i++) {
        ets_dump_pad(output, 4);
        ets_dump_word(output, tensor->fields.rank);
        ets_dump_bytes(output, i == 0 ? tensor->sizes : tensor->strides, dimensions_size(tensor) - 8);
    }
}

static void dump_tensors(ets_dump_output *output, const ets_record *record) {
    const ets_value_record *value = record->body;
    ets_tensor_cursor tensors;
    ets_tensor_parts tensor;
    if (value->type == ETS_RECORD_TENSOR_LIST) {
        dump_wrapper(output, ets_dump_vtables.one_word);
        ets_dump_word(output, value->tensor_count);
        uint32_t next = ETS_ALIGN_8((uint32_t)output->position + 4 * value->tensor_count);
        for (ets_tensor_cursor_init(&tensors, record); ets_tensor_cursor_next(&tensors, &tensor);) {
            ets_dump_word(output, next - (uint32_t)output->position);
            next += TENSOR_TABLE_SIZE + 2 * dimensions_size(&tensor);
        }
        ets_dump_pad(output, 0);
    }
    for (ets_tensor_cursor_init(&tensors, record); ets_tensor_cursor_next(&tensors, &tensor);) {
        dump_tensor(output, &tensor);
    }
}

static void dump_scalar(ets_dump_output *output, const ets_value_record *value) {
    const ets_stored_int *scalar = (const ets_stored_int *)(value + 1);
    bool is_long = value->type == ETS_RECORD_INT || value->type == ETS_RECORD_DOUBLE;
    ets_dump_table(output, is_long ? ets_dump_vtables.one_long : ets_dump_vtables.one_word);
    if (is_long) {
        ets_dump_word(output, 0);
    }
    ets_dump_bytes(output, scalar, is_long ? 8 : 4);
}

/* A value with data missing gets the type Null, which the Inspector shows as None and not as zeros. Its
 * tensors are still there, for a reader that wants their shapes. */
static uint32_t stated_type(const ets_dump_output *output, const ets_record *record) {
    ets_tensor_cursor tensors;
    ets_tensor_parts tensor;
    for (ets_tensor_cursor_init(&tensors, record); ets_tensor_cursor_next(&tensors, &tensor);) {
        if (!has_data(output, &tensor)) {
            return 0;
        }
    }
    return ((const ets_value_record *)record->body)->type;
}

/* [vtable, instruction, chain, value, identity], [vtable, type, content, output], perhaps [vtable, true],
 * and the content. */
static void dump_value(ets_dump_output *output, const ets_record *record) {
    const ets_value_record *value = record->body;
    bool named = (value->flags & ETS_RECORD_NAMED) != 0, is_output = (value->flags & ETS_RECORD_OUTPUT) != 0;
    dump_wrapper(output, ets_dump_vtables.third_word);
    ets_dump_table(output, ets_dump_vtables.debug[((value->flags & ETS_RECORD_DELEGATED) != 0) + named]);
    ets_dump_word(output, (uint32_t)value->instruction);
    dump_long(output, (uint64_t)(int64_t)value->chain);
    ets_dump_word(output, 8);
    if (named) {
        ets_dump_name(output, value->identity, LOST_NAME_AT);
    } else {
        ets_dump_word(output, value->identity);
    }
    ets_dump_table(output, ets_dump_vtables.value[value->type - 1][is_output]);
    ets_dump_word(output, stated_type(output, record));
    ets_dump_word(output, is_output ? 16 : 8);
    ets_dump_word(output, is_output ? 4 : 0);
    if (is_output) {
        ets_dump_table(output, ets_dump_vtables.one_word);
        ets_dump_word(output, 1);
    }
    if (value->type >= ETS_RECORD_TENSOR) {
        dump_tensors(output, record);
    } else {
        dump_scalar(output, value);
    }
}

#endif

void ets_dump_event(ets_dump_output *output, const ets_record *record) {
    if (record->kind < ETS_KIND_RUN) {
        dump_span(output, record);
    } else if (record->kind == ETS_KIND_ALLOCATION) {
        dump_allocation(output, record->body);
    }
#if ETS_DUMPS_VALUES
    if (record->kind == ETS_KIND_VALUE) {
        dump_value(output, record);
    }
#endif
}

uint32_t ets_dump_count_event(const ets_record *record) {
    ets_dump_output counter;
    ets_clear_words(&counter, sizeof counter);
    ets_dump_event(&counter, record);
    return (uint32_t)counter.position;
}
