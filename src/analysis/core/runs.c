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

static double tick_rate(const ets_stage *stage, const ets_track *track) {
    return stage->inputs->tick_rate > 0 ? stage->inputs->tick_rate : track->tick_rate;
}

static ets_run_kind kind_of(const ets_stage *stage, const ets_block *block, ets_phase phase) {
    const ets_track *track = &stage->analysis->trace->tracks.items[block->track];
    ets_run_kind kind = {.phase = phase, .unit = ETS_UNIT_NS};
    if (tick_rate(stage, track) > 0) {
        return kind;
    }
    if (ets_same_text(track->clock, "cycles")) {
        kind.unit = ETS_UNIT_CYCLES;
    } else if (track->is_journal) {
        kind.unit = ETS_UNIT_TICKS;
    }
    kind.unit_assumed = !track->is_journal;
    return kind;
}

static bool repeats_previous(const ets_analysis *analysis, const ets_run *run) {
    if (!analysis->runs.count) {
        return false;
    }
    const ets_run *previous = &ETS_LAST(analysis->runs);
    const ets_block *block = &analysis->trace->blocks.items[run->block];
    const ets_block *previous_block = &analysis->trace->blocks.items[previous->block];
    if (previous->event_count != run->event_count || previous->state != run->state ||
        previous_block->track != block->track || previous_block->name != block->name ||
        previous_block->method != block->method) {
        return false;
    }
    const ets_event *events = analysis->trace->events.items;
    for (size_t i = 0; i < run->event_count; i++) {
        if (!ets_same_place(&events[previous->first_event + i], &events[run->first_event + i])) {
            return false;
        }
    }
    return true;
}

static void add_run(ets_stage *stage, ets_run run, ets_phase phase) {
    const ets_block *block = &stage->analysis->trace->blocks.items[run.block];
    run.track = block->track;
    ets_run_kind kind = kind_of(stage, block, phase);
    kind.repeats_previous = repeats_previous(stage->analysis, &run) && ETS_LAST(stage->kinds).phase == phase;
    ETS_PUSH(stage->arena, stage->kinds, kind);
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

/* The roles of a range's spans, as bits. A step that is open does not count: the last one always is. */
static uint32_t roles_within(const ets_stage *stage, size_t first, size_t end) {
    uint32_t roles = 0;
    for (size_t i = first; i < end; i++) {
        const ets_event *event = &stage->analysis->trace->events.items[i];
        if (event->type == ETS_EVENT_SPAN && !(event->flags & ETS_EVENT_OPEN)) {
            roles |= 1U << ets_own_role(stage, event);
        }
    }
    return roles;
}

/* An ETDump has no flags, but a failed execution is one with instructions and no Method::execute. */
static ets_run_state state_of(const ets_stage *stage, const ets_block *block, uint32_t roles) {
    if (stage->analysis->trace->tracks.items[block->track].is_journal || roles & 1U << ETS_ROLE_METHOD) {
        return recorded_state(block->flags);
    }
    if (roles & (1U << ETS_ROLE_OPERATOR_CALL | 1U << ETS_ROLE_DELEGATE_CALL | 1U << ETS_ROLE_DELEGATED)) {
        return ETS_STATE_FAILED;
    }
    return block->event_count ? ETS_STATE_COMPLETE : ETS_STATE_UNFINISHED;
}

/* Where the stepped inference that begins at `first` ends: before the events of the next step 0. */
static size_t end_of_steps(const ets_stage *stage, size_t first, size_t end, int32_t *last_instruction) {
    const ets_event *events = stage->analysis->trace->events.items;
    size_t boundary = first;
    for (size_t i = first; i < end; i++) {
        bool is_step = events[i].type == ETS_EVENT_SPAN && ets_own_role(stage, &events[i]) == ETS_ROLE_STEP;
        if (is_step && !(events[i].flags & ETS_EVENT_OPEN)) {
            if (boundary > first && events[i].instruction == 0) {
                return boundary;
            }
            *last_instruction = events[i].instruction;
            boundary = i + 1;
        } else if (i == boundary && boundary > first && (is_step || events[i].chain == -1)) {
            boundary++; /* The outputs, and the step that finds the method at its end. */
        }
    }
    return end;
}

/* Method::step opens no block, so its inferences follow whatever the block began with. */
static void add_stepped_runs(ets_stage *stage, uint32_t index, ets_phase phase) {
    const ets_block *block = &stage->analysis->trace->blocks.items[index];
    size_t end = block->first_event + block->event_count;
    size_t first = end;
    while (first > block->first_event && !(roles_within(stage, first - 1, first) & 1U << ETS_ROLE_METHOD)) {
        first--;
    }
    ets_run run = {.block = index,
                   .first_event = block->first_event,
                   .event_count = first - block->first_event,
                   .state = recorded_state(block->flags & (ETS_BLOCK_CUT | ETS_BLOCK_WARMUP))};
    uint32_t flags = block->flags;
    if (run.event_count) {
        add_run(stage, run, phase);
        flags &= ~(uint32_t)ETS_BLOCK_WARMUP;
    }
    int32_t usual_last = -1;
    for (size_t previous_count = 0; first < end; first += run.event_count) {
        int32_t last = -1;
        run.first_event = first;
        run.event_count = end_of_steps(stage, first, end, &last) - first;
        /* A block does not say where it lost events, but an inference as long as the one before has all. */
        uint32_t shared = ETS_BLOCK_WARMUP | (run.event_count == previous_count ? 0 : ETS_BLOCK_CUT);
        run.state = recorded_state(first + run.event_count == end ? flags : flags & shared);
        run.state = run.state == ETS_STATE_COMPLETE && last < usual_last ? ETS_STATE_CUT : run.state;
        usual_last = ETS_MAX(usual_last, last);
        previous_count = run.event_count;
        add_run(stage, run, ETS_PHASE_EXECUTE);
    }
}

void ets_find_runs(ets_stage *stage) {
    const ets_trace *trace = stage->analysis->trace;
    stage->roles = find_roles(stage->arena, trace);
    stage->analysis->tick_lengths = ETS_NEW(stage->arena, double, trace->tracks.count);
    for (size_t i = 0; i < trace->tracks.count; i++) {
        double rate = tick_rate(stage, &trace->tracks.items[i]);
        stage->analysis->tick_lengths[i] = rate > 0 ? 1e9 / rate : 1;
    }
    for (uint32_t i = 0; i < trace->blocks.count; i++) {
        const ets_block *block = &trace->blocks.items[i];
        ets_phase phase =
            ets_same_text(ets_trace_name(trace, block->name), "Default") ? ETS_PHASE_LOAD : ETS_PHASE_EXECUTE;
        uint32_t roles = roles_within(stage, block->first_event, block->first_event + block->event_count);
        if (roles & 1U << ETS_ROLE_STEP) {
            add_stepped_runs(stage, i, phase);
        } else {
            ets_run run = {.block = i,
                           .first_event = block->first_event,
                           .event_count = block->event_count,
                           .state = state_of(stage, block, roles)};
            add_run(stage, run, phase);
        }
    }
}
