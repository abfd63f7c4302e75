/* Which runs are of one method. An ETDump does not say, so runs are compared by what they executed. */
#include "analysis/backends/backends.h"
#include "analysis/core/stages.h"
#include "analysis/labels/operator_name.h"

/* A run is compared with no more groups than this, so that the work stays linear: the latest of its method,
 * or of any if it names none. */
enum {
    MOST_COMPARISONS = 64
};

typedef struct call_outline {
    int32_t place[2]; /* Chain and instruction. */
    ets_name_id call, kernel;
    uint64_t delegated; /* A digest of the delegate's events, if they are the same in every call; or 0. */
} call_outline;

typedef struct outline {
    ETS_LIST(call_outline) calls;
    ets_keys places; /* Numbered as `calls`. Only a group has them. */
    bool jumps, has_spans;
    uint32_t namesake; /* The latest earlier group of the same method, or ETS_NONE. */
} outline;

typedef struct grouping {
    ets_stage *stage;
    ets_arena *scratch;
    bool *is_kernel, *always_repeats; /* By name. */
    uint32_t *latest_group;           /* By a method's name; ETS_NONE if it has none yet. */
    ets_name_id jump;
    outline run;
    ETS_LIST(outline) groups;
} grouping;

static void outline_run(grouping *work, const ets_run *run) {
    const ets_event *events = work->stage->analysis->trace->events.items;
    call_outline next = {.kernel = ETS_NONE};
    work->run.calls.count = 0;
    work->run.jumps = work->run.has_spans = false;
    for (size_t i = run->first_event; i < run->first_event + run->event_count; i++) {
        const ets_event *span = &events[i];
        work->run.has_spans = work->run.has_spans || span->type == ETS_EVENT_SPAN;
        if (span->type != ETS_EVENT_SPAN || span->chain == -1) {
            continue;
        }
        if (span->delegate_name != ETS_NONE && work->always_repeats[span->delegate_name] &&
            ets_ran_to_the_end(run)) {
            next.delegated = next.delegated * 1000003 + span->delegate_name + 1;
        } else if (span->name != ETS_NONE && work->is_kernel[span->name]) {
            next.kernel = span->name;
        } else if (ets_role_is_call(ets_own_role(work->stage, span))) {
            ETS_PUSH(
                work->scratch, work->run.calls,
                (call_outline){{span->chain, span->instruction}, span->name, next.kernel, next.delegated});
            work->run.jumps = work->run.jumps || span->name == work->jump;
            next = (call_outline){.kernel = ETS_NONE};
        }
    }
}

/* Runs of one method agree on every instruction that both executed, and with no jumps those are all. */
static bool outlines_agree(const outline *group, const outline *run, bool is_whole) {
    bool must_be_equal = is_whole && !(group->jumps && run->jumps);
    if (must_be_equal && (group->calls.count != run->calls.count || group->has_spans != run->has_spans)) {
        return false;
    }
    for (size_t i = 0; i < run->calls.count; i++) {
        const call_outline *ours = &run->calls.items[i];
        uint32_t found = ets_keys_find(&group->places, ours->place, sizeof ours->place);
        if (found == ETS_NONE) {
            if (must_be_equal) {
                return false;
            }
            continue;
        }
        const call_outline *theirs = &group->calls.items[found];
        if (ours->call != theirs->call ||
            (ours->kernel != theirs->kernel && (is_whole || ours->kernel != ETS_NONE)) ||
            (ours->delegated && theirs->delegated && ours->delegated != theirs->delegated)) {
            return false;
        }
    }
    return true;
}

static ets_name_id recorded_method(const ets_analysis *analysis, const ets_run *run) {
    return analysis->trace->blocks.items[run->block].method;
}

static uint32_t before(uint32_t index) {
    return index ? index - 1 : ETS_NONE;
}

static uint32_t find_group(grouping *work, const ets_run *run, const ets_run_kind *kind) {
    ets_analysis *analysis = work->stage->analysis;
    ets_name_id name = recorded_method(analysis, run);
    uint32_t count = (uint32_t)analysis->groups.count;
    uint32_t latest = name == ETS_NONE ? before(count) : work->latest_group[name];
    for (uint32_t i = latest, compared = 0; i != ETS_NONE && compared < MOST_COMPARISONS; compared++) {
        const ets_group *group = &analysis->groups.items[i];
        if (group->phase == kind->phase && group->unit == kind->unit &&
            outlines_agree(&work->groups.items[i], &work->run, ets_ran_to_the_end(run))) {
            return i;
        }
        i = name == ETS_NONE ? before(i) : work->groups.items[i].namesake;
    }
    ETS_PUSH(work->stage->arena, analysis->groups,
             (ets_group){.phase = kind->phase,
                         .method.name = ets_trace_name(analysis->trace, name),
                         .unit = kind->unit});
    ETS_PUSH(work->scratch, work->groups, (outline){.namesake = name == ETS_NONE ? ETS_NONE : latest});
    if (name != ETS_NONE) {
        work->latest_group[name] = count;
    }
    return count;
}

static void place_run(grouping *work, size_t index) {
    ets_analysis *analysis = work->stage->analysis;
    ets_run *run = &analysis->runs.items[index];
    const ets_run_kind *kind = &work->stage->kinds.items[index];
    if (kind->repeats_previous) {
        run->group = run[-1].group;
        return;
    }
    outline_run(work, run);
    run->group = find_group(work, run, kind);
    analysis->groups.items[run->group].unit_assumed |= kind->unit_assumed;
    outline *group = &work->groups.items[run->group];
    group->jumps = group->jumps || work->run.jumps;
    group->has_spans = group->has_spans || work->run.has_spans;
    for (size_t i = 0; i < work->run.calls.count; i++) {
        const call_outline *call = &work->run.calls.items[i];
        if (ets_keys_add(work->scratch, &group->places, call->place, sizeof call->place) ==
            group->calls.count) {
            ETS_PUSH(work->scratch, group->calls, *call);
        }
    }
}

/* The runs that tell most found the groups, and the others then join them. */
static int turn_of(const ets_analysis *analysis, const ets_run *run) {
    return (ets_ran_to_the_end(run) ? 0 : 2) + (recorded_method(analysis, run) == ETS_NONE);
}

void ets_group_runs(ets_stage *stage) {
    const ets_analysis *analysis = stage->analysis;
    const ets_keys *names = &analysis->trace->names;
    grouping work = {.stage = stage,
                     .scratch = ets_arena_open_child(stage->arena),
                     .jump = ets_keys_find_text(names, "JF_CALL")};
    work.is_kernel = ETS_NEW(work.scratch, bool, names->list.count);
    work.always_repeats = ETS_NEW(work.scratch, bool, names->list.count);
    work.latest_group = ets_new_indices(work.scratch, names->list.count);
    for (size_t i = 0; i < names->list.count; i++) {
        work.is_kernel[i] = ets_starts_with(names->list.items[i].text, ETS_KERNEL_PREFIX);
        work.always_repeats[i] = ets_event_always_repeats(names->list.items[i].text);
    }
    for (int turn = 0; turn < 4; turn++) {
        for (size_t i = 0; i < analysis->runs.count; i++) {
            if (turn_of(analysis, &analysis->runs.items[i]) == turn) {
                place_run(&work, i);
            }
        }
    }
    ets_arena_close(work.scratch);
}
