/* The JSON of an exported program, in every schema that ExecuTorch has released. */
#ifndef ETS_FORMATS_ETRECORD_ETRECORD_GRAPH_H
#define ETS_FORMATS_ETRECORD_ETRECORD_GRAPH_H

#include "formats/etrecord/etrecord_stacks.h"

enum {
    ETS_MAX_LOWERING_DEPTH = 4 /* Delegates within delegates. Deeper ones have no subgraph. */
};

/* Reads one value into the pool's arena. A fault is left in `json`, and the graph is then incomplete. */
const ets_graph *ets_read_exported_program(ets_json_reader *json, ets_stack_pool *pool);

#endif
