#include "analysis/tensors/rounding.h"

#include <math.h>

enum {
    /* In dB: about what one rounding leaves of a tensor that has nothing unusual about it. */
    ROUNDED_TO_HALF = 66,
    ROUNDED_TO_8_BITS = 45,
};

static bool is_on_grid(double number, double step) {
    return fabs(remainder(number, step)) <= step / 1000;
}

/* The graph says that a tensor is quantised somewhere, but not whether a delegate call ended before that or
 * after. Its elements show which. */
double ets_rounding_step(const ets_values *values, const ets_logged_value *value) {
    const ets_slot *slot = ets_slot_of(values, value);
    if (slot->quantization.scale != 0 || slot->origin == ETS_NONE) {
        return slot->quantization.scale;
    }
    double step = values->groups[slot->logger->group].scales[slot->origin];
    const ets_tensor_statistics *of = &value->statistics;
    bool is_rounded = step > 0 && value->has_statistics && of->min < of->max && is_on_grid(of->min, step) &&
                      is_on_grid(of->max, step) && ets_scalar_is_real(slot->shape.type);
    return is_rounded ? step : 0;
}

static bool adds_rounding(const ets_values *values, const ets_logged_value *value,
                          const ets_logged_value *input) {
    const ets_slot *slot = ets_slot_of(values, value);
    int type = value->tensor->shape.type;
    bool is_copy = input && ets_slot_of(values, input)->origin == slot->origin;
    if (is_copy && (type == input->tensor->shape.type || input->step > 0)) {
        return false;
    }
    return value->step > 0 || slot->rounders ||
           ets_scalar_size(type) < ets_scalar_size(value->comparison.baseline->tensor->shape.type);
}

void ets_charge_error(const ets_values *values, ets_logged_value *value, ets_logged_value *weakest_input) {
    ets_comparison *comparison = &value->comparison;
    double snr = comparison->difference.snr,
           input_snr = weakest_input ? weakest_input->comparison.difference.snr : NAN;
    comparison->drop = isfinite(input_snr) && isfinite(snr) ? input_snr - snr : NAN;
    comparison->cost = comparison->drop;
    comparison->shows_in = value;
    if (adds_rounding(values, value, weakest_input)) {
        bool is_half = value->tensor->shape.type == ETS_FLOAT16 && value->step == 0 &&
                       !ets_slot_of(values, value)->rounders;
        comparison->cost =
            isfinite(snr) ? fmin(input_snr, is_half ? ROUNDED_TO_HALF : ROUNDED_TO_8_BITS) - snr : NAN;
        comparison->charged_to = value;
        return;
    }
    ets_logged_value *rounded = weakest_input ? weakest_input->comparison.charged_to : NULL;
    comparison->charged_to = rounded;
    if (rounded) {
        comparison->cost = NAN;
        ets_comparison *charged = &rounded->comparison;
        double further = charged->shows_in->comparison.difference.snr - snr;
        if (further > 0 && isfinite(further)) {
            charged->cost += further;
            charged->shows_in = value;
        }
    }
}
