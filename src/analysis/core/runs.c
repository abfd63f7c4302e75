/* From blocks to runs. */
#include "analysis/core/stages.h"

static const struct {
    const char *name;
    ets_role role;
} known_spans[] = {
    {"Program::load_method", ETS_ROLE_METHOD},
    {"Method::init", ETS_ROLE_METHOD},
    {"Method::execute", ETS_ROLE_METHOD},
    {"Method::step", ETS_ROLE_STEP},
    {"OPERATOR_CALL", ETS_ROLE_OPERATOR_CALL},
    {"DELEGATE_CALL", ETS_ROLE_DELEGATE_CALL},
    {"JF_CALL", ETS_ROLE_CONTROL},
    {"MOVE_CALL", ETS_ROLE_CONTROL},
    {"FREE_CALL", ETS_ROLE_CONTROL},
};

static const ets_role *find_roles(ets_arena *arena, const ets_trace *trace) {
    ets_role *roles = ETS_NEW(arena, ets_role, trace->names.list.count);
    for (size_t i = 0; i < trace->names.list.count; i++) {
        roles[i] = ETS_ROLE_KERNEL;
    }
    for (size_t i = 0; i < ETS_COUNT(known_spans); i++) {
        ets_name_id name = ets_keys_find_text(&trace->names, known_spans[i].name);
        if (name != ETS_NONE) {
            roles[name] = known_spans[i].role;
        }
    }
    return roles;
}

/* One block being divided into runs. */
typedef struct block_splitter {
    ets_stage *stage;
    uint32_t index;
    const ets_block *block;
    const ets_event *events; /* NULL unless the block may hold several runs. */
    ets_keys *part_patterns; /* Of the runs that are a part of their block. */
} block_splitter;

static void add_run(const block_splitter *splitter, size_t first, size_t end, ets_run_state state) {
    ets_stage *stage = splitter->stage;
    const ets_block *block = splitter->block;
    ets_run run = {splitter->index,         block->track,   ETS_NONE, (uint32_t)first,
                   (uint32_t)(end - first), block->pattern, ETS_NONE, state};
    if (run.event_count != block->event_count) {
        ets_block_summary summary = {0};
        ets_summarise_events(&summary, splitter->events + first, run.event_count);
        run.pattern = (uint32_t)stage->analysis->trace->patterns.list.count +
                      ets_number_pattern(stage->scratch, splitter->part_patterns, &summary);
    }
    ETS_PUSH(stage->arena, stage->analysis->runs, run);
}

static ets_run_state recorded_state(uint32_t flags) {
    static const struct {
        uint32_t flag;
        ets_run_state state;
    } states[] = {
        {ETS_BLOCK_FAILED, ETS_STATE_FAILED},
        {ETS_BLOCK_UNFINISHED, ETS_STATE_UNFINISHED},
        {ETS_BLOCK_CUT, ETS_STATE_CUT},
        {ETS_BLOCK_WARMUP, ETS_STATE_WARMUP},
    };
    for (size_t i = 0; i < ETS_COUNT(states); i++) {
        if (flags & states[i].flag) {
            return states[i].state;
        }
    }
    return ETS_STATE_COMPLETE;
}

static bool has_role(const ets_stage *stage, const ets_event *event, ets_role role) {
    return event->type == ETS_EVENT_SPAN && !(event->flags & ETS_EVENT_OPEN) &&
           ets_own_role(stage, event) == role;
}

/* What all the blocks of one pattern have in common. */
typedef struct pattern_summary {
    bool is_known;
    uint32_t roles;      /* Of its closed spans, as bits. The last step of a stepped method is always open. */
    uint32_t method_end; /* Just past its last span of the role ETS_ROLE_METHOD; 0 if it has none. */
    bool has_later_calls; /* Instructions ran after that. */
} pattern_summary;

static pattern_summary summarise_pattern(ets_stage *stage, uint32_t block) {
    const ets_block_events *events = ets_read_block(&stage->reader, block, NULL);
    pattern_summary summary = {.is_known = true};
    for (uint32_t i = 0; i < events->count; i++) {
        const ets_event *event = &events->items[i];
        if (event->type != ETS_EVENT_SPAN || event->flags & ETS_EVENT_OPEN) {
            continue;
        }
        ets_role role = ets_own_role(stage, event);
        summary.roles |= 1U << role;
        summary.method_end = role == ETS_ROLE_METHOD ? i + 1 : summary.method_end;
        summary.has_later_calls = role != ETS_ROLE_METHOD && (summary.has_later_calls || event->chain != -1);
    }
    return summary;
}

/* An ETDump has no flags of its own, but a failed execution is one with instructions and no Method::execute.
 */
static ets_run_state state_of(const ets_stage *stage, const ets_block *block, uint32_t roles) {
    if (ets_track_at(stage->analysis->trace, block->track)->is_journal || roles & 1U << ETS_ROLE_METHOD ||
        block->flags & ETS_BLOCK_CUT) {
        return recorded_state(block->flags);
    }
    if (roles & (1U << ETS_ROLE_OPERATOR_CALL | 1U << ETS_ROLE_DELEGATE_CALL | 1U << ETS_ROLE_DELEGATED)) {
        return ETS_STATE_FAILED;
    }
    return block->event_count ? ETS_STATE_COMPLETE : ETS_STATE_UNFINISHED;
}

/* Where the stepped inference that begins at `first` ends: before the events of the next step 0. */
static size_t end_of_steps(const block_splitter *splitter, size_t first, int32_t *last_instruction) {
    const ets_event *events = splitter->events;
    size_t boundary = first;
    for (size_t i = first; i < splitter->block->event_count; i++) {
        bool is_step =
            events[i].type == ETS_EVENT_SPAN && ets_own_role(splitter->stage, &events[i]) == ETS_ROLE_STEP;
        if (has_role(splitter->stage, &events[i], ETS_ROLE_STEP)) {
            if (boundary > first && events[i].instruction == 0) {
                return boundary;
            }
            *last_instruction = events[i].instruction;
            boundary = i + 1;
        } else if (i == boundary && boundary > first && (is_step || events[i].chain == -1)) {
            boundary++; /* The outputs, and the step that finds the method at its end. */
        }
    }
    return splitter->block->event_count;
}

/* Method::step opens no block, so its inferences follow whatever the block began with, from `first` on. */
static void add_stepped_runs(const block_splitter *splitter, size_t first) {
    uint32_t flags = splitter->block->flags;
    if (first > 0) {
        add_run(splitter, 0, first, recorded_state(flags & (ETS_BLOCK_CUT | ETS_BLOCK_WARMUP)));
        flags &= ~(uint32_t)ETS_BLOCK_WARMUP;
    }
    int32_t usual_last = -1;
    for (size_t previous_count = 0; first < splitter->block->event_count; first += previous_count) {
        int32_t last = -1;
        size_t end = end_of_steps(splitter, first, &last);
        /* A block does not say where it lost events, but an inference as long as the one before has all. */
        uint32_t shared = ETS_BLOCK_WARMUP | (end - first == previous_count ? 0 : ETS_BLOCK_CUT);
        ets_run_state state = recorded_state(end == splitter->block->event_count ? flags : flags & shared);
        add_run(splitter, first, end,
                state == ETS_STATE_COMPLETE && last < usual_last ? ETS_STATE_CUT : state);
        ETS_LAST(splitter->stage->analysis->runs).is_stepped = true;
        usual_last = ETS_MAX(usual_last, last);
        previous_count = end - first;
    }
}

static void add_runs_of_block(block_splitter *splitter, const pattern_summary *summary) {
    ets_stage *stage = splitter->stage;
    const ets_block *block = splitter->block;
    bool is_stepped = summary->roles & 1U << ETS_ROLE_STEP;
    bool is_journal = ets_track_at(stage->analysis->trace, block->track)->is_journal;
    if (!is_stepped && !(is_journal && summary->method_end && summary->has_later_calls)) {
        add_run(splitter, 0, block->event_count, state_of(stage, block, summary->roles));
        return;
    }
    splitter->events = ets_read_block(&stage->reader, splitter->index, NULL)->items;
    if (is_stepped) {
        add_stepped_runs(splitter, summary->method_end);
        return;
    }
    /* Recording was switched on in the middle of a run, whose start is therefore missing. */
    ets_run_state state = recorded_state(block->flags);
    add_run(splitter, 0, summary->method_end,
            recorded_state(block->flags & (ETS_BLOCK_CUT | ETS_BLOCK_WARMUP)));
    add_run(splitter, summary->method_end, block->event_count, ETS_MAX(state, ETS_STATE_CUT));
}

void ets_find_runs(ets_stage *stage) {
    ets_analysis *analysis = stage->analysis;
    const ets_trace *trace = analysis->trace;
    stage->roles = find_roles(stage->scratch, trace);
    analysis->tick_lengths = ETS_NEW(stage->arena, double, trace->tracks.count);
    for (size_t i = 0; i < trace->tracks.count; i++) {
        double rate = ets_tick_rate(analysis->inputs, ets_track_at(trace, i));
        analysis->tick_lengths[i] = rate > 0 ? 1e9 / rate : 1;
    }
    pattern_summary *summaries = ETS_NEW(stage->scratch, pattern_summary, trace->patterns.list.count);
    ets_keys part_patterns = {0};
    ETS_RESERVE(stage->arena, analysis->runs, trace->blocks.count);
    for (uint32_t i = 0; i < trace->blocks.count; i++) {
        block_splitter splitter = {stage, i, ets_block_at(trace, i), .part_patterns = &part_patterns};
        pattern_summary *summary = &summaries[splitter.block->pattern];
        if (!summary->is_known) {
            *summary = summarise_pattern(stage, i);
        }
        add_runs_of_block(&splitter, summary);
    }
}
