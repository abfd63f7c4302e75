#include "analysis/core/match.h"

#include <string.h>

#include "analysis/labels/operator_name.h"

/* One instruction, as far as a plan or a trace shows it. */
typedef struct evidence {
    int32_t chain, instruction;
    ets_instruction_kind kind;
    const char *name; /* The operator or the backend; NULL if unknown. */
    const ets_shape *result;
} evidence;

struct ets_known_method {
    ETS_LIST(evidence) instructions;
    bool is_whole; /* It has every instruction of the method. */
    bool jumps;    /* It has a branch or a loop. */
};

static const char *kind_name(ets_instruction_kind kind) {
    static const char *const names[] = {"something else", "a kernel call", "a delegate call",
                                        "a move",         "a jump",        "a free"};
    return names[kind];
}

static const char *site_name(const ets_analysis *analysis, uint32_t site) {
    return ets_trace_name(analysis->trace, analysis->sites.items[site].event->name);
}

static evidence executed_evidence(const ets_analysis *analysis, const ets_executed *executed) {
    static const char *const calls[] = {NULL,        "OPERATOR_CALL", "DELEGATE_CALL",
                                        "MOVE_CALL", "JF_CALL",       "FREE_CALL"};
    evidence found = {executed->chain, executed->instruction, ETS_INSTRUCTION_KERNEL};
    if (executed->is_delegate) {
        found.kind = ETS_INSTRUCTION_DELEGATE;
        return found;
    }
    for (size_t i = 1; executed->call != ETS_NONE && i < ETS_COUNT(calls); i++) {
        found.kind = ets_same_text(site_name(analysis, executed->call), calls[i]) ? (ets_instruction_kind)i
                                                                                  : found.kind;
    }
    found.name = executed->inner.count ? site_name(analysis, ETS_LAST(executed->inner)) : NULL;
    return found;
}

const ets_known_method *ets_executed_method(ets_arena *arena, const ets_analysis *analysis,
                                            const ets_group *group) {
    ets_known_method *all = ETS_NEW(arena, ets_known_method, 1);
    bool has_calls = false;
    for (size_t i = 0; i < group->instructions.count; i++) {
        const ets_executed *executed = &group->instructions.items[i];
        if (executed->chain != -1) {
            ETS_PUSH(arena, all->instructions, executed_evidence(analysis, executed));
            all->jumps = all->jumps || ETS_LAST(all->instructions).kind == ETS_INSTRUCTION_JUMP;
            has_calls = has_calls || executed->call != ETS_NONE;
        }
    }
    for (size_t i = 0; has_calls && !all->jumps && i < group->runs.count; i++) {
        const ets_run *run = ets_run_at(analysis, group->runs.items[i]);
        all->is_whole |= ets_ran_to_the_end(run) && !run->is_stepped;
    }
    return all;
}

static bool is_operator(const char *stored, const char *planned) {
    if (ets_starts_with(stored, ETS_KERNEL_PREFIX)) {
        return strcmp(ets_bare_operator(stored), ets_bare_operator(planned)) == 0;
    }
    return ets_same_operator(stored, planned);
}

const char *ets_plan_mismatch(ets_arena *arena, const ets_known_method *ran, const ets_plan *plan) {
    for (size_t i = 0; i < ran->instructions.count; i++) {
        const evidence *seen = &ran->instructions.items[i];
        const ets_instruction *planned = ets_plan_instruction(plan, seen->chain, seen->instruction);
        if (!planned) {
            return ets_format(arena, "it has no instruction %d", seen->instruction);
        }
        /* With no call span around it, a delegate's plain span looks like a kernel's. */
        bool is_unsure = !ran->is_whole && seen->name && planned->kind == ETS_INSTRUCTION_DELEGATE &&
                         !ets_starts_with(seen->name, ETS_KERNEL_PREFIX);
        if (!is_unsure &&
            (planned->kind != seen->kind ||
             (seen->name && planned->operator_name && !is_operator(seen->name, planned->operator_name)))) {
            return ets_format(arena, "its instruction %d is %s, but %s ran", seen->instruction,
                              planned->operator_name ? planned->operator_name : kind_name(planned->kind),
                              seen->name ? ets_bare_operator(seen->name) : kind_name(seen->kind));
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < plan->chains.count; i++) {
        count += plan->chains.items[i].count;
    }
    if (ran->is_whole && count != ran->instructions.count) {
        return ets_format(arena, "it has %zu instructions, but %zu ran", count, ran->instructions.count);
    }
    return NULL;
}

/* Passes that run after the ETRecord is saved bring in these operators, under other nodes' handles. */
static bool is_made_by_a_pass(const char *name) {
    const char *bare = ets_bare_operator(name);
    bool is_custom = strstr(name, "::") && !ets_starts_with(name, "aten::");
    return is_custom || strstr(bare, "quant") || ets_starts_with(bare, "embedding_") ||
           ets_starts_with(bare, "sym_") || ets_same_operator(bare, "copy") || strstr(bare, "dim_order");
}

/* Passes also rewrite the odd ordinary operator, so a few kernels may differ from their nodes. */
enum {
    KERNELS_FOR_EACH_DIFFERENCE = 10
};

static const char *operators_mismatch(ets_arena *arena, const ets_known_method *known,
                                      const ets_etrecord_method *etrecord) {
    size_t compared = 0;
    size_t different = 0;
    const char *reason = NULL;
    for (size_t i = 0; i < known->instructions.count; i++) {
        const evidence *seen = &known->instructions.items[i];
        const ets_etrecord_instruction *entry = ets_etrecord_instruction_at(etrecord, seen->instruction);
        ets_nodes nodes = entry ? ets_instruction_nodes(arena, etrecord, entry) : (ets_nodes){0};
        /* An ETRecord has no entries for a branch's instructions, and no nodes for some that passes add. */
        if (seen->kind != ETS_INSTRUCTION_KERNEL || !seen->name || is_made_by_a_pass(seen->name) ||
            (entry ? !nodes.count : known->jumps)) {
            continue;
        }
        compared++;
        if (ets_matching_nodes(arena, nodes, seen->name, seen->result).count) {
            continue;
        }
        const char *recorded = nodes.count ? nodes.items[0]->op_type : "nothing";
        if (nodes.count && ets_matching_nodes(arena, nodes, seen->name, NULL).count == nodes.count) {
            return ets_format(arena, "its %s at instruction %d has another shape", recorded,
                              seen->instruction);
        }
        if (!different++) {
            reason = ets_format(arena, "it has %s at instruction %d, not %s", recorded, seen->instruction,
                                ets_bare_operator(seen->name));
        }
    }
    return different * KERNELS_FOR_EACH_DIFFERENCE > compared ? reason : NULL;
}

static const char *instructions_mismatch(ets_arena *arena, const ets_known_method *known,
                                         const ets_etrecord_method *etrecord) {
    if (!etrecord->instructions.count && known->instructions.count) {
        return "it maps no instruction to its graph";
    }
    if (known->is_whole && etrecord->instructions.count &&
        (size_t)ETS_LAST(etrecord->instructions).id >= known->instructions.count) {
        return ets_format(arena, "it goes on to instruction %d, but the method has only %zu",
                          ETS_LAST(etrecord->instructions).id, known->instructions.count);
    }
    for (size_t i = 0; i < known->instructions.count; i++) {
        const evidence *seen = &known->instructions.items[i];
        const ets_etrecord_instruction *entry = ets_etrecord_instruction_at(etrecord, seen->instruction);
        ets_instruction_kind kind =
            entry && entry->backend ? ETS_INSTRUCTION_DELEGATE : ETS_INSTRUCTION_KERNEL;
        if (entry ? kind != seen->kind : seen->kind == ETS_INSTRUCTION_DELEGATE && !known->jumps) {
            return ets_format(arena, "it does not have %s at instruction %d", kind_name(seen->kind),
                              seen->instruction);
        }
        if (entry && entry->backend && seen->name && strcmp(entry->backend, seen->name) != 0) {
            return ets_format(arena, "it calls %s at instruction %d, not %s", entry->backend,
                              seen->instruction, seen->name);
        }
    }
    return NULL;
}

const char *ets_etrecord_mismatch(ets_arena *arena, const ets_known_method *known,
                                  const ets_etrecord_method *etrecord) {
    ets_arena *scratch = ets_arena_open_child(arena);
    const char *reason = instructions_mismatch(scratch, known, etrecord);
    reason = reason ? reason : operators_mismatch(scratch, known, etrecord);
    reason = reason ? ets_format(arena, "%s", reason) : NULL;
    ets_arena_close(scratch);
    return reason;
}

const char *ets_etrecord_mismatch_with_plan(ets_arena *arena, const ets_etrecord_method *etrecord,
                                            const ets_plan *plan) {
    ets_arena *scratch = ets_arena_open_child(arena);
    ets_known_method known = {.is_whole = true};
    const ets_instruction *planned = NULL;
    for (int32_t i = 0; (planned = ets_plan_instruction(plan, 0, i)); i++) {
        evidence seen = {0, i, planned->kind, planned->operator_name};
        if (planned->kind == ETS_INSTRUCTION_DELEGATE) {
            seen.name = planned->delegate->backend;
        }
        seen.result = planned->kind == ETS_INSTRUCTION_KERNEL ? ets_kernel_result(plan, planned) : NULL;
        known.jumps = known.jumps || planned->kind == ETS_INSTRUCTION_JUMP;
        ETS_PUSH(scratch, known.instructions, seen);
    }
    const char *reason = ets_etrecord_mismatch(arena, &known, etrecord);
    ets_arena_close(scratch);
    return reason;
}
