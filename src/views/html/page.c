#include <etscope/runtime.h>

#include "base/path.h"
#include "views/html/parts.h"
#include "views/html/template.h"

/* Only the last part of each path, since the page is for other people. */
static void put_files(ets_json *json, const char *key, const ets_analysis *analysis) {
    ets_arena *arena = json->out->arena;
    const char *const companions[] = {analysis->program ? analysis->program->file : NULL,
                                      analysis->etrecord ? analysis->etrecord->file : NULL};
    ets_texts files = {0};
    for (size_t i = 0; i < ETS_COUNT(companions); i++) {
        if (companions[i]) {
            ETS_PUSH(arena, files, ets_file_name(companions[i]));
        }
    }
    for (size_t i = 0; i < analysis->trace->tracks.count && files.count < ETS_PAGE_NOTES; i++) {
        ets_add_distinct(arena, &files, ets_file_name(ets_track_at(analysis->trace, i)->file));
    }
    ets_json_begin_array(json, key);
    for (size_t i = 0; i < files.count; i++) {
        ets_page_text(json, NULL, files.items[i]);
    }
    ets_json_end_array(json);
}

static void put_incident(ets_page_writer *writer, const ets_incident *incident) {
    ets_json *json = &writer->json;
    const ets_error_code *code = ets_incident_code(incident);
    ets_json_begin_object(json, NULL);
    ets_page_prose(json, "sentence", ets_describe_incident(writer->arena, incident));
    ets_json_integer(json, "run", incident->run);
    ets_json_index(json, "instruction", incident->instruction);
    ets_json_integer(json, "label", ets_page_label(writer, &incident->label));
    ets_page_prose(json, "cause", incident->cause);
    ets_page_prose(json, "advice", incident->advice);
    ets_page_prose(json, "meaning",
                   code ? ets_format(writer->arena, "%s means that %s.", code->name, code->meaning) : NULL);
    ets_json_begin_array(json, "logs");
    for (size_t i = 0; i < incident->logs.count; i++) {
        ets_page_text(json, NULL, ets_describe_log(writer->arena, incident->logs.items[i]));
    }
    ets_json_end_array(json);
    ets_json_end_object(json);
}

static void put_problems(ets_page_writer *writer) {
    ets_json *json = &writer->json;
    const ets_page *page = writer->page;
    size_t shown = ETS_MIN(page->explanation.incidents.count, (size_t)ETS_PAGE_INCIDENTS);
    ets_json_integer(json, "hidden_problems", (int64_t)(page->explanation.incident_count - shown));
    ets_json_begin_array(json, "problems");
    for (size_t i = 0; i < shown; i++) {
        put_incident(writer, &page->explanation.incidents.items[i]);
    }
    if (page->first_nan) {
        ets_json_begin_object(json, NULL);
        ets_page_prose(json, "sentence", page->first_nan->sentence);
        ets_json_integer(json, "run", page->first_nan->run);
        ets_json_index(json, "instruction", page->first_nan->instruction);
        ets_json_integer(json, "label", ets_page_label(writer, page->first_nan->label));
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
}

void ets_view_page(ets_writer *out, const ets_page *page) {
    ets_page_writer writer = {
        .json = {.out = out}, .arena = out->arena, .page = page, .modules = {out->arena}};
    ets_json *json = &writer.json;
    ets_put(out, (const char *)ets_page_head);
    ets_json_begin_object(json, NULL);
    ets_json_integer(json, "schema", 2);
    ets_json_string(json, "version", ETS_VERSION);
    ets_page_sentences(json, "warnings", page->warnings);
    put_files(json, "files", page->profile.analysis);
    if (page->baseline.analysis) {
        put_files(json, "baseline_files", page->baseline.analysis);
    }
    put_problems(&writer);
    ets_page_groups(&writer);
    ets_page_timelines(&writer);
    ets_page_memory(&writer);
    ets_page_weights(&writer);
    ets_page_index(&writer);
    ets_json_end_object(json);
    ets_put(out, (const char *)ets_page_tail);
}
