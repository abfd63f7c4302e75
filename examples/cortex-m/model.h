/* The trained network's numbers, which train.py writes into model.c. */
#ifndef MODEL_H
#define MODEL_H

#include <stdint.h>

enum {
    IMAGE_SIDE = 12,
    SHAPE_COUNT = 4
};

typedef struct parameters {
    const int8_t *weights; /* By output channel, input channel, row and column. */
    const int32_t *biases;
    int32_t multiplier; /* From a sum to an output, as a fraction of 2^16. */
} parameters;

extern const parameters model_conv1, model_conv2, model_dense;

/* One image of each shape, and PyTorch's scores for each image. */
extern const int8_t model_images[SHAPE_COUNT * IMAGE_SIDE * IMAGE_SIDE];
extern const int8_t model_scores[SHAPE_COUNT * SHAPE_COUNT];

#endif
