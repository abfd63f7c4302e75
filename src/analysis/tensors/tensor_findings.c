#include "analysis/tensors/tensor_findings.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/labels/describe.h"
#include "analysis/tensors/value_words.h"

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
    if (difference->snr >= comparison->min_snr) {
        return ets_format(arena, "its SNR is %.1f dB, but some of its channels are lost", difference->snr);
    }
    return ets_format(arena, "its SNR is %.1f dB, under the tolerance of %g dB, and it is off by up to %.3g",
                      difference->snr, comparison->min_snr, difference->largest);
}

static const char *say_agreement(ets_arena *arena, const ets_tensors *tensors) {
    const ets_divergence *divergence = tensors->divergence;
    double lowest = tensors->lowest_tolerance, highest = tensors->highest_tolerance;
    const char *tolerance = "equality";
    if (isfinite(lowest)) {
        tolerance = ets_format(arena, "an SNR of %g%s dB, or no difference over %g", lowest,
                               highest > lowest ? ets_format(arena, " to %g", highest) : "",
                               divergence->tolerance.atol);
    }
    return ets_format(arena, "No divergence in the %zu value%s compared, of %zu. The tolerance is %s.",
                      tensors->compared, ets_plural(tensors->compared), tensors->value_count, tolerance);
}

static const char *say_largest_drop(ets_arena *arena, const ets_tensors *tensors) {
    const ets_logged_value *worst = tensors->largest_drop, *shown = worst->comparison.shows_in;
    return ets_format(arena, "Largest drop: %s: %.1f dB, to an SNR of %.1f dB%s.",
                      ets_say_place(arena, tensors, worst), worst->comparison.cost,
                      shown->comparison.difference.snr,
                      worst->comparison.difference.snr - shown->comparison.difference.snr < 1
                          ? ""
                          : ", once the float operators after it have magnified its rounding");
}

static void add_divergence(ets_arena *arena, const ets_tensors *tensors, bool has_cause,
                           ets_texts *findings) {
    const ets_logged_value *first = tensors->first_divergence;
    if (!first) {
        ETS_PUSH(arena, *findings, say_agreement(arena, tensors));
        return;
    }
    ets_add_text(arena, findings, "First divergence: %s: %s.", ets_say_place(arena, tensors, first),
                 say_difference(arena, first, &first->comparison));
    const ets_logged_value *rounded = first->comparison.charged_to;
    if (rounded && rounded != first && tensors->divergence->is_approximate) {
        ets_add_text(arena, findings,
                     "That operator is in float, so the error most likely comes from the rounding in %s.",
                     ets_say_place(arena, tensors, rounded));
    }
    if (tensors->different_input && !has_cause) {
        ETS_PUSH(arena, *findings,
                 "The two sides were given different inputs. Record both with the same ones.");
    } else if (!tensors->different_input && tensors->divergence->is_approximate &&
               isnan(tensors->divergence->tolerance.min_snr)) {
        ETS_PUSH(
            arena, *findings,
            "One side is quantised or of lower precision, so every layer diverges, and the error is "
            "cumulative: a layer's SNR includes all that came before. Its drop from its inputs says more "
            "about the layer itself. Set the lowest SNR that you accept with --min-snr.");
    }
    if (tensors->largest_drop) {
        ETS_PUSH(arena, *findings, say_largest_drop(arena, tensors));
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
           (slot->operator_count > ETS_MOST_FUSED || slot->label->nodes.count == 0);
}

static const char *say_how_to_split(ets_arena *arena, const char *subject) {
    return ets_format(
        arena,
        "%s is one delegate call, which logs only its inputs and outputs. To see inside it, export "
        "with a partition for each operator, as XnnpackPartitioner(per_op_mode=True) does, or with "
        "no partitioner.",
        subject);
}

/* Counts the group's instructions that logged values. Returns the instruction if there is exactly one, and
 * otherwise NULL. */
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
    for (uint32_t back = 1; back <= found->index; back++) {
        const ets_logged_value *value = found - back;
        const ets_slot *slot = ets_slot_of(values, value);
        if (slot->role != ETS_VALUE_OUTPUT) {
            continue;
        }
        if (value->comparison.verdict == ETS_AGREES) {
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
        ets_say_place(arena, tensors, earliest));
}

static const char *advise(ets_arena *arena, const ets_tensors *tensors) {
    const ets_values *values = tensors->values;
    const ets_logged_value *found =
        tensors->first_divergence ? tensors->first_divergence : tensors->first_nan;
    if (tensors->largest_drop && may_hide_operators(ets_slot_of(values, tensors->largest_drop))) {
        found = tensors->largest_drop;
    }
    const ets_slot *slot = found ? ets_slot_of(values, found) : NULL;
    size_t count = 0;
    const ets_logger *only =
        only_instruction(&values->groups[ets_run_at(values->analysis, tensors->shown_run)->group], &count);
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

ets_texts ets_tensor_findings(ets_arena *arena, const ets_tensors *tensors, ets_value_causes causes) {
    ets_texts findings = {0};
    const ets_logged_value *nan = tensors->first_nan, *infinity = tensors->first_infinity;
    if (infinity && (!nan || infinity < nan)) {
        ETS_PUSH(arena, findings, ets_say_not_finite(arena, tensors, infinity));
    }
    ETS_PUSH(arena, findings, nan ? ets_say_not_finite(arena, tensors, nan) : say_no_nan(arena, tensors));
    if (tensors->infinite_output) {
        ets_add_text(arena, &findings, "Every element is infinite in %s.",
                     ets_say_place(arena, tensors, tensors->infinite_output));
    }
    bool is_explained = false;
    for (size_t i = 0; i < causes.count; i++) {
        is_explained |= causes.items[i].explains_divergence;
    }
    if (tensors->divergence) {
        add_divergence(arena, tensors, is_explained, &findings);
    }
    for (size_t i = 0; i < causes.count; i++) {
        ets_add_text(arena, &findings, "%s%s%s", causes.items[i].cause, causes.items[i].fix ? " " : "",
                     causes.items[i].fix ? causes.items[i].fix : "");
    }
    const char *advice = is_explained ? NULL : advise(arena, tensors);
    if (advice) {
        ETS_PUSH(arena, findings, advice);
    }
    if (tensors->has_made_up_inputs) {
        ETS_PUSH(arena, findings,
                 "The inputs were made up, so real ones may give other values. Give them with `etscope run "
                 "--input`.");
    }
    return findings;
}
