/* The tensors that a node of a graph reads. */
#ifndef ETS_ANALYSIS_LABELS_OPERANDS_H
#define ETS_ANALYSIS_LABELS_OPERANDS_H

#include "formats/etrecord/graph.h"

/* Those in all of its arguments, in order. */
static inline ets_graph_tensors ets_node_operands(ets_arena *arena, const ets_node *node) {
    ets_graph_tensors operands = {0};
    for (size_t i = 0; i < node->arguments.count; i++) {
        ETS_APPEND(arena, operands, node->arguments.items[i].tensors);
    }
    return operands;
}

#endif
