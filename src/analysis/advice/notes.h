/* What stands out in a timed run, where no rule knows what to change. */
#ifndef ETS_ANALYSIS_ADVICE_NOTES_H
#define ETS_ANALYSIS_ADVICE_NOTES_H

#include "analysis/advice/steps.h"

/* Call it after the rules, since it passes over the steps that they explained. */
ets_texts ets_take_notes(ets_arena *arena, const ets_workload *workload, ets_steps steps);

#endif
