/* One track of an analysis at a time, so that no figure depends on which other traces were opened with it. */
#ifndef ETS_ANALYSIS_DATASET_TRACKS_H
#define ETS_ANALYSIS_DATASET_TRACKS_H

#include "analysis/dataset/places.h"
#include "analysis/table/table.h"

typedef struct ets_track_part {
    uint32_t index;
    const ets_track *track;
    /* The whole analysis, but with only the runs of this track that the user chose. Here they are numbered
     * from 0, and in the whole from `first_run`. */
    const ets_analysis *analysis;
    uint32_t first_run, run_count;
    const ets_place *places; /* By site. */
} ets_track_part;

/* The part of the next track. `before` is NULL for the first. */
ets_track_part ets_next_track_part(ets_arena *arena, const ets_analysis *whole, const ets_place *places,
                                   const ets_track_part *before);

/* Names the recorder that wrote the track, so it is the same in each of its saves. NULL if it has no id. */
const char *ets_recording_key(ets_arena *arena, const ets_track *track);

/* Tells a run from the others of its recorder, and is the same in each save that has the run's start. */
int64_t ets_run_key(const ets_analysis *analysis, uint32_t run);

/* The elements of a run's inputs, rounded up to a power of two; -1 if their sizes were not recorded. */
int64_t ets_size_class(const ets_run_sizes *sizes);

/* Plans the track's tables. A report's ranges of sizes depend on the sizes that happened to run, so here no
 * kind of run reaches beyond one size class. */
ets_time_tables *ets_plan_track_tables(ets_arena *arena, const ets_track_part *part);

#endif
