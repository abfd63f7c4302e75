#include "layout.h"

#include <string.h>

#include "engine.h"

const uint8_t ets_row_major[ETS_MAX_TENSOR_RANK] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

bool ets_set_strides(int64_t *strides, const int64_t *sizes, const uint8_t *order, uint32_t rank) {
    uint32_t seen = 0;
    int64_t stride = 1;
    for (uint32_t i = rank; i-- > 0;) {
        uint8_t dimension = order[i];
        if (dimension >= rank || (seen >> dimension & 1) || sizes[dimension] < 0 ||
            sizes[dimension] > INT32_MAX || stride > INT32_MAX) {
            return false;
        }
        seen |= 1U << dimension;
        strides[dimension] = stride;
        stride *= sizes[dimension] ? sizes[dimension] : 1;
    }
    return true;
}

bool ets_has_strides(const ets_tensor_view *tensor, const int64_t *strides) {
    bool same = true;
    for (uint32_t i = 0; i < tensor->rank; i++) {
        same &= tensor->sizes[i] <= 1 || tensor->strides[i] == strides[i];
    }
    return same;
}

void ets_rearrange(const ets_module_value *value, const int64_t *strides, const uint8_t *order, char *copy) {
    const ets_tensor_view *tensor = &value->tensor;
    size_t element_size = ets_engine_element_size(tensor->scalar_type);
    int64_t position[ETS_MAX_TENSOR_RANK] = {0};
    int64_t from = 0;
    for (size_t to = 0; to < value->data_size; to += element_size) {
        memcpy(copy + to, (const char *)tensor->data + (size_t)from * element_size, element_size);
        for (uint32_t i = tensor->rank; i-- > 0;) {
            uint8_t dimension = order[i];
            from += strides[dimension];
            if (++position[dimension] < tensor->sizes[dimension]) {
                break;
            }
            from -= strides[dimension] * position[dimension];
            position[dimension] = 0;
        }
    }
}
