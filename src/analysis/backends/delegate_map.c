#include "analysis/backends/delegate_map.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_KEY_IN_A_NAME = 256,
    /* Entries may repeat a handle that very many nodes share, so an event is given no more than this. */
    MOST_NODES = 1 << 16,
};

typedef struct ets_checked_map {
    bool is_renumbered;
    /* The handles of the call's nodes. */
    ets_keys handles;
    /* An ETRecord saved without a deep copy holds the final graph, whose handles are instruction ids. The
     * nodes inside a lowered module kept their first handles, so they are found here, numbered as above. */
    ETS_LIST(ets_nodes) lowered;
} checked_map;

static void index_lowered_nodes(ets_arena *arena, checked_map *map, ets_nodes nodes) {
    for (size_t i = 0; i < nodes.count; i++) {
        const ets_node *node = nodes.items[i];
        uint32_t number = ets_keys_add(arena, &map->handles, &node->handle, sizeof node->handle);
        if (number == map->lowered.count) {
            ETS_PUSH(arena, map->lowered, (ets_nodes){0});
        }
        ETS_PUSH(arena, map->lowered.items[number], node);
    }
}

/* A backend whose passes number the graph again leaves a map whose handles mean other nodes. The sign of
 * that is a handle that is not the partition's. If the map has one, none of its handles is trusted. */
static checked_map check_map(ets_arena *arena, const ets_etrecord_method *etrecord,
                             const ets_etrecord_instruction *call) {
    checked_map map = {0};
    if (etrecord->handles_are_instructions) {
        index_lowered_nodes(arena, &map, ets_etrecord_nodes(etrecord, (uint32_t)call->id));
    } else {
        for (size_t i = 0; i < call->handles.count; i++) {
            ets_keys_add(arena, &map.handles, &call->handles.items[i], sizeof(uint32_t));
        }
    }
    for (size_t i = 0; i < call->delegate_map.count && map.handles.list.count > 0; i++) {
        ets_indices handles = call->delegate_map.items[i].handles;
        for (size_t j = 0; j < handles.count; j++) {
            map.is_renumbered |= ets_keys_find(&map.handles, &handles.items[j], sizeof(uint32_t)) == ETS_NONE;
        }
    }
    return map;
}

static const checked_map *map_of(ets_delegate_maps *maps, const ets_etrecord_method *etrecord,
                                 const ets_etrecord_instruction *call) {
    uint32_t number = ets_keys_add_address(maps->arena, &maps->calls, call);
    if (number == maps->checked.count) {
        checked_map map = check_map(maps->arena, etrecord, call);
        ETS_PUSH(maps->arena, maps->checked, map);
    }
    return &maps->checked.items[number];
}

static const ets_delegate_entry *find_entry(const ets_etrecord_instruction *call, const char *id) {
    uint32_t number = ets_keys_find_text(&call->delegate_ids, id);
    for (size_t size = strnlen(id, LONGEST_KEY_IN_A_NAME); number == ETS_NONE && size-- > 1;) {
        if (!isalnum((unsigned char)id[size]) && id[size] != '_') {
            number = ets_keys_find(&call->delegate_ids, id, size);
        }
    }
    return number == ETS_NONE ? NULL : &call->delegate_map.items[number];
}

static ets_nodes nodes_of_handle(const checked_map *map, const ets_etrecord_method *etrecord,
                                 uint32_t handle) {
    if (!etrecord->handles_are_instructions) {
        return ets_etrecord_nodes(etrecord, handle);
    }
    uint32_t number = ets_keys_find(&map->handles, &handle, sizeof handle);
    return number < map->lowered.count ? map->lowered.items[number] : (ets_nodes){0};
}

ets_mapped_event ets_look_up_delegate_event(ets_delegate_maps *maps, const ets_etrecord_method *etrecord,
                                            int32_t instruction, const char *id) {
    const ets_etrecord_instruction *call = ets_etrecord_instruction_at(etrecord, instruction);
    ets_mapped_event event = {.entry = call && id ? find_entry(call, id) : NULL};
    const checked_map *map = event.entry ? map_of(maps, etrecord, call) : NULL;
    if (!map || map->is_renumbered) {
        return event;
    }
    ets_indices handles = event.entry->handles;
    if (!etrecord->handles_are_instructions) {
        event.handles = handles;
    }
    if (handles.count == 1) {
        event.nodes = nodes_of_handle(map, etrecord, handles.items[0]);
        return event;
    }
    for (size_t i = 0; i < handles.count && event.nodes.count < MOST_NODES; i++) {
        ets_nodes nodes = nodes_of_handle(map, etrecord, handles.items[i]);
        ETS_APPEND(maps->arena, event.nodes, nodes);
    }
    return event;
}
