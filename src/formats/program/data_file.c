#include "formats/program/data_file.h"

#include "formats/containers/flat_shape.h"
#include "formats/program/segments.h"

/* The slots of ExecuTorch's flat_tensor.fbs, and the byte positions in its header. Up to ExecuTorch 0.6 the
 * root had other slots, and tensors were listed apart from named data, at offsets within their segments. */
/* clang-format off */
enum { ROOT_SEGMENTS = 1, ROOT_NAMED_DATA };
enum { OLD_ROOT_TENSORS = 2, OLD_ROOT_SEGMENTS, OLD_ROOT_NAMED_DATA };
enum { NAMED_KEY, NAMED_SEGMENT, NAMED_LAYOUT };
enum { LAYOUT_TYPE, LAYOUT_SIZES };
enum { OLD_TENSOR_NAME, OLD_TENSOR_TYPE, OLD_TENSOR_SIZES, OLD_TENSOR_SEGMENT = 4, OLD_TENSOR_OFFSET };
enum { HEADER_IDENTIFIER = 8, HEADER_SEGMENT_BASE = 32, HEADER_END = 48 };
/* clang-format on */

static const char KIND[] = ".ptd file";

bool ets_is_data_file(ets_bytes bytes) {
    return ets_flat_has_identifier(bytes, 4, "FT01");
}

static ets_bytes segment_of(ets_flat_table entry, uint32_t slot, ets_blobs segments) {
    uint32_t index = ets_flat_u32(entry, slot);
    if (index >= segments.count) {
        ets_flat_fail(entry.buffer, ETS_DAMAGED, entry.position, "it refers to segment %u, but has %zu",
                      index, segments.count);
        return (ets_bytes){0};
    }
    return segments.items[index];
}

static void add_entry(ets_arena *arena, ets_data_file *file, ets_data_entry entry) {
    if (ets_keys_add_text(arena, &file->keys, entry.key) == file->entries.count) {
        ETS_PUSH(arena, file->entries, entry);
    }
}

static void read_named_data(ets_arena *arena, ets_flat_vector stored, ets_blobs segments,
                            ets_data_file *file) {
    for (uint32_t i = 0; i < stored.count; i++) {
        ets_flat_table named = ets_flat_table_at(stored, i);
        ets_flat_table layout = ets_flat_child(named, NAMED_LAYOUT);
        ets_data_entry entry = {ets_flat_text(arena, named, NAMED_KEY),
                                {.type = ETS_NO_TYPE},
                                segment_of(named, NAMED_SEGMENT, segments)};
        if (layout.position) {
            entry.shape = ets_flat_shape(arena, layout, LAYOUT_SIZES, 4);
        }
        add_entry(arena, file, entry);
    }
}

static void read_old_tensors(ets_arena *arena, ets_flat_vector stored, ets_blobs segments,
                             ets_data_file *file) {
    for (uint32_t i = 0; i < stored.count; i++) {
        ets_flat_table tensor = ets_flat_table_at(stored, i);
        ets_shape shape = ets_flat_typed_shape(arena, tensor, OLD_TENSOR_TYPE, OLD_TENSOR_SIZES, 4);
        ets_bytes segment = segment_of(tensor, OLD_TENSOR_SEGMENT, segments);
        uint64_t offset = ets_flat_u64(tensor, OLD_TENSOR_OFFSET);
        size_t size = (size_t)ets_shape_bytes(&shape);
        if (!ets_bytes_hold(segment, offset, size)) {
            ets_flat_fail(tensor.buffer, ETS_DAMAGED, tensor.position, "a tensor lies outside its segment");
            return;
        }
        ets_bytes bytes = {size ? segment.data + offset : NULL, size};
        add_entry(arena, file, (ets_data_entry){ets_flat_text(arena, tensor, OLD_TENSOR_NAME), shape, bytes});
    }
}

ets_status ets_read_data_file(const ets_source *source, ets_data_file *file) {
    *file = (ets_data_file){.file = source->name, .bytes = source->bytes};
    if (source->bytes.size < HEADER_END) {
        return ets_fail_as_cut(source, KIND, HEADER_END);
    }
    if (!ets_flat_has_identifier(source->bytes, HEADER_IDENTIFIER, "FH01")) {
        return ets_fail_at(source->error, ETS_DAMAGED, HEADER_IDENTIFIER, "%s: damaged %s: it has no header",
                           source->name, KIND);
    }
    ets_flatbuffer buffer;
    ets_flat_table root = ets_flat_open(&buffer, source->bytes, 0);
    bool is_old = ets_flat_has(root, OLD_ROOT_SEGMENTS);
    ets_blobs segments = {0};
    ETS_TRY(ets_read_segments(source, KIND, ets_flat_tables(root, is_old ? OLD_ROOT_SEGMENTS : ROOT_SEGMENTS),
                              ets_load_little(source->bytes.data + HEADER_SEGMENT_BASE, 8), &segments));
    if (is_old) {
        read_old_tensors(source->arena, ets_flat_tables(root, OLD_ROOT_TENSORS), segments, file);
    }
    read_named_data(source->arena, ets_flat_tables(root, is_old ? OLD_ROOT_NAMED_DATA : ROOT_NAMED_DATA),
                    segments, file);
    return ets_flat_status(&buffer, source, KIND);
}
