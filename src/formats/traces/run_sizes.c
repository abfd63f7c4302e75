#include "formats/traces/run_sizes.h"

/* The sizes point into the key, which holds each input's rank and then its sizes. */
static ets_run_sizes sizes_in(ets_arena *arena, const ets_key *key) {
    ets_run_sizes sizes = {0};
    const int64_t *numbers = (const int64_t *)(const void *)key->text;
    for (size_t at = 0; at < key->size / sizeof *numbers; at += 1 + ETS_LAST(sizes).rank) {
        bool is_tensor = numbers[at] != ETS_NOT_A_TENSOR;
        ETS_PUSH(arena, sizes,
                 is_tensor ? (ets_shape){numbers + at + 1, (uint32_t)numbers[at]} : (ets_shape){0});
    }
    return sizes;
}

uint32_t ets_number_run_sizes(ets_arena *arena, ets_trace *trace, const void *key, size_t size) {
    uint32_t number = ets_keys_add(arena, &trace->size_keys, key, size);
    if (number == trace->sizes.count) {
        ETS_PUSH(arena, trace->sizes, sizes_in(arena, &trace->size_keys.list.items[number]));
    }
    return number;
}

void ets_index_run_sizes(ets_block_decoder *decoder, ets_block *block, const ets_record *record) {
    ETS_LIST(int64_t) numbers = {0};
    ETS_RESERVE(decoder->details, numbers, 16);
    ets_input_cursor input;
    ets_input_cursor_init(&input, record);
    for (size_t count = 0; count < ETS_MAX_RUN_INPUTS && ets_input_cursor_next(&input); count++) {
        ETS_PUSH(decoder->details, numbers, input.rank);
        for (int32_t i = 0; i < input.rank; i++) {
            ETS_PUSH(decoder->details, numbers, input.sizes[i]);
        }
    }
    block->position = input.position <= INT32_MAX ? (int32_t)input.position : -1;
    block->sizes = ets_number_run_sizes(decoder->trace_arena, decoder->growing, numbers.items,
                                        numbers.count * sizeof(int64_t));
}
