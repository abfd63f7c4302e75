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

static const ets_cure transformers_cure = {
    .change = "The other advice on attention removes part of that. For the rest, export with ExecuTorch's "
              "export_llm "
              "and model.use_sdpa_with_kv_cache=True, whose attention kernel reads only the filled part.",
    .results = "Results change only by rounding.",
};

static const ets_cure general_cure = {
    .change = "Use ExecuTorch's attention kernel, which updates the cache and reads only the filled part. "
              "export_llm does so with "
              "model.use_sdpa_with_kv_cache=True. In a model of your own, with tensors of [batch, length, "
              "heads, width]:",
    .code = "from executorch.extension.llm.custom_ops import custom_ops\n"
            "y = torch.ops.llama.sdpa_with_kv_cache(q, k, v, self.k_cache, self.v_cache, position.item(), "
            "q.size(1), None, 0.0, True)",
    .results = "Results change only by rounding.",
};

/* The copies go altogether. The arithmetic shrinks to the part that is filled, which is seldom most of it. */
static const double saved_arithmetic = 0.7;

/* The cache, if the step writes a few positions into a tensor of [batch, heads, length, width], or into one
 * with the length before the heads. Otherwise NULL. */
static const ets_shape *updated_cache(const ets_step *step) {
    if (!ets_is_kernel(step, "index_put index_put_ index_copy slice_scatter update_cache") ||
        step->first->rank != 4) {
        return NULL;
    }
    bool has_update_first = ets_step_is(step, "update_cache");
    const ets_shape *update = has_update_first ? step->first : &ETS_LAST(step->label->shapes);
    const ets_shape *cache = has_update_first ? step->second : step->first;
    bool is_cache = update != cache && cache->rank == 4 && !cache->dynamic && ets_shape_elements(cache) > 0 &&
                    (update->dynamic || ets_shape_elements(update) < ets_shape_elements(cache));
    return is_cache ? cache : NULL;
}

static const ets_shape *find_cache(const ets_search *search) {
    const ets_shape *cache = NULL;
    for (size_t i = 0; !cache && i < search->steps.count; i++) {
        cache = updated_cache(&search->steps.items[i]);
    }
    return cache;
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

static const ets_cure *choose_cure(const ets_search *search) {
    for (size_t i = 0; i < search->steps.count; i++) {
        const ets_label *label = search->steps.items[i].label;
        if (label->sources.count && updated_cache(&search->steps.items[i])) {
            const char *file = label->sources.items[0].frame->file;
            if (strstr(file, "examples/models/llama") || strstr(file, "examples\\models\\llama")) {
                return &export_llm_cure;
            }
            return strstr(file, "transformers/") || strstr(file, "transformers\\") ? &transformers_cure
                                                                                   : &general_cure;
        }
    }
    return &general_cure;
}

static void find(ets_search *search) {
    const ets_shape *cache = find_cache(search);
    int64_t length = cache ? ETS_MAX(cache->sizes[1], cache->sizes[2]) : 0;
    if (!cache || !reads_whole(search, cache, length)) {
        return;
    }
    /* A model from Transformers cannot take the kernel without being exported another way, so it is credited
     * only with what the rewrites of its graph would leave. */
    const ets_cure *cure = choose_cure(search);
    int32_t attention_call = -1;
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *step = &search->steps.items[i];
        const ets_shape *input = ets_largest_input(step);
        bool is_product = ets_step_is(step, "bmm") && holds_cache(step->second, cache, length);
        bool is_scores_or_mask =
            (input->rank == 4 || input->type == ETS_BOOL) && ets_size_at(input, -1) == length;
        if (is_product) {
            attention_call = step->cost->instruction;
            ets_point_at(search, step);
        }
        if (step->is_explained && cure == &transformers_cure) {
            continue;
        }
        if (step->kind == ETS_STEP_DELEGATE_CALL
                ? step->cost->instruction == attention_call
                : is_product || is_scores_or_mask || holds_cache(input, cache, length)) {
            bool computes = is_product || (step->kind == ETS_STEP_DELEGATED && !ets_only_moves(step));
            ets_charge(search, step, computes ? saved_arithmetic : 1);
        }
    }
    ets_conclude(search,
                 ets_format(search->arena,
                            "Attention copies and multiplies all %" PRId64
                            " positions of its KV cache, %s, at "
                            "every step, however few are filled.",
                            length, ets_describe_tensor(search->arena, cache)),
                 cure);
}

const ets_rule ets_whole_cache_rule = {"whole_cache", find, ETS_FOR(XNNPACK) | ETS_FOR(UNDELEGATED)};
