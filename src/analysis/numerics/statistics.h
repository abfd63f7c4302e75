/* Summaries of samples. They equal NumPy's to the last bit. */
#ifndef ETS_ANALYSIS_NUMERICS_STATISTICS_H
#define ETS_ANALYSIS_NUMERICS_STATISTICS_H

#include <etscope/analysis/report.h>

#include "base/arena.h"

/* All of these give 0 for no samples. */
double ets_mean(const double *samples, size_t count);

/* `percent` is from 0 to 100. */
double ets_percentile(const double *sorted, size_t count, double percent);

void ets_sort_samples(double *samples, size_t count);

/* Sorts the samples. */
ets_summary ets_summarise(double *samples, size_t count);

#endif
