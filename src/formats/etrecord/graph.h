/* An exported graph, as an ETRecord holds it. */
#ifndef ETS_FORMATS_ETRECORD_GRAPH_H
#define ETS_FORMATS_ETRECORD_GRAPH_H

#include "base/keys.h"
#include "formats/scalar.h"

typedef struct ets_frame {
    const char *file, *function;
    const char *text; /* The source line, trimmed; "" if the record has none. */
    uint32_t line;
} ets_frame;

/* Outermost frame first. Nodes with equal stack traces share one. */
typedef struct ets_stack {
    const char *text; /* As stored. */
    ETS_LIST(ets_frame) frames;
} ets_stack;

typedef struct ets_module_entry {
    const char *key, *path, *class_name;
} ets_module_entry;

/* Outermost module first; the root has the path "". Nodes with equal stacks share one. */
typedef ETS_LIST(ets_module_entry) ets_module_stack;

typedef struct ets_node ets_node;
typedef struct ets_graph ets_graph;

typedef struct ets_graph_tensor {
    const char *name;
    ets_shape shape;
    const ets_node *producer; /* NULL for an input of the graph. */
    bool is_constant;         /* A parameter, buffer or constant. */
} ets_graph_tensor;

typedef ETS_LIST(const ets_graph_tensor *) ets_graph_tensors;

/* A single tensor or number is a list of one. Bools, and scalar types (in ets_shape's numbering), are
 * numbers. Symbolic numbers, and kinds that we have no use for, leave both lists empty. */
typedef struct ets_node_argument {
    const char *name;
    ets_graph_tensors tensors;
    ETS_LIST(double) numbers;
} ets_node_argument;

struct ets_node {
    const char *name;
    const char *target;              /* As stored. */
    const char *op_type;             /* As the Inspector spells it: "aten.addmm.default". */
    uint32_t handle;                 /* 0 if it has none. */
    bool has_handle;                 /* Tells instruction 0 from none, where handles are instructions. */
    const ets_stack *stack;          /* NULL if it has none. */
    const ets_module_stack *modules; /* Likewise. */
    ETS_LIST(ets_node_argument) arguments;
    ets_graph_tensors outputs;
    ETS_LIST(const ets_graph *) subgraphs; /* The branches of a cond, or what a delegate call lowered. */
    const char *backend;                   /* Of a delegate call in a lowered graph; otherwise NULL. */
};

typedef ETS_LIST(const ets_node *) ets_nodes;

struct ets_graph {
    ets_nodes nodes; /* In order, without those of subgraphs. */
    ets_graph_tensors inputs, outputs;
};

#endif
