/* The memory plan for people: in a terminal, or as Markdown. */
#include <inttypes.h>

#include "analysis/labels/describe.h"
#include "base/units.h"
#include "views/memory/memory.h"
#include "views/output/table.h"

enum {
    CHART_WIDTH = 64,
    CHART_INDENT = 2,
    KIBIBYTE = 1024,
    MOST_NAMED = 5, /* Of the methods that have no planned memory. */
};

static const char *bytes(const ets_writer *out, uint64_t size) {
    return ets_format_amount(out->arena, (double)size, ETS_UNIT_BYTES);
}

static const char *share(const ets_writer *out, uint64_t part, uint64_t whole) {
    return whole ? ets_format_share(out->arena, (double)part / (double)whole) : NULL;
}

static void put_heading(ets_writer *out, const char *text) {
    ets_put_heading(out, text);
    ets_put(out, ets_is_markdown(out) ? "\n" : "");
}

static void put_fact(ets_writer *out, const char *text) {
    ets_put_paragraph(out, ets_is_markdown(out) ? "- " : "  ", text);
}

/* Nothing if the size is 0. */
static void put_amount(ets_writer *out, uint64_t size, const char *what) {
    if (size) {
        put_fact(out, ets_format(out->arena, "%s %s", bytes(out, size), what));
    }
}

static const char *describe_step(const ets_writer *out, const ets_memory_step *step) {
    return step->chain ? ets_format(out->arena, "%d:%d", step->chain, step->instruction)
                       : ets_format(out->arena, "%d", step->instruction);
}

static void put_program(ets_writer *out, const ets_program *program) {
    put_heading(out, ets_format(out->arena, "%s: %s", program->file, bytes(out, program->bytes.size)));
    put_amount(out, program->stored.constants, "of weights for kernels");
    put_amount(out, program->stored.named_data, "of weights for delegates");
    put_amount(out, program->stored.payloads, "of delegates' payloads");
    put_amount(out, program->stored.initial_state, "of initial state");
}

/* One line of bars, each the most that is alive in its stretch of instructions, against the arena's size. */
static void put_chart(ets_writer *out, const ets_memory_arena *arena, size_t step_count) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t room = out->width > CHART_INDENT ? ETS_MIN(out->width - CHART_INDENT, CHART_WIDTH) : CHART_WIDTH;
    size_t width = ETS_MIN(step_count, room);
    put_fact(out, ets_format(out->arena, "Live bytes over %zu instructions:", step_count));
    ets_put_repeated(out, ' ', CHART_INDENT);
    for (size_t i = 0; i < width; i++) {
        uint64_t most = 0;
        for (size_t step = i * step_count / width; step < (i + 1) * step_count / width; step++) {
            most = ETS_MAX(most, arena->live[step]);
        }
        size_t top = ETS_COUNT(bars) - 1;
        double height = (double)ETS_MIN(most, arena->size) / (double)arena->size * (double)top;
        ets_put(out, bars[(size_t)(height + 0.5)]);
    }
    ets_put(out, "\n");
}

static void add_set(ets_table *table, const ets_memory_plan *plan, const ets_memory_arena *arena,
                    const ets_buffer_set *set) {
    const ets_writer *out = table->out;
    const ets_buffer *buffer = &arena->buffers.items[set->buffer];
    const ets_memory_step *steps = plan->steps.items;
    ets_table_add(table, bytes(out, set->size));
    ets_table_add(table, share(out, set->size, arena->peak));
    ets_table_add(table, ets_describe_buffer_set(out->arena, arena, set));
    ets_table_add(table, ets_buffer_role_name(buffer->role));
    ets_table_add(table, steps ? ets_format(out->arena, "%s-%s", describe_step(out, &steps[buffer->first]),
                                            describe_step(out, &steps[buffer->last]))
                               : NULL);
    ets_table_add(table, steps && buffer->writer != ETS_NONE ? steps[buffer->writer].name : NULL);
    const char *modules = ets_describe_modules(out->arena, buffer->label);
    ets_table_add(table, modules ? modules : buffer->name);
    ets_table_add(table, ets_describe_sources(out->arena, buffer->label));
}

static void put_peak(ets_writer *out, const ets_memory_plan *plan, const ets_memory_arena *arena,
                     size_t top) {
    static const ets_column columns[] = {
        {"At the peak", ETS_COLUMN_NUMBER}, {"Share", ETS_COLUMN_NUMBER, 2}, {"Tensor", ETS_COLUMN_TEXT},
        {"Role", ETS_COLUMN_TEXT, 1},       {"Alive", ETS_COLUMN_NUMBER, 3}, {"Written by", ETS_COLUMN_TEXT},
        {"Module", ETS_COLUMN_PATH},        {"Source", ETS_COLUMN_PATH, 4},
    };
    ets_table table = {out, columns, ETS_COUNT(columns)};
    uint64_t rest = 0;
    size_t rest_count = 0;
    for (size_t i = 0; i < arena->peak_sets.count; i++) {
        const ets_buffer_set *set = &arena->peak_sets.items[i];
        if (i < top) {
            add_set(&table, plan, arena, set);
        } else {
            rest += set->size;
            rest_count += set->count;
        }
    }
    if (rest_count) {
        ets_table_add(&table, bytes(out, rest));
        ets_table_add(&table, share(out, rest, arena->peak));
        ets_table_add(&table, ets_format(out->arena, "(%zu more)", rest_count));
        while (table.cells.count % ETS_COUNT(columns)) {
            ets_table_add(&table, NULL);
        }
    }
    ets_put(out, "\n");
    ets_table_write(&table);
}

static void put_arena(ets_writer *out, const ets_memory_plan *plan, const ets_memory_arena *arena,
                      size_t top) {
    ets_put(out, "\n");
    const char *exactly =
        arena->size < KIBIBYTE ? "" : ets_format(out->arena, " (%" PRIu64 " bytes)", arena->size);
    put_heading(out, ets_format(out->arena, "%s, arena %u: %s%s", plan->method.name, arena->id,
                                bytes(out, arena->size), exactly));
    const ets_memory_step *step = arena->peak_step == ETS_NONE ? NULL : &plan->steps.items[arena->peak_step];
    put_amount(out, arena->peak,
               step ? ets_format(out->arena, "alive at the peak, in instruction %s (%s)",
                                 describe_step(out, step), step->name)
                    : "alive");
    put_amount(
        out, arena->waste,
        ets_format(out->arena, "(%s) wasted on gaps and alignment", share(out, arena->waste, arena->size)));
    put_amount(out, arena->state, "of state that lasts from run to run");
    put_amount(out, arena->scratch, "of scratch for one call, at most");
    if (plan->steps.count > 1 && arena->peak) {
        put_chart(out, arena, plan->steps.count);
    }
    if (arena->at_peak.count) {
        put_peak(out, plan, arena, top);
    }
}

/* Returns whether the method has anything to show. */
static bool put_plan(ets_writer *out, const ets_memory_plan *plan, size_t top) {
    bool is_shown = plan->external_weights || plan->unplanned;
    if (is_shown) {
        ets_put(out, "\n");
        put_heading(out, ets_format(out->arena, "%s, outside the plan:", plan->method.name));
        put_amount(out, plan->external_weights, "of weights for kernels, in a .ptd file");
        put_amount(out, plan->unplanned, "of inputs and outputs, which the caller provides");
    }
    for (size_t i = 0; i < plan->arenas.count; i++) {
        if (plan->arenas.items[i].size) {
            put_arena(out, plan, &plan->arenas.items[i], top);
            is_shown = true;
        }
    }
    return is_shown;
}

static void put_plans(ets_writer *out, const ets_memory *memory, size_t top) {
    ets_texts idle = {0};
    for (size_t i = 0; i < memory->plans.count; i++) {
        if (!put_plan(out, &memory->plans.items[i], top)) {
            ETS_PUSH(out->arena, idle, memory->plans.items[i].method.name);
        }
    }
    if (idle.count) {
        const char *names = ets_describe_names(out->arena, idle, MOST_NAMED);
        ets_put(out, "\n");
        ets_put_paragraph(out, "", ets_format(out->arena, "No planned memory: %s.", names));
    }
}

static void put_allocators(ets_writer *out, const ets_memory *memory) {
    static const ets_column columns[] = {{"Allocator", ETS_COLUMN_TEXT},
                                         {"Needs", ETS_COLUMN_NUMBER},
                                         {"Bytes", ETS_COLUMN_NUMBER},
                                         {"Counted as", ETS_COLUMN_TEXT, 1}};
    ets_table table = {out, columns, ETS_COUNT(columns)};
    for (size_t i = 0; i < memory->allocators.count; i++) {
        const ets_allocator_use *use = &memory->allocators.items[i];
        ets_table_add(&table, use->name);
        ets_table_add(&table, bytes(out, use->needed));
        ets_table_add(&table, ets_format(out->arena, "%" PRIu64, use->needed));
        ets_table_add(&table, use->is_temporary ? "the peak between resets" : "the sum of its allocations");
    }
    ets_table_write(&table);
    ets_put(out, "\n");
    ets_put_paragraph(out, "", "These sizes are for the ABI that ran, and leave out the planned arenas.");
}

static void put_document(ets_writer *out, const ets_memory *memory, size_t top) {
    if (memory->process) {
        ets_view_process(out, memory->process, top);
        ets_put(out, memory->program || memory->allocators.count ? "\n" : "");
    }
    if (memory->program) {
        put_program(out, memory->program);
        put_plans(out, memory, top);
    }
    if (memory->allocators.count) {
        ets_put(out, memory->program ? "\n" : "");
        put_allocators(out, memory);
    }
}

void ets_view_memory(ets_writer *out, const ets_memory *memory, size_t top) {
    if (out->format == ETS_FORMAT_JSON) {
        ets_view_memory_json(out, memory, top);
    } else if (out->format == ETS_FORMAT_CSV) {
        ets_view_memory_csv(out, memory, top);
    } else {
        put_document(out, memory, top);
    }
}
