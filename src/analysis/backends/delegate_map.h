/* The one lookup from what a delegate logged to the ETRecord's nodes, through the debug handle map that the
 * backend's preprocess() returned. Times, tensors and the Inspector's table all use it. */
#ifndef ETS_ANALYSIS_BACKENDS_DELEGATE_MAP_H
#define ETS_ANALYSIS_BACKENDS_DELEGATE_MAP_H

#include "formats/etrecord/etrecord.h"

/* What has been learned of each delegate call's map, so that a lookup does not cost the size of its
 * partition. Start it zeroed but for the arena. */
typedef struct ets_delegate_maps {
    ets_arena *arena;
    ets_keys calls;
    ETS_LIST(struct ets_checked_map) checked; /* Numbered as `calls`. */
} ets_delegate_maps;

typedef struct ets_mapped_event {
    const ets_delegate_entry *entry; /* As stored, or NULL if the map does not have the event. */
    /* The entry's handles if ets_etrecord_nodes understands them, and otherwise empty. */
    ets_indices handles;
    /* The nodes that the event stands for. Empty if the map was made for another numbering of the graph. */
    ets_nodes nodes;
} ets_mapped_event;

/* `id` is the name that the event was logged under, or its integer id in decimal. It must match a key whole,
 * so "10" never matches "1". A name may also go on after its key, from any character but a letter, a digit
 * or an underscore, as "aten_add_tensor:OpId_61" does. `etrecord` and `id` may be NULL. */
ets_mapped_event ets_look_up_delegate_event(ets_delegate_maps *maps, const ets_etrecord_method *etrecord,
                                            int32_t instruction, const char *id);

#endif
