/* What a device and the analyser must agree on about ExecuTorch: its error codes, and how a program is
 * recognised. Freestanding, and needs no ExecuTorch. */
#ifndef ETSCOPE_RUNTIME_H
#define ETSCOPE_RUNTIME_H

#include <etscope/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One of the values of executorch::runtime::Error. */
typedef struct ets_error_code {
    uint32_t code;
    const char *name;    /* "InvalidArgument" */
    const char *meaning; /* A phrase in lower case, with no full stop. */
    const char *advice;  /* Whole sentences. */
} ets_error_code;

/* These give entries of a constant table, in order of code: NULL if there is none, or past the end. */
ETS_API const ets_error_code *ets_error_code_find(uint32_t code);
ETS_API const ets_error_code *ets_error_code_at(size_t index);

/* Identifies the .pte in `program`, for ets_recorder_set_fingerprint(). It covers the methods and their
 * instructions, and reads neither the segments that hold weights nor more than 16 MiB. Never 0. */
ETS_API uint64_t ets_program_fingerprint(const void *program, size_t size);

#ifdef __cplusplus
}
#endif

#endif
