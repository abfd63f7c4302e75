#include "base/units.h"

#include <math.h>
#include <stdio.h>

static const struct {
    const char *name;
    double step;
    const char *scales[4];
} units[] = {
    [ETS_UNIT_NS] = {"ns", 1000, {" ns", " us", " ms", " s"}},
    [ETS_UNIT_CYCLES] = {"cycles", 1000, {" cycles", " kcycles", " Mcycles", " Gcycles"}},
    [ETS_UNIT_TICKS] = {"ticks", 1000, {" ticks", " kticks", " Mticks", " Gticks"}},
    [ETS_UNIT_BYTES] = {"bytes", 1024, {" B", " KiB", " MiB", " GiB"}},
    [ETS_UNIT_COUNT] = {"count", 1000, {"", "k", "M", "G"}},
};

const char *ets_unit_name(ets_unit unit) {
    return units[unit].name;
}

const char *ets_format_amount(ets_arena *arena, double amount, ets_unit unit) {
    if (isnan(amount)) {
        return NULL;
    }
    size_t scale = 0;
    while (scale + 1 < ETS_COUNT(units[unit].scales) && fabs(amount) >= units[unit].step - 0.5) {
        amount /= units[unit].step;
        scale++;
    }
    bool is_whole = scale == 0 && amount == floor(amount);
    int decimals = is_whole ? 0 : (fabs(amount) < 99.95) + (fabs(amount) < 9.995);
    return ets_format(arena, "%.*f%s", decimals, amount, units[unit].scales[scale]);
}

const char *ets_format_share(ets_arena *arena, double share) {
    return isnan(share) ? NULL : ets_format(arena, "%.1f%%", share * 100);
}

static size_t count_digits(uint64_t value) {
    size_t count = 1;
    for (uint64_t bound = 10; value >= bound && count < 20; bound *= 10) {
        count++;
    }
    return count;
}

/* Two digits at a time, since each step waits for a division. */
size_t ets_print_integer(char text[ETS_NUMBER_SIZE], uint64_t value) {
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    size_t length = count_digits(value);
    char *at = text + length;
    *at = '\0';
    for (; value >= 10; value /= 100) {
        at = memcpy(at - 2, &pairs[value % 100 * 2], 2);
    }
    if (at > text) {
        *text = (char)('0' + value);
    }
    return length;
}

size_t ets_print_number(char text[ETS_NUMBER_SIZE], double value) {
    if (!signbit(value) && value < 1e15 && value == floor(value)) {
        return ets_print_integer(text, (uint64_t)value);
    }
    /* Fifteen digits always survive, and %g drops the zeros among them; seventeen always suffice. */
    for (int digits = 15;; digits++) {
        int length = snprintf(text, ETS_NUMBER_SIZE, "%.*g", digits, value);
        if (digits == 17 || strtod(text, NULL) == value) {
            return (size_t)length;
        }
    }
}

const char *ets_format_integer(ets_arena *arena, int64_t value) {
    char text[1 + ETS_NUMBER_SIZE] = "-";
    size_t sign = value < 0;
    return ets_copy_text(arena, text,
                         sign + ets_print_integer(text + sign, sign ? -(uint64_t)value : (uint64_t)value));
}

const char *ets_format_number(ets_arena *arena, double value) {
    char text[ETS_NUMBER_SIZE];
    return isnan(value) ? NULL : ets_copy_text(arena, text, ets_print_number(text, value));
}

static const char *with_sign(ets_arena *arena, double value, const char *magnitude) {
    return magnitude ? ets_format(arena, "%s%s", value < 0 ? "-" : value > 0 ? "+" : "", magnitude) : NULL;
}

const char *ets_format_signed_amount(ets_arena *arena, double amount, ets_unit unit) {
    return with_sign(arena, amount, ets_format_amount(arena, fabs(amount), unit));
}

const char *ets_format_signed_share(ets_arena *arena, double share) {
    return with_sign(arena, share, ets_format_share(arena, fabs(share)));
}
