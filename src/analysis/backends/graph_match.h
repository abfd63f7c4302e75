/* Finds the ETRecord's node for each operator that a backend ran, where no map of debug handles can be
 * trusted. graph_match.c says how. */
#ifndef ETS_ANALYSIS_BACKENDS_GRAPH_MATCH_H
#define ETS_ANALYSIS_BACKENDS_GRAPH_MATCH_H

#include "analysis/backends/convention.h"
#include "analysis/backends/operator_family.h"

/* An operator of the graph as the backend's own passes left it. */
typedef struct ets_backend_op {
    ets_operator_family family;
    bool is_inserted; /* The backend added it. The caller sets this where it knows, and matching adds more. */

    /* Each of these is evidence that a backend may not have, and is then zero. */
    const char *node_name;   /* The name of its node in the graph that the backend was given. */
    const ets_shape *result; /* Of its first output. */
    /* For a fusion of many nodes, the family of one that every such pattern has. */
    const char *fused_around;
    /* For each tensor that goes in, weights aside, the earlier operator that made it, or ETS_NONE. */
    ets_indices producers;

    /* Set by matching: its node, or several in one module if it could be any of them. Empty if in doubt. */
    ets_nodes nodes;
} ets_backend_op;

typedef ETS_LIST(ets_backend_op) ets_backend_ops;

/* `ops` must be in the graph's order. Warns, and adds to `call->unexplained`, if they and the call's nodes
 * differ by more than a backend's passes explain. Does nothing without an ETRecord. */
void ets_match_graph(ets_arena *scratch, ets_delegate_call *call, ets_backend_ops ops);

/* Labels a site as `op` was matched, or else with its partition. Where one operator has several sites, only
 * one `does_the_work`, so that its FLOPs are counted once. */
void ets_label_by_match(const ets_delegate_call *call, ets_site *site, const ets_backend_op *op,
                        bool does_the_work);

/* For graph_match.c: takes back the matches that the operators' `producers` contradict, and counts them. */
size_t ets_check_dataflow(ets_arena *scratch, ets_backend_ops ops);

#endif
