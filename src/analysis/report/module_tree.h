/* The tree of modules. It is built from the nodes' stacks, since a path need not begin with its parent's. */
#ifndef ETS_ANALYSIS_REPORT_MODULE_TREE_H
#define ETS_ANALYSIS_REPORT_MODULE_TREE_H

#include "analysis/report/report.h"

typedef struct ets_tree_module {
    uint32_t parent; /* ETS_NONE for the root, which is module 0. Parents come before their children. */
    uint32_t depth;
    const char *path, *name, *class_name;
    uint32_t instances;
    uint32_t row; /* ETS_NONE until the module has time of its own. */
} ets_tree_module;

/* Start one zeroed, with `arena` and the options. */
typedef struct ets_module_tree {
    ets_arena *arena;
    bool fold;
    uint32_t depth_limit;
    ETS_LIST(ets_tree_module) modules;
    ets_keys children; /* Numbered as `modules`. */
    ets_keys instances;
    ets_keys stacks;
    ets_indices stack_modules; /* Numbered as `stacks`. */
    /* The latest answer of ets_tree_module_of, since all the events of a delegate call may share a long list.
     */
    const ets_module_stack **latest_list;
    uint32_t latest_module;
} ets_module_tree;

/* The module at the end of one stack. */
uint32_t ets_tree_module_of_stack(ets_module_tree *tree, const ets_module_stack *stack);

/* The innermost module that holds all of a label's, or the root if it has none. */
uint32_t ets_tree_module_of(ets_module_tree *tree, const ets_label *label);

/* A child of `parent` for time that cannot be placed in a real module. */
uint32_t ets_tree_remainder(ets_module_tree *tree, uint32_t parent, const char *name);

/* Fills the table's tree from its rows, keeping the `top` largest branches, or all of them for 0. */
void ets_grow_branches(const ets_module_tree *tree, ets_report_table *table, size_t top);

#endif
