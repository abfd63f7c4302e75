#include "analysis/backends/convention.h"

#include <string.h>

bool ets_label_by_delegate_id(const ets_delegate_call *call, ets_site *site, const char *id) {
    const ets_etrecord_method *etrecord = call->chain == 0 ? call->method->etrecord : NULL;
    ets_nodes nodes = ets_look_up_delegate_event(call->maps, etrecord, call->instruction, id).nodes;
    if (nodes.count == 0) {
        return false;
    }
    site->label = ets_bare_label(call, ETS_ATTRIBUTION_EXACT);
    ets_label_add_nodes(call->arena, &site->label, nodes);
    return true;
}

ets_label ets_partition_label(const ets_delegate_call *call) {
    ets_label label = call->label;
    label.attribution = ETS_MIN(label.attribution, ETS_ATTRIBUTION_PARTITION);
    ets_label_forget_work(&label);
    return label;
}

const char *ets_without_number(ets_arena *arena, const char *name, size_t size, const char *separator) {
    size_t stem = size, gap = strlen(separator);
    while (stem > 0 && name[stem - 1] >= '0' && name[stem - 1] <= '9') {
        stem--;
    }
    bool numbered = stem < size && stem > gap && memcmp(name + stem - gap, separator, gap) == 0;
    return ets_copy_text(arena, name, numbered ? stem - gap : size);
}
