#include "views/advice/advice.h"

#include <math.h>

#include "analysis/labels/describe.h"
#include "base/units.h"

/* "1.82 ms (75.1%) in encoder.attn +3 at model.py:42", with whichever parts are known. */
static const char *describe_place(ets_arena *arena, const ets_advice_list *advice, const ets_advice *piece) {
    ets_texts parts = {0};
    if (!isnan(piece->time)) {
        ets_add_text(arena, &parts, "%s (%s)", ets_format_amount(arena, piece->time, advice->unit),
                     ets_format_share(arena, piece->time / advice->total));
    }
    if (piece->label.modules.count) {
        ets_add_text(arena, &parts, "in %s", ets_describe_modules(arena, &piece->label));
    }
    if (piece->label.sources.count) {
        ets_add_text(arena, &parts, "at %s", ets_describe_sources(arena, &piece->label));
    }
    return ets_join(arena, parts.items, parts.count, " ");
}

static const char *describe_title(ets_arena *arena, const ets_advice_list *advice, const ets_advice *piece) {
    const char *place = describe_place(arena, advice, piece);
    return ets_format(arena, "%s%s%s", piece->rule, *place ? ": " : "", place);
}

static const char *describe_outcome(ets_arena *arena, const ets_advice *piece) {
    if (isnan(piece->gain)) {
        return piece->results;
    }
    return ets_format(arena, "%s save about %.0f%% of the run. %s", piece->code ? "This may" : "That could",
                      fmin(100 * piece->gain, 99), piece->results);
}

const char *ets_summarise_advice(ets_arena *arena, const ets_advice_list *advice, const ets_advice *piece) {
    return ets_format(arena, "%s. %s %s %s", describe_title(arena, advice, piece), piece->cause,
                      piece->change, describe_outcome(arena, piece));
}

/* Code is never wrapped, so that it can be pasted. It holds no text from a file, so it is not escaped. */
static void put_code(ets_writer *out, const char *code) {
    ets_put(out, ets_is_markdown(out) ? "\n   ```python\n" : "");
    while (*code) {
        size_t length = strcspn(code, "\n");
        ets_put(out, ets_is_markdown(out) ? "   " : "       ");
        ets_put_bytes(out, code, length);
        ets_put(out, "\n");
        code += length + (code[length] == '\n');
    }
    ets_put(out, ets_is_markdown(out) ? "   ```\n\n" : "");
}

void ets_view_advice(ets_writer *out, const ets_advice_list *advice, size_t top) {
    ets_arena *arena = out->arena;
    size_t count = advice->pieces.count;
    for (size_t i = 0; i < ETS_MIN(count, top); i++) {
        const ets_advice *piece = &advice->pieces.items[i];
        ets_put(out, "\n");
        ets_put_paragraph(out, ets_format(arena, "%zu. ", i + 1), describe_title(arena, advice, piece));
        ets_put(out, ets_is_markdown(out) ? "\n" : "");
        ets_put_paragraph(out, "   ", ets_format(arena, "%s %s", piece->cause, piece->change));
        if (piece->code) {
            put_code(out, piece->code);
        }
        ets_put_paragraph(out, "   ", describe_outcome(arena, piece));
    }
    if (count > top) {
        ets_print(out, "\nand %zu more with a smaller gain; --top 0 shows all\n", count - top);
    }
}
