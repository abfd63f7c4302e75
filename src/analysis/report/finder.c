#include "analysis/report/finder.h"

#include "analysis/labels/describe.h"

static int largest_first(const void *a, const void *b) {
    const ets_culprit *first = a;
    const ets_culprit *second = b;
    int order = ETS_COMPARE(second->amount, first->amount);
    return order ? order : ETS_COMPARE(first->largest, second->largest);
}

static const char *name_of(ets_arena *arena, const ets_site *site) {
    bool has_place = !site->wraps && site->label.attribution > ETS_ATTRIBUTION_INSERTED;
    const char *source = has_place ? ets_describe_sources(arena, &site->label) : NULL;
    return source ? ets_format(arena, "%s at %s", site->op, source) : site->op;
}

ets_culprits ets_rank_culprits(const ets_finder *finder, double (*amount)(const ets_site_time *part)) {
    const ets_time_table *times = finder->times;
    ets_keys names = {0};
    ets_culprits culprits = {0};
    for (size_t i = 0; i < times->rows.count; i++) {
        const ets_site_time *part = &times->rows.items[i];
        if (!part->site->counted || amount(part) == 0) {
            continue;
        }
        const char *name = name_of(finder->arena, part->site);
        uint32_t index = ets_keys_add_text(finder->arena, &names, name);
        if (index == culprits.count) {
            ETS_PUSH(finder->arena, culprits, (ets_culprit){name, part});
        }
        ets_culprit *culprit = &culprits.items[index];
        culprit->amount += amount(part);
        culprit->largest = amount(part) > amount(culprit->largest) ? part : culprit->largest;
    }
    ETS_SORT(culprits, largest_first);
    return culprits;
}
