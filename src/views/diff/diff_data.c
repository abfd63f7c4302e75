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

static void put_change(ets_json *json, const ets_change *change) {
    ets_json_number(json, "base", change->levels[ETS_SIDE_BASE]);
    ets_json_number(json, "new", change->levels[ETS_SIDE_NEW]);
    ets_json_number(json, "change", change->amount);
    put_interval(json, "interval", change->low, change->high);
    ets_json_number(json, "relative", change->relative);
    put_interval(json, "relative_interval", change->relative_low, change->relative_high);
    ets_json_string(json, "verdict", ets_change_verdict_name(change->verdict));
}

static void put_side(ets_json *json, const char *key, const ets_diff_side *side) {
    if (!side->table) {
        ets_json_null(json, key);
        return;
    }
    bool ran = side->table->runs.count > 0;
    ets_json_begin_object(json, key);
    ets_json_integer(json, "runs", (int64_t)side->table->runs.count);
    ets_json_integer(json, "processes", (int64_t)side->batches.processes);
    ets_json_number(json, "mean", ran ? side->table->total.mean : NAN);
    ets_json_number(json, "p50", ran ? side->table->total.p50 : NAN);
    ets_json_number(json, "p90", ran ? side->table->total.p90 : NAN);
    ets_json_end_object(json);
}

static void put_row(ets_json *json, const ets_diff_row *row) {
    ets_json_begin_object(json, NULL);
    ets_json_string(json, "name", row->row->name);
    ets_json_string(json, "kind", ets_row_kind_name(row->row->kind));
    ets_json_string(json, "unit", ets_unit_name(row->row->unit));
    ets_json_bool(json, "counted", row->row->counted);
    put_change(json, &row->change);
    ets_json_number(json, "base_mean", row->means[ETS_SIDE_BASE]);
    ets_json_number(json, "new_mean", row->means[ETS_SIDE_NEW]);
    ets_json_number(json, "base_calls", row->calls[ETS_SIDE_BASE]);
    ets_json_number(json, "new_calls", row->calls[ETS_SIDE_NEW]);
    ets_json_index(json, "instruction", row->row->instruction);
    ets_json_label(json, &row->row->label);
    ets_json_end_object(json);
}

static void put_table(ets_json *json, const ets_diff_table *table) {
    ets_json_begin_object(json, NULL);
    ets_json_string(json, "phase", ets_phase_name(table->phase));
    ets_json_string(json, "method", table->method);
    ets_json_string(json, "unit", ets_unit_name(table->unit));
    ets_json_bool(json, "unit_assumed", table->unit_assumed);
    put_side(json, "base", &table->sides[ETS_SIDE_BASE]);
    put_side(json, "new", &table->sides[ETS_SIDE_NEW]);
    ets_json_begin_object(json, "total");
    put_change(json, &table->total);
    ets_json_end_object(json);
    ets_json_number(json, "assumed_drift", table->drift);
    ets_json_bool(json, "regressed", table->regressed);
    ets_json_strings(json, "notes", table->notes);
    ets_json_begin_array(json, "rows");
    for (size_t i = 0; i < table->rows.count; i++) {
        put_row(json, &table->rows.items[i]);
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

static const ets_column csv_columns[] = {
    {"phase", ETS_COLUMN_TEXT},   {"method", ETS_COLUMN_TEXT},        {"name", ETS_COLUMN_TEXT},
    {"kind", ETS_COLUMN_TEXT},    {"instruction", ETS_COLUMN_NUMBER}, {"unit", ETS_COLUMN_TEXT},
    {"base", ETS_COLUMN_NUMBER},  {"new", ETS_COLUMN_NUMBER},         {"change", ETS_COLUMN_NUMBER},
    {"low", ETS_COLUMN_NUMBER},   {"high", ETS_COLUMN_NUMBER},        {"relative", ETS_COLUMN_NUMBER},
    {"verdict", ETS_COLUMN_TEXT},
};

/* `row` is NULL for the total. */
static void put_csv_line(ets_writer *out, const ets_diff_table *table, const ets_row *row,
                         const ets_change *change) {
    const char *const cells[ETS_COUNT(csv_columns)] = {
        ets_phase_name(table->phase),
        table->method,
        row ? row->name : NULL,
        row ? ets_row_kind_name(row->kind) : "total",
        row && row->instruction >= 0 ? ets_format(out->arena, "%d", row->instruction) : NULL,
        ets_unit_name(row ? row->unit : table->unit),
        ets_format_number(out->arena, change->levels[ETS_SIDE_BASE]),
        ets_format_number(out->arena, change->levels[ETS_SIDE_NEW]),
        ets_format_number(out->arena, change->amount),
        ets_format_number(out->arena, change->low),
        ets_format_number(out->arena, change->high),
        ets_format_number(out->arena, change->relative),
        ets_change_verdict_name(change->verdict),
    };
    ets_put_csv_row(out, csv_columns, cells, ETS_COUNT(csv_columns));
}

void ets_view_diff_csv(ets_writer *out, const ets_diff *diff) {
    ets_put_csv_row(out, csv_columns, NULL, ETS_COUNT(csv_columns));
    for (size_t i = 0; i < diff->tables.count; i++) {
        const ets_diff_table *table = &diff->tables.items[i];
        put_csv_line(out, table, NULL, &table->total);
        for (size_t j = 0; j < table->rows.count; j++) {
            put_csv_line(out, table, table->rows.items[j].row, &table->rows.items[j].change);
        }
    }
}
