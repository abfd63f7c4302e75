/* State whose initial value the export dropped. ExecuTorch plans memory for a buffer that the model writes
 * to, and unless told otherwise does not store what the buffer held. */
#ifndef ETS_ANALYSIS_TENSORS_DROPPED_STATE_H
#define ETS_ANALYSIS_TENSORS_DROPPED_STATE_H

#include "analysis/tensors/values.h"

/* Such a buffer from which `value` is computed with no value between them that agrees with the baseline; or
 * NULL. */
const ets_graph_tensor *ets_find_dropped_state(ets_arena *arena, const ets_values *values,
                                               const ets_logged_value *value);

#endif
