/* The problem. A trace stores a flat list of spans, each when it ends, and no parents. A report needs each
 * span's self time: its duration less its children's. Times alone cannot give the tree. XNNPACK logs its
 * kernels after they have all run, with starts that it makes up, and an NPU's spans are on a clock of its
 * own.
 *
 * The method. Since a span is stored when it ends, its children come before it. So one pass with a stack is
 * enough: each span adopts, from the top of the stack, the waiting spans that it holds, and then waits there
 * itself. Whether it holds one depends on what it is:
 *
 *   - Method::execute holds all that waits, and Method::step all of its own instruction.
 *   - OPERATOR_CALL and DELEGATE_CALL hold the kernels and delegated spans of their instruction, whatever
 *     their times.
 *   - Only a kernel's or a delegate's span goes by time, and holds what lies within it.
 *
 * Spans that are not on the host's clock wait apart, and the next delegate call adopts them all.
 *
 * An example. The stack is shown after each span.
 *
 *     stored span         time        adopts               stack               self time
 *     GEMM #1             10 to 14                         GEMM1               4
 *     GEMM #2             14 to 17                         GEMM1 GEMM2         3
 *     DELEGATE_CALL        8 to 18    GEMM2, GEMM1         DELEGATE            10 - 7 = 3
 *     relu                20 to 25                         DELEGATE relu       5
 *     OPERATOR_CALL       19 to 26    relu                 DELEGATE OPERATOR   7 - 5 = 2
 *     Method::execute      7 to 27    OPERATOR, DELEGATE   Method              20 - 17 = 3
 *
 * Most runs repeat the one before, and only a kernel's or a delegate's span could make their trees differ. So
 * where none of those holds or overlaps another, the tree is used again, which takes a tenth of the time.
 *
 * The self times add up to 20, which is the run's total. That holds for any input, and a debug build asserts
 * it: a child's time is taken from its parent only if the child's site is counted, and self_time.c has
 * settled which are. */
#include "analysis/core/nesting.h"

#include <assert.h>
#include <math.h>

/* What nesting needs of a site, packed so that all of them stay in the cache. */
typedef struct ets_nesting_rule {
    uint32_t executed;
    uint8_t role, timing;
    bool counted;
} rule;

/* The run in hand. */
typedef struct run_tree {
    ets_nester *nester;
    const rule *rules;
    const ets_event *events;
    ets_span_time *spans;
    ets_waiting_span *stack;
    size_t depth;
    uint32_t width; /* Of its clock. */
    double tick_length;
} run_tree;

uint64_t ets_ticks_between(uint64_t from, uint64_t to, uint32_t width) {
    if (!width) {
        width = (from | to) >> 32 ? 64 : 32;
    }
    return width >= 64 ? to - from : (to - from) & ((UINT64_C(1) << width) - 1);
}

static inline double length_of(ets_nester *nester, const ets_event *span, uint32_t width) {
    uint64_t ticks = span->end - span->start;
    if (ticks > INT64_MAX || (width != 0 && width != 64)) {
        ticks = ets_ticks_between(span->start, span->end, width);
        nester->backward_spans += ticks > INT64_MAX;
    }
    return ticks > INT64_MAX ? 0 : (double)(int64_t)ticks;
}

static bool lies_within(const ets_event *inner, const ets_event *outer, uint32_t width) {
    uint64_t length = ets_ticks_between(outer->start, outer->end, width);
    return ets_ticks_between(outer->start, inner->start, width) <= length &&
           ets_ticks_between(inner->end, outer->end, width) <= length;
}

static inline bool is_work(rule span) {
    return span.role == ETS_ROLE_KERNEL || span.role == ETS_ROLE_DELEGATED;
}

static inline bool holds(const run_tree *tree, uint32_t parent, rule outer, uint32_t child, rule inner) {
    switch (outer.role) {
    case ETS_ROLE_METHOD:
        return tree->spans[child].site != tree->spans[parent].site;
    case ETS_ROLE_STEP:
        return inner.role != ETS_ROLE_STEP && inner.role != ETS_ROLE_METHOD &&
               tree->events[child].instruction == tree->events[parent].instruction;
    case ETS_ROLE_KERNEL:
    case ETS_ROLE_DELEGATED:
        return (is_work(inner) || tree->events[parent].chain == -1) &&
               lies_within(&tree->events[child], &tree->events[parent], tree->width);
    default:
        return is_work(inner) && inner.executed == outer.executed;
    }
}

/* The host span that waits for a device's work, among those of the call that ends at `call`. */
static uint32_t find_waiter(const run_tree *tree, uint32_t call, const char *name) {
    enum {
        FURTHEST = 4096
    };
    ets_name_id wanted = ets_keys_find_text(&tree->nester->analysis->trace->names, name);
    for (uint32_t back = 1; wanted != ETS_NONE && back <= ETS_MIN(call, FURTHEST); back++) {
        uint32_t i = call - back;
        if (tree->spans[i].site == ETS_NONE || tree->rules[tree->spans[i].site].timing > ETS_TIMING_LEAF) {
            continue;
        }
        if (tree->spans[i].parent == ETS_NONE) {
            break;
        }
        if (tree->events[i].name == wanted || tree->events[i].delegate_name == wanted) {
            return i;
        }
    }
    return call;
}

static void adopt_foreign(const run_tree *tree, uint32_t call) {
    ets_indices *waiting = &tree->nester->waiting_foreign;
    const char *searched = NULL;
    uint32_t waiter = call;
    for (size_t i = 0; i < waiting->count; i++) {
        ets_span_time *child = &tree->spans[waiting->items[i]];
        const char *within = tree->nester->analysis->sites.items[child->site].reading.within;
        if (within && within != searched) {
            waiter = find_waiter(tree, call, searched = within);
        }
        child->parent = within ? waiter : call;
        tree->spans[child->parent].self -= tree->rules[child->site].counted ? child->duration : 0;
    }
    waiting->count = 0;
}

/* A delegate may end its spans out of order. What two of them share is counted for the earlier one. */
static inline double overlap_with_sibling(const run_tree *tree, const ets_event *span) {
    const ets_event *sibling = &tree->events[tree->stack[tree->depth - 1].index];
    if (span->start >= sibling->end && span->end >= span->start && sibling->end >= sibling->start) {
        return 0;
    }
    uint64_t shared = ets_ticks_between(span->start, sibling->end, tree->width);
    bool overlaps = shared <= ets_ticks_between(span->start, span->end, tree->width) &&
                    shared <= ets_ticks_between(sibling->start, sibling->end, tree->width);
    return overlaps ? (double)shared * tree->tick_length : 0;
}

/* The time that a span lost because it lasted so long that a 32-bit clock came all the way round. `excess` is
 * how far its children, as the tracer itself timed them, outlast it. */
static double lost_periods(const run_tree *tree, const ets_event *span, double excess) {
    double period = 0x1p32 * tree->tick_length;
    bool is_narrow = !tree->width && !((span->start | span->end) >> 32);
    return is_narrow && excess > period / 2 ? ceil(excess / period) * period : 0;
}

static inline void nest_host_span(run_tree *tree, uint32_t index, rule own) {
    const ets_event *event = &tree->events[index];
    double counted = 0, certain = 0;
    while (tree->depth > 0 && !(is_work(own) && own.timing == ETS_TIMING_LEAF)) {
        ets_waiting_span child = tree->stack[tree->depth - 1];
        rule inner = tree->rules[tree->spans[child.index].site];
        if (!holds(tree, index, own, child.index, inner)) {
            break;
        }
        tree->depth--;
        tree->nester->has_links &= !is_work(own);
        tree->spans[child.index].parent = index;
        counted += inner.counted ? child.share : 0;
        certain += inner.role == ETS_ROLE_DELEGATED ? 0 : child.share;
    }
    double duration = length_of(tree->nester, event, tree->width) * tree->tick_length;
    if (certain > duration) {
        duration += lost_periods(tree, event, certain - duration);
    }
    bool may_overlap = tree->depth > 0 && own.timing == ETS_TIMING_NESTED && is_work(own);
    double share = duration - (may_overlap ? fmin(overlap_with_sibling(tree, event), duration) : 0);
    if (may_overlap) {
        ETS_PUSH(tree->nester->arena, tree->nester->siblings,
                 (ets_sibling_pair){index, tree->stack[tree->depth - 1].index});
    }
    tree->spans[index].duration = duration;
    tree->spans[index].self = share - counted;
    if (tree->nester->waiting_foreign.count &&
        (own.role == ETS_ROLE_DELEGATE_CALL || own.role == ETS_ROLE_METHOD)) {
        adopt_foreign(tree, index);
    }
    tree->stack[tree->depth++] = (ets_waiting_span){index, share};
}

static void add_foreign_span(const run_tree *tree, uint32_t index) {
    ets_nester *nester = tree->nester;
    ets_span_time *span = &tree->spans[index];
    const ets_reading *reading = &nester->analysis->sites.items[span->site].reading;
    span->self = span->duration =
        length_of(nester, &tree->events[index], reading->width) * (reading->scale > 0 ? reading->scale : 1);
    ETS_PUSH(nester->arena, nester->waiting_foreign, index);
}

/* The spans that still wait are the roots. */
static double sum_roots(const run_tree *tree) {
    double total = 0;
    for (size_t i = 0; i < tree->depth; i++) {
        total += tree->rules[tree->spans[tree->stack[i].index].site].counted ? tree->stack[i].share : 0;
    }
    for (size_t i = 0; i < tree->nester->waiting_foreign.count; i++) {
        const ets_span_time *span = &tree->spans[tree->nester->waiting_foreign.items[i]];
        total += tree->rules[span->site].counted ? span->duration : 0;
    }
    return total;
}

#ifndef NDEBUG
/* A counted span in a parent that is not counted takes its time from nothing in the total. */
static bool adds_up(const run_tree *tree, size_t count, double total) {
    double sum = 0, size = 1;
    for (size_t i = 0; i < count; i++) {
        const ets_span_time *span = &tree->spans[i];
        if (span->site == ETS_NONE || !tree->rules[span->site].counted) {
            continue;
        }
        if (span->parent != ETS_NONE && !tree->rules[tree->spans[span->parent].site].counted) {
            return true;
        }
        sum += span->self;
        size += span->duration;
    }
    return fabs(sum - total) <= 1e-9 * size;
}
#endif

/* A root's time goes to the place after the last event, and time that is not counted to the one after that.
 */
static void keep_links(const run_tree *tree, uint32_t count) {
    ets_nester *nester = tree->nester;
    for (uint32_t i = 0; nester->has_links && i < count; i++) {
        const ets_span_time *span = &tree->spans[i];
        bool is_counted = span->site != ETS_NONE && tree->rules[span->site].counted;
        nester->takes_from.items[i] = is_counted ? ETS_MIN(span->parent, count) : count + 1;
    }
}

bool ets_nest_as_before(ets_nester *nester, const ets_run *run, const ets_span_ticks *ticks,
                        double *self_times, double *total) {
    assert(nester->has_links);
    for (size_t i = 0; i < nester->siblings.count; i++) {
        uint64_t start = ticks[nester->siblings.items[i].span].start;
        ets_span_ticks sibling = ticks[nester->siblings.items[i].follows];
        if (start < sibling.end || start == sibling.start) {
            return false;
        }
    }
    size_t count = run->event_count;
    ETS_RESERVE(nester->arena, nester->children_ticks, count + 2);
    uint64_t *children = memset(nester->children_ticks.items, 0, (count + 2) * sizeof *children);
    const uint32_t *takes_from = nester->takes_from.items;
    double tick_length = nester->analysis->tick_lengths[run->track];
    uint64_t all_lengths = 0;
    uint64_t taken = 0; /* By the latest siblings, which are added to their parent's all at once. */
    size_t parent = count;
    int64_t least = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t length = ticks[i].end - ticks[i].start;
        if (takes_from[i] != parent) {
            children[parent] += taken;
            parent = takes_from[i];
            taken = 0;
        }
        taken += length;
        int64_t self = (int64_t)(length - children[i]);
        self_times[i] = (double)self * tick_length;
        all_lengths |= length;
        least = ETS_MIN(least, self);
    }
    children[parent] += taken;
    *total = (double)children[count] * tick_length;
    /* Either of these is the sign of a clock that wrapped. Below 2^40 ticks a span, no sum overflows. */
    uint32_t width = ets_track_at(nester->analysis->trace, run->track)->clock_width;
    return all_lengths >> (width && width < 40 ? width : 40) == 0 && count < 1U << 23 && least > INT32_MIN;
}

double ets_nest_run(ets_nester *nester, const ets_run *run, const ets_event *events, ets_span_time *spans) {
    const ets_analysis *analysis = nester->analysis;
    ETS_RESERVE(nester->arena, nester->waiting, run->event_count);
    ETS_RESERVE(nester->arena, nester->takes_from, run->event_count);
    nester->waiting_foreign.count = nester->siblings.count = 0;
    nester->has_links = true;
    run_tree tree = {nester,
                     nester->rules,
                     events,
                     spans,
                     nester->waiting.items,
                     .width = ets_track_at(analysis->trace, run->track)->clock_width,
                     .tick_length = analysis->tick_lengths[run->track]};
    for (uint32_t i = 0; i < run->event_count; i++) {
        if (spans[i].site == ETS_NONE) {
            continue;
        }
        rule own = tree.rules[spans[i].site];
        nester->has_links &= own.timing <= ETS_TIMING_LEAF && !(events[i].flags & ETS_EVENT_OPEN);
        if (own.role == ETS_ROLE_STEP && events[i].flags & ETS_EVENT_OPEN &&
            run->state == ETS_STATE_COMPLETE) {
            continue; /* The step that finds the method at its end does no work, and is never closed. */
        }
        if (own.timing <= ETS_TIMING_LEAF) {
            nest_host_span(&tree, i, own);
        } else if (own.timing != ETS_TIMING_IGNORED) {
            add_foreign_span(&tree, i);
        }
    }
    keep_links(&tree, run->event_count);
    double total = sum_roots(&tree);
    assert(adds_up(&tree, run->event_count, total));
    return total;
}

ets_nester ets_open_nester(ets_arena *arena, const ets_analysis *analysis) {
    rule *rules = ETS_NEW(arena, rule, analysis->sites.count);
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const ets_site *site = &analysis->sites.items[i];
        rules[i] = (rule){site->executed, (uint8_t)site->role, (uint8_t)site->reading.timing, site->counted};
    }
    return (ets_nester){arena, analysis, rules};
}

void ets_warn_of_backward_spans(ets_arena *arena, const ets_nester *nester, ets_texts *warnings) {
    size_t count = nester->backward_spans;
    if (count) {
        ets_add_text(arena, warnings, "%zu span%s ended before starting, and count%s as taking no time",
                     count, ets_plural(count), count == 1 ? "s" : "");
    }
}
