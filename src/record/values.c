/* Recording values. */
#include <etscope/record_values.h>

#include "record/attached.h"
#include "record/elements.h"
#include "record/state.h"

/* Goes back only to the last star, so the work is bounded by the product of the lengths. */
static bool matches_pattern(const char *pattern, const char *text) {
    const char *after_star = NULL, *retry = NULL;
    while (*text != '\0') {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star != NULL) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    while (*pattern == '*') {
        pattern++;
    }
    return *pattern == '\0';
}

static bool passes_filters(const ets_value_options *options, const ets_value_view *value) {
    if ((options->name_count == 0 && options->range_count == 0) || (value->flags & ETS_RECORD_OUTPUT) != 0) {
        return true;
    }
    bool delegated = (value->flags & ETS_RECORD_DELEGATED) != 0;
    if (delegated && value->delegate_name != NULL) {
        for (size_t i = 0; i < options->name_count; i++) {
            if (options->names[i] != NULL && matches_pattern(options->names[i], value->delegate_name)) {
                return true;
            }
        }
        return false;
    }
    int32_t id = delegated ? value->delegate_id : value->instruction;
    for (size_t i = 0; i < options->range_count; i++) {
        if (id >= options->ranges[i].first && id <= options->ranges[i].last) {
            return true;
        }
    }
    return false;
}

/* SIZE_MAX if a size is negative, or the tensor could not be in memory. */
static size_t count_elements(const ets_tensor_view *tensor) {
    size_t count = 1;
    bool empty = false, overflows = false;
    for (uint32_t i = 0; i < tensor->rank; i++) {
        int64_t size = tensor->sizes[i];
        if (size < 0) {
            return SIZE_MAX;
        }
        empty |= size == 0;
        overflows |= (uint64_t)size > SIZE_MAX / 16 || __builtin_mul_overflow(count, (size_t)size, &count);
    }
    return empty ? 0 : overflows || count > SIZE_MAX / 16 ? SIZE_MAX : count;
}

/* Whether the strides lay the elements out with no gap and no overlap, in some order of the dimensions. */
static bool is_dense(const ets_tensor_view *tensor, size_t count) {
    for (size_t span = 1; tensor->strides != NULL && span < count;) {
        uint32_t i = 0;
        while (i < tensor->rank && (tensor->sizes[i] == 1 || tensor->strides[i] != (int64_t)span)) {
            i++;
        }
        if (i == tensor->rank) {
            return false;
        }
        span *= (size_t)tensor->sizes[i];
    }
    return true;
}

static bool holds_tensors(const ets_value_view *value) {
    return value->type >= ETS_RECORD_TENSOR;
}

static bool is_valid_value(const ets_value_view *value) {
    if (value->type < ETS_RECORD_INT || value->type > ETS_RECORD_TENSOR_LIST) {
        return false;
    }
    if (!holds_tensors(value)) {
        return true;
    }
    if ((value->type == ETS_RECORD_TENSOR && value->tensor_count != 1) ||
        (value->tensors == NULL && value->tensor_count != 0)) {
        return false;
    }
    for (size_t i = 0; i < value->tensor_count; i++) {
        const ets_tensor_view *tensor = &value->tensors[i];
        if (tensor->rank > ETS_MAX_TENSOR_RANK || (tensor->rank != 0 && tensor->sizes == NULL) ||
            (uint32_t)tensor->scalar_type > INT8_MAX || count_elements(tensor) == SIZE_MAX) {
            return false;
        }
    }
    return true;
}

/* Where one tensor's data is to go, when the value's goes to `place`. */
typedef struct tensor_plan {
    uint8_t place;
    size_t count;
    size_t data_size;
    size_t payload_size;
} tensor_plan;

static void plan_tensor(const ets_tensor_view *tensor, uint8_t place, tensor_plan *plan) {
    size_t element_size = ets_element_size(tensor->scalar_type);
    plan->count = count_elements(tensor);
    plan->data_size = plan->count * element_size;
    if (plan->count == 0) {
        place = ETS_PLACE_INLINE;
    } else if (tensor->data == NULL || element_size == 0 || !is_dense(tensor, plan->count)) {
        place = ETS_PLACE_MISSING;
    }
    plan->place = place;
    plan->payload_size = place == ETS_PLACE_INLINE    ? plan->data_size
                         : place == ETS_PLACE_SUMMARY ? sizeof(ets_summary_record)
                                                      : 0;
}

static size_t tensor_record_size(const ets_tensor_view *tensor, const tensor_plan *plan) {
    return sizeof(ets_tensor_record) + 2 * sizeof(int64_t) * tensor->rank + ETS_ALIGN_8(plan->payload_size);
}

/* 0 if the record could never fit. */
static size_t value_record_size(const ets_state *state, const ets_value_view *value, uint8_t place) {
    size_t size = sizeof(ets_value_record), most = ets_largest_record(state);
    for (size_t i = 0; holds_tensors(value) && i < value->tensor_count; i++) {
        tensor_plan plan;
        plan_tensor(&value->tensors[i], place, &plan);
        if (plan.payload_size > most || (size += tensor_record_size(&value->tensors[i], &plan)) > most) {
            return 0;
        }
    }
    return size == sizeof(ets_value_record) ? size + sizeof(int64_t) : size;
}

static void write_dimensions(ets_stored_int *sizes, const ets_tensor_view *tensor) {
    uint64_t stride = 1;
    for (uint32_t i = tensor->rank; i-- > 0;) {
        sizes[i] = tensor->sizes[i];
        sizes[tensor->rank + i] = tensor->strides != NULL ? tensor->strides[i] : (int64_t)stride;
        stride *= tensor->sizes[i] == 0 ? 1 : (uint64_t)tensor->sizes[i];
    }
}

/* Returns how many tensors are missing. */
static size_t write_tensors(uint8_t *next, const ets_value_view *value, uint8_t place, const ets_sink *sink) {
    size_t missing = 0;
    for (size_t i = 0; i < value->tensor_count; i++) {
        const ets_tensor_view *tensor = &value->tensors[i];
        tensor_plan plan;
        plan_tensor(tensor, place, &plan);
        size_t size = tensor_record_size(tensor, &plan);
        ets_clear_padding(next, size);
        ets_tensor_record *record = (ets_tensor_record *)next;
        ets_stored_int *sizes = (ets_stored_int *)(record + 1), *payload = sizes + 2 * (size_t)tensor->rank;
        uint64_t offset = 0;
        write_dimensions(sizes, tensor);
        if (plan.place == ETS_PLACE_INLINE) {
            ets_copy_bytes(payload, tensor->data, plan.data_size);
        } else if (plan.place == ETS_PLACE_SUMMARY) {
            ets_summarize_elements(tensor->scalar_type, tensor->data, plan.count,
                                   (ets_summary_record *)payload);
        } else if (plan.place == ETS_PLACE_SINK &&
                   sink->store(sink->context, tensor->data, plan.data_size, &offset) != 0) {
            plan.place = ETS_PLACE_MISSING;
            offset = 0;
        }
        record->scalar_type = (uint8_t)tensor->scalar_type;
        record->place = plan.place;
        record->rank = (uint16_t)tensor->rank;
        record->payload_size = (uint32_t)plan.payload_size;
        record->offset = offset;
        missing += plan.place == ETS_PLACE_MISSING;
        next += size;
    }
    return missing;
}

static void write_value_fields(ets_value_record *record, const ets_value_view *value, ets_name name) {
    bool delegated = (value->flags & ETS_RECORD_DELEGATED) != 0;
    bool named = delegated && value->delegate_name != NULL;
    record->type = (uint16_t)value->type;
    record->flags = (uint16_t)((value->flags & (ETS_RECORD_OUTPUT | ETS_RECORD_DELEGATED)) |
                               (named ? ETS_RECORD_NAMED : 0));
    record->chain = value->chain;
    record->instruction = value->instruction;
    record->identity = delegated && !named ? (uint32_t)value->delegate_id : name;
    record->tensor_count = holds_tensors(value) ? (uint32_t)value->tensor_count : 0;
    ets_stored_int *scalar = (ets_stored_int *)(record + 1);
    *scalar =
        value->type == ETS_RECORD_INT ? value->integer : value->type == ETS_RECORD_BOOL && value->integer;
    if (value->type == ETS_RECORD_DOUBLE) {
        ets_copy_words(scalar, &value->real, sizeof value->real);
    } else if (value->type == ETS_RECORD_FLOAT) {
        float narrow = (float)value->real;
        ets_copy_words(scalar, &narrow, sizeof narrow);
    }
}

ets_status ets_record_value(ets_recorder *recorder, const ets_value_options *options,
                            const ets_value_view *value) {
    ets_state *state = ets_state_of(recorder);
    if (!ets_takes_event(state)) {
        return ETS_NOT_FOUND;
    }
    if (value->size < ETS_FIRST_VALUE_VIEW_SIZE ||
        (options != NULL && options->size < ETS_FIRST_VALUE_OPTIONS_SIZE) || !is_valid_value(value)) {
        state->header->lost_values++;
        return ETS_INVALID_ARGUMENT;
    }
    uint8_t place = ETS_PLACE_INLINE;
    if (options != NULL) {
        if (!passes_filters(options, value)) {
            return ETS_NOT_FOUND;
        }
        place = options->summaries_only ? ETS_PLACE_SUMMARY : options->sink.store ? ETS_PLACE_SINK : place;
    }
    /* This comes before the record has its place, since a new name may move the journal. */
    const char *text = (value->flags & ETS_RECORD_DELEGATED) != 0 ? value->delegate_name : NULL;
    ets_name name = ets_name_intern_for_event(recorder, text);
    size_t size = value_record_size(state, value, place);
    if (size == 0 || !ets_make_room(state, size)) {
        place = ETS_PLACE_MISSING;
        size = value_record_size(state, value, place);
    }
    ets_value_record *record = size == 0 ? NULL : ets_reserve(state, ETS_KIND_VALUE, size);
    if (record == NULL) {
        state->header->lost_values++;
        return ETS_FULL;
    }
    write_value_fields(record, value, name);
    bool whole = !holds_tensors(value) ||
                 write_tensors((uint8_t *)(record + 1), value, place, options ? &options->sink : NULL) == 0;
    ets_commit(state, size, 0);
    /* A value is counted once: as written, or, if any of its data is missing, as lost. */
    state->header->position.values += whole;
    state->header->lost_values += !whole;
    return whole ? ETS_OK : ETS_FULL;
}
