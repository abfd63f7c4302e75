/* Where the memory goes: a program's weights and planned arenas, and a trace's allocators and process. */
#ifndef ETSCOPE_ANALYSIS_MEMORY_H
#define ETSCOPE_ANALYSIS_MEMORY_H

#include <etscope/analysis/output.h>
#include <etscope/analysis/profile.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ets_memory_options {
    size_t size;        /* sizeof(ets_memory_options) */
    const char *method; /* NULL for all. */
    uint32_t top;       /* List this many of the largest tensors at each peak. 0 lists all. */
} ets_memory_options;

/* What `etscope memory` prints. `options` may be NULL. Gives ETS_NOT_FOUND if the profile has neither a
 * program nor allocations nor readings of memory, or has no such method. */
ETS_API ets_status ets_write_memory(const ets_profile *profile, const ets_memory_options *options,
                                    const ets_output *output, ets_error *error);

#ifdef __cplusplus
}
#endif

#endif
