/* The one table, as the page holds it: a short array for each place. PLACE_COLUMNS in page/data.js names the
 * items. */
#include <math.h>

#include "analysis/labels/describe.h"
#include "base/units.h"
#include "views/html/parts.h"
#include "views/labels/label.h"

enum {
    FLAG_ESTIMATED = 1,
    FLAG_OWNS_OPS = 2, /* Its time is that of its label's operators, which is not so for a borrowed label. */
    FLAG_OWNS_LINES = 4,
    FLAG_OWN_UNIT = 8,
    FLAG_ASIDE = 16,
};

/* For each row of the one table, the name of the report's row that it is part of. */
static const char **row_names(ets_arena *arena, const ets_report_table *table) {
    const char **names = ETS_NEW(arena, const char *, table->times->rows.count);
    for (size_t i = 0; i < table->rows.count; i++) {
        const ets_row *row = &table->rows.items[i];
        for (size_t j = 0; j < row->parts.count; j++) {
            names[row->parts.items[j]] = row->name;
        }
    }
    return names;
}

static int flags_of(const ets_row *row, const ets_site *site) {
    return (row->estimated ? FLAG_ESTIMATED : 0) |
           (ets_label_is_sites_own(site, row->label.ops.count) ? FLAG_OWNS_OPS : 0) |
           (ets_label_is_sites_own(site, row->label.sources.count) ? FLAG_OWNS_LINES : 0) |
           (row->section == ETS_SECTION_OWN_UNIT ? FLAG_OWN_UNIT : 0) |
           (row->section == ETS_SECTION_ASIDE ? FLAG_ASIDE : 0);
}

static void put_amounts(ets_page_writer *writer, const ets_row *row) {
    const double amounts[] = {row->calls,     row->typical,   row->self.p50, row->self.min,
                              row->flop_rate, row->byte_rate, row->growth};
    for (size_t i = 0; i < ETS_COUNT(amounts); i++) {
        ets_page_number(&writer->json, NULL, amounts[i]);
    }
    ets_page_name(writer, ets_bound_name(row->roofline.bound));
}

static void put_place(ets_page_writer *writer, const ets_analysis *analysis, const ets_row *row,
                      const ets_site *site, const char **const names[ETS_PAGE_REPORT_COUNT]) {
    ets_json *json = &writer->json;
    const ets_label *label = &row->label;
    bool has_module = label->modules.count && ets_label_is_sites_own(site, 1);
    ets_json_begin_array(json, NULL);
    ets_page_name(writer, site->op && *site->op ? site->op : "(unnamed)");
    for (ets_page_report by = 0; by < ETS_PAGE_REPORT_COUNT; by++) {
        const char *name = names[by][row->parts.items[0]];
        ets_page_name(writer, name && *name ? name : "(unnamed)");
    }
    ets_page_name(writer, ets_row_kind_name(row->kind));
    ets_page_name(writer, ets_unit_name(row->unit));
    ets_page_name(writer, label->backend);
    ets_page_name(writer, ets_describe_shapes(writer->arena, label));
    ets_page_name(writer, label->dtype);
    ets_page_name(writer, row->detail);
    ets_page_name(writer, ets_attribution_name(label->attribution));
    ets_json_integer(json, NULL, site - analysis->sites.items);
    ets_json_index(json, NULL, row->instruction);
    ets_json_index(json, NULL, has_module ? (int64_t)ets_tree_module_of(&writer->modules, label) : -1);
    ets_json_integer(json, NULL, ets_page_label(writer, label));
    ets_json_integer(json, NULL, flags_of(row, site));
    put_amounts(writer, row);
    ets_json_end_array(json);
}

/* Only places with more typical time than this are written. Where a side has too many, each of its tables
 * keeps the same fraction of its own. */
static double place_cutoff(ets_arena *arena, const ets_report_data *report, const ets_report_table *table) {
    size_t all = 0, count = table->rows.count;
    for (size_t i = 0; i < report->tables.count; i++) {
        all += report->tables.items[i].rows.count;
    }
    if (all <= ETS_PAGE_PLACES) {
        return -INFINITY;
    }
    double *times = ETS_NEW(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        times[i] = table->rows.items[i].typical;
    }
    return ets_cutoff(times, count, ETS_MAX(count * ETS_PAGE_PLACES / all, (size_t)ETS_PAGE_NOTES));
}

void ets_page_places(ets_page_writer *writer, const ets_page_side *side, uint32_t table) {
    ets_json *json = &writer->json;
    const ets_report_data *report = &side->reports[ETS_PAGE_BY_INSTRUCTION];
    const ets_report_table *places = &report->tables.items[table];
    const char **names[ETS_PAGE_REPORT_COUNT];
    for (ets_page_report by = 0; by < ETS_PAGE_REPORT_COUNT; by++) {
        names[by] = row_names(writer->arena, &side->reports[by].tables.items[table]);
    }
    double cutoff = place_cutoff(writer->arena, report, places), hidden_time = 0;
    int64_t hidden = 0;
    ets_json_begin_array(json, "places");
    for (size_t i = 0; i < places->rows.count; i++) {
        const ets_row *row = &places->rows.items[i];
        if (row->typical > cutoff) {
            put_place(writer, side->analysis, row, places->times->rows.items[row->parts.items[0]].site,
                      names);
        } else {
            hidden++;
            hidden_time += ets_row_is_counted(row) ? row->typical : 0;
        }
    }
    ets_json_end_array(json);
    ets_json_begin_object(json, "hidden_places");
    ets_json_integer(json, "count", hidden);
    ets_page_number(json, "time", hidden_time);
    ets_json_end_object(json);
}
