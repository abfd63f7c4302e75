/* An exported graph, as an ETRecord holds it. */
#ifndef ETS_FORMATS_ETRECORD_GRAPH_H
#define ETS_FORMATS_ETRECORD_GRAPH_H

#include "formats/etrecord/formula.h"

typedef struct ets_frame {
    const char *file, *function;
    const char *text; /* The source line, trimmed; "" if the ETRecord has none. */
    uint32_t line;
} ets_frame;

/* Outermost frame first. Nodes with equal stack traces share one. */
typedef struct ets_stack {
    const char *text; /* As stored. */
    ETS_LIST(ets_frame) frames;
} ets_stack;

typedef struct ets_module_entry {
    const char *key, *path, *class_name;
    /* The path for people. Strict export names a module that is a global by where it was imported from, as in
     * G['__import_x'].rotate. This names it within the module that called it, as in layers.0.attn.rotate. */
    const char *readable_path;
} ets_module_entry;

/* Outermost module first; the root has the path "". Nodes with equal stacks share one. */
typedef ETS_LIST(ets_module_entry) ets_module_stack;

typedef struct ets_node ets_node;
typedef struct ets_graph ets_graph;

typedef struct ets_graph_tensor {
    const char *name;
    ets_shape shape; /* A dynamic size is its upper bound. With no bound it is the example's, or else -1. */
    const ets_node *producer; /* NULL for an input of the graph. */
    bool is_constant;         /* A parameter, buffer or constant. */
    bool is_parameter;
    bool is_mutated;            /* A buffer that the graph writes to: state that lasts from run to run. */
    const char *qualified_name; /* A constant's name in the model, such as "fc.weight"; otherwise NULL. */
} ets_graph_tensor;

/* An integer that a node computes as the method runs. */
typedef struct ets_graph_integer {
    const ets_formula *formula;
} ets_graph_integer;

typedef ETS_LIST(const ets_graph_tensor *) ets_graph_tensors;

/* A single tensor or number is a list of one. Bools, and scalar types (in ets_shape's numbering), are
 * numbers. Lists that hold symbolic numbers, and kinds that we have no use for, leave both lists empty. */
typedef struct ets_node_argument {
    const char *name;
    ets_graph_tensors tensors;
    ETS_LIST(double) numbers;
    const ets_graph_integer *integer; /* For a single symbolic integer; otherwise NULL. */
} ets_node_argument;

struct ets_node {
    const char *name;
    const char *target;  /* As stored. */
    const char *op_type; /* As the Inspector spells it: "aten.addmm.default". */
    /* The exporter wraps a custom operator that writes to its arguments in an `auto_functionalized` node.
     * `op_type` is then that operator's, and the tensors that it writes are in the last arguments. */
    bool is_wrapper;
    uint32_t handle;                 /* 0 if it has none. */
    bool has_handle;                 /* Tells instruction 0 from none, where handles are instructions. */
    const ets_stack *stack;          /* NULL if it has none. */
    const ets_module_stack *modules; /* Likewise. */
    ETS_LIST(ets_node_argument) arguments;
    ets_graph_tensors outputs;
    const ets_graph_integer *integer;      /* Its result, if that is a symbolic integer; otherwise NULL. */
    ETS_LIST(const ets_graph *) subgraphs; /* The branches of a cond, or what a delegate call lowered. */
    const char *backend;                   /* Of a delegate call in a lowered graph; otherwise NULL. */
};

typedef ETS_LIST(const ets_node *) ets_nodes;

/* What a graph's formulas refer to. A graph and its subgraphs share one. */
typedef struct ets_symbols {
    ets_keys names;                     /* Empty if every size is fixed. */
    ETS_LIST(const ets_shape *) shapes; /* If there are symbols, each distinct shape that a tensor has. */
} ets_symbols;

struct ets_graph {
    ets_nodes nodes; /* In order, without those of subgraphs. */
    ets_graph_tensors inputs, outputs;
    ets_graph_tensors user_inputs; /* Numbered as the method's inputs. One that is not a tensor is NULL. */
    const ets_symbols *symbols;
};

#endif
