#include <etscope/runtime.h>

#include "base/path.h"
#include "views/html/parts.h"
#include "views/html/template.h"

/* Only the last part of each path, since the page is for other people. */
static void put_files(ets_json *json, const ets_analysis *analysis) {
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
        ets_add_distinct(arena, &files, ets_file_name(analysis->trace->tracks.items[i].file));
    }
    ets_page_text(json, "subject", files.count > 0 ? files.items[0] : "");
    ets_page_texts(json, "files", files, ETS_PAGE_NOTES);
}

static void put_incident(ets_json *json, const ets_incident *incident) {
    ets_arena *arena = json->out->arena;
    const ets_error_code *code = ets_incident_code(incident);
    ets_json_begin_object(json, NULL);
    ets_page_text(json, "sentence", ets_describe_incident(arena, incident));
    ets_json_integer(json, "run", incident->run);
    ets_page_label(json, &incident->label);
    ets_texts meaning = {0};
    if (code) {
        ets_add_text(arena, &meaning, "%s means that %s.", code->name, code->meaning);
    }
    if (incident->advice) {
        ETS_PUSH(arena, meaning, incident->advice);
    }
    ets_page_text(json, "meaning", meaning.count ? ets_join(arena, meaning.items, meaning.count, " ") : NULL);
    ets_json_begin_array(json, "logs");
    for (size_t i = 0; i < incident->logs.count; i++) {
        ets_page_text(json, NULL, ets_describe_log(arena, incident->logs.items[i]));
    }
    ets_json_end_array(json);
    ets_json_end_object(json);
}

static void put_problems(ets_json *json, const ets_page *page) {
    ets_json_integer(json, "incident_count", (int64_t)page->explanation.incident_count);
    ets_json_begin_array(json, "incidents");
    for (size_t i = 0; i < ETS_MIN(page->explanation.incidents.count, (size_t)ETS_PAGE_INCIDENTS); i++) {
        put_incident(json, &page->explanation.incidents.items[i]);
    }
    ets_json_end_array(json);
    if (page->first_nan) {
        ets_json_begin_object(json, "first_nan");
        ets_page_text(json, "sentence", page->first_nan->sentence);
        ets_json_integer(json, "run", page->first_nan->run);
        if (page->first_nan->label) {
            ets_page_label(json, page->first_nan->label);
        }
        ets_json_end_object(json);
    }
}

void ets_view_page(ets_writer *out, const ets_page *page) {
    ets_json json = {.out = out};
    ets_put(out, (const char *)ets_page_head);
    ets_json_begin_object(&json, NULL);
    ets_json_integer(&json, "schema", 1);
    ets_json_string(&json, "version", ETS_VERSION);
    ets_page_texts(&json, "warnings", page->warnings, ETS_PAGE_NOTES);
    put_files(&json, page->analysis);
    put_problems(&json, page);
    ets_page_groups(&json, page);
    ets_page_timelines(&json, page);
    ets_page_memory(&json, &page->memory);
    ets_json_end_object(&json);
    ets_put(out, (const char *)ets_page_tail);
}
