/* Vulkan: nested steps on the host's clock, and shaders in nanoseconds on the GPU's. A shader's name is
 * "<shader>_<dispatch>" up to ExecuTorch 1.0, and a JSON object since. */
#include <string.h>

#include "analysis/backends/vulkan/shader.h"

enum {
    WORKGROUPS_SIZE = 24 /* Three 32-bit sizes of the global workgroup, then three of the local. */
};

static const char waiting_step[] = "ETVK_COMPUTE_GRAPH_EXECUTE";

static bool is_host_step(const char *name) {
    return ets_starts_with(name, "ETVK_");
}

static bool is_described_shader(const char *name) {
    return name && *name == '{' && strstr(name, "\"dispatch_id\"");
}

static bool recognises(const ets_trace *trace, const ets_event *span) {
    const char *name = ets_logged_name(trace, span);
    /* An older runtime logs no host steps, so its shaders are known only by the workgroups in their metadata.
     */
    bool has_workgroups = ets_event_metadata(span).size == WORKGROUPS_SIZE && name &&
                          strspn(ets_after_last(name, '_'), "0123456789") > 0;
    return is_host_step(name) || has_workgroups || is_described_shader(name);
}

static const char *describe(ets_arena *arena, ets_bytes metadata) {
    if (metadata.size != WORKGROUPS_SIZE) {
        return NULL;
    }
    uint32_t sizes[WORKGROUPS_SIZE / 4];
    for (size_t i = 0; i < ETS_COUNT(sizes); i++) {
        sizes[i] = (uint32_t)ets_load_little(metadata.data + 4 * i, 4);
    }
    return ets_format(arena, "global %ux%ux%u, local %ux%ux%u", sizes[0], sizes[1], sizes[2], sizes[3],
                      sizes[4], sizes[5]);
}

/* A copy between the host's buffer and the GPU's tensor. It carries the operator that the runtime built last,
 * which may even be another partition's, so only its kernel's name tells. */
static bool is_copy(const char *kernel) {
    return ets_starts_with(kernel, "nchw_to_") || strstr(kernel, "_to_nchw") ||
           ets_starts_with(kernel, "Blit_");
}

/* For a shader whose node is not known. The last of an operator's arguments is its result. */
static void give_logged_shapes(ets_arena *arena, const ets_shader *shader) {
    for (size_t i = 0; i + 1 < shader->op.arguments.count; i++) {
        const ets_vulkan_argument *argument = &shader->op.arguments.items[i];
        if (argument->is_tensor) {
            ETS_PUSH(arena, shader->site->label.shapes, argument->shape);
        }
    }
}

/* Adds the shader to the list if it says which operator it belongs to. */
static void read_described_shader(ets_delegate_call *call, ets_site *site, ets_shaders *shaders) {
    ets_shader shader;
    if (!ets_read_shader_name(call->arena, site->name, &shader)) {
        /* A blit has its bare name where the members belong. */
        size_t size = strcspn(site->name + 1, ",\"");
        if (size > 0) {
            site->name = site->op = ets_copy_text(call->arena, site->name + 1, size);
        }
        return;
    }
    shader.site = site;
    site->name = site->op = shader.kernel;
    if (shader.op.name && !is_copy(shader.kernel)) {
        site->detail = shader.op.name;
        ETS_PUSH(call->arena, *shaders, shader);
    } else if (shader.op.node_id >= 0) {
        ets_label_by_delegate_id(call, site, ets_format(call->arena, "%lld", (long long)shader.op.node_id));
    }
}

static void read_sites(ets_delegate_call *call) {
    const char *within = NULL;
    for (size_t i = 0; i < call->sites.count; i++) {
        within = ets_same_text(call->sites.items[i]->name, waiting_step) ? waiting_step : within;
    }
    ets_shaders shaders = {0};
    for (size_t i = 0; i < call->sites.count; i++) {
        ets_site *site = call->sites.items[i];
        if (is_host_step(site->name) || site->event->delegate_name == ETS_NONE) {
            site->reading = (ets_reading){.timing = ETS_TIMING_NESTED};
        } else if (site->name[0] == '{') {
            site->reading = (ets_reading){.timing = ETS_TIMING_DEVICE, .unit = ETS_UNIT_NS, .within = within};
            read_described_shader(call, site, &shaders);
        } else {
            site->reading = (ets_reading){.timing = ETS_TIMING_DEVICE, .unit = ETS_UNIT_NS, .within = within};
            site->op = ets_without_number(call->arena, site->name, strlen(site->name), "_");
        }
        if (is_copy(site->name) || ets_starts_with(site->name, "ETVK_COPY_")) {
            site->label = ets_bare_label(call, ETS_ATTRIBUTION_INSERTED);
        }
    }
    ets_arena *scratch = ets_arena_open_child(call->arena);
    ets_label_shaders(scratch, call, shaders);
    ets_arena_close(scratch);
    for (size_t i = 0; i < shaders.count; i++) {
        if (shaders.items[i].site->label.shapes.count == 0) {
            give_logged_shapes(call->arena, &shaders.items[i]);
        }
    }
}

const ets_convention ets_vulkan_convention = {
    .backend = "VulkanBackend",
    .recognises = recognises,
    .read = read_sites,
    .describe = describe,
    .always_repeats = is_described_shader,
    .partitioner_advice = "To see why an operator was not delegated, turn on Python's logging at the level "
                          "INFO and export again.",
};
