#include "analysis/explain/explain.h"

#include <string.h>

#include "record/error_codes.h"

static const ets_block *block_of(const ets_analysis *analysis, size_t run) {
    return &analysis->trace->blocks.items[analysis->runs.items[run].block];
}

static const ets_trace_log *log_of(const ets_trace *trace, size_t event) {
    const ets_event *stored = &trace->events.items[event];
    return stored->type == ETS_EVENT_LOG ? &trace->logs.items[stored->detail] : NULL;
}

static bool is_error(const ets_trace_log *log) {
    return log && (log->level == 'E' || log->level == 'F');
}

static ets_outcome outcome_of(const ets_analysis *analysis, size_t index) {
    const ets_run *run = &analysis->runs.items[index];
    const ets_block *block = block_of(analysis, index);
    const ets_run *next = index + 1 < analysis->runs.count ? run + 1 : NULL;
    bool ends_block = !next || next->block != run->block;
    bool ends_track = !next || next->track != run->track;
    if (ends_block && (block->flags & ETS_BLOCK_FAILED)) {
        return ETS_OUTCOME_ERROR;
    }
    if ((block->flags & ETS_BLOCK_CUT) && !ends_track) {
        return ETS_OUTCOME_OK; /* Its end may be among what was lost, and the process lived on. */
    }
    bool unfinished = run->state == ETS_STATE_FAILED || run->state == ETS_STATE_UNFINISHED ||
                      (ends_block && (block->flags & ETS_BLOCK_UNFINISHED));
    return unfinished ? ETS_OUTCOME_UNFINISHED : ETS_OUTCOME_OK;
}

static bool is_complete_execution(const ets_analysis *analysis, size_t index) {
    const ets_run *run = &analysis->runs.items[index];
    return analysis->groups.items[run->group].phase == ETS_PHASE_EXECUTE && ets_ran_to_the_end(run);
}

static void count_neighbours(const ets_analysis *analysis, ets_incident *incident) {
    for (size_t i = 0; i < analysis->runs.count; i++) {
        if (analysis->runs.items[i].track == incident->track && is_complete_execution(analysis, i)) {
            incident->runs_before += i < incident->run;
            incident->runs_after += i > incident->run;
        }
    }
}

/* An error has the lines of its own call. A death has the last words of its track, whatever their run. */
static void collect_logs(ets_arena *arena, const ets_analysis *analysis, ets_incident *incident) {
    const ets_trace *trace = analysis->trace;
    const ets_run *run = &analysis->runs.items[incident->run];
    size_t first = run->first_event;
    size_t end = first + run->event_count;
    size_t cause = first;
    while (cause < end && !is_error(log_of(trace, cause))) {
        cause++;
    }
    incident->cause = cause < end ? log_of(trace, cause) : NULL;
    if (incident->outcome == ETS_OUTCOME_UNFINISHED) {
        for (size_t i = incident->run; i > 0 && analysis->runs.items[i - 1].track == incident->track; i--) {
            first = analysis->runs.items[i - 1].first_event;
        }
    }

    /* The two lines of a diagnosis are taken out later, so they are kept besides. */
    size_t remaining = 0, diagnosis = 0;
    for (size_t i = first; i < end; i++) {
        const ets_trace_log *log = log_of(trace, i);
        remaining += log != NULL;
        diagnosis = !log ? diagnosis : ets_same_text(log->file, ETS_DIAGNOSIS_FILE) ? diagnosis + 1 : 0;
    }
    size_t kept = ETS_EXPLAINED_LOGS + (incident->outcome == ETS_OUTCOME_ERROR ? ETS_MIN(diagnosis, 2) : 0);
    for (size_t i = first; i < end; i++) {
        const ets_trace_log *log = log_of(trace, i);
        if (log && (remaining-- <= kept || i == cause)) {
            ETS_PUSH(arena, incident->logs, log);
        } else if (log) {
            incident->logs_left_out++;
        }
    }
}

static void set_place(ets_incident *incident, ets_evidence evidence, int32_t chain, int32_t instruction) {
    incident->evidence = evidence;
    incident->chain = chain;
    incident->instruction = instruction;
}

/* The tracer is never told the code, so a journal that was not made through the module API has it only in
 * the runtime's "KernelCall failed at instruction 0:4 in operator aten::embedding.out: 0x12". */
static void take_code_from_log(const ets_analysis *analysis, ets_incident *incident) {
    const ets_run *run = &analysis->runs.items[incident->run];
    for (size_t i = run->first_event; i < run->first_event + run->event_count; i++) {
        const ets_trace_log *log = log_of(analysis->trace, i);
        const char *code = is_error(log) ? strstr(log->message, ": 0x") : NULL;
        const ets_error_code *known = code ? ets_parse_error_code(code + 2) : NULL;
        if (known && known->code != 0 && strstr(log->message, " failed at instruction ")) {
            incident->outcome = ETS_OUTCOME_ERROR;
            incident->code = known->code;
        }
    }
}

/* Open spans are stored last and innermost first, so going backward meets the outermost first. */
static void find_place(ets_arena *arena, const ets_analysis *analysis, ets_incident *incident) {
    const ets_run *run = &analysis->runs.items[incident->run];
    for (size_t i = run->first_event + run->event_count; i-- > run->first_event;) {
        const ets_event *event = &analysis->trace->events.items[i];
        if (event->type != ETS_EVENT_SPAN) {
            continue;
        }
        bool is_open = event->flags & ETS_EVENT_OPEN;
        if (is_open) {
            /* A site's name for a call is that of its self time, as in "XnnpackBackend overhead". */
            const char *name = ets_event_is_delegated(event)
                                   ? analysis->sites.items[analysis->spans[i].site].name
                                   : ets_trace_name(analysis->trace, event->name);
            ETS_PUSH(arena, incident->open_spans,
                     (ets_unended_span){name, event->chain < 0 ? -1 : event->instruction});
        }
        if (event->chain >= 0 && (is_open || incident->evidence == ETS_EVIDENCE_NONE)) {
            set_place(incident, is_open ? ETS_EVIDENCE_OPEN_SPAN : ETS_EVIDENCE_LAST_EVENT, event->chain,
                      event->instruction);
        }
    }

    const ets_block *block = block_of(analysis, incident->run);
    if (block->flags & ETS_BLOCK_FAILED && block->failure.chain >= 0) {
        set_place(incident, ETS_EVIDENCE_ERROR, block->failure.chain, block->failure.instruction);
    } else if (!(block->flags & ETS_BLOCK_FAILED) && incident->outcome == ETS_OUTCOME_ERROR &&
               incident->evidence == ETS_EVIDENCE_LAST_EVENT) {
        incident->evidence = ETS_EVIDENCE_ERROR; /* The log said that an instruction failed. */
    }
}

/* The innermost open span of the instruction that does work of its own, or else its last kernel. */
static const ets_site *find_site(const ets_analysis *analysis, const ets_incident *incident) {
    const ets_run *run = &analysis->runs.items[incident->run];
    const ets_site *found = NULL;
    for (size_t i = run->first_event; i < run->first_event + run->event_count; i++) {
        const ets_event *event = &analysis->trace->events.items[i];
        if (event->type != ETS_EVENT_SPAN || event->chain != incident->chain ||
            event->instruction != incident->instruction) {
            continue;
        }
        const ets_site *site = &analysis->sites.items[analysis->spans[i].site];
        bool works = site->role == ETS_ROLE_KERNEL || site->role == ETS_ROLE_DELEGATED;
        if (works && (event->flags & ETS_EVENT_OPEN)) {
            return site;
        }
        found = site->role == ETS_ROLE_KERNEL ? site : found;
    }
    return found;
}

static void label_place(ets_arena *arena, const ets_analysis *analysis, ets_incident *incident) {
    const ets_group *group = &analysis->groups.items[analysis->runs.items[incident->run].group];
    const ets_site *site = find_site(analysis, incident);
    ets_label *label = &incident->label;
    *label = ets_label_instruction(arena, &group->method, incident->chain, incident->instruction);
    if (site && site->role == ETS_ROLE_DELEGATED) {
        incident->operator_name = site->op;
        *label = site->label.nodes.count > 0 ? site->label : *label;
    } else {
        const char *known = label->operator_name ? label->operator_name : label->backend;
        incident->operator_name = known ? known : site ? site->op : NULL;
    }
}

/* Loading fails before any instruction runs, so only the log says what was missing. */
static const char *find_missing(ets_arena *arena, const ets_incident *incident) {
    static const struct {
        const char *message, *before_name;
    } forms[] = {
        {"Missing operator: [", "] "}, /* "Missing operator: [3] custom::op.out" */
        {"Backend ", " "},             /* "Backend VulkanBackend is not registered." */
        {"kernel '", "'"},             /* "kernel 'custom::op.out' not found." */
    };
    for (size_t i = 0; i < incident->logs.count; i++) {
        const ets_trace_log *log = incident->logs.items[i];
        for (size_t form = 0; is_error(log) && form < ETS_COUNT(forms); form++) {
            const char *name = strstr(log->message, forms[form].before_name);
            if (name && ets_starts_with(log->message, forms[form].message)) {
                name += strlen(forms[form].before_name);
                return ets_copy_text(arena, name, strcspn(name, " '"));
            }
        }
    }
    return NULL;
}

/* Takes the last line out of the log if it is part of a diagnosis, and of that level. */
static const ets_trace_log *take_diagnosis(ets_incident *incident, char level) {
    const ets_trace_log *last = incident->logs.count > 0 ? ETS_LAST(incident->logs) : NULL;
    if (!last || last->level != level || !ets_same_text(last->file, ETS_DIAGNOSIS_FILE)) {
        return NULL;
    }
    incident->logs.count--;
    return last;
}

/* A kernel's first error says it best. Of a wrong input or a missing part, the module API knows more. */
static void adopt_diagnosis(ets_incident *incident) {
    const ets_trace_log *advice = take_diagnosis(incident, 'I');
    const ets_trace_log *cause = take_diagnosis(incident, 'E');
    if (advice) {
        incident->advice = advice->message;
    }
    if (cause && incident->evidence != ETS_EVIDENCE_ERROR) {
        incident->cause = cause;
    }
}

static const char *find_advice(const ets_incident *incident) {
    if (incident->outcome != ETS_OUTCOME_ERROR) {
        return incident->in_etdump
                   ? "ExecuTorch leaves Method::execute out of an ETDump when an instruction "
                     "fails, and an ETDump stores no error code or log. A journal keeps both: "
                     "repeat the run with `etscope run`."
                   : NULL;
    }
    const ets_error_code *code = ets_error_code_find(incident->code);
    return code ? code->advice : NULL;
}

static ets_incident explain_run(ets_arena *arena, const ets_analysis *analysis, size_t run,
                                ets_outcome outcome) {
    const ets_block *block = block_of(analysis, run);
    const ets_group *group = &analysis->groups.items[analysis->runs.items[run].group];
    ets_incident incident = {
        .outcome = outcome,
        .code = outcome == ETS_OUTCOME_ERROR ? block->failure.code : 0,
        .run = (uint32_t)run,
        .track = block->track,
        .in_etdump = !analysis->trace->tracks.items[block->track].is_journal,
        .phase = group->phase,
        .method = group->method.name,
        .chain = -1,
        .instruction = -1,
    };
    if (outcome == ETS_OUTCOME_UNFINISHED) {
        take_code_from_log(analysis, &incident);
    }
    count_neighbours(analysis, &incident);
    collect_logs(arena, analysis, &incident);
    find_place(arena, analysis, &incident);
    if (incident.evidence != ETS_EVIDENCE_NONE) {
        label_place(arena, analysis, &incident);
    } else if (incident.outcome == ETS_OUTCOME_ERROR && incident.phase == ETS_PHASE_LOAD) {
        incident.operator_name = find_missing(arena, &incident);
    }
    incident.advice = find_advice(&incident);
    if (incident.outcome == ETS_OUTCOME_ERROR) {
        adopt_diagnosis(&incident);
    }
    return incident;
}

ets_explanation ets_explain(ets_arena *arena, const ets_analysis *analysis, const char *death) {
    ets_explanation explanation = {
        .death = death, .dropped_spans = analysis->dropped.spans, .warnings = analysis->warnings};
    for (size_t run = analysis->runs.count; run-- > 0;) {
        ets_outcome outcome = outcome_of(analysis, run);
        if (outcome == ETS_OUTCOME_OK) {
            explanation.complete_runs += is_complete_execution(analysis, run);
            explanation.cut_runs += (block_of(analysis, run)->flags & ETS_BLOCK_CUT) != 0;
        } else if (explanation.incident_count++ < ETS_EXPLAINED_RUNS) {
            ets_incident incident = explain_run(arena, analysis, run, outcome);
            ETS_PUSH(arena, explanation.incidents, incident);
        }
    }
    explanation.outcome = explanation.incidents.count > 0 ? explanation.incidents.items[0].outcome
                          : death                         ? ETS_OUTCOME_UNFINISHED
                                                          : ETS_OUTCOME_OK;
    return explanation;
}
