/* NumPy's .npz files: a zip of .npy files, as numpy.savez and numpy.savez_compressed write it. */
#ifndef ETS_FORMATS_ARRAYS_NPZ_H
#define ETS_FORMATS_ARRAYS_NPZ_H

#include "formats/traces/trace.h"

typedef struct ets_array {
    const char *key;  /* As numpy.load gives it: "tokens", or "arr_0". NULL outside an .npz. */
    const char *name; /* For messages: "inputs.npz: tokens". */
    ets_trace_tensor tensor;
} ets_array;

typedef ETS_LIST(ets_array) ets_arrays;

/* Gives at least one array, in the order of the file, except that those saved without a name come first, as
 * they did in the call that saved them. Each is as ets_read_npy gives it, and may be unaligned. */
ets_status ets_read_npz(const ets_source *source, ets_arrays *arrays);

#endif
