/* Error codes and incidents as people write and read them. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "analysis/explain/explain.h"
#include "formats/traces/runtime_messages.h"
#include "record/error_codes.h"

/* "InvalidArgument" is "INVALID_ARGUMENT" in Java, and "Invalid argument" in its messages. */
static bool is_same_name(const char *given, const char *name) {
    for (;; given++, name++) {
        given += strspn(given, " _-");
        if (tolower((unsigned char)*given) != tolower((unsigned char)*name)) {
            return false;
        }
        if (!*name) {
            return true;
        }
    }
}

const ets_error_code *ets_parse_error_code(ets_arena *arena, const char *text) {
    uint32_t stated = ets_parse_runtime_message(arena, text).code;
    if (stated != ETS_NONE) {
        return ets_error_code_find(stated);
    }
    if (ets_starts_with(text, "0x:")) { /* As ExecuTorch's Python module prints it. */
        text = ets_format(arena, "0x%s", text + strlen("0x:"));
    }
    if (isdigit((unsigned char)text[0])) {
        char *end;
        unsigned long long number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
        return *end || number > UINT32_MAX ? NULL : ets_error_code_find((uint32_t)number);
    }
    const char *name = strstr(text, "Error::") ? ets_after_last(text, ':') : text;
    const ets_error_code *code;
    for (size_t i = 0; (code = ets_error_code_at(i)); i++) {
        if (is_same_name(name, code->name)) {
            break;
        }
    }
    return code;
}

const ets_error_code *ets_incident_code(const ets_incident *incident) {
    return ets_error_code_find(incident->code);
}

const char *ets_outcome_name(ets_outcome outcome) {
    static const char *const names[] = {
        [ETS_OUTCOME_OK] = "ok",
        [ETS_OUTCOME_ERROR] = "error",
        [ETS_OUTCOME_UNFINISHED] = "unfinished",
    };
    return names[outcome];
}

static const char *describe_place(ets_arena *arena, const ets_incident *incident) {
    const char *name = incident->operator_name;
    if (incident->evidence == ETS_EVIDENCE_NONE) {
        return name ? ets_format(arena, " at %s", name) : "";
    }
    /* In a journal, the last instruction that was recorded had finished, or its span would be open. In an
     * ETDump, the last one is the one that failed. */
    bool is_over = incident->evidence == ETS_EVIDENCE_LAST_EVENT && !incident->in_etdump;
    return ets_format(arena, " %s instruction %d%s%s", is_over ? "after" : "in", incident->instruction,
                      name ? ", " : "", name ? name : "");
}

const char *ets_describe_incident(ets_arena *arena, const ets_incident *incident) {
    const char *subject = incident->method ? incident->method : "A run";
    if (incident->phase == ETS_PHASE_LOAD) {
        subject = incident->method ? ets_format(arena, "Loading %s", incident->method) : "Loading";
    }
    const char *place = describe_place(arena, incident);
    if (incident->outcome != ETS_OUTCOME_ERROR) {
        return ets_format(arena, "%s never finished%s%s", subject, *place ? ": it stopped" : "", place);
    }
    if (incident->code == ETS_NONE) {
        return ets_format(arena, "%s failed%s", subject, place);
    }
    const ets_error_code *code = ets_incident_code(incident);
    return ets_format(arena, "%s failed with %s (0x%02x)%s", subject, code ? code->name : "an unknown error",
                      incident->code, place);
}

const char *ets_describe_log(ets_arena *arena, const ets_trace_log *log) {
    const char *level = log->level == '?' ? "" : ets_format(arena, "%c ", log->level);
    const char *line = log->line > 0 ? ets_format(arena, ":%u", log->line) : "";
    const char *place = *log->file ? ets_format(arena, "%s%s: ", log->file, line) : "";
    return ets_format(arena, "%s%s%s", level, place, log->message);
}
