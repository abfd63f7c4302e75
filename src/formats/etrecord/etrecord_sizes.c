#include "formats/etrecord/etrecord_sizes.h"

#include <math.h>

int16_t ets_read_scalar_type(ets_json_reader *json) {
    static const int16_t types[] = {
        ETS_NO_TYPE, ETS_UINT8,    ETS_INT8,    ETS_INT16,       ETS_INT32,        ETS_INT64,
        ETS_FLOAT16, ETS_FLOAT32,  ETS_FLOAT64, ETS_COMPLEX32,   ETS_COMPLEX64,    ETS_COMPLEX128,
        ETS_BOOL,    ETS_BFLOAT16, ETS_UINT16,  ETS_FLOAT8_E5M2, ETS_FLOAT8_E4M3FN};
    int64_t stored = ets_json_read_integer(json);
    return types[stored >= 0 && stored < (int64_t)ETS_COUNT(types) ? stored : 0];
}

static const ets_formula *pooled_formula(ets_size_pool *pool, ets_json_text text) {
    uint32_t number = ets_keys_add(pool->scratch, &pool->texts, text.data, text.size);
    if (number == pool->formulas.count) {
        ets_bytes bytes = {(const uint8_t *)text.data, text.size};
        ETS_PUSH(pool->scratch, pool->formulas, ets_parse_formula(pool->arena, &pool->symbols->names, bytes));
    }
    return pool->formulas.items[number];
}

typedef struct stored_size {
    int64_t number; /* For a symbolic size, its value in the example inputs, or -1 if that is not stored. */
    bool is_symbolic;
    const ets_formula *formula;
} stored_size;

static void read_size(ets_json_reader *json, ets_size_pool *pool, stored_size *size) {
    if (ets_json_peek(json) == ETS_JSON_NUMBER) {
        size->number = ets_json_read_integer(json);
        return;
    }
    ets_json_text key;
    for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
        if (ets_json_text_is(key, "as_int") || ets_json_text_is(key, "hint")) {
            read_size(json, pool, size);
        } else if (ets_json_text_is(key, "as_expr")) {
            size->is_symbolic = true;
            read_size(json, pool, size);
        } else if (ets_json_text_is(key, "expr_str")) {
            size->formula = pooled_formula(pool, ets_json_read_text(json));
        } else {
            ets_json_skip(json);
        }
    }
}

static void read_sizes(ets_json_reader *json, ets_size_pool *pool, ets_shape *shape) {
    stored_size stored[ETS_MAX_RANK];
    uint32_t rank = 0;
    bool is_dynamic = false;
    bool has_formulas = true;
    for (ets_json_enter_array(json); ets_json_next_element(json); rank++) {
        if (rank == ETS_MAX_RANK) {
            ets_json_reject(json, "a tensor has too many dimensions");
            return;
        }
        stored[rank] = (stored_size){.number = -1};
        read_size(json, pool, &stored[rank]);
        is_dynamic |= stored[rank].is_symbolic;
        has_formulas &= !stored[rank].is_symbolic || stored[rank].formula;
    }
    int64_t *sizes = ETS_NEW(pool->arena, int64_t, rank);
    const ets_formula **formulas =
        is_dynamic && has_formulas ? ETS_NEW(pool->arena, const ets_formula *, rank) : NULL;
    for (uint32_t i = 0; i < rank; i++) {
        sizes[i] = stored[i].number;
        if (formulas) {
            formulas[i] = stored[i].formula;
        }
    }
    *shape = (ets_shape){sizes, rank, shape->type, is_dynamic, formulas};
    ETS_PUSH(pool->scratch, pool->shapes, shape);
}

void ets_read_tensor_value(ets_json_reader *json, ets_size_pool *pool, ets_shape *shape) {
    ets_json_text key;
    for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
        if (ets_json_text_is(key, "meta")) { /* The 2023 schema's wrapper. */
            ets_read_tensor_value(json, pool, shape);
        } else if (ets_json_text_is(key, "dtype")) {
            shape->type = ets_read_scalar_type(json);
        } else if (ets_json_text_is(key, "sizes")) {
            read_sizes(json, pool, shape);
        } else {
            ets_json_skip(json);
        }
    }
}

const ets_formula *ets_read_integer_value(ets_json_reader *json, ets_size_pool *pool) {
    stored_size size = {0};
    read_size(json, pool, &size);
    return size.is_symbolic ? size.formula : ets_number_formula(pool->arena, (double)size.number);
}

static void make_room_for_symbols(ets_size_pool *pool) {
    while (pool->maxima.count < pool->symbols->names.list.count) {
        ETS_PUSH(pool->arena, pool->maxima, NAN);
    }
}

void ets_read_ranges(ets_json_reader *json, ets_size_pool *pool) {
    /* A symbol with no limit has null, Infinity or a number near the largest of 64 bits. */
    const double no_limit = 0x1p53;
    ets_json_text key;
    for (ets_json_enter_object(json); ets_json_next_present_member(json, &key);) {
        const ets_formula *formula = pooled_formula(pool, key);
        make_room_for_symbols(pool);
        for (ets_json_enter_object(json); ets_json_next_member_named(json, "max_val");) {
            double maximum = ets_json_read_number(json);
            if (formula && formula->kind == ETS_FORMULA_SYMBOL && maximum < no_limit) {
                pool->maxima.items[formula->symbol] = maximum;
            }
        }
    }
}

/* Where a symbol has no limit, the size stays as in the example inputs, as it does in the memory plan. */
static void set_upper_bounds(ets_shape *shape, const ets_binding *maxima) {
    for (uint32_t i = 0; shape->formulas && i < shape->rank; i++) {
        double bound = ets_evaluate(shape->formulas[i], maxima);
        if (bound >= 0 && bound < 0x1p62) {
            ((int64_t *)shape->sizes)[i] = (int64_t)bound; /* The reader still owns the sizes. */
        }
    }
}

static bool is_new_shape(ets_arena *scratch, ets_keys *seen, const ets_shape *shape) {
    uint64_t key[ETS_MAX_RANK][2];
    for (uint32_t i = 0; i < shape->rank; i++) {
        key[i][0] = (uint64_t)shape->sizes[i];
        key[i][1] = shape->formulas ? (uintptr_t)shape->formulas[i] : shape->dynamic;
    }
    size_t count = seen->list.count;
    return shape->rank && ets_keys_add(scratch, seen, key, shape->rank * sizeof *key) == count;
}

void ets_finish_sizes(ets_size_pool *pool) {
    ets_symbols *symbols = pool->symbols;
    make_room_for_symbols(pool);
    ets_binding maxima = {pool->maxima.items, pool->maxima.count, NAN};
    ets_keys seen = {0};
    for (size_t i = 0; pool->maxima.count && i < pool->shapes.count; i++) {
        set_upper_bounds(pool->shapes.items[i], &maxima);
        if (is_new_shape(pool->scratch, &seen, pool->shapes.items[i])) {
            ETS_PUSH(pool->arena, symbols->shapes, pool->shapes.items[i]);
        }
    }
}
