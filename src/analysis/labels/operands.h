/* The tensors that a node of a graph reads. */
#ifndef ETS_ANALYSIS_LABELS_OPERANDS_H
#define ETS_ANALYSIS_LABELS_OPERANDS_H

#include "analysis/labels/label.h"

/* Those in all of its arguments, in order. */
static inline ets_graph_tensors ets_node_operands(ets_arena *arena, const ets_node *node) {
    ets_graph_tensors operands = {0};
    for (size_t i = 0; i < node->arguments.count; i++) {
        ETS_APPEND(arena, operands, node->arguments.items[i].tensors);
    }
    return operands;
}

/* The first of those, or NULL. Only the first few arguments are searched, so that this is cheap for any file.
 */
static inline const ets_graph_tensor *ets_first_input(const ets_node *node) {
    const size_t most_arguments = 16;
    for (size_t i = 0; i < ETS_MIN(node->arguments.count, most_arguments); i++) {
        if (node->arguments.items[i].tensors.count > 0) {
            return node->arguments.items[i].tensors.items[0];
        }
    }
    return NULL;
}

/* The node that computed a node's first input, looking past any that only quantize or dequantize it. NULL if
 * that input is a weight or an input of the graph. */
static inline const ets_node *ets_source_node(const ets_node *node) {
    const int most_conversions = 32;
    for (int i = 0; i < most_conversions; i++) {
        const ets_graph_tensor *input = ets_first_input(node);
        node = input ? input->producer : NULL;
        if (!node || !ets_node_is_quantization(node)) {
            return node;
        }
    }
    return NULL;
}

#endif
