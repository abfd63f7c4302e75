/* Operators with no kernel in the build. What to do depends on whether ExecuTorch has one to link. */
#include "analysis/explain/causes/causes.h"
#include "analysis/labels/kernel_libraries.h"
#include "analysis/labels/operator_name.h"

enum {
    MOST_OPERATORS = 64, /* The most missing operators that are named. */
    MOST_NODES = 256,    /* An operator's label takes no more instructions once it has this many nodes. */
};

static const struct {
    const char *before, *after;
} advice_by_library[ETS_KERNEL_LIBRARY_COUNT] = {
    [ETS_KERNELS_NONE] =
        {"ExecuTorch " ETS_KERNELS_VERSION " has no kernel for ",
         ", so no library of its own will help: rewrite the model with other operators, or write "
         "the kernel."},
    [ETS_KERNELS_PORTABLE] =
        {"Link portable_ops_lib whole (--whole-archive), or add to the selective build: ",
         ". If that is done, the runtime is older than the exporter."},
    [ETS_KERNELS_OPTIMIZED] = {"Link optimized_native_cpu_ops_lib whole (--whole-archive), for ", "."},
    [ETS_KERNELS_QUANTIZED] = {"Link quantized_ops_lib whole (--whole-archive), for ", "."},
    [ETS_KERNELS_PRIMITIVE] = {"Link the executorch library whole (--whole-archive), for ", "."},
    [ETS_KERNELS_LLM] = {"Link the custom_ops library of extension/llm whole (--whole-archive), for ", "."},
    [ETS_KERNELS_CUSTOM] = {"Link the library that registers ", ", whole (--whole-archive)."},
};

static void add_name(ets_arena *arena, ets_texts *names, const char *name) {
    if (name && names->count < MOST_OPERATORS) {
        ets_add_distinct(arena, names, name);
    }
}

static ets_texts find_logged(const ets_failure *failure) {
    ets_texts names = {0};
    for (size_t i = 0; i < failure->lines.count; i++) {
        const ets_runtime_message *message = &failure->lines.items[i].message;
        add_name(failure->arena, &names,
                 message->kind == ETS_MESSAGE_MISSING_OPERATOR ? message->name : NULL);
    }
    return names;
}

/* The program's operators for which ExecuTorch has no kernel in any library. They stand in for the log, since
 * a release build logs nothing and Android keeps only 16 lines. */
static ets_texts find_unavailable(const ets_failure *failure) {
    const ets_plan *plan = failure->method.plan;
    ets_texts names = {0};
    for (size_t i = 0; plan && plan->chains.count > 0 && i < plan->chains.items[0].count; i++) {
        const ets_instruction *instruction = &plan->chains.items[0].items[i];
        if (instruction->kind == ETS_INSTRUCTION_KERNEL &&
            ets_kernel_library_of(instruction->operator_name) == ETS_KERNELS_NONE) {
            add_name(failure->arena, &names, instruction->operator_name);
        }
    }
    return names;
}

static bool calls_operator(const ets_plan *plan, const ets_instruction *instruction, const void *name) {
    (void)plan;
    return instruction->kind == ETS_INSTRUCTION_KERNEL && ets_same_text(instruction->operator_name, name);
}

static ets_label label_operator(const ets_failure *failure, const char *name) {
    const ets_etrecord_method *etrecord = failure->method.etrecord;
    if (failure->method.plan || !etrecord) {
        return ets_label_where(failure, calls_operator, name);
    }
    ets_label label = {0};
    for (size_t i = 0; i < etrecord->instructions.count && label.nodes.count < MOST_NODES; i++) {
        if (!etrecord->instructions.items[i].backend) {
            ets_nodes nodes =
                ets_instruction_nodes(failure->arena, etrecord, &etrecord->instructions.items[i]);
            ets_label_add_nodes(failure->arena, &label,
                                ets_matching_nodes(failure->arena, nodes, name, NULL));
        }
    }
    return label;
}

static const char *advise(const ets_failure *failure, ets_texts names) {
    ets_arena *arena = failure->arena;
    ets_texts by_library[ETS_KERNEL_LIBRARY_COUNT] = {0}, sentences = {0};
    for (size_t i = 0; i < names.count; i++) {
        ETS_PUSH(arena, by_library[ets_kernel_library_of(names.items[i])], names.items[i]);
    }
    for (size_t i = 0; i < ETS_KERNEL_LIBRARY_COUNT; i++) {
        if (by_library[i].count > 0) {
            ets_add_text(arena, &sentences, "%s%s%s", advice_by_library[i].before,
                         ets_join(arena, by_library[i].items, by_library[i].count, ", "),
                         advice_by_library[i].after);
        }
    }
    if (failure->options->is_from_run && by_library[ETS_KERNELS_NONE].count < names.count) {
        ETS_PUSH(arena, sentences, "Here, --library loads a shared library that registers kernels.");
    }
    return ets_join(arena, sentences.items, sentences.count, " ");
}

void ets_find_missing_operators(ets_failure *failure) {
    ets_arena *arena = failure->arena;
    ets_incident *incident = &failure->incident;
    ets_texts names = find_logged(failure);
    if (names.count == 0 && incident->code != ETS_CODE_OPERATOR_MISSING) {
        return;
    }
    /* The runtime logs each instruction that has no kernel, and then their number. */
    const ets_log_line *total = ets_find_line(failure, ETS_MESSAGE_OPERATORS_MISSING);
    size_t logged = names.count;
    ets_texts unavailable = logged == 0 || (total && total->message.numbers[0] > logged)
                                ? find_unavailable(failure)
                                : (ets_texts){0};
    for (size_t i = 0; i < unavailable.count; i++) {
        add_name(arena, &names, unavailable.items[i]);
    }
    if (names.count == 0) {
        ets_conclude(
            failure, "missing_operators", incident->cause,
            "The log does not name the operator. Build ExecuTorch with EXECUTORCH_ENABLE_LOGGING, or see "
            "with `etscope check` which operators the program needs.");
        return;
    }
    ets_label_union all = {0};
    for (size_t i = 0; i < names.count; i++) {
        ETS_PUSH(arena, incident->missing,
                 (ets_missing_operator){names.items[i], label_operator(failure, names.items[i])});
        ets_label_union_add(arena, &all, &ETS_LAST(incident->missing).label);
    }
    incident->label = all.label;
    incident->operator_name = names.items[0];
    ets_conclude(
        failure, "missing_operators",
        ets_format(arena, "%s needs %s, for which no kernel is registered%s", ets_failed_method(failure),
                   ets_join(arena, names.items, names.count, ", "),
                   names.count > logged ? " (inferred from the program where the log does not say)" : ""),
        advise(failure, names));
}
