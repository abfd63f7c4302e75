#include <math.h>

#include "analysis/labels/describe.h"
#include "base/units.h"
#include "views/labels/label.h"
#include "views/report/report.h"

static void put_if_known(ets_json *json, const char *key, double value) {
    ets_json_number(json, key, value > 0 ? value : NAN);
}

static void put_row(ets_json *json, const ets_row *row) {
    ets_json_begin_object(json, NULL);
    ets_json_string(json, "name", row->name);
    ets_json_string(json, "kind", ets_row_kind_name(row->kind));
    ets_json_number(json, "calls", row->calls);
    ets_json_number(json, "self", row->self.mean);
    ets_json_number(json, "p50", row->self.p50);
    ets_json_number(json, "p90", row->self.p90);
    ets_json_number(json, "min", row->self.min);
    ets_json_number(json, "max", row->self.max);
    ets_json_number(json, "stddev", row->self.stddev);
    ets_json_string(json, "unit", ets_unit_name(row->unit));
    ets_json_number(json, "share", row->share);
    ets_json_bool(json, "estimated", row->estimated);
    ets_json_index(json, "chain", row->chain);
    ets_json_index(json, "instruction", row->instruction);
    ets_json_string(json, "backend", row->label.backend);
    ets_json_label(json, &row->label);
    ets_json_shapes(json, &row->label);
    put_if_known(json, "flops", row->label.flops);
    put_if_known(json, "gflops_per_second", row->flop_rate);
    ets_json_string(json, "attribution", ets_attribution_name(row->label.attribution));
    ets_json_string(json, "detail", row->detail);
    ets_json_end_object(json);
}

static void put_total(ets_json *json, const ets_report_table *table) {
    ets_summary total = table->runs.count ? table->total : (ets_summary){NAN, NAN, NAN, NAN, NAN, NAN};
    ets_json_begin_object(json, "total");
    ets_json_number(json, "mean", total.mean);
    ets_json_number(json, "p50", total.p50);
    ets_json_number(json, "p90", total.p90);
    ets_json_number(json, "min", total.min);
    ets_json_number(json, "max", total.max);
    ets_json_number(json, "stddev", total.stddev);
    ets_json_end_object(json);
}

static void put_left_out(ets_json *json, const ets_report_table *table) {
    ets_json_begin_object(json, "left_out");
    ets_json_integer(json, "warmup", (int64_t)table->left_out[ETS_STATE_WARMUP]);
    ets_json_integer(json, "skipped", (int64_t)table->skipped_runs);
    for (ets_run_state state = ETS_STATE_CUT; state < ETS_STATE_COUNT; state++) {
        ets_json_integer(json, ets_run_state_name(state), (int64_t)table->left_out[state]);
    }
    ets_json_end_object(json);
}

static void put_table(ets_json *json, const ets_report_table *table) {
    ets_json_begin_object(json, NULL);
    ets_json_string(json, "phase", ets_phase_name(table->group->phase));
    ets_json_string(json, "method", table->group->method.name);
    ets_json_strings(json, "possible_methods", table->group->alike);
    ets_json_integer(json, "runs", (int64_t)table->runs.count);
    put_left_out(json, table);
    ets_json_string(json, "unit", ets_unit_name(table->group->unit));
    ets_json_bool(json, "unit_assumed", table->group->unit_assumed);
    put_total(json, table);
    ets_json_number(json, "delegated_share", table->delegated_share);
    ets_json_begin_array(json, "rows");
    for (size_t i = 0; i < table->rows.count; i++) {
        put_row(json, &table->rows.items[i]);
    }
    ets_json_end_array(json);
    ets_json_strings(json, "findings", table->findings);
    ets_json_end_object(json);
}

void ets_view_report_json(ets_writer *out, const ets_report_data *report) {
    ets_json json = {.out = out};
    ets_json_begin_document(&json, report->warnings);
    ets_json_begin_object(&json, "dropped");
    ets_json_integer(&json, "spans", (int64_t)report->analysis->dropped.spans);
    ets_json_integer(&json, "values", (int64_t)report->analysis->dropped.values);
    ets_json_integer(&json, "logs", (int64_t)report->analysis->dropped.logs);
    ets_json_end_object(&json);
    ets_json_begin_array(&json, "groups");
    for (size_t i = 0; i < report->tables.count; i++) {
        put_table(&json, &report->tables.items[i]);
    }
    ets_json_end_array(&json);
    ets_json_end_object(&json);
}
