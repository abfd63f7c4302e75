#include "analysis/memory/allocators.h"

#include "formats/traces/block_reader.h"

/* An allocator's sums in the latest block and track that used it. */
typedef struct running_sums {
    uint32_t block, track;
    uint64_t in_block, in_track;
} running_sums;

typedef struct tally {
    ets_keys names;
    ETS_LIST(running_sums) sums;
} tally;

static void add_allocation(ets_arena *arena, ets_memory *memory, tally *counts, const ets_trace *trace,
                           uint32_t block, const ets_trace_allocation *allocation) {
    const char *name = ets_trace_name(trace, allocation->allocator_name);
    uint32_t key[] = {allocation->allocator_name, name ? 0 : (uint32_t)allocation->allocator};
    uint32_t index = ets_keys_add(arena, &counts->names, key, sizeof key);
    if (index == memory->allocators.count) {
        ETS_PUSH(arena, memory->allocators,
                 (ets_allocator_use){
                     .name = name ? name : ets_format(arena, "allocator %d", allocation->allocator),
                     .is_temporary = ets_same_text(name, "temporary_pool"),
                 });
        ETS_PUSH(arena, counts->sums, (running_sums){0});
    }
    ets_allocator_use *use = &memory->allocators.items[index];
    running_sums *sums = &counts->sums.items[index];
    uint32_t track = ets_block_at(trace, block)->track;
    *sums = (running_sums){block, track, sums->block == block ? sums->in_block : 0,
                           sums->track == track ? sums->in_track : 0};
    ets_accumulate(&sums->in_block, allocation->size);
    ets_accumulate(&sums->in_track, allocation->size);
    ets_accumulate(&use->total, allocation->size);
    use->allocations++;
    use->largest_run = ETS_MAX(use->largest_run, sums->in_block);
    use->needed = use->is_temporary ? use->largest_run : ETS_MAX(use->needed, sums->in_track);
}

static void add_allocators(ets_arena *arena, ets_memory *memory, const ets_trace *trace, const char *method) {
    tally counts = {0};
    ets_block_reader reader = ets_open_block_reader(arena, trace, "adding up allocations");
    bool is_cut = false;
    for (uint32_t i = 0; i < trace->blocks.count; i++) {
        const ets_block *block = ets_block_at(trace, i);
        const char *ran = ets_trace_name(trace, block->method);
        if (method && ran && !ets_same_text(method, ran)) {
            continue;
        }
        is_cut = is_cut || block->flags & ETS_BLOCK_CUT || ets_track_at(trace, block->track)->dropped.spans;
        for (size_t j = 0; ets_block_has(block, ETS_EVENT_ALLOCATION) && j < block->event_count; j++) {
            const ets_event *event = &ets_read_block(&reader, i, NULL)->items[j];
            if (event->type == ETS_EVENT_ALLOCATION) {
                add_allocation(arena, memory, &counts, trace, i, event->allocation);
            }
        }
    }
    if (is_cut && memory->allocators.count) {
        ETS_PUSH(arena, memory->warnings,
                 "the trace has lost events, so its pools may need more than is shown");
    }
}

/* Loading takes nearly all of the method pool, so a trace that began after it shows far too little. */
static void warn_of_missing_load(ets_arena *arena, ets_memory *memory, const ets_analysis *analysis,
                                 const char *method) {
    ets_keys loaded = {0};
    for (size_t i = 0; i < analysis->groups.count; i++) {
        const ets_group *group = &analysis->groups.items[i];
        if (group->phase == ETS_PHASE_LOAD) {
            ets_keys_add_text(arena, &loaded, group->method.name ? group->method.name : "");
        }
    }
    bool has_unnamed_load = ets_keys_find_text(&loaded, "") != ETS_NONE;
    for (size_t i = 0; i < analysis->groups.count && !has_unnamed_load; i++) {
        const char *name = analysis->groups.items[i].method.name;
        bool is_asked = !method || !name || ets_same_text(method, name);
        if (is_asked && (name ? ets_keys_find_text(&loaded, name) == ETS_NONE : loaded.list.count == 0)) {
            ets_add_text(arena, &memory->warnings,
                         "the load of %s was not recorded, so the pools may need more than is shown",
                         name ? name : "the method");
            return;
        }
    }
}

void ets_measure_allocators(ets_arena *arena, ets_memory *memory, const ets_analysis *analysis,
                            const char *method) {
    add_allocators(arena, memory, analysis->trace, method);
    if (memory->allocators.count) {
        warn_of_missing_load(arena, memory, analysis, method);
    }
}
