#include "formats/containers/flat_shape.h"

ets_shape ets_flat_typed_shape(ets_arena *arena, ets_flat_table tensor, uint32_t type_slot,
                               uint32_t sizes_slot, uint32_t item_size) {
    uint8_t type = ets_flat_u8(tensor, type_slot);
    ets_shape scalar = {.type = (int16_t)(ets_scalar_size(type) ? type : ETS_NO_TYPE)};
    ets_flat_vector stored = ets_flat_scalars(tensor, sizes_slot, item_size);
    if (stored.count > ETS_MAX_RANK) {
        ets_flat_fail(tensor.buffer, ETS_OVER_LIMIT, tensor.position,
                      "a tensor has %u dimensions, and the most is %d", stored.count, ETS_MAX_RANK);
        return scalar;
    }
    int64_t *sizes = ETS_NEW(arena, int64_t, stored.count);
    for (uint32_t i = 0; i < stored.count; i++) {
        sizes[i] = ets_flat_signed_at(stored, i);
    }
    ets_shape shape = {.sizes = sizes, .rank = stored.count, .type = scalar.type};
    if (ets_shape_bytes(&shape) < 0) {
        ets_flat_fail(tensor.buffer, ETS_DAMAGED, tensor.position, "a tensor has impossible sizes");
        return scalar;
    }
    return shape;
}
