/* The times that are taken here only decide when to stop. The verdict is `diff`'s, from the two traces, and
 * its interval is valid wherever the runs stopped. */
#include "runner/pairs.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/diff/diff.h"
#include "analysis/diff/paired.h"
#include "base/keys.h"
#include "runner/agreement.h"
#include "runner/made_up.h"
#include "runner/session.h"

/* These times differ a little from those in the traces. With a wider interval here, `diff` has decided too.
 */
#define STOPPING_RISK (ETS_DIFF_RISK / 25)

enum {
    /* The total may be clear sooner, but rows share its risk and need this many for verdicts of their own. */
    ENOUGH_PAIRS = 30,
    LOOK_GROWTH =
        8 /* A look sorts all the times, so the next waits until they have grown by one part in this. */
};

/* The times of the calls that `diff` puts in one table: those of one stage, or with inputs of the same sizes.
 */
typedef struct series {
    ETS_LIST(double) times[RUNNER_SIDE_COUNT];
} series;

typedef struct pairing {
    runner_job *job;
    runner_feed *feeds[RUNNER_SIDE_COUNT];
    size_t length;       /* Calls in one round, which goes once through the feeds. */
    uint32_t *series_of; /* By call. */
    ETS_LIST(series) series;
    ETS_LIST(double) scratch;
    uint64_t coin;
    int schedule_file;
    const char *agreement; /* NULL until the outputs have been compared. */
} pairing;

ets_status runner_check_pairing(runner_job *job, const runner_feed *changed, const runner_feed *base) {
    const char *new_file = job->models[RUNNER_NEW].program->file,
               *base_file = job->models[RUNNER_BASELINE].program->file;
    if (changed->first_step != base->first_step) {
        return ets_fail(&job->error, ETS_INVALID_ARGUMENT,
                        "%s takes this prompt in %zu run%s and %s in %zu, so they cannot be paired; give "
                        "--prompt 1 to compare their decoding",
                        new_file, changed->first_step, ets_plural(changed->first_step), base_file,
                        base->first_step);
    }
    if (!ets_same_text(changed->plan->name, base->plan->name) && changed->source != RUNNER_GENERATION) {
        return ets_fail(&job->error, ETS_INVALID_ARGUMENT,
                        "%s would run %s and %s would run %s; --method chooses one that both have", new_file,
                        changed->plan->name, base_file, base->plan->name);
    }
    return ETS_OK;
}

static const ets_module_call *call_at(const pairing *state, runner_side side, size_t index) {
    const runner_feed *feed = state->feeds[side];
    return &feed->calls.items[index % feed->calls.count];
}

static uint32_t number_series(ets_arena *arena, const pairing *state, size_t index, ets_keys *keys) {
    const runner_feed *feed = state->feeds[RUNNER_NEW];
    if (feed->source == RUNNER_GENERATION) {
        return index >= feed->first_step;
    }
    const ets_module_call *call = call_at(state, RUNNER_NEW, index);
    ETS_LIST(int64_t) sizes = {0};
    ETS_PUSH(arena, sizes, (int64_t)call->input_count);
    for (size_t i = 0; i < call->input_count; i++) {
        for (uint32_t j = 0; j < call->inputs[i].tensor.rank; j++) {
            ETS_PUSH(arena, sizes, call->inputs[i].tensor.sizes[j]);
        }
    }
    return ets_keys_add(arena, keys, sizes.items, sizes.count * sizeof(int64_t));
}

static void sort_calls_into_series(pairing *state) {
    ets_arena *arena = state->job->arena, *scratch = ets_arena_open_child(arena);
    ets_keys keys = {0};
    state->length = state->feeds[RUNNER_NEW]->calls.count;
    state->series_of = ETS_NEW(arena, uint32_t, state->length);
    for (size_t i = 0; i < state->length; i++) {
        state->series_of[i] = number_series(scratch, state, i, &keys);
        if (state->series_of[i] == state->series.count) {
            ETS_PUSH(arena, state->series, (series){0});
        }
    }
    ets_arena_close(scratch);
}

/* A clock that stands still while this thread waits for a processor, as `diff` leaves out stalls. Linux gives
 * that wait as the second number in a file. Without the file, this is the ordinary clock. */
static double time_at_work(const pairing *state) {
    char text[96] = "", *second = text;
    if (pread(state->schedule_file, text, sizeof text - 1, 0) > 0) {
        (void)strtoull(text, &second, 10);
    }
    return ets_steady_seconds() - strtod(second, NULL) / 1e9;
}

/* A coin chooses which goes first. Taking turns would favour one side whenever the machine has a rhythm. */
static ets_status run_pair(pairing *state, size_t index) {
    runner_job *job = state->job;
    series *times = &state->series.items[state->series_of[index % state->length]];
    uint32_t first = runner_next_random(&state->coin) >> 31;
    for (size_t turn = 0; turn < RUNNER_SIDE_COUNT; turn++) {
        runner_side side = (runner_side)(turn ^ first);
        double start = time_at_work(state);
        ETS_TRY(runner_call(job, &job->models[side], call_at(state, side, index)));
        double elapsed = fmax(time_at_work(state) - start, 0);
        ETS_PUSH(job->arena, times->times[side], elapsed);
    }
    if (!state->agreement) {
        state->agreement = runner_describe_agreement(job, call_at(state, RUNNER_NEW, index),
                                                     call_at(state, RUNNER_BASELINE, index));
    }
    return ETS_OK;
}

static bool is_decided(pairing *state) {
    for (size_t i = 0; i < state->series.count; i++) {
        const series *times = &state->series.items[i];
        size_t count = times->times[RUNNER_NEW].count;
        ETS_RESERVE(state->job->arena, state->scratch, count);
        ets_paired_change change =
            ets_compare_pairs(times->times[RUNNER_BASELINE].items, times->times[RUNNER_NEW].items, count,
                              STOPPING_RISK, state->scratch.items);
        if (count < ENOUGH_PAIRS || !ets_pairs_decide(&change, state->job->fail_over / 100)) {
            return false;
        }
    }
    return true;
}

static size_t fewest_pairs(const pairing *state) {
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < state->series.count; i++) {
        fewest = ETS_MIN(fewest, state->series.items[i].times[RUNNER_NEW].count);
    }
    return fewest;
}

/* The limits give way until every series has pairs enough for an interval. */
static ets_status run_until_decided(pairing *state) {
    const runner_job *job = state->job;
    double deadline = ets_steady_seconds() + job->time_limit;
    size_t next_look = ENOUGH_PAIRS;
    for (size_t pair = 0; !runner_is_stopping(); pair++) {
        if (pair >= next_look) {
            next_look = pair + pair / LOOK_GROWTH;
            if (is_decided(state)) {
                break;
            }
        }
        if ((pair >= ETS_MOST_PAIRS || ets_steady_seconds() > deadline) &&
            fewest_pairs(state) >= ETS_LEAST_PAIRS) {
            break;
        }
        runner_show_progress(job, "pair", pair, 0);
        ETS_TRY(run_pair(state, pair));
    }
    return ETS_OK;
}

static ets_status run_as_told(pairing *state) {
    bool generates = state->feeds[RUNNER_NEW]->source == RUNNER_GENERATION;
    size_t count = (size_t)state->job->runs * (generates ? state->length : 1);
    for (size_t pair = 0; pair < count && !runner_is_stopping(); pair++) {
        runner_show_progress(state->job, "pair", pair, count);
        ETS_TRY(run_pair(state, pair));
    }
    return ETS_OK;
}

ets_status runner_run_pairs(runner_job *job, runner_feed *changed, runner_feed *base) {
    pairing state = {job, {[RUNNER_NEW] = changed, [RUNNER_BASELINE] = base}, .coin = ets_new_recording_id()};
    const char *id = ets_format(job->arena, "%016llx", (unsigned long long)state.coin);
    for (runner_side side = 0; side < RUNNER_SIDE_COUNT; side++) {
        ets_recorder_set_attribute(ets_module_recorder(job->models[side].module), "pairing", id);
        ETS_TRY(runner_load(job, &job->models[side], state.feeds[side]));
    }
    for (runner_side side = 0; side < RUNNER_SIDE_COUNT; side++) {
        ETS_TRY(runner_warm_up(job, &job->models[side], state.feeds[side]));
    }
    sort_calls_into_series(&state);
    state.schedule_file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    ets_status status = job->runs >= 0 ? run_as_told(&state) : run_until_decided(&state);
    if (state.schedule_file >= 0) {
        close(state.schedule_file);
    }
    ETS_TRY(status);
    snprintf(job->verdict.text, sizeof job->verdict.text, "%s", state.agreement ? state.agreement : "");
    return ETS_OK;
}
