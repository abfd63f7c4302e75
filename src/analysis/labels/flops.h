/* Floating-point work of matrix products, convolutions and attention: two for each multiply-add. */
#ifndef ETS_ANALYSIS_LABELS_FLOPS_H
#define ETS_ANALYSIS_LABELS_FLOPS_H

#include "formats/scalar.h"

/* The name to give for a convolution whose `transposed` argument is set. */
#define ETS_TRANSPOSED_CONVOLUTION "conv_transpose"

/* `name` is an operator as a program or an ETRecord spells it. 0 if it is of another kind, or its shapes are
 * dynamic or do not suit it. */
double ets_count_flops(const char *name, const ets_shape *inputs, size_t input_count,
                       const ets_shape *output);

#endif
