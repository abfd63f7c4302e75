/* The methods are called as ExecuTorch's own LLM runner calls them: with tokens, and with either the position
 * of the first or the position of each. The tokens are made up and not sampled. A step costs the same either
 * way, and every generation is then alike, on both sides of a comparison too. */
#include "runner/generation.h"

#include "analysis/labels/describe.h"
#include "runner/index_limit.h"
#include "runner/made_up.h"
#include "runner/plan.h"

enum {
    MAX_TOKENS = 1 << 20 /* For a program that does not state its context. */
};

/* How one method takes its tokens. */
typedef struct stage {
    const ets_plan *plan;
    const ets_shape *tokens;
    const ets_shape *position; /* NULL if it takes none. */
    size_t width;              /* The most tokens in one call. Unless they are dynamic, also the least. */
    const char *made_up;       /* Enough tokens for the whole generation, and for one call more. */
} stage;

bool runner_has_stage_methods(const ets_program *program) {
    return runner_find_plan(program, "prefill") && runner_find_plan(program, "decode");
}

bool runner_is_language_model(const ets_program *program) {
    return runner_constant(program, "use_kv_cache", false) || runner_has_stage_methods(program);
}

/* Whether it is a tensor of integers, in which only the last size may be more than 1. */
static bool is_row_of_integers(const ets_plan_value *input) {
    const ets_shape *shape = &input->shape;
    int64_t count = ets_shape_elements(shape);
    return input->kind == ETS_PLAN_TENSOR && (shape->type == ETS_INT32 || shape->type == ETS_INT64) &&
           count > 0 && count <= MAX_TOKENS && (shape->rank == 0 || count == shape->sizes[shape->rank - 1]);
}

static ets_status refuse_inputs(runner_job *job, const ets_program *program, const ets_plan *plan) {
    ets_texts inputs = {0};
    for (size_t i = 0; i < plan->inputs.count; i++) {
        const ets_plan_value *input = runner_input(plan, i);
        const char *text =
            input->kind == ETS_PLAN_TENSOR ? ets_describe_tensor(job->arena, &input->shape) : "a constant";
        ETS_PUSH(job->arena, inputs, text);
    }
    return ets_fail(&job->error, ETS_UNSUPPORTED,
                    "%s: --prompt and --generate need a method that takes tokens and their position in a KV "
                    "cache, but %s takes %s; --input drives any method",
                    program->file, plan->name,
                    inputs.count ? ets_join(job->arena, inputs.items, inputs.count, ", ") : "nothing");
}

static ets_status open_stage(runner_job *job, const ets_program *program, const ets_plan *plan, size_t total,
                             stage *opened) {
    size_t count = plan->inputs.count;
    if (count < 1 || count > 2 || !is_row_of_integers(runner_input(plan, 0)) ||
        !is_row_of_integers(runner_input(plan, count - 1))) {
        return refuse_inputs(job, program, plan);
    }
    const ets_plan_value *tokens = runner_input(plan, 0);
    *opened = (stage){plan, &tokens->shape, count == 2 ? &runner_input(plan, 1)->shape : NULL,
                      (size_t)ets_shape_elements(&tokens->shape)};
    /* An encoder's second input, its attention mask, has the same type and sizes as a row of positions. */
    if (opened->position && opened->position->rank > 1 && opened->width > 1 &&
        !runner_is_language_model(program)) {
        return refuse_inputs(job, program, plan);
    }
    int64_t longest = runner_constant(program, "get_max_seq_len", 0);
    if (tokens->shape.dynamic && longest > 0) {
        opened->width = ETS_MIN(opened->width, (size_t)longest);
    }
    /* An embedding table inside a delegate cannot be seen, so its size is then taken from get_vocab_size. */
    uint32_t limit = runner_index_limit(plan, tokens);
    int64_t vocabulary = runner_constant(program, "get_vocab_size", 0);
    limit = limit == 1 && vocabulary > 0 && vocabulary <= INT32_MAX ? (uint32_t)vocabulary : limit;
    opened->made_up = runner_make_up_indices(job->arena, tokens->shape.type, total + opened->width, limit);
    return ETS_OK;
}

static ets_shape with_length(ets_arena *arena, const ets_shape *shape, size_t length) {
    int64_t *sizes = ETS_NEW(arena, int64_t, shape->rank);
    for (uint32_t i = 0; i < shape->rank; i++) {
        sizes[i] = i + 1 < shape->rank ? 1 : (int64_t)length;
    }
    return (ets_shape){sizes, shape->rank, shape->type};
}

static ets_module_value make_positions(ets_arena *arena, const ets_shape *wanted, size_t first,
                                       size_t tokens) {
    size_t count = ets_shape_elements(wanted) > 1 ? tokens : 1;
    void *data = ets_allocate(arena, count, ets_scalar_size(wanted->type));
    for (size_t i = 0; i < count; i++) {
        if (wanted->type == ETS_INT64) {
            ((int64_t *)data)[i] = (int64_t)(first + i);
        } else {
            ((int32_t *)data)[i] = (int32_t)(first + i);
        }
    }
    ets_shape shape = with_length(arena, wanted, count);
    return runner_tensor_value(&shape, NULL, data);
}

static void add_call(ets_arena *arena, const stage *method, size_t position, size_t tokens,
                     runner_feed *feed) {
    ets_module_value *values = runner_add_call(arena, feed, method->plan, method->plan->inputs.count);
    ets_shape shape = with_length(arena, method->tokens, tokens);
    values[0] = runner_tensor_value(&shape, NULL, method->made_up + position * ets_scalar_size(shape.type));
    if (method->position) {
        values[1] = make_positions(arena, method->position, position, tokens);
    }
    ETS_LAST(feed->calls).has_position = true;
    ETS_LAST(feed->calls).position = (int64_t)position;
}

/* The longest context. Exporters older than get_max_context_len used one length for both. */
static size_t find_context(const ets_program *program) {
    int64_t context =
        runner_constant(program, "get_max_context_len", runner_constant(program, "get_max_seq_len", 0));
    return context > 0 && context < MAX_TOKENS ? (size_t)context : MAX_TOKENS;
}

/* A method that takes a fixed number of tokens gets that many, even at the end of the prompt. */
static size_t pad_prompt(const stage *prefill, size_t prompt) {
    return prefill->tokens->dynamic ? prompt
                                    : (prompt + prefill->width - 1) / prefill->width * prefill->width;
}

static ets_status check_stages(runner_job *job, const ets_program *program, const stage *prefill,
                               const stage *decode) {
    size_t prompt = (size_t)job->prompt, padded = pad_prompt(prefill, prompt);
    if (!decode->position && decode->width > 1) {
        /* Such a method has no cache, and reads the whole text anew for each token. */
        return refuse_inputs(job, program, decode->plan);
    }
    if (job->generate > 0 && decode->width > 1 && !decode->tokens->dynamic) {
        return ets_fail(
            &job->error, ETS_UNSUPPORTED,
            "%s: %s takes exactly %zu tokens, so it cannot decode one at a time; give --generate 0",
            program->file, decode->plan->name, decode->width);
    }
    if (!prefill->position && prefill->width > 1 && prompt > prefill->width) {
        return ets_fail(&job->error, ETS_OVER_LIMIT,
                        "%s: %s takes no position, so a prompt must fit in its %zu tokens; lower --prompt",
                        program->file, prefill->plan->name, prefill->width);
    }
    if (padded > find_context(program)) {
        return ets_fail(
            &job->error, ETS_OVER_LIMIT,
            "%s: %s takes %zu tokens at a time, and %zu are more than its context of %zu; lower --prompt",
            program->file, prefill->plan->name, prefill->width, padded, find_context(program));
    }
    if (padded > prompt) {
        runner_say(RUNNER_WARNED,
                   "%s takes exactly %zu tokens at a time, so the prompt of %zu is padded to %zu",
                   prefill->plan->name, prefill->width, prompt, padded);
    }
    return ETS_OK;
}

ets_status runner_open_generation(runner_job *job, const ets_program *program, const ets_plan *prefill,
                                  const ets_plan *decode, runner_feed *feed) {
    size_t prompt = (size_t)job->prompt, total = prompt + (size_t)job->generate;
    if (total > find_context(program)) {
        return ets_fail(
            &job->error, ETS_OVER_LIMIT,
            "%s: its context holds %zu tokens, and --prompt %zu with --generate %zu needs %zu; lower "
            "them, or export it with a longer max_context_length",
            program->file, find_context(program), prompt, total - prompt, total);
    }
    stage first, later;
    ETS_TRY(open_stage(job, program, prefill, total, &first));
    ETS_TRY(open_stage(job, program, decode, total, &later));
    ETS_TRY(check_stages(job, program, &first, &later));

    *feed = (runner_feed){.source = RUNNER_GENERATION, .plan = prefill};
    size_t padded = pad_prompt(&first, prompt);
    for (size_t position = 0; position < padded; position += first.width) {
        add_call(job->arena, &first, position, ETS_MIN(first.width, padded - position), feed);
    }
    feed->first_step = feed->calls.count;
    for (size_t position = prompt; position < total; position++) {
        add_call(job->arena, &later, position, 1, feed);
    }
    return ETS_OK;
}
