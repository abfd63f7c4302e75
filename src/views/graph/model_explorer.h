/* Graphs for Google's Model Explorer, and the files of "node data" that it lays over them. */
#ifndef ETS_VIEWS_GRAPH_MODEL_EXPLORER_H
#define ETS_VIEWS_GRAPH_MODEL_EXPLORER_H

#include "analysis/graph/annotated.h"
#include "views/output/json.h"

typedef enum ets_overlay {
    ETS_OVERLAY_TIME,
    ETS_OVERLAY_BACKEND,
    ETS_OVERLAY_ERROR,
    ETS_OVERLAY_COUNT,
} ets_overlay;

/* "time", "backend" or "error". */
const char *ets_overlay_name(ets_overlay overlay);

/* One collection of graphs. Their titles must differ. */
void ets_view_graphs(ets_writer *out, const char *label, ets_annotated_graphs graphs);

void ets_view_overlay(ets_writer *out, ets_overlay overlay, ets_annotated_graphs graphs);

/* Its name in the export, with its number, since the nodes of two subgraphs may have one name. */
static inline const char *ets_node_id(ets_arena *arena, const ets_annotated_graph *graph, size_t number) {
    return ets_format(arena, "%s#%zu", graph->nodes.items[number].node->name, number);
}

#endif
