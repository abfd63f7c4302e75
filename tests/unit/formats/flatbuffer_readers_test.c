/* The FlatBuffers readers on real files, cut and changed at every byte; and the event columns. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <etscope/analysis/events.h>

#include "base/file.h"
#include "formats/containers/flatbuffer.h"
#include "formats/program/bundle.h"
#include "formats/program/program.h"
#include "formats/traces/etdump.h"

#define MODEL ETS_SOURCE_DIR "/tests/fuzz/model/model"

static ets_status read_etdump(void *source) {
    return ets_read_etdump(source, &(ets_trace){0});
}

static ets_status read_program(void *source) {
    return ets_read_program(source, &(ets_program){0});
}

static ets_status read_bundle(void *source) {
    return ets_read_bundle(source, &(ets_bundle){0});
}

typedef struct format {
    const char *path;
    ets_status (*read)(void *source);
    size_t spare; /* Bytes at the end that hold nothing: a string's terminator and padding. */
    ets_arena *arena;
    ets_bytes whole;
} format;

/* The copy has no bytes to spare, so that the sanitizers see a read past its end. */
static ets_status read_changed(const format *kind, size_t size, size_t position, uint8_t flipped) {
    uint8_t *copy = malloc(size);
    assert_non_null(copy);
    memcpy(copy, kind->whole.data, size);
    copy[position] ^= flipped;
    ets_error error = {0};
    ets_texts warnings = {0};
    ets_source source = {"file", {copy, size}, ets_arena_open(), &warnings, &error};
    ets_status status = ets_arena_guard(source.arena, kind->read, &source, &error);
    assert_int_equal(status, error.status);
    assert_true(status == ETS_OK || ets_starts_with(error.message, "file: "));
    ets_arena_close(source.arena);
    free(copy);
    return status;
}

static ets_status map(void *context) {
    format *kind = context;
    return ets_map_file(kind->arena, kind->path, &kind->whole, NULL);
}

static void check_format(format kind) {
    kind.arena = ets_arena_open();
    assert_int_equal(ets_arena_guard(kind.arena, map, &kind, NULL), ETS_OK);
    size_t size = kind.whole.size;
    assert_int_equal(read_changed(&kind, size, 0, 0), ETS_OK);
    for (size_t cut = 12; cut + kind.spare < size; cut++) {
        assert_int_equal(read_changed(&kind, cut, 0, 0), ETS_DAMAGED);
    }
    for (size_t position = 0; position < size; position++) {
        assert_int_not_equal(read_changed(&kind, size, position, 0x04), ETS_OUT_OF_MEMORY);
        assert_int_not_equal(read_changed(&kind, size, position, 0xff), ETS_OUT_OF_MEMORY);
    }
    ets_arena_close(kind.arena);
}

static void an_etdump_is_safe_to_cut_and_change(void **state) {
    (void)state;
    check_format((format){MODEL ".etdp", read_etdump});
}

static void a_program_is_safe_to_cut_and_change(void **state) {
    (void)state;
    check_format((format){MODEL ".pte", read_program});
}

static void a_bundle_is_safe_to_cut_and_change(void **state) {
    (void)state;
    check_format((format){MODEL ".bpte", read_bundle, .spare = 4});
}

static void the_cursor_keeps_its_first_fault_and_then_opens_nothing(void **state) {
    (void)state;
    /* The root's offset; a vtable; a table with the number -2 and a vector of -1 and 5. */
    static const uint8_t bytes[] = {12,  0,   0,   0,   8, 0, 12, 0, 4, 0, 8, 0, 8,   0,   0, 0,
                                    254, 255, 255, 255, 4, 0, 0,  0, 2, 0, 0, 0, 255, 255, 5, 0};
    ets_flatbuffer buffer;
    ets_flat_table root = ets_flat_open(&buffer, (ets_bytes){bytes, sizeof bytes}, 0);
    ets_flat_vector numbers = ets_flat_scalars(root, 1, 2);
    assert_int_equal(ets_flat_i32(root, 0, 7), -2);
    assert_int_equal(ets_flat_i32(root, 2, 7), 7);
    assert_int_equal(ets_flat_signed_at(numbers, 0), -1);
    assert_int_equal(ets_flat_unsigned_at(numbers, 1), 5);
    assert_int_equal(buffer.status, ETS_OK);

    assert_int_equal(ets_flat_unsigned_at(numbers, 2), 0);
    assert_int_equal(ets_flat_scalars(root, 1, 2).count, 0);
    assert_int_equal(buffer.status, ETS_DAMAGED);
    assert_string_equal(buffer.fault, "an index is out of range");
}

/* The trace is of one load and two executions. */
static void event_columns_outlive_their_profile(void **state) {
    (void)state;
    const ets_input inputs[] = {{MODEL ".etdp"}, {MODEL ".pte"}};
    ets_profile *profile = NULL;
    const ets_events *events = NULL;
    ets_profile_config config = {.size = sizeof config, .inputs = inputs, .input_count = 1};
    assert_int_equal(ets_profile_open(&profile, &config, NULL), ETS_OK);
    assert_int_equal(ets_events_open(NULL, profile, NULL), ETS_INVALID_ARGUMENT);
    assert_int_equal(ets_events_open(&events, profile, NULL), ETS_OK);
    ets_profile_close(profile);

    int32_t executions = 0;
    for (size_t i = 0; i < events->count; i++) {
        if (events->name[i] >= 0 && ets_same_text(events->strings[events->name[i]], "Method::execute")) {
            assert_int_equal(events->run[i], ++executions);
            assert_string_equal(events->strings[events->block[i]], "Execute");
            assert_string_equal(events->strings[events->type[i]], "span");
            assert_int_equal(events->method[i], -1);
            assert_true(events->start[i] < events->end[i]);
        }
    }
    assert_int_equal(executions, 2);
    assert_int_equal(events->metadata_offsets[events->count], 0);
    ets_events_close(events);

    config.inputs = inputs + 1;
    assert_int_equal(ets_profile_open(&profile, &config, NULL), ETS_OK);
    assert_int_equal(ets_events_open(&events, profile, NULL), ETS_NOT_FOUND);
    assert_null(events);
    ets_profile_close(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_etdump_is_safe_to_cut_and_change),
        cmocka_unit_test(a_program_is_safe_to_cut_and_change),
        cmocka_unit_test(a_bundle_is_safe_to_cut_and_change),
        cmocka_unit_test(the_cursor_keeps_its_first_fault_and_then_opens_nothing),
        cmocka_unit_test(event_columns_outlive_their_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
