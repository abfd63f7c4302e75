/* The sizes of a graph's tensors in one run, worked out from those of its inputs. It knows the operators that
 * delegates commonly take. What comes from any other has unknown sizes, unless it was exported as static. */
#ifndef ETS_ANALYSIS_EXPLAIN_SHAPE_INFERENCE_H
#define ETS_ANALYSIS_EXPLAIN_SHAPE_INFERENCE_H

#include "formats/etrecord/graph.h"

/* A node that cannot take the sizes that reach it. */
typedef struct ets_shape_conflict {
    const ets_node *node;
    const char *reason; /* "[1, 16] and [1, 15], which differ in dimension 1: 16 and 15" */
} ets_shape_conflict;

typedef struct ets_inferred_shapes {
    ets_keys tensors;                       /* By address. */
    ETS_LIST(ets_shape) shapes;             /* Numbered as `tensors`. */
    ETS_LIST(ets_shape_conflict) conflicts; /* In the graph's order. */
} ets_inferred_shapes;

/* `inputs` are the method's, in order. One that is not a tensor has NULL for its sizes. */
const ets_inferred_shapes *ets_infer_shapes(ets_arena *arena, const ets_graph *graph, const ets_shape *inputs,
                                            size_t count);

/* NULL if it is unknown. */
const ets_shape *ets_inferred_shape(const ets_inferred_shapes *shapes, const ets_graph_tensor *tensor);

#endif
