#include "analysis/tensors/slot_pairs.h"

#include <string.h>

#include "analysis/labels/operator_name.h"
#include "analysis/tensors/counterparts.h"

typedef struct pairer {
    ets_arena *arena;
    const ets_values *values, *baseline;
    const ets_value_group *ours, *theirs;
    const uint32_t *counterparts;  /* NULL unless both have an ETRecord. */
    uint32_t *viewed_counterparts; /* The same between what tensors are views of. */
    ets_slot_pair *pairs;
    ets_indices slots; /* Ours, in order. */

    ets_keys logger_keys; /* Theirs. */
    ETS_LIST(const ets_logger *) loggers;
    ets_keys origin_keys;
    ets_indices origin_slots;
} pairer;

typedef struct origin_key {
    uint32_t origin;
    int32_t type;
} origin_key;

/* In place of a type, ANY_TYPE finds the first slot that holds the origin in any type, and ANY_VIEW the first
 * that holds any view of it. */
enum {
    ANY_TYPE = INT32_MIN,
    ANY_VIEW
};

static const char *logger_key(ets_arena *arena, const ets_logger *logger) {
    return ets_format(arena, "%d %d%s%s", logger->chain, logger->instruction, logger->delegate_id ? " " : "",
                      logger->delegate_id ? logger->delegate_id : "");
}

static void index_origin(pairer *p, origin_key key, uint32_t slot) {
    if (ets_keys_add(p->arena, &p->origin_keys, &key, sizeof key) == p->origin_slots.count) {
        ETS_PUSH(p->arena, p->origin_slots, slot);
    }
}

static void index_baseline(pairer *p) {
    for (size_t i = 0; i < p->theirs->loggers.count; i++) {
        const ets_logger *logger = p->theirs->loggers.items[i];
        if (ets_keys_add_text(p->arena, &p->logger_keys, logger_key(p->arena, logger)) == p->loggers.count) {
            ETS_PUSH(p->arena, p->loggers, logger);
        }
        for (size_t j = 0; j < logger->slots.count; j++) {
            const ets_slot *slot = &p->baseline->slots.items[logger->slots.items[j]];
            if (slot->origin == ETS_NONE) {
                continue;
            }
            uint32_t viewed = p->theirs->flow->tensors.items[slot->origin].viewed;
            index_origin(p, (origin_key){slot->origin, slot->shape.type}, logger->slots.items[j]);
            index_origin(p, (origin_key){slot->origin, ANY_TYPE}, logger->slots.items[j]);
            index_origin(p, (origin_key){viewed, ANY_VIEW}, logger->slots.items[j]);
        }
    }
}

static const ets_logger *logger_in_place_of(const pairer *p, const ets_logger *logger) {
    uint32_t number = ets_keys_find_text(&p->logger_keys, logger_key(p->arena, logger));
    return number < p->loggers.count ? p->loggers.items[number] : NULL;
}

static uint32_t slot_in_place_of(const pairer *p, const ets_slot *slot) {
    const ets_logger *logger = logger_in_place_of(p, slot->logger);
    return logger && slot->position < logger->slots.count ? logger->slots.items[slot->position] : ETS_NONE;
}

static void find_counterparts(pairer *p, const ets_dataflow *ours, const ets_dataflow *theirs) {
    p->counterparts = ets_find_counterparts(p->arena, ours, theirs);
    p->viewed_counterparts = ets_new_indices(p->arena, ours->tensors.count);
    for (size_t i = ours->tensors.count; i-- > 0;) {
        if (p->counterparts[i] != ETS_NONE) {
            p->viewed_counterparts[ours->tensors.items[i].viewed] =
                theirs->tensors.items[p->counterparts[i]].viewed;
        }
    }
}

/* A view is often no instruction at all, so one side may have logged the tensor only in another shape. */
static ets_slot_pair pair_by_graph(const pairer *p, const ets_slot *slot) {
    if (!p->counterparts || slot->origin == ETS_NONE) {
        return (ets_slot_pair){ETS_NONE};
    }
    const origin_key keys[] = {
        {p->counterparts[slot->origin], slot->shape.type},
        {p->counterparts[slot->origin], ANY_TYPE},
        {p->viewed_counterparts[p->ours->flow->tensors.items[slot->origin].viewed], ANY_VIEW},
    };
    for (size_t i = 0; i < ETS_COUNT(keys); i++) {
        uint32_t number = ets_keys_find(&p->origin_keys, &keys[i], sizeof keys[i]);
        if (number < p->origin_slots.count) {
            return (ets_slot_pair){p->origin_slots.items[number], keys[i].type == ANY_VIEW};
        }
    }
    return (ets_slot_pair){ETS_NONE};
}

/* ---- Whether both ran the same instructions ---- */

static bool conflict(const pairer *p, const ets_slot *ours, const ets_slot *theirs) {
    const ets_logger *a = ours->logger, *b = theirs->logger;
    if (a->is_delegate_call != b->is_delegate_call || a->slots.count != b->slots.count) {
        return true;
    }
    if (!a->is_delegate_call && a->name && b->name && !ets_same_operator(a->name, b->name)) {
        return true;
    }
    if (p->counterparts && ours->origin != ETS_NONE && theirs->origin != ETS_NONE &&
        p->counterparts[ours->origin] != ETS_NONE) {
        return p->counterparts[ours->origin] != theirs->origin;
    }
    return ours->shape.rank != theirs->shape.rank;
}

/* -1 if unknown. A run that stopped early says nothing of how long the method is. */
static int32_t last_instruction(const ets_analysis *analysis, uint32_t group) {
    const ets_group *runs = &analysis->groups.items[group];
    bool has_whole_run = false;
    for (size_t i = 0; i < runs->runs.count; i++) {
        has_whole_run |= ets_run_at(analysis, runs->runs.items[i])->state == ETS_STATE_COMPLETE;
    }
    int32_t last = -1;
    for (size_t i = 0; i < runs->sites.count && has_whole_run; i++) {
        const ets_event *event = analysis->sites.items[runs->sites.items[i]].event;
        last = event->chain == -1 ? last : ETS_MAX(last, event->instruction);
    }
    return last;
}

static bool have_same_instructions(const pairer *p, int32_t our_last, int32_t their_last) {
    bool same = our_last == their_last || our_last < 0 || their_last < 0;
    for (size_t i = 0; i < p->slots.count && same; i++) {
        const ets_slot *slot = &p->values->slots.items[p->slots.items[i]];
        uint32_t other = slot->logger->chain == -1 ? ETS_NONE : slot_in_place_of(p, slot);
        same = other == ETS_NONE || !conflict(p, slot, &p->baseline->slots.items[other]);
    }
    return same;
}

/* ---- What each slot was computed from ---- */

static void add_inputs(ets_arena *arena, ets_indices *inputs, ets_indices more) {
    for (size_t i = 0; i < more.count && inputs->count < ETS_MAX_SLOT_INPUTS; i++) {
        bool is_new = true;
        for (size_t j = 0; j < inputs->count; j++) {
            is_new &= inputs->items[j] != more.items[i];
        }
        if (is_new) {
            ETS_PUSH(arena, *inputs, more.items[i]);
        }
    }
}

/* For each tensor, the nearest paired slots before it. `held` has the paired slot that holds each. */
static ets_indices *trace_ancestors(ets_arena *arena, const ets_dataflow *flow, uint32_t *held) {
    ets_indices *ancestors = ETS_NEW(arena, ets_indices, flow->tensors.count);
    for (size_t i = 0; i < flow->nodes.count; i++) {
        const ets_node *node = flow->nodes.items[i];
        ets_indices inputs = {0};
        for (size_t j = 0; j < node->arguments.count; j++) {
            for (size_t k = 0; k < node->arguments.items[j].tensors.count; k++) {
                uint32_t read = ets_flow_origin(flow, node->arguments.items[j].tensors.items[k]);
                add_inputs(arena, &inputs,
                           held[read] == ETS_NONE ? ancestors[read] : (ets_indices){&held[read], 1});
            }
        }
        for (size_t j = 0; j < node->outputs.count; j++) {
            ancestors[ets_flow_origin(flow, node->outputs.items[j])] = inputs;
        }
    }
    return ancestors;
}

static void find_inputs(const pairer *p, const ets_dataflow *flow) {
    uint32_t *held = ets_new_indices(p->arena, flow->tensors.count);
    for (size_t i = 0; i < p->slots.count; i++) {
        uint32_t slot = p->slots.items[i], origin = p->values->slots.items[slot].origin;
        if (origin == ETS_NONE || p->pairs[slot].baseline == ETS_NONE) {
            continue;
        }
        if (held[origin] != ETS_NONE) { /* It is an earlier slot, converted. */
            ETS_PUSH(p->arena, p->pairs[slot].inputs, held[origin]);
        }
        held[origin] = slot;
    }
    const ets_indices *ancestors = trace_ancestors(p->arena, flow, held);
    for (size_t i = 0; i < p->slots.count; i++) {
        uint32_t slot = p->slots.items[i], origin = p->values->slots.items[slot].origin;
        if (origin != ETS_NONE && p->pairs[slot].inputs.count == 0) {
            p->pairs[slot].inputs = ancestors[origin];
        }
    }
}

ets_slot_pairing ets_pair_slots(ets_arena *arena, const ets_values *values, uint32_t group,
                                const ets_values *baseline, uint32_t baseline_group, ets_slot_pair *pairs) {
    pairer p = {arena,         values, baseline, &values->groups[group], &baseline->groups[baseline_group],
                .pairs = pairs};
    for (size_t i = 0; i < p.ours->loggers.count; i++) {
        ets_indices slots = p.ours->loggers.items[i]->slots;
        ETS_APPEND(arena, p.slots, slots);
    }
    index_baseline(&p);
    if (p.ours->flow && p.theirs->flow) {
        find_counterparts(&p, p.ours->flow, p.theirs->flow);
    }
    bool same = have_same_instructions(&p, last_instruction(values->analysis, group),
                                       last_instruction(baseline->analysis, baseline_group));
    for (size_t i = 0; i < p.slots.count; i++) {
        const ets_slot *slot = &values->slots.items[p.slots.items[i]];
        uint32_t other = same || slot->role == ETS_VALUE_RESULT ? slot_in_place_of(&p, slot) : ETS_NONE;
        pairs[p.slots.items[i]] = other == ETS_NONE ? pair_by_graph(&p, slot) : (ets_slot_pair){other};
    }
    if (p.ours->flow) {
        find_inputs(&p, p.ours->flow);
    }
    return same ? ETS_PAIRED_BY_INSTRUCTION : p.counterparts ? ETS_PAIRED_BY_GRAPH : ETS_PAIRED_BY_RESULT;
}
