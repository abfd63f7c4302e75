#include "analysis/tensors/values.h"

#include <math.h>

#include "analysis/tensors/value_origins.h"
#include "analysis/tensors/value_roles.h"

typedef struct logger_key {
    uint32_t group;
    int32_t chain, instruction, delegate_id;
    ets_name_id delegate_name;
} logger_key;

typedef struct last_fill {
    uint32_t run, repeat;
} last_fill;

typedef struct collector {
    ets_arena *arena;
    ets_values *values;
    ets_keys logger_keys;
    ETS_LIST(ets_logger *) loggers; /* Numbered as their keys. */
    ETS_LIST(last_fill) fills;      /* By slot. */
    uint64_t buffer_budget;

    uint32_t run;
    ets_logger *logger; /* Of the last value, until its instruction ends. */
    uint32_t position;
} collector;

static bool is_named(const ets_trace *trace, const ets_event *event, const char *name) {
    return event->chain == -1 && ets_same_text(ets_trace_name(trace, event->delegate_name), name);
}

static ets_logger *logger_of(collector *c, const ets_event *event) {
    const ets_analysis *analysis = c->values->analysis;
    logger_key key = {analysis->runs.items[c->run].group, event->chain,
                      event->chain == -1 ? -1 : event->instruction, event->delegate_id, event->delegate_name};
    uint32_t number = ets_keys_add(c->arena, &c->logger_keys, &key, sizeof key);
    if (number == c->loggers.count) {
        ets_logger *logger = ETS_NEW(c->arena, ets_logger, 1);
        *logger = (ets_logger){key.group, key.chain, key.instruction};
        logger->delegate_id = ets_trace_name(analysis->trace, key.delegate_name);
        if (!logger->delegate_id && key.delegate_id != -1) {
            logger->delegate_id = ets_format(c->arena, "%d", key.delegate_id);
        }
        ETS_PUSH(c->arena, c->loggers, logger);
        ETS_PUSH(c->arena, c->values->groups[key.group].loggers, logger);
    }
    return c->loggers.items[number];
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

static void add_tensor(collector *c, ets_value_kind kind, const ets_trace_tensor *tensor) {
    ets_values *values = c->values;
    if (c->position == c->logger->slots.count) {
        ETS_PUSH(c->arena, c->logger->slots, (uint32_t)values->slots.count);
        ETS_PUSH(c->arena, c->fills, (last_fill){ETS_NONE});
        ETS_PUSH(c->arena, values->slots,
                 (ets_slot){c->logger, c->position, .shape = tensor->shape, .origin = ETS_NONE,
                            .label = &c->logger->label});
    }
    uint32_t slot = c->logger->slots.items[c->position++];
    last_fill *fill = &c->fills.items[slot];
    *fill = (last_fill){c->run, fill->run == c->run ? fill->repeat + 1 : 0};
    ETS_PUSH(c->arena, values->values,
             (ets_logged_value){slot, c->run, fill->repeat, kind, tensor, presence_of(c, tensor)});
}

static void add_value(collector *c, const ets_event *event) {
    const ets_trace *trace = c->values->analysis->trace;
    if (event->detail == ETS_NONE || is_named(trace, event, ETS_CARRIED_RECORD_NAME)) {
        return;
    }
    const ets_trace_value *value = &trace->values.items[event->detail];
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
    const ets_run *run = &analysis->runs.items[c->run];
    c->logger = NULL;
    for (size_t i = run->first_event; i < run->first_event + run->event_count; i++) {
        const ets_event *event = &analysis->trace->events.items[i];
        if (event->type == ETS_EVENT_VALUE) {
            add_value(c, event);
        } else if (event->type == ETS_EVENT_SPAN) {
            c->logger = NULL;
        }
    }
}

ets_values *ets_collect_values(ets_arena *arena, const ets_analysis *analysis, const ets_inputs *inputs) {
    ets_values *values = ETS_NEW(arena, ets_values, 1);
    *values = (ets_values){analysis, inputs, ETS_NEW(arena, ets_value_group, analysis->groups.count),
                           .run_starts = ETS_NEW(arena, size_t, analysis->runs.count + 1)};
    collector c = {arena, values,
                   .buffer_budget = (uint64_t)inputs->debug_buffer.size * ETS_MAX_BUFFER_REUSE};
    for (; c.run < analysis->runs.count; c.run++) {
        add_run(&c);
        values->run_starts[c.run + 1] = values->values.count;
    }
    for (uint32_t group = 0; group < analysis->groups.count; group++) {
        if (values->groups[group].loggers.count > 0) {
            ets_assign_roles(arena, values, group);
            ets_find_origins(arena, values, group);
        }
    }
    return values;
}

ets_elements ets_value_elements(const ets_values *values, const ets_logged_value *value) {
    ets_elements elements;
    ets_resolve_tensor(value->tensor, values->inputs->debug_buffer, &elements);
    elements.mapping = ets_find_mapping(&values->inputs->mappings, elements.bytes);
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

ets_bytes ets_carried_record(const ets_trace *trace) {
    for (size_t i = 0; i < trace->events.count; i++) {
        const ets_event *event = &trace->events.items[i];
        if (event->type == ETS_EVENT_VALUE && event->detail != ETS_NONE &&
            is_named(trace, event, ETS_CARRIED_RECORD_NAME)) {
            const ets_trace_value *value = &trace->values.items[event->detail];
            return value->tensor_count == 1 ? value->tensors[0].data : (ets_bytes){0};
        }
    }
    return (ets_bytes){0};
}
