/* A diff for people: in a terminal, or as Markdown for a pull request. */
#include "views/diff/diff.h"

#include <math.h>

#include "base/units.h"

static const char *describe_interval(ets_arena *arena, const ets_change *change) {
    return isnan(change->relative_low)
               ? NULL
               : ets_format(arena, "%s to %s", ets_format_signed_share(arena, change->relative_low),
                            ets_format_signed_share(arena, change->relative_high));
}

static const char *describe_runs(ets_arena *arena, const ets_diff_table *table, ets_side which) {
    const ets_diff_side *side = &table->sides[which];
    ets_unit unit = table->unit;
    size_t runs = side->table->times->runs.count, processes = side->process_count;
    if (runs == 0) {
        return "no complete run";
    }
    const char *how = table->is_paired
                          ? "in pairs"
                          : ets_format(arena, "in %zu process%s", processes, processes == 1 ? "" : "es");
    return ets_format(arena, "%zu run%s %s, level %s, p50 %s, p90 %s", runs, ets_plural(runs), how,
                      ets_format_amount(arena, table->total.levels[which], unit),
                      ets_format_amount(arena, side->table->times->total.p50, unit),
                      ets_format_amount(arena, side->table->times->total.p90, unit));
}

static const char *method_name(const ets_diff_table *table) {
    if (table->phase == ETS_PHASE_LOAD || !(table->method || table->stage)) {
        return table->method ? table->method : "(unnamed method)";
    }
    return table->title;
}

static const char *describe_total(ets_arena *arena, const ets_diff_table *table) {
    static const char *const verdicts[] = {
        [ETS_CHANGE_NOISE] = "no change beyond noise",
        [ETS_CHANGE_SLOWER] = "slower",
        [ETS_CHANGE_FASTER] = "faster",
        [ETS_CHANGE_ADDED] = "only on the new side",
        [ETS_CHANGE_REMOVED] = "only in the baseline",
        [ETS_CHANGE_TOO_FEW_RUNS] = "too few runs to tell",
    };
    const ets_change *total = &table->total;
    const char *text = ets_format(arena, "%s: %s", method_name(table), verdicts[total->verdict]);
    if (isnan(total->amount)) {
        return text;
    }
    text = ets_format(arena, "%s, from %s to %s%s", text,
                      ets_format_amount(arena, total->levels[ETS_SIDE_BASE], table->unit),
                      ets_format_amount(arena, total->levels[ETS_SIDE_NEW], table->unit),
                      table->unit_assumed ? " (unit assumed)" : "");
    if (!isnan(total->relative)) {
        text = ets_format(arena, "%s, %s", text, ets_format_signed_share(arena, total->relative));
    }
    const char *interval = describe_interval(arena, total);
    return interval ? ets_format(arena, "%s (%g%% interval %s)", text, 100 * (1 - ETS_DIFF_RISK), interval)
                    : text;
}

static void put_rows(ets_writer *out, const ets_diff_table *table, ets_grouping by) {
    static const char *const titles[] = {[ETS_BY_OP] = "Operator",   [ETS_BY_INSTRUCTION] = "Instruction",
                                         [ETS_BY_MODULE] = "Module", [ETS_BY_CLASS] = "Class",
                                         [ETS_BY_SOURCE] = "Source", [ETS_BY_BACKEND] = "Backend"};
    const ets_layout_column columns[] = {
        {"shown_instruction", {"#", ETS_COLUMN_NUMBER}},
        {"shown_name",
         {titles[by], by == ETS_BY_MODULE || by == ETS_BY_SOURCE ? ETS_COLUMN_PATH : ETS_COLUMN_TEXT}},
        {"base", {"Base", ETS_COLUMN_NUMBER, 3}},
        {"new", {"New", ETS_COLUMN_NUMBER, 2}},
        {"shown_change", {"Change", ETS_COLUMN_NUMBER}},
        {"shown_margin", {"+/-", ETS_COLUMN_NUMBER, 1}},
        {"shown_relative", {"%", ETS_COLUMN_NUMBER}},
        {"shown_verdict", {"Verdict", ETS_COLUMN_TEXT}},
        {by == ETS_BY_MODULE ? "source" : "modules",
         {by == ETS_BY_MODULE ? "Source" : "Module", ETS_COLUMN_PATH, 4}},
        {0},
    };
    ets_layout layout = ets_begin_layout(out, ets_diff_fields, columns);
    for (size_t i = 0; i < table->rows.count; i++) {
        ets_layout_add(&layout, &(ets_diff_line){table, &table->rows.items[i], by});
    }
    if (table->rows.count > 0) {
        ets_put(out, "\n");
        ets_table_write(&layout.table);
    }
    if (table->hidden_rows > 0) {
        ets_put(out, ets_is_markdown(out) ? "\n" : "");
        ets_print(out, "... and %zu smaller change%s.\n", table->hidden_rows, ets_plural(table->hidden_rows));
    }
}

static void put_execution(ets_writer *out, const ets_diff_table *table, ets_grouping by) {
    static const char *const side_titles[] = {"Base", "New"};
    bool markdown = ets_is_markdown(out);
    ets_put_paragraph(out, markdown ? "#### " : "", describe_total(out->arena, table));
    ets_put(out, markdown ? "\n" : "");
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        if (table->sides[side].table) {
            ets_put_paragraph(
                out, markdown ? "- " : "  ",
                ets_format(out->arena, "%s: %s", side_titles[side], describe_runs(out->arena, table, side)));
        }
    }
    put_rows(out, table, by);
    for (size_t i = 0; i < table->notes.count; i++) {
        ets_put(out, i == 0 ? "\n" : "");
        ets_put_paragraph(out, "- ", table->notes.items[i]);
    }
}

static void put_gate(ets_writer *out, const ets_diff *diff) {
    static const char *const titles[] = {
        [ETS_GATE_PASSED] = "Passed", [ETS_GATE_FAILED] = "Failed", [ETS_GATE_UNDECIDED] = "Undecided"};
    ets_texts regressed = {0};
    for (size_t i = 0; i < diff->tables.count; i++) {
        if (diff->tables.items[i].regressed) {
            ETS_PUSH(out->arena, regressed, method_name(&diff->tables.items[i]));
        }
    }
    const char *finding =
        diff->gate == ETS_GATE_PASSED ? "nothing is shown to be" : "too few runs to tell whether anything is";
    if (diff->gate == ETS_GATE_FAILED) {
        finding =
            ets_format(out->arena, "%s %s", ets_join(out->arena, regressed.items, regressed.count, ", "),
                       regressed.count == 1 ? "is" : "are");
    }
    const char *emphasis = ets_is_markdown(out) ? "**" : "";
    ets_put_paragraph(
        out, ets_format(out->arena, "%s%s:%s ", emphasis, titles[diff->gate], emphasis),
        ets_format(out->arena, "%s slower by more than %g%%.", finding, diff->options.fail_over));
}

/* A comment is read from its top, and a terminal from its bottom, so that is where the gate goes. */
static void put_document(ets_writer *out, const ets_diff *diff) {
    bool markdown = ets_is_markdown(out);
    if (diff->options.gate && markdown) {
        put_gate(out, diff);
        ets_put(out, "\n");
    }
    for (size_t i = 0; i < diff->tables.count; i++) {
        const ets_diff_table *table = &diff->tables.items[i];
        bool has_verdict = !isnan(table->total.low);
        if (table->phase == ETS_PHASE_EXECUTE) {
            ets_put(out, i > 0 ? "\n" : "");
            put_execution(out, table, diff->options.by);
        } else if (has_verdict) {
            ets_put(out, "\n");
            ets_put_paragraph(out, "Loading ", describe_total(out->arena, table));
        }
    }
    if (diff->options.gate && !markdown) {
        ets_put(out, "\n");
        put_gate(out, diff);
    }
}

void ets_view_diff(ets_writer *out, const ets_diff *diff) {
    if (out->format == ETS_FORMAT_JSON) {
        ets_view_diff_json(out, diff);
    } else if (out->format == ETS_FORMAT_CSV) {
        ets_view_diff_csv(out, diff);
    } else {
        put_document(out, diff);
    }
}
