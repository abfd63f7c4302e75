#include "analysis/explain/diagnose.h"

#include "analysis/explain/causes/causes.h"
#include "record/error_codes.h"

/* They are tried in this order, until one of them sets the incident's rule. */
static const ets_cause causes[] = {
    ets_find_missing_operators, ets_find_wrong_weights,    ets_find_refused_delegate, ets_find_large_plan,
    ets_find_exceeded_bound,    ets_find_mixed_dim_orders, ets_find_shape_conflict,   ets_find_stated_cause,
};

/* The module API adds its own diagnosis to the journal as log lines: the cause as an error, and the advice as
 * information. */
static bool is_from_module(const ets_log_line *line) {
    return ets_same_text(line->log.file, ETS_DIAGNOSIS_FILE);
}

/* Removes the module API's lines of that level from the failure, and returns the last one's text, or NULL. */
static const char *take_module_line(ets_failure *failure, char level) {
    const char *text = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < failure->lines.count; i++) {
        const ets_log_line *line = &failure->lines.items[i];
        if (is_from_module(line) && line->log.level == level) {
            text = line->log.message;
        } else {
            failure->lines.items[kept++] = *line;
        }
    }
    failure->lines.count = kept;
    return text;
}

/* Each layer that a failure passes through logs it again, so the first error says it best. Python's lines
 * have no level, so there an unknown line counts if it comes just before the runtime's report. */
static const ets_log_line *find_first_error(const ets_failure *failure) {
    for (size_t i = 0; i < failure->lines.count; i++) {
        const ets_log_line *line = &failure->lines.items[i];
        if (!ets_tells_of_failure(line)) {
            continue;
        }
        bool is_report = line->message.kind == ETS_MESSAGE_KERNEL_FAILED ||
                         line->message.kind == ETS_MESSAGE_DELEGATE_FAILED ||
                         line->message.kind == ETS_MESSAGE_DELEGATE_NOT_LOADED;
        bool follows_reason =
            i > 0 && line[-1].log.level == '?' && line[-1].message.kind == ETS_MESSAGE_UNKNOWN;
        return is_report && follows_reason ? line - 1 : line;
    }
    return NULL;
}

static bool is_shown(const ets_log_line *line) {
    return line->message.kind != ETS_MESSAGE_NOISE && line->message.kind != ETS_MESSAGE_PAYLOAD_READ;
}

/* Keeps the latest lines, and the first error however early it came. */
static void choose_shown_lines(ets_failure *failure, const ets_log_line *first_error) {
    ETS_LIST(const ets_log_line *) shown = {0};
    const ets_log_lines *parts[] = {&failure->earlier, &failure->lines};
    for (size_t part = 0; part < ETS_COUNT(parts); part++) {
        for (size_t i = 0; i < parts[part]->count; i++) {
            if (is_shown(&parts[part]->items[i])) {
                ETS_PUSH(failure->arena, shown, &parts[part]->items[i]);
            }
        }
    }
    ets_incident *incident = &failure->incident;
    for (size_t i = 0; i < shown.count; i++) {
        if (i + ETS_EXPLAINED_LOGS >= shown.count || shown.items[i] == first_error) {
            ETS_PUSH(failure->arena, incident->logs, &shown.items[i]->log);
        } else {
            incident->logs_left_out++;
        }
    }
}

void ets_diagnose(ets_failure *failure) {
    ets_incident *incident = &failure->incident;
    const char *module_cause = take_module_line(failure, 'E');
    incident->advice = take_module_line(failure, 'I');
    const ets_log_line *first_error = find_first_error(failure);
    choose_shown_lines(failure, first_error);

    /* When an instruction fails, the runtime's log says why. Of any other failure, such as a wrong input or a
     * missing backend, the module API knows more. */
    bool in_instruction = incident->evidence == ETS_EVIDENCE_ERROR;
    incident->cause =
        first_error && (in_instruction || !module_cause) ? first_error->log.message : module_cause;
    for (size_t i = 0; i < ETS_COUNT(causes) && !incident->rule; i++) {
        causes[i](failure);
    }
    if (incident->in_etdump) {
        incident->advice =
            "ExecuTorch leaves Method::execute out of an ETDump when an instruction fails, and an "
            "ETDump stores no error code or log. A journal keeps both: repeat the run with "
            "`etscope run`.";
    }
}
