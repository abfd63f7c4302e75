/* The runs of a trace that failed or never ended: where each stopped, and what was logged. */
#ifndef ETS_ANALYSIS_EXPLAIN_EXPLAIN_H
#define ETS_ANALYSIS_EXPLAIN_EXPLAIN_H

#include <etscope/analysis/explain.h>
#include <etscope/runtime.h>

#include "analysis/core/analysis.h"

enum {
    ETS_EXPLAINED_RUNS = 16, /* Incidents that are described. The rest are only counted. */
    ETS_EXPLAINED_LOGS = 16, /* The latest log lines that an incident keeps, besides its first error. */
};

/* How the instruction is known. */
typedef enum ets_evidence {
    ETS_EVIDENCE_NONE,       /* It is not. */
    ETS_EVIDENCE_ERROR,      /* The error names it. */
    ETS_EVIDENCE_OPEN_SPAN,  /* Its span never ended. */
    ETS_EVIDENCE_LAST_EVENT, /* It is the last that was recorded. */
} ets_evidence;

typedef struct ets_unended_span {
    const char *name;
    int32_t instruction; /* -1 outside any. */
} ets_unended_span;

/* One run that went wrong. */
typedef struct ets_incident {
    ets_outcome outcome;
    uint32_t code; /* ExecuTorch's, for ETS_OUTCOME_ERROR. */
    uint32_t run;  /* An index into the analysis's runs. */
    uint32_t track;
    bool in_etdump; /* Which stores no codes, logs or open spans. */
    ets_phase phase;
    const char *method; /* NULL if unknown. */
    size_t runs_before; /* Complete executions that the trace holds before it, on its track. */
    size_t runs_after;  /* Likewise after it. */
    ets_evidence evidence;
    int32_t chain, instruction; /* Both -1 if unknown. */
    const char *operator_name;  /* An operator, a backend or a firmware's name for a layer; or NULL. */
    ets_label label;
    ETS_LIST(ets_unended_span) open_spans; /* Outermost first. */
    const ets_trace_log *cause;            /* The line that says best what went wrong, or NULL. */
    ETS_LIST(const ets_trace_log *) logs;  /* Oldest first, with the run's first error. */
    size_t logs_left_out;
    const char *advice; /* What to do about it, or NULL. */
} ets_incident;

typedef struct ets_explanation {
    ets_outcome outcome; /* The first incident's, if there is one. */
    const char *death;   /* As given. */
    size_t complete_runs;
    size_t cut_runs; /* Whose events were partly lost, so that their outcome may not be known. */
    uint64_t dropped_spans;
    size_t incident_count;            /* With those that are not in the list. */
    ETS_LIST(ets_incident) incidents; /* The one that matters most, then the others, latest first. */
    ets_texts warnings;
} ets_explanation;

/* `death` is as in ets_explain_options, and may be NULL. */
ets_explanation ets_explain(ets_arena *arena, const ets_analysis *analysis, const char *death);

/* Takes a number in decimal or hexadecimal, or a name in any case and with any separators, with or without
 * "Error::" before it. NULL if it is none of ExecuTorch's codes. */
const ets_error_code *ets_parse_error_code(const char *text);

/* "ok", "error" or "unfinished". */
const char *ets_outcome_name(ets_outcome outcome);

/* One sentence: "forward failed with InvalidArgument (0x12) in instruction 4, aten::embedding.out". */
const char *ets_describe_incident(ets_arena *arena, const ets_incident *incident);

/* "E op_embedding.cpp:43: Check failed ...". */
const char *ets_describe_log(ets_arena *arena, const ets_trace_log *log);

/* NULL unless it failed with one of ExecuTorch's known codes. */
const ets_error_code *ets_incident_code(const ets_incident *incident);

#endif
