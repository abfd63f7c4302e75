#include "analysis/tensors/value_roles.h"

#include "analysis/backends/delegate_map.h"

typedef struct place {
    int32_t chain, instruction;
} place;

typedef struct method_facts {
    ets_arena *arena;
    ets_values *values;
    const ets_method *method;
    const ets_dataflow *flow;
    ets_delegate_maps *maps;
    ets_keys places;
    ETS_LIST(const ets_site *) sites; /* For each place, its delegate call or else its first kernel. */
    /* By the plan's values: the first instruction to use each, and which tensor input it is, from 1. */
    const ets_instruction **first_users;
    uint32_t *input_numbers;
} method_facts;

static void index_sites(method_facts *facts, const ets_group *group) {
    for (size_t i = 0; i < group->sites.count; i++) {
        const ets_site *site = &facts->values->analysis->sites.items[group->sites.items[i]];
        if (site->role != ETS_ROLE_KERNEL && site->role != ETS_ROLE_DELEGATE_CALL) {
            continue;
        }
        place key = {site->event->chain, site->event->instruction};
        uint32_t number = ets_keys_add(facts->arena, &facts->places, &key, sizeof key);
        if (number == facts->sites.count) {
            ETS_PUSH(facts->arena, facts->sites, site);
        } else if (site->role == ETS_ROLE_DELEGATE_CALL) {
            facts->sites.items[number] = site;
        }
    }
}

static void index_plan(method_facts *facts, const ets_plan *plan) {
    facts->first_users = ETS_NEW(facts->arena, const ets_instruction *, plan->values.count);
    facts->input_numbers = ETS_NEW(facts->arena, uint32_t, plan->values.count);
    for (uint32_t i = 0, tensors = 0; i < plan->inputs.count; i++) {
        if (plan->values.items[plan->inputs.items[i]].kind == ETS_PLAN_TENSOR) {
            facts->input_numbers[plan->inputs.items[i]] = ++tensors;
        }
    }
    for (size_t chain = plan->chains.count; chain-- > 0;) {
        for (size_t i = plan->chains.items[chain].count; i-- > 0;) {
            const ets_instruction *instruction = &plan->chains.items[chain].items[i];
            for (size_t j = 0; j < instruction->arguments.count; j++) {
                facts->first_users[instruction->arguments.items[j]] = instruction;
            }
        }
    }
}

/* A delegate's outputs come last, and nothing has used them before. That is also true of an input that
 * is a view or a buffer, so the ETRecord's count is better where there is one. */
static size_t count_new_arguments(const method_facts *facts, const ets_instruction *call) {
    size_t count = 0;
    for (; count + 1 < call->arguments.count; count++) {
        uint32_t value = call->arguments.items[call->arguments.count - 1 - count];
        if (facts->first_users[value] != call || facts->input_numbers[value] ||
            facts->method->plan->values.items[value].is_constant) {
            return count;
        }
    }
    return ETS_MAX(count, 1);
}

static void mark_model_input(const method_facts *facts, ets_slot *slot, size_t input) {
    slot->role = ETS_VALUE_INPUT;
    slot->is_model_input = true;
    if (facts->flow && input < facts->flow->inputs.count) {
        slot->origin = facts->flow->inputs.items[input];
    }
}

static void assign_call_roles(const method_facts *facts, const ets_logger *logger) {
    const ets_instruction *call =
        ets_plan_instruction(facts->method->plan, logger->chain, logger->instruction);
    const ets_etrecord_instruction *entry =
        ets_etrecord_instruction_at(facts->method->etrecord, logger->instruction);
    if (call && (!facts->input_numbers || call->arguments.count < logger->slots.count)) {
        call = NULL;
    }
    size_t arguments = call ? call->arguments.count : logger->slots.count;
    bool is_recorded = entry && entry->output_count >= 0;
    size_t outputs = is_recorded ? (size_t)entry->output_count : call ? count_new_arguments(facts, call) : 1;
    for (size_t i = 0; i < logger->slots.count && i + outputs < arguments; i++) {
        ets_slot *slot = &facts->values->slots.items[logger->slots.items[i]];
        slot->role = is_recorded || call || i == 0 ? ETS_VALUE_INPUT : ETS_VALUE_ARGUMENT;
        uint32_t input_number = call ? facts->input_numbers[call->arguments.items[i]] : 0;
        if (input_number) {
            mark_model_input(facts, slot, input_number - 1);
        }
    }
}

static void label_internal(const method_facts *facts, ets_logger *logger) {
    ets_mapped_event mapped = ets_look_up_delegate_event(facts->maps, facts->method->etrecord,
                                                         logger->instruction, logger->delegate_id);
    logger->name = logger->delegate_id;
    if (mapped.nodes.count > 0) {
        logger->label.attribution = ETS_ATTRIBUTION_EXACT;
        ets_label_add_nodes(facts->arena, &logger->label, mapped.nodes);
    }
}

static void label_instruction(const method_facts *facts, ets_logger *logger) {
    place key = {logger->chain, logger->instruction};
    uint32_t number = ets_keys_find(&facts->places, &key, sizeof key);
    const ets_site *site = number < facts->sites.count ? facts->sites.items[number] : NULL;
    logger->label =
        site ? site->label : ets_label_instruction(facts->arena, facts->method, key.chain, key.instruction);
    logger->is_delegate_call = logger->label.backend || (site && site->role == ETS_ROLE_DELEGATE_CALL);
    logger->name = logger->is_delegate_call ? logger->label.backend : logger->label.operator_name;
    if (!logger->name && site) {
        logger->name = site->name;
    }
}

static void assign(const method_facts *facts, ets_logger *logger) {
    bool is_outside = logger->chain == -1;
    bool logs_inputs = is_outside && ets_same_text(logger->delegate_id, ETS_MODEL_INPUT_NAME);
    for (size_t i = 0; i < logger->slots.count; i++) {
        ets_slot *slot = &facts->values->slots.items[logger->slots.items[i]];
        slot->role = logger->delegate_id ? ETS_VALUE_INTERNAL
                     : is_outside        ? ETS_VALUE_RESULT
                                         : ETS_VALUE_OUTPUT;
        if (logs_inputs) {
            mark_model_input(facts, slot, i);
        }
    }
    if (logger->delegate_id && !logs_inputs) {
        label_internal(facts, logger);
    } else if (!is_outside) {
        label_instruction(facts, logger);
    }
    if (logger->is_delegate_call) {
        assign_call_roles(facts, logger);
    }
}

void ets_assign_roles(ets_arena *arena, ets_values *values, uint32_t group) {
    const ets_group *analysed = &values->analysis->groups.items[group];
    const ets_method *method = &analysed->method;
    ets_value_group *logged = &values->groups[group];
    if (method->etrecord && method->etrecord->graph) {
        logged->flow = ets_trace_dataflow(arena, method->etrecord->graph);
    }
    method_facts facts = {arena, values, method, logged->flow, &(ets_delegate_maps){.arena = arena}};
    index_sites(&facts, analysed);
    if (method->plan) {
        index_plan(&facts, method->plan);
    }
    for (size_t i = 0; i < logged->loggers.count; i++) {
        assign(&facts, logged->loggers.items[i]);
    }
}
