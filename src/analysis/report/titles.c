#include "analysis/report/titles.h"

#include "analysis/labels/describe.h"

enum {
    MOST_INPUTS_SHOWN = 3
};

static const char *describe_sizes(ets_arena *arena, const ets_run_sizes *sizes) {
    ets_texts shapes = {0};
    for (size_t i = 0; i < sizes->count && shapes.count <= MOST_INPUTS_SHOWN; i++) {
        if (sizes->items[i].sizes) {
            const char *shape =
                shapes.count < MOST_INPUTS_SHOWN ? ets_describe_shape(arena, &sizes->items[i]) : "...";
            ETS_PUSH(arena, shapes, shape);
        }
    }
    return shapes.count ? ets_join(arena, shapes.items, shapes.count, " ") : "no tensors";
}

const char *ets_describe_inputs(ets_arena *arena, const ets_run_kind *kind) {
    if (kind->smallest == kind->largest) {
        return kind->largest ? describe_sizes(arena, kind->largest) : NULL;
    }
    return ets_format(arena, "%s to %s", describe_sizes(arena, kind->smallest),
                      describe_sizes(arena, kind->largest));
}

/* `unnamed` numbers the groups that have no name, and `several` says whether that is needed. */
static const char *method_title(ets_arena *arena, const ets_group *group, ets_keys *unnamed, bool several) {
    const char *name = group->method.name;
    if (group->phase == ETS_PHASE_LOAD) {
        return name ? ets_format(arena, "load of %s", name) : "load";
    }
    if (name || group->alike.count) {
        return name ? name : ets_join(arena, group->alike.items, group->alike.count, " or ");
    }
    uint32_t number = ets_keys_add_address(arena, unnamed, group) + 1;
    return several ? ets_format(arena, "method %u", number) : "execution";
}

static const char *with_stage(ets_arena *arena, const char *title, const char *method,
                              const ets_run_kind *kind) {
    const char *stage = ets_stage_name(kind->stage);
    if (kind->pace != ETS_ONE_PACE) {
        return ets_format(arena, "%s, %s runs", title, kind->pace == ETS_LONG_RUNS ? "long" : "short");
    }
    if (!stage || ets_same_text(stage, method)) {
        return title;
    }
    return ets_format(arena, "%s, %s%s", title, stage, kind->is_stage_inferred ? " (inferred)" : "");
}

/* A trait is text that may tell two tables of one title apart, or NULL if the table does not have it. */
typedef const char *(*trait)(ets_arena *arena, const ets_analysis *analysis, const ets_time_table *times);

static const char *program_trait(ets_arena *arena, const ets_analysis *analysis,
                                 const ets_time_table *times) {
    const ets_group *group = times->kind.group;
    uint64_t fingerprint = !group->fingerprint && group->method.plan && analysis->inputs->programs.count > 1
                               ? group->model.program->fingerprint
                               : group->fingerprint;
    return fingerprint ? ets_format(arena, "%" PRIx64, fingerprint) : NULL;
}

static const char *file_trait(ets_arena *arena, const ets_analysis *analysis, const ets_time_table *times) {
    const ets_program *program = times->kind.group->model.program;
    if (program && analysis->inputs->programs.count > 1) {
        return ets_format(arena, "of %s", program->file);
    }
    const ets_track *track = ets_track_of_run(analysis, times->kind.group->runs.items[0]);
    return ets_format(arena, "of the program in %s", track->file);
}

static const char *threads_trait(ets_arena *arena, const ets_analysis *analysis,
                                 const ets_time_table *times) {
    (void)analysis;
    uint32_t threads = times->kind.threads;
    return threads ? ets_format(arena, "%u thread%s", threads, ets_plural(threads)) : NULL;
}

static const char *inputs_trait(ets_arena *arena, const ets_analysis *analysis, const ets_time_table *times) {
    (void)analysis;
    const char *inputs = ets_describe_inputs(arena, &times->kind);
    return inputs ? ets_format(arena, "on %s", inputs) : NULL;
}

/* Where tables with one title differ in the trait `tested`, each gets the trait `shown` added to its title.
 */
static void tell_apart(ets_arena *arena, ets_report_data *report, trait tested, trait shown) {
    typedef struct namesakes {
        const char *trait;
        bool differ;
    } namesakes;
    ETS_LIST(namesakes) sets = {0};
    ets_keys titles = {0};
    for (size_t i = 0; i < report->tables.count; i++) {
        const ets_report_table *table = &report->tables.items[i];
        const char *own = tested(arena, report->analysis, table->times);
        uint32_t set = ets_keys_add_text(arena, &titles, table->title);
        if (set == sets.count) {
            ETS_PUSH(arena, sets, (namesakes){own});
        }
        sets.items[set].differ |= !ets_same_text(own, sets.items[set].trait);
    }
    for (size_t i = 0; i < report->tables.count; i++) {
        ets_report_table *table = &report->tables.items[i];
        bool differ = sets.items[ets_keys_find_text(&titles, table->title)].differ;
        const char *own = differ ? shown(arena, report->analysis, table->times) : NULL;
        table->title = own ? ets_format(arena, "%s, %s", table->title, own) : table->title;
    }
}

void ets_give_titles(ets_arena *arena, ets_report_data *report) {
    ets_keys unnamed = {0}, titles = {0};
    for (int round = 0; round < 2; round++) {
        bool several = unnamed.list.count > 1; /* Known only in the second round. */
        for (size_t i = 0; i < report->tables.count; i++) {
            ets_report_table *table = &report->tables.items[i];
            table->title = method_title(arena, table->group, &unnamed, several);
        }
    }
    tell_apart(arena, report, program_trait, file_trait);
    for (size_t i = 0; i < report->tables.count; i++) {
        ets_report_table *table = &report->tables.items[i];
        table->title = with_stage(arena, table->title, table->group->method.name, &table->times->kind);
    }
    tell_apart(arena, report, threads_trait, threads_trait);
    tell_apart(arena, report, inputs_trait, inputs_trait);
    /* What is left differs in its instructions or its unit. */
    for (size_t i = 0; i < report->tables.count; i++) {
        ets_report_table *table = &report->tables.items[i];
        size_t known = titles.list.count;
        if (ets_keys_add_text(arena, &titles, table->title) < known) {
            table->title =
                ets_format(arena, "%s, as it ran in run %u", table->title, table->times->kind.runs.items[0]);
        }
    }
}
