/* Saving logged values as .npy files. */
#ifndef ETS_API_TENSORS_SAVE_H
#define ETS_API_TENSORS_SAVE_H

#include "analysis/tensors/tensors.h"
#include "api/call.h"

/* Saves those that are present, and gives each value's file name, or NULL. */
ets_status ets_save_tensors(const ets_call *call, const ets_tensors *tensors, const char *directory,
                            const char *const **files);

#endif
