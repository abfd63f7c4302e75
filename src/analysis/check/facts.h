/* A check as a flat list of facts, which is how it is written as CSV and how two checks are compared. */
#ifndef ETS_ANALYSIS_CHECK_FACTS_H
#define ETS_ANALYSIS_CHECK_FACTS_H

#include "analysis/check/check.h"

typedef enum ets_fact_unit {
    ETS_FACT_TEXT,
    ETS_FACT_COUNT,
    ETS_FACT_BYTES,
    ETS_FACT_FLOPS,
} ets_fact_unit;

/* The first three members tell it from every other fact of its check. */
typedef struct ets_fact {
    const char *kind;   /* "file", "input", "operator" and so on. docs/check.md lists them. */
    const char *method; /* NULL if it is about the whole program. */
    const char *name;
    ets_fact_unit unit;
    double amount;    /* NaN for a text, or if unknown. */
    const char *text; /* NULL for most amounts. A weight has both: its bytes, and its type and shape. */
} ets_fact;

typedef ETS_LIST(ets_fact) ets_facts;

/* A fact that one side lacks has no amount and no text on that side. */
typedef struct ets_changed_fact {
    ets_fact old, now;
} ets_changed_fact;

typedef struct ets_program_changes {
    const ets_check *old;
    bool are_identical;               /* The files have the same bytes. */
    ETS_LIST(ets_changed_fact) facts; /* Those of one kind are together. */
} ets_program_changes;

ets_facts ets_list_facts(ets_arena *arena, const ets_check *check);

ets_program_changes ets_compare_programs(ets_arena *arena, const ets_check *old, const ets_check *now);

/* "float32[1, <=127]", "int", or for a constant method's output its value. */
const char *ets_describe_port(ets_arena *arena, const ets_port *port);

/* "tensor", "int", "bool", "double", "string", "int list", "tensor list" or "other". */
const char *ets_port_type(const ets_port *port);

#endif
