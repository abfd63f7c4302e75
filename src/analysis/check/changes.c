/* What changed between two programs: the facts that differ, and the weights and payloads whose bytes do. */
#include <math.h>

#include "analysis/check/contents.h"
#include "analysis/check/facts.h"

typedef struct comparison {
    ets_arena *arena;
    bool have_names; /* Both sides have an ETRecord. */
    ets_keys keys;
    ETS_LIST(ets_changed_fact) pairs; /* Numbered as `keys`. */
} comparison;

/* What only an ETRecord tells would seem to have come or gone if one side has none. A constant with no name
 * has only a number, which any other change can shift. */
static bool can_compare(const comparison *work, const ets_fact *fact, bool neither_has_names) {
    if (ets_same_text(fact->kind, "module") || ets_same_text(fact->kind, "weight")) {
        return work->have_names || neither_has_names;
    }
    return !ets_same_text(fact->kind, "constant");
}

static ets_changed_fact *pair_for(comparison *work, const ets_fact *fact) {
    const char *key =
        ets_format(work->arena, "%s\n%s\n%s", fact->kind, fact->method ? fact->method : "", fact->name);
    uint32_t index = ets_keys_add_text(work->arena, &work->keys, key);
    if (index == work->pairs.count) {
        ets_fact absent = {fact->kind, fact->method, fact->name, fact->unit, NAN};
        ETS_PUSH(work->arena, work->pairs, (ets_changed_fact){absent, absent});
    }
    return &work->pairs.items[index];
}

static bool differ(const ets_changed_fact *pair) {
    bool same_amount =
        pair->old.amount == pair->now.amount || (isnan(pair->old.amount) && isnan(pair->now.amount));
    return !same_amount || !ets_same_text(pair->old.text, pair->now.text);
}

static void add_payloads(ets_arena *arena, ets_contents *contents, const ets_program *program) {
    for (size_t i = 0; i < program->plans.count; i++) {
        for (size_t j = 0; j < program->plans.items[i].delegates.count; j++) {
            ets_add_content(arena, contents, program->plans.items[i].delegates.items[j].payload, 0);
        }
    }
}

static void note_new_bytes(comparison *work, const char *name, size_t count) {
    if (count) {
        pair_for(work, &(ets_fact){"values", NULL, name, ETS_FACT_COUNT})->now.amount = (double)count;
    }
}

/* Training changes a weight's values and nothing else. Likewise, another SDK may change only a
 * payload's bytes. */
static void compare_bytes(comparison *work, const ets_check *old, const ets_check *now) {
    ets_contents contents = {4 * ets_total_file_bytes(now->program, now->data_files)};
    add_payloads(work->arena, &contents, old->program);
    bool has_all_values = true;
    for (size_t i = 0; i < old->weights.count; i++) {
        ets_add_content(work->arena, &contents, old->weights.items[i].data, 0);
        has_all_values = has_all_values && old->weights.items[i].file;
    }
    size_t new_weights = 0;
    for (size_t i = 0; has_all_values && i < now->weights.count; i++) {
        const ets_weight *weight = &now->weights.items[i];
        if (!weight->file || ets_find_content(&contents, weight->data) != ETS_NONE) {
            continue;
        }
        new_weights++;
        ets_changed_fact *pair =
            weight->is_named ? pair_for(work, &(ets_fact){"weight", NULL, weight->name}) : NULL;
        if (pair && pair->now.text && !differ(pair)) {
            pair->now.text = ets_format(work->arena, "%s, other values", pair->now.text);
        }
    }
    note_new_bytes(work, "weights with new values", new_weights);
    size_t new_payloads = 0;
    for (size_t i = 0; i < now->methods.count; i++) {
        const ets_plan *plan = now->methods.items[i].method.plan;
        for (size_t j = 0; j < plan->delegates.count; j++) {
            ets_bytes payload = plan->delegates.items[j].payload;
            new_payloads += payload.size && ets_find_content(&contents, payload) == ETS_NONE;
        }
    }
    note_new_bytes(work, "payloads with new bytes", new_payloads);
}

static bool have_same_bytes(ets_bytes a, ets_bytes b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static bool are_identical(const ets_check *old, const ets_check *now) {
    bool same = old->data_files.count == now->data_files.count &&
                have_same_bytes(old->program->bytes, now->program->bytes);
    for (size_t i = 0; same && i < old->data_files.count; i++) {
        same = have_same_bytes(old->data_files.items[i].bytes, now->data_files.items[i].bytes);
    }
    return same;
}

ets_program_changes ets_compare_programs(ets_arena *arena, const ets_check *old, const ets_check *now) {
    static const char *const kinds[] = {"file",     "method", "input",       "output", "backend", "kernel",
                                        "operator", "module", "weight_type", "values", "weight",  "advice"};
    ets_program_changes changes = {old, are_identical(old, now)};
    if (changes.are_identical) {
        return changes;
    }
    comparison work = {arena, old->has_etrecord && now->has_etrecord};
    const ets_check *sides[] = {now, old};
    for (size_t side = 0; side < ETS_COUNT(sides); side++) {
        ets_facts facts = ets_list_facts(arena, sides[side]);
        for (size_t i = 0; i < facts.count; i++) {
            if (can_compare(&work, &facts.items[i], !old->has_etrecord && !now->has_etrecord)) {
                ets_changed_fact *pair = pair_for(&work, &facts.items[i]);
                *(side ? &pair->old : &pair->now) = facts.items[i];
            }
        }
    }
    compare_bytes(&work, old, now);
    for (size_t kind = 0; kind < ETS_COUNT(kinds); kind++) {
        for (size_t i = 0; i < work.pairs.count; i++) {
            if (ets_same_text(work.pairs.items[i].now.kind, kinds[kind]) && differ(&work.pairs.items[i])) {
                ETS_PUSH(arena, changes.facts, work.pairs.items[i]);
            }
        }
    }
    return changes;
}
