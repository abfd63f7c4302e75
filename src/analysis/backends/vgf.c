/* Arm VGF: nested steps on the host's clock, and one event that only carries the neural accelerator's
 * statistics. Those are JSON around blobs in base64, whose contents only Arm's tools understand. */
#include "analysis/backends/convention.h"
#include "formats/containers/json_reader.h"

enum {
    NEWEST_SCHEMA = 2,
    MOST_SHOWN_PARTS = 64,
};

static const char schema_name[] = "executorch.vgf.neural_statistics";

typedef struct statistics {
    ets_arena *arena;
    ets_json_reader json;
    bool is_ours;
    int64_t version;
    ets_texts parts;
} statistics;

static bool recognises(const ets_trace *trace, const ets_event *span) {
    return ets_starts_with(ets_logged_name(trace, span), "VGF_");
}

/* Rejects what Python's b64decode(validate=True) does, as ExecuTorch's Inspector does. */
static ets_bytes decode_base64(statistics *in, const char *text) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t count = strspn(text, digits), padding = strspn(text + count, "=");
    if (text[count + padding] != '\0' || padding > 2 || (count + padding) % 4 != 0) {
        ets_json_reject(&in->json, "a blob is not in base64");
        return (ets_bytes){0};
    }
    uint8_t *data = ETS_NEW(in->arena, uint8_t, count);
    uint32_t bits = 0;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        bits = bits << 6 | (uint32_t)(strchr(digits, text[i]) - digits);
        if (i % 4 != 0) {
            data[size++] = (uint8_t)(bits >> (6 - 2 * (i % 4)));
        }
    }
    return (ets_bytes){data, size};
}

static const char *read_blob(statistics *in) {
    bool is_available = false;
    const char *encoding = NULL, *data = "";
    ets_json_text key;
    for (ets_json_enter_object(&in->json); ets_json_next_present_member(&in->json, &key);) {
        if (ets_json_text_is(key, "available")) {
            is_available = ets_json_read_bool(&in->json);
        } else if (ets_json_text_is(key, "encoding")) {
            encoding = ets_json_read_string(&in->json, in->arena);
        } else if (ets_json_text_is(key, "data")) {
            data = ets_json_read_string(&in->json, in->arena);
        } else {
            ets_json_skip(&in->json);
        }
    }
    if (!is_available) {
        return "unavailable";
    }
    if (!ets_same_text(encoding, "base64")) {
        ets_json_reject(&in->json, "a blob is not in base64");
    }
    ets_bytes bytes = decode_base64(in, data);
    return ets_format(in->arena, "%zu byte%s: %s", bytes.size, ets_plural(bytes.size),
                      ets_show_metadata(in->arena, bytes));
}

static void read_segment(statistics *in) {
    ets_json_text key;
    for (ets_json_enter_object(&in->json); ets_json_next_present_member(&in->json, &key);) {
        if (ets_json_text_is(key, "segment_id")) {
            ets_add_text(in->arena, &in->parts, "segment %lld", (long long)ets_json_read_integer(&in->json));
        } else if (ets_json_text_is(key, "debug_database") || ets_json_text_is(key, "statistics_info") ||
                   ets_json_text_is(key, "statistics_memory")) {
            const char *blob = read_blob(in);
            ets_add_text(in->arena, &in->parts, "%.*s %s", (int)key.size, key.data, blob);
        } else {
            ets_json_skip(&in->json);
        }
    }
}

/* Shows one text from an object, if it is there. */
static void read_text_within(statistics *in, const char *member) {
    for (ets_json_enter_object(&in->json); ets_json_next_member_named(&in->json, member);) {
        ets_add_text(in->arena, &in->parts, "%s", ets_json_read_string(&in->json, in->arena));
    }
}

static void read_statistics(statistics *in) {
    ets_json_reader *json = &in->json;
    ets_json_text key;
    for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
        if (ets_json_text_is(key, "schema")) {
            in->is_ours = ets_json_text_is(ets_json_read_text(json), schema_name);
        } else if (ets_json_text_is(key, "schema_version")) {
            in->version = ets_json_read_integer(json);
        } else if (ets_json_text_is(key, "target")) {
            read_text_within(in, "device_name");
        } else if (ets_json_text_is(key, "statistics_mode")) {
            read_text_within(in, "vulkan_name");
        } else if (ets_json_text_is(key, "reason")) {
            const char *reason = ets_json_read_string(json, in->arena);
            if (*reason) {
                ETS_PUSH(in->arena, in->parts, reason);
            }
        } else if (ets_json_text_is(key, "segments")) {
            for (ets_json_enter_array(json); ets_json_next_element(json);) {
                read_segment(in);
            }
        } else {
            ets_json_skip(json);
        }
    }
}

static const char *describe(ets_arena *arena, ets_bytes metadata) {
    statistics in = {.arena = arena, .json = ets_json_reader_over(metadata)};
    read_statistics(&in);
    bool is_sound = ets_json_finish(&in.json);
    if (!in.is_ours) {
        return NULL;
    }
    if (!is_sound) {
        return ets_format(arena, "malformed neural statistics: %s", in.json.fault);
    }
    if (in.version < 1 || in.version > NEWEST_SCHEMA) {
        return ets_format(arena, "neural statistics of the unknown version %lld", (long long)in.version);
    }
    size_t shown = ETS_MIN(in.parts.count, (size_t)MOST_SHOWN_PARTS);
    return ets_format(arena, "neural statistics: %s%s", ets_join(arena, in.parts.items, shown, "; "),
                      shown < in.parts.count ? "; ..." : "");
}

static void read_sites(ets_delegate_call *call) {
    for (size_t i = 0; i < call->sites.count; i++) {
        ets_site *site = call->sites.items[i];
        bool is_carrier = ets_same_text(site->name, "VGF_NEURAL_STATISTICS");
        site->reading = (ets_reading){.timing = is_carrier ? ETS_TIMING_IGNORED : ETS_TIMING_NESTED};
    }
}

const ets_convention ets_vgf_convention = {
    .backend = "VgfBackend", .recognises = recognises, .read = read_sites, .describe = describe};
