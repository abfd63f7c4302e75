/* An ETRecord: each method's edge graph, and the maps from instructions to its nodes. */
#ifndef ETS_FORMATS_ETRECORD_ETRECORD_H
#define ETS_FORMATS_ETRECORD_ETRECORD_H

#include "formats/etrecord/graph.h"
#include "formats/source.h"

typedef struct ets_delegate_entry {
    const char *id; /* An integer id is in decimal. */
    ets_indices handles;
} ets_delegate_entry;

typedef struct ets_etrecord_instruction {
    int32_t id;
    ets_indices handles;                       /* As stored, repeats included. */
    bool has_handle_list;                      /* They were stored as a list, even if it has only one. */
    const char *backend;                       /* NULL unless it is a delegate call. */
    ETS_LIST(ets_delegate_entry) delegate_map; /* In file order. */
    ets_keys delegate_ids;                     /* Numbered as `delegate_map`. */
    int32_t output_count;                      /* Of a delegate call; -1 if unknown. */
} ets_etrecord_instruction;

typedef struct ets_etrecord_method {
    const char *name;       /* The real one, even where the graph is stored as "forward". */
    const ets_graph *graph; /* NULL if the ETRecord has none for it. */
    ETS_LIST(ets_etrecord_instruction) instructions; /* By ascending id, with gaps. */
    /* The graph was not deep-copied, so it is the final one, and its nodes' handles are instruction ids. */
    bool handles_are_instructions;
    bool is_transformed; /* The graph is the one after the backend's passes, which may renumber handles. */
    ets_keys handles;    /* The index behind ets_etrecord_nodes. */
    ETS_LIST(ets_nodes) nodes_by_handle;
    ets_keys wrapped_operators; /* The index behind ets_etrecord_wrappers. */
    ETS_LIST(ets_nodes) wrappers_by_operator;
} ets_etrecord_method;

typedef struct ets_etrecord {
    const char *file;
    ETS_LIST(ets_etrecord_method) methods;
    ets_bytes reference_outputs; /* The entry's bytes, inflated if need be; empty if there is none. */
} ets_etrecord;

/* True for any zip file, so that ets_read_etrecord can say what else it is. */
bool ets_is_etrecord(ets_bytes bytes);

/* An ETRecord whose save failed part-way gives a warning and no methods. */
ets_status ets_read_etrecord(const ets_source *source, ets_etrecord *etrecord);

/* NULL if `method` is NULL or has no entry for the instruction. */
const ets_etrecord_instruction *ets_etrecord_instruction_at(const ets_etrecord_method *method, int32_t id);

/* The nodes with a handle, in graph order, those in subgraphs included. Empty if there are none. Where
 * handles are instructions, a delegate call's id gives the nodes that it lowered. */
ets_nodes ets_etrecord_nodes(const ets_etrecord_method *method, uint32_t handle);

/* The nodes that wrap a custom operator, in graph order. The maps have no entry for their instructions.
 * `name` has no namespace and no overload: "update_cache". */
ets_nodes ets_etrecord_wrappers(const ets_etrecord_method *method, const char *name);

#endif
