#include "analysis/tensors/value_causes.h"

#include <math.h>

#include "analysis/labels/operator_name.h"
#include "analysis/tensors/dropped_state.h"
#include "analysis/tensors/resemblance.h"
#include "analysis/tensors/value_words.h"

enum {
    MOST_CHANNELS_LISTED = 8
};

/* Each rule below returns a zeroed cause if it does not apply. */

static ets_value_cause find_overflow(ets_arena *arena, const ets_tensors *tensors) {
    const ets_logged_value *value = tensors->first_overflow;
    if (!value) {
        return (ets_value_cause){0};
    }
    return (ets_value_cause){"float16_overflow", value,
                             ets_format(arena, "float16 holds numbers only up to 65504, and %s overflows it.",
                                        value == tensors->first_infinity
                                            ? "the first infinity's operator"
                                            : ets_say_place(arena, tensors, value)),
                             "Compute that part of the model in float32, or scale its values down."};
}

static ets_value_cause find_dropped_state(ets_arena *arena, const ets_tensors *tensors) {
    const ets_logged_value *value = tensors->first_divergence;
    /* Where rounding is a likelier cause, or an earlier run agreed, the state is not suspected. */
    if (!value || tensors->different_input || value->comparison.charged_to ||
        value->run != tensors->first_compared_run) {
        return (ets_value_cause){0};
    }
    const ets_graph_tensor *buffer = ets_find_dropped_state(arena, tensors->values, value);
    if (!buffer) {
        return (ets_value_cause){0};
    }
    bool has_program = tensors->values->analysis->program != NULL;
    return (ets_value_cause){
        "dropped_state", value,
        ets_format(arena,
                   "It is the first compared value that reads the buffer %s, which the model writes to. %s, "
                   "which is the "
                   "likely cause unless that value is all zeros.",
                   buffer->qualified_name,
                   has_program ? "The export dropped the buffer's initial value"
                               : "By default, export drops such a buffer's initial value"),
        ets_format(arena,
                   "Keep it with ExecutorchBackendConfig(passes=[InitializedMutableBufferPass([\"%s\"])]).",
                   ets_after_last(buffer->qualified_name, '.')),
        true};
}

static ets_value_cause find_resemblance(ets_arena *arena, const ets_tensors *tensors) {
    const ets_logged_value *value =
        tensors->different_input ? tensors->different_input : tensors->first_divergence;
    const ets_logged_value *other = value ? value->comparison.baseline : NULL;
    if (!other || value->presence != ETS_PRESENT || other->presence != ETS_PRESENT) {
        return (ets_value_cause){0};
    }
    ets_elements actual = ets_real_elements(tensors->values, value);
    ets_elements reference = ets_real_elements(tensors->divergence->baseline, other);
    ets_resemblance found = actual.count == reference.count ? ets_find_resemblance(arena, &actual, &reference)
                                                            : (ets_resemblance){0};
    bool is_input = value == tensors->different_input;
    if (!found.rule) {
        return (ets_value_cause){0};
    }
    return (ets_value_cause){found.rule, value,
                             ets_format(arena, "%s holds %s.",
                                        is_input ? "The input" : "The first value that diverges",
                                        found.account),
                             is_input ? found.advice : NULL, is_input};
}

static const char *list_channels(ets_arena *arena, ets_indices channels) {
    ets_texts numbers = {0};
    for (size_t i = 0; i < ETS_MIN(channels.count, (size_t)MOST_CHANNELS_LISTED); i++) {
        ets_add_text(arena, &numbers, "%u", channels.items[i]);
    }
    return ets_format(arena, "%s%s", ets_join(arena, numbers.items, numbers.count, ", "),
                      channels.count > numbers.count ? ", ..." : "");
}

/* The nearest node that decided the value's scale: a quantiser lets views and the like share their input's.
 */
static const ets_node *find_scaled_node(const ets_values *values, const ets_slot *slot) {
    if (slot->writer) {
        return slot->writer->nodes.items[0];
    }
    return slot->origin == ETS_NONE
               ? NULL
               : values->groups[slot->logger->group].flow->tensors.items[slot->origin].tensor->producer;
}

static ets_value_cause find_lost_channels(ets_arena *arena, const ets_tensors *tensors) {
    const ets_logged_value *value = tensors->output_with_lost_channels;
    if (!value) {
        return (ets_value_cause){0};
    }
    const ets_lost_channels *lost = &value->comparison.lost;
    size_t count = lost->channels.count;
    ets_value_cause found = {"lost_channels", value};
    found.cause = ets_format(arena,
                             "%zu of the %" PRId64 " channels of the program's output %s %s (%s in dimension "
                             "%u), where the baseline has values of up to %.3g.",
                             count, value->tensor->shape.sizes[lost->dimension], count == 1 ? "is" : "are",
                             lost->are_zero ? "all 0" : "lost in noise", list_channels(arena, lost->channels),
                             lost->dimension, lost->largest_reference);
    const ets_node *node = find_scaled_node(tensors->values, ets_slot_of(tensors->values, value));
    if (node && value->step > lost->largest_reference / 2) {
        ets_label label = {0};
        ets_label_add_nodes(arena, &label, (ets_nodes){&node, 1});
        const char *name = ets_operator_stem(arena, node->op_type);
        found.cause = ets_format(arena, "%s The %s%s gives them a scale of %.2g, which larger channels set.",
                                 found.cause, name, ets_say_where(arena, &label), value->step);
        found.fix =
            ets_same_text(name, "cat")
                ? "Return its parts as separate outputs, bring them to one range, or leave the cat in float."
                : "Leave that operator in float, or bring its channels to one range.";
        found.explains_divergence = true;
    }
    return found;
}

static ets_value_cause find_outlier(ets_arena *arena, const ets_tensors *tensors) {
    const ets_logged_value *costliest = tensors->largest_drop;
    const ets_logged_value *value =
        costliest && costliest->outlier.ratio > 0 ? costliest : tensors->widest_outlier;
    if (!value) {
        return (ets_value_cause){0};
    }
    const ets_outlier *outlier = &value->outlier;
    return (ets_value_cause){
        "outlier_channel", value,
        ets_format(
            arena,
            "One channel sets the range of %s: channel %u of dimension %u makes it %.0f times as wide as "
            "the others need, so a scale of %.3g leaves them %.1f bits fewer.",
            ets_say_place(arena, tensors, value), outlier->channel, outlier->dimension, outlier->ratio,
            value->step, log2(outlier->ratio)),
        value == costliest ? "Leave that layer in float." : NULL};
}

ets_value_causes ets_find_value_causes(ets_arena *arena, const ets_tensors *tensors) {
    static ets_value_cause (*const rules[])(ets_arena *, const ets_tensors *) = {
        find_overflow, find_dropped_state, find_resemblance, find_lost_channels, find_outlier};
    ets_value_causes causes = {0};
    for (size_t i = 0; i < ETS_COUNT(rules); i++) {
        ets_value_cause found = rules[i](arena, tensors);
        /* One account of the first divergence is enough. */
        if (found.rule && !(causes.count > 0 && ETS_LAST(causes).explains_divergence &&
                            ETS_LAST(causes).value == found.value)) {
            ETS_PUSH(arena, causes, found);
        }
    }
    return causes;
}
