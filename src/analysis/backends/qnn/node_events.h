/* The events of QNN's single nodes, once qnn.c has matched their operators with the ETRecord's nodes. */
#ifndef ETS_ANALYSIS_BACKENDS_QNN_NODE_EVENTS_H
#define ETS_ANALYSIS_BACKENDS_QNN_NODE_EVENTS_H

#include "analysis/backends/graph_match.h"

typedef struct ets_qnn_event {
    ets_site *site;
    uint64_t id; /* QNN numbers operators as they are added to its graph. */
    const char *node_name;
    size_t op;     /* Its index among the call's operators. */
    bool is_fused; /* Its site has changed places with another's. */
} ets_qnn_event;

/* For each operator, the one that computed its first input, or ETS_NONE. With no graph, order has to do. */
uint32_t *ets_qnn_find_sources(ets_arena *scratch, ets_backend_ops ops, bool has_graph);

/* QNN's passes put a view on each side of a linear layer or a one-dimensional convolution, and give the first
 * the module and line of whatever came before it. This marks those as inserted. */
void ets_qnn_mark_added_views(ets_backend_ops ops, const uint32_t *sources);

/* QNN names a fused operator after its last node, so a convolution logs 0 and its activation has the cycles
 * of both. This gives them back. `events` has the one that does the work of each operator, already labelled.
 */
void ets_qnn_credit_fusions(ets_arena *arena, ets_backend_ops ops, const uint32_t *sources,
                            ets_qnn_event *const *events);

#endif
