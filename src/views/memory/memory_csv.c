/* One amount a row, under a word that says what it is. */

#include "analysis/labels/describe.h"
#include "base/units.h"
#include "views/memory/memory.h"
#include "views/output/table.h"

static const ets_column columns[] = {
    {"kind", ETS_COLUMN_TEXT},    {"method", ETS_COLUMN_TEXT},        {"arena", ETS_COLUMN_NUMBER},
    {"chain", ETS_COLUMN_NUMBER}, {"instruction", ETS_COLUMN_NUMBER}, {"name", ETS_COLUMN_TEXT},
    {"module", ETS_COLUMN_TEXT},  {"bytes", ETS_COLUMN_NUMBER},
};

/* What a row is about. Zeroed, it is about nothing in particular. */
typedef struct subject {
    const ets_memory_plan *plan;
    const ets_memory_arena *arena;
    const ets_memory_step *step;
    const char *name, *module;
} subject;

static const char *number(char text[ETS_NUMBER_SIZE], uint64_t value) {
    ets_print_integer(text, value);
    return text;
}

static void put_row(ets_writer *out, const char *kind, subject about, uint64_t bytes) {
    char numbers[4][ETS_NUMBER_SIZE];
    const char *cells[ETS_COUNT(columns)] = {
        kind,
        about.plan ? about.plan->method.name : NULL,
        about.arena ? number(numbers[0], about.arena->id) : NULL,
        about.step ? number(numbers[1], (uint64_t)about.step->chain) : NULL,
        about.step ? number(numbers[2], (uint64_t)about.step->instruction) : NULL,
        about.step && !about.name ? about.step->name : about.name,
        about.module,
        number(numbers[3], bytes),
    };
    ets_put_csv_row(out, columns, cells, ETS_COUNT(columns));
}

static const ets_memory_step *step_at(const ets_memory_plan *plan, uint32_t step) {
    return step == ETS_NONE ? NULL : &plan->steps.items[step];
}

static void put_arena(ets_writer *out, const ets_memory_plan *plan, const ets_memory_arena *arena,
                      size_t top) {
    put_row(out, "arena", (subject){plan, arena}, arena->size);
    put_row(out, "peak", (subject){plan, arena, step_at(plan, arena->peak_step)}, arena->peak);
    put_row(out, "waste", (subject){plan, arena}, arena->waste);
    for (size_t i = 0; i < ETS_MIN(arena->at_peak.count, top); i++) {
        const ets_buffer *buffer = &arena->buffers.items[arena->at_peak.items[i]];
        put_row(out, ets_buffer_role_name(buffer->role),
                (subject){plan, arena, step_at(plan, buffer->writer), buffer->name,
                          ets_describe_modules(out->arena, buffer->label)},
                buffer->size);
    }
    for (size_t i = 0; i < plan->steps.count && !out->failed; i++) {
        put_row(out, "live", (subject){plan, arena, &plan->steps.items[i]}, arena->live[i]);
    }
}

void ets_view_memory_csv(ets_writer *out, const ets_memory *memory, size_t top) {
    ets_put_csv_row(out, columns, NULL, ETS_COUNT(columns));
    const ets_program *program = memory->program;
    if (program) {
        subject file = {.name = program->file};
        put_row(out, "program", file, program->bytes.size);
        put_row(out, "constants", file, program->stored.constants);
        put_row(out, "named_data", file, program->stored.named_data);
        put_row(out, "payloads", file, program->stored.payloads);
        put_row(out, "initial_state", file, program->stored.initial_state);
    }
    for (size_t i = 0; i < memory->plans.count; i++) {
        const ets_memory_plan *plan = &memory->plans.items[i];
        put_row(out, "external_weights", (subject){plan}, plan->external_weights);
        put_row(out, "unplanned", (subject){plan}, plan->unplanned);
        for (size_t j = 0; j < plan->arenas.count; j++) {
            put_arena(out, plan, &plan->arenas.items[j], top);
        }
    }
    for (size_t i = 0; i < memory->allocators.count; i++) {
        const ets_allocator_use *use = &memory->allocators.items[i];
        put_row(out, "allocator", (subject){.name = use->name}, use->needed);
    }
}
