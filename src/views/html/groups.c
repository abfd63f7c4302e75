/* Each kind of run's figures, advice and latency. */
#include "base/units.h"
#include "views/html/parts.h"
#include "views/labels/label.h"

static void put_advice(ets_page_writer *writer, const ets_advice_list *advice) {
    ets_json *json = &writer->json;
    ets_json_begin_array(json, "advice");
    for (size_t i = 0; i < ETS_MIN(advice->pieces.count, (size_t)ETS_PAGE_NOTES); i++) {
        const ets_advice *piece = &advice->pieces.items[i];
        ets_json_begin_object(json, NULL);
        ets_page_text(json, "rule", piece->rule);
        ets_page_prose(json, "cause", piece->cause);
        ets_page_prose(json, "change", piece->change);
        ets_page_prose(json, "code", piece->code);
        ets_page_prose(json, "results", piece->results);
        ets_page_number(json, "time", piece->time);
        ets_page_number(json, "gain", piece->gain);
        ets_json_integer(json, "label", ets_page_label(writer, &piece->label));
        ets_json_begin_array(json, "sites");
        for (size_t j = 0; j < ETS_MIN(piece->sites.count, (size_t)ETS_PAGE_PLACES); j++) {
            ets_json_integer(json, NULL, piece->sites.items[j] - writer->page->profile.analysis->sites.items);
        }
        ets_json_end_array(json);
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
}

static void put_stage(ets_json *json, const ets_report_table *table, const ets_digest_group *group) {
    const ets_time_table *times = table->times;
    ets_page_text(json, "stage", ets_stage_name(times->kind.stage));
    ets_json_bool(json, "stage_inferred", times->kind.is_stage_inferred);
    ets_page_number(json, "tokens", times->tokens);
    ets_page_number(json, "tokens_per_second", table->tokens_per_second);
    ets_page_number(json, "first_token_time", table->first_token_time);
    ets_json_begin_array(json, "by_position");
    for (size_t i = 0; i < group->by_position.count; i++) {
        const ets_position_point *point = &group->by_position.items[i];
        ets_json_begin_object(json, NULL);
        ets_page_number(json, "position", point->position);
        ets_page_number(json, "min", point->total.min);
        ets_page_number(json, "p50", point->total.p50);
        ets_page_number(json, "max", point->total.max);
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
}

static void put_peaks(ets_json *json, const ets_peaks *peaks) {
    ets_json_begin_object(json, "peaks");
    ets_page_number(json, "compute", peaks->compute.rate);
    ets_page_number(json, "memory", peaks->memory.rate);
    ets_json_bool(json, "are_real", ets_peak_is_real(&peaks->compute) && ets_peak_is_real(&peaks->memory));
    ets_page_prose(json, "description", ets_describe_peaks(json->out->arena, peaks));
    ets_json_end_object(json);
}

static void put_latency(ets_json *json, const ets_digest_group *group) {
    ets_json_begin_array(json, "latency");
    for (size_t i = 0; i < group->latency.count; i++) {
        const ets_latency_point *point = &group->latency.items[i];
        ets_json_begin_object(json, NULL);
        ets_json_integer(json, "first", point->first);
        ets_json_integer(json, "last", point->last);
        ets_json_integer(json, "worst", point->worst);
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
    ets_json_integer(json, "skipped", (int64_t)table->times->skipped_runs);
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
    ets_page_sentences(json, "findings", table->findings);
}

void ets_page_groups(ets_page_writer *writer) {
    ets_json *json = &writer->json;
    const ets_page *page = writer->page;
    ets_json_begin_array(json, "groups");
    for (size_t i = 0; i < page->digest.groups.count; i++) {
        const ets_digest_group *group = &page->digest.groups.items[i];
        const ets_report_table *table =
            &page->profile.reports[ETS_PAGE_BY_INSTRUCTION].tables.items[group->table];
        ets_json_begin_object(json, NULL);
        ets_json_string(json, "phase", ets_phase_name(table->group->phase));
        ets_page_text(json, "title", table->title);
        ets_page_text(json, "method", table->group->method.name);
        ets_json_bool(json, "has_program", table->group->method.plan != NULL);
        ets_json_bool(json, "has_etrecord", table->group->method.etrecord != NULL);
        ets_json_string(json, "unit", ets_unit_name(table->group->unit));
        ets_json_bool(json, "unit_assumed", table->group->unit_assumed);
        put_figures(json, table);
        put_advice(writer, &table->advice);
        put_stage(json, table, group);
        put_peaks(json, &table->workload.peaks);
        put_latency(json, group);
        ets_page_places(writer, &page->profile, group->table);
        ets_page_changes(writer, group->table);
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
}
