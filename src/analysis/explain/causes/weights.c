/* Weights that are kept outside the program, in a .ptd file that was not given or is another program's. */
#include "analysis/explain/causes/causes.h"

#define GIVE_ITS_OWN "Give the .ptd file that was exported together with this .pte"

/* With NULL for `name`, the first external weight. */
static const ets_plan_value *find_weight(const ets_plan *plan, const char *name) {
    for (size_t i = 0; plan && i < plan->values.count; i++) {
        const ets_plan_value *value = &plan->values.items[i];
        if (value->is_external && value->name && (!name || ets_same_text(value->name, name))) {
            return value;
        }
    }
    return NULL;
}

static void conclude(ets_failure *failure, const char *rule, const char *cause) {
    ets_conclude(failure, rule, cause,
                 failure->options->is_from_run ? GIVE_ITS_OWN ", with --data." : GIVE_ITS_OWN ".");
}

static void blame_absent_file(ets_failure *failure) {
    const ets_plan_value *first = find_weight(failure->method.plan, NULL);
    conclude(failure, "no_weights",
             ets_format(failure->arena, "%s keeps %s in a .ptd file, and none was given",
                        ets_failed_method(failure),
                        first ? ets_format(failure->arena, "weights such as %s", first->name) : "weights"));
}

void ets_find_wrong_weights(ets_failure *failure) {
    ets_arena *arena = failure->arena;
    const ets_explain_options *options = failure->options;
    const ets_log_line *missing = ets_find_line(failure, ETS_MESSAGE_MISSING_WEIGHT);
    if (ets_find_line(failure, ETS_MESSAGE_WEIGHTS_DAMAGED)) {
        return; /* The weight may be there, but the runtime could not read it. */
    }
    const ets_log_line *differs = ets_find_line(failure, ETS_MESSAGE_WEIGHT_DIFFERS);
    const char *files = options->data_file_count > 0
                            ? ets_join(arena, options->data_files, options->data_file_count, " or ")
                            : "the .ptd files that were given";
    if (ets_find_line(failure, ETS_MESSAGE_NO_WEIGHTS) ||
        (missing && options->is_from_run && options->data_file_count == 0)) {
        blame_absent_file(failure);
    } else if (missing && missing->message.name) {
        const char *name = missing->message.name;
        const ets_plan_value *weight = find_weight(failure->method.plan, name);
        failure->incident.label = ets_label_users(failure, weight);
        conclude(failure, "wrong_weights",
                 ets_format(arena, "%s needs the weight %s, which is not in %s", ets_failed_method(failure),
                            name, files));
    } else if (differs) {
        conclude(failure, "wrong_weights",
                 ets_format(arena, "a weight in %s has the right name, but another shape or type: %s", files,
                            differs->log.message));
    }
}
