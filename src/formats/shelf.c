/* A file is indexed as a trace of its own, a "part", which borrows the whole trace's names. Its blocks and
 * tracks are then copied into the whole. To decode a block, the file is indexed again in the same way, and
 * the part's track does the decoding. That reads a file twice over, but no format's reader need know of it.
 */
#include "formats/shelf.h"

#include <zlib.h>

#include "formats/traces/block_reader.h"
#include "formats/traces/run_sizes.h"

typedef struct ets_shelved_file {
    const char *name, *path;
    uint32_t first_track;
    uint32_t digest; /* Of its index. */
} ets_shelved_file;

/* The shelved file that a decoder has open. */
typedef struct ets_reopened_file {
    const ets_shelved_file *file;
    ets_arena *arena;
    ets_trace part;
} ets_reopened_file;

/* The whole's index points into the file, so it may be used only while this stays the same. */
static uint32_t digest_of(const ets_trace *part) {
    uLong digest = (uLong)part->tracks.count;
    for (size_t i = 0; i < part->blocks.count; i++) {
        const ets_block *block = &part->blocks.items[i];
        const ets_block_place *place = &block->place;
        uint64_t numbers[] = {place->number,       place->chunk, place->offset,
                              place->record_count, place->time,  block->track};
        digest = crc32_z(digest, (const Bytef *)numbers, sizeof numbers);
        digest = crc32_z(digest, (const Bytef *)&block->longest_span, sizeof block->longest_span);
        const ets_key *pattern = &part->patterns.list.items[block->pattern];
        digest = crc32_z(digest, (const Bytef *)pattern->text, pattern->size);
    }
    return (uint32_t)digest;
}

static ets_status index_again(ets_reopened_file *open, const ets_trace *whole, ets_error *error) {
    const ets_shelved_file *file = open->file;
    ets_inputs again = {.trace = {.names = whole->names, .has_fixed_names = true}};
    ets_bytes bytes;
    ETS_TRY(ets_load_file(open->arena, file->path, &bytes, &again.mappings, error));
    ets_status status = ets_inputs_add(open->arena, &again, file->name, bytes, error);
    open->part = again.trace;
    if (status == ETS_OUT_OF_MEMORY || (status == ETS_OK && digest_of(&open->part) == file->digest)) {
        return status;
    }
    return ets_fail(error, ETS_IO_ERROR, "%s: has changed since it was opened; open it again", file->name);
}

/* Gives the track of the file itself that has the block. */
static const ets_track *reopen(ets_block_decoder *decoder, const ets_shelved_file *file,
                               const ets_block *block) {
    if (!decoder->reopened) {
        decoder->reopened = ETS_NEW(decoder->arena, ets_reopened_file, 1);
    }
    ets_reopened_file *open = decoder->reopened;
    if (open->file != file) {
        ets_arena_close(open->arena);
        *open = (ets_reopened_file){file, ets_arena_open_child(decoder->arena)};
        ets_arena_set_spilling(open->arena, false);
        ets_error error;
        if (index_again(open, decoder->trace, &error) != ETS_OK) {
            ets_arena_give_up(decoder->arena, &error);
        }
    }
    return &open->part.tracks.items[block->track - file->first_track];
}

static void decode_shelved_ticks(ets_block_decoder *decoder, const ets_track *track, const ets_block *block) {
    const ets_track *own = reopen(decoder, track->shelved, block);
    own->decode_ticks(decoder, own, block);
}

static void decode_shelved(ets_block_decoder *decoder, const ets_track *track, const ets_block *block) {
    const ets_track *own = reopen(decoder, track->shelved, block);
    own->decode(decoder, own, block);
    if (decoder->details != decoder->scratch) {
        ets_copy_details(decoder->details, decoder->events.items, decoder->events.count);
    }
}

/* Most traces have the same keys, and many the same values. */
static const char *shared_text(ets_arena *arena, ets_inputs *inputs, const char *text) {
    uint32_t number = ets_keys_add_text(arena, &inputs->shelved_texts, text);
    return inputs->shelved_texts.list.items[number].text;
}

static void add_track(ets_arena *arena, ets_inputs *inputs, const ets_shelved_file *file, ets_track track) {
    ets_track_attribute_entry *entries = ETS_NEW(arena, ets_track_attribute_entry, track.attributes.count);
    for (size_t i = 0; i < track.attributes.count; i++) {
        entries[i].key = shared_text(arena, inputs, track.attributes.items[i].key);
        entries[i].value = shared_text(arena, inputs, track.attributes.items[i].value);
    }
    track.attributes.items = entries;
    track.attributes.capacity = track.attributes.count;
    /* A track of a console log is named by its line too. */
    track.file = track.file == file->name ? file->name : shared_text(arena, inputs, track.file);
    track.growth = (ets_growth){0};
    track.mapping = (ets_mapping){0};
    track.dump = track.debug_buffer = (ets_bytes){0};
    track.journal = NULL;
    track.decode = decode_shelved;
    track.decode_ticks = track.decode_ticks ? decode_shelved_ticks : NULL;
    track.shelved = file;
    ETS_PUSH(arena, inputs->trace.tracks, track);
    ets_use_indexed(&inputs->trace, &ETS_LAST(inputs->trace.tracks));
}

static void add_blocks(ets_arena *arena, ets_trace *whole, const ets_trace *part, uint32_t first_track) {
    for (size_t i = 0; i < part->blocks.count; i++) {
        ets_block block = part->blocks.items[i];
        const ets_key *pattern = &part->patterns.list.items[block.pattern];
        block.pattern = ets_keys_add(arena, &whole->patterns, pattern->text, pattern->size);
        if (block.sizes != ETS_NONE) {
            const ets_key *sizes = &part->size_keys.list.items[block.sizes];
            block.sizes = ets_number_run_sizes(arena, whole, sizes->text, sizes->size);
        }
        block.track += first_track;
        ETS_PUSH(arena, whole->blocks, block);
        ets_use_indexed(whole, &ETS_LAST(whole->blocks));
    }
    whole->event_count += part->event_count;
    ets_accumulate(&whole->name_bytes, part->name_bytes);
    whole->longest_name = ETS_MAX(whole->longest_name, part->longest_name);
}

ets_status ets_shelve_trace(ets_arena *arena, ets_inputs *inputs, const ets_source *source,
                            const char *path) {
    ets_trace *whole = &inputs->trace;
    ets_inputs own = {.trace = {.names = whole->names, .names_arena = arena}};
    ETS_PUSH(source->arena, own.mappings, source->mapping);
    ets_status status = ets_inputs_add(source->arena, &own, source->name, source->bytes, source->error);
    whole->names = own.trace.names;
    ETS_TRY(status);

    ets_shelved_file *file = ETS_NEW(arena, ets_shelved_file, 1);
    *file = (ets_shelved_file){source->name, path, (uint32_t)whole->tracks.count, digest_of(&own.trace)};
    for (size_t i = 0; i < own.trace.tracks.count; i++) {
        add_track(arena, inputs, file, own.trace.tracks.items[i]);
    }
    add_blocks(arena, whole, &own.trace, file->first_track);
    ETS_APPEND(source->arena, *source->warnings, own.warnings);
    return ets_limit_trace_names(source, whole);
}
