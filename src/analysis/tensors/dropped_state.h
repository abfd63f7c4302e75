/* State whose initial value the export dropped. ExecuTorch plans memory for a buffer that the model writes
 * to, and unless told otherwise does not store what the buffer held. */
#ifndef ETS_ANALYSIS_TENSORS_DROPPED_STATE_H
#define ETS_ANALYSIS_TENSORS_DROPPED_STATE_H

#include "analysis/tensors/values.h"

/* Searches back from `value` through the graph for such a buffer, stopping at values that agree with the
 * baseline. Returns NULL if there is none. */
const ets_graph_tensor *ets_find_dropped_state(ets_arena *arena, const ets_values *values,
                                               const ets_logged_value *value);

#endif
