/* What every part of etscope shares: the version, statuses and errors. Freestanding. */
#ifndef ETSCOPE_STATUS_H
#define ETSCOPE_STATUS_H

#include <stddef.h>
#include <stdint.h>

/* The library's version. The journal format has a version of its own. */
#define ETS_VERSION "0.1.0"

/* The same for comparing: major * 1000000 + minor * 1000 + patch. */
#define ETS_VERSION_NUMBER 1000

#if defined(__GNUC__)
#define ETS_API __attribute__((visibility("default")))
#else
#define ETS_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Values are never reused. Treat one that you do not know as a failure. */
typedef enum ets_status {
    ETS_OK = 0,
    ETS_INVALID_ARGUMENT = 1, /* The caller broke a function's contract. */
    ETS_OUT_OF_MEMORY = 2,
    ETS_IO_ERROR = 3,             /* A file could not be read or written, or a callback refused data. */
    ETS_DAMAGED = 4,              /* A file is of a known kind, but is cut short or inconsistent. */
    ETS_UNSUPPORTED = 5,          /* A file is foreign, or of a version that this library does not read. */
    ETS_OVER_LIMIT = 6,           /* A file passes one of the limits in docs/limits.md. */
    ETS_NOT_FOUND = 7,            /* What was asked for is not there: a method, a trace, a program. */
    ETS_FULL = 8,                 /* The memory that the caller gave is too small. */
    ETS_NEVER_ATTACHED = 9,       /* Nothing was recorded: the recorder never saw a run. */
    ETS_NO_HOOKS = 10,            /* Nothing was recorded: the runtime was built without tracing hooks. */
    ETS_MODEL_FAILED = 11,        /* ExecuTorch returned an error. */
    ETS_STATUS_WIDTH = 0x7fffffff /* Not a status: keeps the type 32 bits wide under -fshort-enums. */
} ets_status;

/* Filled by a call that fails. Wherever a function takes one, NULL is allowed. */
typedef struct ets_error {
    ets_status status;
    int64_t position;   /* Of the fault, in bytes from the start of the file; -1 if there is none. */
    char message[1008]; /* Names the file and the cause. May quote the file, so escape it for display. */
} ets_error;

/* Takes bytes from etscope, which are valid only during the call. Returns 0, or anything else to stop the
 * writer with ETS_IO_ERROR. */
typedef int (*ets_write_fn)(void *context, const void *data, size_t size);

/* These two are in the analyser's library. The first gives the ETS_VERSION_NUMBER that it was built with. */
ETS_API uint32_t ets_version_number(void);

/* "ETS_DAMAGED" and so on. Never NULL. */
ETS_API const char *ets_status_name(ets_status status);

#ifdef __cplusplus
}
#endif

#endif
