#include "views/inspector/inspect.h"

#include <math.h>
#include <string.h>

#include "analysis/backends/backends.h"
#include "views/inspector/grid.h"
#include "views/inspector/python_text.h"
#include "views/output/json.h"

enum {
    MOST_OP_TYPES_LISTED = 4,
    STATISTIC_COUNT = 6,
    FIRST_STATISTIC_COLUMN = 3,
};

static const char *const STATISTICS[STATISTIC_COUNT] = {"p10", "p50", "p90", "avg", "min", "max"};

static const ets_column COLUMNS[] = {
    {"", ETS_COLUMN_NUMBER},
    {"event_block_name", ETS_COLUMN_TEXT},
    {"event_name", ETS_COLUMN_TEXT},
    [FIRST_STATISTIC_COLUMN + STATISTIC_COUNT] = {"op_types", ETS_COLUMN_TEXT},
    {"is_delegated_op", ETS_COLUMN_TEXT},
    {"delegate_backend_name", ETS_COLUMN_TEXT},
    {"start_time", ETS_COLUMN_TEXT},
    {"delegate_debug_metadata", ETS_COLUMN_TEXT},
};

typedef struct printed_row {
    const ets_inspect_block *block;
    const ets_inspect_row *row;
} printed_row;

typedef ETS_LIST(printed_row) printed_rows;

static printed_rows rows_to_print(ets_arena *arena, const ets_inspect *inspect) {
    printed_rows rows = {0};
    for (size_t i = 0; i < inspect->blocks.count; i++) {
        const ets_inspect_block *block = &inspect->blocks.items[i];
        for (size_t j = 0; j < block->rows.count; j++) {
            if (ets_inspect_row_is_printed(&block->rows.items[j])) {
                ETS_PUSH(arena, rows, (printed_row){block, &block->rows.items[j]});
            }
        }
    }
    return rows;
}

static double statistic(const ets_inspected_event *event, size_t which) {
    return (double[STATISTIC_COUNT]){
        event->p10, event->p50, event->p90, event->mean, event->min, event->max}[which];
}

static ets_texts op_types(ets_arena *arena, const ets_inspected_event *event) {
    ets_texts types = {0};
    for (size_t i = 0; i < event->node_count; i++) {
        ETS_PUSH(arena, types, event->nodes[i]->op_type);
    }
    return types;
}

static const char *op_types_cell(ets_arena *arena, const ets_inspected_event *event) {
    if (event->node_count > MOST_OP_TYPES_LISTED) {
        return ets_format(arena, "['%s', '%s' ... '%s'] (%zu total)", event->nodes[0]->op_type,
                          event->nodes[1]->op_type, event->nodes[event->node_count - 1]->op_type,
                          event->node_count);
    }
    ets_texts types = op_types(arena, event);
    return ets_python_strings(arena, types.items, types.count);
}

/* One text for each sample, or none at all. */
static ets_texts decoded_metadata(ets_arena *arena, const ets_inspect *inspect, const ets_inspect_row *row) {
    const ets_trace *trace = &inspect->inputs->trace;
    ets_texts texts = {0};
    for (size_t i = 0; inspect->options.delegate_metadata && row->shown.metadata && i < row->spans.count;
         i++) {
        const ets_event *span = row->spans.items[i];
        const char *text = ets_describe_delegate_metadata(arena, trace, row->shown.backend, span);
        ETS_PUSH(arena, texts, text ? text : "");
    }
    return texts;
}

static ets_table begin_table(ets_writer *out, const ets_inspect *inspect, printed_rows rows) {
    ets_column *columns =
        memcpy(ETS_NEW(out->arena, ets_column, ETS_COUNT(COLUMNS)), COLUMNS, sizeof COLUMNS);
    for (size_t i = 0; i < STATISTIC_COUNT; i++) {
        const char *title =
            ets_format(out->arena, "%s (%s)", STATISTICS[i], ets_inspect_target_name(inspect));
        columns[FIRST_STATISTIC_COLUMN + i] = (ets_column){title, ETS_COLUMN_NUMBER};
    }
    bool has_metadata = false;
    for (size_t i = 0; inspect->options.delegate_metadata && i < rows.count; i++) {
        has_metadata |= rows.items[i].row->shown.metadata != NULL;
    }
    return (ets_table){out, columns, ETS_COUNT(COLUMNS) - !has_metadata};
}

static ets_table make_table(ets_writer *out, const ets_inspect *inspect, bool all_digits) {
    ets_arena *arena = out->arena;
    printed_rows rows = rows_to_print(arena, inspect);
    ets_table table = begin_table(out, inspect, rows);
    for (size_t i = 0; i < rows.count; i++) {
        const ets_inspect_row *row = rows.items[i].row;
        const ets_inspected_event *event = &row->shown;
        ets_table_add(&table, ets_format(arena, "%zu", i));
        ets_table_add(&table, rows.items[i].block->shown.name);
        ets_table_add(&table, event->name);
        for (size_t j = 0; j < STATISTIC_COUNT; j++) {
            ets_table_add(&table, !event->sample_count ? NULL
                                  : all_digits         ? ets_python_float(arena, statistic(event, j))
                                                       : ets_format(arena, "%g", statistic(event, j)));
        }
        ets_table_add(&table, op_types_cell(arena, event));
        ets_table_add(&table, ets_inspect_row_is_delegated(row) ? "True" : "False");
        ets_table_add(&table, event->backend);
        ets_table_add(&table, event->sample_count
                                  ? ets_python_integers(arena, event->starts, event->sample_count)
                                  : NULL);
        if (table.column_count == ETS_COUNT(COLUMNS)) {
            ets_texts texts = decoded_metadata(arena, inspect, row);
            ets_table_add(&table, texts.count ? ets_python_strings(arena, texts.items, texts.count) : NULL);
        }
    }
    return table;
}

static void write_json_row(ets_json *json, const ets_inspect *inspect, printed_row printed) {
    const ets_inspected_event *event = &printed.row->shown;
    ets_json_begin_object(json, NULL);
    ets_json_string(json, "event_block_name", printed.block->shown.name);
    ets_json_string(json, "method", printed.block->shown.method);
    ets_json_string(json, "event_name", event->name);
    for (size_t i = 0; i < STATISTIC_COUNT; i++) {
        ets_json_number(json, STATISTICS[i], statistic(event, i));
    }
    ets_json_begin_array(json, "raw");
    for (size_t i = 0; i < event->sample_count; i++) {
        ets_json_number(json, NULL, event->samples[i]);
    }
    ets_json_end_array(json);
    ets_json_strings(json, "op_types", op_types(json->out->arena, event));
    ets_json_bool(json, "is_delegated_op", ets_inspect_row_is_delegated(printed.row));
    ets_json_string(json, "delegate_backend_name", event->backend);
    if (inspect->options.delegate_metadata) {
        ets_json_strings(json, "delegate_debug_metadata",
                         decoded_metadata(json->out->arena, inspect, printed.row));
    }
    ets_json_end_object(json);
}

static void write_json(ets_writer *out, const ets_inspect *inspect) {
    ets_json json = {.out = out};
    ets_json_begin_document(&json, inspect->warnings);
    ets_json_string(&json, "unit", ets_inspect_target_name(inspect));
    ets_json_begin_array(&json, "rows");
    printed_rows rows = rows_to_print(out->arena, inspect);
    for (size_t i = 0; i < rows.count; i++) {
        write_json_row(&json, inspect, rows.items[i]);
    }
    ets_json_end_array(&json);
    ets_json_end_object(&json);
}

void ets_view_inspect_table(ets_writer *out, const ets_inspect *inspect) {
    if (out->format == ETS_FORMAT_JSON) {
        write_json(out, inspect);
        return;
    }
    ets_table table = make_table(out, inspect, out->format == ETS_FORMAT_CSV);
    if (out->format == ETS_FORMAT_TEXT) {
        ets_grid_write(&table);
    } else {
        ets_table_write(&table);
    }
}

/* Quoted as Python's csv module does it. Scripts look for Ethos-U's sub-steps by their leading "+", and no
 * spreadsheet could evaluate those. */
static void put_tsv_cell(ets_writer *out, const char *text, bool is_number, bool ends_row) {
    ets_put_delimited_cell(out, text, "\"", is_number || ets_starts_with(text, "+EthosUBackend::"));
    ets_put(out, ends_row ? "\n" : "\t");
}

void ets_view_inspect_tsv(ets_writer *out, const ets_inspect *inspect) {
    ets_table table = make_table(out, inspect, true);
    for (size_t i = 0; i < table.column_count; i++) {
        put_tsv_cell(out, table.columns[i].title, false, i + 1 == table.column_count);
    }
    for (size_t first = 0; first < table.cells.count; first += table.column_count) {
        for (size_t i = 0; i < table.column_count; i++) {
            put_tsv_cell(out, table.cells.items[first + i], table.columns[i].kind == ETS_COLUMN_NUMBER,
                         i + 1 == table.column_count);
        }
    }
}

static void write_differences(ets_writer *out, const ets_inspected_block *block) {
    static const ets_column columns[] = {{"output", ETS_COLUMN_NUMBER},
                                         {"snr", ETS_COLUMN_NUMBER},
                                         {"mse", ETS_COLUMN_NUMBER},
                                         {"cosine_similarity", ETS_COLUMN_NUMBER}};
    ets_table table = {out, columns, ETS_COUNT(columns)};
    const ets_inspected_value *actual = block->outputs;
    const ets_inspected_value *expected = block->reference_outputs;
    for (size_t i = 0; i < ETS_MAX(actual->item_count, expected->item_count); i++) {
        ets_difference difference = {0};
        bool is_compared = i < ETS_MIN(actual->item_count, expected->item_count) &&
                           ets_compare_inspected(actual->items[i], expected->items[i], &difference);
        const double metrics[] = {difference.snr, difference.mse, difference.cosine};
        ets_table_add(&table, ets_format(out->arena, "%zu", i));
        for (size_t j = 0; j < ETS_COUNT(metrics); j++) {
            ets_table_add(&table, !is_compared        ? "N/A"
                                  : isnan(metrics[j]) ? "nan"
                                                      : ets_format(out->arena, "%g", metrics[j]));
        }
    }
    ets_table_write(&table);
}

/* Why a block's outputs cannot be compared, or NULL if they can. */
static const char *obstacle(const ets_inspect *inspect, const ets_inspected_block *block) {
    if (!block->reference_outputs) {
        return "there are no reference outputs; give an ETRecord made from a bundled program";
    }
    if (!block->outputs) {
        return "the run's outputs were not logged";
    }
    bool lacks_buffer =
        !inspect->inputs->debug_buffer_file && block->outputs->items[0]->kind == ETS_INSPECTED_NONE;
    return lacks_buffer ? "the run's outputs are in a debug buffer, and none was given" : NULL;
}

void ets_view_inspect_comparison(ets_writer *out, const ets_inspect *inspect) {
    for (size_t i = 0; i < inspect->blocks.count; i++) {
        const ets_inspected_block *block = &inspect->blocks.items[i].shown;
        if (strcmp(block->name, "Execute") != 0) {
            continue;
        }
        if (obstacle(inspect, block)) {
            ets_print(out, "\nBlock %zu is not compared: %s.\n", i, obstacle(inspect, block));
        } else {
            ets_print(out, "\nBlock %zu against test case %zu:\n\n", i, block->test_case);
            write_differences(out, block);
        }
    }
}
