#include "formats/traces/saves.h"

typedef struct recorder {
    uint32_t saves;
    uint32_t newest; /* The track whose last run began latest. */
    uint64_t newest_time;
    ets_dropped dropped; /* The most that any of its saves counted. */
} recorder;

typedef struct save_merger {
    ets_arena *scratch;
    ets_trace *trace;
    ETS_LIST(recorder) recorders;
    uint32_t *recorder_of; /* By track. */
    ets_keys runs;         /* A recorder, its number for a run, and the run's start. */
    ets_indices best;      /* Numbered as `runs`: the block that has most of it. */
    ets_keys numbers;      /* The recorders and numbers of those runs whose start is known. */
} save_merger;

/* A recording with no id is taken to be a recorder of its own, since a board gives the same times after each
 * reset. Returns whether any recorder has several saves. */
static bool find_recorders(save_merger *merger) {
    const ets_trace *trace = merger->trace;
    ets_keys keys = {0};
    for (uint32_t i = 0; i < trace->tracks.count; i++) {
        const ets_track *track = ets_track_at(trace, i);
        uint64_t key[] = {track->recording, track->recording ? track->writer : i, track->origin};
        merger->recorder_of[i] = ets_keys_add(merger->scratch, &keys, key, sizeof key);
        if (merger->recorder_of[i] == merger->recorders.count) {
            ETS_PUSH(merger->scratch, merger->recorders, (recorder){.newest = i});
        }
        recorder *writer = &merger->recorders.items[merger->recorder_of[i]];
        writer->saves++;
        writer->dropped = (ets_dropped){ETS_MAX(writer->dropped.spans, track->dropped.spans),
                                        ETS_MAX(writer->dropped.values, track->dropped.values),
                                        ETS_MAX(writer->dropped.logs, track->dropped.logs)};
    }
    for (size_t i = 0; i < trace->blocks.count; i++) {
        const ets_block *block = ets_block_at(trace, i);
        recorder *writer = &merger->recorders.items[merger->recorder_of[block->track]];
        if (block->place.time > writer->newest_time) {
            writer->newest = block->track;
            writer->newest_time = block->place.time;
        }
    }
    return merger->recorders.count < trace->tracks.count;
}

/* Of equal copies the newest save's is taken, so that most runs stay together in one track. */
static bool is_better_copy(const save_merger *merger, const ets_block *ours, const ets_block *theirs) {
    const unsigned partial = ETS_BLOCK_CUT | ETS_BLOCK_UNFINISHED;
    int order = ETS_COMPARE(!(ours->flags & partial), !(theirs->flags & partial));
    order = order ? order : ETS_COMPARE(ours->event_count, theirs->event_count);
    return order ? order > 0
                 : ours->track == merger->recorders.items[merger->recorder_of[ours->track]].newest;
}

/* The start tells apart runs that have one number because the recorder was reset between them. */
static uint32_t number_run(save_merger *merger, const ets_block *block) {
    uint64_t key[] = {merger->recorder_of[block->track], block->place.number, block->place.time};
    if (!block->lost_start) {
        ets_keys_add(merger->scratch, &merger->numbers, key, 2 * sizeof *key);
    }
    return ets_keys_add(merger->scratch, &merger->runs, key, sizeof key);
}

static bool is_in_several_saves(const save_merger *merger, const ets_block *block) {
    return merger->recorders.items[merger->recorder_of[block->track]].saves > 1;
}

static bool is_repeat(save_merger *merger, const ets_block *block, uint32_t index) {
    uint64_t number[] = {merger->recorder_of[block->track], block->place.number};
    if (block->lost_start && ets_keys_find(&merger->numbers, number, sizeof number) != ETS_NONE) {
        return true;
    }
    return merger->best.items[number_run(merger, block)] != index;
}

/* Returns how many blocks it took out. */
static size_t drop_repeats(save_merger *merger) {
    ets_trace *trace = merger->trace;
    for (uint32_t i = 0; i < trace->blocks.count; i++) {
        const ets_block *block = ets_block_at(trace, i);
        if (!is_in_several_saves(merger, block)) {
            continue;
        }
        uint32_t run = number_run(merger, block);
        if (run == merger->best.count) {
            ETS_PUSH(merger->scratch, merger->best, i);
        } else if (is_better_copy(merger, block, ets_block_at(trace, merger->best.items[run]))) {
            merger->best.items[run] = i;
        }
    }
    size_t kept = 0, count = trace->blocks.count;
    for (uint32_t i = 0; i < count; i++) {
        const ets_block *block = ets_block_at(trace, i);
        if (is_in_several_saves(merger, block) && is_repeat(merger, block, i)) {
            trace->event_count -= block->event_count;
        } else {
            trace->blocks.items[kept++] = *block;
        }
    }
    trace->blocks.count = kept;
    return count - kept;
}

void ets_merge_saves(ets_arena *arena, ets_trace *trace, ets_texts *warnings) {
    ets_arena *scratch = ets_arena_open_child(arena);
    save_merger merger = {scratch, trace, .recorder_of = ETS_NEW(scratch, uint32_t, trace->tracks.count)};
    size_t repeats = find_recorders(&merger) ? drop_repeats(&merger) : 0;
    /* A recorder's counts of what it lost only grow, so the largest include the others. The last run does not
     * tell which save has those, since a recorder that is full stores no more runs. */
    for (uint32_t i = 0; i < trace->tracks.count; i++) {
        const recorder *writer = &merger.recorders.items[merger.recorder_of[i]];
        ets_track_at(trace, i)->dropped = writer->newest == i ? writer->dropped : (ets_dropped){0};
    }
    if (repeats) {
        ets_add_text(arena, warnings,
                     "some of the traces are saves of one recorder, so each run counts once and %zu repeat%s "
                     "left out",
                     repeats, repeats == 1 ? " is" : "s are");
    }
    ets_arena_close(scratch);
}
