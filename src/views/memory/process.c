/* A real process's memory for people: its parts, its growth, and its first load and run. */
#include <math.h>

#include "analysis/labels/describe.h"
#include "base/units.h"
#include "views/memory/memory.h"
#include "views/output/table.h"

static const char *bytes(ets_arena *arena, uint64_t size) {
    return ets_format_amount(arena, (double)size, ETS_UNIT_BYTES);
}

const char *ets_describe_memory_part(ets_arena *arena, const ets_memory_part *part) {
    static const char *const words[] = {
        [ETS_PART_BEFORE] = "the process before it opened the program",
        [ETS_PART_FILES] = "mapped pages of the program and of libraries",
        [ETS_PART_PLAN] = "planned arenas",
        [ETS_PART_POOLS] = "the runtime's pools",
        [ETS_PART_DELEGATE_LOAD] = "while loading",
        [ETS_PART_DELEGATE_RUN] = "in the first run",
        [ETS_PART_RECORDER] = "etscope's journal",
        [ETS_PART_OTHER_LOAD] = "the rest of loading, smaller delegates included",
        [ETS_PART_OTHER_RUN] = "the rest of running, inputs included",
        [ETS_PART_FREED] = "held only for a moment",
    };
    if (!part->method) {
        return words[part->kind];
    }
    const char *backend = part->label.backend ? part->label.backend : "a delegate";
    const char *place = part->instruction < 0 ? "" : ets_format(arena, " #%d", part->instruction);
    return ets_format(arena, "%s (%s%s) %s", backend, part->method, place, words[part->kind]);
}

static void put_parts(ets_writer *out, const ets_process_use *use, size_t top) {
    static const ets_column columns[] = {
        {"Resident", ETS_COLUMN_NUMBER}, {"Share", ETS_COLUMN_NUMBER, 1}, {"Taken by", ETS_COLUMN_TEXT},
        {"Module", ETS_COLUMN_PATH, 2},  {"Source", ETS_COLUMN_PATH, 3},
    };
    ets_arena *arena = out->arena;
    ets_table table = {out, columns, ETS_COUNT(columns)};
    uint64_t rest = 0;
    for (size_t i = 0; i < use->parts.count; i++) {
        const ets_memory_part *part = &use->parts.items[i];
        if (i >= top) {
            rest += part->size;
            continue;
        }
        ets_table_add(&table, bytes(arena, part->size));
        ets_table_add(&table, ets_format_share(arena, (double)part->size / (double)use->peak));
        ets_table_add(&table, ets_describe_memory_part(arena, part));
        ets_table_add(&table, ets_describe_modules(arena, &part->label));
        ets_table_add(&table, ets_describe_sources(arena, &part->label));
    }
    if (rest) {
        ets_table_add(&table, bytes(arena, rest));
        ets_table_add(&table, ets_format_share(arena, (double)rest / (double)use->peak));
        ets_table_add(&table, ets_format(arena, "(%zu more)", use->parts.count - top));
        ets_table_add(&table, NULL);
        ets_table_add(&table, NULL);
    }
    ets_put(out, "\n");
    ets_table_write(&table);
}

static const char *describe_growth(ets_arena *arena, const ets_process_use *use) {
    static const char *const words[] = {"before loading", "after loading", "after the first run",
                                        "after later runs"};
    ets_texts moments = {0};
    for (ets_moment moment = 0; moment < ETS_MOMENT_COUNT; moment++) {
        if (use->resident[moment]) {
            ets_add_text(arena, &moments, "%s %s", bytes(arena, use->resident[moment]), words[moment]);
        }
    }
    return ets_join(arena, moments.items, moments.count, ", ");
}

static const char *describe_first_time(ets_arena *arena, const ets_first_time *time) {
    const char *first = ets_format(
        arena, "The first %s of %s took %s", time->phase == ETS_PHASE_LOAD ? "load" : "run",
        time->method ? time->method : "the method", ets_format_amount(arena, time->first, time->unit));
    return isnan(time->later)
               ? first
               : ets_format(arena, "%s, and later ones %s (median of %zu)", first,
                            ets_format_amount(arena, time->later, time->unit), time->later_count);
}

void ets_view_process(ets_writer *out, const ets_process_use *use, size_t top) {
    ets_arena *arena = out->arena;
    const char *bullet = ets_is_markdown(out) ? "- " : "  ";
    ets_put_heading(out, ets_format(arena, "The process: %s at its %s", bytes(arena, use->peak),
                                    use->peak_is_hidden ? "largest reading" : "peak"));
    ets_put(out, ets_is_markdown(out) ? "\n" : "");
    ets_put_paragraph(out, bullet, describe_growth(arena, use));
    if (use->peak_is_hidden) {
        ets_put_paragraph(out, bullet,
                          "It had been larger before loading, which hides any peak between the readings");
    }
    for (size_t i = 0; i < ETS_MIN(use->first_times.count, top); i++) {
        ets_put_paragraph(out, bullet, describe_first_time(arena, &use->first_times.items[i]));
    }
    put_parts(out, use, top);
}
