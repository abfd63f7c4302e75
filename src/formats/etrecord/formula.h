/* A formula is a number that depends on a run, such as the size "16*s11" of a dynamic tensor. An ETRecord
 * spells formulas as SymPy prints them, and the analyser builds larger ones from those to count work.
 *
 * A formula never changes once it is made, so formulas share their parts. NULL is the formula for a number
 * that is not known: it evaluates to NaN, and so does whatever is built from it. */
#ifndef ETS_FORMATS_ETRECORD_FORMULA_H
#define ETS_FORMATS_ETRECORD_FORMULA_H

#include "base/keys.h"
#include "formats/scalar.h"

enum {
    /* The most numbers, symbols, operators and brackets in a formula's text. Real ones have under 30. */
    ETS_MAX_FORMULA_PARTS = 128
};

typedef enum ets_formula_kind {
    ETS_FORMULA_NUMBER,
    ETS_FORMULA_SYMBOL,
    ETS_FORMULA_POSITION, /* Where a language model's run starts in its context. No text spells this. */
    ETS_FORMULA_ADD,
    ETS_FORMULA_SUBTRACT,
    ETS_FORMULA_MULTIPLY,
    ETS_FORMULA_DIVIDE,
    ETS_FORMULA_FLOOR_DIVIDE,
    ETS_FORMULA_CEILING_DIVIDE,
    ETS_FORMULA_TRUNCATING_DIVIDE,
    ETS_FORMULA_MODULO,
    ETS_FORMULA_POWER,
    ETS_FORMULA_MINIMUM,
    ETS_FORMULA_MAXIMUM,
} ets_formula_kind;

struct ets_formula {
    ets_formula_kind kind;
    uint32_t symbol; /* For a symbol, its number among the graph's. */
    double number;
    const ets_formula *left, *right;
};

/* What the symbols and the position stand for in one run. NaN is a value that is not known. */
typedef struct ets_binding {
    const double *symbols;
    size_t symbol_count;
    double position;
} ets_binding;

/* Symbols are numbered by their place in `symbols`, to which new ones are added. Gives NULL for a text that
 * is malformed, is over the limit, or calls a function that is not known. */
const ets_formula *ets_parse_formula(ets_arena *arena, ets_keys *symbols, ets_bytes text);

const ets_formula *ets_number_formula(ets_arena *arena, double number);
extern const ets_formula ets_position_formula;

/* Applies an operator. Two numbers give a number. */
const ets_formula *ets_combine(ets_arena *arena, const ets_formula *left, ets_formula_kind kind,
                               const ets_formula *right);

/* NaN if it needs a value that the binding lacks, or is not finite. `binding` may be NULL. */
double ets_evaluate(const ets_formula *formula, const ets_binding *binding);

#endif
