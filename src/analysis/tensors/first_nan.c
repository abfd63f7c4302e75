#include "analysis/tensors/first_nan.h"

#include "analysis/tensors/value_words.h"

const ets_first_nan *ets_find_first_nan(ets_arena *arena, const ets_analysis *analysis,
                                        const ets_inputs *inputs) {
    ets_tensors tensors = ets_examine_chosen_runs(arena, analysis, inputs);
    const ets_values *values = tensors.values;
    const ets_logged_value *value = tensors.first_nan ? tensors.first_nan : tensors.first_infinity;
    if (!value) {
        return NULL;
    }
    const ets_logger *logger = ets_slot_of(values, value)->logger;
    ets_first_nan *found = ETS_NEW(arena, ets_first_nan, 1);
    *found = (ets_first_nan){tensors.first_nan != NULL,
                             value->run,
                             logger->chain,
                             logger->instruction,
                             ets_slot_of(values, value)->label,
                             ets_say_not_finite(arena, &tensors, value)};
    return found;
}
