/* All that is known of one call that went wrong, from which its cause is worked out. A trace and a plain log
 * both lead here, so they get the same answers. */
#ifndef ETS_ANALYSIS_EXPLAIN_FAILURE_H
#define ETS_ANALYSIS_EXPLAIN_FAILURE_H

#include "analysis/explain/explain.h"
#include "formats/traces/runtime_messages.h"

typedef struct ets_log_line {
    ets_trace_log log;
    ets_runtime_message message; /* What its text is known to mean. */
} ets_log_line;

typedef ETS_LIST(ets_log_line) ets_log_lines;

typedef struct ets_failure {
    ets_arena *arena;
    const ets_explain_options *options;
    const ets_program *program; /* It may be NULL, but not if `method` has a plan. */
    ets_method method;
    ets_log_lines lines;   /* Those of the call itself. */
    ets_log_lines earlier; /* For a process that died, the last lines of the calls before. */
    ets_incident incident;
} ets_failure;

/* Copies the line, so that it outlives the run that it was read from. */
ets_log_line ets_read_log_line(ets_arena *arena, const ets_trace_log *log);

/* The call's first line of that kind, or NULL. */
const ets_log_line *ets_find_line(const ets_failure *failure, ets_message_kind kind);

/* A known message is judged by its kind, whatever its level. Any other line must be an error, or fatal. */
bool ets_tells_of_failure(const ets_log_line *line);

/* Places the incident at an instruction, and labels it from the companions. */
void ets_place_failure(ets_failure *failure, ets_evidence evidence, int32_t chain, int32_t instruction);

/* Labels every instruction of the plan for which `test` holds, as one. */
ets_label ets_label_where(const ets_failure *failure,
                          bool (*test)(const ets_plan *, const ets_instruction *, const void *wanted),
                          const void *wanted);

/* The same for the instructions that read or write one of the plan's values. */
ets_label ets_label_users(const ets_failure *failure, const ets_plan_value *value);

/* The method's name, or "the method". */
const char *ets_failed_method(const ets_failure *failure);

#endif
