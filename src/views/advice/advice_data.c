#include "views/advice/advice.h"
#include "views/labels/label.h"

static const char *describe_fix(ets_arena *arena, const ets_advice *piece) {
    return piece->code ? ets_format(arena, "%s\n%s", piece->change, piece->code) : piece->change;
}

#define ADVICE_FIELDS(FIELD)                                                                    \
    FIELD(rule, text, ETS_IN_JSON, piece->rule, "The rule's name.")                             \
    FIELD(cause, text, ETS_IN_JSON, piece->cause, "What is wrong.")                             \
    FIELD(fix, text, ETS_IN_JSON, describe_fix(arena, piece), "What to change, with any code.") \
    FIELD(code, text, ETS_IN_JSON, piece->code, "The code alone.")                              \
    FIELD(modules, modules, ETS_IN_JSON, &piece->label, "The modules that it is about.")        \
    FIELD(source, sources, ETS_IN_JSON, &piece->label, "The lines that it is about.")           \
    FIELD(time, number, ETS_IN_JSON, piece->time, "The typical time of its rows.")              \
    FIELD(gain, number, ETS_IN_JSON, piece->gain, "The share of a run that it may save.")       \
    FIELD(changes_results, flag, ETS_IN_JSON, piece->changes_results, "By more than rounding.") \
    FIELD(results, text, ETS_IN_JSON, piece->results, "How results change.")
ETS_DEFINE_FIELDS(advice_fields, ets_advice, piece, ADVICE_FIELDS);

const ets_fields *const ets_advice_fields = &advice_fields;
