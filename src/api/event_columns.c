/* A trace's events as columns, copied so that they outlive the profile. */
#include <etscope/analysis/events.h>

#include <string.h>

#include "api/call.h"
#include "formats/traces/block_reader.h"
#include "views/events/events.h"

typedef struct owned_events {
    ets_events events; /* First, so that a pointer to it is one to the whole. */
    ets_arena *arena;
} owned_events;

/* The columns while they are written. */
typedef struct builder {
    ets_arena *arena;
    const ets_inputs *inputs;
    const ets_trace *trace;
    owned_events *result;
    ets_keys strings;
    int32_t *string_of_name;
    int32_t string_of_type[ETS_EVENT_LOG + 1];
    int32_t *type, *block, *method, *clock, *name, *delegate_name, *run_flags, *run, *track, *chain,
        *instruction, *delegate_id;
    uint64_t *start, *end, *bytes;
    uint8_t *open;
    int64_t *metadata_offsets;
    ETS_LIST(uint8_t) metadata;
} builder;

static int32_t add_string(builder *b, const char *text) {
    return text ? (int32_t)ets_keys_add_text(b->arena, &b->strings, text) : -1;
}

static int32_t name_string(const builder *b, ets_name_id name) {
    return name == ETS_NONE ? -1 : b->string_of_name[name];
}

static void add_event(builder *b, size_t row, const ets_event *event) {
    b->type[row] = b->string_of_type[event->type];
    b->name[row] = name_string(b, event->name);
    b->delegate_name[row] = name_string(b, event->delegate_name);
    b->chain[row] = event->chain;
    b->instruction[row] = event->instruction;
    b->delegate_id[row] = event->delegate_id;
    b->open[row] = (event->flags & ETS_EVENT_OPEN) != 0;
    if (ets_event_is_timed(event)) {
        b->start[row] = event->start;
        b->end[row] = event->end;
    }
    if (event->type == ETS_EVENT_ALLOCATION) {
        b->name[row] = name_string(b, event->allocation->allocator_name);
        b->bytes[row] = event->allocation->size;
    } else if (event->type == ETS_EVENT_LOG) {
        b->name[row] = add_string(b, event->log->message);
    } else if (event->type == ETS_EVENT_SPAN && event->metadata) {
        ets_bytes metadata = ets_event_metadata(event);
        ETS_RESERVE(b->arena, b->metadata, metadata.size);
        memcpy(b->metadata.items + b->metadata.count, metadata.data, metadata.size);
        b->metadata.count += metadata.size;
    }
    b->metadata_offsets[row + 1] = (int64_t)b->metadata.count;
}

static void add_blocks(builder *b) {
    const ets_trace *trace = b->trace;
    size_t row = 0;
    ets_arena *scratch = ets_arena_open_child(b->arena);
    ets_block_reader reader = ets_open_block_reader(scratch, trace, "listing events");
    for (uint32_t run = 0; run < trace->blocks.count; run++) {
        if (!ets_run_is_chosen(b->inputs, run)) {
            continue;
        }
        const ets_event *events = ets_read_block(&reader, run, NULL)->items;
        const ets_block *block = ets_block_at(trace, run);
        int32_t clock = add_string(b, ets_track_at(trace, block->track)->clock);
        char flags[ETS_RUN_FLAGS_SIZE];
        int32_t run_flags = add_string(b, ets_describe_run_flags(flags, block));
        for (size_t i = 0; i < block->event_count; i++, row++) {
            b->run[row] = (int32_t)run;
            b->track[row] = (int32_t)block->track;
            b->block[row] = name_string(b, block->name);
            b->method[row] = name_string(b, block->method);
            b->clock[row] = clock;
            b->run_flags[row] = run_flags;
            add_event(b, row, &events[i]);
        }
    }
    ets_arena_close(scratch);
}

static void allocate_columns(builder *b, size_t count) {
    int32_t **narrow[] = {&b->type,      &b->block, &b->method, &b->clock, &b->name,        &b->delegate_name,
                          &b->run_flags, &b->run,   &b->track,  &b->chain, &b->instruction, &b->delegate_id};
    for (size_t i = 0; i < ETS_COUNT(narrow); i++) {
        *narrow[i] = ETS_NEW(b->arena, int32_t, count);
    }
    b->start = ETS_NEW(b->arena, uint64_t, count);
    b->end = ETS_NEW(b->arena, uint64_t, count);
    b->bytes = ETS_NEW(b->arena, uint64_t, count);
    b->open = ETS_NEW(b->arena, uint8_t, count);
    b->metadata_offsets = ETS_NEW(b->arena, int64_t, count + 1);
    ETS_RESERVE(b->arena, b->metadata, 1);
}

static ets_texts copy_warnings(const builder *b) {
    ets_texts warnings = {0};
    ETS_RESERVE(b->arena, warnings, 1); /* No pointer is NULL. */
    for (size_t i = 0; i < b->inputs->warnings.count; i++) {
        ets_add_text(b->arena, &warnings, "%s", b->inputs->warnings.items[i]);
    }
    ets_count_dropped(b->arena, b->trace, &warnings);
    return warnings;
}

static ets_status build_columns(void *context) {
    builder *b = context;
    const ets_keys *names = &b->trace->names;
    for (size_t type = 0; type < ETS_COUNT(b->string_of_type); type++) {
        b->string_of_type[type] = add_string(b, ets_event_type_name((ets_event_type)type));
    }
    b->string_of_name = ETS_NEW(b->arena, int32_t, names->list.count);
    for (size_t i = 0; i < names->list.count; i++) {
        b->string_of_name[i] = add_string(b, names->list.items[i].text);
    }
    size_t count = 0;
    for (size_t i = 0; i < b->trace->blocks.count; i++) {
        count += ets_run_is_chosen(b->inputs, i) ? ets_block_at(b->trace, i)->event_count : 0;
    }
    allocate_columns(b, count);
    add_blocks(b);

    const char **strings = ETS_NEW(b->arena, const char *, b->strings.list.count);
    for (size_t i = 0; i < b->strings.list.count; i++) {
        strings[i] = b->strings.list.items[i].text;
    }
    ets_texts warnings = copy_warnings(b);
    b->result = ETS_NEW(b->arena, owned_events, 1);
    b->result->arena = b->arena;
    b->result->events = (ets_events){
        .size = sizeof(ets_events),
        .count = count,
        .string_count = b->strings.list.count,
        .strings = strings,
        .type = b->type,
        .block = b->block,
        .method = b->method,
        .clock = b->clock,
        .name = b->name,
        .delegate_name = b->delegate_name,
        .run_flags = b->run_flags,
        .run = b->run,
        .track = b->track,
        .chain = b->chain,
        .instruction = b->instruction,
        .delegate_id = b->delegate_id,
        .start = b->start,
        .end = b->end,
        .bytes = b->bytes,
        .open = b->open,
        .metadata_offsets = b->metadata_offsets,
        .metadata = b->metadata.items,
        .warning_count = warnings.count,
        .warnings = warnings.items,
    };
    return ETS_OK;
}

ets_status ets_events_open(const ets_events **events, const ets_profile *profile, ets_error *error) {
    if (!events) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "there is nowhere to put the events");
    }
    *events = NULL;
    if (!profile) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "no profile was given");
    }
    ETS_TRY(ets_require_trace(profile, error));
    builder work = {.inputs = &profile->inputs, .trace = &profile->inputs.trace};
    ETS_TRY(ets_open_guarded(&work.arena, build_columns, &work, error));
    *events = &work.result->events;
    return ETS_OK;
}

void ets_events_close(const ets_events *events) {
    ets_arena_close(events ? ((const owned_events *)events)->arena : NULL);
}
