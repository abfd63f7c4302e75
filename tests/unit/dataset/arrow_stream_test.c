/* Who owns what in a dataset and its Arrow streams, which AddressSanitizer checks. pyarrow checks the bytes.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <etscope/analysis.h>

#include "views/output/arrow.h"

static ets_profile *open_files(const ets_input *inputs, size_t count) {
    ets_profile *profile = NULL;
    assert_int_equal(
        ets_profile_open(&profile, &(ets_profile_config){sizeof(ets_profile_config), inputs, count}, NULL),
        ETS_OK);
    return profile;
}

/* Everything that it was made from is closed. */
static ets_data_table *table_of_lookup(ets_dataset_table which) {
    ets_profile *companions = open_files((ets_input[]){{ETS_SOURCE_DIR "/tests/data/lookup.etrecord"},
                                                       {ETS_SOURCE_DIR "/tests/data/lookup.pte"}},
                                         2);
    ets_profile *profile = open_files(&(ets_input){ETS_SOURCE_DIR "/tests/data/lookup.failed.etdp"}, 1);
    ets_dataset *dataset = NULL;
    ets_dataset_options options = {sizeof options, companions};
    assert_int_equal(ets_dataset_open(&dataset, profile, &options, NULL), ETS_OK);
    ets_data_table *table = NULL;
    ets_output output = {.size = sizeof output, .table = &table};
    assert_int_equal(ets_dataset_write(dataset, (ets_dataset_table)99, &output, NULL), ETS_INVALID_ARGUMENT);
    assert_int_equal(ets_dataset_write(dataset, which, &output, NULL), ETS_OK);
    ets_dataset_close(dataset);
    ets_profile_close(profile);
    ets_profile_close(companions);
    return table;
}

static void one_column_outlives_everything_else(void **state) {
    (void)state;
    ets_data_table *table = table_of_lookup(ETS_DATASET_FAILURES);
    struct ArrowArrayStream stream, unread;
    assert_int_equal(ets_data_table_stream(table, &stream, NULL), ETS_OK);
    assert_int_equal(ets_data_table_stream(table, &unread, NULL), ETS_OK);
    ets_data_table_close(table);
    unread.release(&unread);
    assert_null(unread.release);

    struct ArrowSchema schema;
    struct ArrowArray batch, end;
    assert_int_equal(stream.get_schema(&stream, &schema), 0);
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    assert_int_equal(stream.get_next(&stream, &end), 0);
    assert_null(end.release);
    stream.release(&stream);

    size_t index = 0;
    while (strcmp(schema.children[index]->name, "op") != 0) {
        index++;
    }
    struct ArrowSchema field = *schema.children[index];
    struct ArrowArray column = *batch.children[index];
    schema.children[index]->release = NULL;
    batch.children[index]->release = NULL;
    schema.release(&schema);
    batch.release(&batch);

    const char wanted[] = "aten::embedding.out";
    assert_string_equal(field.format, "u");
    assert_int_equal(column.length, 1);
    assert_int_equal(((const int32_t *)column.buffers[1])[1], strlen(wanted));
    assert_memory_equal(column.buffers[2], wanted, strlen(wanted));
    field.release(&field);
    column.release(&column);
}

static void an_empty_table_has_a_schema_and_no_batch(void **state) {
    (void)state;
    ets_data_table *table = table_of_lookup(ETS_DATASET_LABELS);
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct ArrowArray end;
    assert_int_equal(ets_data_table_stream(table, &stream, NULL), ETS_OK);
    assert_int_equal(stream.get_schema(&stream, &schema), 0);
    assert_int_equal(schema.n_children, 3);
    assert_int_equal(stream.get_next(&stream, &end), 0);
    assert_null(end.release);
    schema.release(&schema);
    stream.release(&stream);
    assert_non_null(ets_data_table_find(table, "key"));
    ets_data_table_close(table);
}

static void null_is_refused(void **state) {
    (void)state;
    struct ArrowArrayStream stream;
    memset(&stream, 1, sizeof stream);
    assert_int_equal(ets_data_table_stream(NULL, &stream, NULL), ETS_INVALID_ARGUMENT);
    assert_null(stream.release);
    ets_dataset *dataset = NULL;
    assert_int_equal(ets_dataset_open(&dataset, NULL, NULL, NULL), ETS_INVALID_ARGUMENT);
    assert_int_equal(ets_dataset_write(NULL, ETS_DATASET_RUNS, NULL, NULL), ETS_INVALID_ARGUMENT);
    ets_dataset_close(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_column_outlives_everything_else),
        cmocka_unit_test(an_empty_table_has_a_schema_and_no_batch),
        cmocka_unit_test(null_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
