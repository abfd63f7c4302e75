/* XNNPACK: one event a kernel, named "<operator>[ <microkernel>] #<k>". The times are whole microseconds laid
 * end to end, so kernels never nest. steps.h says how they are traced to the model. */
#include <string.h>

#include "analysis/backends/convention.h"
#include "analysis/backends/xnnpack/steps.h"
#include "analysis/labels/measure.h"

/* The kernels of one execution of a call, in order. */
typedef struct sequence {
    ETS_LIST(ets_site *) sites;
    ETS_LIST(ets_xnn_kernel) kernels;
    bool may_be_cut;
} sequence;

static bool is_kernel_name(const char *name) {
    const char *number = name ? strrchr(name, '#') : NULL;
    return number && number > name && number[-1] == ' ' && number[1] != '\0' &&
           number[1 + strspn(number + 1, "0123456789")] == '\0';
}

static bool recognises(const ets_trace *trace, const ets_event *span) {
    return !span->metadata && is_kernel_name(ets_trace_name(trace, span->delegate_name));
}

/* Whether the event belongs to the same execution of a call as the kernel's span. */
static bool continues(const ets_event *event, const ets_event *kernel) {
    if (event->type != ETS_EVENT_SPAN) {
        return event->type != ETS_EVENT_EDGE;
    }
    return event->delegate_name != ETS_NONE && event->chain == kernel->chain &&
           event->instruction == kernel->instruction;
}

/* The sites' own order is not the kernels' if the first run lost its start. The execution that brought the
 * last new site is the first whole one. */
static sequence find_sequence(ets_arena *arena, const ets_delegate_call *call) {
    const ets_event *last = ETS_LAST(call->sites)->event, *event = last;
    const ets_block *block = ETS_LAST(call->sites)->block;
    while (continues(event - 1, last)) {
        event--;
    }
    ets_keys names = {0};
    ETS_LIST(ets_site *) by_name = {0};
    for (size_t i = 0; i < call->sites.count; i++) {
        const ets_name_id *name = &call->sites.items[i]->event->delegate_name;
        if (ets_keys_add(arena, &names, name, sizeof *name) == by_name.count) {
            ETS_PUSH(arena, by_name, call->sites.items[i]);
        }
    }
    sequence found = {.may_be_cut = block->flags & (ETS_BLOCK_CUT | ETS_BLOCK_UNFINISHED)};
    bool *taken = ETS_NEW(arena, bool, by_name.count);
    for (; continues(event, last); event++) {
        uint32_t index = ets_keys_find(&names, &event->delegate_name, sizeof event->delegate_name);
        /* A loop repeats a call, and at the method-only level nothing stands between the repeats. */
        if (event->type == ETS_EVENT_SPAN && index < by_name.count && !taken[index]) {
            taken[index] = true;
            ETS_PUSH(arena, found.sites, by_name.items[index]);
            ETS_PUSH(arena, found.kernels, ets_xnn_kernel_named(by_name.items[index]->name));
        }
    }
    return found;
}

static void label_kernel(ets_delegate_call *call, ets_site *site, const ets_xnn_pairing *pairing,
                         const ets_instruction *instruction) {
    const ets_xnn_step *step = pairing->first;
    if (step->inserted) {
        site->label = ets_bare_label(call, ETS_ATTRIBUTION_INSERTED);
    } else if (step->origin.count > 0) {
        site->label = ets_bare_label(call, ETS_ATTRIBUTION_INFERRED);
        ets_label_add_nodes(call->arena, &site->label, step->origin);
        if (pairing->last != step) {
            ets_label_add_nodes(call->arena, &site->label, pairing->last->origin);
        }
    }
    if (pairing->last == step) {
        ets_label_measure_xnnpack(call->arena, &site->label, call->method, instruction, step->node,
                                  step->is_activation);
    }
}

static void label_kernels(ets_delegate_call *call, const sequence *ran, const ets_xnn_pairing *pairings,
                          const ets_instruction *instruction) {
    for (size_t i = 0; i < ran->sites.count; i++) {
        const ets_xnn_pairing *pairing = &pairings[i];
        if (pairing->first && !pairing->disputed) {
            label_kernel(call, ran->sites.items[i], pairing, instruction);
        } else if (ran->kernels.items[i].optional &&
                   (!pairing->first || (pairing->first->inserted && pairing->last->inserted))) {
            ran->sites.items[i]->label = ets_bare_label(call, ETS_ATTRIBUTION_INSERTED);
        }
    }
}

/* The call's entry in the ETRecord, if its handles are the edge graph's. */
static const ets_etrecord_instruction *entry_of(const ets_delegate_call *call) {
    const ets_etrecord_method *etrecord = call->method->etrecord;
    bool usable = etrecord && call->chain == 0 && !etrecord->handles_are_instructions;
    return usable ? ets_etrecord_instruction_at(etrecord, call->instruction) : NULL;
}

/* One warning of each kind is enough for a whole trace. */
static void warn_once(const ets_delegate_call *call, const char *warning) {
    ets_add_distinct(call->arena, call->warnings, warning);
}

static const char *other_products(const ets_delegate_call *call) {
    return ets_format(call->arena,
                      "its instruction %d has other convolutions or matrix products than XNNPACK ran",
                      call->instruction);
}

static void report_mismatch(ets_delegate_call *call, ets_xnn_match match) {
    if (match == ETS_XNN_FOREIGN) {
        call->program_mismatch = other_products(call);
    } else if (match != ETS_XNN_MATCHES) {
        warn_once(call, "XNNPACK ran kernels that differ from the program's nodes; those in doubt are "
                        "attributed only to their partition");
    }
}

static void trace_kernels(ets_arena *scratch, ets_delegate_call *call, const sequence *ran,
                          const ets_instruction *instruction) {
    ets_source source = {.name = "payload", .bytes = instruction->delegate->payload, .arena = scratch};
    ets_xnn_graph graph;
    size_t max_nodes = ETS_XNN_NODE_ALLOWANCE + ETS_XNN_MAX_NODES_PER_EVENT * ran->sites.count;
    ets_status status = ets_read_xnnpack(&source, max_nodes, &graph);
    if (status != ETS_OK && status != ETS_OVER_LIMIT) {
        warn_once(call, "an XNNPACK payload in the program is damaged or of an unknown version, so its "
                        "kernels are attributed only to their partition");
        return;
    }
    ets_xnn_pairing *pairings = ETS_NEW(scratch, ets_xnn_pairing, ran->sites.count);
    bool dynamic = ets_has_dynamic_argument(call->method->plan, instruction);
    const ets_etrecord_instruction *entry = entry_of(call);
    const ets_xnn_node *mismatched = NULL;
    ets_xnn_match match = ETS_XNN_NO_MATCH;
    if (status == ETS_OK) {
        ets_xnn_steps steps = ets_xnn_list_steps(scratch, &graph);
        mismatched =
            entry ? ets_xnn_find_origins(scratch, call->method->etrecord, entry->handles, dynamic, steps)
                  : NULL;
        match = ets_xnn_align(scratch, steps, ran->kernels.items, ran->kernels.count, pairings);
    }
    if (!ran->may_be_cut) {
        report_mismatch(call, match);
    }
    if (mismatched && !call->program_mismatch) {
        call->etrecord_mismatch = ets_format(
            call->arena, "it has another operator under debug handle %u than XNNPACK ran in instruction %d",
            mismatched->handle, call->instruction);
    } else if (match == ETS_XNN_MATCHES || (match == ETS_XNN_MATCHES_LOOSELY && !ran->may_be_cut)) {
        label_kernels(call, ran, pairings, instruction);
    }
}

/* With no payload to align with, the events can still show that the ETRecord is from another export. */
static void check_etrecord(ets_arena *scratch, ets_delegate_call *call, const sequence *ran) {
    const ets_etrecord_instruction *entry = entry_of(call);
    if (!entry || ran->may_be_cut) {
        return;
    }
    ets_xnn_census census = ets_xnn_take_census(scratch, call->method->etrecord, entry->handles);
    size_t products = 0, quantized = 0;
    for (size_t i = 0; i < ran->kernels.count; i++) {
        products += ran->kernels.items[i].is_product;
        quantized += ran->kernels.items[i].quantized;
    }
    if (census.complete && (products > census.products || (quantized > 0 && !census.has_quantization) ||
                            (products > 0 && quantized == 0 && census.has_quantized_weights))) {
        call->etrecord_mismatch = other_products(call);
    }
}

static void read_sites(ets_delegate_call *call) {
    for (size_t i = 0; i < call->sites.count; i++) {
        ets_site *site = call->sites.items[i];
        /* XNNPACK times in microseconds, and builds each kernel's name anew, which took 150 ns on x86-64. */
        site->reading = (ets_reading){.timing = ETS_TIMING_LEAF, .resolution = 1000, .logging_cost = 150};
        site->op = ets_without_number(call->arena, site->name, strlen(site->name), " #");
    }
    const ets_instruction *instruction =
        ets_plan_instruction(call->method->plan, call->chain, call->instruction);
    if (call->sites.count == 0 || (!instruction && !entry_of(call))) {
        return;
    }
    ets_arena *scratch = ets_arena_open_child(call->arena);
    sequence ran = find_sequence(scratch, call);
    if (instruction && instruction->delegate && instruction->delegate->payload.size > 0) {
        trace_kernels(scratch, call, &ran, instruction);
    } else {
        check_etrecord(scratch, call, &ran);
    }
    ets_arena_close(scratch);
}

const ets_convention ets_xnnpack_convention = {
    .backend = "XnnpackBackend",
    .recognises = recognises,
    .read = read_sites,
    .always_repeats = is_kernel_name,
    .partitioner_advice = "To see why an operator was not delegated, set the logger "
                          "executorch.backends.xnnpack.partition to DEBUG and export again.",
};
