/* Sorts a trace's events into the Inspector's blocks and rows.
 *
 * Within a run, events of one instruction and delegate id form a group, and groups keep the order of their
 * first events. Each distinct span of a group is a row; a group with values and no spans is one row. Runs
 * with the same name and the same rows make a block. */
#include <string.h>

#include "analysis/inspector/inspect.h"
#include "formats/traces/block_reader.h"

typedef struct identity {
    ets_name_id name, delegate_name;
    int32_t instruction, delegate_id;
} identity;

typedef struct group_key {
    ets_name_id delegate_name;
    int32_t chain, instruction, delegate_id;
} group_key;

typedef struct row_key {
    identity span, value;
    uint32_t has_span, has_value;
} row_key;

typedef struct group {
    ets_indices spans;
    ets_inspect_values values;
    const ets_event *first_value;
} group;

/* How one run's events fall into rows. */
typedef struct layout {
    ets_arena *arena;
    const ets_block *run;
    ets_keys row_keys;
    ETS_LIST(ets_inspect_row) rows; /* With no spans. */
    uint32_t *row_of_event;         /* By place in the run. ETS_NONE for what is not a sample. */
    ets_inspect_values outputs;
    uint32_t block;
} layout;

typedef struct grouper {
    ets_inspect *inspect;
    const ets_trace *trace;
    ets_arena *scratch;
    ets_name_id empty_name;
    ets_keys block_keys;
} grouper;

static bool is_sample(const ets_event *event) {
    return event->type == ETS_EVENT_SPAN && !(event->flags & ETS_EVENT_OPEN);
}

/* ETDumpGen flags only tensors as outputs, but nothing else is logged outside an instruction. */
static bool is_output(const ets_event *event) {
    return event->type == ETS_EVENT_VALUE &&
           (event->value->is_output || (event->chain == -1 && !ets_event_is_delegated(event)));
}

static identity identity_of(const grouper *in, const ets_event *event) {
    return (identity){event->name == in->empty_name ? ETS_NONE : event->name,
                      event->delegate_name == in->empty_name ? ETS_NONE : event->delegate_name,
                      event->instruction, event->delegate_id};
}

/* `span` or `value` may be NULL. A value's name, where it has one, wins over the span's. */
static ets_inspect_row new_row(const grouper *in, const ets_event *span, const ets_event *value) {
    const ets_event *event = span ? span : value;
    identity own = identity_of(in, event);
    ets_name_id name = value && identity_of(in, value).name != ETS_NONE ? value->name : own.name;
    ets_inspected_event shown = {.size = sizeof shown,
                                 .name = name == ETS_NONE ? "" : ets_trace_name(in->trace, name),
                                 .instruction = own.instruction,
                                 .delegate_id = own.delegate_id,
                                 .delegate_name = ets_trace_name(in->trace, own.delegate_name),
                                 .output_count = 1};
    return (ets_inspect_row){.shown = shown, .event = event};
}

static uint32_t add_row(const grouper *in, layout *made, const ets_event *span, const group *held) {
    const ets_event *value = held->first_value;
    row_key key = {.span = span ? identity_of(in, span) : (identity){0},
                   .value = value ? identity_of(in, value) : (identity){0},
                   .has_span = span != NULL,
                   .has_value = value != NULL};
    uint32_t number = ets_keys_add(made->arena, &made->row_keys, &key, sizeof key);
    if (number == made->rows.count) {
        ETS_PUSH(made->arena, made->rows, new_row(in, span, value));
        ETS_LAST(made->rows).values = held->values;
    }
    return number;
}

static layout lay_out(const grouper *in, const ets_block *run, const ets_event *events) {
    layout made = {.arena = ets_arena_open_child(in->scratch), .run = run};
    made.row_of_event = ETS_NEW(made.arena, uint32_t, run->event_count);
    ets_keys group_keys = {0};
    ETS_LIST(group) groups = {0};
    for (uint32_t i = 0; i < run->event_count; i++) {
        const ets_event *event = &events[i];
        made.row_of_event[i] = ETS_NONE;
        if (!is_sample(event) && event->type != ETS_EVENT_VALUE) {
            continue;
        }
        group_key key = {event->delegate_name, event->chain, event->instruction, event->delegate_id};
        uint32_t number = ets_keys_add(made.arena, &group_keys, &key, sizeof key);
        if (number >= groups.count) {
            ETS_PUSH(made.arena, groups, (group){0});
        }
        if (is_sample(event)) {
            ETS_PUSH(made.arena, groups.items[number].spans, i);
        } else if (is_output(event)) {
            ETS_PUSH(in->inspect->arena, made.outputs, event->value);
        } else {
            group *held = &groups.items[number];
            held->first_value = held->first_value ? held->first_value : event;
            ETS_PUSH(in->inspect->arena, held->values, event->value);
        }
    }
    for (size_t i = 0; i < groups.count; i++) {
        const group *held = &groups.items[i];
        for (size_t j = 0; j < held->spans.count; j++) {
            uint32_t index = held->spans.items[j];
            made.row_of_event[index] = add_row(in, &made, &events[index], held);
        }
        if (held->values.count && !held->spans.count) {
            add_row(in, &made, NULL, held);
        }
    }
    return made;
}

/* Most runs repeat the one before, and checking that costs far less than laying them out. */
static bool repeats(const ets_block *run, const ets_block *before) {
    return before && run->pattern == before->pattern && run->name == before->name &&
           run->bundled_input == before->bundled_input;
}

static const char *row_name(ets_arena *arena, const ets_inspected_event *shown) {
    if (shown->delegate_id != -1) {
        return ets_format(arena, "%d", (int)shown->delegate_id);
    }
    return shown->delegate_name ? shown->delegate_name : shown->name;
}

static void add_block(const grouper *in, const layout *made, const ets_group *runs) {
    ets_arena *arena = in->inspect->arena;
    const char *name = ets_trace_name(in->trace, made->run->name);
    ets_inspect_block block = {.shown = {.size = sizeof block.shown,
                                         .name = name ? name : "",
                                         .method = runs->method.name,
                                         .bundled_input = made->run->bundled_input},
                               .group = runs};
    ETS_RESERVE(arena, block.rows, made->rows.count);
    for (size_t i = 0; i < made->rows.count; i++) {
        ETS_PUSH(arena, block.rows, made->rows.items[i]);
        ETS_LAST(block.rows).event = ETS_COPY(arena, made->rows.items[i].event);
        ETS_LAST(block.rows).shown.name = row_name(arena, &made->rows.items[i].shown);
    }
    ETS_PUSH(arena, in->inspect->blocks, block);
}

/* Unlike the Inspector, this keeps apart two methods that happen to have the same events. */
static uint32_t find_block(grouper *in, const layout *made, const ets_group *runs) {
    const char *method = runs->method.name ? runs->method.name : "";
    const uint32_t head[] = {made->run->name, (uint32_t)made->run->bundled_input};
    size_t name_size = strlen(method) + 1;
    size_t rows_size = made->rows.count * sizeof(row_key);
    size_t size = sizeof head + sizeof rows_size + rows_size + name_size;
    char *key = ETS_NEW(made->arena, char, size);
    char *end = mempcpy(mempcpy(key, head, sizeof head), &rows_size, sizeof rows_size);
    for (size_t i = 0; i < made->rows.count; i++) {
        end = mempcpy(end, made->row_keys.list.items[i].text, sizeof(row_key));
    }
    memcpy(end, method, name_size);
    uint32_t number = ets_keys_add(in->scratch, &in->block_keys, key, size);
    if (number == in->inspect->blocks.count) {
        add_block(in, made, runs);
    }
    ets_inspect_block *block = &in->inspect->blocks.items[number];
    if (!block->outputs.count) {
        block->outputs = made->outputs;
    }
    return number;
}

/* A block that holds a load and then steps has several runs, and takes the last one's group. */
static const ets_group **groups_by_block(const grouper *in) {
    static const ets_group unknown = {0};
    const ets_analysis *analysis = in->inspect->analysis;
    const ets_group **groups = ETS_NEW(in->scratch, const ets_group *, in->trace->blocks.count);
    for (size_t i = 0; i < in->trace->blocks.count; i++) {
        groups[i] = &unknown;
    }
    for (size_t i = 0; i < analysis->runs.count; i++) {
        const ets_run *run = ets_run_at(analysis, i);
        groups[run->block] = &analysis->groups.items[run->group];
    }
    return groups;
}

static void add_sample(const grouper *in, ets_inspect_row *row, const ets_event *span, uint32_t track) {
    ets_arena *arena = in->inspect->arena;
    while (span->metadata && row->metadata.count <= row->starts.count) {
        bool is_own = row->metadata.count == row->starts.count;
        ETS_PUSH(arena, row->metadata, is_own ? ets_keep_bytes(arena, *span->metadata) : (ets_bytes){0});
    }
    ETS_PUSH(arena, row->starts, span->start);
    ETS_PUSH(arena, row->ends, span->end);
    if (in->trace->tracks.count > 1) {
        ETS_PUSH(arena, row->tracks, track);
    }
    if (in->inspect->options.delegate_metadata) {
        ETS_PUSH(arena, row->spans, span);
    }
}

void ets_inspect_group(ets_inspect *inspect) {
    const ets_trace *trace = &inspect->inputs->trace;
    grouper in = {.inspect = inspect,
                  .trace = trace,
                  .scratch = ets_arena_open_child(inspect->arena),
                  .empty_name = ets_keys_find_text(&trace->names, "")};
    const ets_group **groups = groups_by_block(&in);
    layout last = {0};
    ets_block_reader reader = ets_open_block_reader(in.scratch, trace, "gathering every sample");
    for (uint32_t i = 0; i < trace->blocks.count; i++) {
        const ets_block *run = ets_block_at(trace, i);
        if (run->flags & ETS_BLOCK_NO_EVENTS) {
            continue;
        }
        bool is_new = !repeats(run, last.run) ||
                      !ets_same_text(groups[i]->method.name, inspect->blocks.items[last.block].shown.method);
        const ets_event *events = ets_read_block(&reader, i, is_new ? inspect->arena : NULL)->items;
        if (is_new) {
            ets_arena_close(last.arena);
            last = lay_out(&in, run, events);
            last.block = find_block(&in, &last, groups[i]);
        }
        if (inspect->options.delegate_metadata) {
            events = ets_keep_spans(inspect->arena, events, run->event_count);
        }
        ets_inspect_row *rows = inspect->blocks.items[last.block].rows.items;
        for (size_t j = 0; j < run->event_count; j++) {
            if (last.row_of_event[j] != ETS_NONE && events[j].type == ETS_EVENT_SPAN) {
                add_sample(&in, &rows[last.row_of_event[j]], &events[j], run->track);
            }
        }
    }
    ets_arena_close(in.scratch);
}
