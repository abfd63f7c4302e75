#include "analysis/tensors/counterparts.h"

#include <string.h>

#include "analysis/labels/describe.h"
#include "analysis/labels/operator_name.h"

enum {
    BY_SOURCE = 1,
    BY_SHAPE = 2,
    BY_OPERATOR = 4
};

/* What must agree besides the module, in the order tried. The first forgives another decomposition, the
 * second an operator that one export dropped, the third an edit to the source, and the last a dynamic
 * shape. */
static const unsigned passes[] = {BY_SOURCE | BY_SHAPE, BY_SOURCE | BY_SHAPE | BY_OPERATOR,
                                  BY_SHAPE | BY_OPERATOR, BY_SOURCE | BY_OPERATOR};

/* Names that begin one way at one stage of export, and what they are at another. */
static const struct {
    const char *prefix, *name;
} aliases[] = {
    {"conv", "convolution"},  {"addmm", "linear"},           {"mm", "linear"},
    {"bmm", "matmul"},        {"matmul", "matmul"},          {"batch_norm", "batch_norm"},
    {"max_pool", "max_pool"}, {"adaptive_avg_pool", "mean"},
};

/* One operator as the source called it: the nodes with one handle, of which the last has the result. */
typedef struct call {
    ets_nodes nodes;
    const char *module, *source, *shape, *operator_name;
    struct call *partner;
} call;

typedef struct side {
    const ets_dataflow *flow;
    ETS_LIST(call) calls;
} side;

typedef ETS_LIST(call *) calls;

static const char *plain_operator(ets_arena *arena, const ets_node *node) {
    const char *name = ets_operator_stem(arena, node->op_type);
    name += strspn(name, "_");
    name += ets_starts_with(name, "native_") ? strlen("native_") : 0;
    for (size_t i = 0; i < ETS_COUNT(aliases); i++) {
        if (ets_starts_with(name, aliases[i].prefix)) {
            return aliases[i].name;
        }
    }
    return ets_ends_with(name, "_") ? ets_copy_text(arena, name, strlen(name) - 1) : name;
}

static void describe_call(ets_arena *arena, call *described) {
    const ets_node *result = ETS_LAST(described->nodes);
    size_t main = described->nodes.count - 1;
    while (main > 0 && strstr(described->nodes.items[main]->op_type, "_copy.")) {
        main--;
    }
    ets_label label = {0};
    ets_label_add_nodes(arena, &label, (ets_nodes){&result, 1});
    const char *source = ets_describe_sources(arena, &label);
    described->module = label.modules.count ? ets_innermost_path(label.modules.items[0]) : "";
    described->source = source ? source : "";
    described->shape = ets_describe_shape(arena, &result->outputs.items[0]->shape);
    described->operator_name = plain_operator(arena, described->nodes.items[main]);
}

static side side_of(ets_arena *arena, const ets_dataflow *flow) {
    side found = {flow};
    ets_keys handles = {0};
    for (size_t i = 0; i < flow->nodes.count; i++) {
        const ets_node *node = flow->nodes.items[i];
        if (node->outputs.count == 0 || node->backend) {
            continue;
        }
        uint64_t key = node->handle ? node->handle : (UINT64_C(1) << 32) + i;
        uint32_t number = ets_keys_add(arena, &handles, &key, sizeof key);
        if (number == found.calls.count) {
            ETS_PUSH(arena, found.calls, (call){0});
        }
        ETS_PUSH(arena, found.calls.items[number].nodes, node);
    }
    for (size_t i = 0; i < found.calls.count; i++) {
        describe_call(arena, &found.calls.items[i]);
    }
    return found;
}

/* Calls with one key are paired in order, if both sides have just as many. */
static void pair_calls(ets_arena *arena, const side sides[2], unsigned by) {
    typedef struct bucket {
        calls of[2];
    } bucket;
    ETS_LIST(bucket) buckets = {0};
    ets_keys keys = {0};
    for (size_t s = 0; s < 2; s++) {
        for (size_t i = 0; i < sides[s].calls.count; i++) {
            call *next = &sides[s].calls.items[i];
            if (next->partner) {
                continue;
            }
            const char *parts[] = {next->module, by & BY_SOURCE ? next->source : "",
                                   by & BY_SHAPE ? next->shape : "",
                                   by & BY_OPERATOR ? next->operator_name : ""};
            uint32_t number = ets_keys_add_text(arena, &keys, ets_join(arena, parts, ETS_COUNT(parts), "\n"));
            if (number == buckets.count) {
                ETS_PUSH(arena, buckets, (bucket){0});
            }
            ETS_PUSH(arena, buckets.items[number].of[s], next);
        }
    }
    for (size_t i = 0; i < buckets.count; i++) {
        const calls *of = buckets.items[i].of;
        for (size_t j = 0; j < of[0].count && of[0].count == of[1].count; j++) {
            of[0].items[j]->partner = of[1].items[j];
            of[1].items[j]->partner = of[0].items[j];
        }
    }
}

static bool decompose_alike(const call *a, const call *b) {
    bool alike = a->nodes.count == b->nodes.count;
    for (size_t i = 0; alike && i < a->nodes.count; i++) {
        alike = ets_same_text(a->nodes.items[i]->op_type, b->nodes.items[i]->op_type);
    }
    return alike;
}

static const ets_node *batch_norm_after(const ets_dataflow *flow, uint32_t tensor) {
    ets_nodes readers = flow->tensors.items[tensor].readers;
    bool found = readers.count == 1 && strstr(readers.items[0]->op_type, "batch_norm") &&
                 readers.items[0]->outputs.count > 0;
    return found ? readers.items[0] : NULL;
}

/* An export that folded a batch norm into the weights before it holds the batch norm's result there. */
static void pair_tensors(const side sides[2], uint32_t ours, uint32_t theirs, uint32_t *counterparts) {
    if (ours == ETS_NONE || theirs == ETS_NONE) {
        return;
    }
    const ets_node *our_norm = batch_norm_after(sides[0].flow, ours);
    const ets_node *their_norm = batch_norm_after(sides[1].flow, theirs);
    if (our_norm && !their_norm) {
        ours = ets_flow_origin(sides[0].flow, our_norm->outputs.items[0]);
    } else if (their_norm && !our_norm) {
        theirs = ets_flow_origin(sides[1].flow, their_norm->outputs.items[0]);
    }
    counterparts[ours] = theirs;
}

static void pair_nodes(const side sides[2], const ets_node *ours, const ets_node *theirs,
                       uint32_t *counterparts) {
    for (size_t i = 0; i < ETS_MIN(ours->outputs.count, theirs->outputs.count); i++) {
        pair_tensors(sides, ets_flow_origin(sides[0].flow, ours->outputs.items[i]),
                     ets_flow_origin(sides[1].flow, theirs->outputs.items[i]), counterparts);
    }
}

uint32_t *ets_find_counterparts(ets_arena *arena, const ets_dataflow *flow, const ets_dataflow *other) {
    uint32_t *counterparts = ets_new_indices(arena, flow->tensors.count);
    for (size_t i = 0; i < flow->inputs.count && flow->inputs.count == other->inputs.count; i++) {
        counterparts[flow->inputs.items[i]] = other->inputs.items[i];
    }
    ets_arena *scratch = ets_arena_open_child(arena);
    const side sides[] = {side_of(scratch, flow), side_of(scratch, other)};
    for (size_t i = 0; i < ETS_COUNT(passes); i++) {
        pair_calls(scratch, sides, passes[i]);
    }
    for (size_t i = 0; i < sides[0].calls.count; i++) {
        const call *ours = &sides[0].calls.items[i], *theirs = ours->partner;
        size_t shared = !theirs ? 0 : decompose_alike(ours, theirs) ? ours->nodes.count : 1;
        for (size_t back = 1; back <= shared; back++) {
            pair_nodes(sides, ours->nodes.items[ours->nodes.count - back],
                       theirs->nodes.items[theirs->nodes.count - back], counterparts);
        }
    }
    ets_arena_close(scratch);
    return counterparts;
}
