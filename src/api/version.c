#include <etscope/status.h>

#include "base/list.h"

uint32_t ets_version_number(void) {
    return ETS_VERSION_NUMBER;
}

const char *ets_status_name(ets_status status) {
#define NAME(status) [status] = #status
    static const char *const names[] = {
        NAME(ETS_OK),      NAME(ETS_INVALID_ARGUMENT), NAME(ETS_OUT_OF_MEMORY), NAME(ETS_IO_ERROR),
        NAME(ETS_DAMAGED), NAME(ETS_UNSUPPORTED),      NAME(ETS_OVER_LIMIT),    NAME(ETS_NOT_FOUND),
        NAME(ETS_FULL),    NAME(ETS_NEVER_ATTACHED),   NAME(ETS_NO_HOOKS),      NAME(ETS_MODEL_FAILED),
    };
    return (size_t)status < ETS_COUNT(names) ? names[status] : "(unknown status)";
}
