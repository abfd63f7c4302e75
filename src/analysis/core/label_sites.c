#include "analysis/core/label_sites.h"

#include <string.h>

#include "analysis/labels/operator_name.h"

typedef struct labeller {
    ets_arena *arena;
    ets_analysis *analysis;
    const ets_group *group;
    ets_label_context *context;
    ets_labelling result;
} labeller;

/* A span's name, or else its delegate's name or id for it. */
static const char *stored_name(ets_arena *arena, const ets_trace *trace, const ets_event *span) {
    if (span->delegate_id != -1) {
        return ets_format(arena, "%d", span->delegate_id);
    }
    const char *name = ets_logged_name(trace, span);
    return name ? name : "(no name)";
}

static ets_site *site_at(const labeller *work, uint32_t index) {
    return index == ETS_NONE ? NULL : &work->analysis->sites.items[index];
}

static void name_site(ets_site *site, const char *name, ets_label label) {
    site->name = site->op = name;
    site->label = label;
}

/* A partition may hold the whole model, so it is labelled once however many groups call it. */
static ets_label label_of_partition(ets_label_context *context, const ets_method *method,
                                    const ets_executed *executed) {
    uint64_t key[] = {(uintptr_t)method->plan, (uintptr_t)method->etrecord, (uint64_t)executed->chain,
                      (uint64_t)executed->instruction};
    uint32_t index = ets_keys_add(context->arena, &context->calls, key, sizeof key);
    if (index == context->call_labels.count) {
        ETS_PUSH(context->arena, context->call_labels,
                 ets_label_instruction(context->arena, method, executed->chain, executed->instruction));
    }
    return context->call_labels.items[index];
}

static void label_delegate_call(labeller *work, const ets_executed *executed) {
    ets_delegate_call call = {
        .arena = work->arena,
        .trace = work->analysis->trace,
        .warnings = &work->result.warnings,
        .method = &work->group->method,
        .chain = executed->chain,
        .instruction = executed->instruction,
        .label = label_of_partition(work->context, &work->group->method, executed),
        .load_clocks = &work->context->load_clocks,
        .tick_rate = work->context->delegate_tick_rate,
        .kernel_names = work->context->kernel_names,
        .maps = &work->context->maps,
    };
    for (size_t i = 0; i < executed->inner.count; i++) {
        ets_site *site = site_at(work, executed->inner.items[i]);
        site->role = ETS_ROLE_DELEGATED;
        site->label = call.label;
        ETS_PUSH(work->arena, call.sites, site);
    }
    ets_read_delegate_call(&call);
    ets_labelling *result = &work->result;
    result->unexplained += call.unexplained;
    result->host_counts_cycles |= call.host_counts_cycles;
    result->program_mismatch = result->program_mismatch ? result->program_mismatch : call.program_mismatch;
    result->etrecord_mismatch =
        result->etrecord_mismatch ? result->etrecord_mismatch : call.etrecord_mismatch;

    ets_site *whole = site_at(work, executed->call);
    if (whole) {
        whole->label = call.label;
    }
}

static void label_operator_call(labeller *work, const ets_executed *executed) {
    ets_site *call = site_at(work, executed->call);
    /* The kernel's own span ends last. Any before it are spans that the kernel's author added. */
    ets_site *kernel = executed->inner.count ? site_at(work, ETS_LAST(executed->inner)) : NULL;
    ets_label label = ets_label_kernel(work->arena, &work->group->method, executed->chain,
                                       executed->instruction, kernel ? kernel->name : NULL);
    if (kernel) {
        bool is_generated = ets_starts_with(kernel->name, ETS_KERNEL_PREFIX);
        const char *name = is_generated ? kernel->name + strlen(ETS_KERNEL_PREFIX) : kernel->name;
        name_site(kernel, label.operator_name ? label.operator_name : name, label);
        ets_label_forget_amounts(&label);
    }
    for (size_t i = 0; i + 1 < executed->inner.count; i++) {
        site_at(work, executed->inner.items[i])->label = label;
    }
    if (!call || call->role != ETS_ROLE_OPERATOR_CALL) {
        return;
    }
    call->wraps = kernel != NULL;
    if (kernel) {
        name_site(call, "(operator dispatch)", label);
    } else {
        /* A prim op has no span but this. */
        const char *name = label.ops.count ? label.ops.items[0] : "(prim op)";
        name_site(call, label.operator_name ? label.operator_name : name, label);
    }
}

/* Whatever a convention expects, a span that the recorder did not time is not in the recorder's ticks. */
static void respect_other_clock(ets_site *site) {
    if (site->event->flags & ETS_EVENT_OTHER_CLOCK && ets_site_is_on_host_clock(site)) {
        site->reading = (ets_reading){.timing = ETS_TIMING_DEVICE, .unit = ETS_UNIT_TICKS};
    }
}

ets_labelling ets_label_sites(ets_arena *arena, ets_analysis *analysis, const ets_group *group,
                              ets_label_context *context) {
    labeller work = {arena, analysis, group, context};
    context->maps.arena = context->arena;
    for (size_t i = 0; i < group->sites.count; i++) {
        ets_site *site = site_at(&work, group->sites.items[i]);
        name_site(site, stored_name(arena, analysis->trace, site->event), (ets_label){0});
        site->reading = (ets_reading){0};
        site->detail = NULL;
    }
    for (size_t i = 0; i < group->instructions.count; i++) {
        const ets_executed *executed = &group->instructions.items[i];
        if (executed->is_delegate) {
            label_delegate_call(&work, executed);
        } else {
            label_operator_call(&work, executed);
        }
    }
    for (size_t i = 0; i < group->sites.count; i++) {
        respect_other_clock(site_at(&work, group->sites.items[i]));
    }
    return work.result;
}

static bool have_same_modules_and_lines(const ets_label *a, const ets_label *b) {
    bool same = a->modules.count == b->modules.count && a->sources.count == b->sources.count;
    for (size_t i = 0; same && i < a->modules.count; i++) {
        same =
            ets_same_text(ets_innermost_path(a->modules.items[i]), ets_innermost_path(b->modules.items[i]));
    }
    for (size_t i = 0; same && i < a->sources.count; i++) {
        const ets_frame *ours = a->sources.items[i].frame;
        const ets_frame *theirs = b->sources.items[i].frame;
        same = ours->line == theirs->line && ets_same_text(ours->file, theirs->file);
    }
    return same;
}

void ets_label_sites_alike(ets_arena *arena, ets_analysis *analysis, ets_group *group,
                           const ets_method *methods, size_t count, ets_label_context *context) {
    ets_label *common = ETS_NEW(arena, ets_label, group->sites.count);
    for (size_t i = 0; i < count; i++) {
        group->method = methods[i];
        ets_label_sites(arena, analysis, group, context);
        for (size_t j = 0; j < group->sites.count; j++) {
            ets_label *label = &analysis->sites.items[group->sites.items[j]].label;
            if (i && !have_same_modules_and_lines(label, &common[j])) {
                *label = (ets_label){.operator_name = label->operator_name, .backend = label->backend};
            }
            ets_label_forget_work(label);
            common[j] = *label;
        }
    }
    group->method = (ets_method){0};
}
