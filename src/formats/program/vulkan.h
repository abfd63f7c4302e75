/* The graph inside a Vulkan delegate's payload: its operators in order, and the tensors between them. */
#ifndef ETS_FORMATS_PROGRAM_VULKAN_H
#define ETS_FORMATS_PROGRAM_VULKAN_H

#include "formats/scalar.h"
#include "formats/source.h"

/* A shader's event describes its operator's arguments in the same terms. */
typedef struct ets_vulkan_argument {
    bool is_tensor;
    ets_shape shape;    /* Of a tensor, at its upper bound. Its type is not read. */
    ets_indices values; /* The id of a tensor's value, or those of a list's items. */
} ets_vulkan_argument;

typedef struct ets_vulkan_operator {
    const char *name; /* Such as "aten.add.Tensor" or "et_vk.conv_with_clamp.default". */
    int64_t node_id;  /* Its key in the ETRecord's delegate map; -1 if it is not known. */
    /* Its tensors and lists of values, with its result last. Other kinds of argument are left out. */
    ETS_LIST(ets_vulkan_argument) arguments;
    const ets_shape *result; /* Of its first output; NULL if that is not known to be a tensor. */
} ets_vulkan_operator;

typedef ETS_LIST(ets_vulkan_operator) ets_vulkan_operators;

ets_status ets_read_vulkan(const ets_source *source, ets_vulkan_operators *operators);

#endif
