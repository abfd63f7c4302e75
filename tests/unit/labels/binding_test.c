/* The model is a Llama from ExecuTorch's exporter: one layer of width 64, with 4 heads of width 16 and 2 for
 * keys and values. It takes up to 127 tokens at a time, and its cache holds 256. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/labels/binding.h"
#include "analysis/labels/describe.h"

enum {
    EMBEDDING = 1,
    FIRST_MEAN = 8,
    FIRST_VIEW = 11,
    UPDATE_KEYS = 29,
    ATTENTION = 33,
};

static ets_arena *arena;
static ets_method both;

static ets_source source_of(const char *path) {
    ets_source source = {path, .arena = arena, .warnings = ETS_NEW(arena, ets_texts, 1)};
    assert_int_equal(ets_map_file(arena, path, &source.bytes, NULL), ETS_OK);
    return source;
}

static int open_model(void **state) {
    (void)state;
    static ets_program program;
    static ets_etrecord etrecord;
    arena = ets_arena_open();
    ets_source source = source_of(ETS_SOURCE_DIR "/tests/data/labels/llm.pte");
    assert_int_equal(ets_read_program(&source, &program), ETS_OK);
    source = source_of(ETS_SOURCE_DIR "/tests/data/labels/llm.etrecord");
    assert_int_equal(ets_read_etrecord(&source, &etrecord), ETS_OK);
    both = (ets_method){"forward", &program.plans.items[0], &etrecord.methods.items[0]};
    return 0;
}

static int close_model(void **state) {
    (void)state;
    ets_arena_close(arena);
    return 0;
}

static ets_label label_in_run(ets_method method, int32_t instruction, int64_t batch, int64_t tokens,
                              int64_t position) {
    const ets_shape inputs[] = {{(const int64_t[]){batch, tokens}, 2}, {(const int64_t[]){1}, 1}};
    ets_binding binding = ets_bind(arena, ets_open_binder(arena, &method), inputs, 2, position);
    const char *name = ets_plan_instruction(both.plan, 0, instruction)->operator_name;
    ets_label label = ets_label_kernel(arena, &method, 0, instruction, name);
    return ets_bind_label(arena, &label, &binding);
}

static void assert_shapes(ets_label label, const char *expected) {
    assert_string_equal(ets_describe_shapes(arena, &label), expected);
}

static void either_companion_shows_the_tokens_and_the_position(void **state) {
    (void)state;
    const ets_method methods[] = {both, {"forward", both.plan}, {"forward", NULL, both.etrecord}};
    for (size_t i = 0; i < ETS_COUNT(methods); i++) {
        ets_language_inputs found = ets_find_language_inputs(arena, &methods[i]);
        assert_true(found.tokens == 0 && found.position == 1);
        assert_true(found.most_tokens == 127 && found.has_dynamic_length);
    }
}

static void a_kernel_gets_the_shapes_and_bytes_that_ran(void **state) {
    (void)state;
    ets_label mean = label_in_run(both, FIRST_MEAN, 1, 5, 0);
    assert_shapes(mean, "[1, 5, 64]");
    assert_string_equal(mean.dtype, "float32");
    assert_true(mean.bytes == 4 * (5 * 64 + 5));
    assert_shapes(label_in_run(both, FIRST_VIEW, 1, 5, 0), "[1, 5, 32]");
    /* An embedding reads only the rows that it is asked for, and these hold bytes. */
    assert_true(label_in_run(both, EMBEDDING, 1, 5, 0).bytes == 5 * 64 * (1 + 4));
}

static void attention_reads_the_context_so_far(void **state) {
    (void)state;
    const ets_method methods[] = {both, {"forward", NULL, both.etrecord}};
    for (size_t i = 0; i < ETS_COUNT(methods); i++) {
        ets_label attention = label_in_run(methods[i], ATTENTION, 1, 3, 70);
        assert_shapes(attention, "[1, 3, 4, 16] [1, 73, 2, 16] [1, 73, 2, 16]");
        assert_true(attention.flops == 2 * 2 * 4 * 3 * 73 * 16);
        assert_true(attention.bytes == 4 * 2 * (3 * 4 * 16 + 73 * 2 * 16));
    }
}

static void what_a_run_does_not_settle_stays_unknown(void **state) {
    (void)state;
    ets_label attention = label_in_run(both, ATTENTION, 1, 3, -1);
    assert_shapes(attention, "[1, 3, 4, 16] <=[1, 256, 2, 16] <=[1, 256, 2, 16]");
    assert_true(attention.flops == 0 && attention.bytes == 0);
    assert_shapes(label_in_run(both, FIRST_MEAN, 2, 5, 0), "<=[1, 127, 64]");
    assert_shapes(label_in_run((ets_method){"forward", both.plan}, FIRST_MEAN, 1, 5, 0), "<=[1, 127, 64]");
}

static void update_cache_has_a_module_and_a_line(void **state) {
    (void)state;
    const ets_method methods[] = {both, {"forward", NULL, both.etrecord}};
    for (size_t i = 0; i < ETS_COUNT(methods); i++) {
        ets_label update = label_in_run(methods[i], UPDATE_KEYS, 1, 3, 70);
        assert_string_equal(ets_describe_modules(arena, &update), "layers.0.attention");
        assert_non_null(strstr(update.sources.items[0].frame->text, "update_cache"));
        assert_int_equal(update.attribution, ETS_ATTRIBUTION_INFERRED);
    }
    assert_true(label_in_run(both, UPDATE_KEYS, 1, 3, 70).bytes == 2 * 4 * 3 * 2 * 16);
}

static void a_view_has_the_module_that_made_it(void **state) {
    (void)state;
    ets_label view = label_in_run(both, FIRST_VIEW, 1, 3, 70);
    assert_string_equal(ets_describe_modules(arena, &view), "layers.0.attention");
    assert_non_null(strstr(view.sources.items[0].frame->text, "v.view("));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(either_companion_shows_the_tokens_and_the_position),
        cmocka_unit_test(a_kernel_gets_the_shapes_and_bytes_that_ran),
        cmocka_unit_test(attention_reads_the_context_so_far),
        cmocka_unit_test(what_a_run_does_not_settle_stays_unknown),
        cmocka_unit_test(update_cache_has_a_module_and_a_line),
        cmocka_unit_test(a_view_has_the_module_that_made_it),
    };
    return cmocka_run_group_tests(tests, open_model, close_model);
}
