#include "analysis/report/rows.h"

#include "analysis/labels/describe.h"

typedef struct row_gatherer {
    ets_arena *arena, *scratch;
    ets_module_tree *modules;
    ets_keys names, keys; /* The keys are numbered as the rows. */
} row_gatherer;

/* Sites with the same name and number, in the same unit, share a row. */
typedef struct placement {
    const char *name;
    const char *detail;
    uint32_t number;
    bool is_remainder; /* It stands for time that has no place under this grouping. */
} placement;

static placement by_op(row_gatherer *work, const ets_site *site) {
    bool is_framework = ets_site_kind(site) == ETS_ROW_FRAMEWORK;
    uint32_t backend =
        site->label.backend ? ets_keys_add_text(work->scratch, &work->names, site->label.backend) + 1 : 0;
    return (placement){site->op, NULL, backend, is_framework};
}

static placement by_instruction(row_gatherer *work, const ets_site *site) {
    if (ets_site_kind(site) == ETS_ROW_FRAMEWORK) {
        return by_op(work, site);
    }
    return (placement){site->name, site->detail, site->index_in_group};
}

static placement by_backend(row_gatherer *work, const ets_site *site) {
    (void)work;
    ets_row_kind kind = ets_site_kind(site);
    if (kind == ETS_ROW_FRAMEWORK || kind == ETS_ROW_KERNEL) {
        return (placement){kind == ETS_ROW_KERNEL ? "(kernels)" : "(framework)",
                           .is_remainder = kind == ETS_ROW_FRAMEWORK};
    }
    return (placement){site->label.backend ? site->label.backend : "(delegate)"};
}

/* The row for a site that is not the model's own work, or has none of the labels that are asked for. */
static const char *remainder_name(const ets_site *site, size_t label_count, const char *unlabelled) {
    if (ets_site_kind(site) == ETS_ROW_FRAMEWORK) {
        return "(framework)";
    }
    if (site->wraps) {
        return "(delegate overhead)";
    }
    if (site->label.attribution == ETS_ATTRIBUTION_INSERTED) {
        return "(added by the backend)";
    }
    return label_count ? NULL : unlabelled;
}

static bool spans_several(const ets_site *site, size_t label_count) {
    return label_count > 1 && site->label.attribution == ETS_ATTRIBUTION_PARTITION;
}

static placement by_module(row_gatherer *work, const ets_site *site) {
    const char *remainder = remainder_name(site, site->label.modules.count, "(no module)");
    uint32_t module = remainder ? ets_tree_remainder(work->modules, 0, remainder)
                                : ets_tree_module_of(work->modules, &site->label);
    if (!remainder && spans_several(site, site->label.modules.count)) {
        module = ets_tree_remainder(work->modules, module, "(several modules)");
    }
    const ets_tree_module *found = &work->modules->modules.items[module];
    return (placement){module ? found->path : found->name, found->class_name, module, remainder != NULL};
}

static placement by_class(row_gatherer *work, const ets_site *site) {
    const char *remainder = remainder_name(site, site->label.modules.count, "(no module)");
    if (remainder || spans_several(site, site->label.modules.count)) {
        return (placement){remainder ? remainder : "(several modules)", .is_remainder = remainder != NULL};
    }
    uint32_t module = ets_tree_module_of(work->modules, &site->label);
    const char *name = work->modules->modules.items[module].class_name;
    return (placement){name ? name : "(root)"};
}

static placement by_source(row_gatherer *work, const ets_site *site) {
    const char *remainder = remainder_name(site, site->label.sources.count, "(no source line)");
    if (remainder || spans_several(site, site->label.sources.count)) {
        return (placement){remainder ? remainder : "(several lines)", .is_remainder = remainder != NULL};
    }
    /* Two files may have one name. A fused kernel is its first line's, in a row apart. */
    const ets_frame *frame = site->label.sources.items[0].frame;
    return (placement){ets_describe_sources(work->arena, &site->label), frame->text,
                       ets_keys_add_text(work->scratch, &work->names, frame->file)};
}

static placement place(row_gatherer *work, ets_grouping by, const ets_site *site) {
    static placement (*const placers[])(row_gatherer *, const ets_site *) = {
        [ETS_BY_OP] = by_op,       [ETS_BY_INSTRUCTION] = by_instruction, [ETS_BY_MODULE] = by_module,
        [ETS_BY_CLASS] = by_class, [ETS_BY_SOURCE] = by_source,           [ETS_BY_BACKEND] = by_backend,
    };
    /* What is not part of the total may overlap other events or count something else, so it is added only to
     * its like. Cycles of a kernel that is known to a module still belong to that module. */
    bool is_placed = site->label.attribution > ETS_ATTRIBUTION_PARTITION && !site->reading.aside &&
                     ets_site_kind(site) != ETS_ROW_COUNTER;
    return placers[site->counted || by == ETS_BY_INSTRUCTION || is_placed ? by : ETS_BY_OP](work, site);
}

static ets_row_section section_of(const ets_site *site) {
    return site->counted                   ? ETS_SECTION_COUNTED
           : ets_site_is_in_own_unit(site) ? ETS_SECTION_OWN_UNIT
                                           : ETS_SECTION_ASIDE;
}

static uint32_t find_row(row_gatherer *work, ets_grouping by, const ets_site *site, ets_report_table *table) {
    placement found = place(work, by, site);
    ets_row_section section = section_of(site);
    /* Two backends' cycles are not one unit. */
    const char *backend = section == ETS_SECTION_OWN_UNIT && site->label.backend ? site->label.backend : "";
    uint32_t key[] = {ets_keys_add_text(work->scratch, &work->names, found.name), found.number, site->unit,
                      section, ets_keys_add_text(work->scratch, &work->names, backend)};
    uint32_t row = ets_keys_add(work->scratch, &work->keys, key, sizeof key);
    if (row == table->rows.count) {
        ETS_PUSH(work->arena, table->rows,
                 (ets_row){.name = found.name,
                           .detail = found.detail,
                           .unit = site->unit,
                           .section = section,
                           .is_remainder = found.is_remainder});
    }
    if (by == ETS_BY_MODULE && site->counted) {
        work->modules->modules.items[found.number].row = row;
    }
    return row;
}

const uint32_t *ets_gather_rows(ets_arena *arena, ets_report_data *report, ets_module_tree *modules,
                                ets_report_table *table) {
    row_gatherer work = {arena, ets_arena_open_child(arena), modules};
    ETS_RESERVE(arena, table->rows, ETS_MIN(table->times->rows.count, (size_t)ETS_ROWS_OF_A_SMALL_TABLE));
    uint32_t *row_of_part = ets_new_indices(arena, table->times->rows.count);
    for (uint32_t i = 0; i < table->times->rows.count; i++) {
        const ets_site *site = table->times->rows.items[i].site;
        if (site->reading.timing == ETS_TIMING_IGNORED || !ets_site_passes(&report->filter, site)) {
            continue;
        }
        report->filtered_sites++;
        row_of_part[i] = find_row(&work, report->options.by, site, table);
        ets_row *row = &table->rows.items[row_of_part[i]];
        row->estimated |= site->reading.estimated;
        ETS_PUSH(arena, row->parts, i);
    }
    ets_arena_close(work.scratch);
    return row_of_part;
}

/* Clears whatever the part does not have in common with those that the row already has. */
static void keep_common(ets_row *row, const ets_site_time *part) {
    const ets_label *label = &part->label;
    const ets_event *span = part->site->event;
    bool is_same_call = span->chain == row->chain && span->instruction == row->instruction;
    row->chain = is_same_call ? row->chain : -1;
    row->instruction = is_same_call ? row->instruction : -1;
    row->label.attribution = ETS_MIN(row->label.attribution, label->attribution);
    row->label.backend = ets_same_text(row->label.backend, label->backend) ? label->backend : NULL;
    row->label.dtype = ets_same_text(row->label.dtype, label->dtype) ? label->dtype : NULL;
    row->label.operator_name =
        ets_same_text(row->label.operator_name, label->operator_name) ? label->operator_name : NULL;
    bool same_shapes = row->label.shapes.count == label->shapes.count;
    for (size_t i = 0; same_shapes && i < label->shapes.count; i++) {
        same_shapes = ets_same_sizes(&row->label.shapes.items[i], &label->shapes.items[i]);
    }
    row->label.shapes.count = same_shapes ? label->shapes.count : 0;
}

/* The slowest goes first, since a table has room for only a row's first module and line. */
static void put_slowest_first(ets_indices parts, const ets_site_time *all) {
    for (size_t i = 1; i < parts.count; i++) {
        uint32_t part = parts.items[i];
        if (all[part].typical > all[parts.items[0]].typical) {
            parts.items[i] = parts.items[0];
            parts.items[0] = part;
        }
    }
}

static void label_row(ets_arena *arena, const ets_site_time *all, ets_row *row) {
    put_slowest_first(row->parts, all);
    const ets_site_time *first = &all[row->parts.items[0]];
    row->label = first->label;
    row->chain = first->site->event->chain;
    row->instruction = row->chain == -1 ? -1 : first->site->event->instruction;
    ets_label_union sum = {0};
    const char **added = NULL; /* All the events of a delegate call may share its label, which is long. */
    for (size_t i = 0; row->parts.count > 1 && i < row->parts.count; i++) {
        const ets_site_time *part = &all[row->parts.items[i]];
        keep_common(row, part);
        if (!row->is_remainder && part->label.ops.items != added) {
            added = part->label.ops.items;
            ets_label_union_add(arena, &sum, &part->label);
        }
    }
    if (row->is_remainder) {
        bool is_inserted = row->label.attribution == ETS_ATTRIBUTION_INSERTED;
        row->label = (ets_label){is_inserted ? ETS_ATTRIBUTION_INSERTED : ETS_ATTRIBUTION_NONE,
                                 .backend = row->label.backend};
        row->chain = row->instruction = -1;
    } else if (row->parts.count > 1) {
        row->label.nodes = sum.label.nodes;
        row->label.ops = sum.label.ops;
        row->label.modules = sum.label.modules;
        row->label.sources = sum.label.sources;
    }
}

void ets_label_rows(ets_arena *arena, ets_report_table *table) {
    for (size_t i = 0; i < table->rows.count; i++) {
        label_row(arena, table->times->rows.items, &table->rows.items[i]);
    }
}
