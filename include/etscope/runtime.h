/* What a device and the analyser must agree on about ExecuTorch: its error codes, and how a program is
 * recognised. Freestanding, and needs no ExecuTorch. Any thread may call these. */
#ifndef ETSCOPE_RUNTIME_H
#define ETSCOPE_RUNTIME_H

#include <etscope/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The codes that a caller most often tells apart, and those that etscope gives when it refuses something. */
enum {
    ETS_CODE_INVALID_STATE = 0x02,
    ETS_CODE_NOT_SUPPORTED = 0x10,
    ETS_CODE_INVALID_ARGUMENT = 0x12,
    ETS_CODE_OPERATOR_MISSING = 0x14,
    ETS_CODE_NOT_FOUND = 0x20,
    ETS_CODE_NO_MEMORY = 0x21,
    ETS_CODE_ACCESS_FAILED = 0x22,
    ETS_CODE_INVALID_PROGRAM = 0x23,
    ETS_CODE_INVALID_EXTERNAL_DATA = 0x24
};

/* One of the values of executorch::runtime::Error. */
typedef struct ets_error_code {
    uint32_t code;
    const char *name;    /* "InvalidArgument" */
    const char *meaning; /* A phrase in lower case, with no full stop. */
    const char *advice;  /* Whole sentences. */
} ets_error_code;

/* Gives an entry of a constant table, or NULL if the code is not known. */
ETS_API const ets_error_code *ets_error_code_find(uint32_t code);

/* Identifies the .pte in `program`, for ets_recorder_set_fingerprint(). It covers the methods and their
 * instructions, and reads neither the segments that hold weights nor more than 16 MiB. Never 0. `program`
 * may be NULL if `size` is 0. */
ETS_API uint64_t ets_program_fingerprint(const void *program, size_t size);

#ifdef __cplusplus
}
#endif

#endif
