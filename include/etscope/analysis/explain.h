/* Why a model failed, or what it was doing when its process died. */
#ifndef ETSCOPE_ANALYSIS_EXPLAIN_H
#define ETSCOPE_ANALYSIS_EXPLAIN_H

#include <etscope/analysis/output.h>
#include <etscope/analysis/profile.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ets_outcome {
    ETS_OUTCOME_OK = 0,
    ETS_OUTCOME_ERROR = 1,      /* ExecuTorch returned an error. */
    ETS_OUTCOME_UNFINISHED = 2, /* No end was recorded. */
} ets_outcome;

typedef struct ets_explain_options {
    size_t size; /* sizeof(ets_explain_options) */
    /* How the traced process died, if the caller saw that, as in "killed by SIGSEGV"; otherwise NULL. With
     * it the outcome is never ETS_OUTCOME_OK, even if every run in the trace has its end. */
    const char *death;
    /* The .ptd files that the program was given, so that a missing weight can be blamed on them. */
    const char *const *data_files;
    size_t data_file_count;
    bool is_from_run; /* `etscope run` made the trace just now, so the advice may name its options. */
} ets_explain_options;

/* Describes the trace's latest run that went wrong, and lists the others. That a run went wrong is an
 * answer and not a failure: it is told in `outcome`. `options` and `outcome` may be NULL. */
ETS_API ets_status ets_write_explanation(const ets_profile *profile, const ets_explain_options *options,
                                         const ets_output *output, ets_outcome *outcome, ets_error *error);

/* Describes one of ExecuTorch's error codes, given as "18", "0x12" or "InvalidArgument". Returns
 * ETS_NOT_FOUND, and writes nothing, if there is no such code. */
ETS_API ets_status ets_write_code_explanation(const char *code, const ets_output *output, ets_error *error);

#ifdef __cplusplus
}
#endif

#endif
