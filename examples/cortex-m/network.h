/* A small int8 network that tells four shapes apart, with a span for each layer. */
#ifndef NETWORK_H
#define NETWORK_H

#include "etscope_record.h"

#include "model.h"

enum {
    LAYER_COUNT = 4
};

typedef struct network {
    ets_recorder *recorder;
    ets_name method;
    ets_name layer_names[LAYER_COUNT];
    const parameters *layer_parameters[LAYER_COUNT];
} network;

void network_init(network *net, ets_recorder *recorder);

/* Classifies one of the model's images and prints the answer. False if the scores are not PyTorch's. */
bool network_classify(const network *net, int image);

#endif
