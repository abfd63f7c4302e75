/* Each method's figures, tables, module tree and latency. */
#include "analysis/labels/describe.h"
#include "base/units.h"
#include "views/html/parts.h"
#include "views/report/report_fields.h"

static void put_row(ets_json *json, const ets_row *row) {
    ets_json_begin_object(json, NULL);
    ets_page_text(json, "name", row->name && *row->name ? row->name : "(unnamed)");
    ets_json_string(json, "kind", ets_row_kind_name(row->kind));
    ets_json_string(json, "unit", ets_unit_name(row->unit));
    ets_page_number(json, "calls", row->calls);
    ets_page_number(json, "self", row->typical);
    ets_page_number(json, "p50", row->self.p50);
    ets_page_number(json, "min", row->self.min);
    ets_page_number(json, "share", row->typical_share);
    if (row->instruction >= 0) {
        ets_json_integer(json, "instruction", row->instruction);
    }
    if (row->flop_rate > 0) {
        ets_page_number(json, "flop_rate", row->flop_rate);
    }
    if (row->estimated) {
        ets_json_bool(json, "estimated", true);
    }
    ets_json_string(json, "attribution", ets_attribution_name(row->label.attribution));
    ets_page_text(json, "backend", row->label.backend);
    ets_page_text(json, "shapes", ets_describe_shapes(json->out->arena, &row->label));
    ets_page_text(json, "detail", row->detail);
    ets_page_label(json, &row->label);
    ets_json_end_object(json);
}

static void put_rows(ets_json *json, const char *key, const ets_report_table *table) {
    ets_json_begin_object(json, key);
    ets_json_integer(json, "hidden_rows", (int64_t)table->hidden_rows);
    ets_json_begin_array(json, "rows");
    for (size_t i = 0; i < table->rows.count; i++) {
        put_row(json, &table->rows.items[i]);
    }
    ets_json_end_array(json);
    ets_json_end_object(json);
}

static void put_tree(ets_json *json, const char *key, const ets_report_table *table) {
    ets_json_begin_array(json, key);
    for (size_t i = 0; i < table->tree.count; i++) {
        const ets_branch *branch = &table->tree.items[i];
        ets_json_begin_object(json, NULL);
        ets_page_text(json, "name", branch->name);
        ets_page_text(json, "path", branch->path);
        ets_page_text(json, "class", branch->class_name ? ets_after_last(branch->class_name, '.') : NULL);
        ets_json_integer(json, "depth", branch->depth);
        if (branch->instances > 1) {
            ets_json_integer(json, "instances", branch->instances);
        }
        ets_page_number(json, "total", branch->total);
        ets_page_number(json, "self", branch->self);
        ets_page_number(json, "share", branch->share);
        if (branch->flop_rate > 0) {
            ets_page_number(json, "flop_rate", branch->flop_rate);
        }
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
}

static void put_latency(ets_json *json, const ets_digest_group *group) {
    ets_json_begin_array(json, "latency");
    for (size_t i = 0; i < group->latency.count; i++) {
        const ets_latency_point *point = &group->latency.items[i];
        ets_json_begin_object(json, NULL);
        ets_json_integer(json, "first", point->first);
        ets_json_integer(json, "last", point->last);
        ets_json_integer(json, "count", (int64_t)point->count);
        ets_page_number(json, "min", point->total.min);
        ets_page_number(json, "p50", point->total.p50);
        ets_page_number(json, "max", point->total.max);
        ets_json_string(json, "state", ets_run_state_name(point->state));
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
}

static void put_figures(ets_json *json, const ets_report_table *table) {
    ets_json_integer(json, "runs", (int64_t)table->times->runs.count);
    ets_json_begin_object(json, "left_out");
    for (ets_run_state state = ETS_STATE_WARMUP; state < ETS_STATE_COUNT; state++) {
        ets_json_integer(json, ets_run_state_name(state), (int64_t)table->times->left_out[state]);
    }
    ets_json_end_object(json);
    ets_json_begin_object(json, "total");
    ets_page_number(json, "typical", table->times->typical);
    ets_page_number(json, "mean", table->times->total.mean);
    ets_page_number(json, "p50", table->times->total.p50);
    ets_page_number(json, "p90", table->times->total.p90);
    ets_page_number(json, "min", table->times->total.min);
    ets_page_number(json, "stddev", table->times->total.stddev);
    ets_json_end_object(json);
    ets_json_begin_object(json, "shares");
    for (ets_row_kind kind = 0; kind < ETS_COUNT(table->kind_shares); kind++) {
        ets_page_number(json, ets_row_kind_name(kind), table->kind_shares[kind]);
    }
    ets_json_end_object(json);
    ets_json_number(json, "delegated_share", table->delegated_share);
    ets_json_integer(json, "delegate_calls", (int64_t)table->delegate_calls);
    ets_page_texts(json, "findings", ets_all_findings(json->out->arena, table), ETS_PAGE_NOTES);
}

void ets_page_groups(ets_json *json, const ets_page *page) {
    ets_json_begin_array(json, "groups");
    for (size_t i = 0; i < page->digest.groups.count; i++) {
        const ets_digest_group *group = &page->digest.groups.items[i];
        const ets_report_table *by_op = &page->reports[ETS_PAGE_BY_OP].tables.items[group->table];
        ets_json_begin_object(json, NULL);
        ets_json_string(json, "phase", ets_phase_name(by_op->group->phase));
        ets_page_text(json, "title", by_op->title);
        ets_page_text(json, "method", by_op->group->method.name);
        ets_json_string(json, "unit", ets_unit_name(by_op->group->unit));
        ets_json_bool(json, "unit_assumed", by_op->group->unit_assumed);
        put_figures(json, by_op);
        put_latency(json, group);
        const ets_report_table *modules = &page->reports[ETS_PAGE_BY_MODULE].tables.items[group->table];
        const ets_report_table *folded = &page->reports[ETS_PAGE_BY_FOLDED_MODULE].tables.items[group->table];
        put_tree(json, "tree", modules);
        if (folded->tree.count < modules->tree.count) {
            put_tree(json, "folded_tree", folded);
        }
        ets_json_begin_object(json, "tables");
        put_rows(json, "op", by_op);
        if (by_op->group->phase == ETS_PHASE_EXECUTE) {
            put_rows(json, "instruction", &page->reports[ETS_PAGE_BY_INSTRUCTION].tables.items[group->table]);
        }
        if (by_op->group->phase == ETS_PHASE_EXECUTE && by_op->group->method.record) {
            put_rows(json, "source", &page->reports[ETS_PAGE_BY_SOURCE].tables.items[group->table]);
        }
        ets_json_end_object(json);
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
}
