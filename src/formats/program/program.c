#include "formats/program/program.h"

#include <etscope/runtime.h>
#include <inttypes.h>

#include "formats/program/program_plan.h"

/* The slots of ExecuTorch's program.fbs, and the byte positions in its extended header. */
/* clang-format off */
enum { PROGRAM_PLANS = 1, PROGRAM_CONSTANT_BUFFERS, PROGRAM_INLINE_PAYLOADS, PROGRAM_SEGMENTS,
       PROGRAM_CONSTANT_SEGMENT, PROGRAM_MUTABLE_SEGMENTS, PROGRAM_NAMED_DATA };
enum { SUBSEGMENTS_SEGMENT, SUBSEGMENTS_OFFSETS };
enum { NAMED_DATA_KEY, NAMED_DATA_SEGMENT };
enum { HEADER_IDENTIFIER = 8, HEADER_FLATBUFFER_SIZE = 16, HEADER_SEGMENT_BASE = 24, HEADER_END = 32 };
/* clang-format on */

bool ets_is_program(ets_bytes bytes) {
    return ets_flat_has_identifier(bytes, 4, "ET##");
}

static ets_status read_header(const ets_source *source, ets_bytes *flatbuffer, uint64_t *segment_base) {
    ets_bytes bytes = source->bytes;
    if (!ets_is_program(bytes)) {
        return ets_fail(source->error, ETS_UNSUPPORTED, "%s: not an ExecuTorch program", source->name);
    }
    const char *identifier = (const char *)bytes.data + 4;
    int order = memcmp(identifier, "ET12", 4);
    if (order != 0) {
        return ets_fail_at(source->error, ETS_UNSUPPORTED, 4,
                           "%s: the program has the %s identifier %.4s; only ET12 is read", source->name,
                           order < 0 ? "pre-release" : "newer", identifier);
    }
    *flatbuffer = bytes;
    if (!ets_flat_has_identifier(bytes, HEADER_IDENTIFIER, "eh00")) {
        return ETS_OK;
    }
    if (bytes.size < HEADER_END) {
        return ets_fail_at(source->error, ETS_DAMAGED, bytes.size,
                           "%s: the program is cut short at byte %zu, in its header", source->name,
                           bytes.size);
    }
    uint64_t size = ets_load_little(bytes.data + HEADER_FLATBUFFER_SIZE, 8);
    if (size > bytes.size) {
        return ets_fail_as_cut(source, "program", size);
    }
    flatbuffer->size = (size_t)size;
    *segment_base = ets_load_little(bytes.data + HEADER_SEGMENT_BASE, 8);
    return ETS_OK;
}

/* Tables that each hold one vector of bytes. */
static ets_blobs read_blobs(ets_arena *arena, ets_flat_vector stored) {
    ets_blobs blobs = {0};
    for (uint32_t i = 0; i < stored.count; i++) {
        ETS_PUSH(arena, blobs, ets_flat_bytes(ets_flat_table_at(stored, i), 0));
    }
    return blobs;
}

static ets_bytes segment_at(ets_blobs segments, uint32_t index) {
    return index < segments.count ? segments.items[index] : (ets_bytes){0};
}

static ets_subsegments read_subsegments(ets_flat_table stored, ets_blobs segments) {
    return (ets_subsegments){segment_at(segments, ets_flat_u32(stored, SUBSEGMENTS_SEGMENT)),
                             ets_flat_scalars(stored, SUBSEGMENTS_OFFSETS, 8)};
}

static void find_values(ets_arena *arena, ets_flat_table root, ets_program_data *data, ets_program *program) {
    data->inline_constants = read_blobs(arena, ets_flat_tables(root, PROGRAM_CONSTANT_BUFFERS));
    data->constants = read_subsegments(ets_flat_child(root, PROGRAM_CONSTANT_SEGMENT), data->segments);
    ets_flat_vector states = ets_flat_tables(root, PROGRAM_MUTABLE_SEGMENTS);
    for (uint32_t i = 0; i < states.count; i++) {
        ETS_PUSH(arena, data->initial_values, read_subsegments(ets_flat_table_at(states, i), data->segments));
    }
    ets_flat_vector named = ets_flat_tables(root, PROGRAM_NAMED_DATA);
    for (uint32_t i = 0; i < named.count; i++) {
        ets_flat_table entry = ets_flat_table_at(named, i);
        const char *key = ets_flat_text(arena, entry, NAMED_DATA_KEY);
        if (ets_keys_add_text(arena, &program->data_keys, key) == program->named_data.count) {
            ETS_PUSH(arena, program->named_data,
                     segment_at(data->segments, ets_flat_u32(entry, NAMED_DATA_SEGMENT)));
        }
    }
}

static uint64_t total_size(ets_blobs blobs) {
    uint64_t total = 0;
    for (size_t i = 0; i < blobs.count; i++) {
        total += blobs.items[i].size;
    }
    return total;
}

/* A segment's size the first time that it is asked for, and then 0, since segments are shared. */
static uint64_t take_segment(ets_blobs *segments, size_t index) {
    if (index >= segments->count) {
        return 0;
    }
    uint64_t size = segments->items[index].size;
    segments->items[index].size = 0;
    return size;
}

static void count_stored(ets_flat_table root, ets_program_data *data, ets_program *program) {
    ets_blobs *segments = &data->segments;
    program->stored.payloads = total_size(data->inline_payloads);
    for (size_t i = 0; i < segments->count; i++) {
        program->stored.payloads += data->is_payload[i] ? take_segment(segments, i) : 0;
    }
    ets_flat_vector named = ets_flat_tables(root, PROGRAM_NAMED_DATA);
    for (uint32_t i = 0; i < named.count; i++) {
        program->stored.named_data +=
            take_segment(segments, ets_flat_u32(ets_flat_table_at(named, i), NAMED_DATA_SEGMENT));
    }
    ets_flat_vector states = ets_flat_tables(root, PROGRAM_MUTABLE_SEGMENTS);
    for (uint32_t i = 0; i < states.count; i++) {
        program->stored.initial_state +=
            take_segment(segments, ets_flat_u32(ets_flat_table_at(states, i), SUBSEGMENTS_SEGMENT));
    }
    program->stored.constants = total_size(data->inline_constants);
    ets_flat_table constants = ets_flat_child(root, PROGRAM_CONSTANT_SEGMENT);
    if (ets_flat_scalars(constants, SUBSEGMENTS_OFFSETS, 8).count) {
        program->stored.constants += take_segment(segments, ets_flat_u32(constants, SUBSEGMENTS_SEGMENT));
    }
}

/* The exporter stores equal payloads once, but each delegate's is parsed on its own. */
static void limit_payload_sharing(ets_flatbuffer *buffer, const ets_program *program) {
    uint64_t total = 0;
    for (size_t i = 0; i < program->plans.count; i++) {
        const ets_plan *plan = &program->plans.items[i];
        for (size_t j = 0; j < plan->delegates.count; j++) {
            total += plan->delegates.items[j].payload.size;
        }
    }
    if (total > (uint64_t)program->bytes.size * ETS_MAX_PAYLOAD_SHARING) {
        ets_flat_fail(buffer, ETS_OVER_LIMIT, 0, "its shared payloads expand to more than %d times its size",
                      ETS_MAX_PAYLOAD_SHARING);
    }
}

ets_status ets_read_program(const ets_source *source, ets_program *program) {
    ets_arena *arena = source->arena;
    ets_bytes flatbuffer = {0};
    uint64_t segment_base = 0;
    ETS_TRY(read_header(source, &flatbuffer, &segment_base));

    ets_flatbuffer buffer;
    ets_flat_table root = ets_flat_open(&buffer, flatbuffer, 0);
    buffer.is_whole = segment_base != 0;
    ets_program_data data = {.inline_payloads =
                                 read_blobs(arena, ets_flat_tables(root, PROGRAM_INLINE_PAYLOADS))};
    ETS_TRY(ets_read_segments(source, "program", ets_flat_tables(root, PROGRAM_SEGMENTS), segment_base,
                              &data.segments));
    data.is_payload = ETS_NEW(arena, bool, data.segments.count);

    *program = (ets_program){
        .file = source->name,
        .bytes = source->bytes,
        .fingerprint = ets_program_fingerprint(source->bytes.data, source->bytes.size),
    };
    find_values(arena, root, &data, program);
    ets_flat_vector plans = ets_flat_tables(root, PROGRAM_PLANS);
    for (uint32_t i = 0; i < plans.count && buffer.status == ETS_OK; i++) {
        ETS_PUSH(arena, program->plans, ets_read_plan(arena, ets_flat_table_at(plans, i), &data));
    }
    limit_payload_sharing(&buffer, program);
    count_stored(root, &data, program);
    uint64_t inline_bytes = total_size(data.inline_payloads) + total_size(data.inline_constants);
    program->stored.plans = flatbuffer.size - ETS_MIN(inline_bytes, flatbuffer.size);
    return ets_flat_status(&buffer, source, "program");
}

ets_status ets_refuse_absent_plan(ets_arena *arena, const ets_program *program, const char *method,
                                  ets_error *error) {
    ets_texts names = {0};
    for (size_t i = 0; i < program->plans.count; i++) {
        ETS_PUSH(arena, names, program->plans.items[i].name);
    }
    return ets_fail(error, ETS_NOT_FOUND, "%s: has no method %s; it has %s", program->file, method,
                    names.count ? ets_join(arena, names.items, names.count, ", ") : "none");
}

ets_bytes ets_program_named_data(const ets_program *program, const char *key) {
    uint32_t number = key ? ets_keys_find_text(&program->data_keys, key) : ETS_NONE;
    return number == ETS_NONE ? (ets_bytes){0} : program->named_data.items[number];
}

ets_indices ets_argument_tensors(const ets_plan *plan, uint32_t *argument) {
    const ets_plan_value *value = &plan->values.items[*argument];
    return value->kind == ETS_PLAN_TENSOR_LIST ? value->items : (ets_indices){argument, 1, 1};
}

/* A list of out arguments may be passed whole or by item. */
size_t ets_count_kernel_inputs(const ets_plan *plan, const ets_instruction *kernel) {
    if (kernel->arguments.count < 2) {
        return 0;
    }
    uint32_t *arguments = kernel->arguments.items;
    size_t count = kernel->arguments.count - 1;
    ets_indices results = ets_argument_tensors(plan, &arguments[count]);
    ets_indices last = ets_argument_tensors(plan, &arguments[count - 1]);
    bool is_list = plan->values.items[arguments[count - 1]].kind == ETS_PLAN_TENSOR_LIST;
    if (is_list && last.count && results.count && last.items[0] == results.items[0]) {
        return count - 1;
    }
    for (size_t i = results.count; i > 0 && count > 0 && arguments[count - 1] == results.items[i - 1]; i--) {
        count--;
    }
    return count;
}
