/* An explanation as data: JSON and CSV. */
#include "views/explain/explain.h"

#include "views/labels/app_labels.h"
#include "views/labels/label.h"

#define SPAN_FIELDS(FIELD)                                         \
    FIELD(name, text, ETS_IN_JSON, span->name, "The span's name.") \
    FIELD(instruction, index, ETS_IN_JSON, span->instruction, "The instruction that it belongs to.")
ETS_DEFINE_FIELDS(span_fields, ets_unended_span, span, SPAN_FIELDS);

#define MISSING_FIELDS(FIELD)                                                         \
    FIELD(operator, text, ETS_IN_JSON, missing->name, "The operator with no kernel.") \
    ETS_LABEL_FIELDS(FIELD, ETS_IN_JSON, &missing->label)
ETS_DEFINE_FIELDS(missing_fields, ets_missing_operator, missing, MISSING_FIELDS);

static const char *const evidence_names[] = {
    [ETS_EVIDENCE_ERROR] = "error",
    [ETS_EVIDENCE_OPEN_SPAN] = "open_span",
    [ETS_EVIDENCE_LAST_EVENT] = "last_event",
    [ETS_EVIDENCE_PROGRAM] = "program",
};

static int64_t known(uint32_t number) {
    return number == ETS_NONE ? -1 : (int64_t)number;
}

static ets_error_code code_of(const ets_incident *incident) {
    const ets_error_code *code = ets_incident_code(incident);
    return code ? *code : (ets_error_code){0};
}

static const ets_label *inputs_as_label(ets_arena *arena, const ets_incident *incident) {
    ets_label *label = ETS_NEW(arena, ets_label, 1);
    ETS_APPEND(arena, label->shapes, incident->inputs);
    return label;
}

static ets_texts describe_logs(ets_arena *arena, const ets_incident *incident) {
    ets_texts lines = {0};
    for (size_t i = 0; i < incident->logs.count; i++) {
        ETS_PUSH(arena, lines, ets_describe_log(arena, incident->logs.items[i]));
    }
    return lines;
}

#define INCIDENT_FIELDS(FIELD)                                                                              \
    FIELD(status, text, ETS_IN_ALL, ets_outcome_name(incident->outcome), "ok, error or unfinished.")        \
    FIELD(code, index, ETS_IN_ALL, known(incident->code), "ExecuTorch's error code.")                       \
    FIELD(name, text, ETS_IN_ALL, code_of(incident).name, "The code's name.")                               \
    FIELD(meaning, text, ETS_IN_JSON, code_of(incident).meaning, "What the code means.")                    \
    FIELD(method, text, ETS_IN_ALL, incident->method, "The method that was called.")                        \
    FIELD(run, index, ETS_IN_ALL, known(incident->run), "The run's index in the trace.")                    \
    FIELD(track, index, ETS_IN_JSON, known(incident->track), "The index of the run's track.")               \
    FIELD(chain, index, ETS_IN_JSON, incident->chain, "The instruction's chain.")                           \
    FIELD(instruction, index, ETS_IN_ALL, incident->instruction, "The instruction that went wrong.")        \
    FIELD(evidence, text, ETS_IN_JSON, evidence_names[incident->evidence], "How the instruction is known.") \
    FIELD(operator, text, ETS_IN_ALL, incident->operator_name, "What was running, or is missing.")          \
    FIELD(shapes, shapes, ETS_IN_ALL, &incident->label, "The shapes that the instruction takes.")           \
    FIELD(modules, modules, ETS_IN_ALL, &incident->label, "The paths of its innermost modules.")            \
    FIELD(source, sources, ETS_IN_ALL, &incident->label, "Its source lines.")                               \
    FIELD(cause, text, ETS_IN_ALL, incident->cause, "What went wrong.")                                     \
    FIELD(file, text, ETS_IN_ALL, incident->file, "The trace or the log that tells of it.")                 \
    FIELD(phase, text, ETS_IN_ALL, incident->file ? ets_phase_name(incident->phase) : NULL,                 \
          "load or execute.")                                                                               \
    FIELD(ops, texts, ETS_IN_ALL, incident->label.ops, "The graph's operators that it stands for.")         \
    FIELD(inputs, shapes, ETS_IN_ALL, inputs_as_label(arena, incident),                                     \
          "The sizes that the method was given.")                                                           \
    FIELD(made_up_inputs, flag, ETS_IN_ALL, incident->has_made_up_inputs,                                   \
          "Whether `run` made the inputs up.")                                                              \
    FIELD(rule, text, ETS_IN_ALL, incident->rule, "The name of the kind of failure.")                       \
    FIELD(advice, text, ETS_IN_ALL, incident->advice, "What to do, where the evidence says.")               \
    FIELD(logs, texts, ETS_IN_JSON, describe_logs(arena, incident), "The first error line, and the latest.")
ETS_DEFINE_FIELDS(incident_fields, ets_incident, incident, INCIDENT_FIELDS);

#define EXPLANATION_FIELDS(FIELD)                                                                        \
    FIELD(death, text, ETS_IN_JSON, explanation->death, "How the process died, if that was seen.")       \
    FIELD(complete_runs, integer, ETS_IN_JSON, (int64_t)explanation->complete_runs,                      \
          "Executions that ended well.")                                                                 \
    FIELD(cut_runs, integer, ETS_IN_JSON, (int64_t)explanation->cut_runs, "Runs that lost some events.") \
    FIELD(bad_runs, integer, ETS_IN_JSON, (int64_t)explanation->incident_count, "Runs that went wrong.") \
    FIELD(files, integer, ETS_IN_JSON, (int64_t)explanation->file_count,                                 \
          "The traces and logs that were read.")                                                         \
    FIELD(bad_files, integer, ETS_IN_JSON, (int64_t)explanation->bad_file_count,                         \
          "Those with a run that went wrong.")
ETS_DEFINE_FIELDS(explanation_fields, ets_explanation, explanation, EXPLANATION_FIELDS);

#define GROUP_FIELDS(FIELD)                                                                           \
    FIELD(bad_runs, integer, ETS_IN_JSON, (int64_t)group->count, "Runs that went wrong in this way.") \
    FIELD(bad_files, integer, ETS_IN_JSON, (int64_t)group->file_count, "The files that have them.")   \
    FIELD(examples, texts, ETS_IN_JSON, group->files, "A few of those files.")                        \
    FIELD(labels, app_labels, ETS_IN_JSON, &group->app_labels, "The app's labels that all those files have.")
ETS_DEFINE_FIELDS(group_fields, ets_failure_group, group, GROUP_FIELDS);

#define CODE_FIELDS(FIELD)                                                                              \
    FIELD(status, text, ETS_IN_JSON, ets_outcome_name(code->code ? ETS_OUTCOME_ERROR : ETS_OUTCOME_OK), \
          "ok or error.")                                                                               \
    FIELD(code, integer, ETS_IN_ALL, code->code, "ExecuTorch's error code.")                            \
    FIELD(name, text, ETS_IN_ALL, code->name, "The code's name.")                                       \
    FIELD(meaning, text, ETS_IN_ALL, code->meaning, "What the code means.")                             \
    FIELD(advice, text, ETS_IN_ALL, code->advice, "What most often helps.")
ETS_DEFINE_FIELDS(code_fields, ets_error_code, code, CODE_FIELDS);

static void put_json_incident(ets_json *json, const ets_incident *incident) {
    ets_json_fields(json, &incident_fields, incident);
    ets_json_begin_array(json, "open_spans");
    for (size_t i = 0; i < incident->open_spans.count; i++) {
        ets_json_row(json, NULL, &span_fields, &incident->open_spans.items[i]);
    }
    ets_json_end_array(json);
    ets_json_begin_array(json, "missing");
    for (size_t i = 0; i < incident->missing.count; i++) {
        ets_json_row(json, NULL, &missing_fields, &incident->missing.items[i]);
    }
    ets_json_end_array(json);
}

static void write_json(ets_writer *out, const ets_explanation *explanation, const ets_incident *first) {
    ets_json json = {.out = out};
    ets_json_begin_document(&json, explanation->warnings);
    put_json_incident(&json, first);
    ets_json_fields(&json, &explanation_fields, explanation);
    ets_json_begin_array(&json, "others");
    for (size_t i = 1; i < explanation->incidents.count; i++) {
        ets_json_begin_object(&json, NULL);
        put_json_incident(&json, &explanation->incidents.items[i]);
        ets_json_end_object(&json);
    }
    ets_json_end_array(&json);
    ets_json_begin_array(&json, "groups");
    for (size_t i = 0; i < explanation->groups.count; i++) {
        ets_json_begin_object(&json, NULL);
        ets_json_fields(&json, &group_fields, &explanation->groups.items[i]);
        put_json_incident(&json, &explanation->groups.items[i].example);
        ets_json_end_object(&json);
    }
    ets_json_end_array(&json);
    ets_json_end_object(&json);
}

void ets_view_explanation(ets_writer *out, const ets_explanation *explanation) {
    /* If nothing went wrong, an incident's fields are still written, from this empty one. */
    const ets_incident none = {explanation->outcome, .code = ETS_NONE, .run = ETS_NONE,
                               .track = ETS_NONE,    .chain = -1,      .instruction = -1};
    const ets_incident *first = explanation->incidents.count > 0 ? explanation->incidents.items : &none;
    if (out->format == ETS_FORMAT_JSON) {
        write_json(out, explanation, first);
    } else if (out->format == ETS_FORMAT_CSV) {
        ets_put_titles(out, &incident_fields);
        ets_put_row(out, &incident_fields, first);
        for (size_t i = 1; i < explanation->incidents.count; i++) {
            ets_put_row(out, &incident_fields, &explanation->incidents.items[i]);
        }
    } else {
        ets_view_explanation_text(out, explanation);
    }
}

void ets_view_error_code(ets_writer *out, const ets_error_code *code) {
    if (out->format == ETS_FORMAT_JSON) {
        ets_json json = {.out = out};
        ets_json_begin_document(&json, (ets_texts){0});
        ets_json_fields(&json, &code_fields, code);
        ets_json_end_object(&json);
    } else if (out->format == ETS_FORMAT_CSV) {
        ets_put_titles(out, &code_fields);
        ets_put_row(out, &code_fields, code);
    } else {
        ets_view_error_code_text(out, code);
    }
}
