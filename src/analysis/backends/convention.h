/* The interface that each backend's file implements, and what those files share. */
#ifndef ETS_ANALYSIS_CONVENTION_H
#define ETS_ANALYSIS_CONVENTION_H

#include "analysis/backends/backends.h"

typedef struct ets_convention {
    const char *backend; /* Its id in a program. */
    const char *alias;   /* Another backend that logs in the same way, or NULL. */
    /* Whether a span looks like this backend's, for when no companion says. */
    bool (*recognises)(const ets_trace *trace, const ets_event *span);
    /* Refines the sites, which have been given the defaults. Counters and declarations are not among them. */
    void (*read)(ets_delegate_call *call);

    /* These may be NULL. */
    const char *(*describe)(ets_arena *arena, ets_bytes metadata); /* NULL for what it cannot decode. */
    bool (*always_repeats)(const char *delegate_name);
    const char *partitioner_advice;
} ets_convention;

extern const ets_convention ets_neutron_convention, ets_ethos_u_convention, ets_vgf_convention,
    ets_qnn_convention, ets_vulkan_convention, ets_coreml_convention, ets_xnnpack_convention;

/* Labels the site with the nodes that the ETRecord maps `id` to. False if it maps it to none. */
bool ets_label_by_delegate_id(const ets_delegate_call *call, ets_site *site, const char *id);

/* The first `size` bytes of `name`, less a final `separator` and number: "add" for "add_3". */
const char *ets_without_number(ets_arena *arena, const char *name, size_t size, const char *separator);

/* The start of the bytes: as they are if they are printable, and otherwise in hexadecimal. */
const char *ets_show_metadata(ets_arena *arena, ets_bytes bytes);

/* A label that gives the backend and `attribution` alone. */
static inline ets_label ets_bare_label(const ets_delegate_call *call, ets_attribution attribution) {
    return (ets_label){.backend = call->label.backend, .attribution = attribution};
}

/* The label of a site that is known only to be somewhere in the call. */
ets_label ets_partition_label(const ets_delegate_call *call);

#endif
