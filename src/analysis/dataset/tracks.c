#include "analysis/dataset/tracks.h"

#include <inttypes.h>
#include <math.h>

/* A copy whose groups have no runs yet. */
static ets_analysis *copy_without_runs(ets_arena *arena, const ets_analysis *analysis) {
    ets_analysis *copy = ETS_COPY(arena, analysis);
    memset(&copy->groups, 0, sizeof copy->groups);
    ETS_APPEND(arena, copy->groups, analysis->groups);
    for (size_t i = 0; i < copy->groups.count; i++) {
        copy->groups.items[i].runs = (ets_indices){0};
    }
    return copy;
}

ets_track_part ets_next_track_part(ets_arena *arena, const ets_analysis *whole, const ets_place *places,
                                   const ets_track_part *before) {
    uint32_t track = before ? before->index + 1 : 0;
    const ets_run *runs = whole->runs.items;
    uint32_t first = before ? before->first_run + before->run_count : 0;
    while (first < whole->runs.count && runs[first].track <= track &&
           !ets_run_is_chosen(whole->inputs, first)) {
        first++;
    }
    ets_analysis *analysis = copy_without_runs(arena, whole);
    uint32_t count = 0;
    while (first + count < whole->runs.count && runs[first + count].track == track &&
           ets_run_is_chosen(whole->inputs, first + count)) {
        ETS_PUSH(arena, analysis->groups.items[runs[first + count].group].runs, count);
        count++;
    }
    analysis->runs.items = count ? whole->runs.items + first : NULL;
    analysis->runs.count = analysis->runs.capacity = count;
    analysis->warnings = (ets_texts){0};
    ets_inputs *inputs = ETS_COPY(arena, whole->inputs);
    inputs->first_run = inputs->run_count = 0;
    analysis->inputs = inputs;
    return (ets_track_part){track, ets_track_at(whole->trace, track), analysis, first, count, places};
}

const char *ets_recording_key(ets_arena *arena, const ets_track *track) {
    return track->recording ? ets_format(arena, "%016" PRIx64 "-%" PRIu32 "-%" PRIx64, track->recording,
                                         track->writer, track->origin)
                            : NULL;
}

/* The start tells apart runs that have one number because the recorder was reset between them. The odd
 * factors only spread the three over the bits. */
int64_t ets_run_key(const ets_analysis *analysis, uint32_t run) {
    const ets_block_place *place = &ets_block_of_run(analysis, run)->place;
    uint64_t key = place->time + place->number * UINT64_C(0x9e3779b97f4a7c15) +
                   ets_run_at(analysis, run)->first_in_block * UINT64_C(0xc2b2ae3d27d4eb4f);
    return (int64_t)(key & INT64_MAX);
}

int64_t ets_size_class(const ets_run_sizes *sizes) {
    return sizes ? (int64_t)exp2(fmin(ceil(log2(fmax(ets_input_elements(sizes), 1))), 62)) : -1;
}

/* Each size class of a group becomes a group of its own, after those that the runs and the sites point to. */
ets_time_tables *ets_plan_track_tables(ets_arena *arena, const ets_track_part *part) {
    ets_analysis *split = copy_without_runs(arena, part->analysis);
    size_t first_class = split->groups.count;
    ets_keys classes = {0};
    for (uint32_t run = 0; run < split->runs.count; run++) {
        int64_t key[] = {split->runs.items[run].group,
                         ets_size_class(ets_block_sizes(split->trace, ets_block_of_run(split, run)))};
        size_t group = first_class + ets_keys_add(arena, &classes, key, sizeof key);
        if (group == split->groups.count) {
            ets_group copy = split->groups.items[key[0]];
            ETS_PUSH(arena, split->groups, copy);
        }
        ETS_PUSH(arena, split->groups.items[group].runs, run);
    }
    return ets_plan_tables(arena, split, NULL, 0);
}
