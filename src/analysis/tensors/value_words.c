#include "analysis/tensors/value_words.h"

#include "analysis/labels/describe.h"
#include "analysis/labels/operator_name.h"

const char *ets_value_role_name(ets_value_role role) {
    static const char *const names[] = {"output", "input", "argument", "internal", "result"};
    return names[role];
}

static const char *name_operators(ets_arena *arena, const ets_label *label) {
    ets_texts names = {0};
    for (size_t i = 0; i < label->ops.count; i++) {
        ets_add_distinct(arena, &names, ets_operator_stem(arena, label->ops.items[i]));
    }
    return ets_join(arena, names.items, names.count, " + ");
}

const char *ets_describe_operator(ets_arena *arena, const ets_slot *slot) {
    const ets_logger *logger = slot->logger;
    if (!logger->is_delegate_call) {
        return logger->name || slot->label->ops.count != 1 ? logger->name : slot->label->ops.items[0];
    }
    const char *backend = slot->label->backend ? slot->label->backend : "delegate call";
    if (slot->operator_count > ETS_MOST_FUSED) {
        return ets_format(arena, "%s, %zu operators", backend, slot->operator_count);
    }
    bool are_few = slot->label->ops.count > 0 && slot->label->ops.count <= ETS_MOST_FUSED;
    return are_few ? name_operators(arena, slot->label) : backend;
}

static const char *around(ets_arena *arena, const char *before, const char *text, const char *after) {
    return text ? ets_format(arena, "%s%s%s", before, text, after) : "";
}

const char *ets_say_where(ets_arena *arena, const ets_label *label) {
    return ets_format(arena, "%s%s", around(arena, " in ", ets_describe_modules(arena, label), ""),
                      around(arena, ", at ", ets_describe_sources(arena, label), ""));
}

/* A conversion has no line of its own, and is there for the sake of the operator that reads its result. */
static const char *say_reader(ets_arena *arena, const ets_values *values, const ets_slot *slot) {
    const ets_nodes *nodes = &slot->label->nodes;
    if (slot->origin == ETS_NONE || slot->quantization.scale == 0 || nodes->count != 1 ||
        !ets_node_is_quantization(nodes->items[0])) {
        return NULL;
    }
    ets_nodes readers = values->groups[slot->logger->group].flow->tensors.items[slot->origin].readers;
    ets_label label = {0};
    ets_label_add_nodes(arena, &label, readers);
    return readers.count == 0
               ? NULL
               : ets_format(arena, ", for the %s%s", ets_operator_stem(arena, readers.items[0]->op_type),
                            ets_say_where(arena, &label));
}

static const char *say_rounders(ets_arena *arena, const ets_label *rounders) {
    ets_texts modules = {0};
    for (size_t i = 0; i < rounders->modules.count && rounders->modules.count <= ETS_MOST_FUSED; i++) {
        ETS_PUSH(arena, modules, ets_describe_module(rounders->modules.items[i]));
    }
    const char *where = modules.count > 1 ? ets_format(arena, " in %s",
                                                       ets_join(arena, modules.items, modules.count, " and "))
                                          : ets_say_where(arena, rounders);
    return ets_format(arena, ", which is quantised%s", where);
}

const char *ets_say_place(ets_arena *arena, const ets_tensors *tensors, const ets_logged_value *value) {
    const ets_slot *slot = ets_slot_of(tensors->values, value);
    const ets_logger *logger = slot->logger;
    const char *run = tensors->run_count > 1 ? ets_format(arena, ", in run %" PRIu32, value->run) : "";
    if (slot->is_model_input) {
        return ets_format(arena, "an input of the model%s", run);
    }
    if (slot->role == ETS_VALUE_RESULT) {
        return ets_format(arena, "output %" PRIu32 " of the program%s", slot->position, run);
    }
    const char *part = "";
    if (slot->role == ETS_VALUE_INPUT || slot->role == ETS_VALUE_ARGUMENT) {
        part = ets_format(arena, "%s %" PRIu32 " of ", ets_value_role_name(slot->role), slot->position);
    }
    const char *where = say_reader(arena, tensors->values, slot);
    bool is_finite = value->statistics.nan_count + value->statistics.infinity_count == 0;
    if (slot->writer && slot->rounders && value->step == 0 && value->comparison.charged_to && is_finite) {
        where = say_rounders(arena, slot->rounders); /* Its writer is in float, and so is not to blame. */
    } else if (slot->writer) {
        where = ets_format(arena, ", written by %s%s", name_operators(arena, slot->writer),
                           ets_say_where(arena, slot->writer));
    }
    return ets_format(arena, "%sinstruction %" PRId32 "%s%s%s", part, logger->instruction,
                      around(arena, " (", ets_describe_operator(arena, slot), ")"),
                      where ? where : ets_say_where(arena, slot->label), run);
}

const char *ets_say_not_finite(ets_arena *arena, const ets_tensors *tensors, const ets_logged_value *value) {
    bool is_nan = value == tensors->first_nan;
    return ets_format(arena, "First %s: %s: %" PRIu64 " of %" PRId64 " elements.",
                      is_nan ? "NaN" : "infinity", ets_say_place(arena, tensors, value),
                      is_nan ? value->statistics.nan_count : value->statistics.infinity_count,
                      ets_shape_elements(&value->tensor->shape));
}

/* It is made of numbers alone, since a name from a trace could be a path. Names sort in execution order. */
const char *ets_value_file_name(ets_arena *arena, const ets_values *values, const ets_logged_value *value) {
    if (value->presence != ETS_PRESENT) {
        return NULL;
    }
    const ets_slot *slot = ets_slot_of(values, value);
    const ets_logger *logger = slot->logger;
    return ets_format(arena, "run%" PRIu32 "_%04" PRIu32 "_%s%s.npy", value->run, value->index,
                      logger->chain == -1 ? ""
                                          : ets_format(arena, "instruction%" PRId32 "_", logger->instruction),
                      ets_value_role_name(slot->role));
}
