/* A kind of run against its partner in the baseline: that one's places, and what `diff` says of the two. */
#include "base/units.h"
#include "views/diff/diff.h"
#include "views/html/parts.h"

/* The number, in the side's reports, of the table that a diff compared, or ETS_NONE if there is none. A diff
 * numbers its tables differently, so the table is found by its first run. */
static uint32_t table_number(const ets_page_side *side, const ets_diff_side *runs) {
    const ets_time_tables *times = side->reports[ETS_PAGE_BY_INSTRUCTION].times;
    return runs->table && runs->table->times->kind.runs.count
               ? times->table_of_run[runs->table->times->kind.runs.items[0]]
               : ETS_NONE;
}

static void put_change(ets_json *json, const ets_change *change) {
    ets_page_number(json, "base", change->levels[ETS_SIDE_BASE]);
    ets_page_number(json, "new", change->levels[ETS_SIDE_NEW]);
    ets_page_number(json, "change", change->amount);
    ets_page_number(json, "relative", change->relative);
    ets_page_number(json, "low", change->relative_low);
    ets_page_number(json, "high", change->relative_high);
    ets_json_string(json, "verdict", ets_change_verdict_name(change->verdict));
}

static void put_rows(ets_json *json, const char *key, const ets_diff_table *table) {
    ets_json_begin_object(json, key);
    ets_json_integer(json, "hidden", (int64_t)table->hidden_rows);
    ets_json_begin_array(json, "rows");
    for (size_t i = 0; i < table->rows.count; i++) {
        const ets_diff_row *row = &table->rows.items[i];
        ets_json_begin_object(json, NULL);
        ets_page_text(json, "name", row->row->name && *row->row->name ? row->row->name : "(unnamed)");
        ets_json_string(json, "unit", ets_unit_name(row->row->unit));
        put_change(json, &row->change);
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
    ets_json_end_object(json);
}

void ets_page_changes(ets_page_writer *writer, uint32_t table) {
    static const char *const keys[ETS_PAGE_DIFF_COUNT] = {"op", "module", "source"};
    ets_json *json = &writer->json;
    const ets_page *page = writer->page;
    for (size_t i = 0; i < page->diffs[0].tables.count; i++) {
        const ets_diff_table *pair = &page->diffs[0].tables.items[i];
        uint32_t partner = table_number(&page->baseline, &pair->sides[ETS_SIDE_BASE]);
        if (partner == ETS_NONE || table_number(&page->profile, &pair->sides[ETS_SIDE_NEW]) != table) {
            continue;
        }
        ets_json_begin_object(json, "baseline");
        ets_page_places(writer, &page->baseline, partner);
        ets_json_end_object(json);
        ets_json_begin_object(json, "changes");
        put_change(json, &pair->total);
        ets_page_sentences(json, "notes", pair->notes);
        for (size_t j = 0; j < ETS_PAGE_DIFF_COUNT; j++) {
            put_rows(json, keys[j], &page->diffs[j].tables.items[i]);
        }
        ets_json_end_object(json);
        return;
    }
}
