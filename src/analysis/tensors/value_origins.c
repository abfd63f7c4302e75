/* Finds each slot's origin: the tensor of the ETRecord's graph whose elements the slot holds.
 *
 * The problem. A trace says only that an instruction logged a tensor of some shape. The ETRecord maps that
 * instruction to debug handles, but a handle stands for one operator of the source, which export may have
 * decomposed into several nodes, and partitioning may have shared those nodes among kernels and delegates.
 * A wrong origin would show as a divergence that is not there, so a slot gets one only where the evidence
 * leaves a single choice.
 *
 * Assumptions. Loggers come in the order that they ran. Without delegates, kernels run in the graph's order.
 * A delegate call lists a handle once for each node that it took, and logs its outputs in the order that
 * those nodes are listed.
 *
 * The method. Loggers are visited in order, and each marks the nodes that it certainly ran as done.
 *
 *   A kernel's candidates are its handle's nodes that have its operator. If the method has no delegates, and
 *   has as many such kernels as candidates, the nth kernel is the nth candidate. Otherwise exactly one
 *   candidate must have the shape that was logged.
 *
 *   A delegate call certainly ran all of a handle's nodes if it lists the handle that many times. If it lists
 *   the handle less often, but is the last instruction to list it, it certainly ran the last node. Its
 *   outputs are those results of these nodes that something outside the call reads. They are matched to its
 *   slots by shape, and in order among those of one shape, provided that both sides have equally many.
 *
 * An example. `y = relu(attention(x))` gave these nodes, and XNNPACK refused the softmax:
 *
 *     node       handle  result           instruction  lists handles  logs
 *     bmm_1      7       [4, 9, 9]        0 delegate   7              [4, 9, 9]
 *     softmax    7       [4, 9, 9]        1 kernel     7              [4, 9, 9]
 *     bmm_2      7       [4, 9, 16]       2 delegate   7, 8           [4, 9, 16]
 *     relu       8       [4, 9, 16]
 *
 * Instruction 0 took one of handle 7's three nodes and is not the last to list it, so its output gets no
 * origin. Instruction 1 has one candidate, the softmax. Instruction 2 is the last to list handle 7, so it ran
 * bmm_2, and it ran all of handle 8. Only relu's result is read outside it, so that is its output's origin.
 */
#include "analysis/tensors/value_origins.h"

#include <assert.h>

#include "analysis/backends/delegate_map.h"
#include "analysis/tensors/value_writers.h"

typedef struct tally {
    ets_keys keys;
    ets_indices counts;
} tally;

typedef struct finder {
    ets_arena *arena;
    ets_values *values;
    const ets_method *method;
    const ets_dataflow *flow;
    ets_delegate_maps maps;
    bool has_delegates; /* Partitioning reorders the nodes that it leaves behind. */
    tally last_callers; /* By handle: the last instruction to list it. */
    tally alike, seen;  /* Kernels by their first candidate node: all of them, and those met so far. */
    tally done;         /* By node: whether an earlier instruction ran it. */
} finder;

static uint32_t *count_of(ets_arena *arena, tally *counts, uintptr_t key) {
    uint32_t number = ets_keys_add(arena, &counts->keys, &key, sizeof key);
    if (number == counts->counts.count) {
        ETS_PUSH(arena, counts->counts, 0);
    }
    return &counts->counts.items[number];
}

static uint32_t count_in(const tally *counts, uintptr_t key) {
    uint32_t number = ets_keys_find(&counts->keys, &key, sizeof key);
    return number < counts->counts.count ? counts->counts.items[number] : 0;
}

static ets_slot *slot_at(const finder *f, const ets_logger *logger, size_t position) {
    return &f->values->slots.items[logger->slots.items[position]];
}

static bool shape_matches(const ets_shape *logged, const ets_shape *expected) {
    return expected->dynamic ? logged->rank == expected->rank : ets_same_sizes(logged, expected);
}

/* ---- Kernels ---- */

/* A pass may have renamed the operator since the ETRecord was made. That is assumed only where the
 * ETRecord maps the instruction to exactly one node. */
static ets_nodes kernel_candidates(const finder *f, const ets_logger *logger) {
    ets_nodes nodes = logger->label.nodes;
    ets_nodes named = logger->name ? ets_matching_nodes(f->arena, nodes, logger->name, NULL) : (ets_nodes){0};
    bool is_renamed =
        named.count == 0 && nodes.count == 1 && logger->label.attribution == ETS_ATTRIBUTION_EXACT;
    return is_renamed ? nodes : named;
}

static bool node_matches(const finder *f, const ets_logger *logger, const ets_node *node) {
    return node->outputs.count > 0 &&
           shape_matches(&slot_at(f, logger, 0)->shape, &node->outputs.items[0]->shape);
}

static const ets_node *choose_node(finder *f, const ets_logger *logger, ets_nodes candidates) {
    uintptr_t key = (uintptr_t)candidates.items[0];
    uint32_t turn = (*count_of(f->arena, &f->seen, key))++;
    if (!f->has_delegates && count_in(&f->alike, key) == candidates.count) {
        assert(turn < candidates.count);
        return candidates.items[turn];
    }
    const ets_node *chosen = NULL;
    size_t matching = 0;
    for (size_t i = 0; i < candidates.count; i++) {
        if (node_matches(f, logger, candidates.items[i])) {
            chosen = candidates.items[i];
            matching++;
        }
    }
    return matching == 1 && count_in(&f->alike, key) <= candidates.count ? chosen : NULL;
}

static void place_kernel(finder *f, ets_logger *logger, ets_nodes candidates) {
    const ets_node *node = choose_node(f, logger, candidates);
    if (!node) {
        return;
    }
    *count_of(f->arena, &f->done, (uintptr_t)node) = 1;
    logger->label = *ets_narrow_label(f->arena, &logger->label, (ets_nodes){&node, 1});
    slot_at(f, logger, 0)->rounders =
        ets_has_quantized_weights(f->arena, f->flow, node) ? &logger->label : NULL;
    for (size_t i = 0; i < ETS_MIN(logger->slots.count, node->outputs.count); i++) {
        ets_slot *slot = slot_at(f, logger, i);
        const ets_flow_tensor *output = ets_flow_find(f->flow, node->outputs.items[i]);
        if (output && shape_matches(&slot->shape, &output->tensor->shape)) {
            slot->origin = output->origin;
            slot->quantization = output->quantization;
        }
    }
}

/* ---- Delegates ---- */

typedef struct partition {
    ets_nodes certain;     /* Nodes that it ran, in its own order; or whose results it only converts. */
    ets_nodes conversions; /* Quantize and dequantize nodes that it may have run. */
    ets_nodes new_nodes;   /* All that it may have computed. */
    tally handles;
} partition;

static void add_handle(const finder *f, const ets_logger *logger, partition *part, uint32_t handle) {
    ets_nodes nodes = ets_etrecord_nodes(f->method->etrecord, handle), computing = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        const ets_node *node = nodes.items[i];
        if (ets_node_is_quantization(node)) {
            ETS_PUSH(f->arena, part->conversions, node);
            continue;
        }
        ETS_PUSH(f->arena, computing, node);
        if (!count_in(&f->done, (uintptr_t)node)) {
            ETS_PUSH(f->arena, part->new_nodes, node);
        }
    }
    /* A handle is listed once for each node. With some elsewhere, the last to list it has the result. */
    bool is_whole = count_in(&part->handles, handle) >= computing.count || logger->delegate_id;
    bool has_result = count_in(&f->last_callers, handle) == (uint32_t)logger->instruction;
    for (size_t i = 0; i < computing.count; i++) {
        if (is_whole || (has_result && i + 1 == computing.count)) {
            ETS_PUSH(f->arena, part->certain, computing.items[i]);
        }
    }
}

static partition partition_of(const finder *f, const ets_logger *logger, ets_indices handles) {
    partition part = {0};
    tally met = {0};
    for (size_t i = 0; i < handles.count; i++) {
        ++*count_of(f->arena, &part.handles, handles.items[i]);
    }
    for (size_t i = 0; i < handles.count; i++) {
        uint32_t handle = handles.items[i];
        if (++*count_of(f->arena, &met, handle) == count_in(&part.handles, handle)) {
            add_handle(f, logger, &part, handle);
        }
    }
    return part;
}

/* Whether the tensor is an output of the program, or is read by a node outside the partition. */
static bool leaves(const partition *part, const ets_flow_tensor *tensor) {
    bool found = tensor->is_output;
    for (size_t i = 0; i < tensor->readers.count && !found; i++) {
        found = count_in(&part->handles, tensor->readers.items[i]->handle) == 0;
    }
    return found;
}

/* The origins that must come out of the partition. One that only converts gives back what it took. */
static ets_indices outputs_of(const finder *f, const partition *part, bool only_new) {
    ets_indices origins = {0};
    tally added = {0};
    bool only_converts = part->certain.count == 0 && part->new_nodes.count == 0;
    ets_nodes nodes = only_converts ? part->conversions : part->certain;
    for (size_t i = 0; i < nodes.count; i++) {
        const ets_node *node = nodes.items[i];
        for (size_t j = 0; j < node->outputs.count && !(only_new && count_in(&f->done, (uintptr_t)node));
             j++) {
            uint32_t origin = ets_flow_origin(f->flow, node->outputs.items[j]);
            if (origin != ETS_NONE && leaves(part, &f->flow->tensors.items[origin]) &&
                (*count_of(f->arena, &added, origin))++ == 0) {
                ETS_PUSH(f->arena, origins, origin);
            }
        }
    }
    return origins;
}

static bool is_produced(const ets_slot *slot) {
    return slot->role == ETS_VALUE_OUTPUT || slot->role == ETS_VALUE_INTERNAL;
}

/* Outputs of one shape are taken in order, if the graph has just as many. */
static uint32_t choose_origin(const finder *f, const ets_slot *slot, ets_indices origins) {
    size_t alike = 0, turn = 0, matching = 0;
    for (size_t i = 0; i < slot->logger->slots.count; i++) {
        const ets_slot *other = slot_at(f, slot->logger, i);
        turn = other == slot ? alike : turn;
        alike += is_produced(other) && ets_same_sizes(&other->shape, &slot->shape);
    }
    uint32_t chosen = ETS_NONE;
    for (size_t i = 0; i < origins.count; i++) {
        if (shape_matches(&slot->shape, &f->flow->tensors.items[origins.items[i]].tensor->shape) &&
            matching++ == turn) {
            chosen = origins.items[i];
        }
    }
    return matching == alike ? chosen : ETS_NONE;
}

/* The result of a quantize or dequantize node, if it has the slot's origin and type; otherwise NULL. */
static const ets_flow_tensor *form_from(const finder *f, const ets_node *conversion, const ets_slot *slot) {
    const ets_flow_tensor *form =
        conversion->outputs.count ? ets_flow_find(f->flow, conversion->outputs.items[0]) : NULL;
    return form && form->origin == slot->origin && form->tensor->shape.type == slot->shape.type ? form : NULL;
}

static ets_quantization quantization_of(const finder *f, const partition *part, const ets_slot *slot) {
    ets_quantization found = f->flow->tensors.items[slot->origin].quantization;
    for (size_t i = 0; i < part->conversions.count; i++) {
        const ets_flow_tensor *form = form_from(f, part->conversions.items[i], slot);
        if (!form) {
            continue;
        }
        const ets_quantization *offered = &form->quantization;
        if (found.scale != 0 && (found.scale != offered->scale || found.zero_point != offered->zero_point)) {
            return (ets_quantization){0};
        }
        found = *offered;
    }
    return found;
}

/* A conversion borrows its neighbour's handle, which would bring the neighbour into the label. */
static void label_partition(const finder *f, ets_logger *logger, const partition *part) {
    ets_nodes nodes = part->new_nodes;
    for (size_t i = 0; i < part->conversions.count && nodes.count == 0; i++) {
        if (form_from(f, part->conversions.items[i], slot_at(f, logger, logger->slots.count - 1))) {
            nodes = (ets_nodes){&part->conversions.items[i], 1};
        }
    }
    if (nodes.count > 0) {
        logger->label = *ets_narrow_label(f->arena, &logger->label, nodes);
    }
}

static void place_partition(finder *f, ets_logger *logger, ets_indices handles) {
    partition part = partition_of(f, logger, handles);
    ets_indices new_outputs = outputs_of(f, &part, true), outputs = outputs_of(f, &part, false);
    for (size_t i = 0; i < logger->slots.count && logger->slots.count <= ETS_MAX_MATCHED_OUTPUTS; i++) {
        ets_slot *slot = slot_at(f, logger, i);
        if (!is_produced(slot)) {
            continue;
        }
        slot->origin = choose_origin(f, slot, new_outputs);
        slot->origin = slot->origin == ETS_NONE ? choose_origin(f, slot, outputs) : slot->origin;
        if (slot->origin != ETS_NONE && !ets_scalar_is_real(slot->shape.type)) {
            slot->quantization = quantization_of(f, &part, slot);
        }
    }
    if (!logger->is_delegate_call) {
        return;
    }
    label_partition(f, logger, &part);
    for (size_t i = 0; i < logger->slots.count; i++) {
        ets_slot *slot = slot_at(f, logger, i);
        slot->operator_count = ETS_MIN(part.new_nodes.count, handles.count);
        if (is_produced(slot) && slot->origin != ETS_NONE) {
            ets_label_output(f->arena, &f->values->groups[logger->group], slot, part.new_nodes);
        }
    }
    for (size_t i = 0; i < part.certain.count; i++) {
        *count_of(f->arena, &f->done, (uintptr_t)part.certain.items[i]) = 1;
    }
}

/* ---- A method ---- */

static void index_etrecord(finder *f) {
    const ets_etrecord_method *etrecord = f->method->etrecord;
    for (size_t i = 0; i < etrecord->instructions.count; i++) {
        const ets_etrecord_instruction *instruction = &etrecord->instructions.items[i];
        f->has_delegates |= instruction->backend != NULL;
        for (size_t j = 0; j < instruction->handles.count; j++) {
            *count_of(f->arena, &f->last_callers, instruction->handles.items[j]) = (uint32_t)instruction->id;
        }
    }
}

static double *find_scales(ets_arena *arena, const ets_dataflow *flow) {
    double *scales = ETS_NEW(arena, double, flow->tensors.count);
    for (size_t i = 0; i < flow->tensors.count; i++) {
        const ets_flow_tensor *form = &flow->tensors.items[i];
        scales[form->origin] = form->quantization.scale > 0 ? form->quantization.scale : scales[form->origin];
    }
    return scales;
}

static ets_indices delegated_handles(finder *f, const ets_logger *logger) {
    const ets_etrecord_method *etrecord = f->method->etrecord;
    if (logger->delegate_id) {
        return ets_look_up_delegate_event(&f->maps, etrecord, logger->instruction, logger->delegate_id)
            .handles;
    }
    const ets_etrecord_instruction *call = ets_etrecord_instruction_at(etrecord, logger->instruction);
    return call && logger->is_delegate_call && !etrecord->handles_are_instructions ? call->handles
                                                                                   : (ets_indices){0};
}

#ifndef NDEBUG
/* What the comparison of two traces relies on, for any input. */
static bool origins_are_sound(const finder *f, const ets_logger *logger) {
    bool sound = true;
    for (size_t i = 0; i < logger->slots.count && sound; i++) {
        const ets_slot *slot = slot_at(f, logger, i);
        /* A scale comes only with an origin, and an origin is never another tensor's quantised form. */
        sound = slot->origin == ETS_NONE ? slot->quantization.scale == 0
                                         : slot->origin < f->flow->tensors.count &&
                                               f->flow->tensors.items[slot->origin].origin == slot->origin;
    }
    return sound;
}
#endif

void ets_find_origins(ets_arena *arena, ets_values *values, uint32_t group) {
    ets_value_group *logged = &values->groups[group];
    if (!logged->flow) {
        return;
    }
    logged->scales = find_scales(arena, logged->flow);
    finder f = {arena, values, &values->analysis->groups.items[group].method, logged->flow, {.arena = arena}};
    index_etrecord(&f);
    ets_nodes *candidates = ETS_NEW(arena, ets_nodes, logged->loggers.count);
    for (size_t i = 0; i < logged->loggers.count; i++) {
        const ets_logger *logger = logged->loggers.items[i];
        if (!logger->is_delegate_call && !logger->delegate_id && logger->slots.count > 0) {
            candidates[i] = kernel_candidates(&f, logger);
        }
        if (candidates[i].count > 0) {
            ++*count_of(arena, &f.alike, (uintptr_t)candidates[i].items[0]);
        }
    }
    for (size_t i = 0; i < logged->loggers.count; i++) {
        ets_logger *logger = logged->loggers.items[i];
        ets_indices handles = delegated_handles(&f, logger);
        if (candidates[i].count > 0) {
            place_kernel(&f, logger, candidates[i]);
        } else if (handles.count > 0 && logger->slots.count > 0) {
            place_partition(&f, logger, handles);
        }
        assert(origins_are_sound(&f, logger));
    }
}
