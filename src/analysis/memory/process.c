/* The readings give the process's growth, split into pages of files and anonymous memory. The plan, the
 * pools, the recorder and the delegates each claim a part of the anonymous growth, and what is left is
 * "other".
 *
 * The claims can exceed the growth, because a page is resident only once it is touched. A delegate that is
 * the first to write a planned tensor is measured as taking that memory, and a plan for a dynamic bound may
 * never be touched in full. So an excess comes first off such delegates, and then off the plan. */
#include "analysis/memory/process.h"

#include <math.h>

#include "analysis/core/run_reader.h"
#include "analysis/numerics/statistics.h"

const char *ets_moment_name(ets_moment moment) {
    static const char *const names[] = {"before_load", "after_load", "after_first_run", "after_last_run"};
    return names[moment];
}

const char *ets_part_kind_name(ets_part_kind kind) {
    static const char *const names[] = {"before",        "files",        "plan",     "pools",
                                        "delegate_load", "delegate_run", "recorder", "other_load",
                                        "other_run",     "freed"};
    return names[kind];
}

typedef struct account {
    ets_arena *arena;
    const ets_analysis *analysis;
    uint32_t track;
    uint64_t file_backed[ETS_MOMENT_COUNT];
    ets_process_use use;
} account;

/* A subtraction that stops at 0. */
static uint64_t less(uint64_t amount, uint64_t taken) {
    return amount - ETS_MIN(amount, taken);
}

/* "" if the trace does not have it. */
static const char *attribute(const account *work, const char *name, const char *method) {
    const char *key = ets_format(work->arena, "memory.%s%s", name, method);
    const char *text = ets_track_attribute(ets_track_at(work->analysis->trace, work->track), key);
    return text ? text : "";
}

/* Reads a number and the separator after it. Anything else, or more than any machine has, ends the text. */
static uint64_t take_number(const char **text) {
    static const uint64_t most = UINT64_C(1) << 50;
    char *end = NULL;
    uint64_t number = **text >= '0' && **text <= '9' ? strtoull(*text, &end, 10) : UINT64_MAX;
    if (number > most) {
        *text = "";
        return 0;
    }
    *text = end + (*end != '\0');
    return number;
}

static uint64_t read_amount(const account *work, const char *name) {
    const char *text = attribute(work, name, "");
    return take_number(&text);
}

static account take_readings(ets_arena *arena, const ets_analysis *analysis, uint32_t track) {
    account work = {arena, analysis, track, .use.file = ets_track_at(analysis->trace, track)->file};
    for (ets_moment moment = 0; moment < ETS_MOMENT_COUNT; moment++) {
        const char *text = attribute(&work, ets_moment_name(moment), "");
        uint64_t resident = take_number(&text);
        uint64_t file_backed = take_number(&text);
        work.use.resident[moment] = resident;
        work.file_backed[moment] = ETS_MIN(file_backed, resident);
        work.use.peak = ETS_MAX(work.use.peak, resident);
    }
    uint64_t peak = read_amount(&work, "peak");
    work.use.peak_is_hidden = peak > work.use.peak && peak <= read_amount(&work, "peak_before_load");
    work.use.peak = work.use.peak_is_hidden ? work.use.peak : ETS_MAX(work.use.peak, peak);
    return work;
}

static void add_part(account *work, ets_part_kind kind, uint64_t size) {
    ETS_PUSH(work->arena, work->use.parts, (ets_memory_part){kind, size, .instruction = -1});
}

/* The first instruction that calls the plan's delegate with this index, or -1. */
static int32_t find_call(const ets_plan *plan, uint64_t delegate) {
    const ets_instruction *instruction;
    for (int32_t i = 0; (instruction = ets_plan_instruction(plan, 0, i)); i++) {
        if (delegate < plan->delegates.count && instruction->delegate == &plan->delegates.items[delegate]) {
            return i;
        }
    }
    return -1;
}

/* The attribute lists "PLACE:BYTES", where a place is a delegate's index in a load and an instruction in a
 * run. */
static void add_delegates(account *work, const ets_method *method, ets_part_kind kind) {
    enum {
        MOST_LISTED = 256
    };
    const char *text =
        attribute(work, kind == ETS_PART_DELEGATE_LOAD ? "load_growth." : "growth.", method->name);
    for (size_t i = 0; i < MOST_LISTED && *text; i++) {
        uint64_t place = take_number(&text);
        ets_memory_part part = {kind, take_number(&text), method->name,
                                kind == ETS_PART_DELEGATE_LOAD ? find_call(method->plan, place)
                                                               : (int32_t)ETS_MIN(place, INT32_MAX)};
        if (part.instruction >= 0) {
            part.label = ets_label_instruction(work->arena, method, 0, part.instruction);
        }
        ETS_PUSH(work->arena, work->use.parts, part);
    }
}

static void add_methods(account *work) {
    ets_keys seen = {0};
    uint64_t planned = 0;
    for (size_t i = 0; i < work->analysis->groups.count; i++) {
        const char *name = work->analysis->groups.items[i].method.name;
        size_t count = seen.list.count;
        if (!name || ets_keys_add_text(work->arena, &seen, name) < count) {
            continue;
        }
        ets_method method = ets_analysis_method(work->analysis, name);
        add_delegates(work, &method, ETS_PART_DELEGATE_LOAD);
        add_delegates(work, &method, ETS_PART_DELEGATE_RUN);
        for (size_t id = 1; method.plan && id < method.plan->arena_sizes.count; id++) {
            ets_accumulate(&planned, ETS_MIN(method.plan->arena_sizes.items[id], work->use.peak));
        }
    }
    add_part(work, ETS_PART_PLAN, planned);
}

static uint64_t sum_parts(const account *work, ets_part_kind first, ets_part_kind last) {
    uint64_t sum = 0;
    for (size_t i = 0; i < work->use.parts.count; i++) {
        const ets_memory_part *part = &work->use.parts.items[i];
        ets_accumulate(&sum, part->kind >= first && part->kind <= last ? part->size : 0);
    }
    return sum;
}

/* The most planned memory that a delegate call can have been the first to touch. */
static uint64_t planned_arguments(const account *work, const ets_memory_part *part) {
    const ets_plan *plan = ets_analysis_method(work->analysis, part->method).plan;
    const ets_instruction *call = ets_plan_instruction(plan, 0, part->instruction);
    uint64_t bytes = 0;
    for (size_t i = 0; call && i < call->arguments.count; i++) {
        const ets_plan_value *value = &plan->values.items[call->arguments.items[i]];
        ets_accumulate(&bytes, value->memory_id ? (uint64_t)ETS_MAX(ets_shape_bytes(&value->shape), 0) : 0);
    }
    return bytes;
}

/* Takes `excess` off the claims, the least certain first. */
static void trim_claims(account *work, uint64_t excess) {
    static const struct {
        ets_part_kind kind;
        bool only_planned;
    } order[] = {{ETS_PART_DELEGATE_RUN, true}, {ETS_PART_PLAN},
                 {ETS_PART_RECORDER},           {ETS_PART_POOLS},
                 {ETS_PART_DELEGATE_RUN},       {ETS_PART_DELEGATE_LOAD}};
    for (size_t i = 0; i < ETS_COUNT(order); i++) {
        for (size_t j = 0; excess && j < work->use.parts.count; j++) {
            ets_memory_part *part = &work->use.parts.items[j];
            if (part->kind == order[i].kind) {
                uint64_t most = order[i].only_planned ? planned_arguments(work, part) : excess;
                uint64_t taken = ETS_MIN(ETS_MIN(most, excess), part->size);
                part->size -= taken;
                excess -= taken;
            }
        }
    }
}

static int compare_parts(const void *left, const void *right) {
    const ets_memory_part *a = left;
    const ets_memory_part *b = right;
    if (a->size != b->size) {
        return ETS_COMPARE(b->size, a->size);
    }
    return a->kind != b->kind ? ETS_COMPARE(a->kind, b->kind) : ETS_COMPARE(a->instruction, b->instruction);
}

static uint64_t anonymous_growth(const account *work, ets_moment moment) {
    uint64_t growth = less(work->use.resident[moment], work->use.resident[ETS_MOMENT_BEFORE_LOAD]);
    return less(growth, less(work->file_backed[moment], work->file_backed[ETS_MOMENT_BEFORE_LOAD]));
}

static void divide_peak(account *work, uint64_t pools) {
    const uint64_t *resident = work->use.resident;
    ets_moment largest = ETS_MOMENT_BEFORE_LOAD;
    for (ets_moment moment = 0; moment < ETS_MOMENT_COUNT; moment++) {
        largest = resident[moment] >= resident[largest] ? moment : largest;
    }
    uint64_t anonymous = anonymous_growth(work, largest);
    add_methods(work);
    add_part(work, ETS_PART_POOLS, ETS_MIN(pools, work->use.peak));
    add_part(work, ETS_PART_RECORDER, read_amount(work, "own"));
    uint64_t claimed = sum_parts(work, ETS_PART_PLAN, ETS_PART_RECORDER);
    trim_claims(work, less(claimed, anonymous));

    uint64_t other = less(anonymous, claimed);
    uint64_t other_load = less(anonymous_growth(work, ETS_MOMENT_AFTER_LOAD),
                               sum_parts(work, ETS_PART_POOLS, ETS_PART_DELEGATE_LOAD));
    add_part(work, ETS_PART_OTHER_LOAD, ETS_MIN(other, other_load));
    add_part(work, ETS_PART_OTHER_RUN, less(other, other_load));
    add_part(work, ETS_PART_BEFORE, resident[ETS_MOMENT_BEFORE_LOAD]);
    add_part(work, ETS_PART_FILES, resident[largest] - resident[ETS_MOMENT_BEFORE_LOAD] - anonymous);
    add_part(work, ETS_PART_FREED, work->use.peak - resident[largest]);

    ETS_SORT(work->use.parts, compare_parts);
    while (!ETS_LAST(work->use.parts).size) {
        work->use.parts.count--;
    }
}

static void add_first_time(account *work, ets_run_reader *reader, const ets_group *group) {
    enum {
        MOST_READ = 64
    };
    ets_indices runs = {0};
    for (size_t i = 0; i < group->runs.count; i++) {
        const ets_run *run = ets_run_at(work->analysis, group->runs.items[i]);
        if (run->track == work->track && ets_ran_to_the_end(run)) {
            ETS_PUSH(work->arena, runs, group->runs.items[i]);
        } else if (run->track == work->track && !runs.count) {
            return;
        }
    }
    if (!runs.count || !group->sites.count) {
        return;
    }
    double first = ets_read_run(reader, runs.items[0], NULL).total;
    ets_indices later =
        ets_sample_runs(work->arena, (ets_indices){runs.items + 1, runs.count - 1}, MOST_READ);
    double *times = ETS_NEW(work->arena, double, later.count);
    for (size_t i = 0; i < later.count; i++) {
        times[i] = ets_read_run(reader, later.items[i], NULL).total;
    }
    ets_sort_samples(times, later.count);
    ETS_PUSH(work->arena, work->use.first_times,
             (ets_first_time){group->method.name, group->phase, group->unit, first,
                              later.count ? ets_percentile(times, later.count, 50) : NAN, later.count});
}

const ets_process_use *ets_account_for_process(ets_arena *arena, const ets_analysis *analysis,
                                               uint64_t pools) {
    account work = {0};
    for (uint32_t track = 0; track < analysis->trace->tracks.count; track++) {
        account candidate = take_readings(arena, analysis, track);
        if (candidate.use.resident[ETS_MOMENT_BEFORE_LOAD] && candidate.use.peak > work.use.peak) {
            work = candidate;
        }
    }
    if (!work.use.peak) {
        return NULL;
    }
    divide_peak(&work, pools);
    ets_run_reader reader = ets_open_run_reader(arena, analysis, "timing the first runs");
    /* Once a ring has dropped events, the first run that is left is not the first that ran. */
    for (size_t i = 0;
         !ets_track_at(analysis->trace, work.track)->dropped.spans && i < analysis->groups.count; i++) {
        add_first_time(&work, &reader, &analysis->groups.items[i]);
    }
    return ETS_COPY(arena, &work.use);
}
