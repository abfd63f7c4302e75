/* The sizes of a run's inputs, and its position. layout.h gives the encoding. */
#include "record/attached.h"
#include "record/state.h"

typedef struct number_writer {
    uint8_t *bytes; /* NULL to count only. */
    size_t size;
} number_writer;

/* LEB128: seven bits to a byte, lowest first, with the top bit set in all but the last. */
static void put_number(number_writer *writer, uint64_t number) {
    do {
        if (writer->bytes != NULL) {
            writer->bytes[writer->size] = (uint8_t)((number & 0x7f) | (number > 0x7f ? 0x80 : 0));
        }
        writer->size++;
        number >>= 7;
    } while (number != 0);
}

static bool same_sizes(const int64_t *a, const int64_t *b, int32_t rank) {
    int32_t i = 0;
    while (i < rank && a[i] == b[i]) {
        i++;
    }
    return i == rank;
}

static bool all_ones(const int64_t *sizes, int32_t rank) {
    int32_t i = 0;
    while (i < rank && sizes[i] == 1) {
        i++;
    }
    return i == rank;
}

static void put_inputs(number_writer *writer, ets_input_sizes_fn sizes_of, const void *inputs, size_t count) {
    int64_t both[2][ETS_MAX_INPUT_RANK];
    int32_t last_rank = ETS_NOT_A_TENSOR;
    for (size_t i = 0; i < count; i++) {
        int64_t *sizes = both[i % 2];
        int32_t rank = sizes_of(inputs, i, sizes);
        if (rank < 0) {
            put_number(writer, ETS_INPUT_OTHER);
        } else if (rank == last_rank && same_sizes(both[0], both[1], rank)) {
            put_number(writer, ETS_INPUT_SAME);
        } else if (all_ones(sizes, rank)) {
            put_number(writer, ETS_INPUT_ONES + (uint32_t)rank);
        } else {
            put_number(writer, ETS_INPUT_TENSOR + (uint32_t)rank);
            for (int32_t dimension = 0; dimension < rank; dimension++) {
                put_number(writer, (uint64_t)sizes[dimension]);
            }
        }
        last_rank = rank;
    }
}

void ets_run_set_inputs_from(ets_recorder *recorder, ets_input_sizes_fn sizes_of, const void *inputs,
                             size_t count, int64_t position) {
    ets_state *state = ets_state_of(recorder);
    if (!ets_takes_event(state)) {
        return;
    }
    uint64_t stored_position = position < 0 ? 0 : (uint64_t)position + 1;
    number_writer counter = {NULL, sizeof(ets_word)};
    put_number(&counter, stored_position);
    size_t size_without_inputs = counter.size;
    put_inputs(&counter, sizes_of, inputs, count);
    if (counter.size > ets_largest_record(state)) {
        state->header->lost_names++;
        counter.size = size_without_inputs;
        count = 0;
    }
    size_t size = ETS_ALIGN_8(counter.size);
    number_writer writer = {ets_reserve(state, ETS_KIND_INPUTS, size), sizeof(ets_word)};
    if (writer.bytes != NULL) {
        ets_clear_words(writer.bytes + writer.size, size - writer.size);
        put_number(&writer, stored_position);
        put_inputs(&writer, sizes_of, inputs, count);
        ets_commit(state, size, 0);
    }
}

static int32_t sizes_in_array(const void *inputs, size_t index, int64_t *sizes) {
    const ets_input_sizes *input = (const ets_input_sizes *)inputs + index;
    if (input->rank < 0 || input->rank > ETS_MAX_INPUT_RANK) {
        return ETS_NOT_A_TENSOR;
    }
    ets_copy_words(sizes, input->sizes, (size_t)input->rank * sizeof *sizes);
    return input->rank;
}

void ets_run_set_inputs(ets_recorder *recorder, const ets_input_sizes *inputs, size_t count,
                        int64_t position) {
    ets_run_set_inputs_from(recorder, sizes_in_array, inputs, count, position);
}
