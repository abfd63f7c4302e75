/* Which versions of ExecuTorch the runner can use. The runner checks the one that it has loaded. The command
 * checks the one that is installed if the runner cannot even start, as on wheels that have no libraries. */
#ifndef ETS_RUNNER_VERSION_H
#define ETS_RUNNER_VERSION_H

#include <stdio.h>

#include "base/text.h"

/* The version in the wheel's version.py, without a suffix such as "+cpu". NULL if there is none. */
static inline const char *runner_read_wheel_version(ets_arena *arena, const char *wheel) {
    char line[256], version[32] = "";
    FILE *file = fopen(ets_format(arena, "%s/version.py", wheel), "r");
    while (file && !version[0] && fgets(line, sizeof line, file)) {
        (void)sscanf(line, "__version__ = \"%31[^+\"]", version);
    }
    if (file) {
        fclose(file);
    }
    return version[0] ? ets_format(arena, "%s", version) : NULL;
}

/* ExecuTorch keeps no binary interface between minor versions, so a runner needs the one that it was built
 * for. The one exception is tested: the module API allows for the only layout that 1.6 changed. */
static inline bool runner_can_use(const char *built, const char *found) {
    size_t major = strcspn(built, ".") + 1, minor = strcspn(built + major, ".") + 1;
    return strncmp(built, found, major + minor) == 0 ||
           (ets_starts_with(built, "1.6.") && ets_same_text(found, "1.5.1"));
}

/* NULL if a runner built for `built` can use the wheel, or if the wheel does not say its version. */
static inline const char *runner_refuse_wheel(ets_arena *arena, const char *built, const char *wheel) {
    const char *found = runner_read_wheel_version(arena, wheel);
    if (!found || runner_can_use(built, found)) {
        return NULL;
    }
    return ets_format(
        arena,
        "`etscope run` was built for ExecuTorch %s, and cannot use the %s in %s. Install etscope "
        "in a new virtual environment, with `pip install \".[run]\"` in its source folder; in this "
        "one, that would replace your ExecuTorch and its torch.",
        built, found, wheel);
}

#endif
