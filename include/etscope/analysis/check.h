/* What is in a program, with no run. */
#ifndef ETSCOPE_ANALYSIS_CHECK_H
#define ETSCOPE_ANALYSIS_CHECK_H

#include <etscope/analysis/output.h>
#include <etscope/analysis/profile.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ets_check_options {
    size_t size;                 /* sizeof(ets_check_options) */
    const char *method;          /* NULL for all. The weights are always those of the whole program. */
    const ets_profile *baseline; /* An older program to compare with, or NULL. */
    uint32_t top;                /* In text and Markdown, keep this many rows of each list. 0 keeps all. */
} ets_check_options;

/* What `etscope check` prints. The profile needs a program, and may have its ETRecord and .ptd files. Traces
 * are ignored. `options` may be NULL. Gives ETS_NOT_FOUND if it has no program, or no such method. */
ETS_API ets_status ets_write_check(const ets_profile *profile, const ets_check_options *options,
                                   const ets_output *output, ets_error *error);

#ifdef __cplusplus
}
#endif

#endif
