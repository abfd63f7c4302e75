/* Runs, gaps, losses and open spans: what a journal's records mean together. */
#include "formats/traces/journal_builder.h"

#include <etscope/record.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "formats/traces/run_sizes.h"
#include "formats/traces/short_spans.h"
#include "record/attached.h"

/* Walks the table of names once. A record that refers to the middle of an entry finds no name, so overlapping
 * names cannot multiply the work. */
static void read_names(ets_journal_builder *builder, const uint8_t *names) {
    ets_arena *arena = builder->source->arena;
    ets_journal_contents *contents = builder->contents;
    size_t size = builder->header.names_used;
    contents->last_name = (uint32_t)(size / 4);
    contents->names = ets_new_indices(arena, size / 4 + 1);
    uint32_t length;
    for (size_t offset = 0; offset + 8 <= size; offset += ETS_NAME_ENTRY_SIZE((size_t)length)) {
        memcpy(&length, names + offset, sizeof length);
        if (length > size - offset - 5) {
            break;
        }
        const char *text = (const char *)names + offset + 4;
        contents->names[ETS_NAME_AT_OFFSET(offset)] =
            ets_add_trace_name(arena, builder->trace, text, strnlen(text, length));
    }
}

static void read_attributes(const ets_journal_builder *builder, const uint8_t *names, ets_track *track) {
    ets_arena *arena = builder->source->arena;
    ets_attribute_cursor cursor;
    ets_attribute found;
    ets_attribute_cursor_init(&cursor, names, builder->header.names_used);
    while (ets_attribute_cursor_next(&cursor, &found)) {
        ETS_PUSH(arena, track->attributes,
                 (ets_track_attribute_entry){ets_copy_text(arena, found.key, found.key_length),
                                             ets_copy_text(arena, found.value, found.value_length)});
    }
}

void ets_journal_builder_begin(ets_journal_builder *builder, const ets_source *source, ets_trace *trace,
                               const ets_journal_header *header, const uint8_t *names) {
    *builder = (ets_journal_builder){.source = source,
                                     .trace = trace,
                                     .header = *header,
                                     .contents = ETS_NEW(source->arena, ets_journal_contents, 1),
                                     .events = ets_open_indexing_decoder(source, trace),
                                     .first_block = trace->blocks.count};
    builder->records = (ets_record_decoder){&builder->events, builder->contents, source->mapping,
                                            .memory = ETS_NEW(builder->events.arena, ets_summary_memory, 1)};
    read_names(builder, names);
    ets_bytes mark = {names - header->size + offsetof(ets_journal_header, origin),
                      offsetof(ets_journal_header, fingerprint) - offsetof(ets_journal_header, origin)};
    ets_track track = {
        .file = source->name,
        .is_journal = true,
        .lost_names = header->lost_names != 0,
        .growth = {(header->flags & ETS_JOURNAL_CLOSED) == 0, source->bytes.size, mark},
        /* The recorder widens its counter's readings, but version 0.1.0 took ExecuTorch's to be wide already.
         */
        .clock_width = header->clock_id == ETS_CLOCK_EXECUTORCH ? 0 : 64,
        .origin = header->origin,
        .recording = header->recording_id,
        .writer = header->track,
        .fingerprint = header->fingerprint,
        .span_cost = header->span_cost / 256.0,
        .decode = ets_decode_journal_block,
        .decode_ticks = ets_decode_journal_ticks,
        .mapping = source->mapping,
        .journal = builder->contents,
    };
    ets_state_track_clock(&track, header->clock_id, header->ticks_per_second);
    read_attributes(builder, names, &track);
    ETS_PUSH(source->arena, trace->tracks, track);
}

static void flag_block(ets_journal_builder *builder, unsigned flags) {
    builder->block.flags |= (uint8_t)flags;
}

static void end_block(ets_journal_builder *builder) {
    if (builder->in_block) {
        ets_index_block(&builder->events, builder->block,
                        (double)builder->chunk_bytes / (double)builder->source->bytes.size);
    }
}

/* Makes the block begin at the cursor, which is in the latest chunk. */
static void set_block_start(ets_journal_builder *builder, const ets_cursor *cursor) {
    ets_block_place *place = &builder->block.place;
    place->chunk = (uint32_t)builder->contents->chunks.count - 1;
    place->offset =
        (uint32_t)(cursor->next - (ETS_LAST(builder->contents->chunks).start + sizeof(ets_chunk)));
    place->chain = cursor->position.chain;
    place->instruction = cursor->position.instruction;
}

static void begin_block(ets_journal_builder *builder, const ets_position *position, bool lost_start) {
    end_block(builder);
    ets_record_decoder *records = &builder->records;
    builder->block = (ets_block){
        .place = {.number = position->run, .time = position->time},
        .name = position->block != ETS_NO_NAME
                    ? ets_journal_name(records, position->block)
                    : ets_decode_name(&builder->events, "Execute", strlen("Execute")),
        .method = ets_journal_name(records, position->method),
        .track = (uint32_t)builder->trace->tracks.count - 1,
        .bundled_input = -1,
        .sizes = ETS_NONE,
        .position = -1,
    };
    builder->block.lost_start = lost_start;
    flag_block(builder, lost_start ? ETS_BLOCK_CUT : 0);
    flag_block(builder, position->run_flags & ETS_RUN_WARMUP ? ETS_BLOCK_WARMUP : 0);
    builder->in_block = true;
    records->has_gap = lost_start;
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
    builder->after_gap = builder->records.has_gap = true;
    flag_block(builder, ETS_BLOCK_CUT);
}

/* Begins a block for a run whose first record is not here, unless it is the current one. */
static bool begin_block_midway(ets_journal_builder *builder, const ets_position *position) {
    bool is_new = !builder->in_block || builder->block.place.number != position->run;
    if (is_new) {
        begin_block(builder, position, builder->after_gap);
    }
    return is_new;
}

/* The first error is the cause. */
static void note_error(ets_journal_builder *builder, const ets_error_record *error) {
    ets_block *block = &builder->block;
    if ((block->flags & ETS_BLOCK_FAILED) != 0) {
        return;
    }
    flag_block(builder, ETS_BLOCK_FAILED);
    block->failure.code = error->code;
    block->failure.chain = error->chain;
    block->failure.instruction = error->instruction;
    if (error->method != ETS_NO_NAME) {
        block->method = ets_journal_name(&builder->records, error->method);
    }
}

/* Keeps in the index what a record says of its run as a whole. */
static void note_record(ets_journal_builder *builder, const ets_record *record) {
    if (record->kind == ETS_KIND_BUNDLED_INPUT) {
        builder->block.bundled_input = (int32_t)((const ets_small_record *)record->body)->value;
    } else if (record->kind == ETS_KIND_ERROR) {
        note_error(builder, record->body);
    } else if (record->kind == ETS_KIND_INPUTS) {
        ets_index_run_sizes(&builder->events, &builder->block, record);
    } else if (record->kind == ETS_KIND_CUT) {
        flag_block(builder, ETS_BLOCK_CUT);
    }
}

static void count_records(ets_journal_builder *builder, const ets_cursor *cursor, size_t count) {
    builder->block.place.record_count += (uint32_t)count;
    builder->after_gap = false;
    builder->position = cursor->position;
}

/* False if the chunk is damaged. */
static bool add_records(ets_journal_builder *builder, ets_cursor *cursor) {
    for (;;) {
        bool continues = builder->in_block && builder->block.place.number == cursor->position.run;
        size_t count = continues ? ets_decode_short_spans(&builder->records, cursor, SIZE_MAX) : 0;
        if (count > 0) {
            count_records(builder, cursor, count);
            continue;
        }
        ets_cursor before = *cursor;
        ets_record record;
        if (!ets_cursor_next(cursor, &record)) {
            return !cursor->broken;
        }
        if (record.kind == ETS_KIND_RUN) {
            bool left_spans_open = record.flags >> ETS_RUN_ABANDONED_SHIFT != 0 && !builder->after_gap;
            flag_block(builder, left_spans_open ? ETS_BLOCK_CUT : 0);
            begin_block(builder, &cursor->position, false);
            set_block_start(builder, cursor);
            count_records(builder, cursor, 0);
            continue;
        }
        if (begin_block_midway(builder, &before.position)) {
            set_block_start(builder, &before);
        }
        if (!ets_decode_record(&builder->records, &record)) {
            return false;
        }
        note_record(builder, &record);
        count_records(builder, cursor, 1);
    }
}

void ets_journal_builder_add(ets_journal_builder *builder, const ets_chunk_place *chunk) {
    ets_arena *arena = builder->source->arena;
    size_t size = sizeof(ets_chunk) + chunk->size;
    ETS_PUSH(arena, builder->contents->chunks, *chunk);
    if ((uintptr_t)chunk->start % 8 != 0) {
        ETS_LAST(builder->contents->chunks).start = memcpy(ets_allocate(arena, size, 1), chunk->start, size);
    }
    ets_cursor cursor;
    ets_cursor_init(&cursor, ETS_LAST(builder->contents->chunks).start, chunk->size);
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
    builder->chunk_bytes += size;
    builder->next_sequence = chunk->sequence + 1;
    builder->depth = chunk->fill & ETS_FILL_DEPTH_MASK;
}

static int innermost_first(const void *a, const void *b) {
    const ets_open_span *x = a, *y = b;
    return x->start != y->start ? ETS_COMPARE(y->start, x->start) : ETS_COMPARE(y->handle, x->handle);
}

/* The index keeps no events, so this decodes the current block again. The block's other events, and then an
 * edge, lie before the result in memory. */
static const ets_event *last_event(const ets_journal_builder *builder) {
    ets_block_decoder again = {
        .arena = builder->events.arena, .details = builder->events.arena, .trace = builder->trace};
    ETS_PUSH(again.arena, again.events, ETS_EDGE);
    ets_decode_journal_block(&again, &ETS_LAST(builder->trace->tracks), &builder->block);
    return &ETS_LAST(again.events);
}

/* The last time on the track's own clock that the current block shows. */
static uint64_t last_time(const ets_journal_builder *builder) {
    for (const ets_event *event = last_event(builder); event->type != ETS_EVENT_EDGE; event--) {
        if (event->type == ETS_EVENT_SPAN && !ets_event_is_delegated(event) && !event->flags) {
            return event->end;
        }
    }
    return builder->block.place.time;
}

static void add_open_spans(ets_journal_builder *builder, ets_bytes stack) {
    ets_open_span spans[ETS_MAX_DEPTH];
    size_t count = ETS_MIN(builder->depth, stack.size / sizeof *spans);
    if (count == 0) {
        return;
    }
    memcpy(spans, stack.data, count * sizeof *spans);
    qsort(spans, count, sizeof *spans, innermost_first);
    uint64_t end = ETS_MAX(last_time(builder), spans[0].start);
    for (size_t i = 0; i < count; i++) {
        ets_record record = {.kind = spans[i].handle & ETS_SPAN_KIND_MASK,
                             .identity = spans[i].identity,
                             .chain = spans[i].chain,
                             .instruction = spans[i].instruction,
                             .start = spans[i].start,
                             .end = end};
        if (record.kind != 0) {
            ETS_PUSH(builder->source->arena, builder->contents->open_spans, record);
        }
    }
    builder->block.has_open_spans = true;
    ets_decode_open_spans(&builder->records);
}

/* Version 0.1.0 did not store a run's end while recording was switched off, but it did store the end of
 * Method::execute. So a run whose last event is that span has finished. */
static bool ends_with_its_method(const ets_journal_builder *builder, const ets_position *position) {
    const char *name = ets_trace_name(builder->trace, last_event(builder)->name);
    return builder->block.place.number == position->run && ets_same_text(name, "Method::execute");
}

static bool is_unfinished(const ets_journal_builder *builder, const ets_position *position) {
    bool has_ended = position->run != 0 && (uint16_t)position->run == builder->header.ended_run;
    bool open_ended = position->run == 0 || (position->run_flags & ETS_RUN_OPEN_ENDED) != 0;
    return !has_ended && (builder->depth != 0 || !(open_ended || ends_with_its_method(builder, position)));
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
        note_error(builder, &error);
    }
}

static void warn(const ets_journal_builder *builder, uint64_t count, const char *thing, const char *fate) {
    const ets_source *source = builder->source;
    if (count != 0) {
        ETS_WARN(source, "%s: %" PRIu64 " %s%s %s", source->name, count, thing, count == 1 ? "" : "s", fate);
    }
}

/* A ring needs room for two runs, so that one is whole at any moment. A fifth of its memory holds names. */
static void warn_of_small_ring(const ets_journal_builder *builder) {
    const ets_trace *trace = builder->trace;
    uint64_t spans_read = builder->position.spans - builder->missing.spans;
    size_t blocks = trace->blocks.count - builder->first_block;
    if (builder->header.layout == ETS_LAYOUT_PACKET || blocks == 0 || blocks > 2 || spans_read == 0 ||
        builder->missing_chunks || !trace->blocks.items[builder->first_block].lost_start ||
        !(ETS_LAST(trace->blocks).flags & (ETS_BLOCK_CUT | ETS_BLOCK_UNFINISHED))) {
        return;
    }
    /* The first run may have been a load, which has few spans. The estimate is better too large. */
    double run_spans = (double)builder->position.spans / (ETS_MAX(builder->position.run, 2) - 1);
    double run_bytes = run_spans * (double)builder->chunk_bytes / (double)spans_read;
    double needed = exp2(ceil(log2((2 * run_bytes + 2.0 * builder->header.chunk_size) * 5 / 4 + 2048)));
    ETS_WARN(
        builder->source,
        "%s: the ring holds no whole run, so give the recorder a memory_size of %s or more, or stream it "
        "and read what was sent",
        builder->source->name, ets_format_amount(builder->source->arena, needed, ETS_UNIT_BYTES));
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
    end_block(builder);
    ets_arena_close(builder->events.arena);
    warn_of_small_ring(builder);
    ETS_LAST(builder->trace->tracks).dropped = (ets_dropped){builder->missing.spans + header->lost_spans,
                                                             builder->missing.values + header->lost_values,
                                                             builder->missing.logs + header->lost_logs};
    warn(builder, builder->missing_chunks, "chunk", "went missing or failed the checksum");
    warn(builder, builder->damaged_chunks, "damaged chunk", "could be read only in part");
    warn(builder, builder->records.lost_names, "event", "had a name that is not in the file");
    /* If the journal never ran out of room, its lost spans can only be ones that were nested too deeply. */
    warn(builder, header->stopped_at == 0 ? header->lost_spans : 0, "open span",
         "gave way to later ones, so runs may look short: raise max_depth");
    warn(builder, header->lost_names, "name", "or metadata did not fit: raise names_size or chunk_size");
}
