/* The members of the page's data, and what their writers share. page/data.js reads what they write. */
#ifndef ETS_VIEWS_HTML_PARTS_H
#define ETS_VIEWS_HTML_PARTS_H

#include "analysis/report/module_tree.h"
#include "views/html/page.h"
#include "views/output/json.h"

/* Names, modules and labels recur in thousands of places, so each is given a number as it is first used, and
 * is written once, at the end, by ets_page_index. */
typedef struct ets_page_writer {
    ets_json json;
    ets_arena *arena;
    const ets_page *page;
    ets_keys names;
    ets_module_tree modules;
    ets_keys label_keys;
    ETS_LIST(const ets_label *) labels; /* Numbered as their keys. */
} ets_page_writer;

/* "groups": one for each kind of run. */
void ets_page_groups(ets_page_writer *writer);

/* "places" and "hidden_places", of one of a side's tables. */
void ets_page_places(ets_page_writer *writer, const ets_page_side *side, uint32_t table);

/* "baseline" and "changes", for one of the profile's tables. Nothing if there is no baseline. */
void ets_page_changes(ets_page_writer *writer, uint32_t table);

/* "timelines", and the "sites" and "lanes" that they refer to by number. */
void ets_page_timelines(ets_page_writer *writer);

/* "memory". */
void ets_page_memory(ets_page_writer *writer);

/* "weights" and "hidden_weight_bytes". */
void ets_page_weights(ets_page_writer *writer);

/* "labels", "stacks", "lines", "source_files", "modules" and "names". It comes last. */
void ets_page_index(ets_page_writer *writer);

/* Writes an item that is the name's number, or null for NULL. */
void ets_page_name(ets_page_writer *writer, const char *name);

/* The number of a label's operators, modules and source lines. NULL stands for one that has none. The label
 * must last until the index is written. */
uint32_t ets_page_label(ets_page_writer *writer, const ets_label *label);

/* Text as a terminal would show it, cut to ETS_PAGE_TEXT. For NULL a member is left out, and an item is null.
 */
void ets_page_text(ets_json *json, const char *key, const char *text);

/* The same for sentences or code, which keep their tabs and line ends and are cut to ETS_PAGE_PROSE. */
void ets_page_prose(ets_json *json, const char *key, const char *text);

/* No more than ETS_PAGE_NOTES of them, as prose. */
void ets_page_sentences(ets_json *json, const char *key, ets_texts texts);

/* To seven digits, which is more than the page shows. If it is not finite, a member is left out and an item
 * is null. */
void ets_page_number(ets_json *json, const char *key, double value);

#endif
