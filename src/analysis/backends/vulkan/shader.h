/* A shader's event, whose name has been a JSON object since ExecuTorch 1.1, and its place in the model. */
#ifndef ETS_ANALYSIS_BACKENDS_VULKAN_SHADER_H
#define ETS_ANALYSIS_BACKENDS_VULKAN_SHADER_H

#include "analysis/backends/convention.h"
#include "formats/program/vulkan.h"

typedef struct ets_shader {
    ets_site *site;
    const char *kernel;
    /* What the runtime was building when it added the shader. The name is NULL if the event has none. */
    ets_vulkan_operator op;
    /* Counts the operators that the process has built, in any partition; -1 if the event has none. */
    int64_t operator_id;
} ets_shader;

typedef ETS_LIST(ets_shader) ets_shaders;

/* False if the name is not such an object. */
bool ets_read_shader_name(ets_arena *arena, const char *name, ets_shader *shader);

/* Labels the sites of one call's shaders, which must not include the copies in and out. */
void ets_label_shaders(ets_arena *scratch, ets_delegate_call *call, ets_shaders shaders);

#endif
