/* The constants that a program and its .ptd files store. A weight is one stored copy: the exporter merges
 * equal tensors among the kernels' and among the delegates', but not between the two. */
#ifndef ETS_ANALYSIS_CHECK_WEIGHTS_H
#define ETS_ANALYSIS_CHECK_WEIGHTS_H

#include "analysis/labels/label.h"
#include "formats/program/data_file.h"
#include "formats/program/xnnpack.h"

typedef struct ets_weight {
    /* The model's name for it, or else its key, or else where it is used. No two are alike. */
    const char *name;
    bool is_named;          /* The name is the model's. */
    const char *dtype;      /* NULL if unknown. */
    const ets_shape *shape; /* As stored, so XNNPACK's filters are channels-last. NULL if unknown. */
    uint64_t bytes;
    ets_bytes data;      /* Empty if it is in a .ptd file that was not given. */
    const char *file;    /* The file that holds it; NULL if that was not given. */
    const char *backend; /* The delegate that reads it; NULL for a kernel, or if unknown. */
    bool has_key;        /* It is looked up by a key, and not found at an offset. */
    bool is_unused;      /* It is among the kernels' weights, but no instruction or output refers to it. */
    ets_label_union users;
    const ets_graph_tensor *source; /* The ETRecord's constant that it was made from, or NULL. */
    const char *same_as;            /* The name of an earlier weight that it repeats, or NULL. */
} ets_weight;

typedef ETS_LIST(ets_weight) ets_weights;

/* Set the first three members, and zero the rest. */
typedef struct ets_weight_finder {
    ets_arena *arena;
    const ets_program *program;
    ets_data_files data_files;
    ets_weights weights;
    ets_keys places; /* Numbered as `weights`: the address of the data, or the key of data that is absent. */
} ets_weight_finder;

/* These note the weights of one call or node. `label` is its label, which tells their names and modules. */
void ets_find_argument_weights(ets_weight_finder *finder, const ets_plan *plan, const ets_instruction *call,
                               const ets_label *label);
void ets_find_xnnpack_weights(ets_weight_finder *finder, const ets_xnn_node *node, const ets_label *label);

/* Adds what nothing was seen to use, marks the repeats, and gives all the weights in the order of first use.
 */
ets_weights ets_finish_weights(ets_weight_finder *finder);

/* The bytes of the program and its .ptd files. */
uint64_t ets_total_file_bytes(const ets_program *program, ets_data_files data_files);

#endif
