/* Gives rows their logged values, and blocks their outputs and the outputs that were expected. */
#include <math.h>

#include "analysis/inspector/inspect.h"
#include "formats/etrecord/reference_outputs.h"

enum {
    /* The search for the nearest test case stops after this much work. An element counts as 1, and an output
     * as COST_OF_AN_OUTPUT more. */
    MOST_COMPARED = 1 << 27,
    COST_OF_AN_OUTPUT = 64,
};

typedef struct shown_value {
    ets_inspected_value shown;
    ets_elements elements;
} shown_value;

typedef ETS_LIST(const ets_inspected_value *) shown_values;

typedef struct value_finder {
    ets_inspect *inspect;
    ets_arena *arena;
    ets_reference_outputs suites;
    ets_keys list_addresses;
    shown_values lists; /* Numbered as `list_addresses`. Rows may share values, and blocks a case. */
    ets_presence first_absence;
    size_t compared;
} value_finder;

static const ets_elements *elements_of(const ets_inspected_value *tensor) {
    return &((const shown_value *)tensor)->elements;
}

void ets_copy_inspected(const ets_inspected_value *tensor, void *bytes) {
    if (tensor->kind == ETS_INSPECTED_TENSOR && tensor->byte_count) {
        ets_copy_elements(elements_of(tensor), 0, elements_of(tensor)->count, bytes);
    }
}

bool ets_compare_inspected(const ets_inspected_value *actual, const ets_inspected_value *reference,
                           ets_difference *difference) {
    if (actual->kind != ETS_INSPECTED_TENSOR || reference->kind != ETS_INSPECTED_TENSOR ||
        !ets_same_sizes(&elements_of(actual)->shape, &elements_of(reference)->shape)) {
        return false;
    }
    *difference = ets_compare_tensors(elements_of(actual), elements_of(reference));
    return true;
}

static shown_value *new_value(const value_finder *in, ets_inspected_kind kind) {
    shown_value *value = ETS_NEW(in->arena, shown_value, 1);
    value->shown = (ets_inspected_value){.size = sizeof value->shown, .kind = kind};
    return value;
}

static const ets_inspected_value *show_list(const value_finder *in, shown_values items) {
    ets_inspected_value *list = &new_value(in, ETS_INSPECTED_LIST)->shown;
    list->items = items.items;
    list->item_count = items.count;
    return list;
}

static const ets_inspected_value *show_tensor(value_finder *in, const ets_trace_tensor *tensor) {
    shown_value *value = new_value(in, ETS_INSPECTED_NONE);
    ets_presence presence = ets_resolve_tensor(tensor, in->inspect->inputs->debug_buffer, &value->elements);
    if (presence == ETS_PRESENT) {
        value->shown.kind = ETS_INSPECTED_TENSOR;
        value->shown.type = ets_scalar_name(tensor->shape.type);
        value->shown.sizes = tensor->shape.sizes;
        value->shown.rank = tensor->shape.rank;
        value->shown.byte_count = value->elements.count * ets_scalar_size(tensor->shape.type);
    } else if (in->first_absence == ETS_PRESENT && presence != ETS_NO_DEBUG_BUFFER) {
        in->first_absence = presence;
    }
    return &value->shown;
}

static const ets_inspected_value *show_value(value_finder *in, const ets_trace_value *value) {
    static const ets_inspected_kind kinds[] = {[ETS_VALUE_INT] = ETS_INSPECTED_INT,
                                               [ETS_VALUE_BOOL] = ETS_INSPECTED_BOOL,
                                               [ETS_VALUE_DOUBLE] = ETS_INSPECTED_DOUBLE,
                                               [ETS_VALUE_TENSOR] = ETS_INSPECTED_NONE};
    if (value->kind == ETS_VALUE_TENSOR && value->tensor_count) {
        return show_tensor(in, value->tensors);
    }
    if (value->kind == ETS_VALUE_TENSOR_LIST) {
        shown_values items = {0};
        for (size_t i = 0; i < value->tensor_count; i++) {
            ETS_PUSH(in->arena, items, show_tensor(in, &value->tensors[i]));
        }
        return show_list(in, items);
    }
    ets_inspected_value *shown = &new_value(in, kinds[value->kind])->shown;
    shown->integer = value->integer;
    shown->real = value->real;
    return shown;
}

/* The list made earlier from the array at `address`; or NULL, and then the caller adds the next list. */
static const ets_inspected_value *known_list(value_finder *in, const void *address) {
    uint32_t number = ets_keys_add_address(in->arena, &in->list_addresses, address);
    return number < in->lists.count ? in->lists.items[number] : NULL;
}

static const ets_inspected_value *add_list(value_finder *in, shown_values items) {
    ETS_PUSH(in->arena, in->lists, show_list(in, items));
    return ETS_LAST(in->lists);
}

static const ets_inspected_value *show_logged(value_finder *in, ets_inspect_values values) {
    const ets_inspected_value *known = values.count ? known_list(in, (const void *)values.items) : NULL;
    if (known || !values.count) {
        return known;
    }
    shown_values items = {0};
    for (size_t i = 0; i < values.count; i++) {
        ETS_PUSH(in->arena, items, show_value(in, values.items[i]));
    }
    return add_list(in, items);
}

static const ets_inspected_value *show_expected(value_finder *in, const ets_test_case *test_case) {
    const ets_inspected_value *known = known_list(in, test_case);
    if (known) {
        return known;
    }
    shown_values items = {0};
    for (size_t i = 0; i < test_case->outputs.count; i++) {
        ETS_PUSH(in->arena, items, show_value(in, &test_case->outputs.items[i]));
    }
    return add_list(in, items);
}

/* The summed MSE of the outputs that can be compared. Infinite if none can, or one has a stray NaN. */
static double distance(value_finder *in, const ets_inspected_value *actual,
                       const ets_inspected_value *expected) {
    double sum = 0;
    size_t compared = 0;
    in->compared += COST_OF_AN_OUTPUT;
    for (size_t i = 0; i < ETS_MIN(actual->item_count, expected->item_count); i++) {
        ets_difference difference;
        in->compared += COST_OF_AN_OUTPUT;
        if (in->compared < MOST_COMPARED &&
            ets_compare_inspected(actual->items[i], expected->items[i], &difference)) {
            sum += difference.mse;
            compared++;
            in->compared += elements_of(actual->items[i])->count;
        }
    }
    return compared && !isnan(sum) && in->compared < MOST_COMPARED ? sum : INFINITY;
}

/* ExecuTorch's runners never store which test case they ran, so unless the block names one, the case with the
 * nearest outputs is taken. */
static size_t choose_case(value_finder *in, const ets_inspected_block *block, const ets_test_suite *suite) {
    if (block->bundled_input >= 0) {
        return (size_t)block->bundled_input;
    }
    size_t chosen = suite->cases.count - 1;
    double least = INFINITY;
    for (size_t i = 0; block->outputs && i < suite->cases.count && in->compared < MOST_COMPARED; i++) {
        double found = distance(in, block->outputs, show_expected(in, &suite->cases.items[i]));
        if (found < least) {
            least = found;
            chosen = i;
        }
    }
    return chosen;
}

static void find_reference(value_finder *in, ets_inspected_block *block) {
    for (size_t i = 0; i < in->suites.count; i++) {
        const ets_test_suite *suite = &in->suites.items[i];
        if (suite->cases.count && ets_same_text(suite->method, block->method ? block->method : "forward")) {
            size_t chosen = choose_case(in, block, suite);
            if (chosen < suite->cases.count) {
                block->test_case = chosen;
                block->reference_outputs = show_expected(in, &suite->cases.items[chosen]);
            }
            return;
        }
    }
}

/* Timings are of use without the reference, so a fault in it is only a warning. */
static void read_suites(value_finder *in) {
    const ets_analysis *analysis = in->inspect->analysis;
    const ets_bundle *bundle = in->inspect->inputs->bundle;
    if (analysis->etrecord && analysis->etrecord->reference_outputs.size) {
        ets_error error;
        ets_source source = {analysis->etrecord->file, analysis->etrecord->reference_outputs, in->arena,
                             &in->inspect->warnings, &error};
        if (ets_read_reference_outputs(&source, &in->suites) != ETS_OK) {
            in->suites.count = 0;
            ets_add_text(in->arena, &in->inspect->warnings, "%s", error.message);
        }
    } else if (bundle && analysis->program) {
        in->suites = (ets_reference_outputs){bundle->suites.items, bundle->suites.count};
    }
}

void ets_inspect_find_values(ets_inspect *inspect) {
    value_finder in = {.inspect = inspect, .arena = inspect->arena, .first_absence = ETS_PRESENT};
    read_suites(&in);
    for (size_t i = 0; i < inspect->blocks.count; i++) {
        ets_inspect_block *block = &inspect->blocks.items[i];
        for (size_t j = 0; j < block->rows.count; j++) {
            block->rows.items[j].shown.values = show_logged(&in, block->rows.items[j].values);
        }
        block->shown.outputs = show_logged(&in, block->outputs);
        find_reference(&in, &block->shown);
    }
    if (in.first_absence != ETS_PRESENT) {
        ets_add_text(in.arena, &inspect->warnings, "some logged tensors have no values: %s",
                     ets_presence_text(in.first_absence));
    }
}
