/* Vulkan: nested steps on the host's clock, and shaders in nanoseconds on the GPU's. A shader's name is
 * "<shader>_<dispatch>" up to ExecuTorch 1.0, and a JSON object since. */
#include <string.h>

#include "analysis/backends/convention.h"
#include "formats/containers/json_reader.h"

enum {
    WORKGROUPS_SIZE = 24 /* Three 32-bit sizes of the global workgroup, then three of the local. */
};

static const char waiting_step[] = "ETVK_COMPUTE_GRAPH_EXECUTE";

typedef struct dispatch {
    const char *kernel, *operator_name;
    int64_t node; /* The key of the record's map; -1 if the name has none. */
    ets_label label;
} dispatch;

static bool is_host_step(const char *name) {
    return ets_starts_with(name, "ETVK_");
}

static bool recognises(const ets_trace *trace, const ets_event *span) {
    const char *name = ets_logged_name(trace, span);
    /* Before there were steps, only the workgroups tell. */
    bool has_workgroups = ets_event_metadata(trace, span).size == WORKGROUPS_SIZE && name &&
                          strspn(ets_after_last(name, '_'), "0123456789") > 0;
    return is_host_step(name) || has_workgroups || (name && *name == '{' && strstr(name, "\"dispatch_id\""));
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

static ets_shape read_sizes(ets_arena *arena, ets_json_reader *reader) {
    ETS_LIST(int64_t) sizes = {0};
    for (ets_json_enter_array(reader); ets_json_next_element(reader);) {
        ETS_PUSH(arena, sizes, ets_json_read_integer(reader));
    }
    return (ets_shape){.sizes = sizes.items, .rank = (uint32_t)sizes.count, .type = ETS_NO_TYPE};
}

/* The last tensor among an operator's arguments is its output. */
static void read_input_shapes(ets_arena *arena, ets_json_reader *reader, ets_label *label) {
    ets_json_text key;
    for (ets_json_enter_array(reader); ets_json_next_element(reader);) {
        for (ets_json_enter_object(reader); ets_json_next_member(reader, &key);) {
            if (ets_json_text_is(key, "sizes")) {
                ETS_PUSH(arena, label->shapes, read_sizes(arena, reader));
            } else {
                ets_json_skip(reader);
            }
        }
    }
    label->shapes.count -= label->shapes.count > 0;
}

/* Reads the object of a dispatch or of its operator, which share no key. */
static void read_members(ets_arena *arena, ets_json_reader *reader, dispatch *result) {
    ets_json_text key;
    for (ets_json_enter_object(reader); ets_json_next_member(reader, &key);) {
        if (ets_json_text_is(key, "operator")) {
            read_members(arena, reader, result);
        } else if (ets_json_text_is(key, "kernel_name")) {
            result->kernel = ets_json_read_string(reader, arena);
        } else if (ets_json_text_is(key, "name")) {
            result->operator_name = ets_json_read_string(reader, arena);
        } else if (ets_json_text_is(key, "delegate_node_id")) {
            result->node = ets_json_read_integer(reader);
        } else if (ets_json_text_is(key, "args")) {
            read_input_shapes(arena, reader, &result->label);
        } else {
            ets_json_skip(reader);
        }
    }
}

static void read_described_shader(ets_delegate_call *call, ets_site *site) {
    ets_json_reader reader =
        ets_json_reader_over((ets_bytes){(const uint8_t *)site->name, strlen(site->name)});
    dispatch shader = {.node = -1};
    read_members(call->arena, &reader, &shader);
    if (!ets_json_finish(&reader) || !shader.kernel) {
        /* A blit has its bare name where the members belong. */
        size_t size = strcspn(site->name + 1, ",\"");
        if (size > 0) {
            site->name = site->op = ets_copy_text(call->arena, site->name + 1, size);
        }
        return;
    }
    site->name = site->op = shader.kernel;
    if (shader.node >= 0) {
        ets_label_by_delegate_id(call, site, ets_format(call->arena, "%lld", (long long)shader.node));
    }
    if (shader.operator_name) {
        site->detail = shader.operator_name;
        site->label.shapes = shader.label.shapes;
    }
}

static void read_sites(ets_delegate_call *call) {
    const char *within = NULL;
    for (size_t i = 0; i < call->sites.count; i++) {
        within = ets_same_text(call->sites.items[i]->name, waiting_step) ? waiting_step : within;
    }
    for (size_t i = 0; i < call->sites.count; i++) {
        ets_site *site = call->sites.items[i];
        if (is_host_step(site->name) || site->event->delegate_name == ETS_NONE) {
            site->reading = (ets_reading){.timing = ETS_TIMING_NESTED};
            continue;
        }
        site->reading = (ets_reading){.timing = ETS_TIMING_DEVICE, .unit = ETS_UNIT_NS, .within = within};
        if (site->name[0] == '{') {
            read_described_shader(call, site);
        } else {
            site->op = ets_without_number(call->arena, site->name, strlen(site->name), "_");
        }
    }
}

const ets_convention ets_vulkan_convention = {
    .backend = "VulkanBackend", .recognises = recognises, .read = read_sites, .describe = describe};
