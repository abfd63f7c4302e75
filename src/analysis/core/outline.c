#include "analysis/core/outline.h"

#include "analysis/backends/backends.h"
#include "analysis/labels/operator_name.h"

ets_outliner ets_open_outliner(ets_stage *stage) {
    const ets_keys *names = &stage->analysis->trace->names;
    ets_outliner outliner = {stage, ETS_NEW(stage->scratch, bool, names->list.count),
                             ETS_NEW(stage->scratch, bool, names->list.count),
                             ets_keys_find_text(names, "JF_CALL")};
    for (size_t i = 0; i < names->list.count; i++) {
        outliner.is_kernel[i] = ets_starts_with(names->list.items[i].text, ETS_KERNEL_PREFIX);
        outliner.always_repeats[i] = ets_event_always_repeats(names->list.items[i].text);
    }
    return outliner;
}

/* What identifies a delegate's span, if its backend logs the same ones in every execution; or else 0. */
static uint64_t lasting_identity(const ets_outliner *outliner, const ets_event *span) {
    if (span->delegate_name != ETS_NONE) {
        return outliner->always_repeats[span->delegate_name] ? (uint64_t)span->delegate_name + 1 : 0;
    }
    if (span->delegate_id != -1 && span->metadata && ets_numbered_event_always_repeats(span)) {
        return ((uint64_t)(uint32_t)span->delegate_id << 8 | span->metadata->data[0]) + 1;
    }
    return 0;
}

const ets_outline *ets_outline_run(ets_outliner *outliner, const ets_run *run) {
    const ets_event *events = ets_events_of(outliner->stage, run);
    ets_outline *outline = &outliner->latest;
    ets_outlined_call next = {.kernel = ETS_NONE};
    outline->calls.count = 0;
    outline->jumps = outline->has_spans = false;
    for (const ets_event *span = events; span < events + run->event_count; span++) {
        outline->has_spans |= span->type == ETS_EVENT_SPAN;
        if (span->type != ETS_EVENT_SPAN || span->chain == -1) {
            continue;
        }
        uint64_t identity = ets_ran_to_the_end(run) ? lasting_identity(outliner, span) : 0;
        if (identity) {
            next.delegated = next.delegated * 1000003 + identity;
        } else if (span->name != ETS_NONE && outliner->is_kernel[span->name]) {
            next.kernel = span->name;
        } else if (ets_role_is_call(ets_own_role(outliner->stage, span))) {
            ETS_PUSH(outliner->stage->scratch, outline->calls,
                     (ets_outlined_call){
                         {span->chain, span->instruction}, span->name, next.kernel, next.delegated});
            outline->jumps |= span->name == outliner->jump;
            next = (ets_outlined_call){.kernel = ETS_NONE};
        }
    }
    return outline;
}

void ets_merge_outline(ets_arena *arena, ets_outline *merged, const ets_outline *run) {
    merged->jumps |= run->jumps;
    merged->has_spans |= run->has_spans;
    for (size_t i = 0; i < run->calls.count; i++) {
        const ets_outlined_call *call = &run->calls.items[i];
        if (ets_keys_add(arena, &merged->places, call->place, sizeof call->place) == merged->calls.count) {
            ETS_PUSH(arena, merged->calls, *call);
        }
    }
}

bool ets_outlines_agree(const ets_outline *merged, const ets_outline *run, bool is_whole) {
    bool must_be_equal = is_whole && !(merged->jumps && run->jumps);
    if (must_be_equal && (merged->calls.count != run->calls.count || merged->has_spans != run->has_spans)) {
        return false;
    }
    for (size_t i = 0; i < run->calls.count; i++) {
        const ets_outlined_call *ours = &run->calls.items[i];
        uint32_t found = ets_keys_find(&merged->places, ours->place, sizeof ours->place);
        if (found == ETS_NONE) {
            if (must_be_equal) {
                return false;
            }
            continue;
        }
        const ets_outlined_call *theirs = &merged->calls.items[found];
        if (ours->call != theirs->call ||
            (ours->kernel != theirs->kernel && (is_whole || ours->kernel != ETS_NONE)) ||
            (ours->delegated && theirs->delegated && ours->delegated != theirs->delegated)) {
            return false;
        }
    }
    return true;
}
