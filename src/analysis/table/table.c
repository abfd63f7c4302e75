/* Planning the tables: which runs count, which rows there are, and the work that each row does. */
#include "analysis/table/table.h"

#include <math.h>

#include "analysis/core/run_reader.h"
#include "analysis/labels/binding.h"

enum {
    /* Where work differs from run to run, as attention's does with the position, its mean is over this many.
     */
    BOUND_RUNS = 256,
    KEPT_SAMPLES = 512, /* Of a sum whose samples are too many to keep all. */
    MOST_LANES = 7,     /* Odd, since a model's rows often repeat in twos and fours. */
};

static uint32_t first_run(const ets_time_table *table) {
    return table->runs.count ? table->runs.items[0] : table->kind.runs.items[0];
}

const ets_track *ets_table_track(const ets_analysis *analysis, const ets_time_table *table) {
    return ets_track_of_run(analysis, first_run(table));
}

double ets_table_tick_length(const ets_analysis *analysis, const ets_time_table *table) {
    return analysis->tick_lengths[ets_run_at(analysis, first_run(table))->track];
}

static void mark_skipped(const ets_analysis *analysis, const ets_group *group, uint32_t skip,
                         bool *is_skipped) {
    uint32_t track = ETS_NONE, seen = 0;
    for (size_t i = 0; group->phase == ETS_PHASE_EXECUTE && i < group->runs.count; i++) {
        const ets_run *run = ets_run_at(analysis, group->runs.items[i]);
        seen = run->track == track ? seen : 0;
        track = run->track;
        is_skipped[group->runs.items[i]] = run->state == ETS_STATE_COMPLETE && seen++ < skip;
    }
}

static void choose_runs(ets_arena *arena, const ets_analysis *analysis, const bool *is_skipped,
                        ets_time_table *table) {
    ETS_RESERVE(arena, table->runs, table->kind.runs.count);
    for (size_t i = 0; i < table->kind.runs.count; i++) {
        uint32_t run = table->kind.runs.items[i];
        if (ets_run_at(analysis, run)->state != ETS_STATE_COMPLETE) {
            table->left_out[ets_run_at(analysis, run)->state]++;
        } else if (is_skipped[run]) {
            table->skipped_runs++;
        } else {
            ETS_PUSH(arena, table->runs, run);
        }
    }
}

/* A site with no label may do anything, but the framework's work and a call's overhead do not depend on
 * sizes. */
static bool has_fixed_work(const ets_site *site) {
    ets_row_kind kind = ets_site_kind(site);
    return kind == ETS_ROW_FRAMEWORK || site->wraps ||
           (!ets_label_work_varies(&site->label) && (site->label.flops > 0 || site->label.bytes > 0));
}

/* Runs of one pattern have the same sites, so only the first of each is read. */
static void find_rows(ets_arena *arena, ets_run_reader *reader, ets_time_table *table) {
    const ets_analysis *analysis = reader->analysis;
    ets_arena *scratch = ets_arena_open_child(arena);
    ets_keys patterns = {0};
    ets_indices firsts = {0}, counts = {0};
    for (size_t i = 0; i < table->runs.count; i++) {
        const uint32_t *pattern = &ets_run_at(analysis, table->runs.items[i])->pattern;
        uint32_t index = ets_keys_add(scratch, &patterns, pattern, sizeof *pattern);
        if (index == firsts.count) {
            ETS_PUSH(scratch, firsts, table->runs.items[i]);
            ETS_PUSH(scratch, counts, 0);
        }
        counts.items[index]++;
    }
    table->row_of_site = ets_new_indices(arena, table->kind.group->sites.count);
    ETS_RESERVE(arena, table->rows,
                ETS_MIN(table->kind.group->sites.count, (size_t)ETS_ROWS_OF_A_SMALL_TABLE));
    for (size_t i = 0; i < firsts.count; i++) {
        ets_run_events run = ets_read_run(reader, firsts.items[i], NULL);
        for (const ets_span_time *span = run.spans; span < run.spans + run.count; span++) {
            if (span->site == ETS_NONE) {
                continue;
            }
            const ets_site *site = &analysis->sites.items[span->site];
            uint32_t *row = &table->row_of_site[site->index_in_group];
            if (*row == ETS_NONE) {
                *row = (uint32_t)table->rows.count;
                ETS_PUSH(arena, table->rows,
                         (ets_site_time){site, site->label, .has_fixed_work = has_fixed_work(site)});
            }
            table->rows.items[*row].calls += counts.items[i];
        }
    }
    for (size_t i = 0; i < table->rows.count; i++) {
        table->rows.items[i].calls /= (double)table->runs.count;
    }
    ets_arena_close(scratch);
}

static ets_binding bind_run(ets_arena *arena, const ets_analysis *analysis, const ets_binder *binder,
                            const ets_run_kind *kind, uint32_t run) {
    const ets_block *block = ets_block_of_run(analysis, run);
    const ets_run_sizes *sizes = ets_block_sizes(analysis->trace, block);
    return sizes ? ets_bind(arena, binder, sizes->items, sizes->count, block->position)
                 : ets_bind_tokens(arena, binder, ets_run_tokens(analysis, kind, run), block->position);
}

/* The middle run of each equal stretch, whose mean is that of them all if the work grows steadily. */
static uint32_t middle_run(const ets_time_table *table, size_t stretch, size_t stretches) {
    return table->runs.items[(2 * stretch + 1) * table->runs.count / (2 * stretches)];
}

static bool is_known_alike(const ets_label *label, const ets_binding *a, const ets_binding *b) {
    double flops = ets_label_flops(label, a), bytes = ets_label_bytes(label, a);
    return (flops > 0 || !label->flops_formula) && (bytes > 0 || !label->bytes_formula) &&
           flops == ets_label_flops(label, b) && bytes == ets_label_bytes(label, b);
}

/* A row shows the shapes of a run in the middle, and its FLOPs and bytes are means. */
static void bind_rows(ets_arena *arena, const ets_analysis *analysis, ets_time_table *table) {
    const ets_binder *binder = ets_open_binder(arena, &table->kind.group->method);
    size_t count = ETS_MIN(table->runs.count, (size_t)BOUND_RUNS);
    ets_binding *bindings = ETS_NEW(arena, ets_binding, count);
    for (size_t i = 0; i < count; i++) {
        bindings[i] = bind_run(arena, analysis, binder, &table->kind, middle_run(table, i, count));
    }
    for (size_t i = 0; i < table->rows.count; i++) {
        ets_site_time *row = &table->rows.items[i];
        const ets_label *label = &row->site->label;
        row->label = ets_bind_label(arena, label, &bindings[count / 2]);
        if (!ets_label_work_varies(label)) {
            continue;
        }
        double flops = 0, bytes = 0;
        row->has_fixed_work = is_known_alike(label, &bindings[0], &bindings[count - 1]) &&
                              is_known_alike(label, &bindings[0], &bindings[count / 3]);
        for (size_t run = 0; run < count; run++) {
            flops += ets_label_flops(label, &bindings[run]);
            bytes += ets_label_bytes(label, &bindings[run]);
        }
        row->label.flops = flops / (double)count;
        row->label.bytes = bytes / (double)count;
    }
}

static void count_work(ets_arena *arena, const ets_analysis *analysis, ets_time_table *table) {
    for (size_t i = 0; table->kind.stage != ETS_NO_STAGE && i < table->runs.count; i++) {
        table->tokens += (double)ets_run_tokens(analysis, &table->kind, table->runs.items[i]);
    }
    table->tokens /= (double)ETS_MAX(table->runs.count, 1);
    if (table->rows.count && (table->kind.largest || table->tokens > 0)) {
        bind_rows(arena, analysis, table);
    }
    for (size_t i = 0; i < table->rows.count; i++) {
        ets_site_time *row = &table->rows.items[i];
        row->flops = row->label.flops * row->calls;
        row->bytes = row->label.bytes * row->calls;
    }
}

static int compare_kinds(const void *a, const void *b) {
    const ets_run_kind *first = a;
    const ets_run_kind *second = b;
    int order = ETS_COMPARE(first->group->phase, second->group->phase);
    return order ? order : ETS_COMPARE(first->runs.items[0], second->runs.items[0]);
}

ets_time_tables *ets_plan_tables(ets_arena *arena, const ets_analysis *analysis, const char *method,
                                 uint32_t skip) {
    ets_arena *scratch = ets_arena_open_child(arena);
    bool *is_skipped = ETS_NEW(scratch, bool, analysis->runs.count);
    ets_run_kinds kinds = {0};
    for (size_t i = 0; i < analysis->groups.count; i++) {
        const ets_group *group = &analysis->groups.items[i];
        if (!method || ets_same_text(method, group->method.name)) {
            ets_find_run_kinds(arena, analysis, group, &kinds);
            mark_skipped(analysis, group, skip, is_skipped);
        }
    }
    ETS_SORT(kinds, compare_kinds);

    ets_time_tables tables = {analysis, .table_of_run = ets_new_indices(arena, analysis->runs.count)};
    ets_run_reader reader = ets_open_run_reader(scratch, analysis, "listing the rows");
    for (size_t i = 0; i < kinds.count; i++) {
        ets_time_table table = {kinds.items[i]};
        choose_runs(arena, analysis, is_skipped, &table);
        if (!table.kind.group->sites.count && table.runs.count) {
            continue; /* Its blocks hold only values, allocations or log lines. */
        }
        find_rows(arena, &reader, &table);
        count_work(arena, analysis, &table);
        for (size_t j = 0; j < table.kind.runs.count; j++) {
            tables.table_of_run[table.kind.runs.items[j]] = (uint32_t)tables.list.count;
        }
        ETS_PUSH(arena, tables.list, table);
    }
    ets_arena_close(scratch);
    return ETS_COPY(arena, &tables);
}

const ets_row_sums *ets_add_row_sums(ets_arena *arena, ets_time_table *table, const uint32_t *sum_of_row,
                                     size_t count) {
    ets_row_sums *sums = ETS_NEW(arena, ets_row_sums, 1);
    size_t lanes = count * MOST_LANES * 4 <= table->rows.count ? MOST_LANES : 1;
    uint32_t *lane_of_row = ets_new_indices(arena, table->rows.count);
    for (size_t i = 0; i < table->rows.count; i++) {
        lane_of_row[i] =
            (uint32_t)(sum_of_row[i] == ETS_NONE ? count * lanes : sum_of_row[i] * lanes + i % lanes);
    }
    *sums = (ets_row_sums){count, .stride = 1, .lanes = ETS_NEW(arena, double, count *lanes + 1),
                           .lanes_per_sum = lanes, .lane_of_row = lane_of_row};
    if (!ets_keeps_every_sample(count, table->runs.count)) {
        /* Odd, so that it does not keep only every other run of a model that alternates. */
        sums->stride = table->runs.count / KEPT_SAMPLES | 1;
        sums->distributions = ETS_NEW(arena, ets_distribution, count);
    }
    sums->sample_count = (table->runs.count + sums->stride - 1) / sums->stride;
    sums->samples = ets_allocate(arena, count, sums->sample_count * sizeof(double));
    ETS_PUSH(arena, table->sums, sums);
    return sums;
}

ets_summary ets_summarise_sum(const ets_row_sums *sums, size_t sum, double *scratch, double *p99) {
    if (sums->distributions) {
        *p99 = ets_distribution_percentile(&sums->distributions[sum], 99);
        return ets_distribution_summary(&sums->distributions[sum]);
    }
    size_t count = sums->sample_count;
    ets_summary summary =
        ets_summarise(memcpy(scratch, sums->samples + sum * count, count * sizeof *scratch), count);
    *p99 = count >= ETS_FEWEST_RUNS_FOR_P99 ? ets_percentile(scratch, count, 99) : NAN;
    return summary;
}
