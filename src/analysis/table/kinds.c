#include "analysis/table/kinds.h"

#include <math.h>

#include "analysis/table/long_runs.h"

const char *ets_stage_name(ets_language_stage stage) {
    static const char *const names[] = {NULL, "prefill", "decode"};
    return names[stage];
}

static const ets_run_sizes *sizes_of(const ets_analysis *analysis, uint32_t run) {
    return ets_block_sizes(analysis->trace, ets_block_of_run(analysis, run));
}

static double elements_of(const ets_shape *input) {
    double elements = input->sizes != NULL;
    for (uint32_t i = 0; i < input->rank; i++) {
        elements *= (double)input->sizes[i];
    }
    return elements;
}

double ets_input_elements(const ets_run_sizes *sizes) {
    double sum = 0;
    for (size_t i = 0; i < sizes->count; i++) {
        sum += elements_of(&sizes->items[i]);
    }
    return fmin(sum, 1e30);
}

double ets_size_ratio(const ets_run_kind *kind) {
    double ratio = 1;
    for (size_t i = 0; kind->smallest && i < ETS_MIN(kind->smallest->count, kind->largest->count); i++) {
        ratio = fmax(ratio,
                     elements_of(&kind->largest->items[i]) / fmax(elements_of(&kind->smallest->items[i]), 1));
    }
    return ratio;
}

int64_t ets_run_tokens(const ets_analysis *analysis, const ets_run_kind *kind, uint32_t run) {
    const ets_run_sizes *sizes = sizes_of(analysis, run);
    uint32_t input = kind->language.tokens;
    /* With no companion to say which input it is, a run that has a position takes its tokens first. */
    if (input == ETS_NONE && ets_block_of_run(analysis, run)->position >= 0) {
        input = 0;
    }
    if (sizes && input < sizes->count && sizes->items[input].rank >= 2) {
        return sizes->items[input].sizes[1];
    }
    if (kind->language.tokens != ETS_NONE && !kind->language.has_dynamic_length) {
        return kind->language.most_tokens;
    }
    return kind->stage == ETS_DECODE;
}

/* What a track's attributes say of all its runs. */
typedef struct track_facts {
    uint32_t track, threads;
    double prompt_tokens; /* A method that takes one token is given its prompt in as many runs. */
} track_facts;

static track_facts facts_of(const ets_analysis *analysis, uint32_t index) {
    const ets_track *track = ets_track_at(analysis->trace, index);
    return (track_facts){index, (uint32_t)fmin(ets_track_number(track, "threads"), UINT32_MAX),
                         ets_track_number(track, "prompt_tokens")};
}

static ets_language_stage stage_of(const ets_analysis *analysis, const ets_run_kind *whole, uint32_t run,
                                   const track_facts *facts) {
    int32_t position = ets_block_of_run(analysis, run)->position;
    int64_t tokens = ets_run_tokens(analysis, whole, run);
    if (tokens == 0) {
        return ETS_NO_STAGE;
    }
    return tokens > 1 || (position >= 0 && position < facts->prompt_tokens) ? ETS_PREFILL : ETS_DECODE;
}

/* Adds the run to the part of `whole` that has this key, and returns that part. */
static ets_run_kind *add_to_part(ets_arena *arena, ets_keys *keys, ets_run_kinds *parts,
                                 const ets_run_kind *whole, uint64_t key, uint32_t run) {
    uint32_t index = ets_keys_add(arena, keys, &key, sizeof key);
    if (index == parts->count) {
        ETS_PUSH(arena, *parts, *whole);
        ETS_LAST(*parts).runs = (ets_indices){0};
    }
    ETS_PUSH(arena, parts->items[index].runs, run);
    return &parts->items[index];
}

static ets_run_kinds split_by_threads_and_stage(ets_arena *arena, const ets_analysis *analysis,
                                                const ets_run_kind *whole) {
    ets_run_kinds parts = {0};
    ets_keys keys = {0};
    track_facts facts = {ETS_NONE};
    for (size_t i = 0; i < whole->group->runs.count; i++) {
        uint32_t run = whole->group->runs.items[i];
        if (!ets_run_is_chosen(analysis->inputs, run)) {
            continue;
        }
        if (ets_run_at(analysis, run)->track != facts.track) {
            facts = facts_of(analysis, ets_run_at(analysis, run)->track);
        }
        bool executes = whole->group->phase == ETS_PHASE_EXECUTE;
        ets_language_stage stage = executes ? stage_of(analysis, whole, run, &facts) : ETS_NO_STAGE;
        uint32_t threads = executes ? facts.threads : 0;
        ets_run_kind *part = add_to_part(arena, &keys, &parts, whole, (uint64_t)threads << 2 | stage, run);
        part->threads = threads;
        part->stage = stage;
        part->is_stage_inferred |= stage != ETS_NO_STAGE && !sizes_of(analysis, run);
    }
    return parts;
}

/* Sets the smallest and largest sizes, and returns whether there are few enough to keep each apart. */
static bool survey_sizes(const ets_analysis *analysis, ets_run_kind *kind) {
    const ets_run_sizes *distinct[ETS_MOST_SIZE_CLASSES + 1];
    size_t count = 0;
    kind->smallest = kind->largest = NULL;
    for (size_t i = 0; i < kind->runs.count; i++) {
        const ets_run_sizes *sizes = sizes_of(analysis, kind->runs.items[i]);
        size_t known = 0;
        while (known < count && distinct[known] != sizes) {
            known++;
        }
        if (!sizes || known < count) {
            continue;
        }
        if (count < ETS_COUNT(distinct)) {
            distinct[count++] = sizes;
        }
        if (!kind->smallest || ets_input_elements(sizes) < ets_input_elements(kind->smallest)) {
            kind->smallest = sizes;
        }
        if (!kind->largest || ets_input_elements(sizes) >= ets_input_elements(kind->largest)) {
            kind->largest = sizes;
        }
    }
    return count <= ETS_MOST_SIZE_CLASSES;
}

/* The ranges are equally wide by ratio, since that is how time differs. */
static uint32_t size_range(const ets_run_kind *whole, const ets_run_sizes *sizes) {
    double low = log1p(ets_input_elements(whole->smallest)), high = log1p(ets_input_elements(whole->largest));
    double place = high > low ? (log1p(ets_input_elements(sizes)) - low) / (high - low) : 0;
    return (uint32_t)fmin(fmax(place, 0) * (double)ETS_MOST_SIZE_CLASSES, ETS_MOST_SIZE_CLASSES - 1);
}

/* Decoding stays one kind even if its cache is an input that grows, since its growth is shown by position. */
static ets_run_kinds split_by_sizes(ets_arena *arena, const ets_analysis *analysis, ets_run_kind *whole) {
    bool are_few = survey_sizes(analysis, whole);
    if (whole->smallest == whole->largest || whole->stage == ETS_DECODE) {
        return (ets_run_kinds){whole, 1, 1};
    }
    ets_run_kinds parts = {0};
    ets_keys keys = {0};
    for (size_t i = 0; i < whole->runs.count; i++) {
        uint32_t run = whole->runs.items[i], key = ets_block_of_run(analysis, run)->sizes;
        key = are_few || key == ETS_NONE ? key : size_range(whole, sizes_of(analysis, run));
        add_to_part(arena, &keys, &parts, whole, key, run);
    }
    for (size_t i = 0; i < parts.count; i++) {
        survey_sizes(analysis, &parts.items[i]);
    }
    return parts;
}

/* Runs that were made in pairs must stay together, or their partners could not be found. Runs on
 * made-up inputs all do the same work. */
static bool may_split_by_pace(const ets_analysis *analysis, const ets_run_kind *kind) {
    const ets_track *track = ets_track_of_run(analysis, kind->runs.items[0]);
    return kind->group->phase == ETS_PHASE_EXECUTE && kind->stage == ETS_NO_STAGE &&
           kind->smallest == kind->largest && !ets_track_attribute(track, "pairing") &&
           !ets_same_text(ets_track_attribute(track, "inputs"), "made up");
}

/* A language model that takes any number of tokens is given many for its prompt, and then one at a time. */
static void add_by_pace(ets_arena *arena, const ets_analysis *analysis, const ets_run_kind *whole,
                        ets_run_kinds *kinds) {
    bool is_language_model = whole->language.tokens != ETS_NONE;
    ets_indices long_runs = {0};
    if (may_split_by_pace(analysis, whole)) {
        long_runs = ets_find_long_runs(arena, analysis, whole->group, whole->runs, is_language_model);
    }
    if (!long_runs.count) {
        ETS_PUSH(arena, *kinds, *whole);
        return;
    }
    ets_run_kinds parts = {0};
    ets_keys keys = {0};
    for (size_t i = 0, next = 0; i < whole->runs.count; i++) {
        bool is_long = next < long_runs.count && long_runs.items[next] == whole->runs.items[i];
        next += is_long;
        ets_run_kind *part = add_to_part(arena, &keys, &parts, whole, is_long, whole->runs.items[i]);
        if (is_language_model) {
            part->stage = is_long ? ETS_PREFILL : ETS_DECODE;
            part->is_stage_inferred = true;
        } else {
            part->pace = is_long ? ETS_LONG_RUNS : ETS_SHORT_RUNS;
        }
    }
    ETS_APPEND(arena, *kinds, parts);
}

static bool has_complete_run(const ets_analysis *analysis, const ets_run_kind *kind) {
    for (size_t i = 0; i < kind->runs.count; i++) {
        if (ets_run_at(analysis, kind->runs.items[i])->state == ETS_STATE_COMPLETE) {
            return true;
        }
    }
    return false;
}

/* A kind with nothing to measure, such as a warm-up at another size, is only counted as left out of another.
 */
static void keep_measurable(ets_arena *arena, const ets_analysis *analysis, ets_run_kinds found,
                            ets_run_kinds *kinds) {
    size_t first = kinds->count;
    ets_indices others = {0};
    for (size_t i = 0; i < found.count; i++) {
        bool is_last_chance = kinds->count == first && i + 1 == found.count;
        if (has_complete_run(analysis, &found.items[i]) || is_last_chance) {
            ETS_PUSH(arena, *kinds, found.items[i]);
        } else {
            ETS_APPEND(arena, others, found.items[i].runs);
        }
    }
    if (others.count) {
        ETS_APPEND(arena, kinds->items[first].runs, others);
        ets_sort_runs(&kinds->items[first].runs);
    }
}

void ets_find_run_kinds(ets_arena *arena, const ets_analysis *analysis, const ets_group *group,
                        ets_run_kinds *kinds) {
    ets_run_kind whole = {group, .language = ets_find_language_inputs(arena, &group->method)};
    ets_run_kinds stages = split_by_threads_and_stage(arena, analysis, &whole), found = {0};
    for (size_t i = 0; i < stages.count; i++) {
        ets_run_kinds sizes = split_by_sizes(arena, analysis, &stages.items[i]);
        for (size_t j = 0; j < sizes.count; j++) {
            add_by_pace(arena, analysis, &sizes.items[j], &found);
        }
    }
    keep_measurable(arena, analysis, found, kinds);
}
