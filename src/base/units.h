/* Numbers as people read them. */
#ifndef ETS_BASE_UNITS_H
#define ETS_BASE_UNITS_H

#include <etscope/analysis/report.h>

#include "base/text.h"

/* Three significant digits in a fitting unit: "1.23 ms", "45.6 kcycles", "7.00 MiB". NULL for NaN. */
const char *ets_format_amount(ets_arena *arena, double amount, ets_unit unit);

/* A fraction, as "12.3%". NULL for NaN. */
const char *ets_format_share(ets_arena *arena, double share);

/* The same two with a sign, for a change. */
const char *ets_format_signed_amount(ets_arena *arena, double amount, ets_unit unit);
const char *ets_format_signed_share(ets_arena *arena, double share);

enum {
    ETS_NUMBER_SIZE = 32
};

/* In decimal, several times quicker than printf. Returns the length. */
size_t ets_print_integer(char text[ETS_NUMBER_SIZE], uint64_t value);

/* The shortest decimal that reads back as `value`, in the style of %g. Returns its length. */
size_t ets_print_number(char text[ETS_NUMBER_SIZE], double value);

/* The same two in the arena, as for a CSV cell. NULL for NaN. */
const char *ets_format_integer(ets_arena *arena, int64_t value);
const char *ets_format_number(ets_arena *arena, double value);

/* "ns", "cycles", "ticks", "bytes" or "count". */
const char *ets_unit_name(ets_unit unit);

#endif
