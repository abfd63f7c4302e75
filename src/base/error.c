#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void ets_set_error(ets_error *error, ets_status status, int64_t position, const char *format, ...) {
    if (!error) {
        return;
    }
    ets_error made = {.status = status, .position = position};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(made.message, sizeof made.message, format, arguments);
    va_end(arguments);
    *error = made;
}
