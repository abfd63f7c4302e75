/* A graph's tensors, with who reads each. Quantising and dequantising are seen through. */
#ifndef ETS_ANALYSIS_LABELS_DATAFLOW_H
#define ETS_ANALYSIS_LABELS_DATAFLOW_H

#include "formats/etrecord/graph.h"

typedef struct ets_quantization {
    double scale; /* 0 if it is not known, or is not one number for the whole tensor. */
    double zero_point;
} ets_quantization;

typedef struct ets_flow_tensor {
    const ets_graph_tensor *tensor;
    uint32_t origin; /* The tensor that this is a quantised or dequantised form of; or itself. */
    /* Of an origin: the one that it is a view of, with the same elements in another shape; or itself. */
    uint32_t viewed;
    ets_quantization quantization;
    /* Of an origin, in all its forms. */
    ets_nodes readers;
    bool is_output;
} ets_flow_tensor;

typedef struct ets_dataflow {
    ets_nodes nodes; /* Those that compute, in order, with those of subgraphs. */
    ETS_LIST(ets_flow_tensor) tensors;
    ets_keys numbers;   /* Of `tensors`, by address. */
    ets_indices inputs; /* The tensors that the caller gives. */
} ets_dataflow;

ets_dataflow *ets_trace_dataflow(ets_arena *arena, const ets_graph *graph);

/* NULL if the tensor is not in the graph. */
const ets_flow_tensor *ets_flow_find(const ets_dataflow *flow, const ets_graph_tensor *tensor);

/* ETS_NONE if the tensor is not in the graph. */
uint32_t ets_flow_origin(const ets_dataflow *flow, const ets_graph_tensor *tensor);

/* Those of `nodes` from which the origin is computed with no other node between, in the order given. */
ets_nodes ets_flow_ancestors(ets_arena *arena, const ets_dataflow *flow, uint32_t origin, ets_nodes nodes);

#endif
