/* The parser descends through Python's grammar for arithmetic:
 *
 *     sum     = product (("+" | "-") product)*
 *     product = factor (("*" | "/" | "//" | "%") factor)*
 *     factor  = "-" factor | atom ["**" factor]
 *     atom    = number | symbol | function "(" sum ("," sum)* ")" | "(" sum ")"
 *
 * Every part that it takes is counted against one limit, which also bounds the depth of the recursion. */
#include "formats/etrecord/formula.h"

#include <ctype.h>
#include <math.h>

const ets_formula ets_position_formula = {.kind = ETS_FORMULA_POSITION};

static double apply(ets_formula_kind kind, double left, double right) {
    switch (kind) {
    case ETS_FORMULA_ADD:
        return left + right;
    case ETS_FORMULA_SUBTRACT:
        return left - right;
    case ETS_FORMULA_MULTIPLY:
        return left * right;
    case ETS_FORMULA_DIVIDE:
        return left / right;
    case ETS_FORMULA_FLOOR_DIVIDE:
        return floor(left / right);
    case ETS_FORMULA_CEILING_DIVIDE:
        return ceil(left / right);
    case ETS_FORMULA_TRUNCATING_DIVIDE:
        return trunc(left / right);
    case ETS_FORMULA_MODULO:
        return left - right * floor(left / right);
    case ETS_FORMULA_POWER:
        return pow(left, right);
    case ETS_FORMULA_MINIMUM:
        return fmin(left, right);
    case ETS_FORMULA_MAXIMUM:
        return fmax(left, right);
    default:
        return NAN;
    }
}

double ets_evaluate(const ets_formula *formula, const ets_binding *binding) {
    if (!formula) {
        return NAN;
    }
    switch (formula->kind) {
    case ETS_FORMULA_NUMBER:
        return formula->number;
    case ETS_FORMULA_SYMBOL:
        return binding && formula->symbol < binding->symbol_count ? binding->symbols[formula->symbol] : NAN;
    case ETS_FORMULA_POSITION:
        return binding ? binding->position : NAN;
    default: {
        double left = ets_evaluate(formula->left, binding);
        double right = ets_evaluate(formula->right, binding);
        /* fmin, fmax and pow can make a number out of a NaN. */
        double result = isnan(left) || isnan(right) ? NAN : apply(formula->kind, left, right);
        return isfinite(result) ? result : NAN;
    }
    }
}

static const ets_formula *new_formula(ets_arena *arena, ets_formula formula) {
    return memcpy(ETS_NEW(arena, ets_formula, 1), &formula, sizeof formula);
}

const ets_formula *ets_number_formula(ets_arena *arena, double number) {
    return isfinite(number) ? new_formula(arena, (ets_formula){ETS_FORMULA_NUMBER, .number = number}) : NULL;
}

const ets_formula *ets_combine(ets_arena *arena, const ets_formula *left, ets_formula_kind kind,
                               const ets_formula *right) {
    if (!left || !right) {
        return NULL;
    }
    if (left->kind == ETS_FORMULA_NUMBER && right->kind == ETS_FORMULA_NUMBER) {
        return ets_number_formula(arena, apply(kind, left->number, right->number));
    }
    return new_formula(arena, (ets_formula){kind, .left = left, .right = right});
}

/* ---- Parsing ---- */

typedef struct parser {
    ets_arena *arena;
    ets_keys *symbols;
    ets_bytes text;
    size_t at;
    size_t parts;
} parser;

typedef struct spelling {
    const char *text;
    ets_formula_kind kind;
} spelling;

/* SymPy's functions and PyTorch's. One that is given a single argument takes 1 as its second. */
static const spelling functions[] = {
    {"Max", ETS_FORMULA_MAXIMUM},
    {"Min", ETS_FORMULA_MINIMUM},
    {"Mod", ETS_FORMULA_MODULO},
    {"PythonMod", ETS_FORMULA_MODULO},
    {"FloorDiv", ETS_FORMULA_FLOOR_DIVIDE},
    {"CleanDiv", ETS_FORMULA_FLOOR_DIVIDE},
    {"floor", ETS_FORMULA_FLOOR_DIVIDE},
    {"FloorToInt", ETS_FORMULA_FLOOR_DIVIDE},
    {"CeilDiv", ETS_FORMULA_CEILING_DIVIDE},
    {"ceiling", ETS_FORMULA_CEILING_DIVIDE},
    {"CeilToInt", ETS_FORMULA_CEILING_DIVIDE},
    {"TruncToInt", ETS_FORMULA_TRUNCATING_DIVIDE},
    {"TruncToFloat", ETS_FORMULA_TRUNCATING_DIVIDE},
    {"IntTrueDiv", ETS_FORMULA_DIVIDE},
    {"FloatTrueDiv", ETS_FORMULA_DIVIDE},
    {"ToFloat", ETS_FORMULA_DIVIDE},
    {"Identity", ETS_FORMULA_DIVIDE},
    {"PowByNatural", ETS_FORMULA_POWER},
    {"FloatPow", ETS_FORMULA_POWER},
};

/* 0 at the end of the text. */
static int next_character(const parser *in) {
    return in->at < in->text.size ? in->text.data[in->at] : 0;
}

static void skip_spaces(parser *in) {
    while (next_character(in) == ' ') {
        in->at++;
    }
}

static bool take(parser *in, const char *token) {
    skip_spaces(in);
    if (!ets_bytes_have(in->text, in->at, token, strlen(token)) || ++in->parts > ETS_MAX_FORMULA_PARTS) {
        return false;
    }
    in->at += strlen(token);
    return true;
}

/* A number or a name. It is empty if there is neither. */
static ets_bytes take_word(parser *in) {
    size_t start = in->at;
    while (isalnum(next_character(in)) || next_character(in) == '_' || next_character(in) == '.') {
        in->at++;
    }
    return (ets_bytes){in->text.data + start, ++in->parts > ETS_MAX_FORMULA_PARTS ? 0 : in->at - start};
}

static const ets_formula *parse_sum(parser *in);

static const ets_formula *parse_call(parser *in, ets_bytes name) {
    const spelling *function = NULL;
    for (size_t i = 0; i < ETS_COUNT(functions); i++) {
        if (name.size == strlen(functions[i].text) && memcmp(name.data, functions[i].text, name.size) == 0) {
            function = &functions[i];
        }
    }
    if (!function) {
        return NULL;
    }
    const ets_formula *result = parse_sum(in);
    size_t count = 1;
    for (; result && take(in, ","); count++) {
        result = ets_combine(in->arena, result, function->kind, parse_sum(in));
    }
    if (count == 1) {
        result = ets_combine(in->arena, result, function->kind, ets_number_formula(in->arena, 1));
    }
    return take(in, ")") ? result : NULL;
}

static const ets_formula *parse_atom(parser *in) {
    if (take(in, "(")) {
        const ets_formula *inner = parse_sum(in);
        return take(in, ")") ? inner : NULL;
    }
    ets_bytes word = take_word(in);
    if (!word.size) {
        return NULL;
    }
    if (isdigit(word.data[0])) {
        char *end = NULL;
        double number = strtod(ets_copy_text(in->arena, word.data, word.size), &end);
        return *end ? NULL : ets_number_formula(in->arena, number);
    }
    if (take(in, "(")) {
        return parse_call(in, word);
    }
    uint32_t symbol = ets_keys_add(in->arena, in->symbols, word.data, word.size);
    return new_formula(in->arena, (ets_formula){ETS_FORMULA_SYMBOL, symbol});
}

static const ets_formula *parse_factor(parser *in) {
    if (take(in, "-")) {
        return ets_combine(in->arena, ets_number_formula(in->arena, 0), ETS_FORMULA_SUBTRACT,
                           parse_factor(in));
    }
    const ets_formula *base = parse_atom(in);
    return base && take(in, "**") ? ets_combine(in->arena, base, ETS_FORMULA_POWER, parse_factor(in)) : base;
}

/* Operands joined from the left by any of `operators`, which end with a NULL text. */
static const ets_formula *parse_chain(parser *in, const spelling *operators,
                                      const ets_formula *(*parse_operand)(parser *in)) {
    const ets_formula *result = parse_operand(in);
    for (const spelling *tried = operators; result && tried->text;) {
        if (take(in, tried->text)) {
            result = ets_combine(in->arena, result, tried->kind, parse_operand(in));
            tried = operators;
        } else {
            tried++;
        }
    }
    return result;
}

static const ets_formula *parse_product(parser *in) {
    static const spelling operators[] = {{"*", ETS_FORMULA_MULTIPLY},
                                         {"//", ETS_FORMULA_FLOOR_DIVIDE},
                                         {"/", ETS_FORMULA_DIVIDE},
                                         {"%", ETS_FORMULA_MODULO},
                                         {NULL}};
    return parse_chain(in, operators, parse_factor);
}

static const ets_formula *parse_sum(parser *in) {
    static const spelling operators[] = {{"+", ETS_FORMULA_ADD}, {"-", ETS_FORMULA_SUBTRACT}, {NULL}};
    return parse_chain(in, operators, parse_product);
}

const ets_formula *ets_parse_formula(ets_arena *arena, ets_keys *symbols, ets_bytes text) {
    parser in = {arena, symbols, text};
    const ets_formula *formula = text.size ? parse_sum(&in) : NULL;
    skip_spaces(&in);
    return in.at == text.size ? formula : NULL;
}
