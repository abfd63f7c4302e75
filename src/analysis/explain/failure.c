#include "analysis/explain/failure.h"

enum {
    /* The most instructions that go into one label. Each costs a search of the ETRecord. */
    MOST_LABELLED_INSTRUCTIONS = 256
};

ets_log_line ets_read_log_line(ets_arena *arena, const ets_trace_log *log) {
    ets_log_line line = {.log = {log->level, log->line, .function = ""}};
    line.log.file = ets_copy_text(arena, log->file, strlen(log->file));
    line.log.message = ets_copy_text(arena, log->message, strlen(log->message));
    line.message = ets_parse_runtime_message(arena, line.log.message);
    return line;
}

const ets_log_line *ets_find_line(const ets_failure *failure, ets_message_kind kind) {
    for (size_t i = 0; i < failure->lines.count; i++) {
        if (failure->lines.items[i].message.kind == kind) {
            return &failure->lines.items[i];
        }
    }
    return NULL;
}

bool ets_tells_of_failure(const ets_log_line *line) {
    ets_message_kind kind = line->message.kind;
    return kind == ETS_MESSAGE_UNKNOWN ? line->log.level == 'E' || line->log.level == 'F'
                                       : ets_is_failure_message(kind);
}

void ets_place_failure(ets_failure *failure, ets_evidence evidence, int32_t chain, int32_t instruction) {
    ets_incident *incident = &failure->incident;
    incident->evidence = evidence;
    incident->chain = chain;
    incident->instruction = instruction;
    incident->label =
        ets_label_kernel(failure->arena, &failure->method, chain, instruction, incident->operator_name);
    const char *known =
        incident->label.operator_name ? incident->label.operator_name : incident->label.backend;
    incident->operator_name = known ? known : incident->operator_name;
}

ets_label ets_label_where(const ets_failure *failure,
                          bool (*test)(const ets_plan *, const ets_instruction *, const void *wanted),
                          const void *wanted) {
    const ets_plan *plan = failure->method.plan;
    ets_label_union all = {0};
    size_t labelled = 0;
    for (size_t i = 0; plan && plan->chains.count > 0 && i < plan->chains.items[0].count; i++) {
        if (test(plan, &plan->chains.items[0].items[i], wanted) && labelled++ < MOST_LABELLED_INSTRUCTIONS) {
            ets_label label = ets_label_instruction(failure->arena, &failure->method, 0, (int32_t)i);
            ets_label_union_add(failure->arena, &all, &label);
        }
    }
    return all.label;
}

static bool uses_value(const ets_plan *plan, const ets_instruction *instruction, const void *value) {
    for (size_t i = 0; i < instruction->arguments.count; i++) {
        if (&plan->values.items[instruction->arguments.items[i]] == value) {
            return true;
        }
    }
    return false;
}

ets_label ets_label_users(const ets_failure *failure, const ets_plan_value *value) {
    return ets_label_where(failure, uses_value, value);
}

const char *ets_failed_method(const ets_failure *failure) {
    return failure->incident.method ? failure->incident.method : "the method";
}
