#include "formats/traces/app_labels.h"

static bool is_label(const char *key) {
    static const char *const own_keys[] = {"threads",
                                           "processor",
                                           "inputs",
                                           "prompt_tokens",
                                           "pairing",
                                           "peak_gflops",
                                           "peak_gbytes_per_second"};
    for (size_t i = 0; i < ETS_COUNT(own_keys); i++) {
        if (strcmp(key, own_keys[i]) == 0) {
            return false;
        }
    }
    return !ets_starts_with(key, "memory.");
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const ets_track_attribute_entry *)a)->key, ((const ets_track_attribute_entry *)b)->key);
}

static ets_app_labels labels_of(ets_arena *arena, const ets_track *track) {
    ets_app_labels labels = {0};
    for (size_t i = 0; track && i < track->attributes.count; i++) {
        if (is_label(track->attributes.items[i].key)) {
            ETS_PUSH(arena, labels, track->attributes.items[i]);
        }
    }
    ETS_SORT(labels, compare_keys);
    return labels;
}

void ets_share_labels(ets_arena *arena, ets_shared_labels *shared, const ets_track *track) {
    if (!shared->has_begun) {
        shared->labels = labels_of(arena, track);
    } else if (track != shared->latest && shared->labels.count) {
        ets_arena *scratch = ets_arena_open_child(arena);
        ets_app_labels own = labels_of(scratch, track);
        size_t kept = 0;
        for (size_t i = 0; own.count && i < shared->labels.count; i++) {
            const ets_track_attribute_entry *label = &shared->labels.items[i];
            const ets_track_attribute_entry *found =
                bsearch(label, own.items, own.count, sizeof *label, compare_keys);
            if (found && strcmp(found->value, label->value) == 0) {
                shared->labels.items[kept++] = *label;
            }
        }
        shared->labels.count = kept;
        ets_arena_close(scratch);
    }
    shared->has_begun = true;
    shared->latest = track;
}
