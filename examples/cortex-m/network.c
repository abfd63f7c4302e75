#include "network.h"

#include "board.h"

enum {
    KERNEL_SIDE = 3,
    LARGEST_OUTPUT = 6 * 10 * 10
};

typedef struct layer {
    const char *name;
    void (*run)(const struct layer *self, const parameters *with, const int8_t *in, int8_t *out);
    const parameters *parameters;
    int in_channels, in_side, out_channels;
    int32_t lowest; /* 0 makes it a ReLU. */
} layer;

static int8_t requantise(int32_t sum, int32_t multiplier, int32_t lowest) {
    int32_t value = (int32_t)(((int64_t)sum * multiplier + (1 << 15)) >> 16);
    return (int8_t)(value < lowest ? lowest : value > INT8_MAX ? INT8_MAX : value);
}

static int32_t weigh_patch(const layer *self, const int8_t *weights, const int8_t *patch) {
    int32_t sum = 0;
    for (int channel = 0; channel < self->in_channels; channel++) {
        for (int y = 0; y < KERNEL_SIDE; y++) {
            for (int x = 0; x < KERNEL_SIDE; x++) {
                sum += *weights++ * patch[(channel * self->in_side + y) * self->in_side + x];
            }
        }
    }
    return sum;
}

static void convolve(const layer *self, const parameters *with, const int8_t *in, int8_t *out) {
    int side = self->in_side - KERNEL_SIDE + 1;
    for (int channel = 0; channel < self->out_channels; channel++) {
        const int8_t *weights = with->weights + channel * self->in_channels * KERNEL_SIDE * KERNEL_SIDE;
        for (int y = 0; y < side; y++) {
            for (int x = 0; x < side; x++) {
                int32_t sum = with->biases[channel] + weigh_patch(self, weights, in + y * self->in_side + x);
                *out++ = requantise(sum, with->multiplier, self->lowest);
            }
        }
    }
}

static int8_t larger(int8_t a, int8_t b) {
    return (int8_t)(a > b ? a : b);
}

static void max_pool(const layer *self, const parameters *with, const int8_t *in, int8_t *out) {
    (void)with;
    int side = self->in_side;
    for (int row = 0; row < self->in_channels * side; row += 2) {
        for (const int8_t *at = in + row * side; at < in + (row + 1) * side; at += 2) {
            *out++ = larger(larger(at[0], at[1]), larger(at[side], at[side + 1]));
        }
    }
}

static const layer layers[LAYER_COUNT] = {
    {"conv1", convolve, &model_conv1, 1, IMAGE_SIDE, 6, 0},
    {"pool", max_pool, NULL, 6, 10, 6, 0},
    {"conv2", convolve, &model_conv2, 6, 5, 8, 0},
    {"dense", convolve, &model_dense, 8, 3, SHAPE_COUNT, INT8_MIN},
};

void network_init(network *net, ets_recorder *recorder) {
    net->recorder = recorder;
    net->method = ets_name_add(recorder, "classify");
    for (int i = 0; i < LAYER_COUNT; i++) {
        net->layer_names[i] = ets_name_add(recorder, layers[i].name);
        net->layer_parameters[i] = layers[i].parameters;
    }
}

static const int8_t *infer(const network *net, const int8_t *values) {
    static int8_t outputs[2][LARGEST_OUTPUT];
    ets_run_begin(net->recorder, ETS_NO_NAME, net->method, 0);
    for (int i = 0; i < LAYER_COUNT; i++) {
        ets_span span = ets_span_begin(net->recorder, net->layer_names[i], 0, i);
        layers[i].run(&layers[i], net->layer_parameters[i], values, outputs[i % 2]);
        ets_span_end(net->recorder, span);
        values = outputs[i % 2];
    }
    ets_run_end(net->recorder);
    return values;
}

bool network_classify(const network *net, int image) {
    static const char *const answers[SHAPE_COUNT] = {"It is a square.\n", "It is a plus.\n",
                                                     "It is a cross.\n", "It is a bar.\n"};
    const int8_t *scores = infer(net, &model_images[image * IMAGE_SIDE * IMAGE_SIDE]);
    int best = 0;
    bool as_expected = true;
    for (int i = 0; i < SHAPE_COUNT; i++) {
        best = scores[i] > scores[best] ? i : best;
        as_expected = as_expected && scores[i] == model_scores[image * SHAPE_COUNT + i];
    }
    board_print(as_expected ? answers[best] : "The scores differ from PyTorch's.\n");
    return as_expected;
}
