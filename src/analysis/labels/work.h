/* The work of one call of an operator: its FLOPs, and the bytes that it reads and writes.
 *
 * FLOPs are counted as PyTorch's FlopCounterMode counts them: two for each multiply-add of a matrix product,
 * a convolution or attention, and none for anything else. Bytes are the least that the call must move, with
 * each input read once and each output written once. Both are formulas, since shapes may be dynamic. */
#ifndef ETS_ANALYSIS_LABELS_WORK_H
#define ETS_ANALYSIS_LABELS_WORK_H

#include "analysis/labels/label.h"

typedef struct ets_operand {
    ets_shape shape;
    bool is_constant;
} ets_operand;

typedef ETS_LIST(ets_operand) ets_operands;

typedef struct ets_operation {
    const char *name;             /* In any spelling. */
    ets_operands inputs, outputs; /* Its tensors, in the order of its schema. */
    bool is_transposed;           /* A convolution's argument of that name. */
    /* For attention over a cache. With a mask it reads the whole cache, and otherwise only the entries up to
     * its last query. The first query's place in the cache is `start`. */
    const ets_formula *start;
    bool has_mask;
    bool has_heads_first; /* Its tensors are [batch, heads, length, width]; otherwise length comes first. */
} ets_operation;

/* Where a kernel of attention over a cache has the arguments above. A place past the last means none. */
typedef struct ets_attention_places {
    uint32_t start, mask, heads_first;
} ets_attention_places;

/* NULL for any other operator. */
const ets_attention_places *ets_find_attention_places(const char *name);

/* Sets the label's shapes, type, FLOPs and bytes. It may change the operation's shapes. */
void ets_label_set_work(ets_arena *arena, ets_label *label, ets_operation *operation);

/* For callers that count the work themselves. A formula that needs no binding becomes a plain number. */
void ets_label_set_amounts(ets_label *label, const ets_formula *flops, const ets_formula *bytes);

/* One size of a shape, the number of its elements, and their bytes. NULL where that is not known. */
const ets_formula *ets_size_formula(ets_arena *arena, const ets_shape *shape, uint32_t dimension);
const ets_formula *ets_elements_formula(ets_arena *arena, const ets_shape *shape);
const ets_formula *ets_bytes_formula(ets_arena *arena, const ets_shape *shape);

/* `formula` times a number. */
const ets_formula *ets_scale_formula(ets_arena *arena, const ets_formula *formula, double factor);

#endif
