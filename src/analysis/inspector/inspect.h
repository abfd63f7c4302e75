/* The Inspector's blocks and events. The work has four steps, a file each: grouping events into rows,
 * measuring them, joining the ETRecord, and finding values. */
#ifndef ETS_ANALYSIS_INSPECTOR_INSPECT_H
#define ETS_ANALYSIS_INSPECTOR_INSPECT_H

#include <etscope/analysis/inspect.h>

#include "analysis/core/analysis.h"
#include "analysis/numerics/numerics.h"

enum {
    /* Over all rows. Repeated handles times the nodes that share each can far outgrow the ETRecord. */
    ETS_INSPECT_MAX_NODE_REFERENCES = 1 << 22,
};

typedef ETS_LIST(const ets_trace_value *) ets_inspect_values;

/* The Inspector's answer lists every sample, so unlike any other it grows with the trace. */
typedef struct ets_inspect_row {
    ets_inspected_event shown;
    const ets_event *event;    /* The first span, or the first value if it has no spans. */
    ets_inspect_values values; /* Those that its first run logged. */
    ETS_LIST(uint64_t) starts, ends;
    ets_indices tracks;                /* By sample, if the trace has several. */
    ETS_LIST(ets_bytes) metadata;      /* By sample, up to the last that has any. */
    ETS_LIST(const ets_event *) spans; /* By sample, among their neighbours, if metadata is to be decoded. */
} ets_inspect_row;

typedef struct ets_inspect_block {
    ets_inspected_block shown;
    const ets_group *group; /* Which method it ran. Never NULL. */
    ETS_LIST(ets_inspect_row) rows;
    ets_inspect_values outputs; /* Of the first run that has any. */
} ets_inspect_block;

typedef struct ets_inspect {
    ets_arena *arena;
    const ets_inputs *inputs;
    ets_inspect_options options;
    const ets_analysis *analysis;
    ETS_LIST(ets_inspect_block) blocks;
    ets_texts warnings;
} ets_inspect;

ets_status ets_inspect_inputs(ets_arena *arena, const ets_inputs *inputs, const ets_inspect_options *options,
                              ets_inspect *inspect, ets_error *error);

/* "ms" and so on. */
const char *ets_inspect_target_name(const ets_inspect *inspect);

/* Whether the printed table has the row. The Inspector leaves out every OPERATOR_CALL. */
bool ets_inspect_row_is_printed(const ets_inspect_row *row);

bool ets_inspect_row_is_delegated(const ets_inspect_row *row);

/* False unless both are tensors of the same sizes. */
bool ets_compare_inspected(const ets_inspected_value *actual, const ets_inspected_value *reference,
                           ets_difference *difference);

void ets_copy_inspected(const ets_inspected_value *tensor, void *bytes);

/* The steps that have files of their own. */
void ets_inspect_group(ets_inspect *inspect);
ets_status ets_inspect_join(ets_inspect *inspect, ets_error *error);
void ets_inspect_find_values(ets_inspect *inspect);

#endif
