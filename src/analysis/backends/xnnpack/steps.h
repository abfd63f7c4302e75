/* From XNNPACK's events to the model. An event has only a kernel's name, and the payload has each node's
 * debug handle, but XNNPACK fuses and rewrites nodes as it loads them. It keeps their order, so:
 *
 *  1. steps.c lists the kernels that the nodes may have become;
 *  2. origins.c finds each step's nodes in the ETRecord;
 *  3. align.c pairs events with steps, and says where that can be done in more than one way. */
#ifndef ETS_ANALYSIS_XNNPACK_STEPS_H
#define ETS_ANALYSIS_XNNPACK_STEPS_H

#include "analysis/labels/label.h"
#include "formats/program/xnnpack.h"

enum {
    /* A payload is not aligned if it has more nodes than this for each event, plus the allowance. */
    ETS_XNN_MAX_NODES_PER_EVENT = 4,
    ETS_XNN_NODE_ALLOWANCE = 32,
    ETS_XNN_MAX_DRIFT = 1024,       /* How far a call's events and steps may be out of step. */
    ETS_XNN_MAX_HANDLE_NODES = 256, /* How many of a handle's nodes are looked at. */
    ETS_XNN_SEARCH_PER_STEP = 64,   /* And how many others, for the steps that have no handle. */
};

/* ---- Kinds of node ---- */

enum {
    ETS_XNN_PRODUCT = 1, /* A convolution or a matrix product, which is always one event. */
    ETS_XNN_ELEMENTWISE = 2,
    ETS_XNN_PLUMBING = 4,    /* It only moves or converts data, so the backend may have added it. */
    ETS_XNN_TAKES_CLAMP = 8, /* Its kernel can apply an activation. */
};

#define ETS_XNN_BATCH_NORM "_native_batch_norm_legit_no_training"

typedef struct ets_xnn_kind {
    const char *kernel;    /* How its event's name begins. */
    const char *operators; /* The ATen operators that it can come from, separated by spaces. */
    unsigned traits;
} ets_xnn_kind;

extern const ets_xnn_kind ets_xnn_kinds[ETS_XNN_TYPE_COUNT];

static inline bool ets_xnn_is(const ets_xnn_node *node, unsigned trait) {
    return node && (ets_xnn_kinds[node->type].traits & trait);
}

/* ---- Events and steps ---- */

/* An event, or what a step may appear as. Two match if they share a type and agree on `quantized`. */
typedef struct ets_xnn_kernel {
    uint64_t types; /* A bit for each ets_xnn_type, and some for kernels that are no node's own. */
    bool is_product;
    bool quantized; /* Only said of a product. */
    bool optional;  /* A step that may have been fused away, or an event that XNNPACK adds by itself. */
} ets_xnn_kernel;

typedef struct ets_xnn_step {
    ets_xnn_kernel kernel;
    const ets_xnn_node *node;
    bool is_activation; /* The node's clamp, run as a kernel of its own. */
    bool inserted;      /* The backend added it. */
    ets_nodes origin;   /* The ETRecord's nodes that it came from; empty if they are not known. */
} ets_xnn_step;

typedef ETS_LIST(ets_xnn_step) ets_xnn_steps;

ets_xnn_kernel ets_xnn_kernel_named(const char *name);

ets_xnn_steps ets_xnn_list_steps(ets_arena *arena, const ets_xnn_graph *graph);

/* Sets the steps' origins from the call's entry in the ETRecord. Returns NULL, or the first node that shows
 * the ETRecord to be from another export. Sizes are compared unless they are `dynamic`. */
const ets_xnn_node *ets_xnn_find_origins(ets_arena *arena, const ets_etrecord_method *etrecord,
                                         ets_indices handles, bool dynamic, ets_xnn_steps steps);

/* What the ETRecord alone says of a call's nodes. */
typedef struct ets_xnn_census {
    bool complete;   /* The ETRecord has every handle's nodes. */
    size_t products; /* At most this many: a handle's nodes may lie in several calls. */
    bool has_quantization, has_quantized_weights;
} ets_xnn_census;

ets_xnn_census ets_xnn_take_census(ets_arena *arena, const ets_etrecord_method *etrecord,
                                   ets_indices handles);

/* ---- Alignment ---- */

/* What the cheapest alignments make of one event. */
typedef struct ets_xnn_pairing {
    const ets_xnn_step *first, *last; /* The earliest and the latest step that it may be; NULL if none. */
    bool disputed;                    /* They do not all give it the same origin. */
} ets_xnn_pairing;

typedef enum ets_xnn_match {
    ETS_XNN_MATCHES,
    ETS_XNN_MATCHES_LOOSELY, /* A few events or steps are unexplained. */
    ETS_XNN_NO_MATCH,        /* Too many are, so nothing is paired. */
    ETS_XNN_FOREIGN,         /* Even the products differ: these are another graph's events. */
} ets_xnn_match;

/* Fills `pairings`, which must be zeroed, one for each event. */
ets_xnn_match ets_xnn_align(ets_arena *arena, ets_xnn_steps steps, const ets_xnn_kernel *events,
                            size_t event_count, ets_xnn_pairing *pairings);

#endif
