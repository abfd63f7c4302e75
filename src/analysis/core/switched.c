/* Version 0.1.0 of the recorder did not mark a run in the middle of which it was switched off. Such a run has
 * its Method::execute, but lacks instructions that the method's longest run on that track has, and no jump
 * explains why. */
#include "analysis/core/stages.h"

/* The instructions that a run executed. */
typedef struct instruction_set {
    ets_keys spans;  /* The name, chain and instruction of each. */
    ets_keys places; /* The chains and instructions alone. */
    bool jumps;
} instruction_set;

typedef struct traced_method {
    uint32_t longest_run;
    bool is_read;
    instruction_set whole; /* Of that run. */
} traced_method;

/* For the runs of one track. */
typedef struct switch_finder {
    ets_stage *stage;
    ets_arena *scratch;
    ets_keys method_keys; /* A method's name and a block's name. */
    ETS_LIST(traced_method) methods;
    ets_keys pattern_keys;  /* A method and a pattern. */
    ETS_LIST(bool) is_part; /* Numbered as those. */
} switch_finder;

static instruction_set read_instructions(ets_arena *arena, ets_stage *stage, const ets_run *run) {
    ets_name_id jump = ets_keys_find_text(&stage->analysis->trace->names, "JF_CALL");
    const ets_event *events = ets_events_of(stage, run);
    instruction_set set = {0};
    for (const ets_event *span = events; span < events + run->event_count; span++) {
        if (span->type == ETS_EVENT_SPAN && span->chain != -1 && !ets_event_is_delegated(span)) {
            uint32_t key[] = {(uint32_t)span->chain, (uint32_t)span->instruction, span->name};
            ets_keys_add(arena, &set.spans, key, sizeof key);
            ets_keys_add(arena, &set.places, key, 2 * sizeof *key);
            set.jumps |= span->name == jump && jump != ETS_NONE;
        }
    }
    return set;
}

/* ETS_NONE for a run that cannot be judged, or need not be. */
static uint32_t method_of(switch_finder *finder, uint32_t index) {
    const ets_run *run = ets_run_at(finder->stage->analysis, index);
    const ets_block *block = ets_block_of_run(finder->stage->analysis, index);
    if (!ets_ran_to_the_end(run) || block->method == ETS_NONE || run->event_count != block->event_count) {
        return ETS_NONE;
    }
    uint32_t key[] = {block->method, block->name};
    uint32_t method = ets_keys_add(finder->scratch, &finder->method_keys, key, sizeof key);
    if (method == finder->methods.count) {
        ETS_PUSH(finder->scratch, finder->methods, (traced_method){index});
    }
    return method;
}

static bool lacks_instructions(switch_finder *finder, traced_method *method, const ets_run *run) {
    const ets_run *longest = ets_run_at(finder->stage->analysis, method->longest_run);
    if (run->pattern == longest->pattern) {
        return false;
    }
    if (!method->is_read) {
        method->whole = read_instructions(finder->scratch, finder->stage, longest);
        method->is_read = true;
    }
    ets_arena *scratch = ets_arena_open_child(finder->scratch);
    instruction_set own = read_instructions(scratch, finder->stage, run);
    bool is_part = !own.jumps && !method->whole.jumps && own.places.list.count > 0 &&
                   own.places.list.count < method->whole.places.list.count;
    for (size_t i = 0; is_part && i < own.spans.list.count; i++) {
        const ets_key *span = &own.spans.list.items[i];
        is_part = ets_keys_find(&method->whole.spans, span->text, span->size) != ETS_NONE;
    }
    ets_arena_close(scratch);
    return is_part;
}

static void mark_switched_runs(ets_stage *stage, uint32_t first, uint32_t end) {
    const ets_analysis *analysis = stage->analysis;
    switch_finder finder = {stage, ets_arena_open_child(stage->scratch)};
    for (uint32_t i = first; i < end; i++) {
        uint32_t method = method_of(&finder, i);
        uint32_t *longest = method == ETS_NONE ? NULL : &finder.methods.items[method].longest_run;
        if (longest && ets_run_at(analysis, i)->event_count > ets_run_at(analysis, *longest)->event_count) {
            *longest = i;
        }
    }
    for (uint32_t i = first; i < end; i++) {
        ets_run *run = ets_run_at(analysis, i);
        uint32_t key[] = {method_of(&finder, i), run->pattern};
        if (key[0] == ETS_NONE) {
            continue;
        }
        uint32_t pattern = ets_keys_add(finder.scratch, &finder.pattern_keys, key, sizeof key);
        if (pattern == finder.is_part.count) {
            bool is_part = lacks_instructions(&finder, &finder.methods.items[key[0]], run);
            ETS_PUSH(finder.scratch, finder.is_part, is_part);
        }
        run->state = finder.is_part.items[pattern] ? ETS_STATE_CUT : run->state;
    }
    ets_arena_close(finder.scratch);
}

/* A track's runs are together, since runs are in their stored order. */
void ets_find_switched_runs(ets_stage *stage) {
    const ets_analysis *analysis = stage->analysis;
    for (uint32_t first = 0, end = 0; first < analysis->runs.count; first = end) {
        uint32_t track = ets_run_at(analysis, first)->track;
        while (end < analysis->runs.count && ets_run_at(analysis, end)->track == track) {
            end++;
        }
        mark_switched_runs(stage, first, end);
    }
}
