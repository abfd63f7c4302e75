/* The calls that failed or never ended, in a trace or in ExecuTorch's own log: where each stopped, why, and
 * what to do about it. */
#ifndef ETS_ANALYSIS_EXPLAIN_EXPLAIN_H
#define ETS_ANALYSIS_EXPLAIN_EXPLAIN_H

#include <etscope/analysis/explain.h>
#include <etscope/runtime.h>

#include "analysis/core/analysis.h"
#include "formats/traces/app_labels.h"

enum {
    ETS_EXPLAINED_RUNS = 16, /* Incidents that are described. The rest are only counted. */
    ETS_EXPLAINED_LOGS = 16, /* The latest log lines that an incident keeps, besides its first error. */
    ETS_MOST_FAILURE_GROUPS = 256,
    ETS_MOST_SYMPTOMS = 4096,   /* Calls with different symptoms that are explained, to find their group. */
    ETS_FILES_OF_A_FAILURE = 5, /* The most files that a group names. */
};

/* What shows which instruction went wrong. */
typedef enum ets_evidence {
    ETS_EVIDENCE_NONE,       /* Nothing does, so the instruction is unknown. */
    ETS_EVIDENCE_ERROR,      /* The error names it. */
    ETS_EVIDENCE_OPEN_SPAN,  /* Its span never ended. */
    ETS_EVIDENCE_LAST_EVENT, /* It is the last that was recorded. */
    ETS_EVIDENCE_PROGRAM,    /* The program shows that it is the one that fails in this way. */
} ets_evidence;

typedef struct ets_unended_span {
    const char *name;
    int32_t instruction; /* -1 outside any. */
} ets_unended_span;

/* An operator with no kernel, and the parts of the model that use it. */
typedef struct ets_missing_operator {
    const char *name;
    ets_label label;
} ets_missing_operator;

/* One load or execution that went wrong. */
typedef struct ets_incident {
    ets_outcome outcome;
    uint32_t code;       /* ExecuTorch's, or ETS_NONE. */
    const char *file;    /* The trace or the log. */
    uint32_t run, track; /* Indices into the analysis's runs and tracks. Both ETS_NONE in a plain log. */
    bool shares_file;    /* Its file has other tracks too. */
    bool in_etdump;      /* It is from an ETDump, which stores no codes, logs or open spans. */
    ets_phase phase;
    const char *method;         /* NULL if unknown. */
    size_t runs_before;         /* Complete executions that the trace holds before it, on its track. */
    size_t runs_after;          /* Likewise after it. */
    ETS_LIST(ets_shape) inputs; /* The sizes that the method was given, if the trace has them. */
    bool has_made_up_inputs;
    ets_evidence evidence;
    int32_t chain, instruction; /* Both -1 if unknown. */
    const char *operator_name;  /* An operator, a backend or a firmware's name for a layer; or NULL. */
    ets_label label;
    ETS_LIST(ets_missing_operator) missing;
    ETS_LIST(ets_unended_span) open_spans; /* Outermost first. */
    ETS_LIST(const ets_trace_log *) logs;  /* As they are shown, oldest first, with the first error. */
    size_t logs_left_out;
    const char *rule;   /* The name of the kind of failure, if the evidence shows one; or NULL. */
    const char *cause;  /* The rule's own words, or else the line that says it best; or NULL. */
    const char *advice; /* What to do about it. NULL where the evidence does not say. */
} ets_incident;

/* The calls that went wrong for one cause, at one line. */
typedef struct ets_failure_group {
    ets_incident example;
    size_t order; /* How many groups were found before it. This breaks ties in the ranking. */
    size_t count, file_count;
    ets_texts files; /* A few of its files, beginning with the example's. */
    const char *latest_file;
    ets_shared_labels app_labels;
} ets_failure_group;

typedef struct ets_explanation {
    ets_outcome outcome; /* The first incident's, if there is one. */
    const char *death;   /* How the process died, as the options say; or NULL. */
    bool has_trace;      /* Otherwise there are only plain logs. */
    size_t file_count;   /* Traces and logs. */
    size_t complete_runs;
    size_t cut_runs; /* Runs that lost some events, so their outcome may not be known. */
    uint64_t dropped_spans;
    size_t incident_count;            /* It includes those that the list has no room for. */
    ETS_LIST(ets_incident) incidents; /* Those of logs and then those of the trace, each latest first. */
    size_t bad_file_count;
    ETS_LIST(ets_failure_group) groups; /* Of all the incidents, listed or not, unless a limit was met. */
    ets_texts warnings;
} ets_explanation;

/* What is known besides the trace and its companions. */
typedef struct ets_other_evidence {
    ets_explain_options options;
    const ets_runtime_log *logs;
    size_t log_count;
} ets_other_evidence;

/* `other` may be NULL. */
ets_explanation ets_explain(ets_arena *arena, const ets_analysis *analysis, const ets_other_evidence *other);

/* Takes a number in decimal or hexadecimal, a name in any case and with any separators, with or without
 * "Error::" before it, or a whole message that has a code in it. NULL if it is none of ExecuTorch's codes. */
const ets_error_code *ets_parse_error_code(ets_arena *arena, const char *text);

/* "ok", "error" or "unfinished". */
const char *ets_outcome_name(ets_outcome outcome);

/* One sentence: "forward failed with InvalidArgument (0x12) in instruction 4, aten::embedding.out". */
const char *ets_describe_incident(ets_arena *arena, const ets_incident *incident);

/* "E op_embedding.cpp:43: Check failed ...". */
const char *ets_describe_log(ets_arena *arena, const ets_trace_log *log);

/* NULL unless it failed with one of ExecuTorch's known codes. */
const ets_error_code *ets_incident_code(const ets_incident *incident);

#endif
