#include "formats/etrecord/reference_outputs.h"

#include "formats/containers/pickle.h"
#include "formats/containers/zip.h"

enum {
    /* A pickle can repeat an object in two bytes, so the steps of reading it are limited by its size. */
    STEPS_PER_BYTE = 4,
    LONGEST_NAME = 200,
    /* Before its data, a storage in a plain pickle has five pickles; the fourth is its id. */
    STORAGE_PICKLES = 5,
    STORAGE_ID_PICKLE = 3,
};

typedef struct reader {
    ets_source source;
    size_t steps_left;
    ets_zip zip;         /* Empty for a plain pickle. */
    const char *folder;  /* In the zip, with its slash. */
    ets_bytes *contents; /* Of the zip's entries that have been read. */
} reader;

static const struct {
    const char *name;
    int16_t type;
} storage_types[] = {
    {"torch.ByteStorage", ETS_UINT8},    {"torch.CharStorage", ETS_INT8},
    {"torch.ShortStorage", ETS_INT16},   {"torch.IntStorage", ETS_INT32},
    {"torch.LongStorage", ETS_INT64},    {"torch.HalfStorage", ETS_FLOAT16},
    {"torch.FloatStorage", ETS_FLOAT32}, {"torch.DoubleStorage", ETS_FLOAT64},
    {"torch.BoolStorage", ETS_BOOL},     {"torch.BFloat16Storage", ETS_BFLOAT16},
};

static ets_status damaged(const reader *r, const char *what) {
    return ets_fail(r->source.error, ETS_DAMAGED, "%s: %s", r->source.name, what);
}

static ets_status spend(reader *r, size_t steps) {
    if (steps > r->steps_left) {
        return ets_fail(r->source.error, ETS_OVER_LIMIT, "%s: it repeats far more than it holds",
                        r->source.name);
    }
    r->steps_left -= steps;
    return ETS_OK;
}

/* An item of the given kind, or NULL. Takes NULL. */
static const ets_pickled *item(const ets_pickled *object, size_t index, ets_pickled_kind kind) {
    bool found = object && index < object->items.count && object->items.items[index]->kind == kind;
    return found ? object->items.items[index] : NULL;
}

static const char *text_of(const reader *r, const ets_pickled *text) {
    return text ? ets_copy_text(r->source.arena, text->bytes.data, ETS_MIN(text->bytes.size, LONGEST_NAME))
                : "";
}

/* The dotted name that is an object's item. */
static const char *name_at(const reader *r, const ets_pickled *object, size_t index) {
    const ets_pickled *name = item(object, index, ETS_PICKLED_NAME);
    return ets_format(r->source.arena, "%s.%s", text_of(r, item(name, 0, ETS_PICKLED_BYTES)),
                      text_of(r, item(name, 1, ETS_PICKLED_BYTES)));
}

static int16_t type_named(const char *name) {
    for (size_t i = 0; i < ETS_COUNT(storage_types); i++) {
        if (ets_same_text(name, storage_types[i].name)) {
            return storage_types[i].type;
        }
    }
    for (int16_t type = 0; type <= INT8_MAX; type++) {
        if (ets_starts_with(name, "torch.") &&
            ets_same_text(ets_after_last(name, '.'), ets_scalar_name(type))) {
            return type;
        }
    }
    return ETS_NO_TYPE;
}

/* A storage's id is ("storage", type, key, device, count). */
static ets_status read_zipped_storage(reader *r, const ets_pickled *id, ets_bytes *data) {
    const char *key = text_of(r, item(id, 2, ETS_PICKLED_BYTES));
    const ets_zip_entry *entry =
        r->folder ? ets_zip_find(&r->zip, ets_format(r->source.arena, "%sdata/%s", r->folder, key)) : NULL;
    if (!entry) {
        return damaged(r, "a tensor's data is missing");
    }
    ets_bytes *content = &r->contents[entry - r->zip.entries.items];
    if (!content->data) {
        ETS_TRY(ets_zip_content(&r->zip, entry, content));
    }
    *data = *content;
    return ETS_OK;
}

static ets_status read_inline_storage(reader *r, const ets_pickled *call, const ets_pickled **id,
                                      ets_bytes *data) {
    const ets_pickled *bytes = item(item(call, 1, ETS_PICKLED_SEQUENCE), 0, ETS_PICKLED_BYTES);
    if (!bytes || !ets_same_text(name_at(r, call, 0), "torch.storage._load_from_bytes")) {
        return damaged(r, "a tensor has no storage");
    }
    *data = bytes->bytes;
    for (int i = 0; i < STORAGE_PICKLES; i++) {
        const ets_pickled *part = NULL;
        ETS_TRY(ets_read_pickle(&r->source, data, &part));
        *id = i == STORAGE_ID_PICKLE ? item(part, 0, ETS_PICKLED_SEQUENCE) : *id;
    }
    ETS_TRY(spend(r, bytes->bytes.size - data->size));
    size_t count_size = ETS_MIN(data->size, sizeof(int64_t));
    *data = (ets_bytes){data->data + count_size, data->size - count_size};
    return ETS_OK;
}

static ets_status read_integers(reader *r, const ets_pickled *list, const int64_t **integers) {
    ETS_TRY(spend(r, list->items.count));
    int64_t *read = ETS_NEW(r->source.arena, int64_t, list->items.count);
    for (size_t i = 0; i < list->items.count; i++) {
        if (!item(list, i, ETS_PICKLED_INT)) {
            return damaged(r, "a tensor's size or stride is not an integer");
        }
        read[i] = list->items.items[i]->integer;
    }
    *integers = read;
    return ETS_OK;
}

/* The arguments are (storage, offset, sizes, strides, requires_grad, hooks), and in version 3 the type. */
static ets_status read_tensor(reader *r, const ets_pickled *arguments, ets_trace_tensor *tensor) {
    const ets_pickled *offset = item(arguments, 1, ETS_PICKLED_INT);
    const ets_pickled *sizes = item(arguments, 2, ETS_PICKLED_SEQUENCE);
    const ets_pickled *strides = item(arguments, 3, ETS_PICKLED_SEQUENCE);
    if (!offset || !sizes || !strides || sizes->items.count != strides->items.count) {
        return damaged(r, "a tensor lacks its offset, sizes or strides");
    }
    tensor->shape.rank = (uint32_t)sizes->items.count;
    ETS_TRY(read_integers(r, sizes, &tensor->shape.sizes));
    ETS_TRY(read_integers(r, strides, &tensor->strides));

    const ets_pickled *id = item(item(arguments, 0, ETS_PICKLED_PERSISTENT), 0, ETS_PICKLED_SEQUENCE);
    ets_bytes data = {0};
    ETS_TRY(id ? read_zipped_storage(r, id, &data)
               : read_inline_storage(r, item(arguments, 0, ETS_PICKLED_CALL), &id, &data));
    const char *type = item(arguments, 6, ETS_PICKLED_NAME) ? name_at(r, arguments, 6) : name_at(r, id, 1);
    tensor->shape.type = type_named(type);
    size_t size = ets_scalar_size(tensor->shape.type);
    if (size == 0) {
        return ets_fail(r->source.error, ETS_UNSUPPORTED, "%s: a tensor is of the type %s", r->source.name,
                        type);
    }
    if ((uint64_t)offset->integer > data.size / size) {
        return damaged(r, "a tensor begins past the end of its data");
    }
    size_t skipped = (size_t)offset->integer * size;
    tensor->data = (ets_bytes){data.data + skipped, data.size - skipped};
    return ETS_OK;
}

static ets_status read_call(reader *r, const ets_pickled *call, ets_trace_value *value) {
    if (ets_same_text(name_at(r, call, 0), "torch._utils._rebuild_parameter")) {
        call = item(item(call, 1, ETS_PICKLED_SEQUENCE), 0, ETS_PICKLED_CALL);
    }
    const char *name = name_at(r, call, 0);
    if (!ets_same_text(name, "torch._utils._rebuild_tensor_v2") &&
        !ets_same_text(name, "torch._utils._rebuild_tensor_v3")) {
        return ets_fail(r->source.error, ETS_UNSUPPORTED,
                        "%s: an output is made by %s, which is not read as data", r->source.name, name);
    }
    ets_trace_tensor *tensor = ETS_NEW(r->source.arena, ets_trace_tensor, 1);
    *value = (ets_trace_value){.kind = ETS_VALUE_TENSOR, .tensors = tensor, .tensor_count = 1};
    return read_tensor(r, item(call, 1, ETS_PICKLED_SEQUENCE), tensor);
}

static ets_status read_value(reader *r, const ets_pickled *object, ets_trace_value *value) {
    switch (object->kind) {
    case ETS_PICKLED_NONE:
        return ETS_OK;
    case ETS_PICKLED_BOOL:
        *value = (ets_trace_value){.kind = ETS_VALUE_BOOL, .integer = object->integer};
        return ETS_OK;
    case ETS_PICKLED_INT:
        *value = (ets_trace_value){.kind = ETS_VALUE_INT, .integer = object->integer};
        return ETS_OK;
    case ETS_PICKLED_FLOAT:
        *value = (ets_trace_value){.kind = ETS_VALUE_DOUBLE, .real = object->real};
        return ETS_OK;
    case ETS_PICKLED_CALL:
        return read_call(r, object, value);
    default:
        return damaged(r, "an output is neither a tensor nor a number");
    }
}

/* A case with one output need not wrap it in a list. */
static ets_status read_case(reader *r, const ets_pickled *outputs, ets_test_case *test_case) {
    bool is_list = outputs->kind == ETS_PICKLED_SEQUENCE;
    size_t count = is_list ? outputs->items.count : 1;
    ETS_TRY(spend(r, 1 + count));
    for (size_t i = 0; i < count; i++) {
        ets_trace_value value = {0};
        ETS_TRY(read_value(r, is_list ? outputs->items.items[i] : outputs, &value));
        ETS_PUSH(r->source.arena, test_case->outputs, value);
    }
    return ETS_OK;
}

static ets_status read_suites(reader *r, const ets_pickled *methods, ets_reference_outputs *outputs) {
    if (methods->kind != ETS_PICKLED_DICT) {
        return damaged(r, "it is not a dictionary of methods");
    }
    for (size_t i = 0; i < methods->items.count; i += 2) {
        const ets_pickled *name = item(methods, i, ETS_PICKLED_BYTES);
        const ets_pickled *cases = item(methods, i + 1, ETS_PICKLED_SEQUENCE);
        if (!name || !cases) {
            return damaged(r, "a method has no name or no list of test cases");
        }
        ets_test_suite suite = {.method = text_of(r, name)};
        for (size_t j = 0; j < cases->items.count; j++) {
            ets_test_case test_case = {0};
            ETS_TRY(read_case(r, cases->items.items[j], &test_case));
            ETS_PUSH(r->source.arena, suite.cases, test_case);
        }
        ETS_PUSH(r->source.arena, *outputs, suite);
    }
    return ETS_OK;
}

static ets_status find_zipped_pickle(reader *r, ets_bytes *pickle) {
    ETS_TRY(ets_read_zip(&r->source, &r->zip));
    r->contents = ETS_NEW(r->source.arena, ets_bytes, r->zip.entries.count);
    for (size_t i = 0; i < r->zip.entries.count; i++) {
        const ets_zip_entry *entry = &r->zip.entries.items[i];
        size_t folder_size = (size_t)(ets_after_last(entry->name, '/') - entry->name);
        if (ets_ends_with(entry->name, "/data.pkl") && folder_size <= LONGEST_NAME) {
            r->folder = ets_copy_text(r->source.arena, entry->name, folder_size);
            return ets_zip_content(&r->zip, entry, pickle);
        }
    }
    return damaged(r, "it has no data.pkl");
}

ets_status ets_read_reference_outputs(const ets_source *source, ets_reference_outputs *outputs) {
    *outputs = (ets_reference_outputs){0};
    if (source->bytes.size == 0) {
        return ETS_OK;
    }
    reader r = {.source = *source, .steps_left = source->bytes.size * STEPS_PER_BYTE};
    r.source.name = ets_format(source->arena, "%s: reference_outputs", source->name);
    ets_bytes pickle = source->bytes;
    if (ets_is_zip(pickle)) {
        ETS_TRY(find_zipped_pickle(&r, &pickle));
    }
    const ets_pickled *methods = NULL;
    ETS_TRY(ets_read_pickle(&r.source, &pickle, &methods));
    return read_suites(&r, methods, outputs);
}
