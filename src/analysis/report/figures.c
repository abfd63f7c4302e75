#include "analysis/report/figures.h"

#include <math.h>

/* A call must take this many steps of its clock to give a rate. One of 1 us may have taken nearly 2. */
static const double fewest_ticks_for_a_rate = 5;

static double share_of(double part, double whole) {
    return whole > 0 ? part / whole : NAN;
}

static void share_out(ets_report_table *table) {
    const ets_time_table *times = table->times;
    double delegated = 0, mean_delegated = 0;
    bool has_calls = false;
    for (size_t i = 0; i < times->rows.count; i++) {
        const ets_site_time *part = &times->rows.items[i];
        const ets_site *site = part->site;
        ets_row_kind kind = ets_site_kind(site);
        double share = site->counted && times->typical > 0 ? part->typical / times->typical : 0;
        table->kind_shares[kind] += share;
        table->inserted_share += site->label.attribution == ETS_ATTRIBUTION_INSERTED ? share : 0;
        table->delegate_calls += site->role == ETS_ROLE_DELEGATE_CALL;
        has_calls |= site->role == ETS_ROLE_DELEGATE_CALL || site->role == ETS_ROLE_OPERATOR_CALL;
        if (site->counted && (kind == ETS_ROW_DELEGATED || kind == ETS_ROW_DELEGATE_OVERHEAD)) {
            delegated += part->typical;
            mean_delegated += part->mean;
        }
    }
    table->delegated_share = has_calls ? share_of(delegated, times->typical) : NAN;
    table->mean_delegated_share = has_calls ? share_of(mean_delegated, times->total.mean) : NAN;
}

static ets_peak peak_from(double given, const ets_track *track, const char *attribute) {
    double measured = ets_track_number(track, attribute);
    return given > 0 ? (ets_peak){given, ETS_PEAK_GIVEN}
                     : (ets_peak){measured, measured > 0 ? ETS_PEAK_MEASURED : ETS_PEAK_UNKNOWN};
}

static void describe_workload(ets_arena *arena, const ets_report_data *report, ets_report_table *table) {
    const ets_time_table *times = table->times;
    const ets_track *track = ets_table_track(report->analysis, times);
    ets_workload *workload = &table->workload;
    *workload = (ets_workload){.total = times->typical,
                               .unit = table->group->unit,
                               .method = &table->group->method,
                               .threads = times->kind.threads,
                               .processor = ets_track_attribute(track, "processor"),
                               .is_firmware = track->is_firmware};
    ETS_RESERVE(arena, workload->costs, times->rows.count);
    for (size_t i = 0; i < times->rows.count; i++) {
        const ets_site_time *part = &times->rows.items[i];
        const ets_event *span = part->site->event;
        ETS_PUSH(arena, workload->costs,
                 (ets_cost){part->site, span->chain, span->chain == -1 ? -1 : span->instruction,
                            part->typical, part->calls, part->flops, part->bytes});
    }
    if (workload->unit == ETS_UNIT_NS && table->group->phase == ETS_PHASE_EXECUTE) {
        ets_peaks known = {
            peak_from(report->options.peak_gflops, track, "peak_gflops"),
            peak_from(report->options.peak_gbytes_per_second, track, "peak_gbytes_per_second")};
        workload->peaks = ets_complete_peaks(known, workload->costs);
    }
}

void ets_figure_table(ets_arena *arena, const ets_report_data *report, ets_report_table *table) {
    const ets_time_table *times = table->times;
    share_out(table);
    describe_workload(arena, report, table);
    bool has_rate = times->tokens > 0 && table->group->unit == ETS_UNIT_NS;
    table->tokens_per_second = has_rate ? share_of(times->tokens * 1e9, times->typical) : NAN;
    table->mean_tokens_per_second = has_rate ? share_of(times->tokens * 1e9, times->total.mean) : NAN;
    table->first_token_time = NAN;
}

typedef struct row_figurer {
    ets_arena *scratch;
    const ets_report_table *table;
    double tick_length;
    ets_keys counting_ops;        /* Those of which some call has FLOPs. */
    ets_keys units;               /* A backend and a unit. */
    ETS_LIST(double) unit_totals; /* Numbered as those. */
} row_figurer;

static double *total_in_unit(row_figurer *figurer, const ets_site *site) {
    const char *key =
        ets_format(figurer->scratch, "%d %s", site->unit, site->label.backend ? site->label.backend : "");
    uint32_t index = ets_keys_add_text(figurer->scratch, &figurer->units, key);
    if (index == figurer->unit_totals.count) {
        ETS_PUSH(figurer->scratch, figurer->unit_totals, 0);
    }
    return &figurer->unit_totals.items[index];
}

static void survey_parts(row_figurer *figurer) {
    const ets_time_table *times = figurer->table->times;
    for (size_t i = 0; i < times->rows.count; i++) {
        const ets_site_time *part = &times->rows.items[i];
        if (part->flops > 0 && part->site->op) {
            ets_keys_add_text(figurer->scratch, &figurer->counting_ops, part->site->op);
        }
        if (ets_site_is_in_own_unit(part->site)) {
            *total_in_unit(figurer, part->site) += part->typical;
        }
    }
}

/* Most operators have no FLOPs by definition. This is one that has, but whose count is not known. */
static bool lacks_flops(const row_figurer *figurer, const ets_site_time *part) {
    return part->flops == 0 &&
           (part->label.flops_formula || part->site->label.flops_formula ||
            (part->site->op && ets_keys_find_text(&figurer->counting_ops, part->site->op) != ETS_NONE));
}

static bool gives_rate(const row_figurer *figurer, const ets_site_time *part) {
    double tick = fmax(part->site->reading.resolution, figurer->tick_length);
    return part->site->unit == ETS_UNIT_NS && part->typical >= fewest_ticks_for_a_rate * tick * part->calls;
}

/* Work, and the time of the sites that did it. */
typedef struct timed_work {
    double work, time;
} timed_work;

static void add_work(timed_work *sum, double work, double time) {
    sum->work += work;
    sum->time += work > 0 ? time : 0;
}

/* A rate is of the sites that do such work, and is given if they take most of the row's time. */
static double rate_of(timed_work sum, const ets_row *row) {
    return sum.time > 0 && sum.time > row->typical / 2 ? sum.work / sum.time : 0;
}

static void count_work(const row_figurer *figurer, ets_row *row) {
    const ets_peaks *peaks = &figurer->table->workload.peaks;
    timed_work flops = {0}, mean_flops = {0}, bytes = {0};
    bool has_all_flops = true, has_all_bytes = true;
    row->label.flops = row->label.bytes = 0;
    row->roofline.wasted = NAN;
    for (size_t i = 0; i < row->parts.count; i++) {
        const ets_site_time *part = &figurer->table->times->rows.items[row->parts.items[i]];
        row->label.flops += part->flops;
        row->label.bytes += part->bytes;
        has_all_flops &= !lacks_flops(figurer, part);
        has_all_bytes &= part->bytes > 0 || part->site->wraps;
        if (gives_rate(figurer, part)) {
            add_work(&flops, part->flops, part->typical);
            add_work(&mean_flops, part->flops, part->mean);
            add_work(&bytes, part->bytes, part->typical);
            double wasted = ets_place_on_roofline(peaks, part->typical, part->flops, part->bytes).wasted;
            row->roofline.wasted =
                isnan(wasted) ? row->roofline.wasted : fmax(row->roofline.wasted, 0) + wasted;
        }
    }
    row->flop_rate = rate_of(flops, row);
    row->mean_flop_rate = row->flop_rate > 0 ? mean_flops.work / mean_flops.time : 0;
    row->byte_rate = rate_of(bytes, row);
    if (row->flop_rate > 0 || row->byte_rate > 0) {
        row->roofline.bound = ets_place_on_roofline(peaks, row->typical, flops.work, bytes.work).bound;
    }
    /* A part of the amount would pass for all of it. */
    row->label.flops = has_all_flops ? row->label.flops : 0;
    row->label.bytes = has_all_bytes ? row->label.bytes : 0;
}

static void sum_times(row_figurer *figurer, ets_row *row) {
    const ets_time_table *times = figurer->table->times;
    const ets_site *slowest = times->rows.items[row->parts.items[0]].site;
    double kind_times[ETS_ROW_COUNTER + 1] = {0};
    row->kind = ets_site_kind(slowest);
    row->growth = times->late_position > times->early_position ? 0 : NAN;
    for (size_t i = 0; i < row->parts.count; i++) {
        const ets_site_time *part = &times->rows.items[row->parts.items[i]];
        ets_row_kind kind = ets_site_kind(part->site);
        kind_times[kind] += part->typical;
        row->kind = kind_times[kind] > kind_times[row->kind] ? kind : row->kind;
        row->calls += part->calls;
        row->typical += part->typical;
        row->growth += part->growth;
    }
    /* Each site's calls were a whole number over all the runs, and the sum should be as exact. */
    row->calls = round(row->calls * (double)times->runs.count) / (double)times->runs.count;
    row->share = ets_row_is_counted(row) ? share_of(row->self.mean, times->total.mean) : NAN;
    row->typical_share = ets_row_is_counted(row) ? share_of(row->typical, times->typical) : NAN;
    row->share_in_unit =
        row->section == ETS_SECTION_OWN_UNIT ? share_of(row->typical, *total_in_unit(figurer, slowest)) : NAN;
    row->spread = share_of(row->self.stddev, row->self.mean);
}

static void add_to_selection(ets_report_table *table, const ets_row *row) {
    table->selected_time += ets_row_is_counted(row) ? row->typical : 0;
    if (row->section != ETS_SECTION_OWN_UNIT) {
        return;
    }
    ets_selection *own = &table->selected_in_own_unit;
    const ets_site *site = table->times->rows.items[row->parts.items[0]].site;
    own->example = own->example ? own->example : site;
    if (site->unit == own->example->unit && ets_same_text(site->label.backend, own->example->label.backend)) {
        own->amount += row->typical;
        own->share += row->share_in_unit;
    }
}

void ets_figure_rows(ets_arena *arena, const ets_analysis *analysis, const ets_row_sums *sums,
                     ets_report_table *table) {
    row_figurer figurer = {ets_arena_open_child(arena), table, ets_table_tick_length(analysis, table->times)};
    survey_parts(&figurer);
    double *scratch = ETS_NEW(figurer.scratch, double, sums->sample_count);
    for (size_t i = 0; i < table->rows.count; i++) {
        ets_row *row = &table->rows.items[i];
        row->series = (ets_series){sums->samples + i * sums->sample_count, sums->stride};
        row->self = ets_summarise_sum(sums, i, scratch, &row->p99);
        sum_times(&figurer, row);
        count_work(&figurer, row);
        add_to_selection(table, row);
    }
    ets_arena_close(figurer.scratch);
}

/* A prompt may take several runs, of several sizes. A new one begins wherever the run before was not a part
 * of it. So the time to the first token is all the time in prefill over the number of prompts. */
typedef struct prompt_tally {
    double time, prompts;
} prompt_tally;

static bool continues_prompt(const ets_time_tables *tables, uint32_t run) {
    uint32_t before = run > 0 ? tables->table_of_run[run - 1] : ETS_NONE;
    return before != ETS_NONE && tables->list.items[before].kind.stage == ETS_PREFILL &&
           ets_block_of_run(tables->analysis, run)->position > 0;
}

void ets_figure_first_token(ets_arena *arena, ets_report_data *report) {
    ets_keys setups = {0};
    ETS_LIST(prompt_tally) tallies = {0};
    uint32_t *setup_of = ets_new_indices(arena, report->tables.count);
    for (size_t i = 0; i < report->tables.count; i++) {
        const ets_time_table *times = report->tables.items[i].times;
        if (times->kind.stage != ETS_PREFILL) {
            continue;
        }
        uint64_t key[] = {times->kind.group->fingerprint, times->kind.threads, times->kind.group->unit};
        setup_of[i] = ets_keys_add(arena, &setups, key, sizeof key);
        if (setup_of[i] == tallies.count) {
            ETS_PUSH(arena, tallies, (prompt_tally){0});
        }
        tallies.items[setup_of[i]].time += times->typical * (double)times->runs.count;
        for (size_t j = 0; j < times->runs.count; j++) {
            tallies.items[setup_of[i]].prompts += !continues_prompt(report->times, times->runs.items[j]);
        }
    }
    for (size_t i = 0; i < report->tables.count; i++) {
        if (setup_of[i] != ETS_NONE) {
            const prompt_tally *tally = &tallies.items[setup_of[i]];
            report->tables.items[i].first_token_time = share_of(tally->time, tally->prompts);
        }
    }
}
