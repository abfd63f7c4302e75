#include "analysis/dataset/places.h"

#include "analysis/labels/describe.h"
#include "analysis/report/module_tree.h"

/* A label of a whole partition says only that the work is somewhere among its modules and lines. */
static ets_place place_of(ets_module_tree *modules, const ets_label *label) {
    ets_place place = {0};
    bool is_narrow = label->attribution != ETS_ATTRIBUTION_PARTITION;
    if (label->attribution == ETS_ATTRIBUTION_INSERTED) {
        return place;
    }
    if (label->modules.count == 1 || (label->modules.count && is_narrow)) {
        uint32_t module = ets_tree_module_of(modules, label);
        place.module = module ? modules->modules.items[module].path : "(root)";
    }
    if (label->sources.count == 1 || (label->sources.count && is_narrow)) {
        place.frame = *label->sources.items[0].frame;
        place.line_key = ets_line_key(modules->arena, &place.frame);
    }
    return place;
}

ets_place ets_place_of_label(ets_arena *arena, const ets_label *label) {
    return place_of(&(ets_module_tree){arena}, label);
}

/* What is neither in the total nor a delegate's work in its own unit overlaps other events, or counts
 * something else, so it must not be added to a module's or a line's time. */
static bool is_work_of_the_model(const ets_site *site) {
    return ets_site_kind(site) != ETS_ROW_FRAMEWORK && !site->wraps &&
           (site->counted ||
            (ets_site_is_in_own_unit(site) && site->label.attribution > ETS_ATTRIBUTION_PARTITION));
}

const ets_place *ets_place_sites(ets_arena *arena, const ets_analysis *analysis) {
    ets_place *places = ETS_NEW(arena, ets_place, analysis->sites.count);
    for (size_t number = 0; number < analysis->groups.count; number++) {
        const ets_group *group = &analysis->groups.items[number];
        ets_arena *scratch = ets_arena_open_child(arena);
        ets_module_tree modules = {arena};
        ets_keys stems = {0};
        ets_indices counts = {0};
        for (size_t i = 0; i < group->sites.count; i++) {
            const ets_site *site = &analysis->sites.items[group->sites.items[i]];
            ets_place *place = &places[group->sites.items[i]];
            if (is_work_of_the_model(site)) {
                *place = place_of(&modules, &site->label);
            }
            const char *stem = ets_format(scratch, "%s|%s|%s", place->module ? place->module : "", site->op,
                                          place->line_key ? place->line_key : "");
            uint32_t index = ets_keys_add_text(scratch, &stems, stem);
            if (index == counts.count) {
                ETS_PUSH(scratch, counts, 0);
            }
            place->key = ets_format(arena, "%s|%u", stem, counts.items[index]++);
        }
        ets_arena_close(scratch);
    }
    return places;
}
