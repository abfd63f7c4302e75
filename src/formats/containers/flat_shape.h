/* A tensor's shape, which ETDumps, programs and bundles all store in nearly the same way. */
#ifndef ETS_FORMATS_CONTAINERS_FLAT_SHAPE_H
#define ETS_FORMATS_CONTAINERS_FLAT_SHAPE_H

#include "formats/containers/flatbuffer.h"
#include "formats/scalar.h"

/* Reads the type in slot 0 of `tensor`, and the sizes, each of `item_size` bytes, in `sizes_slot`. A shape
 * that no tensor can have is a fault, and reads as a scalar's. */
ets_shape ets_flat_shape(ets_arena *arena, ets_flat_table tensor, uint32_t sizes_slot, uint32_t item_size);

#endif
