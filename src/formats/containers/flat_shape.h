/* A tensor's shape, which ETDumps, programs and bundles all store in nearly the same way. */
#ifndef ETS_FORMATS_CONTAINERS_FLAT_SHAPE_H
#define ETS_FORMATS_CONTAINERS_FLAT_SHAPE_H

#include "formats/containers/flatbuffer.h"
#include "formats/scalar.h"

/* Reads a type, and sizes that are each of `item_size` bytes. A shape that no tensor can have is a fault, and
 * reads as a scalar's. */
ets_shape ets_flat_typed_shape(ets_arena *arena, ets_flat_table tensor, uint32_t type_slot,
                               uint32_t sizes_slot, uint32_t item_size);

/* The same for the usual table, whose type is in slot 0. */
static inline ets_shape ets_flat_shape(ets_arena *arena, ets_flat_table tensor, uint32_t sizes_slot,
                                       uint32_t item_size) {
    return ets_flat_typed_shape(arena, tensor, 0, sizes_slot, item_size);
}

#endif
