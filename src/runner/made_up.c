#include "runner/made_up.h"

#include <string.h>

#include "runner/index_limit.h"
#include "runner/mask.h"
#include "runner/plan.h"

/* Whole numbers are drawn from `least` up to but not including `least + count`. */
typedef struct range {
    uint32_t least, count;
} range;

/* Real numbers lie in [0.25, 1), where logarithms, roots and division are all safe. */
static void make_up_element(void *element, int type, uint32_t random, range whole) {
    uint32_t single = 0x3e800000 + (random >> 8); /* Two binades of a float, from 0.25. */
    uint16_t narrow = (uint16_t)(type == ETS_FLOAT16 ? 0x3400 + (random >> 21) : single >> 16);
    float real = 0;
    memcpy(&real, &single, sizeof real);
    double wide = real;
    uint64_t wide_index = whole.least + ((uint64_t)random * whole.count >> 32);
    uint32_t index = (uint32_t)wide_index;
    uint8_t byte = (uint8_t)index;
    const void *sources[] = {
        [ETS_UINT8] = &byte,       [ETS_INT8] = &byte,      [ETS_INT32] = &index,
        [ETS_INT64] = &wide_index, [ETS_FLOAT16] = &narrow, [ETS_FLOAT32] = &real,
        [ETS_FLOAT64] = &wide,     [ETS_BOOL] = &byte,      [ETS_BFLOAT16] = &narrow,
    };
    if ((size_t)type < ETS_COUNT(sources) && sources[type]) {
        memcpy(element, sources[type], ets_scalar_size(type));
    }
}

uint32_t runner_next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 32);
}

static void *make_up(ets_arena *arena, int type, size_t count, uint64_t seed, range whole) {
    size_t width = ets_scalar_size(type);
    char *data = ets_allocate(arena, count * width, 1);
    for (size_t i = 0; i < count && width > 0; i++) {
        make_up_element(data + i * width, type, runner_next_random(&seed), whole);
    }
    return data;
}

/* 8-bit integers are taken for quantised data. Wider ones are indices unless they are a mask. */
static range valid_range(const ets_plan *plan, const ets_plan_value *input) {
    int type = input->shape.type;
    if (type != ETS_INT32 && type != ETS_INT64 && type != ETS_BOOL) {
        return (range){0, UINT8_MAX + 1};
    }
    if (type != ETS_BOOL && runner_is_divisor(plan, input)) {
        return (range){1, 1};
    }
    uint32_t limit = type == ETS_BOOL ? 1 : runner_index_limit(plan, input);
    if (limit == 1 && runner_is_keep_mask(plan, input)) {
        return (range){1, 1};
    }
    return (range){0, limit};
}

void *runner_make_up_tensor(ets_arena *arena, const ets_plan *plan, size_t input) {
    const ets_plan_value *value = runner_input(plan, input);
    size_t count = ets_shape_bytes(&value->shape) > 0 ? (size_t)ets_shape_elements(&value->shape) : 0;
    return make_up(arena, value->shape.type, count, input, valid_range(plan, value));
}

void *runner_make_up_indices(ets_arena *arena, int type, size_t count, uint32_t limit) {
    return make_up(arena, type, count, 0, (range){0, limit});
}
