#include "formats/traces/short_spans.h"

enum {
    BATCH = 4096,              /* After this many, pages that were read may be released. */
    GROUP = 16,                /* Spans that are taken at once, in loops that compilers vectorise. */
    PREFETCH_DISTANCE = 4096,  /* In bytes. */
    MOST_REMEMBERED = 1 << 18, /* The most events of a block that ets_summary_memory keeps. */
};

/* The bits of a short span that say what it is and where, and not when. The head is the lower half. */
static const uint64_t pattern_bits = (((1U << ETS_SHORT_GAP_SHIFT) - 1) & ~(unsigned)ETS_SHORT_FROM_END) |
                                     (uint64_t)((1U << ETS_SHORT_DURATION_SHIFT) - 1) << 32;
static const uint64_t no_pattern = UINT64_MAX;

/* These loops outrun the processor's own prefetching, which stops at the end of each page. */
static inline void prefetch_after(const ets_small_record *words) {
    __builtin_prefetch(
        (const void *)((uintptr_t)words + PREFETCH_DISTANCE)); // NOLINT(performance-no-int-to-ptr)
}

/* The records at a cursor, and a copy of its position that the compiler can keep in registers. */
typedef struct stretch {
    const ets_small_record *words;
    size_t count, most;
    ets_position position;
} stretch;

static inline stretch begin_stretch(ets_record_decoder *decoder, const ets_cursor *cursor, size_t most) {
    ets_release_when_far(decoder->mapping, &decoder->into->unreleased, cursor->next);
    size_t room = (size_t)(cursor->end - cursor->next) / sizeof(ets_small_record);
    const ets_position *at = &cursor->position;
    return (stretch){(const ets_small_record *)cursor->next,
                     0,
                     ETS_MIN(ETS_MIN(most, (size_t)BATCH), room),
                     {.time = at->time, .chain = at->chain, .instruction = at->instruction}};
}

static inline size_t end_stretch(const stretch *taken, ets_cursor *cursor) {
    cursor->position.time = taken->position.time;
    cursor->position.instruction = taken->position.instruction;
    cursor->position.spans += taken->count;
    cursor->next += taken->count * sizeof *taken->words;
    return taken->count;
}

/* False, and nothing is taken, unless the next record is a short span with a name that the journal has. */
static inline bool take_span(stretch *from, const ets_journal_contents *journal, ets_event *event) {
    if (from->count == from->most) {
        return false;
    }
    ets_small_record words = from->words[from->count];
    uint32_t kind = words.head & ETS_SPAN_KIND_MASK, identity = ets_short_span_identity(words.head);
    ets_name_id name = identity <= journal->last_name ? journal->names[identity] : ETS_NONE;
    if ((kind != ETS_KIND_SPAN && kind != ETS_KIND_DELEGATE_NAME) || name == ETS_NONE) {
        return false;
    }
    ets_record span;
    ets_decode_short_span(&from->position, words.head, words.value, &span);
    from->count++;
    *event = (ets_event){.start = span.start,
                         .end = span.end,
                         .name = kind == ETS_KIND_SPAN ? name : ETS_NONE,
                         .delegate_name = kind == ETS_KIND_SPAN ? ETS_NONE : name,
                         .chain = span.chain,
                         .instruction = span.instruction,
                         .delegate_id = -1};
    return true;
}

static inline uint64_t pattern_of(ets_small_record words) {
    uint64_t both = 0;
    memcpy(&both, &words, sizeof both);
    return both & pattern_bits;
}

static inline bool is_repeat(const ets_small_record *words, const uint64_t *patterns, size_t count) {
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++) {
        differences |= pattern_of(words[i]) ^ patterns[i];
    }
    return differences == 0;
}

/* Moves the time on past the spans, and gives the longest that is not a delegate's. */
static inline int32_t pass_spans(const ets_small_record *words, size_t count, uint64_t *time) {
    uint64_t advance = 0;
    int32_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t head = words[i].head, duration = ets_short_span_duration(words[i].value);
        advance += ets_short_span_advance(head, duration);
        int32_t own = (head & ETS_SPAN_KIND_MASK) == ETS_KIND_SPAN ? (int32_t)duration : 0;
        longest = ETS_MAX(longest, own);
    }
    *time += advance;
    return longest;
}

static ets_summary_state state_of(const stretch *from, const ets_block_summary *summary) {
    return (ets_summary_state){summary->digest, from->position.chain, from->position.instruction};
}

static bool is_same_state(ets_summary_state a, ets_summary_state b) {
    return a.digest == b.digest && a.chain == b.chain && a.instruction == b.instruction;
}

/* Stores the state before event number `event`. If that replaces another state, the patterns on both sides of
 * it are forgotten, since they led to and from the old one. */
static void remember_state(ets_arena *arena, ets_summary_memory *memory, size_t event,
                           ets_summary_state state) {
    while (memory->states.count <= event) {
        ETS_PUSH(arena, memory->states, state);
        ETS_PUSH(arena, memory->patterns, no_pattern);
    }
    if (!is_same_state(memory->states.items[event], state)) {
        memory->states.items[event] = state;
        memory->patterns.items[event] = memory->patterns.items[event ? event - 1 : 0] = no_pattern;
    }
}

/* Takes the spans that repeat those of an earlier block. It need only add up their times, which is four times
 * as fast as summarising them. */
static void take_repeats(stretch *from, const ets_summary_memory *memory, ets_block_summary *summary) {
    size_t first = summary->count, count = 0;
    if (first >= memory->states.count ||
        !is_same_state(memory->states.items[first], state_of(from, summary))) {
        return;
    }
    const ets_small_record *words = from->words + from->count;
    const uint64_t *patterns = memory->patterns.items + first; /* The last is always `no_pattern`. */
    size_t most = ETS_MIN(from->most - from->count, memory->patterns.count - first);
    uint64_t time = from->position.time;
    int64_t longest = summary->longest_span;
    for (; count + GROUP <= most && is_repeat(words + count, patterns + count, GROUP); count += GROUP) {
        prefetch_after(words + count);
        prefetch_after(words + count + GROUP / 2);
        int32_t found = pass_spans(words + count, GROUP, &time);
        longest = ETS_MAX(longest, found);
    }
    for (; count < most && is_repeat(words + count, patterns + count, 1); count++) {
        int32_t found = pass_spans(words + count, 1, &time);
        longest = ETS_MAX(longest, found);
    }
    ets_summary_state reached = memory->states.items[first + count];
    from->count += count;
    from->position.time = time;
    from->position.instruction = reached.instruction;
    *summary = (ets_block_summary){reached.digest, first + count, longest,
                                   summary->types | (unsigned)(count > 0) << ETS_EVENT_SPAN};
}

static void summarise_spans(ets_record_decoder *decoder, stretch *from) {
    ets_block_summary *summary = &decoder->into->summary;
    ets_summary_memory *memory = decoder->memory;
    for (;;) {
        take_repeats(from, memory, summary);
        ets_summary_state before = state_of(from, summary);
        ets_event event;
        if (!take_span(from, decoder->journal, &event)) {
            return;
        }
        ets_summarise_event(summary, &event);
        if (summary->count < MOST_REMEMBERED) {
            remember_state(decoder->into->arena, memory, summary->count - 1, before);
            remember_state(decoder->into->arena, memory, summary->count, state_of(from, summary));
            memory->patterns.items[summary->count - 1] = pattern_of(from->words[from->count - 1]);
        }
    }
}

size_t ets_decode_short_spans(ets_record_decoder *decoder, ets_cursor *cursor, size_t most) {
    ets_block_decoder *into = decoder->into;
    stretch from = begin_stretch(decoder, cursor, most);
    if (decoder->memory && !ets_has_long_name(into->trace)) {
        if (into->events.count > 1) {
            ets_summarise_decoded(into);
        }
        stretch summarised = from;
        summarise_spans(decoder, &summarised);
        return end_stretch(&summarised, cursor);
    }
    ETS_RESERVE(into->arena, into->events, from.most);
    ets_event *next = into->events.items + into->events.count;
    while (take_span(&from, decoder->journal, next)) {
        next++;
    }
    into->events.count += from.count;
    return end_stretch(&from, cursor);
}

size_t ets_time_short_spans(ets_record_decoder *decoder, ets_cursor *cursor, size_t most) {
    stretch from = begin_stretch(decoder, cursor, most);
    ets_span_ticks *ticks = decoder->into->ticks.items + decoder->into->ticks.count;
    for (; from.count < from.most && (from.words[from.count].head & ETS_SPAN_KIND_MASK) != 0; from.count++) {
        prefetch_after(from.words + from.count);
        ets_small_record words = from.words[from.count];
        uint32_t duration = ets_short_span_duration(words.value);
        from.position.time += ets_short_span_advance(words.head, duration);
        ticks[from.count] = (ets_span_ticks){from.position.time - duration, from.position.time};
    }
    decoder->into->ticks.count += from.count;
    return end_stretch(&from, cursor);
}
