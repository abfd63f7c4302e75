/* The work of ets_write_tensors, for another question that needs its values. */
#ifndef ETS_API_TENSORS_H
#define ETS_API_TENSORS_H

#include <etscope/analysis/tensors.h>

#include "analysis/tensors/tensors.h"
#include "api/call.h"

/* Passes its warnings to the caller. Fails if a side has no values, or none could be compared. */
ets_status ets_examine_profile(const ets_call *call, const ets_tensors_options *options,
                               ets_tensors *tensors);

#endif
