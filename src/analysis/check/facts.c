#include "analysis/check/facts.h"

#include <math.h>

#include "analysis/labels/describe.h"
#include "base/units.h"

const char *ets_port_type(const ets_port *port) {
    static const char *const names[] = {
        [ETS_PLAN_OTHER] = "other",       [ETS_PLAN_INT] = "int",
        [ETS_PLAN_BOOL] = "bool",         [ETS_PLAN_DOUBLE] = "double",
        [ETS_PLAN_TENSOR] = "tensor",     [ETS_PLAN_STRING] = "string",
        [ETS_PLAN_INT_LIST] = "int list", [ETS_PLAN_TENSOR_LIST] = "tensor list"};
    return names[port->value->kind];
}

static const char *describe_tensor(ets_arena *arena, const ets_shape *shape) {
    if (!shape->formulas) {
        return ets_describe_tensor(arena, shape);
    }
    ets_texts sizes = {0};
    for (uint32_t i = 0; i < shape->rank; i++) {
        ets_add_text(arena, &sizes, "%s%" PRId64, shape->formulas[i] ? "<=" : "", shape->sizes[i]);
    }
    const char *type = ets_scalar_name(shape->type);
    return ets_format(arena, "%s[%s]", type ? type : "unknown",
                      ets_join(arena, sizes.items, sizes.count, ", "));
}

const char *ets_describe_port(ets_arena *arena, const ets_port *port) {
    const ets_plan_value *value = port->value;
    if (port->numbers.count) {
        ets_texts numbers = {0};
        for (size_t i = 0; i < port->numbers.count; i++) {
            ets_add_text(arena, &numbers, "%.16g", port->numbers.items[i]);
        }
        return ets_format(arena, "[%s]", ets_join(arena, numbers.items, numbers.count, ", "));
    }
    switch (port->is_fixed || value->kind == ETS_PLAN_TENSOR ? value->kind : ETS_PLAN_OTHER) {
    case ETS_PLAN_TENSOR:
        return describe_tensor(arena, &port->shape);
    case ETS_PLAN_INT:
        return ets_format_integer(arena, value->integer);
    case ETS_PLAN_BOOL:
        return value->integer ? "true" : "false";
    case ETS_PLAN_DOUBLE:
        return isnan(value->real) ? "nan" : ets_format_number(arena, value->real);
    case ETS_PLAN_STRING:
        return value->text;
    default:
        return ets_port_type(port);
    }
}

/* "float32[600, 32]", with whichever parts are known. */
static const char *describe_weight(ets_arena *arena, const ets_weight *weight) {
    return ets_format(arena, "%s%s", weight->dtype ? weight->dtype : "unknown",
                      weight->shape ? ets_describe_shape(arena, weight->shape) : "");
}

typedef struct collector {
    ets_arena *arena;
    ets_facts facts;
    const char *method;
} collector;

static void add_amount(collector *all, const char *kind, const char *name, ets_fact_unit unit,
                       double amount) {
    ETS_PUSH(all->arena, all->facts, (ets_fact){kind, all->method, name, unit, amount});
}

static void add_text(collector *all, const char *kind, const char *name, const char *text) {
    ETS_PUSH(all->arena, all->facts, (ets_fact){kind, all->method, name, ETS_FACT_TEXT, NAN, text});
}

static void add_ports(collector *all, const char *kind, ets_ports ports) {
    for (size_t i = 0; i < ports.count; i++) {
        add_text(all, kind, ets_format_integer(all->arena, (int64_t)i),
                 ets_describe_port(all->arena, &ports.items[i]));
    }
}

static void add_method(collector *all, const ets_checked_method *method) {
    all->method = method->method.name;
    add_ports(all, "input", method->inputs);
    add_ports(all, "output", method->outputs);
    if (!method->is_constant) {
        add_amount(all, "method", "flops", ETS_FACT_FLOPS, method->flops);
        add_amount(all, "method", "partitions", ETS_FACT_COUNT, (double)method->partitions.count);
        add_amount(all, "method", "planned_bytes", ETS_FACT_BYTES, (double)method->planned_bytes);
        add_amount(all, "method", "state_bytes", ETS_FACT_BYTES, (double)method->state_bytes);
    }
    for (size_t i = 0; i < method->operators.count; i++) {
        const ets_operator_use *use = &method->operators.items[i];
        const char *name =
            use->backend ? ets_format(all->arena, "%s in %s", use->name, use->backend) : use->name;
        add_amount(all, "operator", name, ETS_FACT_COUNT, (double)use->calls);
    }
    for (size_t i = 0; i < method->modules.count; i++) {
        const ets_module_work *module = &method->modules.items[i];
        if (module->own_flops > 0) {
            add_amount(all, "module", module->readable_path, ETS_FACT_FLOPS, module->own_flops);
        }
    }
    all->method = NULL;
}

static void add_weights(collector *all, ets_weights weights) {
    ets_keys types = {0};
    size_t first = all->facts.count;
    for (size_t i = 0; i < weights.count; i++) {
        const char *type = weights.items[i].dtype ? weights.items[i].dtype : "unknown";
        size_t index = first + ets_keys_add_text(all->arena, &types, type);
        if (index == all->facts.count) {
            add_amount(all, "weight_type", type, ETS_FACT_BYTES, 0);
        }
        all->facts.items[index].amount += (double)weights.items[i].bytes;
    }
    for (size_t i = 0; i < weights.count; i++) {
        const ets_weight *weight = &weights.items[i];
        add_amount(all, weight->is_named ? "weight" : "constant", weight->name, ETS_FACT_BYTES,
                   (double)weight->bytes);
        ETS_LAST(all->facts).text = describe_weight(all->arena, weight);
    }
}

ets_facts ets_list_facts(ets_arena *arena, const ets_check *check) {
    collector all = {arena};
    add_amount(&all, "file", "size", ETS_FACT_BYTES, (double)check->program->bytes.size);
    for (size_t i = 0; i < check->parts.count; i++) {
        add_amount(&all, "file", check->parts.items[i].name, ETS_FACT_BYTES,
                   (double)check->parts.items[i].bytes);
    }
    uint64_t external = ets_total_file_bytes(check->program, check->data_files) - check->program->bytes.size;
    add_amount(&all, "file", "data_files", ETS_FACT_BYTES, (double)external);
    for (size_t i = 0; i < check->methods.count; i++) {
        add_method(&all, &check->methods.items[i]);
    }
    for (size_t i = 0; i < check->kernels.count; i++) {
        add_text(&all, "kernel", check->kernels.items[i], "needed");
    }
    for (size_t i = 0; i < check->backends.count; i++) {
        add_text(&all, "backend", check->backends.items[i], "needed");
    }
    add_weights(&all, check->weights);
    for (size_t i = 0; i < check->advice.count; i++) {
        all.method = check->advice.items[i].method;
        add_text(&all, "advice", check->advice.items[i].piece.rule, "applies");
    }
    return all.facts;
}
