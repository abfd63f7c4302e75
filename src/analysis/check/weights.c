/* A program keeps a weight's bytes but seldom its name. The ETRecord has the name, on a constant that the
 * weight's node reads, perhaps through nodes that only convert it. Among one operator's few constants, the
 * number of elements and then the order tell which is which. */
#include "analysis/check/weights.h"

#include "analysis/check/contents.h"
#include "analysis/labels/describe.h"
#include "analysis/labels/operands.h"
#include "analysis/labels/operator_name.h"

enum {
    MOST_CANDIDATES = 16,
    MOST_CONVERSIONS = 4,
};

/* The constants that a label's nodes read. */
typedef struct candidates {
    const ets_graph_tensor *tensors[MOST_CANDIDATES]; /* NULL once it is taken. */
    size_t count;
    bool are_in_order; /* They are one node's, so their order is that of the operator's arguments. */
} candidates;

static bool only_converts(const ets_node *node) {
    static const char conversions[] =
        "permute_copy t_copy view_copy expand_copy unsqueeze_copy _to_dim_order_copy _to_copy";
    return (ets_node_is_quantization(node) || ets_operator_is(node->op_type, conversions)) &&
           ets_first_input(node);
}

static void add_candidate(candidates *found, const ets_graph_tensor *tensor) {
    for (int i = 0; i < MOST_CONVERSIONS && tensor->producer && only_converts(tensor->producer); i++) {
        tensor = ets_first_input(tensor->producer);
    }
    if (tensor->qualified_name && !tensor->is_mutated && found->count < MOST_CANDIDATES) {
        found->tensors[found->count++] = tensor;
    }
}

static candidates find_candidates(const ets_label *label) {
    candidates found = {.are_in_order = label->nodes.count == 1};
    for (size_t i = 0; label->nodes.count <= MOST_CANDIDATES && i < label->nodes.count; i++) {
        const ets_node *node = label->nodes.items[i];
        for (size_t j = 0; j < ETS_MIN(node->arguments.count, (size_t)MOST_CANDIDATES); j++) {
            ets_graph_tensors tensors = node->arguments.items[j].tensors;
            for (size_t k = 0; k < ETS_MIN(tensors.count, (size_t)MOST_CANDIDATES); k++) {
                add_candidate(&found, tensors.items[k]);
            }
        }
    }
    return found;
}

/* Removes and returns the first candidate with as many elements as `shape`. NULL if there is none, or if
 * there are several and their order means nothing. */
static const ets_graph_tensor *take_candidate(candidates *all, const ets_shape *shape) {
    const ets_graph_tensor **first = NULL;
    for (size_t i = 0; i < all->count; i++) {
        if (!all->tensors[i] || ets_shape_elements(&all->tensors[i]->shape) != ets_shape_elements(shape)) {
            continue;
        }
        if (first && *first != all->tensors[i] && !all->are_in_order) {
            return NULL;
        }
        first = first ? first : &all->tensors[i];
    }
    const ets_graph_tensor *taken = first ? *first : NULL;
    if (first) {
        *first = NULL;
    }
    return taken;
}

/* Looks for data that is known by a key: in the program, and then in the .ptd files. */
static void find_by_key(const ets_weight_finder *finder, const char *key, ets_weight *weight) {
    weight->data = ets_program_named_data(finder->program, key);
    weight->file = weight->data.size ? finder->program->file : NULL;
    for (size_t i = 0; !weight->file && i < finder->data_files.count; i++) {
        const ets_data_file *file = &finder->data_files.items[i];
        uint32_t index = ets_keys_find_text(&file->keys, key);
        if (index != ETS_NONE) {
            weight->data = file->entries.items[index].bytes;
            weight->file = file->file;
        }
    }
}

/* `key` is NULL if the weight's data is given. `user` may be NULL. */
static void add_weight(ets_weight_finder *finder, ets_weight weight, const char *key, const ets_label *user) {
    ets_arena *arena = finder->arena;
    if (key) {
        find_by_key(finder, key, &weight);
        weight.has_key = true;
    } else {
        weight.file = weight.file ? weight.file : finder->program->file;
    }
    weight.bytes = weight.data.size ? weight.data.size : weight.bytes;
    if (!weight.bytes || (!key && !weight.data.size)) {
        return;
    }
    uint32_t index = weight.data.size
                         ? ets_keys_add_address(arena, &finder->places, weight.data.data)
                         : ets_keys_add_text(arena, &finder->places, ets_format(arena, "the key %s", key));
    if (index == finder->weights.count) {
        ETS_PUSH(arena, finder->weights, weight);
    }
    ets_weight *known = &finder->weights.items[index];
    known->is_unused &= weight.is_unused;
    if (weight.is_named && !known->is_named) {
        known->name = weight.name;
        known->is_named = true;
        known->source = weight.source;
    }
    if (user) {
        ets_label_union_add(arena, &known->users,
                            &(ets_label){.modules = user->modules, .sources = user->sources});
    }
}

static ets_weight weight_of(const ets_shape *shape, const ets_graph_tensor *source) {
    return (ets_weight){.name = source ? source->qualified_name : NULL,
                        .is_named = source != NULL,
                        .dtype = ets_scalar_name(shape->type),
                        .shape = shape,
                        .bytes = (uint64_t)ETS_MAX(ets_shape_bytes(shape), 0),
                        .source = source};
}

static void add_plan_value(ets_weight_finder *finder, const ets_plan_value *value,
                           const ets_graph_tensor *source, const ets_label *user, bool is_unused) {
    ets_weight weight = weight_of(&value->shape, source);
    weight.name = value->name ? value->name : weight.name;
    weight.is_named = weight.name != NULL;
    weight.data = value->data;
    weight.is_unused = is_unused;
    add_weight(finder, weight, value->is_external ? value->name : NULL, user);
}

void ets_find_argument_weights(ets_weight_finder *finder, const ets_plan *plan, const ets_instruction *call,
                               const ets_label *label) {
    /* A delegate call's label is of a whole partition, which says little of one weight. */
    const ets_label *user = label->nodes.count <= MOST_CANDIDATES ? label : NULL;
    candidates all = find_candidates(label);
    all.are_in_order &= call->kind == ETS_INSTRUCTION_KERNEL;
    for (size_t i = 0; i < call->arguments.count; i++) {
        ets_indices values = ets_argument_tensors(plan, &call->arguments.items[i]);
        for (size_t j = 0; j < values.count; j++) {
            const ets_plan_value *value = &plan->values.items[values.items[j]];
            if (value->is_constant) {
                add_plan_value(finder, value, take_candidate(&all, &value->shape), user, false);
            }
        }
    }
}

static void add_xnnpack_constant(ets_weight_finder *finder, ets_weight weight, ets_xnn_constant constant,
                                 const ets_label *user) {
    weight.backend = user->backend;
    weight.bytes = constant.size;
    weight.data = constant.bytes;
    add_weight(finder, weight, constant.key, user);
}

static void add_xnnpack_value(ets_weight_finder *finder, const ets_xnn_value *value, candidates *all,
                              const ets_label *user) {
    if (!value || !value->is_constant) {
        return;
    }
    ets_weight weight = weight_of(&value->shape, take_candidate(all, &value->shape));
    weight.dtype = ets_xnn_type_name(value);
    add_xnnpack_constant(finder, weight, value->data, user);

    int16_t type = value->has_group_scales ? ETS_BFLOAT16 : ETS_FLOAT32;
    int64_t *count = ETS_NEW(finder->arena, int64_t, 1);
    *count = (int64_t)(value->scales.size / ets_scalar_size(type));
    ets_shape *shape = ETS_NEW(finder->arena, ets_shape, 1);
    *shape = (ets_shape){count, 1, type};
    ets_weight scales = weight_of(shape, NULL);
    scales.name = weight.name ? ets_format(finder->arena, "%s (scales)", weight.name) : NULL;
    scales.is_named = weight.is_named;
    add_xnnpack_constant(finder, scales, value->scales, user);
}

void ets_find_xnnpack_weights(ets_weight_finder *finder, const ets_xnn_node *node, const ets_label *label) {
    candidates all = find_candidates(label);
    for (size_t i = 0; i < node->input_count; i++) {
        add_xnnpack_value(finder, node->inputs[i], &all, label);
    }
    add_xnnpack_value(finder, node->bias, &all, label);
}

static void mark_referred(const ets_plan *plan, ets_indices values, bool *is_referred) {
    for (size_t i = 0; i < values.count; i++) {
        ets_indices tensors = ets_argument_tensors(plan, &values.items[i]);
        for (size_t j = 0; j < tensors.count; j++) {
            is_referred[tensors.items[j]] = true;
        }
    }
}

/* Adds the weights that no call reads: initial values, outputs, and constants that are only moved or are
 * never used. Those that calls read are known already, and are not added again. */
static void add_other_values(ets_weight_finder *finder, const ets_plan *plan) {
    bool *is_referred = ETS_NEW(finder->arena, bool, plan->values.count);
    mark_referred(plan, plan->outputs, is_referred);
    for (size_t i = 0; i < plan->chains.count; i++) {
        for (size_t j = 0; j < plan->chains.items[i].count; j++) {
            mark_referred(plan, plan->chains.items[i].items[j].arguments, is_referred);
        }
    }
    for (size_t i = 0; i < plan->values.count; i++) {
        const ets_plan_value *value = &plan->values.items[i];
        if (value->is_constant || value->is_initialized) {
            add_plan_value(finder, value, NULL, NULL, value->is_constant && !is_referred[i]);
        }
    }
}

/* Another backend's payload does not show which keys it looks up, so its weights are known only by those. */
static void add_other_keys(ets_weight_finder *finder) {
    const ets_program *program = finder->program;
    for (size_t i = 0; i < program->named_data.count; i++) {
        const char *key = program->data_keys.list.items[i].text;
        add_weight(finder, (ets_weight){.name = key}, key, NULL);
    }
    for (size_t i = 0; i < finder->data_files.count; i++) {
        const ets_data_file *file = &finder->data_files.items[i];
        for (size_t j = 0; j < file->entries.count; j++) {
            const ets_data_entry *entry = &file->entries.items[j];
            ets_weight weight = {.name = entry->key,
                                 .dtype = ets_scalar_name(entry->shape.type),
                                 .data = entry->bytes,
                                 .file = file->file,
                                 .has_key = true};
            weight.shape = weight.dtype ? &entry->shape : NULL;
            add_weight(finder, weight, NULL, NULL);
        }
    }
}

/* What the exporter made, such as the bias from a folded batch norm, has no name in the model. */
static const char *make_up_name(ets_arena *arena, const ets_weight *weight, size_t index) {
    const ets_label *users = &weight->users.label;
    return users->modules.count ? ets_format(arena, "(constant %zu, in %s)", index,
                                             ets_describe_module(users->modules.items[0]))
                                : ets_format(arena, "(constant %zu)", index);
}

static void give_distinct_names(ets_weight_finder *finder) {
    ets_keys names = {0};
    ets_indices counts = {0};
    for (size_t i = 0; i < finder->weights.count; i++) {
        ets_weight *weight = &finder->weights.items[i];
        weight->name = weight->name ? weight->name : make_up_name(finder->arena, weight, i);
        uint32_t number = ets_keys_add_text(finder->arena, &names, weight->name);
        if (number == counts.count) {
            ETS_PUSH(finder->arena, counts, 1);
        } else {
            weight->name = ets_format(finder->arena, "%s #%u", weight->name, ++counts.items[number]);
        }
    }
}

/* Two weights are the same if their bytes are, or if they are one tensor of the model in two layouts. The
 * exporter has merged equal data among the program's own keys, so those are not compared with each other. */
static void mark_repeats(ets_weight_finder *finder) {
    ets_arena *scratch = ets_arena_open_child(finder->arena);
    uint64_t budget = 4 * ets_total_file_bytes(finder->program, finder->data_files);
    ets_contents merged = {budget};
    ets_contents others = {budget};
    ets_keys sources = {0};
    ets_indices first_of_source = {0};
    for (uint32_t i = 0; i < finder->weights.count; i++) {
        ets_weight *weight = &finder->weights.items[i];
        bool is_merged = weight->has_key && weight->file == finder->program->file;
        uint64_t key[] = {(uintptr_t)weight->source, weight->bytes};
        uint32_t number = ets_keys_add(scratch, &sources, key, sizeof key);
        if (number == first_of_source.count) {
            ETS_PUSH(scratch, first_of_source, i);
        }
        uint32_t first = weight->source ? first_of_source.items[number] : i;
        first = first < i ? first : ets_find_content(&others, weight->data);
        first = first < i || is_merged ? first : ets_find_content(&merged, weight->data);
        if (first < i) {
            weight->same_as = finder->weights.items[first].name;
        } else {
            ets_add_content(scratch, is_merged ? &merged : &others, weight->data, i);
        }
    }
    ets_arena_close(scratch);
}

ets_weights ets_finish_weights(ets_weight_finder *finder) {
    for (size_t i = 0; i < finder->program->plans.count; i++) {
        add_other_values(finder, &finder->program->plans.items[i]);
    }
    add_other_keys(finder);
    give_distinct_names(finder);
    mark_repeats(finder);
    return finder->weights;
}

uint64_t ets_total_file_bytes(const ets_program *program, ets_data_files data_files) {
    uint64_t total = program->bytes.size;
    for (size_t i = 0; i < data_files.count; i++) {
        total += data_files.items[i].bytes.size;
    }
    return total;
}
