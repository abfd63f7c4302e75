#include "analysis/report/module_tree.h"

#include <string.h>

#include "analysis/labels/describe.h"

/* Deeper entries count as their ancestor, since a path grows with its depth. */
enum {
    DEEPEST = 64
};

static uint32_t find_child(ets_module_tree *tree, uint32_t parent, const char *name, const char *class_name) {
    uint32_t index =
        ets_keys_add_text(tree->arena, &tree->children, ets_format(tree->arena, "%u %s", parent, name));
    if (index == tree->modules.count) {
        ets_tree_module added = {parent, 0, "", name, class_name, .row = ETS_NONE};
        if (parent != ETS_NONE) {
            added.depth = tree->modules.items[parent].depth + 1;
            added.path =
                parent ? ets_format(tree->arena, "%s.%s", tree->modules.items[parent].path, name) : name;
        }
        ETS_PUSH(tree->arena, tree->modules, added);
    }
    ets_tree_module *module = &tree->modules.items[index];
    module->class_name = module->class_name ? module->class_name : class_name;
    return index;
}

static uint32_t find_root(ets_module_tree *tree, const char *class_name) {
    return find_child(tree, ETS_NONE, "(root)", class_name);
}

uint32_t ets_tree_remainder(ets_module_tree *tree, uint32_t parent, const char *name) {
    find_root(tree, NULL);
    bool is_too_deep = tree->depth_limit && tree->modules.items[parent].depth >= tree->depth_limit;
    return is_too_deep ? parent : find_child(tree, parent, name, NULL);
}

static const char *name_within(const char *path, const char *parent_path) {
    size_t length = strlen(parent_path);
    if (ets_starts_with(path, parent_path) && path[length] == '.') {
        return path + length + 1;
    }
    /* Strict export names a global by where it was imported from: G['__import_x'].name. */
    const char *subscript_end = strstr(path, "'].");
    return ets_starts_with(path, "G['") && subscript_end ? subscript_end + strlen("'].") : path;
}

static uint32_t walk(ets_module_tree *tree, const ets_module_stack *stack) {
    uint32_t module = find_root(tree, *stack->items[0].path ? NULL : stack->items[0].class_name);
    uint32_t depth_limit = tree->depth_limit ? ETS_MIN(tree->depth_limit, DEEPEST) : DEEPEST;
    uint32_t instance = ETS_NONE;
    const char *parent_path = "";
    for (size_t i = 0; i < stack->count && tree->modules.items[module].depth < depth_limit; i++) {
        const ets_module_entry *entry = &stack->items[i];
        if (!*entry->path || strcmp(entry->path, parent_path) == 0) {
            continue;
        }
        const char *name = name_within(entry->path, parent_path);
        module = find_child(tree, module, tree->fold ? ets_fold_numbers(tree->arena, name) : name,
                            entry->class_name);
        size_t known = tree->instances.list.count;
        instance = ets_keys_add_text(tree->arena, &tree->instances,
                                     ets_format(tree->arena, "%u %s", instance, name));
        tree->modules.items[module].instances += instance == known;
        parent_path = entry->path;
    }
    return module;
}

uint32_t ets_tree_module_of_stack(ets_module_tree *tree, const ets_module_stack *stack) {
    uint32_t index = ets_keys_add_address(tree->arena, &tree->stacks, stack);
    if (index == tree->stack_modules.count) {
        ETS_PUSH(tree->arena, tree->stack_modules, walk(tree, stack));
    }
    return tree->stack_modules.items[index];
}

uint32_t ets_tree_module_of(ets_module_tree *tree, const ets_label *label) {
    if (!label->modules.count) {
        return find_root(tree, NULL);
    }
    if (label->modules.items == tree->latest_list) {
        return tree->latest_module;
    }
    uint32_t common = ets_tree_module_of_stack(tree, label->modules.items[0]);
    for (size_t i = 1; i < label->modules.count; i++) {
        uint32_t other = ets_tree_module_of_stack(tree, label->modules.items[i]);
        while (other != common) {
            uint32_t *later = other > common ? &other : &common;
            *later = tree->modules.items[*later].parent;
        }
    }
    tree->latest_list = label->modules.items;
    tree->latest_module = common;
    return common;
}

typedef struct ranked {
    double total;
    uint32_t module;
} ranked;

/* Largest first. A parent is no smaller than its child and has a lower number, so it comes before it. */
static int compare_ranked(const void *a, const void *b) {
    const ranked *first = a;
    const ranked *second = b;
    int order = ETS_COMPARE(second->total, first->total);
    return order ? order : ETS_COMPARE(first->module, second->module);
}

typedef struct branch_sum {
    ets_branch branch;
    bool has_rows;
    ets_indices children;
} branch_sum;

static void add_branches(ets_arena *arena, const branch_sum *all, uint32_t module, ets_report_table *table) {
    ETS_PUSH(arena, table->tree, all[module].branch);
    for (size_t i = 0; i < all[module].children.count; i++) {
        add_branches(arena, all, all[module].children.items[i], table);
    }
}

static branch_sum *sum_modules(const ets_module_tree *tree, const ets_report_table *table) {
    branch_sum *all = ETS_NEW(tree->arena, branch_sum, tree->modules.count);
    for (size_t i = tree->modules.count; i-- > 0;) {
        const ets_tree_module *module = &tree->modules.items[i];
        const ets_row *row = module->row == ETS_NONE ? NULL : &table->rows.items[module->row];
        branch_sum *own = &all[i];
        double self = row ? row->typical : 0;
        double total = own->branch.total + self;
        own->has_rows = own->has_rows || row;
        own->branch = (ets_branch){module->path,
                                   module->name,
                                   module->class_name,
                                   module->depth,
                                   module->instances,
                                   total,
                                   self,
                                   table->times->typical > 0 ? total / table->times->typical : 0,
                                   row ? row->flop_rate : 0};
        if (module->parent != ETS_NONE) {
            all[module->parent].branch.total += total;
            all[module->parent].has_rows |= own->has_rows;
        }
    }
    return all;
}

void ets_grow_branches(const ets_module_tree *tree, ets_report_table *table, size_t top) {
    branch_sum *all = sum_modules(tree, table);
    ETS_LIST(ranked) order = {0};
    for (uint32_t i = 1; i < tree->modules.count; i++) {
        if (all[i].has_rows) {
            ETS_PUSH(tree->arena, order, (ranked){all[i].branch.total, i});
        }
    }
    ETS_SORT(order, compare_ranked);
    for (size_t i = 0; i < order.count && (!top || i < top); i++) {
        uint32_t module = order.items[i].module;
        ETS_PUSH(tree->arena, all[tree->modules.items[module].parent].children, module);
    }
    if (tree->modules.count) {
        add_branches(tree->arena, all, 0, table);
        table->hidden_branches = order.count + 1 - table->tree.count;
    }
}
