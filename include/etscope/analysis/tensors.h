/* The values that a model computed: the first NaN, and the first that differs from a baseline's. */
#ifndef ETSCOPE_ANALYSIS_TENSORS_H
#define ETSCOPE_ANALYSIS_TENSORS_H

#include <etscope/analysis/output.h>
#include <etscope/analysis/profile.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ets_tensors_options {
    size_t size;                 /* sizeof(ets_tensors_options) */
    const ets_profile *baseline; /* NULL only lists the values. */
    const char *method;          /* NULL for all. */
    const char *save_directory;  /* Gets each value as a .npy file, and is made if need be. May be NULL. */
    /* NULL stands for the default in each of these. */
    const uint32_t *run;   /* The one run to look at, from 0. All by default. */
    const double *min_snr; /* In dB. By default 80, and less for types narrower than float32. */
    const double *atol;    /* A value that is nowhere further off than this agrees. By default 1e-6. */
} ets_tensors_options;

typedef struct ets_tensors_verdict {
    size_t size; /* Set it to sizeof(ets_tensors_verdict). */
    bool has_nan;
    bool has_infinity;
    bool diverges;
    bool read_nothing; /* Every value is listed as missing, so the above say nothing. */
    /* Every element of an output of the program is infinite. Unlike a mask's infinities, that is a fault. */
    bool has_infinite_output;
} ets_tensors_verdict;

/* Writes what `etscope tensors` prints. `options` and `verdict` may be NULL. Returns ETS_NOT_FOUND if the
 * trace has no values, or if there is a baseline and no value could be compared with it. */
ETS_API ets_status ets_write_tensors(const ets_profile *profile, const ets_tensors_options *options,
                                     const ets_output *output, ets_tensors_verdict *verdict,
                                     ets_error *error);

#ifdef __cplusplus
}
#endif

#endif
