/* A profile as tables for other engines. Nothing is pooled across recorders, and the keys are the same in
 * every trace and build of a model, so the tables of many profiles can be put end to end and grouped again.
 * Write one to an ets_data_table, and ets_data_table_stream gives it to whatever takes Arrow. */
#ifndef ETSCOPE_ANALYSIS_DATASET_H
#define ETSCOPE_ANALYSIS_DATASET_H

#include <etscope/analysis/output.h>
#include <etscope/analysis/profile.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a row stands for. Every table has the column `track`, and docs/fleet.md lists the others. */
typedef enum ets_dataset_table {
    ETS_DATASET_TRACKS = 0,     /* One recorder's journal, or an ETDump. */
    ETS_DATASET_LABELS = 1,     /* An attribute of a track, such as its device. */
    ETS_DATASET_RUNS = 2,       /* A load or an execution. */
    ETS_DATASET_SITES = 3,      /* A place where time is spent, in one kind of run. Reports group these. */
    ETS_DATASET_HISTOGRAMS = 4, /* A bucket of a site's times. */
    ETS_DATASET_FAILURES = 5,   /* A way in which a track's runs went wrong, or its first NaN. */
    ETS_DATASET_SPANS = 6,      /* A span, with its labels and its self time. */
} ets_dataset_table;

typedef struct ets_dataset_options {
    size_t size; /* sizeof(ets_dataset_options) */
    /* If the profile has no program or ETRecord, it takes those of this one that match it. Companions are
     * then read only once for any number of traces. It must outlive the dataset, and may be NULL. */
    const ets_profile *companions;
} ets_dataset_options;

/* It never changes once open, so threads may share it. */
typedef struct ets_dataset ets_dataset;

/* `options` may be NULL. On failure `*dataset` is NULL. Close the dataset before its profile. */
ETS_API ets_status ets_dataset_open(ets_dataset **dataset, const ets_profile *profile,
                                    const ets_dataset_options *options, ets_error *error);

/* The output must be a table, CSV or Markdown. */
ETS_API ets_status ets_dataset_write(const ets_dataset *dataset, ets_dataset_table table,
                                     const ets_output *output, ets_error *error);

/* Takes NULL. */
ETS_API void ets_dataset_close(ets_dataset *dataset);

#ifdef __cplusplus
}
#endif

#endif
