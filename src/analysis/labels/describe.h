/* Labels in a few words, for a table's cell or a sentence. Each gives NULL if there is nothing to say. */
#ifndef ETS_ANALYSIS_LABELS_DESCRIBE_H
#define ETS_ANALYSIS_LABELS_DESCRIBE_H

#include "analysis/labels/label.h"

/* A frame's file without its folders. The model may have been exported on another system, so either slash
 * ends a folder. Never NULL. */
static inline const char *ets_source_file_name(const ets_frame *frame) {
    return ets_after_last(ets_after_last(frame->file, '/'), '\\');
}

/* "a, b, c", or "a, b and 3 more" if there are more than `most`. Never NULL. */
const char *ets_describe_names(ets_arena *arena, ets_texts names, size_t most);

/* "float32[2, 8]", or "unknown[2, 8]". Never NULL. */
const char *ets_describe_tensor(ets_arena *arena, const ets_shape *shape);

/* The innermost module's readable path, or "(root)". Never NULL. */
const char *ets_describe_module(const ets_module_stack *modules);

/* "layers.10.mlp" becomes "layers.*.mlp". Never NULL. */
const char *ets_fold_numbers(ets_arena *arena, const char *path);

/* "layers.0.fc", "(root)", or "layers.0.fc +2" for three. */
const char *ets_describe_modules(ets_arena *arena, const ets_label *label);

/* "model.py:14", or "model.py:14 +2". */
const char *ets_describe_sources(ets_arena *arena, const ets_label *label);

/* Names a line by its file, function and text, which stay the same when it moves. */
const char *ets_line_key(ets_arena *arena, const ets_frame *frame);

/* "[2, 8]". */
const char *ets_describe_shape(ets_arena *arena, const ets_shape *shape);

/* "[2, 8] [8, 8]". */
const char *ets_describe_shapes(ets_arena *arena, const ets_label *label);

#endif
