/* A KV cache has a fixed size, and plain attention masks the positions that are not filled yet. So each step
 * copies, transposes and multiplies the whole cache, however few tokens it holds. ExecuTorch's own attention
 * kernel reads the cache in place, and only as far as the position reached. */
#include <inttypes.h>

#include "analysis/advice/rule.h"
#include "analysis/labels/describe.h"

static const ets_cure export_llm_cure = {
    .change = "Use ExecuTorch's attention kernel, which reads only the filled part. Add this to export_llm's "
              "options:",
    .code = "model.use_sdpa_with_kv_cache=True",
    .results = "Results change only by rounding.",
};

static const ets_cure general_cure = {
    .change =
        "Use ExecuTorch's attention kernel, which reads only the filled part. export_llm does so with "
        "model.use_sdpa_with_kv_cache=True, and optimum-executorch with --use_custom_sdpa. In a model of "
        "your own, with tensors of [batch, length, heads, width]:",
    .code = "from executorch.extension.llm.custom_ops import custom_ops\n"
            "y = torch.ops.llama.sdpa_with_kv_cache(q, k, v, self.k_cache, self.v_cache, position.item(), "
            "q.size(1), None, 0.0, True)",
    .results = "Results change only by rounding.",
};

/* The copies go altogether. The arithmetic shrinks to the part that is filled, which is seldom most of it. */
static const double saved_arithmetic = 0.7;

/* A write of a few positions into a tensor of [batch, heads, length, width], or with the length first. */
static bool is_cache_update(const ets_step *step) {
    if (!ets_is_kernel(step, "index_put index_put_ index_copy slice_scatter update_cache") ||
        step->first->rank != 4) {
        return false;
    }
    const ets_shape *update =
        ets_step_is(step, "update_cache") ? step->first : &ETS_LAST(step->label->shapes);
    const ets_shape *cache = ets_step_is(step, "update_cache") ? step->second : step->first;
    return update->rank == 4 && cache->rank == 4 && !cache->dynamic && ets_shape_elements(cache) > 0 &&
           (update->dynamic || ets_shape_elements(update) < ets_shape_elements(cache));
}

static const ets_shape *find_cache(const ets_search *search) {
    for (size_t i = 0; i < search->steps.count; i++) {
        const ets_step *step = &search->steps.items[i];
        if (is_cache_update(step)) {
            return ets_step_is(step, "update_cache") ? step->second : step->first;
        }
    }
    return NULL;
}

/* The cache itself, or with its heads repeated. */
static bool holds_cache(const ets_shape *shape, const ets_shape *cache, int64_t length) {
    bool has_length = false;
    for (uint32_t i = 0; i < shape->rank; i++) {
        has_length = has_length || shape->sizes[i] == length;
    }
    return shape->rank >= 3 && has_length && ets_shape_elements(shape) % ets_shape_elements(cache) == 0;
}

static bool reads_whole(const ets_search *search, const ets_shape *cache, int64_t length) {
    bool is_multiplied = false;
    for (size_t i = 0; i < search->steps.count; i++) {
        const ets_step *step = &search->steps.items[i];
        if (ets_is_kernel(step, "slice_copy narrow_copy") && ets_same_sizes(step->first, cache) &&
            step->result->dynamic) {
            return false;
        }
        is_multiplied =
            is_multiplied || (ets_step_is(step, "bmm") && holds_cache(step->second, cache, length));
    }
    return is_multiplied;
}

static bool is_from_export_llm(const ets_step *step) {
    return step->label->sources.count &&
           strstr(step->label->sources.items[0].frame->file, "examples/models/llama");
}

static void find(ets_search *search) {
    const ets_shape *cache = find_cache(search);
    int64_t length = cache ? ETS_MAX(cache->sizes[1], cache->sizes[2]) : 0;
    if (!cache || !reads_whole(search, cache, length)) {
        return;
    }
    const ets_step *product = NULL;
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *step = &search->steps.items[i];
        const ets_shape *input = ets_largest_input(step);
        bool is_scores = (input->rank == 4 || input->type == ETS_BOOL) &&
                         ets_size_at(input, -1) == length; /* Or their mask. */
        if (ets_step_is(step, "bmm") && holds_cache(step->second, cache, length)) {
            product = step;
            ets_blame(search, step, saved_arithmetic);
        } else if (step->kind == ETS_STEP_DELEGATE_CALL) {
            bool is_attention = product && product->cost->instruction == step->cost->instruction;
            if (is_attention) {
                ets_charge(search, step, 1);
            }
        } else if (is_scores || holds_cache(input, cache, length)) {
            ets_charge(search, step,
                       step->kind == ETS_STEP_KERNEL || ets_only_moves(step) ? 1 : saved_arithmetic);
        }
    }
    ets_conclude(search,
                 ets_format(search->arena,
                            "Attention copies and multiplies all %" PRId64
                            " positions of its KV cache, %s, at "
                            "every step, however few are filled.",
                            length, ets_describe_tensor(search->arena, cache)),
                 product && is_from_export_llm(product) ? &export_llm_cure : &general_cure);
}

const ets_rule ets_whole_cache_rule = {"whole_cache", find, ETS_FOR(XNNPACK) | ETS_FOR(UNDELEGATED)};
