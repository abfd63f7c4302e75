#include "analysis/tensors/tensor_findings.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/labels/describe.h"
#include "analysis/labels/operator_name.h"

/* A delegate call with no more operators than this is taken for one fused operator. */
enum {
    MOST_FUSED = 3
};

const char *ets_value_role_name(ets_value_role role) {
    static const char *const names[] = {"output", "input", "argument", "internal", "result"};
    return names[role];
}

const char *ets_describe_operator(ets_arena *arena, const ets_slot *slot) {
    const ets_logger *logger = slot->logger;
    if (!logger->is_delegate_call) {
        return logger->name || slot->label->ops.count != 1 ? logger->name : slot->label->ops.items[0];
    }
    const char *backend = slot->label->backend ? slot->label->backend : "delegate call";
    if (slot->operator_count > MOST_FUSED) {
        return ets_format(arena, "%s, %zu operators", backend, slot->operator_count);
    }
    ets_texts names = {0};
    for (size_t i = 0; i < slot->label->ops.count && slot->label->ops.count <= MOST_FUSED; i++) {
        ets_add_distinct(arena, &names, ets_operator_stem(arena, slot->label->ops.items[i]));
    }
    return names.count > 0 ? ets_join(arena, names.items, names.count, " + ") : backend;
}

static const char *around(ets_arena *arena, const char *before, const char *text, const char *after) {
    return text ? ets_format(arena, "%s%s%s", before, text, after) : "";
}

static const char *say_place(ets_arena *arena, const ets_tensors *tensors, const ets_logged_value *value) {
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
    return ets_format(arena, "%sinstruction %" PRId32 "%s%s%s%s", part, logger->instruction,
                      around(arena, " (", ets_describe_operator(arena, slot), ")"),
                      around(arena, " in ", ets_describe_modules(arena, slot->label), ""),
                      around(arena, ", at ", ets_describe_sources(arena, slot->label), ""), run);
}

const char *ets_say_not_finite(ets_arena *arena, const ets_tensors *tensors, const ets_logged_value *value) {
    bool is_nan = value == tensors->first_nan;
    return ets_format(arena, "First %s: %s: %" PRIu64 " of %" PRId64 " elements.",
                      is_nan ? "NaN" : "infinity", say_place(arena, tensors, value),
                      is_nan ? value->statistics.nan_count : value->statistics.infinity_count,
                      ets_shape_elements(&value->tensor->shape));
}

static const char *say_difference(ets_arena *arena, const ets_logged_value *value,
                                  const ets_comparison *comparison) {
    const ets_difference *difference = &comparison->difference;
    if (comparison->verdict == ETS_SHAPES_DIFFER) {
        return ets_format(arena, "its shape is %s, and the baseline's is %s",
                          ets_describe_shape(arena, &value->tensor->shape),
                          ets_describe_shape(arena, &comparison->baseline->tensor->shape));
    }
    if (difference->mismatches > 0) {
        return ets_format(arena, "%" PRIu64 " element%s NaN or infinite on one side only",
                          difference->mismatches, difference->mismatches == 1 ? " is" : "s are");
    }
    if (isinf(comparison->min_snr)) {
        return ets_format(arena, "integers must be equal, and these differ by up to %g", difference->largest);
    }
    return ets_format(arena, "its SNR is %.1f dB, under the tolerance of %g dB, and it is off by up to %.3g",
                      difference->snr, comparison->min_snr, difference->largest);
}

static const char *say_agreement(ets_arena *arena, const ets_tensors *tensors) {
    const ets_divergence *divergence = tensors->divergence;
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < tensors->values->values.count; i++) {
        const ets_comparison *comparison = &divergence->comparisons[i];
        if (ets_has_metrics(comparison) && isfinite(comparison->min_snr)) {
            lowest = fmin(lowest, comparison->min_snr);
            highest = fmax(highest, comparison->min_snr);
        }
    }
    const char *tolerance = "equality";
    if (isfinite(lowest)) {
        tolerance = ets_format(arena, "an SNR of %g%s dB, or no difference over %g", lowest,
                               highest > lowest ? ets_format(arena, " to %g", highest) : "",
                               divergence->tolerance.atol);
    }
    return ets_format(arena, "No divergence in the %zu value%s compared, of %zu. The tolerance is %s.",
                      divergence->compared, ets_plural(divergence->compared), tensors->value_count,
                      tolerance);
}

static void add_divergence(ets_arena *arena, const ets_tensors *tensors, ets_texts *findings) {
    const ets_logged_value *first = tensors->first_divergence, *worst = tensors->largest_drop;
    if (!first) {
        ETS_PUSH(arena, *findings, say_agreement(arena, tensors));
        return;
    }
    ets_add_text(arena, findings, "First divergence: %s: %s.", say_place(arena, tensors, first),
                 say_difference(arena, first, ets_comparison_of(tensors, first)));
    if (tensors->different_input) {
        ETS_PUSH(arena, *findings,
                 "The two sides were given different inputs. Record both with the same ones.");
    } else if (tensors->divergence->is_approximate) {
        ETS_PUSH(
            arena, *findings,
            "One side is quantised or of lower precision, so every layer diverges, and the error is "
            "cumulative: a layer's SNR includes all that came before. Its drop from its inputs says more "
            "about the layer itself. Set the lowest SNR that you accept with --min-snr.");
    }
    if (worst) {
        const ets_comparison *comparison = ets_comparison_of(tensors, worst);
        ets_add_text(arena, findings, "Largest drop: %s: %.1f dB, to an SNR of %.1f dB.",
                     say_place(arena, tensors, worst), comparison->drop, comparison->difference.snr);
    }
}

static const char *say_no_nan(ets_arena *arena, const ets_tensors *tensors) {
    size_t known = tensors->counts[ETS_PRESENT] + tensors->counts[ETS_ONLY_SUMMARY];
    const char *what = tensors->first_infinity ? "NaN" : "NaN or infinity";
    if (known == 0) {
        return "No value could be read, so nothing is known about NaNs.";
    }
    if (known < tensors->value_count) {
        return ets_format(arena, "No %s in the %zu value%s that could be read, of %zu.", what, known,
                          ets_plural(known), tensors->value_count);
    }
    return ets_format(arena, "No %s in %zu value%s.", what, known, ets_plural(known));
}

/* ---- Where to look next ---- */

static bool may_hide_operators(const ets_slot *slot) {
    return slot->logger->is_delegate_call &&
           (slot->operator_count > MOST_FUSED || slot->label->nodes.count == 0);
}

static const char *say_how_to_split(ets_arena *arena, const char *subject) {
    return ets_format(
        arena,
        "%s is one delegate call, which logs only its inputs and outputs. To see inside it, export "
        "with a partition for each operator, as XnnpackPartitioner(per_op_mode=True) does, or with "
        "no partitioner.",
        subject);
}

/* The group's only instruction that logged values, or NULL. */
static const ets_logger *only_instruction(const ets_value_group *group, size_t *count) {
    const ets_logger *found = NULL;
    *count = 0;
    for (size_t i = 0; i < group->loggers.count; i++) {
        if (group->loggers.items[i]->chain != -1) {
            found = group->loggers.items[i];
            ++*count;
        }
    }
    return *count == 1 ? found : NULL;
}

/* NULL unless values of other modules came after the last one that was compared. */
static const char *say_what_was_passed_over(ets_arena *arena, const ets_tensors *tensors) {
    const ets_values *values = tensors->values;
    const ets_logged_value *found = tensors->first_divergence, *earliest = NULL;
    const char *module = ets_describe_modules(arena, ets_slot_of(values, found)->label);
    for (size_t i = (size_t)(found - values->values.items); i-- > values->run_starts[found->run];) {
        const ets_logged_value *value = &values->values.items[i];
        const ets_slot *slot = ets_slot_of(values, value);
        if (slot->role != ETS_VALUE_OUTPUT) {
            continue;
        }
        if (ets_comparison_of(tensors, value)->verdict == ETS_AGREES) {
            break;
        }
        earliest = ets_same_text(module, ets_describe_modules(arena, slot->label)) ? earliest : value;
    }
    if (!earliest) {
        return NULL;
    }
    return ets_format(
        arena,
        "The fault may be as early as %s, since the values from there on could not be compared. "
        "A baseline with every value in it would tell: PyTorch's own, or an export with no partitioner.",
        say_place(arena, tensors, earliest));
}

static const char *advise(ets_arena *arena, const ets_tensors *tensors) {
    const ets_values *values = tensors->values;
    const ets_logged_value *found =
        tensors->first_divergence ? tensors->first_divergence : tensors->first_nan;
    const ets_slot *slot = found ? ets_slot_of(values, found) : NULL;
    size_t count = 0;
    const ets_logger *only =
        only_instruction(&values->groups[values->analysis->runs.items[tensors->telling_run].group], &count);
    if (slot && slot->role == ETS_VALUE_OUTPUT && may_hide_operators(slot)) {
        return say_how_to_split(arena, ets_format(arena, "Instruction %" PRId32, slot->logger->instruction));
    }
    if (only && only->slots.count > 0 && may_hide_operators(&values->slots.items[only->slots.items[0]])) {
        return say_how_to_split(arena, "The whole method");
    }
    if (slot && count == 0) {
        return "Only the program's outputs were logged. To find the operator, log every tensor, as "
               "`etscope run --tensors all` does.";
    }
    bool is_exact =
        tensors->first_divergence && !tensors->divergence->is_approximate && !tensors->different_input;
    return is_exact ? say_what_was_passed_over(arena, tensors) : NULL;
}

ets_texts ets_tensor_findings(ets_arena *arena, const ets_tensors *tensors) {
    ets_texts findings = {0};
    const ets_logged_value *nan = tensors->first_nan, *infinity = tensors->first_infinity;
    if (infinity && (!nan || infinity < nan)) {
        ETS_PUSH(arena, findings, ets_say_not_finite(arena, tensors, infinity));
    }
    ETS_PUSH(arena, findings, nan ? ets_say_not_finite(arena, tensors, nan) : say_no_nan(arena, tensors));
    if (tensors->divergence) {
        add_divergence(arena, tensors, &findings);
    }
    const char *advice = advise(arena, tensors);
    if (advice) {
        ETS_PUSH(arena, findings, advice);
    }
    return findings;
}
