#include "analysis/report/rows.h"

#include "analysis/labels/describe.h"

typedef struct gathering {
    ets_arena *arena;
    const ets_analysis *analysis;
    ets_module_tree *modules;
    ets_keys names, keys; /* The keys are numbered as the rows. */
} gathering;

/* Sites with the same name and number, in the same unit, share a row. */
typedef struct placement {
    const char *name;
    const char *detail;
    uint32_t number;
    bool is_remainder; /* It stands for time that has no place under this grouping. */
} placement;

ets_row_kind ets_site_kind(const ets_site *site) {
    switch (site->role) {
    case ETS_ROLE_KERNEL:
        return ETS_ROW_KERNEL;
    case ETS_ROLE_OPERATOR_CALL:
        return site->wraps ? ETS_ROW_FRAMEWORK : ETS_ROW_KERNEL;
    case ETS_ROLE_DELEGATE_CALL:
        return ETS_ROW_DELEGATE_OVERHEAD;
    case ETS_ROLE_DELEGATED:
        return site->unit == ETS_UNIT_BYTES || site->unit == ETS_UNIT_COUNT ? ETS_ROW_COUNTER
                                                                            : ETS_ROW_DELEGATED;
    default:
        return ETS_ROW_FRAMEWORK;
    }
}

static placement by_op(gathering *work, const ets_site *site) {
    bool is_framework = ets_site_kind(site) == ETS_ROW_FRAMEWORK;
    uint32_t backend =
        site->label.backend ? ets_keys_add_text(work->arena, &work->names, site->label.backend) + 1 : 0;
    return (placement){site->op, NULL, backend, is_framework};
}

static placement by_instruction(gathering *work, const ets_site *site) {
    if (ets_site_kind(site) == ETS_ROW_FRAMEWORK) {
        return by_op(work, site);
    }
    return (placement){site->name, site->detail, (uint32_t)(site - work->analysis->sites.items)};
}

static placement by_backend(gathering *work, const ets_site *site) {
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

static placement by_module(gathering *work, const ets_site *site) {
    const char *remainder = remainder_name(site, site->label.modules.count, "(no module)");
    uint32_t module = remainder ? ets_tree_remainder(work->modules, 0, remainder)
                                : ets_tree_module_of(work->modules, &site->label);
    if (!remainder && spans_several(site, site->label.modules.count)) {
        module = ets_tree_remainder(work->modules, module, "(several modules)");
    }
    const ets_tree_module *found = &work->modules->modules.items[module];
    return (placement){module ? found->path : found->name, found->class_name, module, remainder != NULL};
}

static placement by_class(gathering *work, const ets_site *site) {
    const char *remainder = remainder_name(site, site->label.modules.count, "(no module)");
    if (remainder || spans_several(site, site->label.modules.count)) {
        return (placement){remainder ? remainder : "(several modules)", .is_remainder = remainder != NULL};
    }
    uint32_t module = ets_tree_module_of(work->modules, &site->label);
    const char *name = work->modules->modules.items[module].class_name;
    return (placement){name ? name : "(root)"};
}

static placement by_source(gathering *work, const ets_site *site) {
    const char *remainder = remainder_name(site, site->label.sources.count, "(no source line)");
    if (remainder || spans_several(site, site->label.sources.count)) {
        return (placement){remainder ? remainder : "(several lines)", .is_remainder = remainder != NULL};
    }
    /* Two files may have one name. A fused kernel is its first line's, in a row apart. */
    const ets_frame *frame = site->label.sources.items[0].frame;
    return (placement){ets_describe_sources(work->arena, &site->label), frame->text,
                       ets_keys_add_text(work->arena, &work->names, frame->file)};
}

static placement place(gathering *work, ets_grouping by, const ets_site *site) {
    static placement (*const placers[])(gathering *, const ets_site *) = {
        [ETS_BY_OP] = by_op,       [ETS_BY_INSTRUCTION] = by_instruction, [ETS_BY_MODULE] = by_module,
        [ETS_BY_CLASS] = by_class, [ETS_BY_SOURCE] = by_source,           [ETS_BY_BACKEND] = by_backend,
    };
    /* What is not part of the total may overlap other events or count something else, so it is added only to
     * its like. Cycles of a kernel that is known to a module still belong to that module. */
    bool is_placed = site->label.attribution > ETS_ATTRIBUTION_PARTITION && !site->reading.aside &&
                     ets_site_kind(site) != ETS_ROW_COUNTER;
    return placers[site->counted || by == ETS_BY_INSTRUCTION || is_placed ? by : ETS_BY_OP](work, site);
}

/* Clears whatever the site does not have in common with those that the row already has. */
static void keep_common(ets_row *row, const ets_site *site) {
    const ets_label *label = &site->label;
    bool is_same_call = site->event->chain == row->chain && site->event->instruction == row->instruction;
    row->chain = is_same_call ? row->chain : -1;
    row->instruction = is_same_call ? row->instruction : -1;
    row->label.attribution = ETS_MIN(row->label.attribution, label->attribution);
    row->label.backend = ets_same_text(row->label.backend, label->backend) ? label->backend : NULL;
    row->label.operator_name =
        ets_same_text(row->label.operator_name, label->operator_name) ? label->operator_name : NULL;
    bool same_shapes = row->label.shapes.count == label->shapes.count;
    for (size_t i = 0; same_shapes && i < label->shapes.count; i++) {
        same_shapes = ets_same_sizes(&row->label.shapes.items[i], &label->shapes.items[i]);
    }
    row->label.shapes.count = same_shapes ? label->shapes.count : 0;
}

static void label_row(const gathering *work, ets_row *row) {
    const ets_site *first = &work->analysis->sites.items[row->sites.items[0]];
    row->label = first->label;
    row->chain = first->event->chain;
    row->instruction = row->chain == -1 ? -1 : first->event->instruction;
    ets_label_union all = {0};
    const char **added = NULL; /* All the events of a delegate call may share its label, which is long. */
    for (size_t i = 0; row->sites.count > 1 && i < row->sites.count; i++) {
        const ets_site *site = &work->analysis->sites.items[row->sites.items[i]];
        keep_common(row, site);
        if (!row->is_remainder && site->label.ops.items != added) {
            added = site->label.ops.items;
            ets_label_union_add(work->arena, &all, &site->label);
        }
    }
    if (row->is_remainder) {
        bool is_inserted = row->label.attribution == ETS_ATTRIBUTION_INSERTED;
        row->label = (ets_label){is_inserted ? ETS_ATTRIBUTION_INSERTED : ETS_ATTRIBUTION_NONE,
                                 .backend = row->label.backend};
        row->chain = row->instruction = -1;
    } else if (row->sites.count > 1) {
        row->label.nodes = all.label.nodes;
        row->label.ops = all.label.ops;
        row->label.modules = all.label.modules;
        row->label.sources = all.label.sources;
    }
}

/* The slowest is kept first, since a table has room for only a row's first module and line. */
static void add_site(ets_arena *arena, ets_indices *sites, uint32_t site, const double *times) {
    ETS_PUSH(arena, *sites, site);
    if (times[site] > times[sites->items[0]]) {
        ETS_LAST(*sites) = sites->items[0];
        sites->items[0] = site;
    }
}

void ets_gather_rows(ets_arena *arena, const ets_analysis *analysis, ets_grouping by, const double *times,
                     ets_module_tree *modules, ets_report_table *table) {
    gathering work = {.arena = arena, .analysis = analysis, .modules = modules};
    for (size_t i = 0; i < table->sites.count; i++) {
        uint32_t index = table->sites.items[i];
        const ets_site *site = &analysis->sites.items[index];
        if (site->reading.timing == ETS_TIMING_IGNORED) {
            continue;
        }
        placement found = place(&work, by, site);
        uint32_t key[] = {ets_keys_add_text(arena, &work.names, found.name), found.number, site->unit,
                          site->counted};
        uint32_t row = ets_keys_add(arena, &work.keys, key, sizeof key);
        if (row == table->rows.count) {
            ETS_PUSH(arena, table->rows,
                     (ets_row){.name = found.name,
                               .detail = found.detail,
                               .unit = site->unit,
                               .counted = site->counted,
                               .is_remainder = found.is_remainder});
        }
        if (by == ETS_BY_MODULE && site->counted) {
            modules->modules.items[found.number].row = row;
        }
        table->rows.items[row].estimated |= site->reading.estimated;
        add_site(arena, &table->rows.items[row].sites, index, times);
    }
    for (size_t i = 0; i < table->rows.count; i++) {
        label_row(&work, &table->rows.items[i]);
    }
}
