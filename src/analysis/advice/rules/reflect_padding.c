/* A convolution pads with zeros at no cost. Reflected or replicated padding is a kernel of its own, or is
 * exported as an index kernel for each dimension, which gathers one element at a time. */
#include "analysis/advice/rule.h"

static const ets_cure cure = {
    .change = "Pad with zeros, in the convolution itself:",
    .code = "self.conv.padding_mode = \"zeros\"",
    .results = "Results change near the borders. To keep them, for part of the gain, use "
               "etscope.cure(exported, \"reflect_padding\") instead.",
    .changes_results = true,
};

/* The kernels that compute the indices for such an index kernel. */
static const char index_arithmetic[] = "arange abs sub clamp";

/* One of the last two dimensions grows, and by less than upsampling would make it. */
static bool widens(const ets_shape *from, const ets_shape *to) {
    size_t changed = 0;
    bool is_border = false;
    for (uint32_t i = 0; from->rank == to->rank && i < from->rank; i++) {
        if (from->sizes[i] != to->sizes[i]) {
            changed++;
            is_border = i >= 2 && to->sizes[i] > from->sizes[i] && to->sizes[i] / 2 < from->sizes[i];
        }
    }
    return changed == 1 && is_border;
}

static bool is_padding(const ets_step *step) {
    if (ets_is_kernel(step, "reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d")) {
        return true;
    }
    return ets_is_kernel(step, "index") && step->second->rank == 1 && widens(step->first, step->result);
}

static bool leads_to_convolution(const ets_search *search, size_t at) {
    enum {
        FARTHEST = 24
    };
    for (size_t i = at + 1; i < ETS_MIN(search->steps.count, at + FARTHEST); i++) {
        const ets_step *step = &search->steps.items[i];
        if (!is_padding(step) && !ets_only_moves(step) && !ets_step_is(step, index_arithmetic)) {
            /* A call with no steps of its own hides its operators. */
            return ets_step_is(step, "convolution") || step->kind == ETS_STEP_DELEGATE_CALL;
        }
    }
    return false;
}

static void find(ets_search *search) {
    for (size_t i = 0; i < search->steps.count; i++) {
        if (is_padding(&search->steps.items[i]) && leads_to_convolution(search, i)) {
            ets_blame(search, &search->steps.items[i], 1);
            ets_charge_split(search, &search->steps.items[i]);
        }
    }
    const ets_step *worst = ets_costliest(search);
    if (worst) {
        ets_conclude(
            search,
            ets_format(search->arena,
                       "Reflected or replicated padding before a convolution runs as %s kernels, which "
                       "copy the whole input one element at a time.",
                       worst->op),
            &cure);
    }
}

const ets_rule ets_reflect_padding_rule = {"reflect_padding", find};
