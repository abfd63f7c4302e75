#include "analysis/explain/trace_failures.h"

#include "analysis/core/run_reader.h"
#include "analysis/explain/diagnose.h"

static ets_outcome outcome_of(const ets_analysis *analysis, uint32_t index) {
    const ets_run *run = ets_run_at(analysis, index);
    const ets_block *block = ets_block_of_run(analysis, index);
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

static bool is_complete_execution(const ets_analysis *analysis, uint32_t index) {
    const ets_run *run = ets_run_at(analysis, index);
    return analysis->groups.items[run->group].phase == ETS_PHASE_EXECUTE && ets_ran_to_the_end(run);
}

static void count_neighbours(const ets_analysis *analysis, ets_incident *incident) {
    const ets_run *runs = analysis->runs.items;
    for (uint32_t i = incident->run; i > 0 && runs[i - 1].track == incident->track; i--) {
        incident->runs_before += is_complete_execution(analysis, i - 1);
    }
    for (uint32_t i = incident->run + 1; i < analysis->runs.count && runs[i].track == incident->track; i++) {
        incident->runs_after += is_complete_execution(analysis, i);
    }
}

/* Appends the run's lines, latest first, until `lines` has `most`. Returns how many it left out. */
static size_t add_lines(ets_arena *arena, ets_run_reader *reader, uint32_t index, size_t most,
                        ets_log_lines *lines) {
    if (!ets_block_has(ets_block_of_run(reader->analysis, index), ETS_EVENT_LOG)) {
        return 0;
    }
    ets_run_events run = ets_read_run(reader, index, NULL);
    size_t left_out = 0;
    for (size_t i = run.count; i-- > 0;) {
        if (run.events[i].type == ETS_EVENT_LOG && lines->count < most) {
            ETS_PUSH(arena, *lines, ets_read_log_line(arena, run.events[i].log));
        } else {
            left_out += run.events[i].type == ETS_EVENT_LOG;
        }
    }
    return left_out;
}

static void reverse(ets_log_lines lines) {
    for (size_t i = 0; i < lines.count / 2; i++) {
        ets_log_line first = lines.items[i];
        lines.items[i] = lines.items[lines.count - 1 - i];
        lines.items[lines.count - 1 - i] = first;
    }
}

/* A process that died may have said why some calls before. */
static void add_earlier_lines(ets_run_reader *reader, ets_failure *failure) {
    ets_incident *incident = &failure->incident;
    const ets_run *runs = reader->analysis->runs.items;
    for (uint32_t run = incident->run; run > 0 && runs[run - 1].track == incident->track; run--) {
        incident->logs_left_out +=
            add_lines(failure->arena, reader, run - 1, ETS_EXPLAINED_LOGS, &failure->earlier);
    }
    reverse(failure->earlier);
}

/* The tracer is never told the code, so a journal that was not made through the module API has it only in
 * the runtime's "KernelCall failed at instruction 0:4 in operator aten::embedding.out: 0x12". */
static void take_code_from_log(ets_failure *failure) {
    for (size_t i = 0; i < failure->lines.count; i++) {
        const ets_runtime_message *message = &failure->lines.items[i].message;
        if (message->instruction >= 0 && message->code != 0) {
            failure->incident.outcome = ETS_OUTCOME_ERROR;
            failure->incident.code = message->code;
        }
    }
}

static void set_place(ets_incident *incident, ets_evidence evidence, int32_t chain, int32_t instruction) {
    incident->evidence = evidence;
    incident->chain = chain;
    incident->instruction = instruction;
}

/* Open spans are stored last and innermost first, so going backward meets the outermost first. */
static void find_place(ets_arena *arena, const ets_analysis *analysis, ets_run_events run,
                       ets_incident *incident) {
    for (size_t i = run.count; i-- > 0;) {
        const ets_event *event = &run.events[i];
        if (run.spans[i].site == ETS_NONE) {
            continue;
        }
        bool is_open = event->flags & ETS_EVENT_OPEN;
        if (is_open) {
            /* A site's name for a call is that of its self time, as in "XnnpackBackend overhead". */
            const char *name = ets_event_is_delegated(event) ? analysis->sites.items[run.spans[i].site].name
                                                             : ets_trace_name(analysis->trace, event->name);
            ETS_PUSH(arena, incident->open_spans,
                     (ets_unended_span){name, event->chain < 0 ? -1 : event->instruction});
        }
        if (event->chain >= 0 && (is_open || incident->evidence == ETS_EVIDENCE_NONE)) {
            set_place(incident, is_open ? ETS_EVIDENCE_OPEN_SPAN : ETS_EVIDENCE_LAST_EVENT, event->chain,
                      event->instruction);
        }
    }

    const ets_block *block = ets_block_of_run(analysis, incident->run);
    if (block->flags & ETS_BLOCK_FAILED && block->failure.chain >= 0) {
        set_place(incident, ETS_EVIDENCE_ERROR, block->failure.chain, block->failure.instruction);
    } else if (!(block->flags & ETS_BLOCK_FAILED) && incident->outcome == ETS_OUTCOME_ERROR &&
               incident->evidence == ETS_EVIDENCE_LAST_EVENT) {
        incident->evidence = ETS_EVIDENCE_ERROR; /* The log said that an instruction failed. */
    }
}

/* Among the incident's instruction's spans, finds the innermost open kernel or delegated operator. If none is
 * open, it gives the last kernel, or NULL. */
static const ets_site *find_site(const ets_analysis *analysis, ets_run_events run,
                                 const ets_incident *incident) {
    const ets_site *found = NULL;
    for (size_t i = 0; i < run.count; i++) {
        const ets_event *event = &run.events[i];
        if (run.spans[i].site == ETS_NONE || event->chain != incident->chain ||
            event->instruction != incident->instruction) {
            continue;
        }
        const ets_site *site = &analysis->sites.items[run.spans[i].site];
        bool works = site->role == ETS_ROLE_KERNEL || site->role == ETS_ROLE_DELEGATED;
        if (works && (event->flags & ETS_EVENT_OPEN)) {
            return site;
        }
        found = site->role == ETS_ROLE_KERNEL ? site : found;
    }
    return found;
}

static void label_place(const ets_analysis *analysis, ets_run_events run, ets_failure *failure) {
    ets_incident *incident = &failure->incident;
    const ets_site *site = find_site(analysis, run, incident);
    ets_place_failure(failure, incident->evidence, incident->chain, incident->instruction);
    if (site && (site->role == ETS_ROLE_DELEGATED || !incident->operator_name)) {
        incident->operator_name = site->op;
    }
    if (site && site->role == ETS_ROLE_DELEGATED && site->label.nodes.count > 0) {
        incident->label = site->label;
    }
}

static bool shares_file(const ets_trace *trace, uint32_t track) {
    const ets_track *tracks = trace->tracks.items;
    return (track > 0 && tracks[track - 1].file == tracks[track].file) ||
           (track + 1 < trace->tracks.count && tracks[track + 1].file == tracks[track].file);
}

/* A load has no instructions to match the companions by, so it goes by its method's name. */
static ets_method method_of(const ets_analysis *analysis, const ets_group *group, const ets_track *track) {
    if (group->phase == ETS_PHASE_EXECUTE || !group->method.name) {
        return group->method;
    }
    bool is_other_program =
        group->model.program && track->fingerprint && track->fingerprint != group->model.program->fingerprint;
    return is_other_program ? (ets_method){group->method.name}
                            : ets_model_method(analysis, group->model, group->method.name);
}

static ets_incident explain_run(ets_arena *arena, const ets_analysis *analysis,
                                const ets_explain_options *options, uint32_t run, ets_outcome outcome) {
    const ets_block *block = ets_block_of_run(analysis, run);
    const ets_track *track = ets_track_at(analysis->trace, block->track);
    const ets_group *group = &analysis->groups.items[ets_run_at(analysis, run)->group];
    ets_failure failure = {arena, options, group->model.program, method_of(analysis, group, track)};
    ets_incident *incident = &failure.incident;
    *incident = (ets_incident){
        .outcome = outcome,
        .code = outcome == ETS_OUTCOME_ERROR ? block->failure.code : ETS_NONE,
        .file = track->file,
        .run = run,
        .track = block->track,
        .shares_file = shares_file(analysis->trace, block->track),
        .in_etdump = !track->is_journal,
        .phase = group->phase,
        .method = group->method.name,
        .has_made_up_inputs = group->phase == ETS_PHASE_EXECUTE &&
                              ets_same_text(ets_track_attribute(track, "inputs"), "made up"),
        .chain = -1,
        .instruction = -1,
    };
    const ets_run_sizes *sizes = ets_block_sizes(analysis->trace, block);
    if (sizes) {
        ETS_APPEND(arena, incident->inputs, *sizes);
    }
    ets_arena *scratch = ets_arena_open_child(arena);
    ets_run_reader reader = ets_open_run_reader(scratch, analysis, "explaining a failure");
    add_lines(arena, &reader, run, SIZE_MAX, &failure.lines);
    reverse(failure.lines);
    if (outcome == ETS_OUTCOME_UNFINISHED) {
        take_code_from_log(&failure);
    }
    if (incident->outcome == ETS_OUTCOME_UNFINISHED) {
        add_earlier_lines(&reader, &failure);
    }
    count_neighbours(analysis, incident);
    ets_run_events events = ets_read_run(&reader, run, NULL);
    find_place(arena, analysis, events, incident);
    if (incident->evidence != ETS_EVIDENCE_NONE) {
        label_place(analysis, events, &failure);
    }
    ets_arena_close(scratch);
    ets_diagnose(&failure);
    return *incident;
}

typedef struct failed_run {
    const ets_analysis *analysis;
    const ets_explain_options *options;
    uint32_t run;
    ets_outcome outcome;
} failed_run;

static ets_incident explain_failed_run(ets_arena *arena, const ets_failed_call *call) {
    const failed_run *failed = call->context;
    return explain_run(arena, failed->analysis, failed->options, failed->run, failed->outcome);
}

/* Runs of one group and pattern stopped at the same place. */
static void add_failed_run(ets_failure_grouper *grouper, ets_run_reader *reader, failed_run failed) {
    const ets_run *run = ets_run_at(failed.analysis, failed.run);
    const ets_block *block = ets_block_of_run(failed.analysis, failed.run);
    const ets_track *track = ets_track_at(failed.analysis->trace, run->track);
    int64_t facts[] = {run->group,          run->pattern,         failed.outcome,
                       block->failure.code, block->failure.chain, block->failure.instruction};
    ets_failed_call call = {track->file,        track,  {(const uint8_t *)facts, sizeof facts}, {0},
                            explain_failed_run, &failed};
    ets_arena *scratch = ets_arena_open_child(grouper->arena);
    add_lines(scratch, reader, failed.run, SIZE_MAX, &call.lines);
    ets_add_failed_call(grouper, &call);
    ets_arena_close(scratch);
}

void ets_explain_trace(ets_failure_grouper *grouper, const ets_analysis *analysis,
                       const ets_explain_options *options) {
    ets_explanation *explanation = grouper->explanation;
    ets_arena *scratch = ets_arena_open_child(grouper->arena);
    ets_run_reader reader = ets_open_run_reader(scratch, analysis, "gathering failures");
    for (uint32_t run = (uint32_t)analysis->runs.count; run-- > 0;) {
        ets_outcome outcome = outcome_of(analysis, run);
        if (outcome == ETS_OUTCOME_OK) {
            explanation->complete_runs += is_complete_execution(analysis, run);
            explanation->cut_runs += (ets_block_of_run(analysis, run)->flags & ETS_BLOCK_CUT) != 0;
        } else {
            add_failed_run(grouper, &reader, (failed_run){analysis, options, run, outcome});
        }
    }
    ets_arena_close(scratch);
}
