#include "runner/made_up.h"

#include <string.h>

#include "runner/index_limit.h"

/* Real numbers lie in [0.25, 1), where logarithms, roots and division are all safe. 8-bit integers are
 * taken for quantised data, and masks are true. Wider integers are taken for indices. */
static void make_up_element(void *element, int type, uint32_t random, uint32_t index_limit) {
    uint32_t single = 0x3e800000 + (random >> 8); /* Two binades of a float, from 0.25. */
    uint16_t narrow = (uint16_t)(type == ETS_FLOAT16 ? 0x3400 + (random >> 21) : single >> 16);
    uint8_t byte = type == ETS_BOOL ? 1 : (uint8_t)(random >> 24);
    float real = 0;
    memcpy(&real, &single, sizeof real);
    double wide = real;
    uint64_t wide_index = (uint64_t)random * index_limit >> 32;
    uint32_t index = (uint32_t)wide_index;
    const void *sources[] = {
        [ETS_UINT8] = &byte,       [ETS_INT8] = &byte,      [ETS_INT32] = &index,
        [ETS_INT64] = &wide_index, [ETS_FLOAT16] = &narrow, [ETS_FLOAT32] = &real,
        [ETS_FLOAT64] = &wide,     [ETS_BOOL] = &byte,      [ETS_BFLOAT16] = &narrow,
    };
    if ((size_t)type < ETS_COUNT(sources) && sources[type]) {
        memcpy(element, sources[type], ets_scalar_size(type));
    }
}

void *runner_make_up_tensor(ets_arena *arena, const ets_plan *plan, size_t input) {
    const ets_plan_value *value = &plan->values.items[plan->inputs.items[input]];
    int type = value->shape.type;
    uint32_t index_limit = type == ETS_INT32 || type == ETS_INT64 ? runner_index_limit(plan, value) : 1;
    size_t size = (size_t)ETS_MAX(ets_shape_bytes(&value->shape), 0);
    char *data = ets_allocate(arena, size, 1);
    uint64_t seed = input;
    for (size_t at = 0; at < size; at += ets_scalar_size(type)) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        make_up_element(data + at, type, (uint32_t)(seed >> 32), index_limit);
    }
    return data;
}
