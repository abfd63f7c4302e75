/* XNNPACK's convolutions work on channels-last images. It transposes a channels-first input on the way in,
 * and transposes the result back on the way out. */
#include "analysis/advice/rule.h"
#include "analysis/labels/describe.h"

static const ets_cure cure = {
    .change = "Export with a channels-last example, and have the app give its images in that order:",
    .code = "exported = torch.export.export(model, (image.contiguous(memory_format=torch.channels_last),))",
    .results = "The values stay the same, but an image that the model returns is channels-last too.",
};

static bool is_image_among(const ets_plan *plan, ets_indices values, const ets_shape *shape) {
    for (size_t i = 0; shape->rank == 4 && i < values.count; i++) {
        const ets_shape *image = &plan->values.items[values.items[i]].shape;
        if (image->rank == 4 && ets_shape_elements(image) == ets_shape_elements(shape)) {
            return true;
        }
    }
    return false;
}

/* The transpose at one end of the method, with at most a conversion of type beyond it; or NULL. */
static ets_step *transpose_at_end(const ets_search *search, bool is_last) {
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *step = &search->steps.items[is_last ? search->steps.count - 1 - i : i];
        if (ets_is_added_transpose(step)) {
            return step;
        }
        if (step->kind == ETS_STEP_KERNEL ||
            (step->kind == ETS_STEP_DELEGATED && !ets_starts_with(step->cost->site->op, "Convert"))) {
            break;
        }
    }
    return NULL;
}

static void find(ets_search *search) {
    const ets_plan *plan = search->workload->method->plan;
    ets_step *first = plan ? transpose_at_end(search, false) : NULL;
    if (!first || !is_image_among(plan, plan->inputs, first->first)) {
        return;
    }
    ets_charge(search, first, 1);
    ets_step *last = transpose_at_end(search, true);
    bool is_both = last && last != first && is_image_among(plan, plan->outputs, last->first);
    if (is_both) {
        ets_charge(search, last, 1);
    }
    /* A transpose has no line of its own, so point at the layer that it is for. */
    const ets_step *end = search->steps.items + search->steps.count;
    const ets_step *layer = first;
    while (layer < end && layer->label->attribution == ETS_ATTRIBUTION_INSERTED) {
        layer++;
    }
    if (layer < end) {
        ets_point_at(search, layer);
    }
    ets_conclude(
        search,
        ets_format(search->arena, "XNNPACK works on channels-last images, so it transposes the input, %s%s.",
                   ets_describe_tensor(search->arena, first->first), is_both ? ", and the output" : ""),
        &cure);
}

const ets_rule ets_input_layout_rule = {"input_layout", find, ETS_FOR(XNNPACK)};
