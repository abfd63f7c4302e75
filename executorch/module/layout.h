/* How a tensor's elements lie in memory. An order lists its dimensions, outermost first. */
#ifndef ETS_MODULE_LAYOUT_H
#define ETS_MODULE_LAYOUT_H

#include <etscope/module.h>

extern const uint8_t ets_row_major[ETS_MAX_TENSOR_RANK];

/* Sets strides for dimensions that lie in `order`. False if that is no permutation, or they overflow. */
bool ets_set_strides(int64_t *strides, const int64_t *sizes, const uint8_t *order, uint32_t rank);

/* Whether `strides` would put every element where the tensor's own do. */
bool ets_has_strides(const ets_tensor_view *tensor, const int64_t *strides);

/* Copies the value's elements, which lie at `strides`, to `copy` in `order`. */
void ets_rearrange(const ets_module_value *value, const int64_t *strides, const uint8_t *order, char *copy);

#endif
