/* The sizes in an exported program: its tensors' shapes, its symbolic integers and their ranges. */
#ifndef ETS_FORMATS_ETRECORD_ETRECORD_SIZES_H
#define ETS_FORMATS_ETRECORD_ETRECORD_SIZES_H

#include "formats/containers/json_reader.h"
#include "formats/etrecord/graph.h"

/* The sizes of one exported program and its subgraphs. Set the arenas and `symbols`, and zero the rest. */
typedef struct ets_size_pool {
    ets_arena *arena, *scratch;
    ets_symbols *symbols;
    ets_keys texts;
    ETS_LIST(const ets_formula *) formulas; /* Numbered as `texts`, so equal texts share a formula. */
    ETS_LIST(double) maxima;                /* By symbol. */
    ETS_LIST(ets_shape *) shapes;           /* All that were read. */
} ets_size_pool;

/* The serializer numbers types in its own way. This gives ets_shape's number. */
int16_t ets_read_scalar_type(ets_json_reader *json);

/* Reads one of "tensor_values". The shape must stay where it is until ets_finish_sizes. */
void ets_read_tensor_value(ets_json_reader *json, ets_size_pool *pool, ets_shape *shape);

/* Reads one of "sym_int_values". */
const ets_formula *ets_read_integer_value(ets_json_reader *json, ets_size_pool *pool);

/* Reads "range_constraints". */
void ets_read_ranges(ets_json_reader *json, ets_size_pool *pool);

/* Gives dynamic shapes their upper bounds, and completes the symbols. Call it when all has been read. */
void ets_finish_sizes(ets_size_pool *pool);

#endif
