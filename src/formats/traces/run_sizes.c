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
    ets_trace *trace = decoder->growing;
    block->position = input.position <= INT32_MAX ? (int32_t)input.position : -1;
    block->sizes =
        ets_keys_add(decoder->trace_arena, &trace->size_keys, numbers.items, numbers.count * sizeof(int64_t));
    if (block->sizes == trace->sizes.count) {
        ETS_PUSH(decoder->trace_arena, trace->sizes,
                 sizes_in(decoder->trace_arena, &trace->size_keys.list.items[block->sizes]));
    }
}
