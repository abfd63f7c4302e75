/* A report as JSON and CSV, and the fields that those and the text are written from. */
#include "analysis/labels/describe.h"
#include "views/advice/advice.h"
#include "views/labels/app_labels.h"
#include "views/report/report.h"
#include "views/report/report_fields.h"

static const char *time_for_people(ets_arena *arena, const ets_row *row) {
    return ets_format(arena, "%s%s", row->estimated ? "~" : "",
                      ets_format_amount(arena, row->typical, row->unit));
}

static const char *spread_for_people(ets_arena *arena, const ets_report_line *line) {
    bool is_known = line->table->times->runs.count > 1 && !isnan(line->row->spread);
    return is_known ? ets_format(arena, "%.0f%%", line->row->spread * 100) : NULL;
}

static const char *where_it_runs(const ets_row *row) {
    bool is_delegated = row->kind == ETS_ROW_DELEGATE_OVERHEAD || row->kind == ETS_ROW_DELEGATED;
    return row->label.backend ? row->label.backend : is_delegated ? "delegate" : ets_row_kind_name(row->kind);
}

static const char *module_for_people(ets_arena *arena, const ets_label *label) {
    return label->attribution == ETS_ATTRIBUTION_INSERTED ? "(added by the backend)"
                                                          : ets_describe_modules(arena, label);
}

/* The first of a whole partition's lines would pass for the row's own. */
static const ets_label *label_if_narrow(const ets_label *label) {
    return label->attribution > ETS_ATTRIBUTION_INSERTED || label->sources.count == 1 ? label : NULL;
}

static const ets_label *label_if_work(const ets_row *row) {
    return row->kind == ETS_ROW_KERNEL || row->kind == ETS_ROW_DELEGATED ? &row->label : NULL;
}

#define ROW line->row
#define AMOUNT(value) ets_amount_of(value, ROW->unit)
/* clang-format off */
#define ROW_FIELDS(FIELD) \
    FIELD(phase, text, ETS_IN_CSV, ets_phase_name(line->table->group->phase), "load or execute.") \
    FIELD(method, text, ETS_IN_CSV, line->table->group->method.name, "The method that ran.") \
    FIELD(runs, integer, ETS_IN_CSV, (int64_t)line->table->times->runs.count, "The runs in the statistics.") \
    FIELD(name, text, ETS_IN_ALL, ROW->name, "What the row stands for under the grouping.") \
    FIELD(kind, text, ETS_IN_ALL, ets_row_kind_name(ROW->kind), \
          "kernel, delegated, delegate_overhead, framework or counter.") \
    FIELD(calls, number, ETS_IN_ALL, ROW->calls, "Its spans in one run, on average.") \
    FIELD(self, amount, ETS_IN_ALL, AMOUNT(ROW->self.mean), "The mean of its self time in a run, in its unit.") \
    FIELD(p50, amount, ETS_IN_ALL, AMOUNT(ROW->self.p50), "The median of that time.") \
    FIELD(p90, amount, ETS_IN_ALL, AMOUNT(ROW->self.p90), "Its 90th percentile.") \
    FIELD(min, amount, ETS_IN_ALL, AMOUNT(ROW->self.min), "Its least.") \
    FIELD(max, amount, ETS_IN_ALL, AMOUNT(ROW->self.max), "Its greatest.") \
    FIELD(stddev, amount, ETS_IN_ALL, AMOUNT(ROW->self.stddev), "Its standard deviation across runs.") \
    FIELD(unit, text, ETS_IN_ALL, ets_unit_name(ROW->unit), "ns, cycles, ticks, bytes or count.") \
    FIELD(share, share, ETS_IN_ALL, ROW->share, "Its mean over the run's, if it is part of the total.") \
    FIELD(estimated, flag, ETS_IN_ALL, ROW->estimated, "Whether the backend estimated it, and did not measure it.") \
    FIELD(chain, index, ETS_IN_ALL, ROW->chain, "The chain, if the row is of one instruction.") \
    FIELD(instruction, index, ETS_IN_ALL, ROW->instruction, "The instruction, if the row is of one.") \
    FIELD(backend, text, ETS_IN_ALL, ROW->label.backend, "The backend, if the row is of one.") \
    ETS_LABEL_FIELDS(FIELD, ETS_IN_ALL, &ROW->label) \
    FIELD(shapes, shapes, ETS_IN_ALL, &ROW->label, "The shapes of its inputs, if all its calls agree.") \
    FIELD(flops, positive, ETS_IN_ALL, ROW->label.flops, "Its FLOPs in one run, if all its calls' are known.") \
    FIELD(gflops_per_second, positive, ETS_IN_ALL, ROW->mean_flop_rate, "Its rate of arithmetic, with stalls.") \
    FIELD(attribution, text, ETS_IN_ALL, ets_attribution_name(ROW->label.attribution), \
          "How sure its modules and lines are: exact, inferred, inserted, partition or none.") \
    FIELD(detail, text, ETS_IN_ALL, ROW->detail, \
          "A delegate's metadata, a line's text, a module's class, or why a run is left out.") \
    FIELD(typical, amount, ETS_IN_ALL, AMOUNT(ROW->typical), "Its self time in a run, with stalls left out.") \
    FIELD(typical_share, share, ETS_IN_ALL, ROW->typical_share, "That time over the run's typical time.") \
    FIELD(typical_gflops_per_second, positive, ETS_IN_ALL, ROW->flop_rate, "Its rate of arithmetic in that time.") \
    FIELD(share_in_unit, share, ETS_IN_ALL, ROW->share_in_unit, \
          "For work outside the total, its share of its backend's work in that unit.") \
    FIELD(p99, amount, ETS_IN_ALL, AMOUNT(ROW->p99), "The 99th percentile of its time, given 100 runs.") \
    FIELD(dtype, text, ETS_IN_ALL, ROW->label.dtype, "The type of its weights, or else of its first input.") \
    FIELD(bytes, positive, ETS_IN_ALL, ROW->label.bytes, "The least that it reads and writes in one run.") \
    FIELD(gbytes_per_second, positive, ETS_IN_ALL, ROW->byte_rate, "Its rate of moving those, in typical time.") \
    FIELD(bound, text, ETS_IN_ALL, ets_bound_name(ROW->roofline.bound), "What limits it: compute or memory.") \
    FIELD(wasted, amount, ETS_IN_ALL, AMOUNT(ROW->roofline.wasted), "Its time beyond what that limit allows.") \
    FIELD(growth, amount, ETS_IN_ALL, AMOUNT(ROW->growth), "In decoding, its added time for each token of position.") \
    FIELD(file, text, ETS_IN_ALL, ROW->file, "By file, the trace. By run too, if there are several.") \
    FIELD(title, text, ETS_IN_CSV, line->table->title, "What tells the row's table from the others.") \
    FIELD(stage, text, ETS_IN_CSV, ets_stage_name(line->table->times->kind.stage), "prefill or decode.") \
    FIELD(labels, app_labels, ETS_IN_ALL, ROW->app_labels, "By run or by file, the labels that the app set.") \
    FIELD(shown_share, share, ETS_IN_LAYOUTS, ets_row_is_counted(ROW) ? ROW->typical_share : ROW->share_in_unit, NULL) \
    FIELD(shown_time, text, ETS_IN_LAYOUTS, time_for_people(arena, ROW), NULL) \
    FIELD(shown_spread, text, ETS_IN_LAYOUTS, spread_for_people(arena, line), NULL) \
    FIELD(shown_place, text, ETS_IN_LAYOUTS, where_it_runs(ROW), NULL) \
    FIELD(shown_module, text, ETS_IN_LAYOUTS, module_for_people(arena, &ROW->label), NULL) \
    FIELD(shown_source, sources, ETS_IN_LAYOUTS, label_if_narrow(&ROW->label), NULL) \
    FIELD(shown_shapes, shapes, ETS_IN_LAYOUTS, label_if_work(ROW), NULL)

#define TIMES table->times
#define PEAKS table->workload.peaks
#define TABLE_FIELDS(FIELD) \
    FIELD(phase, text, ETS_IN_JSON, ets_phase_name(table->group->phase), "load or execute.") \
    FIELD(method, text, ETS_IN_JSON, table->group->method.name, "The method that ran.") \
    FIELD(possible_methods, texts, ETS_IN_JSON, table->group->alike, "Those that its runs match alike.") \
    FIELD(title, text, ETS_IN_JSON, table->title, "What tells it from the other groups.") \
    FIELD(runs, integer, ETS_IN_JSON, (int64_t)TIMES->runs.count, "The runs in the statistics.") \
    FIELD(unit, text, ETS_IN_JSON, ets_unit_name(table->group->unit), "Of its times.") \
    FIELD(unit_assumed, flag, ETS_IN_JSON, table->group->unit_assumed, "Whether nothing stated that unit.") \
    FIELD(delegated_share, share, ETS_IN_JSON, table->mean_delegated_share, "Of the mean time, inside delegates.") \
    FIELD(typical, number, ETS_IN_JSON, TIMES->runs.count ? TIMES->typical : NAN, "The sum of its rows' typical times.") \
    FIELD(typical_delegated_share, share, ETS_IN_JSON, table->delegated_share, "Of that time, inside delegates.") \
    FIELD(p99, number, ETS_IN_JSON, TIMES->p99, "The 99th percentile of a run's time, given 100 runs.") \
    FIELD(stalled_runs, integer, ETS_IN_JSON, (int64_t)TIMES->stalls.runs, "Those that lost a quarter of it to stalls.") \
    FIELD(threads, index, ETS_IN_JSON, TIMES->kind.threads ? (int64_t)TIMES->kind.threads : -1, "That it ran on.") \
    FIELD(processor, text, ETS_IN_JSON, table->workload.processor, "That it ran on.") \
    FIELD(stage, text, ETS_IN_JSON, ets_stage_name(TIMES->kind.stage), "prefill or decode.") \
    FIELD(stage_inferred, flag, ETS_IN_JSON, TIMES->kind.is_stage_inferred, "Whether no sizes were recorded to show it.") \
    FIELD(tokens, positive, ETS_IN_JSON, TIMES->tokens, "In one run.") \
    FIELD(tokens_per_second, number, ETS_IN_JSON, table->tokens_per_second, "In typical time.") \
    FIELD(mean_tokens_per_second, number, ETS_IN_JSON, table->mean_tokens_per_second, "With stalls.") \
    FIELD(time_to_first_token, number, ETS_IN_JSON, table->first_token_time, "The typical time of a whole prompt.") \
    FIELD(peak_gflops, positive, ETS_IN_JSON, PEAKS.compute.rate, "The machine's limit for arithmetic.") \
    FIELD(peak_gflops_origin, text, ETS_IN_JSON, ets_peak_origin_name(PEAKS.compute.origin), "How it is known.") \
    FIELD(peak_gbytes_per_second, positive, ETS_IN_JSON, PEAKS.memory.rate, "The machine's limit for memory.") \
    FIELD(peak_gbytes_origin, text, ETS_IN_JSON, ets_peak_origin_name(PEAKS.memory.origin), "How it is known.") \
    FIELD(files, integer, ETS_IN_JSON, (int64_t)table->file_count, "The traces that have its runs.") \
    FIELD(labels, app_labels, ETS_IN_JSON, &table->app_labels, "The app's labels that all those traces have.") \
    FIELD(program, text, ETS_IN_JSON, table->group->model.program ? table->group->model.program->file : NULL, "That it was matched to.") \
    FIELD(findings, texts, ETS_IN_JSON, ets_all_findings(arena, table), "Sentences on what stands out.")
/* clang-format on */

#define SKIPPED_FIELDS(FIELD)                                                  \
    FIELD(file, text, ETS_IN_JSON, skipped->file, "A file that was left out.") \
    FIELD(reason, text, ETS_IN_JSON, skipped->reason, "What is wrong with it.")

ETS_DEFINE_FIELDS(skipped_fields, ets_skipped_file, skipped, SKIPPED_FIELDS);
ETS_DEFINE_FIELDS(row_fields, ets_report_line, line, ROW_FIELDS);
ETS_DEFINE_FIELDS(table_fields, ets_report_table, table, TABLE_FIELDS);

const ets_fields *const ets_report_fields = &row_fields;

ets_texts ets_all_findings(ets_arena *arena, const ets_report_table *table) {
    ets_texts findings = {0};
    ETS_APPEND(arena, findings, table->findings);
    for (size_t i = 0; i < table->advice.pieces.count; i++) {
        ETS_PUSH(arena, findings,
                 ets_summarise_advice(arena, &table->advice, &table->advice.pieces.items[i]));
    }
    return findings;
}

static void put_total(ets_json *json, const ets_time_table *times) {
    ets_summary total = times->runs.count ? times->total : (ets_summary){NAN, NAN, NAN, NAN, NAN, NAN};
    ets_json_begin_object(json, "total");
    ets_json_number(json, "mean", total.mean);
    ets_json_number(json, "p50", total.p50);
    ets_json_number(json, "p90", total.p90);
    ets_json_number(json, "min", total.min);
    ets_json_number(json, "max", total.max);
    ets_json_number(json, "stddev", total.stddev);
    ets_json_end_object(json);
}

static void put_left_out(ets_json *json, const ets_time_table *times) {
    ets_json_begin_object(json, "left_out");
    ets_json_integer(json, "warmup", (int64_t)times->left_out[ETS_STATE_WARMUP]);
    ets_json_integer(json, "skipped", (int64_t)times->skipped_runs);
    for (ets_run_state state = ETS_STATE_CUT; state < ETS_STATE_COUNT; state++) {
        ets_json_integer(json, ets_run_state_name(state), (int64_t)times->left_out[state]);
    }
    ets_json_end_object(json);
}

/* An input that is not a tensor is null. */
static void put_sizes(ets_json *json, const char *key, const ets_run_sizes *sizes) {
    if (!sizes) {
        ets_json_null(json, key);
        return;
    }
    ets_json_begin_array(json, key);
    for (size_t i = 0; i < sizes->count; i++) {
        if (sizes->items[i].sizes) {
            ets_json_shape(json, NULL, &sizes->items[i]);
        } else {
            ets_json_null(json, NULL);
        }
    }
    ets_json_end_array(json);
}

static void put_table(ets_json *json, const ets_report_table *table) {
    const ets_run_kind *kind = &table->times->kind;
    ets_json_begin_object(json, NULL);
    ets_json_fields(json, &table_fields, table);
    put_sizes(json, "inputs", kind->largest);
    put_sizes(json, "smallest_inputs", kind->smallest == kind->largest ? NULL : kind->smallest);
    put_left_out(json, table->times);
    put_total(json, table->times);
    ets_json_begin_array(json, "rows");
    for (size_t i = 0; i < table->rows.count; i++) {
        ets_json_row(json, NULL, &row_fields, &(ets_report_line){table, &table->rows.items[i]});
    }
    ets_json_end_array(json);
    ets_json_begin_array(json, "advice");
    for (size_t i = 0; i < table->advice.pieces.count; i++) {
        ets_json_row(json, NULL, ets_advice_fields, &table->advice.pieces.items[i]);
    }
    ets_json_end_array(json);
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
    ets_json_begin_array(&json, "skipped_files");
    for (size_t i = 0; i < report->analysis->inputs->skipped.count; i++) {
        ets_json_row(&json, NULL, &skipped_fields, &report->analysis->inputs->skipped.items[i]);
    }
    ets_json_end_array(&json);
    ets_json_begin_array(&json, "groups");
    for (size_t i = 0; i < report->tables.count; i++) {
        put_table(&json, &report->tables.items[i]);
    }
    ets_json_end_array(&json);
    ets_json_end_object(&json);
}

void ets_view_report_csv(ets_writer *out, const ets_report_data *report) {
    ets_put_titles(out, &row_fields);
    for (size_t i = 0; i < report->tables.count; i++) {
        const ets_report_table *table = &report->tables.items[i];
        for (size_t j = 0; j < table->rows.count; j++) {
            ets_put_row(out, &row_fields, &(ets_report_line){table, &table->rows.items[j]});
        }
    }
}
