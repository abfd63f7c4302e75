/* In grouped-query attention, several query heads share one head of keys and values. repeat_interleave,
 * Hugging Face's repeat_kv and enable_gqa all export as an expand_copy from [batch, heads, 1, length, width]
 * to [batch, heads, repeats, length, width], and all that follows it handles the larger tensor. */
#include <inttypes.h>

#include "analysis/advice/rule.h"

static const ets_cure cure = {
    .change = "View the queries as [batch, key heads, repeats * length, width] and leave the keys and values "
              "as they are, or have the graph rewritten:",
    .code = ETS_REWRITE("repeated_kv"),
    .results = ETS_SAME_RESULTS,
};

enum {
    FARTHEST_PRODUCT = 96, /* In steps from the copy. */
    MOST_ROWS_BOUND_BY_MEMORY = 8,
};

static bool is_repeat(const ets_step *step) {
    const ets_shape *from = step->first;
    const ets_shape *to = step->result;
    if (!ets_is_kernel(step, "expand_copy") || from->rank != 5 || to->rank != 5 ||
        ets_shape_elements(from) <= 0) {
        return false;
    }
    /* The heads come before the length in most models, and after it in some. */
    int place = ets_size_at(from, 2) != ets_size_at(to, 2) ? 2 : 3;
    return ets_size_at(from, place) == 1 && ets_size_at(to, place) > 1 &&
           ets_shape_elements(to) / ets_size_at(to, place) == ets_shape_elements(from);
}

/* The last matrix product, of attention's two, that takes a tensor of this size; or 0 if there is none. */
static size_t find_product(const ets_search *search, size_t copy) {
    int64_t elements = ets_shape_elements(search->steps.items[copy].result);
    size_t found = 0;
    for (size_t i = copy, seen = 0; i < ETS_MIN(search->steps.count, copy + FARTHEST_PRODUCT) && seen < 2;
         i++) {
        const ets_step *step = &search->steps.items[i];
        if (ets_step_is(step, "bmm")) {
            seen++;
            found = ets_shape_elements(step->second) == elements ? i : found;
        }
    }
    return found;
}

static void charge_readers(ets_search *search, size_t copy, size_t product, int64_t repeats) {
    int64_t elements = ets_shape_elements(search->steps.items[copy].result);
    for (size_t i = copy + 1; i <= product; i++) {
        ets_step *step = &search->steps.items[i];
        bool shrinks = ets_step_is(step, "bmm")
                           ? ets_shape_elements(step->second) == elements &&
                                 ets_size_at(step->first, -2) <= MOST_ROWS_BOUND_BY_MEMORY
                           : ets_shape_elements(step->first) == elements &&
                                 (ets_only_moves(step) || ets_is_kernel(step, "mul"));
        if (shrinks) {
            /* The reshape that merges the repeats into the heads goes altogether. */
            ets_charge(search, step, step->first->rank == 5 ? 1 : 1 - 1 / (double)repeats);
        }
    }
}

static void find(ets_search *search) {
    int64_t repeats = 0;
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *step = &search->steps.items[i];
        size_t product = is_repeat(step) ? find_product(search, i) : 0;
        if (!product) {
            continue;
        }
        repeats = ets_shape_elements(step->result) / ets_shape_elements(step->first);
        ets_blame(search, step, 1);
        if (i && ets_is_kernel(step - 1, "unsqueeze_copy")) {
            ets_charge(search, step - 1, 1);
        }
        charge_readers(search, i, product, repeats);
    }
    ets_conclude(search,
                 ets_format(search->arena,
                            "Keys and values are copied %" PRId64
                            " times, once for each query head that shares "
                            "them, and attention then reads every copy.",
                            repeats),
                 &cure);
}

const ets_rule ets_repeated_kv_rule = {"repeated_kv", find};
