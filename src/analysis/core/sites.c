/* From spans to sites, and from sites to the instructions that they belong to. */
#include "analysis/core/run_reader.h"
#include "analysis/core/stages.h"

/* Maps of sites are kept for this many events in all. A trace whose runs all differ has the rest looked up
 * each time that they are read, so that its memory does not follow its length. */
enum {
    MOST_MAPPED_EVENTS = 1 << 22,
    /* A site keeps its first span's whole run, since a backend's convention may look at the rest of it. Past
     * this many events, as when an app gives a span a new name in each run, only a delegate's site does. */
    MOST_KEPT_EVENTS = 1 << 19,
};

typedef struct site_finder {
    ets_stage *stage;
    ets_keys places;      /* Of the instructions of all groups. */
    ets_indices executed; /* By place: the index within its group. */
    ets_keys patterns;    /* A group and a pattern. */
    ets_indices maps;     /* Numbered as those. */
    size_t mapped_events, kept_events;
} site_finder;

static uint32_t find_executed(site_finder *finder, uint32_t group_index, int32_t chain, int32_t instruction) {
    ets_group *group = &finder->stage->analysis->groups.items[group_index];
    int32_t key[] = {(int32_t)group_index, chain, chain == -1 ? 0 : instruction};
    uint32_t place = ets_keys_add(finder->stage->scratch, &finder->places, key, sizeof key);
    if (place == finder->executed.count) {
        ETS_PUSH(finder->stage->scratch, finder->executed, (uint32_t)group->instructions.count);
        ETS_PUSH(finder->stage->arena, group->instructions, (ets_executed){key[1], key[2], .call = ETS_NONE});
    }
    return finder->executed.items[place];
}

static void add_site(site_finder *finder, uint32_t group_index, const ets_event *span) {
    ets_analysis *analysis = finder->stage->analysis;
    ets_group *group = &analysis->groups.items[group_index];
    uint32_t index = (uint32_t)analysis->sites.count;
    ets_site site = {.event = span,
                     .group = group_index,
                     .index_in_group = (uint32_t)group->sites.count,
                     .executed = ETS_NONE,
                     .role = ets_own_role(finder->stage, span)};
    if (site.role == ETS_ROLE_KERNEL && span->chain == -1 && group->phase == ETS_PHASE_LOAD) {
        site.role = ETS_ROLE_DELEGATED; /* Only backends log while a method loads. */
    }
    if (site.role != ETS_ROLE_METHOD && site.role != ETS_ROLE_STEP &&
        (span->chain != -1 || site.role == ETS_ROLE_DELEGATED)) {
        site.executed = find_executed(finder, group_index, span->chain, span->instruction);
        ets_executed *executed = &group->instructions.items[site.executed];
        executed->is_delegate |= site.role == ETS_ROLE_DELEGATED || site.role == ETS_ROLE_DELEGATE_CALL;
        if (ets_role_is_call(site.role) && executed->call == ETS_NONE) {
            executed->call = index;
        } else {
            ETS_PUSH(finder->stage->arena, executed->inner, index);
        }
    }
    ETS_PUSH(finder->stage->arena, analysis->sites, site);
    ETS_PUSH(finder->stage->arena, group->sites, index);
}

/* Adds the sites that are new in the run, and returns its map. */
static uint32_t map_run(site_finder *finder, uint32_t index) {
    ets_stage *stage = finder->stage;
    ets_analysis *analysis = stage->analysis;
    const ets_run *run = ets_run_at(analysis, index);
    const ets_event *events = ets_events_of(stage, run), *kept = NULL;
    size_t sites_before = analysis->sites.count;
    bool has_room = finder->mapped_events + run->event_count <= MOST_MAPPED_EVENTS;
    uint32_t *map = has_room ? ets_new_indices(stage->arena, run->event_count) : NULL;
    for (size_t i = 0; i < run->event_count; i++) {
        if (events[i].type != ETS_EVENT_SPAN) {
            continue;
        }
        ets_site_key key = ets_site_key_of(run->group, &events[i]);
        uint32_t site = ets_keys_add(stage->arena, &analysis->site_keys, &key, sizeof key);
        if (site == analysis->sites.count) {
            if (!kept && (finder->kept_events < MOST_KEPT_EVENTS || ets_event_is_delegated(&events[i]))) {
                kept = ets_keep_spans(stage->arena, events, run->event_count);
                finder->kept_events += run->event_count;
            }
            add_site(finder, run->group, kept ? &kept[i] : ets_keep_spans(stage->arena, &events[i], 1));
            ETS_LAST(analysis->sites).block = ets_block_of_run(analysis, index);
        }
        if (map) {
            map[i] = site;
        }
    }
    if (analysis->sites.count > sites_before) {
        ETS_PUSH(stage->scratch, stage->first_runs, index);
    }
    if (!map) {
        return ETS_NONE;
    }
    finder->mapped_events += run->event_count;
    ETS_PUSH(stage->arena, analysis->site_maps, map);
    return (uint32_t)analysis->site_maps.count - 1;
}

void ets_find_sites(ets_stage *stage) {
    ets_analysis *analysis = stage->analysis;
    site_finder finder = {stage};
    for (uint32_t index = 0; index < analysis->runs.count; index++) {
        ets_run *run = ets_run_at(analysis, index);
        ETS_PUSH(stage->arena, analysis->groups.items[run->group].runs, index);
        uint32_t key[] = {run->group, run->pattern};
        uint32_t pattern = ets_keys_add(stage->scratch, &finder.patterns, key, sizeof key);
        if (pattern == finder.maps.count) {
            uint32_t map = map_run(&finder, index);
            ETS_PUSH(stage->scratch, finder.maps, map);
        }
        run->site_map = finder.maps.items[pattern];
    }
}
