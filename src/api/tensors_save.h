/* Saving logged values as .npy files. */
#ifndef ETS_API_TENSORS_SAVE_H
#define ETS_API_TENSORS_SAVE_H

#include "analysis/tensors/tensors.h"
#include "api/call.h"

/* Writes each value of the selected runs that is present, and makes the directory if need be. */
ets_status ets_save_tensors(const ets_call *call, const ets_tensors *tensors, const char *directory);

#endif
