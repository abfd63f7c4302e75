/* An explanation as data: JSON and CSV. */
#include "views/explain/explain.h"

#include "analysis/labels/describe.h"
#include "views/labels/label.h"
#include "views/output/table.h"

/* What stands in the fields when no run went wrong. */
static ets_incident no_incident(ets_outcome outcome) {
    return (ets_incident){.outcome = outcome, .run = ETS_NONE, .chain = -1, .instruction = -1};
}

static void put_json_incident(ets_json *json, const ets_incident *incident) {
    static const char *const evidence_names[] = {
        [ETS_EVIDENCE_NONE] = NULL,
        [ETS_EVIDENCE_ERROR] = "error",
        [ETS_EVIDENCE_OPEN_SPAN] = "open_span",
        [ETS_EVIDENCE_LAST_EVENT] = "last_event",
    };
    const ets_error_code *code = ets_incident_code(incident);
    bool has_run = incident->run != ETS_NONE;
    ets_json_string(json, "status", ets_outcome_name(incident->outcome));
    ets_json_index(json, "code", incident->outcome == ETS_OUTCOME_ERROR ? (int64_t)incident->code : -1);
    ets_json_string(json, "name", code ? code->name : NULL);
    ets_json_string(json, "meaning", code ? code->meaning : NULL);
    ets_json_string(json, "advice", incident->advice);
    ets_json_string(json, "phase", has_run ? ets_phase_name(incident->phase) : NULL);
    ets_json_string(json, "method", incident->method);
    ets_json_index(json, "run", has_run ? (int64_t)incident->run : -1);
    ets_json_index(json, "track", has_run ? (int64_t)incident->track : -1);
    ets_json_index(json, "chain", incident->chain);
    ets_json_index(json, "instruction", incident->instruction);
    ets_json_string(json, "evidence", evidence_names[incident->evidence]);
    ets_json_string(json, "operator", incident->operator_name);
    ets_json_label(json, &incident->label);
    ets_json_shapes(json, &incident->label);
    ets_json_begin_array(json, "open_spans");
    for (size_t i = 0; i < incident->open_spans.count; i++) {
        ets_json_begin_object(json, NULL);
        ets_json_string(json, "name", incident->open_spans.items[i].name);
        ets_json_index(json, "instruction", incident->open_spans.items[i].instruction);
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
    ets_json_string(json, "cause", incident->cause ? incident->cause->message : NULL);
    ets_json_begin_array(json, "logs");
    for (size_t i = 0; i < incident->logs.count; i++) {
        ets_json_string(json, NULL, ets_describe_log(json->out->arena, incident->logs.items[i]));
    }
    ets_json_end_array(json);
}

static void write_json(ets_writer *out, const ets_explanation *explanation) {
    ets_json json = {.out = out};
    ets_incident none = no_incident(explanation->outcome);
    ets_json_begin_document(&json, explanation->warnings);
    put_json_incident(&json, explanation->incidents.count > 0 ? explanation->incidents.items : &none);
    ets_json_string(&json, "death", explanation->death);
    ets_json_integer(&json, "complete_runs", (int64_t)explanation->complete_runs);
    ets_json_integer(&json, "cut_runs", (int64_t)explanation->cut_runs);
    ets_json_integer(&json, "bad_runs", (int64_t)explanation->incident_count);
    ets_json_begin_array(&json, "others");
    for (size_t i = 1; i < explanation->incidents.count; i++) {
        ets_json_begin_object(&json, NULL);
        put_json_incident(&json, &explanation->incidents.items[i]);
        ets_json_end_object(&json);
    }
    ets_json_end_array(&json);
    ets_json_end_object(&json);
}

static const char *cell_if(ets_arena *arena, bool known, int64_t value) {
    return known ? ets_format(arena, "%lld", (long long)value) : NULL;
}

static void add_row(ets_table *table, const ets_incident *incident) {
    ets_arena *arena = table->out->arena;
    const ets_error_code *code = ets_incident_code(incident);
    ets_table_add(table, ets_outcome_name(incident->outcome));
    ets_table_add(table, cell_if(arena, incident->outcome == ETS_OUTCOME_ERROR, incident->code));
    ets_table_add(table, code ? code->name : NULL);
    ets_table_add(table, incident->method);
    ets_table_add(table, cell_if(arena, incident->run != ETS_NONE, incident->run));
    ets_table_add(table, cell_if(arena, incident->instruction >= 0, incident->instruction));
    ets_table_add(table, incident->operator_name);
    ets_table_add(table, ets_describe_shapes(arena, &incident->label));
    ets_table_add(table, ets_describe_modules(arena, &incident->label));
    ets_table_add(table, ets_describe_sources(arena, &incident->label));
    ets_table_add(table, incident->cause ? incident->cause->message : NULL);
}

static void write_csv(ets_writer *out, const ets_explanation *explanation) {
    static const ets_column columns[] = {
        {"status", ETS_COLUMN_TEXT},   {"code", ETS_COLUMN_NUMBER}, {"name", ETS_COLUMN_TEXT},
        {"method", ETS_COLUMN_TEXT},   {"run", ETS_COLUMN_NUMBER},  {"instruction", ETS_COLUMN_NUMBER},
        {"operator", ETS_COLUMN_TEXT}, {"shapes", ETS_COLUMN_TEXT}, {"modules", ETS_COLUMN_PATH},
        {"source", ETS_COLUMN_PATH},   {"cause", ETS_COLUMN_TEXT},
    };
    ets_table table = {out, columns, ETS_COUNT(columns)};
    for (size_t i = 0; i < explanation->incidents.count; i++) {
        add_row(&table, &explanation->incidents.items[i]);
    }
    if (explanation->incidents.count == 0) {
        ets_incident none = no_incident(explanation->outcome);
        add_row(&table, &none);
    }
    ets_table_write(&table);
}

void ets_view_explanation(ets_writer *out, const ets_explanation *explanation) {
    if (out->format == ETS_FORMAT_JSON) {
        write_json(out, explanation);
    } else if (out->format == ETS_FORMAT_CSV) {
        write_csv(out, explanation);
    } else {
        ets_view_explanation_text(out, explanation);
    }
}

static void write_code_json(ets_writer *out, const ets_error_code *code) {
    ets_json json = {.out = out};
    ets_json_begin_document(&json, (ets_texts){0});
    ets_json_string(&json, "status", ets_outcome_name(code->code == 0 ? ETS_OUTCOME_OK : ETS_OUTCOME_ERROR));
    ets_json_integer(&json, "code", code->code);
    ets_json_string(&json, "name", code->name);
    ets_json_string(&json, "meaning", code->meaning);
    ets_json_string(&json, "advice", code->advice);
    ets_json_end_object(&json);
}

static void write_code_csv(ets_writer *out, const ets_error_code *code) {
    static const ets_column columns[] = {
        {"code", ETS_COLUMN_NUMBER},
        {"name", ETS_COLUMN_TEXT},
        {"meaning", ETS_COLUMN_TEXT},
        {"advice", ETS_COLUMN_TEXT},
    };
    ets_table table = {out, columns, ETS_COUNT(columns)};
    ets_table_add(&table, ets_format(out->arena, "%u", code->code));
    ets_table_add(&table, code->name);
    ets_table_add(&table, code->meaning);
    ets_table_add(&table, code->advice);
    ets_table_write(&table);
}

void ets_view_error_code(ets_writer *out, const ets_error_code *code) {
    if (out->format == ETS_FORMAT_JSON) {
        write_code_json(out, code);
    } else if (out->format == ETS_FORMAT_CSV) {
        write_code_csv(out, code);
    } else {
        ets_view_error_code_text(out, code);
    }
}
