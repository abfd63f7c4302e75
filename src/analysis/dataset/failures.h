/* What went wrong in one track: its runs that failed or never ended, by cause and line, and its first NaN. */
#ifndef ETS_ANALYSIS_DATASET_FAILURES_H
#define ETS_ANALYSIS_DATASET_FAILURES_H

#include "analysis/dataset/tracks.h"
#include "analysis/explain/explain.h"

typedef struct ets_track_failure {
    const char *status;    /* "error", "unfinished" or "nan". */
    ets_incident incident; /* Of the latest such run. A NaN has only its run, place and cause. */
    ets_place place;
    size_t runs; /* 0 for a NaN, since later ones are not looked for. */
} ets_track_failure;

typedef ETS_LIST(ets_track_failure) ets_track_failures;

/* Adds a warning if there are more than are listed. */
ets_track_failures ets_find_track_failures(ets_arena *arena, const ets_track_part *part, ets_texts *warnings);

#endif
