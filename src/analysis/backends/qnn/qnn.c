/* Qualcomm QNN. Every event is an amount, from 0, whose unit ends its name. Those for the whole graph measure
 * the same work at several depths, so only those of single nodes can be part of a total.
 *
 * A node's event is named "<node>:OpId_<n> (cycles)", where <node> is such as "aten_add_tensor_2": its
 * operator, and a number from the graph as QNN's passes left it. A node that becomes several operators adds a
 * suffix to the names of some. QNN's own work has no <node>, as in "Input OpId_2". */
#include <ctype.h>

#include "analysis/backends/qnn/node_events.h"

static const char op_id[] = "OpId_";

typedef struct qnn_unit {
    const char *suffix;
    ets_unit unit;
    double scale;
} qnn_unit;

static const qnn_unit units[] = {
    {" (us)", ETS_UNIT_NS, 1000},
    {" (cycles)", ETS_UNIT_CYCLES, 1},
    {" (bytes)", ETS_UNIT_BYTES, 1},
    {" (count)", ETS_UNIT_COUNT, 1},
};

typedef ETS_LIST(ets_qnn_event) node_events;

/* ---- Reading events ---- */

static const qnn_unit *unit_of(const char *name) {
    for (size_t i = 0; i < ETS_COUNT(units); i++) {
        if (ets_ends_with(name, units[i].suffix)) {
            return &units[i];
        }
    }
    return NULL;
}

/* Where "OpId_<n>" begins, or NULL if the event is about the whole graph. */
static const char *find_op_id(const char *name) {
    const char *at = strstr(name, op_id);
    bool begins_word = at && (at == name || at[-1] == ':' || at[-1] == ' ');
    return begins_word && isdigit((unsigned char)at[strlen(op_id)]) ? at : NULL;
}

static bool is_node_event(const char *name) {
    return find_op_id(name) != NULL;
}

static bool recognises(const ets_trace *trace, const ets_event *span) {
    const char *name = ets_trace_name(trace, span->delegate_name);
    return name && span->start == 0 && (unit_of(name) || is_node_event(name));
}

static void read_site(ets_arena *scratch, const ets_delegate_call *call, ets_site *site,
                      node_events *events) {
    const qnn_unit *unit = unit_of(site->name);
    const char *id = find_op_id(site->name);
    ets_unit unstated = id ? ETS_UNIT_CYCLES : ETS_UNIT_TICKS;
    site->reading = (ets_reading){.timing = ETS_TIMING_AMOUNT,
                                  .unit = unit ? unit->unit : unstated,
                                  .scale = unit ? unit->scale : 1,
                                  .width = 64,
                                  .aside = !id};
    if (!id) {
        site->label = ets_bare_label(call, ETS_ATTRIBUTION_NONE);
        return;
    }
    const char *before =
        ets_copy_text(scratch, site->name, id > site->name ? (size_t)(id - site->name) - 1 : 0);
    site->op = *before ? ets_without_number(call->arena, before, strlen(before), "_") : "(added by QNN)";
    if (*before && id[-1] == ':') {
        ETS_PUSH(scratch, *events, (ets_qnn_event){site, strtoull(id + strlen(op_id), NULL, 10), before});
    } else {
        site->label = ets_bare_label(call, ETS_ATTRIBUTION_INSERTED);
    }
}

/* ---- From names to operators ---- */

/* The operators of the call's nodes, by the names that PyTorch gives their nodes: "aten_add_tensor". */
typedef struct spellings {
    ets_keys names;
    ets_texts op_types; /* Numbered as `names`. */
} spellings;

static spellings spell_operators(ets_arena *scratch, ets_texts op_types) {
    spellings known = {0};
    for (size_t i = 0; i < op_types.count; i++) {
        char *name = ets_format(scratch, "%s", op_types.items[i]);
        for (char *c = name; *c; c++) {
            *c = (char)(*c == '.' ? '_' : tolower((unsigned char)*c));
        }
        if (ets_keys_add_text(scratch, &known.names, name) == known.op_types.count) {
            ETS_PUSH(scratch, known.op_types, op_types.items[i]);
        }
    }
    return known;
}

/* For an operator that the ETRecord lacks: what lies between the namespace and the overload. */
static const char *guess_operator(ets_arena *scratch, const char *name) {
    name = ets_without_number(scratch, name, strlen(name), "_");
    name += ets_starts_with(name, "aten_") ? strlen("aten_") : 0;
    const char *overload = strrchr(name, '_');
    return overload ? ets_copy_text(scratch, name, (size_t)(overload - name)) : name;
}

static ets_backend_op operator_named(ets_arena *scratch, const spellings *known, const char *name) {
    ets_backend_op op = {.node_name = name,
                         .is_inserted =
                             ets_starts_with(name, "quantized_decomposed_") && strstr(name, "quantize_per_")};
    for (size_t size = strlen(name); size > 0; size--) {
        bool ends_word = name[size] == '_' || name[size] == '\0';
        uint32_t number = ends_word ? ets_keys_find(&known->names, name, size) : ETS_NONE;
        if (number < known->op_types.count) {
            size_t digits = name[size] ? strspn(name + size + 1, "0123456789") : 0;
            op.node_name = ets_copy_text(scratch, name, size + (digits ? 1 + digits : 0));
            op.family = ets_family_of(scratch, known->op_types.items[number]);
            return op;
        }
    }
    op.family = ets_family_of(scratch, guess_operator(scratch, name));
    return op;
}

static int compare_ids(const void *a, const void *b) {
    return ETS_COMPARE(((const ets_qnn_event *)a)->id, ((const ets_qnn_event *)b)->id);
}

static ets_backend_ops list_operators(ets_arena *scratch, const ets_delegate_call *call, node_events events) {
    spellings known = spell_operators(scratch, call->label.ops);
    ets_backend_ops ops = {0};
    for (size_t i = 0; i < events.count; i++) {
        ets_backend_op op = operator_named(scratch, &known, events.items[i].node_name);
        if (ops.count == 0 || !ets_same_text(ETS_LAST(ops).node_name, op.node_name)) {
            ETS_PUSH(scratch, ops, op);
        }
        events.items[i].op = ops.count - 1;
    }
    return ops;
}

static void read_sites(ets_delegate_call *call) {
    ets_arena *scratch = ets_arena_open_child(call->arena);
    node_events events = {0};
    for (size_t i = 0; i < call->sites.count; i++) {
        if (call->sites.items[i]->event->delegate_name != ETS_NONE) {
            read_site(scratch, call, call->sites.items[i], &events);
        }
    }
    ETS_SORT(events, compare_ids);
    ets_backend_ops ops = list_operators(scratch, call, events);
    ets_match_graph(scratch, call, ops);
    const uint32_t *sources = ets_qnn_find_sources(scratch, ops, call->label.nodes.count > 0);
    ets_qnn_mark_added_views(ops, sources);
    /* Where a node became several of QNN's operators, the last does its work. */
    ets_qnn_event **last_events = ETS_NEW(scratch, ets_qnn_event *, ops.count);
    for (size_t i = events.count; i-- > 0;) {
        ets_qnn_event *event = &events.items[i];
        ets_label_by_match(call, event->site, &ops.items[event->op], !last_events[event->op]);
        last_events[event->op] = last_events[event->op] ? last_events[event->op] : event;
    }
    ets_qnn_credit_fusions(call->arena, ops, sources, last_events);
    ets_arena_close(scratch);
}

const ets_convention ets_qnn_convention = {
    .backend = "QnnBackend",
    .recognises = recognises,
    .read = read_sites,
    .always_repeats = is_node_event,
    .partitioner_advice = "To see why an operator was not delegated, turn on Python's logging at the level "
                          "INFO and export again: QNN's partitioner logs its verdict on each.",
};
