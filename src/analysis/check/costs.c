/* Makes the rows that a trace of the method would have, with no times: one for each kernel call, each
 * delegate call and each operator within a delegate. XNNPACK's operators are read from its payload. Any other
 * backend's payload cannot be read, so there the ETRecord's nodes stand for them. */
#include <math.h>

#include "analysis/backends/xnnpack/steps.h"
#include "analysis/check/stages.h"
#include "analysis/labels/binding.h"
#include "analysis/labels/kernel_libraries.h"
#include "analysis/labels/measure.h"
#include "analysis/labels/operator_name.h"

typedef struct lister {
    ets_arena *arena;
    ets_checker *checker;
    ets_checked_method *checked;
    ets_method bounded; /* The method with each dynamic tensor fixed at its upper bound. */
    ets_binding binding;
    ets_keys counted_nodes; /* By address. Several instructions may share a node's debug handle. */
    int32_t chain, instruction;
    const char *mismatch;
} lister;

static const ets_plan *plan_at_upper_bounds(ets_arena *arena, const ets_plan *plan) {
    ets_plan *bounded = ETS_NEW(arena, ets_plan, 1);
    *bounded = *plan;
    memset(&bounded->values, 0, sizeof bounded->values);
    ETS_APPEND(arena, bounded->values, plan->values);
    for (size_t i = 0; i < bounded->values.count; i++) {
        bounded->values.items[i].shape.dynamic = false;
    }
    return bounded;
}

static ets_site *add_cost(lister *work, ets_role role, const char *op, const ets_label *label) {
    ets_site *site = ETS_NEW(work->arena, ets_site, 1);
    *site = (ets_site){.role = role, .name = op, .op = op, .counted = true};
    site->label = ets_bind_label(work->arena, label, &work->binding);
    ETS_PUSH(work->arena, work->checked->costs,
             (ets_cost){.site = site,
                        .chain = work->chain,
                        .instruction = work->instruction,
                        .time = NAN,
                        .calls = 1,
                        .flops = site->label.flops,
                        .bytes = site->label.bytes});
    return site;
}

static bool is_first_count(lister *work, const ets_node *node) {
    size_t count = work->counted_nodes.list.count;
    return ets_keys_add_address(work->arena, &work->counted_nodes, node) == count;
}

static const ets_etrecord_instruction *entry_of(const lister *work) {
    return work->chain == 0 ? ets_etrecord_instruction_at(work->bounded.etrecord, work->instruction) : NULL;
}

/* A kernel computes one of the nodes that have its handle and its operator. This marks that node as counted,
 * so that a delegate with the same handle does not count it again. */
static void count_kernels_node(lister *work, const ets_instruction *kernel) {
    const ets_etrecord_instruction *entry = entry_of(work);
    ets_nodes nodes =
        entry ? ets_instruction_nodes(work->arena, work->bounded.etrecord, entry) : (ets_nodes){0};
    for (size_t i = 0; i < nodes.count; i++) {
        if (ets_same_operator(nodes.items[i]->op_type, kernel->operator_name) &&
            is_first_count(work, nodes.items[i])) {
            return;
        }
    }
}

/* A kernel from outside ExecuTorch may do anything. One that reads a matrix of weights most likely
 * multiplies. */
static void warn_of_uncounted_work(lister *work, const ets_instruction *kernel, const ets_label *label) {
    enum {
        MOST_WARNINGS = 20
    };
    const char *name = kernel->operator_name;
    ets_texts *warnings = &work->checker->check->warnings;
    bool has_matrix = false;
    for (size_t i = 0; i < kernel->arguments.count; i++) {
        const ets_plan_value *value = &work->bounded.plan->values.items[kernel->arguments.items[i]];
        has_matrix |= value->is_constant && value->shape.rank >= 2 && ets_shape_elements(&value->shape) > 1;
    }
    if (has_matrix && label->flops == 0 && label->weight_bytes > 0 && warnings->count < MOST_WARNINGS &&
        ets_kernel_library_of(name) == ETS_KERNELS_CUSTOM) {
        ets_add_distinct(work->arena, warnings,
                         ets_format(work->arena, "the FLOPs leave out the custom operator %s", name));
    }
}

static void add_kernel(lister *work, const ets_instruction *kernel) {
    ets_label label = ets_label_instruction(work->arena, &work->bounded, work->chain, work->instruction);
    const ets_site *site = add_cost(work, ETS_ROLE_KERNEL, kernel->operator_name, &label);
    warn_of_uncounted_work(work, kernel, &site->label);
    ets_find_argument_weights(work->checker->weights, work->bounded.plan, kernel, &site->label);
}

static void add_xnnpack_step(lister *work, const ets_instruction *call, const ets_xnn_step *step) {
    ets_label label = {.backend = call->delegate->backend};
    if (step->inserted) {
        label.attribution = ETS_ATTRIBUTION_INSERTED;
    } else if (step->origin.count) {
        label.attribution = ETS_ATTRIBUTION_INFERRED;
        ets_label_add_nodes(work->arena, &label, step->origin);
    }
    ets_label_measure_xnnpack(work->arena, &label, &work->bounded, call, step->node, step->is_activation);
    const char *name = ets_xnn_kinds[step->is_activation ? ETS_XNN_CLAMP : step->node->type].kernel;
    const ets_site *site = add_cost(work, ETS_ROLE_DELEGATED, *name ? name : "(unknown)", &label);
    if (!step->is_activation) {
        ets_find_xnnpack_weights(work->checker->weights, step->node, &site->label);
    }
}

/* Returns whether the payload could be read. */
static bool add_xnnpack_nodes(lister *work, const ets_instruction *call) {
    ets_checker *checker = work->checker;
    ets_source source = {.name = "payload", .bytes = call->delegate->payload, .arena = work->arena};
    ets_xnn_graph graph;
    ets_status status =
        checker->nodes_left ? ets_read_xnnpack(&source, checker->nodes_left, &graph) : ETS_OVER_LIMIT;
    if (status != ETS_OK) {
        checker->nodes_left /= 2; /* A damaged payload may have cost as much as was allowed. */
        ets_add_distinct(work->arena, &checker->check->warnings,
                         "an XNNPACK payload is damaged, of an unknown version or shared by too many calls, "
                         "so its operators and weights are not listed");
        return false;
    }
    checker->nodes_left -= ETS_MIN(
        checker->nodes_left, 1 + ETS_MAX(graph.node_count, graph.value_count / ETS_XNN_VALUES_PER_NODE));
    ets_xnn_steps steps = ets_xnn_list_steps(work->arena, &graph);
    const ets_etrecord_instruction *entry = entry_of(work);
    if (entry && !work->bounded.etrecord->handles_are_instructions) {
        bool is_dynamic = ets_has_dynamic_argument(work->checked->method.plan, call);
        const ets_xnn_node *mismatched =
            ets_xnn_find_origins(work->arena, work->bounded.etrecord, entry->handles, is_dynamic, steps);
        if (mismatched && !work->mismatch) {
            work->mismatch =
                ets_format(work->arena, "it has another operator under debug handle %u", mismatched->handle);
        }
    }
    for (size_t i = 0; i < steps.count; i++) {
        add_xnnpack_step(work, call, &steps.items[i]);
    }
    return true;
}

static void add_etrecord_nodes(lister *work, const ets_label *partition) {
    for (size_t i = 0; i < partition->nodes.count; i++) {
        const ets_node *node = partition->nodes.items[i];
        if (is_first_count(work, node)) {
            ets_label label = {.attribution = ETS_ATTRIBUTION_INFERRED, .backend = partition->backend};
            ets_label_add_nodes(work->arena, &label, (ets_nodes){&node, 1, 1});
            ets_label_measure_node(work->arena, &label, node);
            add_cost(work, ETS_ROLE_DELEGATED, node->op_type, &label);
        }
    }
}

static void add_delegate_call(lister *work, const ets_instruction *call) {
    const ets_costs *costs = &work->checked->costs;
    size_t first = costs->count;
    ets_label label = ets_label_instruction(work->arena, &work->bounded, work->chain, work->instruction);
    bool is_read = ets_same_text(label.backend, "XnnpackBackend") && add_xnnpack_nodes(work, call);
    if (!is_read) {
        add_etrecord_nodes(work, &label);
    }
    ets_partition partition = {.instruction = work->instruction,
                               .payload_bytes = call->delegate->payload.size,
                               .operator_count = costs->count - first,
                               .is_opaque = !is_read && !label.nodes.count};
    partition.flops = partition.is_opaque ? NAN : 0;
    for (size_t i = first; i < costs->count; i++) {
        partition.flops += costs->items[i].flops;
    }
    ets_site *site = add_cost(work, ETS_ROLE_DELEGATE_CALL, label.backend, &label);
    site->wraps = partition.operator_count > 0;
    partition.label = &site->label;
    ets_find_argument_weights(work->checker->weights, work->bounded.plan, call, &site->label);
    ETS_PUSH(work->arena, work->checked->partitions, partition);
}

static void add_instruction(lister *work, const ets_instruction *instruction) {
    if (instruction->kind == ETS_INSTRUCTION_KERNEL) {
        add_kernel(work, instruction);
    } else if (instruction->kind == ETS_INSTRUCTION_DELEGATE) {
        add_delegate_call(work, instruction);
    }
    work->checked->has_branches |= instruction->kind == ETS_INSTRUCTION_JUMP;
}

const char *ets_list_costs(ets_checker *checker, ets_checked_method *checked) {
    ets_arena *arena = checker->arena;
    const ets_plan *plan = checked->method.plan;
    lister work = {arena, checker, checked, checked->method};
    work.bounded.plan = plan_at_upper_bounds(arena, plan);
    work.binding = ets_bind_upper_bounds(arena, ets_open_binder(arena, &checked->method));

    const ets_instruction *instruction = NULL;
    for (; (instruction = ets_plan_instruction(plan, 0, work.instruction)); work.instruction++) {
        if (instruction->kind == ETS_INSTRUCTION_KERNEL) {
            count_kernels_node(&work, instruction);
        }
    }
    for (; (size_t)work.chain < plan->chains.count; work.chain++) {
        for (work.instruction = 0; (instruction = ets_plan_instruction(plan, work.chain, work.instruction));
             work.instruction++) {
            add_instruction(&work, instruction);
        }
    }
    for (size_t i = 0; i < checked->costs.count; i++) {
        checked->flops += checked->costs.items[i].flops;
    }
    for (size_t i = 0; i < checked->partitions.count; i++) {
        checked->flops = checked->partitions.items[i].is_opaque ? NAN : checked->flops;
    }
    return work.mismatch;
}
