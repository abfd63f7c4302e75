#include "formats/traces/etdump_notes.h"

#include "formats/traces/block_reader.h"
#include "record/dump_trailer.h"

static void read_trailer(const ets_source *source, ets_trace *trace, size_t first_block,
                         const ets_dump_trailer *trailer, const uint8_t *cut_runs) {
    ets_track *track = &ETS_LAST(trace->tracks);
    for (size_t i = 0; i < trailer->cut_run_count; i++) {
        size_t block = first_block + (size_t)ets_load_little(cut_runs + 4 * i, 4);
        if (block < trace->blocks.count) {
            trace->blocks.items[block].flags |= ETS_BLOCK_CUT;
        }
    }
    track->dropped = (ets_dropped){trailer->lost_spans, trailer->lost_values};
    if (trailer->flags & ETS_DUMP_HAS_CLOCK) {
        ets_state_track_clock(track, trailer->clock_id, trailer->ticks_per_second);
    }
    if (trailer->flags & ETS_DUMP_FULL) {
        ETS_WARN(source, "%s: the recorder's buffer was full; give it ETDumpGen::needed_buffer_size() bytes",
                 source->name);
    }
    if (trailer->lost_names) {
        ETS_WARN(source, "%s: %" PRIu32 " name%s or metadata did not fit in the recorder's buffer",
                 source->name, trailer->lost_names, ets_plural(trailer->lost_names));
    }
}

static bool has_span(ets_block_reader *reader, size_t block, ets_name_id name) {
    const ets_block_events *events = ets_read_block(reader, (uint32_t)block, NULL);
    for (size_t i = 0; i < events->count; i++) {
        if (events->items[i].name == name) {
            return true;
        }
    }
    return false;
}

/* Version 0.1.0 wrote no trailer, so a run that filled the buffer looks like one that failed. Its dumps are
 * recognised by the layout of their first table, which no other writer uses. If the last run lacks
 * Method::execute and the one before has it, the last is marked as cut, so that no source line is blamed. */
static void mark_old_dump_as_cut(const ets_source *source, ets_trace *trace, size_t first_block) {
    static const uint8_t first_table[] = {6, 0, 8, 0, 4, 0, 0, 0};
    ets_name_id execute = ets_keys_find_text(&trace->names, "Method::execute");
    size_t count = trace->blocks.count;
    if (!ets_bytes_have(source->bytes, 12, first_table, sizeof first_table) || count < first_block + 2 ||
        execute == ETS_NONE || ETS_LAST(trace->blocks).name != trace->blocks.items[count - 2].name) {
        return;
    }
    ets_arena *scratch = ets_arena_open_child(source->arena);
    ets_block_reader reader = ets_open_block_reader(scratch, trace, "reading the trace");
    if (has_span(&reader, count - 2, execute) && !has_span(&reader, count - 1, execute)) {
        ETS_LAST(trace->blocks).flags |= ETS_BLOCK_CUT;
        ETS_WARN(source,
                 "%s: its last run is incomplete. The buffer was full or the run failed, and a dump from the "
                 "first release of etscope does not say which",
                 source->name);
    }
    ets_arena_close(scratch);
}

void ets_read_etdump_notes(const ets_source *source, ets_trace *trace, size_t first_block) {
    ets_bytes dump = ETS_LAST(trace->tracks).dump;
    ets_dump_trailer trailer;
    const uint8_t *cut_runs = NULL;
    if (ets_find_dump_trailer(dump.data, dump.size, &trailer, &cut_runs)) {
        read_trailer(source, trace, first_block, &trailer, cut_runs);
    } else {
        mark_old_dump_as_cut(source, trace, first_block);
    }
}
