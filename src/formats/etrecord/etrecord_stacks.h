/* A node's stack trace and module stack. Many nodes share each, so each distinct one is decoded once. */
#ifndef ETS_FORMATS_ETRECORD_ETRECORD_STACKS_H
#define ETS_FORMATS_ETRECORD_ETRECORD_STACKS_H

#include "formats/containers/json_reader.h"
#include "formats/etrecord/graph.h"

/* Set the arenas and zero the rest. Results live in `arena`; the pool itself only needs `scratch`. */
typedef struct ets_stack_pool {
    ets_arena *arena, *scratch;
    ets_keys traces, module_texts, names;
    ETS_LIST(const ets_stack *) stacks;
    ETS_LIST(const ets_module_stack *) module_stacks;
} ets_stack_pool;

/* Each takes the metadata's string as stored, and gives NULL if it is empty. */
const ets_stack *ets_pool_stack(ets_stack_pool *pool, ets_json_text stack_trace);
const ets_module_stack *ets_pool_module_stack(ets_stack_pool *pool, ets_json_text nn_module_stack);

#endif
