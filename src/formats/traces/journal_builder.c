/* Runs, gaps, losses and open spans: what a journal's records mean together. */
#include "formats/traces/journal_builder.h"

#include <etscope/record.h>

#include <inttypes.h>
#include <string.h>

#include "record/attached.h"

/* A name is only ever the start of an entry, so the work is linear in the table's size. */
static void read_names(ets_journal_builder *builder, const uint8_t *names) {
    ets_arena *arena = builder->source->arena;
    size_t size = builder->header.names_used;
    builder->name_ids = ETS_NEW(arena, uint32_t, size / 4 + 1);
    uint32_t length;
    for (size_t offset = 0; offset + 8 <= size; offset += ETS_NAME_ENTRY_SIZE((size_t)length)) {
        memcpy(&length, names + offset, sizeof length);
        if (length > size - offset - 5) {
            break;
        }
        const char *text = (const char *)names + offset + 4;
        builder->name_ids[ETS_NAME_AT_OFFSET(offset)] =
            ets_keys_add(arena, &builder->trace->names, text, strnlen(text, length)) + 1;
    }
}

ets_name_id ets_journal_name(ets_journal_builder *builder, uint32_t name) {
    if (name == ETS_NO_NAME) {
        return ETS_NONE;
    }
    if (name <= builder->header.names_used / 4 && builder->name_ids[name] != 0) {
        return builder->name_ids[name] - 1;
    }
    builder->lost_names++;
    return ets_keys_add_text(builder->source->arena, &builder->trace->names, ETS_LOST_NAME);
}

void ets_journal_builder_begin(ets_journal_builder *builder, const ets_source *source, ets_trace *trace,
                               const ets_journal_header *header, const uint8_t *names) {
    static const char *const clocks[] = {[ETS_CLOCK_CUSTOM] = "custom",
                                         [ETS_CLOCK_MONOTONIC] = "monotonic",
                                         [ETS_CLOCK_CPU_COUNTER] = "cpu-counter",
                                         [ETS_CLOCK_EXECUTORCH] = "executorch",
                                         [ETS_CLOCK_CYCLES] = "cycles"};
    *builder = (ets_journal_builder){.source = source, .trace = trace, .header = *header};
    read_names(builder, names);
    ets_bytes mark = {names - header->size + offsetof(ets_journal_header, origin),
                      offsetof(ets_journal_header, fingerprint) - offsetof(ets_journal_header, origin)};
    /* Stored times are widened already, whatever the counter's width. */
    ETS_PUSH(source->arena, trace->tracks,
             (ets_track){.file = source->name,
                         .is_journal = true,
                         .growth = {(header->flags & ETS_JOURNAL_CLOSED) == 0, source->bytes.size, mark},
                         .tick_rate = (double)header->ticks_per_second,
                         .clock_width = 64,
                         .clock = header->clock_id < ETS_COUNT(clocks) ? clocks[header->clock_id] : NULL,
                         .origin = header->origin,
                         .recording = header->recording_id,
                         .fingerprint = header->fingerprint,
                         .span_cost = header->span_cost / 256.0});
}

static void flag_block(ets_journal_builder *builder, uint32_t flags) {
    if (builder->in_block) {
        ETS_LAST(builder->trace->blocks).flags |= flags;
    }
}

static void begin_block(ets_journal_builder *builder, const ets_position *position, uint32_t flags) {
    ets_arena *arena = builder->source->arena;
    ets_trace *trace = builder->trace;
    ets_block block = {.name = position->block != ETS_NO_NAME
                                   ? ets_journal_name(builder, position->block)
                                   : ets_keys_add_text(arena, &trace->names, "Execute"),
                       .method = ets_journal_name(builder, position->method),
                       .track = (uint32_t)trace->tracks.count - 1,
                       .flags = flags | ((position->run_flags & ETS_RUN_WARMUP) != 0 ? ETS_BLOCK_WARMUP : 0),
                       .bundled_input = -1,
                       .first_event = trace->events.count};
    ETS_PUSH(arena, trace->blocks, block);
    builder->in_block = true;
    builder->run = position->run;
    builder->last_time = position->time;
}

/* The counts only grow, so one that falls is damage and not a loss. */
static void count_missing(ets_journal_builder *builder, const ets_position *later) {
    const ets_position *earlier = &builder->position;
    uint32_t values = later->values - earlier->values, logs = later->logs - earlier->logs;
    builder->missing.spans += later->spans > earlier->spans ? later->spans - earlier->spans : 0;
    builder->missing.values += values <= INT32_MAX ? values : 0;
    builder->missing.logs += logs <= INT32_MAX ? logs : 0;
}

static void note_gap(ets_journal_builder *builder) {
    builder->after_gap = true;
    flag_block(builder, ETS_BLOCK_CUT);
}

static void begin_block_midway(ets_journal_builder *builder, const ets_position *position) {
    if (!builder->in_block || builder->run != position->run) {
        begin_block(builder, position, builder->after_gap ? ETS_BLOCK_CUT : 0);
    }
}

/* Reading records brings in the pages around them, which hold tensors that may never be read. */
static void release_behind(const ets_journal_builder *builder, const ets_cursor *cursor,
                           const uint8_t **kept) {
    ets_bytes passed = {*kept, (size_t)(cursor->next - *kept)};
    if (passed.size >= 1 << 20 || cursor->next == cursor->end) {
        ets_release_pages(builder->source->mapping, passed);
        *kept = cursor->next;
    }
}

static bool add_records(ets_journal_builder *builder, ets_cursor *cursor) {
    const uint8_t *kept = cursor->next;
    ets_record record;
    while (ets_cursor_next(cursor, &record)) {
        release_behind(builder, cursor, &kept);
        if (record.kind == ETS_KIND_RUN) {
            flag_block(builder, record.flags >> ETS_RUN_ABANDONED_SHIFT != 0 && !builder->after_gap
                                    ? ETS_BLOCK_CUT
                                    : 0);
            begin_block(builder, &cursor->position, 0);
        } else {
            begin_block_midway(builder, &cursor->position);
            if (!ets_journal_add_record(builder, &record)) {
                return false;
            }
        }
        builder->after_gap = false;
        builder->position = cursor->position;
    }
    return !cursor->broken;
}

void ets_journal_builder_add(ets_journal_builder *builder, const ets_chunk_place *chunk) {
    const void *start = chunk->start;
    if ((uintptr_t)start % 8 != 0) {
        size_t size = sizeof(ets_chunk) + chunk->size;
        start = memcpy(ets_allocate(builder->source->arena, size, 1), start, size);
    }
    ets_cursor cursor;
    ets_cursor_init(&cursor, start, chunk->size);
    if (chunk->sequence != builder->next_sequence) {
        builder->missing_chunks += builder->has_chunk ? chunk->sequence - builder->next_sequence : 0;
        note_gap(builder);
    }
    if (builder->after_gap) {
        count_missing(builder, &cursor.position);
    }
    builder->position = cursor.position;
    bool is_short = chunk->size != ETS_FILL_BYTES(chunk->fill);
    if (!add_records(builder, &cursor) || is_short) {
        builder->damaged_chunks += !is_short;
        note_gap(builder);
    }
    builder->has_chunk = true;
    builder->next_sequence = chunk->sequence + 1;
    builder->depth = chunk->fill & ETS_FILL_DEPTH_MASK;
}

static int innermost_first(const void *a, const void *b) {
    const ets_open_span *x = a, *y = b;
    return x->start != y->start ? ETS_COMPARE(y->start, x->start) : ETS_COMPARE(y->handle, x->handle);
}

static void add_open_spans(ets_journal_builder *builder, ets_bytes stack) {
    ets_open_span spans[ETS_MAX_DEPTH];
    size_t count = ETS_MIN(builder->depth, stack.size / sizeof *spans);
    if (count == 0) {
        return;
    }
    memcpy(spans, stack.data, count * sizeof *spans);
    qsort(spans, count, sizeof *spans, innermost_first);
    uint64_t end = ETS_MAX(builder->last_time, spans[0].start);
    for (size_t i = 0; i < count; i++) {
        ets_record record = {.kind = spans[i].handle & ETS_SPAN_KIND_MASK,
                             .identity = spans[i].identity,
                             .chain = spans[i].chain,
                             .instruction = spans[i].instruction,
                             .start = spans[i].start,
                             .end = end};
        if (record.kind != 0) {
            (void)ets_journal_add_record(builder, &record);
            ETS_LAST(builder->trace->events).flags |= ETS_EVENT_OPEN;
        }
    }
}

static bool is_unfinished(const ets_journal_builder *builder, const ets_position *position) {
    bool has_ended = position->run != 0 && (uint16_t)position->run == builder->header.ended_run;
    bool open_ended = position->run == 0 || (position->run_flags & ETS_RUN_OPEN_ENDED) != 0;
    return !has_ended && (builder->depth != 0 || !open_ended);
}

/* A full journal's header still knows the run in progress, and the last error. */
static void finish_full_journal(ets_journal_builder *builder) {
    const ets_journal_header *header = &builder->header;
    bool between_runs = header->stopped_at == ETS_KIND_RUN || header->stopped_at == ETS_KIND_RUN_AGAIN;
    flag_block(builder, between_runs ? 0 : ETS_BLOCK_CUT);
    builder->after_gap = true;
    if ((header->flags & ETS_JOURNAL_ERROR) != 0) {
        ets_position unknown = {.run = header->error.run};
        begin_block_midway(builder, unknown.run == header->position.run ? &header->position : &unknown);
        ets_error_record error = {.code = header->error.code,
                                  .chain = header->error.chain,
                                  .instruction = header->error.instruction};
        (void)ets_journal_add_record(builder, &(ets_record){.kind = ETS_KIND_ERROR, .body = &error});
    }
}

static void warn(const ets_journal_builder *builder, uint64_t count, const char *thing, const char *fate) {
    const ets_source *source = builder->source;
    if (count != 0) {
        ETS_WARN(source, "%s: %" PRIu64 " %s%s %s", source->name, count, thing, count == 1 ? "" : "s", fate);
    }
}

void ets_journal_builder_end(ets_journal_builder *builder, ets_bytes stack, bool complete) {
    const ets_journal_header *header = &builder->header;
    if (!complete) {
        note_gap(builder);
        if (header->layout == ETS_LAYOUT_PACKET) {
            count_missing(builder, &header->position);
            builder->missing_chunks += header->sequence + 1 - builder->next_sequence;
        }
    } else {
        if (header->stopped_at != 0) {
            finish_full_journal(builder);
        }
        const ets_position *last = header->stopped_at != 0 ? &header->position : &builder->position;
        bool unfinished = is_unfinished(builder, last);
        if (unfinished || builder->depth != 0) {
            begin_block_midway(builder, last);
        }
        flag_block(builder, unfinished ? ETS_BLOCK_UNFINISHED : 0);
        add_open_spans(builder, stack);
    }
    ETS_LAST(builder->trace->tracks).dropped = (ets_dropped){builder->missing.spans + header->lost_spans,
                                                             builder->missing.values + header->lost_values,
                                                             builder->missing.logs + header->lost_logs};
    warn(builder, builder->missing_chunks, "chunk", "went missing or failed the checksum");
    warn(builder, builder->damaged_chunks, "damaged chunk", "could be read only in part");
    warn(builder, builder->lost_names, "event", "had a name that is not in the file");
    /* A journal that never ran out of room can have lost a span in no other way. */
    warn(builder, header->stopped_at == 0 ? header->lost_spans : 0, "open span",
         "gave way to later ones, so runs may look short: raise max_depth");
    warn(builder, header->lost_names, "name", "or metadata did not fit: raise names_size or chunk_size");
}
