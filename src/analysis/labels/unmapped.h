/* The exporter's last passes make instructions that have no debug handle, so an ETRecord's maps say nothing
 * of them: views, custom operators that write to their arguments, and the copies that store buffers. Their
 * nodes are inferred from the instructions around them. */
#ifndef ETS_ANALYSIS_LABELS_UNMAPPED_H
#define ETS_ANALYSIS_LABELS_UNMAPPED_H

#include "analysis/labels/label.h"

/* For an instruction of chain 0 that has no entry in the maps. `name` is its operator. Empty if nothing
 * tells. */
ets_nodes ets_infer_nodes(ets_arena *arena, const ets_method *method, int32_t instruction, const char *name);

#endif
