/* Switching recording off and on.
 *
 * The recorder cannot tell whether a switch comes between two runs, since ExecuTorch never says that a run
 * has ended. So a switch writes nothing, and the first event after it decides. An event that is skipped
 * leaves the current run cut. An event that is taken, in a run that began while recording was off, starts a
 * cut run. */
#include "record/state.h"

static void mark_run_cut(ets_state *state) {
    ets_small_record *record = ets_reserve(state, ETS_KIND_CUT, sizeof *record);
    if (record != NULL) {
        record->value = 0;
        ets_commit(state, sizeof *record, 0);
    }
}

static void handle_first_event(ets_state *state) {
    state->after_switch = NULL;
    const ets_journal_header *header = state->header;
    if (ets_is_recording(state)) {
        state->top_limit = (ets_open_span *)ets_first_chunk(state);
        if (state->missed_run.flags != 0) {
            ets_run_begin((ets_recorder *)state, state->missed_run.block, state->missed_run.method,
                          state->missed_run.flags);
            mark_run_cut(state);
        }
    } else if (state->missed_run.flags == 0 && header->ended_run != (uint16_t)header->position.run) {
        mark_run_cut(state);
        /* The run's end may go unrecorded too, and it must not read as one that hung. */
        state->header->ended_run = (uint16_t)state->header->position.run;
    }
}

void ets_recorder_set_enabled(ets_recorder *recorder, bool enabled) {
    ets_state *state = ets_state_of(recorder);
    if (state->header != NULL && enabled != ets_is_recording(state)) {
        /* A stack with no room sends the next span down the slow path, so the fast one checks nothing more.
         */
        state->top_limit = enabled ? state->stack : NULL;
        state->after_switch = handle_first_event;
    }
}

bool ets_recorder_is_enabled(const ets_recorder *recorder) {
    return ets_is_recording(ets_const_state_of(recorder));
}
