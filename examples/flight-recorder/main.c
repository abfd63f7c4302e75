/* An app that leaves tracing on in production, so that a crash can be explained afterwards.
 *
 *     flight_recorder MODEL.pte JOURNAL.ets [RUNS]
 *
 * It runs the model on zeros, RUNS times or until it dies. */
#include <etscope/module.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static ets_status open_with_flight_recorder(ets_module **module, const char *model, const char *journal,
                                            ets_module_error *error) {
    /* A ring keeps the latest runs in a file that never grows. */
    ets_recorder_config recorder = {
        .size = sizeof recorder,
        .policy = ETS_POLICY_RING,
        .memory_size = 256 * 1024,
    };
    /* The file is mapped, so the kernel has every span at once, and dying loses none. */
    ets_host_config storage = {.size = sizeof storage, .path = journal, .keep_crashed = true};
    ets_module_config config = {
        .size = sizeof config,
        .path = model,
        .recorder = &recorder,
        .storage = &storage,
    };
    return ets_module_open(module, &config, error);
}

/* A real app would upload the file with its crash report here, and then delete it. */
static void mention_crash(const char *model, const char *journal) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s.crash", journal);
    if (access(path, R_OK) == 0) {
        printf("An earlier session crashed. To see where: etscope explain %s %s\n", path, model);
        (void)fflush(stdout);
    }
}

static ets_status serve(ets_module *module, unsigned long long runs, ets_module_error *error) {
    ets_status status = ets_module_load(module, "forward", error);
    if (status != ETS_OK) {
        return status;
    }
    const ets_module_method *method = ets_module_find_method(module, "forward");
    size_t largest = 1;
    for (size_t i = 0; i < method->input_count; i++) {
        largest = method->inputs[i].data_size > largest ? method->inputs[i].data_size : largest;
    }
    void *zeros = calloc(largest, 1);
    ets_module_value *inputs = calloc(method->input_count + 1, sizeof *inputs);
    if (!zeros || !inputs) {
        abort();
    }
    for (size_t i = 0; i < method->input_count; i++) {
        inputs[i] = method->inputs[i];
        inputs[i].tensor.data = zeros;
    }

    ets_module_call call = {.size = sizeof call, .inputs = inputs, .input_count = method->input_count};
    for (unsigned long long run = 0; run < runs && status == ETS_OK; run++) {
        status = ets_module_run(module, &call, error);
    }
    free(inputs);
    free(zeros);
    return status;
}

int main(int count, char **arguments) {
    if (count != 3 && count != 4) {
        (void)fputs("usage: flight_recorder MODEL.pte JOURNAL.ets [RUNS]\n", stderr);
        return 2;
    }
    ets_module *module = NULL;
    ets_module_error error = {.size = sizeof error};
    ets_status status = open_with_flight_recorder(&module, arguments[1], arguments[2], &error);
    if (status == ETS_OK) {
        mention_crash(arguments[1], arguments[2]);
        status = serve(module, count == 4 ? strtoull(arguments[3], NULL, 10) : ULLONG_MAX, &error);
    }
    /* Closing marks the journal as whole, so that the next start does not take it for a crash. */
    ets_status closed = ets_module_close(module, status == ETS_OK ? &error : NULL);
    if (status != ETS_OK || closed != ETS_OK) {
        char report[4096];
        ets_module_error_format(&error, report, sizeof report);
        (void)fputs(report, stderr);
        return 1;
    }
    return 0;
}
