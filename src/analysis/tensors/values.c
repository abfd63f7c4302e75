#include "analysis/tensors/values.h"

#include <math.h>

#include "analysis/tensors/value_origins.h"
#include "analysis/tensors/value_roles.h"

typedef struct logger_key {
    uint32_t group;
    int32_t chain, instruction, delegate_id;
    ets_name_id delegate_name;
} logger_key;

/* Turns one run's events into values. The first time through the trace, it also makes their slots. */
typedef struct collector {
    ets_arena *arena; /* For the run's values. */
    const ets_values *values;
    ets_values *growing; /* The same while slots are being made; otherwise NULL. */
    ets_arena *slot_arena;
    uint32_t run;
    uint64_t buffer_budget;
    ets_run_values found;
    ets_keys filled;    /* The slots that the run has filled. */
    ets_indices fills;  /* Numbered as those: how many times. */
    ets_logger *logger; /* Of the last value, until its instruction ends. */
    uint32_t position;
} collector;

static bool is_named(const ets_trace *trace, const ets_event *event, const char *name) {
    return event->chain == -1 && ets_same_text(ets_trace_name(trace, event->delegate_name), name);
}

static ets_logger *logger_of(collector *c, const ets_event *event) {
    const ets_analysis *analysis = c->values->analysis;
    logger_key key = {ets_run_at(analysis, c->run)->group, event->chain,
                      event->chain == -1 ? -1 : event->instruction, event->delegate_id, event->delegate_name};
    uint32_t number = ets_keys_find(&c->values->logger_keys, &key, sizeof key);
    if (number != ETS_NONE || !c->growing) {
        return number == ETS_NONE ? NULL : c->values->loggers.items[number];
    }
    ets_logger *logger = ETS_NEW(c->slot_arena, ets_logger, 1);
    *logger = (ets_logger){key.group, key.chain, key.instruction};
    logger->delegate_id = ets_trace_name(analysis->trace, key.delegate_name);
    if (!logger->delegate_id && key.delegate_id != -1) {
        logger->delegate_id = ets_format(c->slot_arena, "%d", key.delegate_id);
    }
    ets_keys_add(c->slot_arena, &c->growing->logger_keys, &key, sizeof key);
    ETS_PUSH(c->slot_arena, c->growing->loggers, logger);
    ETS_PUSH(c->slot_arena, c->growing->groups[key.group].loggers, logger);
    return logger;
}

static ets_presence presence_of(collector *c, const ets_trace_tensor *tensor) {
    ets_elements elements;
    ets_presence presence = ets_resolve_tensor(tensor, c->values->inputs->debug_buffer, &elements);
    if (tensor->state != ETS_TENSOR_EXTERNAL) {
        return presence;
    }
    if (elements.bytes.size > c->buffer_budget) {
        return ETS_OUT_OF_BOUNDS;
    }
    c->buffer_budget -= elements.bytes.size;
    return presence;
}

static void add_slot(collector *c, ets_shape shape) {
    int64_t *sizes = ETS_NEW(c->slot_arena, int64_t, shape.rank);
    for (uint32_t i = 0; i < shape.rank; i++) {
        sizes[i] = shape.sizes[i];
    }
    shape.sizes = sizes;
    ETS_PUSH(c->slot_arena, c->logger->slots, (uint32_t)c->growing->slots.count);
    ETS_PUSH(
        c->slot_arena, c->growing->slots,
        (ets_slot){c->logger, c->position, .shape = shape, .origin = ETS_NONE, .label = &c->logger->label});
}

static void add_tensor(collector *c, ets_value_kind kind, const ets_trace_tensor *tensor) {
    if (c->growing && c->position == c->logger->slots.count) {
        add_slot(c, tensor->shape);
    }
    if (!c->logger || c->position == c->logger->slots.count) {
        return; /* A journal that is still being written has gained it since the slots were made. */
    }
    uint32_t slot = c->logger->slots.items[c->position++];
    uint32_t number = ets_keys_add(c->arena, &c->filled, &slot, sizeof slot);
    if (number == c->fills.count) {
        ETS_PUSH(c->arena, c->fills, 0);
    }
    ets_logged_value value = {slot, c->run, (uint32_t)c->found.count, c->fills.items[number]++,
                              kind, tensor, presence_of(c, tensor)};
    ETS_PUSH(c->arena, c->found, value);
}

static void add_value(collector *c, const ets_event *event) {
    const ets_trace *trace = c->values->analysis->trace;
    if (is_named(trace, event, ETS_CARRIED_ETRECORD_NAME)) {
        return;
    }
    const ets_trace_value *value = event->value;
    ets_logger *logger = logger_of(c, event);
    if (logger != c->logger) {
        c->logger = logger;
        c->position = 0;
    }
    if (value->kind == ETS_VALUE_TENSOR || value->kind == ETS_VALUE_TENSOR_LIST) {
        for (size_t i = 0; i < value->tensor_count; i++) {
            add_tensor(c, value->kind, &value->tensors[i]);
        }
    } else if (value->kind != ETS_VALUE_NONE) {
        ets_trace_tensor *scalar = ETS_NEW(c->arena, ets_trace_tensor, 1);
        *scalar = ets_scalar_as_tensor(value);
        add_tensor(c, value->kind, scalar);
    }
}

static void add_run(collector *c) {
    const ets_analysis *analysis = c->values->analysis;
    const ets_run *run = ets_run_at(analysis, c->run);
    if (!ets_block_has(ets_block_of_run(analysis, c->run), ETS_EVENT_VALUE)) {
        return;
    }
    const ets_event *events =
        ets_read_block(c->values->reader, run->block, c->arena)->items + run->first_in_block;
    for (const ets_event *event = events; event < events + run->event_count; event++) {
        if (event->type == ETS_EVENT_VALUE) {
            add_value(c, event);
        } else if (event->type == ETS_EVENT_SPAN) {
            c->logger = NULL;
        }
    }
}

ets_run_values ets_load_values(ets_arena *arena, const ets_values *values, uint32_t run) {
    collector c = {arena, values, .run = run, .buffer_budget = values->runs[run].buffer_budget};
    add_run(&c);
    return c.found;
}

/* `buffer_user` is the file whose tensors were last found in the debug buffer. */
static void count_values(ets_values *values, uint32_t run, ets_run_values found, const char **buffer_user) {
    const ets_analysis *analysis = values->analysis;
    const char *file = ets_track_of_run(analysis, run)->file;
    values->runs[run].value_count = found.count;
    values->value_count += found.count;
    for (size_t i = 0; i < found.count; i++) {
        values->counts[found.items[i].presence]++;
        if (ets_is_in_debug_buffer(&found.items[i])) {
            values->shares_debug_buffer |= *buffer_user && !ets_same_text(*buffer_user, file);
            *buffer_user = file;
        }
    }
}

ets_values *ets_collect_values(ets_arena *arena, const ets_analysis *analysis, const ets_inputs *inputs) {
    ets_values *values = ETS_NEW(arena, ets_values, 1);
    *values = (ets_values){analysis, inputs, ETS_NEW(arena, ets_value_group, analysis->groups.count),
                           ETS_NEW(arena, ets_logged_run, analysis->runs.count)};
    ets_block_reader reader = ets_open_block_reader(arena, analysis->trace, "reading values");
    values->reader = ETS_COPY(arena, &reader);
    uint64_t budget = (uint64_t)inputs->debug_buffer.size * ETS_MAX_BUFFER_REUSE;
    const char *buffer_user = NULL;
    for (uint32_t run = 0; run < analysis->runs.count; run++) {
        values->runs[run].buffer_budget = budget;
        collector c = {ets_arena_open_child(arena), values, values, arena, run, budget};
        add_run(&c);
        count_values(values, run, c.found, &buffer_user);
        budget = c.buffer_budget;
        ets_arena_close(c.arena);
    }
    for (uint32_t group = 0; group < analysis->groups.count; group++) {
        if (values->groups[group].loggers.count > 0) {
            ets_assign_roles(arena, values, group);
            ets_find_origins(arena, values, group);
        }
    }
    return values;
}

bool ets_holds_program_output(const ets_values *values, const ets_slot *slot) {
    const ets_dataflow *flow = values->groups[slot->logger->group].flow;
    return slot->role == ETS_VALUE_RESULT || (slot->role == ETS_VALUE_OUTPUT && slot->origin != ETS_NONE &&
                                              flow->tensors.items[slot->origin].is_output);
}

ets_elements ets_value_elements(const ets_values *values, const ets_logged_value *value) {
    ets_elements elements;
    ets_resolve_tensor(value->tensor, values->inputs->debug_buffer, &elements);
    elements.mapping = ets_find_mapping(&values->inputs->mappings, elements.bytes);
    return elements;
}

ets_elements ets_real_elements(const ets_values *values, const ets_logged_value *value) {
    ets_elements elements = ets_value_elements(values, value);
    if (!ets_scalar_is_real(elements.shape.type)) {
        elements.scale = ets_slot_of(values, value)->quantization.scale;
        elements.zero_point = ets_slot_of(values, value)->quantization.zero_point;
    }
    return elements;
}

static ets_tensor_statistics recorded_statistics(const ets_trace_tensor *tensor) {
    ets_tensor_statistics statistics = {tensor->summary.min, tensor->summary.max, tensor->summary.mean,
                                        tensor->summary.nan_count, tensor->summary.infinity_count};
    if (statistics.nan_count + statistics.infinity_count >= (uint64_t)ets_shape_elements(&tensor->shape)) {
        statistics.min = statistics.max = statistics.mean = NAN;
    }
    return statistics;
}

void ets_measure_value(const ets_values *values, ets_logged_value *value) {
    if (value->presence == ETS_ONLY_SUMMARY) {
        value->statistics = recorded_statistics(value->tensor);
        value->has_statistics = true;
    } else if (value->presence == ETS_PRESENT && !value->has_statistics) {
        ets_elements elements = ets_value_elements(values, value);
        value->statistics = ets_summarise_tensor(&elements);
        value->has_statistics = true;
    }
}

ets_bytes ets_carried_etrecord(ets_arena *arena, const ets_trace *trace) {
    ets_block_reader reader = ets_open_block_reader(arena, trace, "looking for a carried ETRecord");
    bool has_name = ets_keys_find_text(&trace->names, ETS_CARRIED_ETRECORD_NAME) != ETS_NONE;
    for (uint32_t i = 0; has_name && i < trace->blocks.count; i++) {
        for (const ets_event *event = ets_read_block(&reader, i, NULL)->items; event->type != ETS_EVENT_EDGE;
             event++) {
            if (event->type == ETS_EVENT_VALUE && is_named(trace, event, ETS_CARRIED_ETRECORD_NAME)) {
                return event->value->tensor_count == 1 ? event->value->tensors[0].data : (ets_bytes){0};
            }
        }
    }
    return (ets_bytes){0};
}
