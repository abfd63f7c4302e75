/* A checked program for people: in a terminal, or as Markdown. */
#include "views/check/check.h"

#include <math.h>

#include "analysis/labels/describe.h"
#include "base/units.h"
#include "views/advice/advice.h"
#include "views/output/table.h"

const char *ets_format_fact(ets_arena *arena, double amount, ets_fact_unit unit) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    if (isnan(amount) || unit == ETS_FACT_BYTES) {
        return ets_format_amount(arena, amount, ETS_UNIT_BYTES);
    }
    if (unit != ETS_FACT_FLOPS) {
        return ets_format_number(arena, amount);
    }
    size_t prefix = 0;
    for (; amount >= 999.5 && prefix + 1 < ETS_COUNT(prefixes); prefix++) {
        amount /= 1000;
    }
    int decimals = !prefix || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
    return ets_format(arena, "%.*f %sFLOP", decimals, amount, prefixes[prefix]);
}

static const char *bytes(const ets_writer *out, uint64_t size) {
    return ets_format_fact(out->arena, (double)size, ETS_FACT_BYTES);
}

static void put_section(ets_writer *out, const char *title) {
    ets_put(out, "\n");
    ets_put_heading(out, title);
    ets_put(out, ets_is_markdown(out) ? "\n" : "");
}

static void put_item(ets_writer *out, const char *text) {
    ets_put_paragraph(out, ets_is_markdown(out) ? "- " : "  ", text);
}

/* ---- Tables of amounts, in which rows with one key are merged ---- */

typedef struct tally {
    const char *name, *detail;
    double amount;
    size_t count;
    size_t order;
} tally;

typedef struct tallies {
    ets_keys keys;
    ETS_LIST(tally) rows;
    double total;
} tallies;

static void add_tally(ets_arena *arena, tallies *all, const char *name, const char *detail, double amount,
                      size_t count) {
    uint32_t index =
        ets_keys_add_text(arena, &all->keys, ets_format(arena, "%s\n%s", name, detail ? detail : ""));
    if (index == all->rows.count) {
        ETS_PUSH(arena, all->rows, (tally){name, detail, .order = index});
    }
    all->rows.items[index].amount += amount;
    all->rows.items[index].count += count;
    all->total += amount;
}

static int compare_tallies(const void *left, const void *right) {
    const tally *a = left;
    const tally *b = right;
    return a->amount != b->amount ? ETS_COMPARE(b->amount, a->amount) : ETS_COMPARE(a->order, b->order);
}

/* The titles are those of the amount, the count, the name and the detail. */
static void put_tallies(ets_writer *out, tallies *all, ets_fact_unit unit, const char *const titles[4],
                        size_t top) {
    const ets_column columns[] = {{titles[0], ETS_COLUMN_NUMBER},
                                  {"share", ETS_COLUMN_NUMBER, 1},
                                  {titles[1], ETS_COLUMN_NUMBER},
                                  {titles[2], ETS_COLUMN_PATH},
                                  {titles[3], ETS_COLUMN_TEXT}};
    if (!all->rows.count) {
        return;
    }
    ETS_SORT(all->rows, compare_tallies);
    if (all->rows.count - 1 > top) {
        tally *rest = &all->rows.items[top];
        for (size_t i = top + 1; i < all->rows.count; i++) {
            rest->amount += all->rows.items[i].amount;
            rest->count += all->rows.items[i].count;
        }
        rest->name = ets_format(out->arena, "(%zu more)", all->rows.count - top);
        rest->detail = NULL;
        all->rows.count = top + 1;
    }
    ets_table table = {out, columns, ETS_COUNT(columns)};
    for (size_t i = 0; i < all->rows.count; i++) {
        const tally *row = &all->rows.items[i];
        ets_table_add(&table, row->amount > 0 ? ets_format_fact(out->arena, row->amount, unit) : NULL);
        ets_table_add(&table,
                      row->amount > 0 ? ets_format_share(out->arena, row->amount / all->total) : NULL);
        ets_table_add(&table, ets_format_integer(out->arena, (int64_t)row->count));
        ets_table_add(&table, row->name);
        ets_table_add(&table, row->detail);
    }
    ets_put(out, "\n");
    ets_table_write(&table);
}

/* ---- Methods ---- */

static const char *describe_ports(ets_arena *arena, ets_ports ports, bool with_names, size_t top) {
    ets_texts texts = {0};
    for (size_t i = 0; i < ports.count; i++) {
        const char *name = with_names ? ports.items[i].name : NULL;
        ets_add_text(arena, &texts, "%s%s%s", name ? name : "", name ? " " : "",
                     ets_describe_port(arena, &ports.items[i]));
    }
    return ports.count ? ets_describe_names(arena, texts, top) : "none";
}

static const char *describe_work(ets_arena *arena, const ets_checked_method *method) {
    size_t kernels = 0;
    size_t delegated = 0;
    for (size_t i = 0; i < method->operators.count; i++) {
        *(method->operators.items[i].backend ? &delegated : &kernels) += method->operators.items[i].calls;
    }
    size_t partitions = method->partitions.count;
    ets_texts parts = {0};
    if (!isnan(method->flops)) {
        ets_add_text(arena, &parts, "%s%s%s", ets_format_fact(arena, method->flops, ETS_FACT_FLOPS),
                     method->is_dynamic ? " at the upper bounds" : "",
                     method->has_branches ? " over all branches" : "");
    }
    if (partitions) {
        const char *inside = isnan(method->flops)
                                 ? ""
                                 : ets_format(arena, "%zu operator%s in ", delegated, ets_plural(delegated));
        ets_add_text(arena, &parts, "%s%zu partition%s", inside, partitions, ets_plural(partitions));
    }
    ets_add_text(arena, &parts, "%zu kernel call%s", kernels, ets_plural(kernels));
    return ets_join(arena, parts.items, parts.count, ", ");
}

static const char *describe_memory(const ets_writer *out, const ets_checked_method *method) {
    size_t unset = 0;
    for (size_t i = 0; i < method->states.count; i++) {
        unset += !method->states.items[i].value->is_initialized;
    }
    const char *planned = ets_format(out->arena, "Planned memory: %s", bytes(out, method->planned_bytes));
    if (!method->states.count) {
        return planned;
    }
    return ets_format(out->arena, "%s, of which %s is state in %zu tensor%s%s", planned,
                      bytes(out, method->state_bytes), method->states.count, ets_plural(method->states.count),
                      unset ? ets_format(out->arena, " (%zu with no initial value)", unset) : "");
}

static void put_method(ets_writer *out, const ets_checked_method *method, size_t top) {
    ets_arena *arena = out->arena;
    put_section(out, ets_format(arena, "%s: %s", method->method.name, describe_work(arena, method)));
    put_item(out, ets_format(arena, "Inputs: %s", describe_ports(arena, method->inputs, true, top)));
    put_item(out, ets_format(arena, "Outputs: %s", describe_ports(arena, method->outputs, false, top)));
    put_item(out, describe_memory(out, method));
    if (isnan(method->flops)) {
        put_item(out,
                 method->method.etrecord
                     ? "The ETRecord does not show what every partition holds, so the FLOPs are not known."
                     : "Add the ETRecord to see the operators and FLOPs inside the partitions.");
    }
    tallies operators = {0};
    for (size_t i = 0; i < method->operators.count; i++) {
        const ets_operator_use *use = &method->operators.items[i];
        add_tally(arena, &operators, use->name, use->backend ? use->backend : "a kernel", use->flops,
                  use->calls);
    }
    put_tallies(out, &operators, ETS_FACT_FLOPS,
                (const char *const[]){"work", "calls", "operator", "runs in"}, top);
    tallies modules = {0};
    for (size_t i = 0; i < method->modules.count; i++) {
        const ets_module_work *module = &method->modules.items[i];
        if (module->own_flops > 0) {
            add_tally(arena, &modules, ets_fold_numbers(arena, module->readable_path), NULL,
                      module->own_flops, 1);
        }
    }
    put_tallies(out, &modules, ETS_FACT_FLOPS, (const char *const[]){"work", "count", "module", ""}, top);
}

static void put_methods(ets_writer *out, const ets_check *check, size_t top) {
    bool has_constants = false;
    for (size_t i = 0; i < check->methods.count; i++) {
        has_constants |= check->methods.items[i].is_constant;
        if (!check->methods.items[i].is_constant) {
            put_method(out, &check->methods.items[i], top);
        }
    }
    if (has_constants) {
        put_section(out, "Constant methods");
    }
    for (size_t i = 0; i < check->methods.count; i++) {
        const ets_checked_method *method = &check->methods.items[i];
        if (method->is_constant) {
            put_item(out, ets_format(out->arena, "%s = %s", method->method.name,
                                     describe_ports(out->arena, method->outputs, false, top)));
        }
    }
}

/* ---- The whole program ---- */

static void put_files(ets_writer *out, const ets_check *check) {
    ets_put_heading(
        out, ets_format(out->arena, "%s: %s", check->program->file, bytes(out, check->program->bytes.size)));
    ets_put(out, ets_is_markdown(out) ? "\n" : "");
    for (size_t i = 0; i < check->parts.count; i++) {
        const ets_file_part *part = &check->parts.items[i];
        if (part->bytes) {
            put_item(out, ets_format(out->arena, "%s of %s", bytes(out, part->bytes), part->meaning));
        }
    }
    for (size_t i = 0; i < check->data_files.count; i++) {
        const ets_data_file *file = &check->data_files.items[i];
        put_item(out, ets_format(out->arena, "and %s in %s", bytes(out, file->bytes.size), file->file));
    }
}

static const char *owner_of(ets_arena *arena, const ets_weight *weight) {
    const ets_label *users = &weight->users.label;
    bool has_module = users->modules.count && *ets_innermost_path(users->modules.items[0]);
    if (has_module || weight->is_named) {
        return ets_fold_numbers(arena,
                                has_module ? ets_describe_module(users->modules.items[0]) : weight->name);
    }
    return weight->shape ? ets_describe_shape(arena, weight->shape) : "(a delegate's data)";
}

static void put_weights(ets_writer *out, const ets_check *check, size_t top) {
    ets_arena *arena = out->arena;
    tallies owners = {0};
    tallies types = {0};
    for (size_t i = 0; i < check->weights.count; i++) {
        const ets_weight *weight = &check->weights.items[i];
        const char *type = weight->dtype ? weight->dtype : "unknown type";
        add_tally(arena, &types, type, NULL, (double)weight->bytes, 1);
        add_tally(arena, &owners, owner_of(arena, weight),
                  ets_format(arena, "%s%s", type,
                             weight->is_unused ? ", never read"
                             : weight->same_as ? ", stored again"
                                               : ""),
                  (double)weight->bytes, 1);
    }
    if (!check->weights.count) {
        return;
    }
    ETS_SORT(types.rows, compare_tallies);
    ets_texts parts = {0};
    for (size_t i = 0; i < types.rows.count; i++) {
        ets_add_text(arena, &parts, "%s of %s",
                     ets_format_fact(arena, types.rows.items[i].amount, ETS_FACT_BYTES),
                     types.rows.items[i].name);
    }
    ets_put(out, "\n");
    ets_put_heading(out, ets_format(arena, "Weights: %s", ets_describe_names(arena, parts, SIZE_MAX)));
    put_tallies(
        out, &owners, ETS_FACT_BYTES,
        (const char *const[]){"size", "tensors", check->has_etrecord ? "module" : "name or shape", "type"},
        top);
}

/* The list is one line, however long, so that it can be pasted. */
static void put_needs(ets_writer *out, const ets_check *check) {
    ets_arena *arena = out->arena;
    size_t count = check->kernels.count;
    const char *backends =
        check->backends.count
            ? ets_format(arena, ", and %s", ets_describe_names(arena, check->backends, SIZE_MAX))
            : "";
    put_section(out, ets_format(arena, "A build needs %zu kernel%s%s", count, ets_plural(count), backends));
    if (count) {
        ets_put(out, ets_is_markdown(out) ? "" : "  ");
        ets_put_text(out, ets_format(arena, "-DEXECUTORCH_SELECT_OPS_LIST=%s",
                                     ets_join(arena, check->kernels.items, count, ",")));
        ets_put(out, "\n");
    }
}

static void put_advice(ets_writer *out, const ets_check *check, size_t top) {
    size_t working_methods = 0;
    for (size_t i = 0; i < check->methods.count; i++) {
        working_methods += !check->methods.items[i].is_constant;
    }
    ets_advice_list list = {.total = NAN};
    for (size_t i = 0; i < check->advice.count; i++) {
        ets_advice piece = check->advice.items[i].piece;
        if (working_methods > 1 && check->advice.items[i].method) {
            piece.rule = ets_format(out->arena, "%s (%s)", piece.rule, check->advice.items[i].method);
        }
        ETS_PUSH(out->arena, list.pieces, piece);
    }
    ets_view_advice(out, &list, top);
}

void ets_view_check(ets_writer *out, const ets_check *check, const ets_program_changes *changes, size_t top) {
    if (out->format == ETS_FORMAT_JSON) {
        ets_view_check_json(out, check, changes);
    } else if (out->format == ETS_FORMAT_CSV) {
        ets_view_check_csv(out, check, changes);
    } else if (changes) {
        ets_view_program_changes(out, check, changes, top);
    } else {
        put_files(out, check);
        put_methods(out, check, top);
        put_weights(out, check, top);
        put_needs(out, check);
        put_advice(out, check, top);
    }
}
