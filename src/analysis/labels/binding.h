/* The shapes and the work of one run. A label is made once for all runs, with formulas wherever a size is
 * dynamic. A binding gives the formulas' symbols the values that one run's inputs imply:
 *
 *     const ets_binder *binder = ets_open_binder(arena, method);
 *     ets_binding binding = ets_bind(arena, binder, sizes, count, position);
 *     double flops = ets_label_flops(&site->label, &binding);
 *
 * Only ets_open_binder walks the method. The others cost a few operations for each symbol or dimension. */
#ifndef ETS_ANALYSIS_LABELS_BINDING_H
#define ETS_ANALYSIS_LABELS_BINDING_H

#include "analysis/labels/language_inputs.h"

typedef struct ets_binder ets_binder;

/* The method may lack either companion. With no ETRecord, only the position can be bound. */
const ets_binder *ets_open_binder(ets_arena *arena, const ets_method *method);

/* `inputs` are numbered as the method's; only their sizes and ranks are read. `position` is negative if it is
 * not known. If the sizes are not ones that the method can take, no symbol is bound. */
ets_binding ets_bind(ets_arena *arena, const ets_binder *binder, const ets_shape *inputs, size_t count,
                     int64_t position);

/* For a run of a language model whose number of tokens is known or inferred, though its sizes are not. */
ets_binding ets_bind_tokens(ets_arena *arena, const ets_binder *binder, int64_t tokens, int64_t position);

/* The largest run that the method can take. A language model's starts at position 0. */
ets_binding ets_bind_upper_bounds(ets_arena *arena, const ets_binder *binder);

/* The work of one call. 0 if there is none, or it is not known. Nothing is allocated. */
double ets_label_flops(const ets_label *label, const ets_binding *binding);
double ets_label_bytes(const ets_label *label, const ets_binding *binding);

/* False if no binding can change the label's FLOPs or bytes. */
static inline bool ets_label_work_varies(const ets_label *label) {
    return label->flops_formula || label->bytes_formula;
}

/* The label with the run's own shapes, FLOPs and bytes. A shape that the binding leaves open stays dynamic.
 */
ets_label ets_bind_label(ets_arena *arena, const ets_label *label, const ets_binding *binding);

#endif
