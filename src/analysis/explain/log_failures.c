/* A log does not mark where a call begins, but a failure is always logged from the inside out:
 *
 *     Check failed (indices_ptr[i] < weight_height): ...                          a reason
 *     KernelCall failed at instruction 0:4 in operator aten::embedding.out: 0x12  the runtime's report
 *     arg 0 with type id 1                                                        its details
 *     Execution of method forward failed with status 0x12                         the caller's report
 *
 * Any of these may be absent. So a failure ends where the next line steps back to an earlier stage, or
 * repeats a report. */
#include "analysis/explain/log_failures.h"

#include "analysis/explain/diagnose.h"

typedef enum stage {
    REASON,
    RUNTIME_REPORT,
    CALLER_REPORT,
} stage;

/* The lines of one failure, with those that were logged since the failure before it. */
typedef struct passage {
    ets_log_lines lines;
    stage stage;            /* The latest that it has reached. */
    bool has_failure;       /* Some line tells of one. */
    bool has_known_failure; /* Some line is one of the messages that only a failure gives. */
    const char *method;     /* The last that a runner chose, or NULL. */
} passage;

typedef ETS_LIST(passage) passages;

static stage stage_of(ets_message_kind kind) {
    switch (kind) {
    case ETS_MESSAGE_CALL_FAILED:
        return CALLER_REPORT;
    case ETS_MESSAGE_KERNEL_FAILED:
    case ETS_MESSAGE_DELEGATE_FAILED:
    case ETS_MESSAGE_DELEGATE_NOT_LOADED:
    case ETS_MESSAGE_OPERATORS_MISSING:
    case ETS_MESSAGE_INPUT_REFUSED:
        return RUNTIME_REPORT;
    default:
        return REASON;
    }
}

/* Each caller on the way out may report the failure again, but does so with the same code. */
static bool continues(const passage *current, const ets_log_line *line) {
    stage next = stage_of(line->message.kind);
    if (next == CALLER_REPORT && current->stage == CALLER_REPORT) {
        return line->message.code == ETS_LAST(current->lines).message.code;
    }
    return current->stage == REASON || next > current->stage || line->message.kind == ETS_MESSAGE_ARGUMENT;
}

/* logcat has a failure's lines, and then has them again inside the exception, which may have kept only the
 * last few. So an exception that repeats the report just before it adds only its own line. */
static bool quotes(const passage *earlier, const passage *later) {
    const ets_log_line *report = NULL;
    for (size_t i = 0; i < later->lines.count; i++) {
        report =
            stage_of(later->lines.items[i].message.kind) == RUNTIME_REPORT ? &later->lines.items[i] : report;
    }
    bool has_same_report = false;
    for (size_t i = 0; report && i < earlier->lines.count; i++) {
        has_same_report |= ets_same_text(earlier->lines.items[i].log.message, report->log.message);
    }
    return has_same_report && earlier->stage == RUNTIME_REPORT && later->stage == CALLER_REPORT;
}

static void finish(ets_arena *arena, passages *found, passage *current) {
    /* An error that no report follows, and that we do not know, may have been harmless. */
    bool is_doubtful = current->stage == REASON && found->count > 0 && !current->has_known_failure;
    if (found->count > 0 && quotes(&ETS_LAST(*found), current)) {
        ETS_PUSH(arena, ETS_LAST(*found).lines, ETS_LAST(current->lines));
        ETS_LAST(*found).stage = CALLER_REPORT;
    } else if (current->has_failure && !is_doubtful) {
        ETS_PUSH(arena, *found, *current);
    }
    *current = (passage){.method = current->method};
}

static passages split(ets_arena *arena, const ets_runtime_log *log) {
    passages found = {0};
    passage current = {0};
    for (size_t i = 0; i < log->lines.count; i++) {
        ets_log_line line = {log->lines.items[i],
                             ets_parse_runtime_message(arena, log->lines.items[i].message)};
        if (!continues(&current, &line)) {
            finish(arena, &found, &current);
        }
        current.stage = ETS_MAX(current.stage, stage_of(line.message.kind));
        current.has_failure |= ets_tells_of_failure(&line);
        current.has_known_failure |= ets_is_failure_message(line.message.kind);
        current.method =
            line.message.kind == ETS_MESSAGE_METHOD_CHOSEN ? line.message.method : current.method;
        ETS_PUSH(arena, current.lines, line);
    }
    finish(arena, &found, &current);
    return found;
}

/* ---- Which method it was ---- */

static bool plan_matches(const ets_plan *plan, const ets_runtime_message *message) {
    const ets_instruction *named = ets_plan_instruction(plan, message->chain, message->instruction);
    bool has_name = false;
    switch (message->kind) {
    case ETS_MESSAGE_KERNEL_FAILED:
        return named && named->kind == ETS_INSTRUCTION_KERNEL &&
               ets_same_text(named->operator_name, message->name);
    case ETS_MESSAGE_DELEGATE_FAILED:
        return named && named->kind == ETS_INSTRUCTION_DELEGATE;
    case ETS_MESSAGE_MISSING_OPERATOR:
        for (size_t i = 0; i < plan->operators.count; i++) {
            has_name |= ets_same_text(plan->operators.items[i].name, message->name);
        }
        return has_name;
    case ETS_MESSAGE_DELEGATE_NOT_LOADED:
    case ETS_MESSAGE_MISSING_BACKEND:
        for (size_t i = 0; i < plan->delegates.count; i++) {
            has_name |= ets_same_text(plan->delegates.items[i].backend, message->name);
        }
        return has_name;
    default:
        return plan->chains.count > 0 && plan->chains.items[0].count > 0;
    }
}

static bool etrecord_matches(ets_arena *arena, const ets_etrecord_method *etrecord,
                             const ets_runtime_message *message) {
    const ets_etrecord_instruction *named = ets_etrecord_instruction_at(etrecord, message->instruction);
    if (message->kind == ETS_MESSAGE_KERNEL_FAILED && message->name) {
        return named && !named->backend &&
               ets_matching_nodes(arena, ets_instruction_nodes(arena, etrecord, named), message->name, NULL)
                       .count > 0;
    }
    return message->kind != ETS_MESSAGE_DELEGATE_FAILED || (named && named->backend);
}

/* Sets the failure's method if exactly one in the companions matches `clue`, and otherwise warns. */
static void choose_method(ets_failure *failure, const ets_analysis *analysis, const ets_runtime_message *clue,
                          ets_texts *warnings) {
    ets_arena *arena = failure->arena;
    const ets_program *program = analysis->program;
    const ets_etrecord *etrecord = analysis->etrecord;
    ets_incident *incident = &failure->incident;
    ets_texts matching = {0};
    for (size_t i = 0; i < (program ? program->plans.count : etrecord ? etrecord->methods.count : 0); i++) {
        const char *name = program ? program->plans.items[i].name : etrecord->methods.items[i].name;
        if ((!incident->method || ets_same_text(name, incident->method)) &&
            (program ? plan_matches(&program->plans.items[i], clue)
                     : etrecord_matches(arena, &etrecord->methods.items[i], clue))) {
            ETS_PUSH(arena, matching, name);
        }
    }
    if (matching.count == 1) {
        failure->method = ets_analysis_method(analysis, matching.items[0]);
        incident->method = matching.items[0];
    } else if (matching.count > 1) {
        ets_add_distinct(arena, warnings,
                         ets_format(arena,
                                    "%s: does not say which of the methods %s failed, so there are no "
                                    "labels; add the line that names it, such as the exception's",
                                    incident->file, ets_join(arena, matching.items, matching.count, ", ")));
    } else if (!program && !etrecord && ets_has_several_models(analysis->inputs)) {
        ets_add_distinct(arena, warnings,
                         "a log does not say which program ran, so give only one for it to have labels");
    } else if ((program || etrecord) && !ets_find_line(failure, ETS_MESSAGE_MISSING_METHOD)) {
        ets_add_distinct(arena, warnings,
                         ets_format(arena,
                                    "%s: does not have what failed in %s, so it is of another model or "
                                    "export, and gives no labels",
                                    program ? program->file : etrecord->file, incident->file));
    }
}

/* ---- One failure ---- */

/* Fills the incident's code, method and phase. The last report gives the code, since that is the one that the
 * caller saw. Returns the best clue to the method: the last message that names an instruction, an operator or
 * a backend, or else the first message. */
static const ets_runtime_message *read_passage(const passage *given, ets_incident *incident) {
    const ets_runtime_message *clue = &given->lines.items[0].message;
    for (size_t i = 0; i < given->lines.count; i++) {
        const ets_runtime_message *message = &given->lines.items[i].message;
        if (incident->code == ETS_NONE || stage_of(message->kind) != REASON) {
            incident->code = message->code;
        }
        incident->method = message->method ? message->method : incident->method;
        bool is_of_load = message->is_from_load || message->code == ETS_CODE_OPERATOR_MISSING;
        incident->phase = is_of_load ? ETS_PHASE_LOAD : incident->phase;
        bool names_part = message->kind == ETS_MESSAGE_MISSING_OPERATOR ||
                          message->kind == ETS_MESSAGE_MISSING_BACKEND ||
                          message->kind == ETS_MESSAGE_DELEGATE_NOT_LOADED;
        clue = message->instruction >= 0 || names_part ? message : clue;
    }
    return clue;
}

static ets_incident explain_passage(ets_failure failure, const passage *given, const ets_analysis *analysis,
                                    ets_texts *warnings) {
    failure.lines = given->lines;
    failure.incident.method = given->method;
    const ets_runtime_message *clue = read_passage(given, &failure.incident);
    choose_method(&failure, analysis, clue, warnings);
    if (clue->instruction >= 0) {
        failure.incident.operator_name = clue->name;
        ets_place_failure(&failure, ETS_EVIDENCE_ERROR, clue->chain, clue->instruction);
    }
    ets_diagnose(&failure);
    return failure.incident;
}

typedef struct logged_call {
    ets_failure_grouper *grouper;
    const ets_analysis *analysis;
    const ets_explain_options *options;
    const passage *passage;
} logged_call;

static ets_incident explain_logged_call(ets_arena *arena, const ets_failed_call *call) {
    const logged_call *logged = call->context;
    ets_failure failure = {arena, logged->options, logged->analysis->program,
                           .incident = {ETS_OUTCOME_ERROR, ETS_NONE, call->file, ETS_NONE, ETS_NONE,
                                        .phase = ETS_PHASE_EXECUTE, .chain = -1, .instruction = -1}};
    /* The incident will point into the passage's text and outlive it, so it is given a copy. */
    passage copy = *logged->passage;
    copy.lines = (ets_log_lines){0};
    copy.method = copy.method ? ets_format(arena, "%s", copy.method) : NULL;
    for (size_t i = 0; i < call->lines.count; i++) {
        ETS_PUSH(arena, copy.lines, ets_read_log_line(arena, &call->lines.items[i].log));
    }
    ets_texts warnings = {0};
    ets_incident incident = explain_passage(failure, &copy, logged->analysis, &warnings);
    ets_arena *lasting = logged->grouper->arena;
    ets_texts *all = &logged->grouper->explanation->warnings;
    for (size_t i = 0; i < warnings.count; i++) {
        ets_add_distinct(lasting, all, ets_format(lasting, "%s", warnings.items[i]));
    }
    return incident;
}

void ets_explain_log(ets_failure_grouper *grouper, const ets_runtime_log *log, const ets_analysis *analysis,
                     const ets_explain_options *options) {
    ets_arena *scratch = ets_arena_open_child(grouper->arena);
    passages found = split(scratch, log);
    for (size_t i = found.count; i-- > 0;) {
        logged_call logged = {grouper, analysis, options, &found.items[i]};
        const char *method = logged.passage->method ? logged.passage->method : "";
        ets_add_failed_call(grouper, &(ets_failed_call){log->file,
                                                        NULL,
                                                        {(const uint8_t *)method, strlen(method) + 1},
                                                        logged.passage->lines,
                                                        explain_logged_call,
                                                        &logged});
    }
    ets_arena_close(scratch);
}
