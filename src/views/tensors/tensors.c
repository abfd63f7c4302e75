/* One run's values for people: in a terminal, or as Markdown. */
#include "views/tensors/tensors.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/labels/describe.h"
#include "analysis/tensors/value_words.h"
#include "views/output/table.h"

static const ets_comparison *comparison_of(const ets_tensors *tensors, const ets_logged_value *value) {
    return tensors->divergence ? &value->comparison : NULL;
}

static const ets_column columns[] = {
    {"Instr", ETS_COLUMN_NUMBER, 0},  {"Operator", ETS_COLUMN_TEXT, 0},   {"Value", ETS_COLUMN_TEXT, 2},
    {"Type", ETS_COLUMN_TEXT, 6},     {"Shape", ETS_COLUMN_TEXT, 4},      {"Scale", ETS_COLUMN_NUMBER, 2},
    {"Min", ETS_COLUMN_NUMBER, 1},    {"Max", ETS_COLUMN_NUMBER, 1},      {"Mean", ETS_COLUMN_NUMBER, 7},
    {"SNR dB", ETS_COLUMN_NUMBER, 0}, {"Drop", ETS_COLUMN_NUMBER, 0},     {"MSE", ETS_COLUMN_NUMBER, 7},
    {"Cosine", ETS_COLUMN_NUMBER, 8}, {"Max diff", ETS_COLUMN_NUMBER, 3}, {"Module", ETS_COLUMN_PATH, 0},
    {"Source", ETS_COLUMN_PATH, 5},   {"Note", ETS_COLUMN_TEXT, 0},
};

static const char *number(ets_arena *arena, bool is_known, const char *format, double value) {
    return is_known && !isnan(value) ? ets_format(arena, format, value) : NULL;
}

static const char *note_on(ets_arena *arena, const ets_tensors *tensors, const ets_logged_value *value) {
    const ets_comparison *comparison = comparison_of(tensors, value);
    const ets_tensor_statistics *statistics = &value->statistics;
    ets_texts notes = {0};
    if (!value->has_statistics) {
        ets_add_text(arena, &notes, "missing: %s", ets_presence_text(value->presence));
    } else if (comparison && comparison->verdict != ETS_AGREES) {
        ETS_PUSH(arena, notes,
                 comparison->verdict == ETS_NOT_COMPARED ? "not compared"
                 : comparison->verdict == ETS_UNPAIRED   ? "unpaired"
                 : comparison->verdict == ETS_DIVERGES   ? "diverges"
                                                         : "shapes differ");
    }
    size_t lost = value->comparison.lost.channels.count;
    if (lost > 0) {
        ets_add_text(arena, &notes, "%zu channel%s lost", lost, ets_plural(lost));
    }
    if (value->outlier.ratio > 0) {
        ets_add_text(arena, &notes, "channel %u sets the range", value->outlier.channel);
    }
    if (statistics->nan_count > 0) {
        ets_add_text(arena, &notes, "%" PRIu64 " NaN", statistics->nan_count);
    }
    if (statistics->infinity_count > 0) {
        ets_add_text(arena, &notes, "%" PRIu64 " inf", statistics->infinity_count);
    }
    if (value->presence == ETS_ONLY_SUMMARY) {
        ETS_PUSH(arena, notes, ets_presence_text(value->presence));
    }
    return notes.count > 0 ? ets_join(arena, notes.items, notes.count, ", ") : NULL;
}

static void add_numbers(ets_table *table, const ets_logged_value *value, const ets_comparison *comparison) {
    ets_arena *arena = table->out->arena;
    bool listed = !comparison && value->has_statistics, compared = comparison && ets_has_metrics(comparison);
    const char *extreme = ets_scalar_is_real(value->tensor->shape.type) ? "%.4g" : "%.0f";
    ets_table_add(table, number(arena, listed, extreme, value->statistics.min));
    ets_table_add(table, number(arena, listed, extreme, value->statistics.max));
    ets_table_add(table, number(arena, listed, "%.4g", value->statistics.mean));

    ets_comparison shown = compared ? *comparison : (ets_comparison){0};
    ets_table_add(table, number(arena, compared, "%.1f", shown.difference.snr));
    ets_table_add(table, number(arena, compared, "%.1f", fabs(shown.drop) < 0.05 ? 0 : shown.drop));
    ets_table_add(table, number(arena, compared, "%.3g", shown.difference.mse));
    ets_table_add(table, number(arena, compared, "%.6f", shown.difference.cosine));
    ets_table_add(table, number(arena, compared, "%.3g", shown.difference.largest));
}

static void add_row(ets_table *table, const ets_tensors *tensors, const ets_logged_value *value) {
    ets_arena *arena = table->out->arena;
    const ets_slot *slot = ets_slot_of(tensors->values, value);
    const ets_logger *logger = slot->logger;
    const char *program = slot->is_model_input ? "(model input)" : "(program output)";
    const char *operator_name = ets_describe_operator(arena, slot);
    ets_table_add(table, logger->chain == -1 ? NULL : ets_format(arena, "%" PRId32, logger->instruction));
    ets_table_add(table, operator_name || logger->chain != -1 ? operator_name : program);
    bool has_plain_role =
        slot->role == ETS_VALUE_RESULT ||
        (slot->role == ETS_VALUE_OUTPUT && (tensors->divergence || !logger->is_delegate_call));
    ets_table_add(table, has_plain_role ? NULL : ets_value_role_name(slot->role));
    ets_table_add(table, ets_scalar_name(value->tensor->shape.type));
    ets_table_add(table, ets_describe_shape(arena, &value->tensor->shape));
    ets_table_add(table, number(arena, value->step > 0, "%.3g", value->step));
    add_numbers(table, value, comparison_of(tensors, value));
    ets_table_add(table, ets_describe_modules(arena, slot->label));
    ets_table_add(table, ets_describe_sources(arena, slot->label));
    ets_table_add(table, note_on(arena, tensors, value));
}

/* A comparison leaves out what has no pair, and inputs that agree, which are earlier rows again. */
static bool is_shown(const ets_tensors *tensors, const ets_logged_value *value) {
    const ets_comparison *comparison = comparison_of(tensors, value);
    if (!comparison || value == tensors->first_nan || value == tensors->first_divergence) {
        return true;
    }
    return comparison->verdict != ETS_UNPAIRED &&
           ets_slot_of(tensors->values, value)->role != ETS_VALUE_INPUT;
}

static void write_heading(ets_writer *out, const ets_tensors *tensors, size_t rows) {
    const ets_analysis *analysis = tensors->values->analysis;
    uint32_t run = tensors->shown_run;
    const char *method = analysis->groups.items[ets_run_at(analysis, run)->group].method.name;
    size_t count = tensors->values->runs[run].value_count;
    ets_arena *arena = out->arena;
    const char *heading = ets_format(
        arena, "Run %" PRIu32 "%s%s: %s%zu value%s%s", run, method ? ", of " : "", method ? method : "",
        rows < count ? ets_format(arena, "%zu of ", rows) : "", count, ets_plural(count),
        tensors->run_count > 1
            ? ets_format(arena, " (%zu runs have values; --run shows another)", tensors->run_count)
            : "");
    ets_put_heading(out, heading);
    ets_put(out, "\n");
}

static void put_document(ets_writer *out, const ets_tensors_view *view) {
    const ets_tensors *tensors = view->tensors;
    ets_run_values values = ets_examined_run(out->arena, tensors, tensors->shown_run);
    ets_table table = {out, columns, ETS_COUNT(columns)};
    for (size_t i = 0; i < values.count; i++) {
        if (is_shown(tensors, &values.items[i])) {
            add_row(&table, tensors, &values.items[i]);
        }
    }
    write_heading(out, tensors, table.cells.count / ETS_COUNT(columns));
    ets_table_write(&table);
    ets_put(out, "\n");
    for (size_t i = 0; i < view->findings.count; i++) {
        ets_put_paragraph(out, ets_is_markdown(out) ? "- " : "", view->findings.items[i]);
    }
}

void ets_view_tensors(ets_writer *out, const ets_tensors_view *view) {
    if (out->format == ETS_FORMAT_JSON) {
        ets_view_tensors_json(out, view);
    } else if (out->format == ETS_FORMAT_CSV) {
        ets_view_tensors_csv(out, view);
    } else {
        put_document(out, view);
    }
}
