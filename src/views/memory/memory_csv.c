/* One amount a row, under a word that says what it is. */

#include "analysis/labels/describe.h"
#include "views/memory/memory.h"
#include "views/output/fields.h"

/* What a row is about. Zeroed, it is about nothing in particular. */
typedef struct subject {
    const ets_memory_plan *plan;
    const ets_memory_arena *arena;
    const ets_memory_step *step;
    const char *name, *module;
} subject;

typedef struct amount {
    const char *kind;
    subject about;
    uint64_t bytes;
} amount;

static const char *name_of(const subject *about) {
    return about->step && !about->name ? about->step->name : about->name;
}

#define AMOUNT_FIELDS(FIELD)                                                                              \
    FIELD(kind, text, ETS_IN_CSV, row->kind, "What the amount is.")                                       \
    FIELD(method, text, ETS_IN_CSV, row->about.plan ? row->about.plan->method.name : NULL, "Its method.") \
    FIELD(arena, index, ETS_IN_CSV, row->about.arena ? (int64_t)row->about.arena->id : -1,                \
          "Its planned arena.")                                                                           \
    FIELD(chain, index, ETS_IN_CSV, row->about.step ? row->about.step->chain : -1,                        \
          "Its instruction's chain.")                                                                     \
    FIELD(instruction, index, ETS_IN_CSV, row->about.step ? row->about.step->instruction : -1,            \
          "Its instruction.")                                                                             \
    FIELD(name, text, ETS_IN_CSV, name_of(&row->about),                                                   \
          "The name of its tensor, operator, allocator or file.")                                         \
    FIELD(module, text, ETS_IN_CSV, row->about.module, "The module that wrote it.")                       \
    FIELD(bytes, integer, ETS_IN_CSV, ets_clamp_count(row->bytes), "The amount.")
ETS_DEFINE_FIELDS(amount_fields, amount, row, AMOUNT_FIELDS);

static void put_row(ets_writer *out, const char *kind, subject about, uint64_t bytes) {
    ets_put_row(out, &amount_fields, &(amount){kind, about, bytes});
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

static void put_process(ets_writer *out, const ets_process_use *use) {
    put_row(out, "process", (subject){.name = "peak"}, use->peak);
    for (ets_moment moment = 0; moment < ETS_MOMENT_COUNT; moment++) {
        if (use->resident[moment]) {
            put_row(out, "process", (subject){.name = ets_moment_name(moment)}, use->resident[moment]);
        }
    }
    for (size_t i = 0; i < use->parts.count; i++) {
        const ets_memory_part *part = &use->parts.items[i];
        ets_memory_plan plan = {.method.name = part->method};
        ets_memory_step call = {.instruction = part->instruction};
        put_row(out, "process_part",
                (subject){&plan, NULL, part->instruction < 0 ? NULL : &call, ets_part_kind_name(part->kind),
                          ets_describe_modules(out->arena, &part->label)},
                part->size);
    }
}

void ets_view_memory_csv(ets_writer *out, const ets_memory *memory, size_t top) {
    ets_put_titles(out, &amount_fields);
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
    if (memory->process) {
        put_process(out, memory->process);
    }
}
