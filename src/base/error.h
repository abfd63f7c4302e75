/* Making and passing on errors. */
#ifndef ETS_BASE_ERROR_H
#define ETS_BASE_ERROR_H

#include <etscope/status.h>
#include <stdbool.h>

#include "base/system/libc.h"

#define ETS_PRINTF(format_index) __attribute__((format(ETS_PRINTF_DIALECT, format_index, (format_index) + 1)))

/* Returns from the calling function if `call` fails. */
#define ETS_TRY(call)              \
    do {                           \
        ets_status tried = (call); \
        if (tried != ETS_OK) {     \
            return tried;          \
        }                          \
    } while (0)

/* Fills `error`, which may be NULL. The arguments may point into its old message. */
ETS_PRINTF(4)
void ets_set_error(ets_error *error, ets_status status, int64_t position, const char *format, ...);

/* These set the error and give `status`: return ets_fail(error, ETS_DAMAGED, "%s: ...", name). */
#define ets_fail_at(error, status, position, ...) \
    (ets_set_error(error, status, (int64_t)(position), __VA_ARGS__), (ets_status)(status))
#define ets_fail(error, status, ...) ets_fail_at(error, status, -1, __VA_ARGS__)

#endif
