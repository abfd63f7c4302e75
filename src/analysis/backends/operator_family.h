/* What operators have in common however a backend spells or fuses them. */
#ifndef ETS_ANALYSIS_BACKENDS_OPERATOR_FAMILY_H
#define ETS_ANALYSIS_BACKENDS_OPERATOR_FAMILY_H

#include "analysis/labels/label.h"

typedef enum ets_operator_class {
    ETS_CLASS_OTHER,
    ETS_CLASS_PRODUCT, /* A convolution or a matrix product. */
    ETS_CLASS_POOLING,
    ETS_CLASS_SOFTMAX,
    ETS_CLASS_ACTIVATION,
    ETS_CLASS_ARITHMETIC, /* Any other function of single elements. */
    ETS_CLASS_PLUMBING,   /* It only moves or converts data, so a backend may add or drop it. */
} ets_operator_class;

/* Operators of one family are those that a backend's passes turn into one another, as addmm into linear. */
typedef struct ets_operator_family {
    const char *name;
    ets_operator_class class;
} ets_operator_family;

/* `name` is spelled as in an ETRecord, "aten.addmm.default", or is the bare "addmm". */
ets_operator_family ets_family_of(ets_arena *arena, const char *name);

/* Whether the free text that a backend gave an event says that it did work which none of the nodes could have
 * become, as "conv_3" does of a lone ReLU. False when in doubt. */
bool ets_name_contradicts(ets_arena *arena, const char *name, ets_nodes nodes);

#endif
