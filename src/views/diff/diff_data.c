/* A diff as JSON and CSV: every number unrounded, in the unit that is stated beside it. */
#include "base/units.h"
#include "views/diff/diff.h"
#include "views/labels/label.h"
#include "views/output/table.h"

#include <math.h>

const char *ets_change_verdict_name(ets_change_verdict verdict) {
    static const char *const names[] = {
        [ETS_CHANGE_NOISE] = "noise",     [ETS_CHANGE_SLOWER] = "slower",
        [ETS_CHANGE_FASTER] = "faster",   [ETS_CHANGE_ADDED] = "added",
        [ETS_CHANGE_REMOVED] = "removed", [ETS_CHANGE_TOO_FEW_RUNS] = "too_few_runs",
    };
    return names[verdict];
}

static void put_interval(ets_json *json, const char *key, double low, double high) {
    if (isnan(low)) {
        ets_json_null(json, key);
        return;
    }
    ets_json_begin_array(json, key);
    ets_json_number(json, NULL, low);
    ets_json_number(json, NULL, high);
    ets_json_end_array(json);
}

static const ets_label *label_of(const ets_row *row) {
    static const ets_label none = {0};
    return row ? &row->label : &none;
}

static const char *name_for_people(const ets_diff_line *line) {
    const char *name = line->row->row->name;
    return name && *name ? name : line->by == ETS_BY_MODULE ? "(root)" : "(unnamed)";
}

#define ROW line->row->row
#define CHANGE line->row->change
#define UNIT (ROW ? ROW->unit : line->table->unit)
#define AMOUNT(value) ets_amount_of(value, UNIT)
/* clang-format off */
/* The part that a total has too, in JSON. */
#define CHANGE_FIELDS(FIELD) \
    FIELD(base, amount, ETS_IN_ALL, AMOUNT(CHANGE.levels[ETS_SIDE_BASE]), "Its level in the baseline.") \
    FIELD(new, amount, ETS_IN_ALL, AMOUNT(CHANGE.levels[ETS_SIDE_NEW]), "Its level on the new side.") \
    FIELD(change, amount, ETS_IN_ALL, AMOUNT(CHANGE.amount), "New less base.") \
    FIELD(low, amount, ETS_IN_CSV, AMOUNT(CHANGE.low), "The low end of that change's interval.") \
    FIELD(high, amount, ETS_IN_CSV, AMOUNT(CHANGE.high), "Its high end.") \
    FIELD(relative, share, ETS_IN_ALL, CHANGE.relative, "The change as a fraction of the base.") \
    FIELD(verdict, text, ETS_IN_ALL, ets_change_verdict_name(CHANGE.verdict), \
          "noise, slower, faster, added, removed or too_few_runs.")

#define LINE_FIELDS(FIELD) \
    FIELD(phase, text, ETS_IN_CSV, ets_phase_name(line->table->phase), "load or execute.") \
    FIELD(method, text, ETS_IN_CSV, line->table->method, "The method that ran.") \
    FIELD(name, text, ETS_IN_ALL, ROW ? ROW->name : NULL, "What the row stands for under the grouping.") \
    FIELD(kind, text, ETS_IN_ALL, ROW ? ets_row_kind_name(ROW->kind) : "total", "As in a report, or total.") \
    FIELD(instruction, index, ETS_IN_ALL, ROW ? ROW->instruction : -1, "The instruction, if the row is of one.") \
    FIELD(unit, text, ETS_IN_ALL, ets_unit_name(UNIT), "Of its levels and their change.") \
    CHANGE_FIELDS(FIELD) \
    FIELD(counted, flag, ETS_IN_ALL, ROW && ets_row_is_counted(ROW), "Whether it is part of the run's total.") \
    FIELD(base_mean, amount, ETS_IN_ALL, AMOUNT(line->row->means[ETS_SIDE_BASE]), "Its mean in the baseline.") \
    FIELD(new_mean, amount, ETS_IN_ALL, AMOUNT(line->row->means[ETS_SIDE_NEW]), "Its mean on the new side.") \
    FIELD(base_calls, number, ETS_IN_ALL, line->row->calls[ETS_SIDE_BASE], "Its spans in a run of the baseline.") \
    FIELD(new_calls, number, ETS_IN_ALL, line->row->calls[ETS_SIDE_NEW], "Its spans in a run of the new side.") \
    ETS_LABEL_FIELDS(FIELD, ETS_IN_ALL, label_of(ROW)) \
    FIELD(title, text, ETS_IN_CSV, line->table->title, "What tells the row's table from the others.") \
    FIELD(stage, text, ETS_IN_CSV, ets_stage_name(line->table->stage), "prefill or decode.") \
    FIELD(shown_instruction, index, ETS_IN_LAYOUTS, line->by == ETS_BY_INSTRUCTION ? ROW->instruction : -1, NULL) \
    FIELD(shown_name, text, ETS_IN_LAYOUTS, name_for_people(line), NULL) \
    FIELD(shown_change, text, ETS_IN_LAYOUTS, ets_format_signed_amount(arena, CHANGE.amount, UNIT), NULL) \
    FIELD(shown_margin, amount, ETS_IN_LAYOUTS, AMOUNT(CHANGE.margin), NULL) \
    FIELD(shown_relative, text, ETS_IN_LAYOUTS, \
          CHANGE.verdict == ETS_CHANGE_REMOVED ? NULL : ets_format_signed_share(arena, CHANGE.relative), NULL) \
    FIELD(shown_verdict, text, ETS_IN_LAYOUTS, \
          CHANGE.verdict == ETS_CHANGE_TOO_FEW_RUNS ? NULL : ets_change_verdict_name(CHANGE.verdict), NULL)
/* clang-format on */

ETS_DEFINE_FIELDS(change_fields, ets_diff_line, line, CHANGE_FIELDS);
ETS_DEFINE_FIELDS(line_fields, ets_diff_line, line, LINE_FIELDS);

const ets_fields *const ets_diff_fields = &line_fields;

static ets_diff_row total_as_row(const ets_diff_table *table) {
    return (ets_diff_row){NULL, {NAN, NAN}, {NAN, NAN}, table->total};
}

static void put_line(ets_json *json, const char *key, const ets_diff_table *table, const ets_diff_row *row) {
    ets_json_begin_object(json, key);
    ets_json_fields(json, row->row ? &line_fields : &change_fields, &(ets_diff_line){table, row});
    put_interval(json, "interval", row->change.low, row->change.high);
    put_interval(json, "relative_interval", row->change.relative_low, row->change.relative_high);
    ets_json_end_object(json);
}

static void put_side(ets_json *json, const char *key, const ets_diff_side *side) {
    if (!side->table) {
        ets_json_null(json, key);
        return;
    }
    bool ran = side->table->times->runs.count > 0;
    ets_json_begin_object(json, key);
    ets_json_integer(json, "runs", (int64_t)side->table->times->runs.count);
    ets_json_integer(json, "processes", (int64_t)side->process_count);
    ets_json_number(json, "mean", ran ? side->table->times->total.mean : NAN);
    ets_json_number(json, "p50", ran ? side->table->times->total.p50 : NAN);
    ets_json_number(json, "p90", ran ? side->table->times->total.p90 : NAN);
    ets_json_end_object(json);
}

static void put_table(ets_json *json, const ets_diff_table *table) {
    ets_json_begin_object(json, NULL);
    ets_json_string(json, "phase", ets_phase_name(table->phase));
    ets_json_string(json, "method", table->method);
    ets_json_string(json, "title", table->title);
    ets_json_string(json, "stage", ets_stage_name(table->stage));
    ets_json_string(json, "unit", ets_unit_name(table->unit));
    ets_json_bool(json, "unit_assumed", table->unit_assumed);
    put_side(json, "base", &table->sides[ETS_SIDE_BASE]);
    put_side(json, "new", &table->sides[ETS_SIDE_NEW]);
    ets_diff_row total = total_as_row(table);
    put_line(json, "total", table, &total);
    ets_json_bool(json, "paired", table->is_paired);
    ets_json_number(json, "assumed_drift", table->drift);
    ets_json_bool(json, "regressed", table->regressed);
    ets_json_strings(json, "notes", table->notes);
    ets_json_begin_array(json, "rows");
    for (size_t i = 0; i < table->rows.count; i++) {
        put_line(json, NULL, table, &table->rows.items[i]);
    }
    ets_json_end_array(json);
    ets_json_end_object(json);
}

void ets_view_diff_json(ets_writer *out, const ets_diff *diff) {
    static const char *const gates[] = {
        [ETS_GATE_PASSED] = "passed", [ETS_GATE_FAILED] = "failed", [ETS_GATE_UNDECIDED] = "undecided"};
    ets_json json = {.out = out};
    ets_json_begin_document(&json, diff->warnings);
    ets_json_number(&json, "confidence", 1 - ETS_DIFF_RISK);
    ets_json_number(&json, "fail_over", diff->options.gate ? diff->options.fail_over : NAN);
    ets_json_string(&json, "gate", diff->options.gate ? gates[diff->gate] : NULL);
    ets_json_begin_array(&json, "groups");
    for (size_t i = 0; i < diff->tables.count; i++) {
        put_table(&json, &diff->tables.items[i]);
    }
    ets_json_end_array(&json);
    ets_json_end_object(&json);
}

void ets_view_diff_csv(ets_writer *out, const ets_diff *diff) {
    ets_put_titles(out, &line_fields);
    for (size_t i = 0; i < diff->tables.count; i++) {
        const ets_diff_table *table = &diff->tables.items[i];
        ets_diff_row total = total_as_row(table);
        ets_put_row(out, &line_fields, &(ets_diff_line){table, &total});
        for (size_t j = 0; j < table->rows.count; j++) {
            ets_put_row(out, &line_fields, &(ets_diff_line){table, &table->rows.items[j]});
        }
    }
}
