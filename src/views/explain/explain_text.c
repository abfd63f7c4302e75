/* An explanation as prose: a headline, what is known of the place, the log, and what to do. */
#include "analysis/labels/describe.h"
#include "views/explain/explain.h"
#include "views/labels/app_labels.h"

enum {
    /* The most modules or source lines that are listed. A whole delegate call can have thousands. */
    MAX_LISTED = 6,
    MOST_GROUPS_SHOWN = 10,
};

/* An empty `name` continues the fact before. Nothing is written for a NULL `text`. */
static void put_fact(ets_writer *out, const char *name, const char *text) {
    if (!text) {
        return;
    }
    const char *prefix = !ets_is_markdown(out) ? ets_format(out->arena, "  %-11s", name)
                         : *name               ? ets_format(out->arena, "- **%s:** ", name)
                                               : "  - ";
    ets_put_paragraph(out, prefix, text);
}

static void put_heading(ets_writer *out, const char *text) {
    ets_print(out, ets_is_markdown(out) ? "\n**%s**\n\n" : "\n%s:\n", text);
}

static void put_item(ets_writer *out, const char *text) {
    ets_put_paragraph(out, ets_is_markdown(out) ? "- " : "  ", text);
}

static void put_rest(ets_writer *out, size_t count) {
    if (count > MAX_LISTED) {
        put_fact(out, "", ets_format(out->arena, "and %zu more", count - MAX_LISTED));
    }
}

static void put_label(ets_writer *out, const ets_label *label) {
    put_fact(out, "shapes", ets_describe_shapes(out->arena, label));
    for (size_t i = 0; i < ETS_MIN(label->modules.count, MAX_LISTED); i++) {
        const ets_module_stack *stack = label->modules.items[i];
        const char *path = ets_describe_module(stack);
        const char *class_name = stack->count > 0 ? ETS_LAST(*stack).class_name : NULL;

        put_fact(out, i == 0 ? "module" : "",
                 class_name && *class_name ? ets_format(out->arena, "%s (%s)", path, class_name) : path);
    }
    put_rest(out, label->modules.count);
    for (size_t i = 0; i < ETS_MIN(label->sources.count, MAX_LISTED); i++) {
        const ets_frame *frame = label->sources.items[i].frame;
        put_fact(out, i == 0 ? "source" : "",
                 ets_format(out->arena, "%s:%u%s%s", frame->file, frame->line, *frame->text ? ": " : "",
                            frame->text));
    }
    put_rest(out, label->sources.count);
}

static const char *describe_open_spans(ets_arena *arena, const ets_incident *incident) {
    ets_texts names = {0};
    for (size_t i = 0; i < incident->open_spans.count; i++) {
        const char *name = incident->open_spans.items[i].name;
        ETS_PUSH(arena, names, name ? name : "(no name)");
    }
    return names.count > 0 ? ets_join(arena, names.items, names.count, " > ") : NULL;
}

static const char *describe_run(ets_arena *arena, const ets_incident *incident) {
    if (incident->runs_before + incident->runs_after == 0 && !incident->shares_file) {
        return NULL;
    }
    const char *track = incident->shares_file ? ets_format(arena, " on track %u", incident->track) : "";
    const char *after =
        incident->runs_after > 0 ? ets_format(arena, " and %zu after", incident->runs_after) : "";
    return ets_format(arena, "the trace holds %zu complete execution%s%s before it%s", incident->runs_before,
                      ets_plural(incident->runs_before), track, after);
}

static void put_logs(ets_writer *out, const ets_incident *incident) {
    if (incident->logs.count == 0) {
        return;
    }
    size_t left_out = incident->logs_left_out;
    put_heading(out, left_out == 0 ? "Log"
                                   : ets_format(out->arena, "Log, less %zu earlier line%s", left_out,
                                                ets_plural(left_out)));
    for (size_t i = 0; i < incident->logs.count; i++) {
        put_item(out, ets_describe_log(out->arena, incident->logs.items[i]));
    }
}

static void put_missing(ets_writer *out, const ets_incident *incident) {
    for (size_t i = 0; i < incident->missing.count; i++) {
        const ets_missing_operator *missing = &incident->missing.items[i];
        if (missing->label.modules.count + missing->label.sources.count > 0) {
            put_fact(out, "operator", missing->name);
            put_label(out, &missing->label);
        }
    }
}

static const char *describe_inputs(ets_arena *arena, const ets_incident *incident) {
    ets_texts shapes = {0};
    for (size_t i = 0; i < incident->inputs.count; i++) {
        const ets_shape *input = &incident->inputs.items[i];
        ETS_PUSH(arena, shapes, input->sizes ? ets_describe_shape(arena, input) : "(not a tensor)");
    }
    if (incident->has_made_up_inputs) {
        ETS_PUSH(arena, shapes, incident->inputs.count > 0 ? "(made up)" : "made up");
    }
    return shapes.count > 0 ? ets_join(arena, shapes.items, shapes.count, " ") : NULL;
}

static void put_incident(ets_writer *out, const ets_explanation *explanation) {
    const ets_incident *incident = &explanation->incidents.items[0];
    ets_arena *arena = out->arena;
    const ets_error_code *code = ets_incident_code(incident);
    ets_put_heading(out, ets_describe_incident(arena, incident));
    ets_put(out, "\n");
    put_fact(out, "file", explanation->file_count > 1 ? incident->file : NULL);
    put_fact(out, "process", explanation->death);
    put_fact(out, "meaning", code && !incident->rule ? code->meaning : NULL);
    put_fact(out, "cause", incident->cause);
    put_fact(out, "inputs", describe_inputs(arena, incident));
    if (incident->missing.count > 1) {
        put_missing(out, incident);
    } else {
        put_label(out, &incident->label);
    }
    if (incident->outcome == ETS_OUTCOME_UNFINISHED) {
        put_fact(out, "open spans", describe_open_spans(arena, incident));
    }
    put_fact(out, "runs", describe_run(arena, incident));
    put_logs(out, incident);
    if (incident->advice) {
        ets_put(out, "\n");
        ets_put_paragraph(out, "", incident->advice);
    }
}

static void put_no_incident(ets_writer *out, const ets_explanation *explanation) {
    if (!explanation->has_trace && !explanation->death) {
        ets_put_paragraph(out, "", "ExecuTorch's lines in the log tell of no failure.");
        return;
    }
    const char *verdict = explanation->death ? ets_format(out->arena, "The process died outside any run: %s.",
                                                          explanation->death)
                                             : "No run failed or was left unfinished.";
    size_t complete = explanation->complete_runs;
    bool has_gaps = explanation->cut_runs > 0 || explanation->dropped_spans > 0;
    const char *losses =
        has_gaps ? " The recorder dropped some events, so this may not be true of every run." : "";
    ets_put_paragraph(out, "",
                      ets_format(out->arena, "%s The trace holds %zu complete execution%s.%s", verdict,
                                 complete, ets_plural(complete), losses));
}

static const char *count_failures(ets_arena *arena, size_t runs, size_t files) {
    return ets_format(arena, "%zu run%s in %zu file%s", runs, ets_plural(runs), files, ets_plural(files));
}

static void put_group(ets_writer *out, const ets_failure_group *group) {
    ets_arena *arena = out->arena;
    const ets_incident *example = &group->example;
    ets_put(out, "\n");
    ets_put_paragraph(out, "",
                      ets_format(arena, "%s: %s", count_failures(arena, group->count, group->file_count),
                                 ets_describe_incident(arena, example)));
    ets_put(out, ets_is_markdown(out) ? "\n" : "");
    const ets_label *label = &example->label;
    const char *line = label->sources.count == 1 ? label->sources.items[0].frame->text : "";
    const char *source = ets_describe_sources(arena, label);
    put_fact(out, "source", *line ? ets_format(arena, "%s: %s", source, line) : source);
    put_fact(out, "cause", example->cause);
    put_fact(out, "to do", example->advice);
    put_fact(out, "all have",
             group->app_labels.labels.count ? ets_describe_app_labels(arena, &group->app_labels) : NULL);
    put_fact(out, "files",
             ets_format(arena, "%s%s", ets_join(arena, group->files.items, group->files.count, ", "),
                        group->file_count > group->files.count ? ", ..." : ""));
}

static void put_groups(ets_writer *out, const ets_explanation *explanation) {
    ets_put_heading(out, ets_format(out->arena, "%zu runs went wrong, in %zu of %zu files",
                                    explanation->incident_count, explanation->bad_file_count,
                                    explanation->file_count));
    size_t rest = explanation->incident_count;
    for (size_t i = 0; i < ETS_MIN(explanation->groups.count, (size_t)MOST_GROUPS_SHOWN); i++) {
        put_group(out, &explanation->groups.items[i]);
        rest -= explanation->groups.items[i].count;
    }
    ets_put(out, "\n");
    ets_put_paragraph(
        out, "",
        ets_format(out->arena, "%sExplain one of those files alone for its shapes and its log.",
                   rest ? ets_format(out->arena, "%zu more went wrong in other ways. ", rest) : ""));
}

void ets_view_explanation_text(ets_writer *out, const ets_explanation *explanation) {
    if (explanation->incidents.count == 0) {
        put_no_incident(out, explanation);
        return;
    }
    if (explanation->bad_file_count > 1 && explanation->groups.count < explanation->incident_count) {
        put_groups(out, explanation);
        return;
    }
    put_incident(out, explanation);
    if (explanation->incidents.count > 1) {
        put_heading(out, "Other runs that went wrong, latest first");
    }
    for (size_t i = 1; i < explanation->incidents.count; i++) {
        const ets_incident *incident = &explanation->incidents.items[i];
        const char *text = ets_describe_incident(out->arena, incident);
        put_item(out,
                 explanation->file_count > 1 ? ets_format(out->arena, "%s: %s", incident->file, text) : text);
    }
    size_t unlisted = explanation->incident_count - explanation->incidents.count;
    if (unlisted > 0) {
        put_item(out, ets_format(out->arena, "and %zu more", unlisted));
    }
}

void ets_view_error_code_text(ets_writer *out, const ets_error_code *code) {
    ets_put_heading(out, ets_format(out->arena, "%s (0x%02x, %u): %s", code->name, code->code, code->code,
                                    code->meaning));
    ets_put(out, "\n");
    ets_put_paragraph(out, "", code->advice);
}
