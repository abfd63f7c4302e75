/* Checks a match against dataflow. Order and sizes cannot tell apart two layers that a pass has swapped, such
 * as attention's projections of queries and keys, but what reads their results can. */
#include "analysis/backends/graph_match.h"
#include "analysis/labels/operands.h"

enum {
    LONGEST_WALK = 32 /* Back through nodes that only move data, or that were fused away. */
};

/* An anchor is an operator that computes, and that was matched with one node for certain. */
static bool is_anchor(const ets_backend_op *op) {
    return op->nodes.count == 1 && op->family.class != ETS_CLASS_PLUMBING && !op->fused_around;
}

/* The anchor whose result reaches an operator from `producer` with nothing but plumbing between, or NULL. */
static ets_backend_op *anchor_behind_op(ets_backend_ops ops, uint32_t producer) {
    for (int i = 0; i < LONGEST_WALK && producer != ETS_NONE; i++) {
        ets_backend_op *op = &ops.items[producer];
        if (op->family.class != ETS_CLASS_PLUMBING) {
            return is_anchor(op) ? op : NULL;
        }
        producer = op->producers.count == 1 ? op->producers.items[0] : ETS_NONE;
    }
    return NULL;
}

/* The first of the anchors' nodes on the way back from a tensor, or NULL. */
static const ets_node *anchor_behind_tensor(const ets_keys *anchors, const ets_graph_tensor *tensor) {
    for (int i = 0; i < LONGEST_WALK && tensor && tensor->producer; i++) {
        if (ets_keys_find_address(anchors, tensor->producer) != ETS_NONE) {
            return tensor->producer;
        }
        tensor = ets_first_input(tensor->producer);
    }
    return NULL;
}

/* Both graphs list an operator's inputs in one order, so the producers' nodes must be among the node's
 * sources in that order. */
static bool producers_agree(ets_backend_ops ops, const ets_backend_op *op, const ets_keys *anchors) {
    const ets_node *node = op->nodes.items[0];
    size_t argument = 0, item = 0;
    for (size_t i = 0; i < op->producers.count; i++) {
        const ets_backend_op *producer = anchor_behind_op(ops, op->producers.items[i]);
        bool is_found = !producer;
        while (!is_found && argument < node->arguments.count) {
            ets_graph_tensors tensors = node->arguments.items[argument].tensors;
            if (item < tensors.count) {
                is_found = anchor_behind_tensor(anchors, tensors.items[item++]) == producer->nodes.items[0];
            } else {
                argument++;
                item = 0;
            }
        }
        if (!is_found) {
            return false;
        }
    }
    return true;
}

size_t ets_check_dataflow(ets_arena *scratch, ets_backend_ops ops) {
    ets_keys anchors = {0};
    for (size_t i = 0; i < ops.count; i++) {
        if (is_anchor(&ops.items[i])) {
            ets_keys_add_address(scratch, &anchors, ops.items[i].nodes.items[0]);
        }
    }
    /* Nothing says which end of a contradicted edge is wrong, so both are doubted, with the other inputs. */
    ETS_LIST(ets_backend_op *) doubted = {0};
    size_t contradictions = 0;
    for (size_t i = 0; i < ops.count; i++) {
        ets_backend_op *op = &ops.items[i];
        if (!is_anchor(op) || producers_agree(ops, op, &anchors)) {
            continue;
        }
        contradictions++;
        ETS_PUSH(scratch, doubted, op);
        for (size_t j = 0; j < op->producers.count; j++) {
            ets_backend_op *producer = anchor_behind_op(ops, op->producers.items[j]);
            if (producer) {
                ETS_PUSH(scratch, doubted, producer);
            }
        }
    }
    for (size_t i = 0; i < doubted.count; i++) {
        doubted.items[i]->nodes.count = 0;
    }
    return contradictions;
}
