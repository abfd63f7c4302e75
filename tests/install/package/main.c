#include <etscope/analysis.h>
#include <stdio.h>

int main(int argc, char **argv) {
    ets_input inputs[] = {{.path = argc > 1 ? argv[1] : NULL}, {.path = argc > 2 ? argv[2] : NULL}};
    ets_profile_config config = {.size = sizeof config, .inputs = inputs, .input_count = 2};
    ets_profile *profile = NULL;
    ets_report *report = NULL;
    ets_error error;
    if (ets_profile_open(&profile, &config, &error) != ETS_OK ||
        ets_report_open(&report, profile, NULL, &error) != ETS_OK) {
        fprintf(stderr, "%s\n", error.message);
        ets_profile_close(profile);
        return 1;
    }
    const ets_report_group *group = NULL;
    for (size_t i = 0; (group = ets_report_group_at(report, i)); i++) {
        if (group->phase == ETS_PHASE_EXECUTE) {
            printf("%s: %zu runs\n", group->method ? group->method : "unknown", group->runs);
        }
    }
    ets_report_close(report);
    ets_profile_close(profile);
    return 0;
}
