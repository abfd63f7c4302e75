/* How much of a caller's ets_tensors_verdict is filled, by the size that it states. */
#include <etscope/analysis.h>
#include <math.h>

#include "record/record_support.h"

/* The verdict on a run whose outputs are a NaN and an infinity. */
static ets_tensors_verdict verdict_of_size(size_t size) {
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 4096);
    ets_run_begin(recorder, ets_name_intern(recorder, "Execute"), ETS_NO_NAME, 0);
    timed_span(&test, ets_name_intern(recorder, "OPERATOR_CALL"), 0, 10);
    const double outputs[] = {NAN, INFINITY};
    for (size_t i = 0; i < 2; i++) {
        ets_value_view value = {sizeof value, ETS_RECORD_DOUBLE, ETS_RECORD_OUTPUT, -1, .real = outputs[i]};
        assert_int_equal(ets_record_value(recorder, NULL, &value), ETS_OK);
    }
    byte_buffer journal = {0}, text = {0};
    assert_int_equal(ets_recorder_save(recorder, append_bytes, &journal), ETS_OK);

    ets_profile *profile = NULL;
    ets_input input = {"nan.ets", journal.data, journal.size};
    ets_profile_config config = {sizeof config, &input, 1};
    assert_int_equal(ets_profile_open(&profile, &config, NULL), ETS_OK);
    ets_output output = {sizeof output, .write = append_bytes, .context = &text};
    ets_tensors_verdict verdict = {size};
    assert_int_equal(ets_write_tensors(profile, NULL, &output, &verdict, NULL), ETS_OK);
    ets_profile_close(profile);
    free(text.data);
    free(journal.data);
    free(test.allocation);
    return verdict;
}

static void the_whole_size_gets_every_field(void **unused) {
    (void)unused;
    ets_tensors_verdict verdict = verdict_of_size(sizeof verdict);
    assert_true(verdict.has_nan && verdict.has_infinity && verdict.has_infinite_output);
}

static void a_size_of_0_gets_the_first_releases_fields(void **unused) {
    (void)unused;
    ets_tensors_verdict verdict = verdict_of_size(0);
    assert_true(verdict.has_nan && verdict.has_infinity);
    assert_false(verdict.has_infinite_output);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_size_gets_every_field),
        cmocka_unit_test(a_size_of_0_gets_the_first_releases_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
