/* libFuzzer's entry points. The target is chosen with --target=NAME, a form that libFuzzer leaves alone. */
#include <string.h>

#include "fuzz.h"

/* NOLINTBEGIN(misc-use-internal-linkage, readability-non-const-parameter) */
int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const fuzz_target *target;

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    static const char option[] = "--target=";
    const char *name = "";
    for (int i = 1; i < *count; i++) {
        name = ets_starts_with((*arguments)[i], option) ? (*arguments)[i] + strlen(option) : name;
    }
    target = fuzz_find_target(name);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_run(target, (ets_bytes){data, size}, false);
    return 0;
}
/* NOLINTEND(misc-use-internal-linkage, readability-non-const-parameter) */
