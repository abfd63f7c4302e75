/* Runs the demo's model on silence through the module API, and saves the trace.
 *
 *     run_model examples/demo/model.pte /tmp/trace.ets */
#include <etscope/module.h>

#include <stdio.h>

static ets_status run(ets_module *module, const char *trace, ets_module_error *error) {
    static const float spectrogram[40 * 100];
    static const int64_t sizes[] = {1, 1, 40, 100};
    ets_module_value input = {
        .type = ETS_MODULE_TENSOR,
        .tensor = {.scalar_type = 6 /* float32 */, .rank = 4, .sizes = sizes, .data = spectrogram},
        .data_size = sizeof spectrogram};

    ets_module_call call = {.size = sizeof call, .inputs = &input, .input_count = 1};
    ets_status status = ets_module_run(module, &call, error);
    if (status != ETS_OK) {
        return status;
    }
    const float *scores = ets_module_output_at(module, 0)->tensor.data;
    printf("the first word scores %.3f\n", scores[0]);
    return ets_module_save_journal(module, trace, error);
}

int main(int count, char **words) {
    if (count != 3) {
        fputs("usage: run_model examples/demo/model.pte TRACE\n", stderr);
        return 2;
    }
    ets_module *module = NULL;
    ets_module_error error = {.size = sizeof error};
    ets_module_config config = {.size = sizeof config, .path = words[1], .quiet = true};
    ets_status status = ets_module_open(&module, &config, &error);
    if (status == ETS_OK) {
        status = run(module, words[2], &error);
    }
    if (status != ETS_OK) {
        char report[4096];
        ets_module_error_format(&error, report, sizeof report);
        fprintf(stderr, "%s\n", report);
    }
    ets_module_close(module, NULL);
    return status == ETS_OK ? 0 : 1;
}
