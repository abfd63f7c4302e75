/* Which runs are of one method of one program. */
#include "analysis/core/outline.h"

/* A run is compared with no more groups than this, so that the work stays linear: the latest of its method,
 * or of any if it names none. */
enum {
    MOST_COMPARISONS = 64
};

typedef struct group_outline {
    ets_outline outline;
    uint32_t namesake; /* The latest earlier group of the same method, or ETS_NONE. */
} group_outline;

typedef struct run_grouper {
    ets_stage *stage;
    ets_outliner outliner;
    uint32_t *latest_group; /* By a method's name; ETS_NONE if it has none yet. */
    ETS_LIST(group_outline) groups;
    ets_keys placed;           /* What the choice of a group depends on, for the runs so far. */
    ets_indices placed_groups; /* Numbered as those. */
} run_grouper;

/* The group that the run would create. Inferences that are stepped through may follow a load in its block. */
static ets_group group_for(const ets_analysis *analysis, const ets_run *run) {
    const ets_block *block = ets_block_at(analysis->trace, run->block);
    const ets_track *track = ets_track_at(analysis->trace, run->track);
    bool is_load = ets_same_text(ets_trace_name(analysis->trace, block->name), "Default") && !run->is_stepped;
    ets_group group = {.phase = is_load ? ETS_PHASE_LOAD : ETS_PHASE_EXECUTE,
                       .method.name = ets_trace_name(analysis->trace, block->method),
                       .unit = ETS_UNIT_NS,
                       .fingerprint = track->fingerprint};
    if (ets_tick_rate(analysis->inputs, track) == 0) {
        if (ets_same_text(track->clock, "cycles")) {
            group.unit = ETS_UNIT_CYCLES;
        } else if (track->states_clock) {
            group.unit = ETS_UNIT_TICKS;
        }
        group.unit_assumed = !track->states_clock;
    }
    return group;
}

static bool may_be_one(const ets_group *a, const ets_group *b) {
    return a->phase == b->phase && a->unit == b->unit &&
           (!a->fingerprint || !b->fingerprint || a->fingerprint == b->fingerprint);
}

static uint32_t before(uint32_t index) {
    return index ? index - 1 : ETS_NONE;
}

static uint32_t find_group(run_grouper *grouper, const ets_run *run, const ets_group *own,
                           const ets_outline *outline) {
    ets_analysis *analysis = grouper->stage->analysis;
    ets_name_id name = ets_block_at(analysis->trace, run->block)->method;
    uint32_t count = (uint32_t)analysis->groups.count;
    uint32_t latest = name == ETS_NONE ? before(count) : grouper->latest_group[name];
    for (uint32_t i = latest, compared = 0; i != ETS_NONE && compared < MOST_COMPARISONS; compared++) {
        const ets_group *group = &analysis->groups.items[i];
        bool may_be_another =
            name == ETS_NONE && group->method.name && ets_track_at(analysis->trace, run->track)->lost_names;
        if (!may_be_another && may_be_one(group, own) &&
            ets_outlines_agree(&grouper->groups.items[i].outline, outline, ets_ran_to_the_end(run))) {
            return i;
        }
        i = name == ETS_NONE ? before(i) : grouper->groups.items[i].namesake;
    }
    ETS_PUSH(grouper->stage->arena, analysis->groups, *own);
    ETS_PUSH(grouper->stage->scratch, grouper->groups,
             (group_outline){.namesake = name == ETS_NONE ? ETS_NONE : latest});
    if (name != ETS_NONE) {
        grouper->latest_group[name] = count;
    }
    return count;
}

static uint32_t join_group(run_grouper *grouper, const ets_run *run) {
    ets_analysis *analysis = grouper->stage->analysis;
    ets_group own = group_for(analysis, run);
    const ets_outline *outline = ets_outline_run(&grouper->outliner, run);
    uint32_t index = find_group(grouper, run, &own, outline);
    ets_group *group = &analysis->groups.items[index];
    group->unit_assumed |= own.unit_assumed;
    group->fingerprint = group->fingerprint ? group->fingerprint : own.fingerprint;
    ets_merge_outline(grouper->stage->scratch, &grouper->groups.items[index].outline, outline);
    return index;
}

static void place_run(run_grouper *grouper, ets_run *run) {
    ets_arena *scratch = grouper->stage->scratch;
    const ets_block *block = ets_block_at(grouper->stage->analysis->trace, run->block);
    const ets_track *track = ets_track_at(grouper->stage->analysis->trace, run->track);
    ets_group own = group_for(grouper->stage->analysis, run);
    /* It has what matters of the track, and not its number, so that most of many files need not be read. */
    uint64_t key[] = {run->pattern, ets_ran_to_the_end(run), block->name,      block->method, own.fingerprint,
                      own.unit,     own.unit_assumed,        track->lost_names};
    uint32_t index = ets_keys_add(scratch, &grouper->placed, key, sizeof key);
    if (index == grouper->placed_groups.count) {
        uint32_t group = join_group(grouper, run);
        ETS_PUSH(scratch, grouper->placed_groups, group);
    }
    run->group = grouper->placed_groups.items[index];
}

/* Complete runs create the groups, since they show every instruction. A run that was cut or failed then joins
 * the group whose instructions it matches. Within each of those two, runs that name their method go first. */
static int turn_of(const ets_analysis *analysis, uint32_t run) {
    return (ets_ran_to_the_end(ets_run_at(analysis, run)) ? 0 : 2) +
           (ets_block_of_run(analysis, run)->method == ETS_NONE);
}

void ets_group_runs(ets_stage *stage) {
    const ets_analysis *analysis = stage->analysis;
    run_grouper grouper = {stage, ets_open_outliner(stage),
                           ets_new_indices(stage->scratch, analysis->trace->names.list.count)};
    for (int turn = 0; turn < 4; turn++) {
        for (uint32_t i = 0; i < analysis->runs.count; i++) {
            if (turn_of(analysis, i) == turn) {
                place_run(&grouper, ets_run_at(analysis, i));
            }
        }
    }
}
