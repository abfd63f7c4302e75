/* A method's exported graph, with what is known of each node: where it runs, how long it takes, and how wrong
 * its values are.
 *
 * A kernel or a delegate's event may do the work of several nodes. Its time then goes to the one that does
 * the most arithmetic, such as the convolution of a convolution and its ReLU, and the others have none. Nodes
 * that the ETRecord cannot tell apart, because they have one handle and one operator, share it equally. */
#ifndef ETS_ANALYSIS_GRAPH_ANNOTATED_H
#define ETS_ANALYSIS_GRAPH_ANNOTATED_H

#include "analysis/explain/explain.h"
#include "analysis/report/report.h"
#include "analysis/tensors/tensors.h"

typedef struct ets_annotated_node {
    const ets_node *node;
    ets_label label; /* Its own module, source line and work. */
    /* A delegate's id, "kernel", "several", or NULL if no instruction is known to run it. */
    const char *backend;
    bool has_kernel_call; /* The program has a kernel call with its handle, operator and shape. */
    int32_t instruction;  /* -1 if there is none, or more than one. */
    const char *event;    /* The name of what was timed for it, or NULL. */
    double time;          /* Typical, in the graph's unit. NaN if none is its own. */
    size_t sharers;       /* How many nodes that time was divided among. */
    uint32_t timed_with;  /* The node that has its time, or ETS_NONE. */
    double snr;           /* Of its output against the baseline's, in dB; NaN if they were not compared. */
    const char *fault;    /* "failed", "NaN", "infinite" or "differs"; or NULL. */
} ets_annotated_node;

typedef struct ets_annotated_graph {
    const char *title;
    ets_method method;
    const ets_report_table *table; /* By module. NULL for a method that did not run. */
    /* The nodes' times are in the run's unit, unless an accelerator did most of the work and counted it in
     * its own. */
    ets_unit unit;
    double total, unplaced; /* All the time in that unit, and how much of it is at no node. */
    ets_keys addresses;
    ETS_LIST(ets_annotated_node) nodes; /* Numbered as `addresses`. A subgraph's come before their owner. */
} ets_annotated_graph;

typedef ETS_LIST(ets_annotated_graph) ets_annotated_graphs;

/* The method must have a graph. `table` may be NULL. */
ets_annotated_graph ets_annotate_graph(ets_arena *arena, ets_method method, const ets_report_table *table);

/* These mark whichever of the nodes are in `graph`. `values` are those of `tensors->shown_run`. */
void ets_mark_values(ets_annotated_graph *graph, const ets_tensors *tensors, ets_run_values values);
void ets_mark_failures(ets_annotated_graph *graph, const ets_explanation *explanation);

#endif
