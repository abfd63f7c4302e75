/* From spans to sites, and from sites to the instructions that they belong to. */
#include "analysis/core/stages.h"

typedef struct finding {
    ets_stage *stage;
    ets_arena *scratch;
    ets_keys sites;       /* Numbered as the analysis's. */
    ets_keys places;      /* Of the instructions of all groups. */
    ets_indices executed; /* By place: the index within its group. */
} finding;

static uint32_t find_executed(finding *work, uint32_t group_index, int32_t chain, int32_t instruction) {
    ets_group *group = &work->stage->analysis->groups.items[group_index];
    int32_t key[] = {(int32_t)group_index, chain, chain == -1 ? 0 : instruction};
    uint32_t place = ets_keys_add(work->scratch, &work->places, key, sizeof key);
    if (place == work->executed.count) {
        ETS_PUSH(work->scratch, work->executed, (uint32_t)group->instructions.count);
        ETS_PUSH(work->stage->arena, group->instructions, (ets_executed){key[1], key[2], .call = ETS_NONE});
    }
    return work->executed.items[place];
}

static void add_site(finding *work, uint32_t group_index, const ets_event *span) {
    ets_analysis *analysis = work->stage->analysis;
    ets_group *group = &analysis->groups.items[group_index];
    uint32_t index = (uint32_t)analysis->sites.count;
    ets_site site = {
        .event = span, .group = group_index, .executed = ETS_NONE, .role = ets_own_role(work->stage, span)};
    if (site.role == ETS_ROLE_KERNEL && span->chain == -1 && group->phase == ETS_PHASE_LOAD) {
        site.role = ETS_ROLE_DELEGATED; /* Only backends log while a method loads. */
    }
    if (site.role != ETS_ROLE_METHOD && site.role != ETS_ROLE_STEP &&
        (span->chain != -1 || site.role == ETS_ROLE_DELEGATED)) {
        site.executed = find_executed(work, group_index, span->chain, span->instruction);
        ets_executed *executed = &group->instructions.items[site.executed];
        executed->is_delegate |= site.role == ETS_ROLE_DELEGATED || site.role == ETS_ROLE_DELEGATE_CALL;
        if (ets_role_is_call(site.role) && executed->call == ETS_NONE) {
            executed->call = index;
        } else {
            ETS_PUSH(work->stage->arena, executed->inner, index);
        }
    }
    ETS_PUSH(work->stage->arena, analysis->sites, site);
    ETS_PUSH(work->stage->arena, group->sites, index);
}

static uint32_t find_site(finding *work, uint32_t group, const ets_event *span) {
    uint32_t key[] = {group,
                      span->name,
                      span->delegate_name,
                      (uint32_t)span->chain,
                      (uint32_t)span->instruction,
                      (uint32_t)span->delegate_id,
                      span->flags & ETS_EVENT_OTHER_CLOCK};
    uint32_t site = ets_keys_add(work->scratch, &work->sites, key, sizeof key);
    if (site == work->stage->analysis->sites.count) {
        add_site(work, group, span);
    }
    return site;
}

void ets_find_sites(ets_stage *stage) {
    ets_analysis *analysis = stage->analysis;
    const ets_event *events = analysis->trace->events.items;
    ets_span_time *spans = analysis->spans =
        ETS_NEW(stage->arena, ets_span_time, analysis->trace->events.count);
    finding work = {.stage = stage, .scratch = ets_arena_open_child(stage->arena)};
    for (uint32_t index = 0; index < analysis->runs.count; index++) {
        const ets_run *run = &analysis->runs.items[index];
        ETS_PUSH(stage->arena, analysis->groups.items[run->group].runs, index);
        for (size_t i = 0; i < run->event_count; i++) {
            const ets_event *event = &events[run->first_event + i];
            uint32_t site = ETS_NONE;
            if (stage->kinds.items[index].repeats_previous) {
                site = spans[run[-1].first_event + i].site;
            } else if (event->type == ETS_EVENT_SPAN) {
                site = find_site(&work, run->group, event);
            }
            spans[run->first_event + i] = (ets_span_time){.site = site, .parent = ETS_NONE};
        }
    }
    ets_arena_close(work.scratch);
}
