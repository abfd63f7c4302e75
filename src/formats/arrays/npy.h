/* NumPy's .npy files. */
#ifndef ETS_FORMATS_ARRAYS_NPY_H
#define ETS_FORMATS_ARRAYS_NPY_H

#include "formats/traces/trace.h"

/* Gives a stored, little-endian tensor. One in Fortran order has strides. */
ets_status ets_read_npy(const ets_source *source, ets_trace_tensor *tensor);

/* The bytes that go before the elements, in C order. Empty if NumPy has no such type. */
ets_bytes ets_npy_header(ets_arena *arena, const ets_shape *shape);

#endif
