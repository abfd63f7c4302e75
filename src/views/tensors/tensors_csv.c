#include <math.h>

#include "analysis/labels/describe.h"
#include "analysis/tensors/tensor_findings.h"
#include "base/units.h"
#include "views/labels/label.h"
#include "views/output/table.h"
#include "views/tensors/tensors.h"

static const ets_column columns[] = {
    {"run"},
    {"instruction"},
    {"position"},
    {"role", ETS_COLUMN_TEXT},
    {"name", ETS_COLUMN_TEXT},
    {"ops", ETS_COLUMN_TEXT},
    {"modules", ETS_COLUMN_TEXT},
    {"source", ETS_COLUMN_TEXT},
    {"dtype", ETS_COLUMN_TEXT},
    {"shape", ETS_COLUMN_TEXT},
    {"state", ETS_COLUMN_TEXT},
    {"min"},
    {"max"},
    {"mean"},
    {"nan_count"},
    {"infinity_count"},
    {"verdict", ETS_COLUMN_TEXT},
    {"snr"},
    {"snr_drop"},
    {"mse"},
    {"cosine"},
    {"max_difference"},
    {"file", ETS_COLUMN_TEXT},
};

static void add_numbers(ets_arena *arena, ets_texts *cells, bool are_known, const double *numbers,
                        size_t count) {
    for (size_t i = 0; i < count; i++) {
        ETS_PUSH(arena, *cells, are_known ? ets_format_number(arena, numbers[i]) : NULL);
    }
}

static void add_label(ets_arena *arena, ets_texts *cells, const ets_label *label) {
    ets_texts modules = {0};
    for (size_t i = 0; i < label->modules.count; i++) {
        ETS_PUSH(arena, modules, ets_innermost_path(label->modules.items[i]));
    }
    const ets_texts lists[] = {label->ops, modules, ets_source_lines(arena, label)};
    for (size_t i = 0; i < ETS_COUNT(lists); i++) {
        ETS_PUSH(arena, *cells, ets_join(arena, lists[i].items, lists[i].count, ";"));
    }
}

static ets_texts row_of(ets_arena *arena, const ets_tensors_view *view, size_t index) {
    const ets_logged_value *value = &view->tensors->values->values.items[index];
    const ets_slot *slot = ets_slot_of(view->tensors->values, value);
    const ets_logger *logger = slot->logger;
    ets_texts cells = {0};
    const double place[] = {value->run, logger->chain == -1 ? NAN : (double)logger->instruction,
                            slot->position};
    add_numbers(arena, &cells, true, place, ETS_COUNT(place));
    ETS_PUSH(arena, cells, ets_value_role_name(slot->role));
    ETS_PUSH(arena, cells, logger->name);
    add_label(arena, &cells, slot->label);
    ETS_PUSH(arena, cells, ets_scalar_name(value->tensor->shape.type));
    ETS_PUSH(arena, cells, ets_describe_shape(arena, &value->tensor->shape));
    ETS_PUSH(arena, cells, ets_presence_name(value->presence));
    const ets_tensor_statistics *of = &value->statistics;
    const double statistics[] = {of->min, of->max, of->mean, (double)of->nan_count,
                                 (double)of->infinity_count};
    add_numbers(arena, &cells, value->has_statistics, statistics, ETS_COUNT(statistics));

    const ets_comparison *given = ets_comparison_of(view->tensors, value);
    ets_comparison comparison = given ? *given : (ets_comparison){0};
    const ets_difference *difference = &comparison.difference;
    const double metrics[] = {difference->snr, comparison.drop, difference->mse, difference->cosine,
                              difference->largest};
    ETS_PUSH(arena, cells, given ? ets_verdict_name(given->verdict) : NULL);
    add_numbers(arena, &cells, ets_has_metrics(&comparison), metrics, ETS_COUNT(metrics));
    ETS_PUSH(arena, cells, view->files ? view->files[index] : NULL);
    return cells;
}

void ets_view_tensors_csv(ets_writer *out, const ets_tensors_view *view) {
    const ets_values *values = view->tensors->values;
    ets_put_csv_row(out, columns, NULL, ETS_COUNT(columns));
    for (size_t run = 0; run < values->analysis->runs.count && !out->failed; run++) {
        ets_arena *scratch = ets_arena_open_child(out->arena);
        for (size_t i = values->run_starts[run];
             view->tensors->selected[run] && i < values->run_starts[run + 1]; i++) {
            ets_put_csv_row(out, columns, row_of(scratch, view, i).items, ETS_COUNT(columns));
        }
        ets_arena_close(scratch);
    }
}
