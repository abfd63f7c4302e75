/* What changed between two programs, for people. */
#include <math.h>

#include "base/units.h"
#include "views/check/check.h"
#include "views/output/table.h"

static double amount_or_zero(const ets_fact *fact) {
    return isnan(fact->amount) ? 0 : fact->amount;
}

static double growth(const ets_changed_fact *change) {
    return amount_or_zero(&change->now) - amount_or_zero(&change->old);
}

static int compare_growth(const void *left, const void *right) {
    const ets_changed_fact *a = *(const ets_changed_fact *const *)left;
    const ets_changed_fact *b = *(const ets_changed_fact *const *)right;
    int order = ETS_COMPARE(fabs(growth(b)), fabs(growth(a)));
    return order ? order : ETS_COMPARE(a, b);
}

static const char *describe_side(ets_arena *arena, const ets_fact *fact) {
    const char *amount = ets_format_fact(arena, fact->amount, fact->unit);
    return fact->text ? fact->text : amount ? amount : "-";
}

/* A method's total is absent if it is unknown, and any other amount is absent if it is zero. */
static const char *describe_growth(ets_arena *arena, const ets_changed_fact *change) {
    bool is_unknown =
        ets_same_text(change->now.kind, "method") && isnan(change->now.amount + change->old.amount);
    if (is_unknown || growth(change) == 0) {
        return NULL;
    }
    return ets_format(arena, "%c%s", growth(change) > 0 ? '+' : '-',
                      ets_format_fact(arena, fabs(growth(change)), change->now.unit));
}

/* Returns how many it left out. */
static size_t add_kind(ets_table *table, const ets_changed_fact *changes, size_t count, bool names_methods,
                       size_t top) {
    ets_arena *arena = table->out->arena;
    ETS_LIST(const ets_changed_fact *) order = {0};
    for (size_t i = 0; i < count; i++) {
        ETS_PUSH(arena, order, &changes[i]);
    }
    if (count > top) {
        ETS_SORT(order, compare_growth);
    }
    for (size_t i = 0; i < ETS_MIN(count, top); i++) {
        const ets_changed_fact *change = order.items[i];
        ets_table_add(table, i ? NULL : change->now.kind);
        ets_table_add(table, names_methods ? change->now.method : NULL);
        ets_table_add(table, change->now.name);
        ets_table_add(table, describe_side(arena, &change->old));
        ets_table_add(table, describe_side(arena, &change->now));
        ets_table_add(table, describe_growth(arena, change));
    }
    return count - ETS_MIN(count, top);
}

void ets_view_program_changes(ets_writer *out, const ets_check *check, const ets_program_changes *changes,
                              size_t top) {
    static const ets_column columns[] = {{"kind", ETS_COLUMN_TEXT}, {"method", ETS_COLUMN_TEXT},
                                         {"name", ETS_COLUMN_PATH}, {"old", ETS_COLUMN_TEXT},
                                         {"new", ETS_COLUMN_TEXT},  {"change", ETS_COLUMN_NUMBER, 1}};
    ets_put_heading(
        out, ets_format(out->arena, "%s against %s", check->program->file, changes->old->program->file));
    ets_put(out, "\n");
    if (!changes->facts.count) {
        ets_put_paragraph(
            out, "",
            changes->are_identical
                ? "The files are identical."
                : "The files differ, but not in their methods' inputs, outputs, operators or weights.");
        return;
    }
    ets_table table = {out, columns, ETS_COUNT(columns)};
    const ets_changed_fact *facts = changes->facts.items;
    bool names_methods =
        check->methods.count > 1 || changes->old->methods.count > 1 ||
        (check->methods.count && changes->old->methods.count &&
         !ets_same_text(check->methods.items[0].method.name, changes->old->methods.items[0].method.name));
    size_t left_out = 0;
    for (size_t first = 0, end = 0; first < changes->facts.count; first = end) {
        while (end < changes->facts.count && ets_same_text(facts[end].now.kind, facts[first].now.kind)) {
            end++;
        }
        left_out += add_kind(&table, facts + first, end - first, names_methods, top);
    }
    ets_table_write(&table);
    if (left_out) {
        ets_print(out, "\nand %zu smaller change%s; --top 0 shows all\n", left_out, ets_plural(left_out));
    }
    if (check->has_etrecord != changes->old->has_etrecord) {
        ets_put(out, "\n");
        ets_put_paragraph(
            out, "", "Only one side has an ETRecord. Give both, to compare modules and weights by name.");
    }
}
