/* A check for programs to read: as JSON, and as CSV with one fact a row. */
#include "views/advice/advice.h"
#include "views/check/check.h"
#include "views/labels/label.h"

static const char *unit_name(ets_fact_unit unit) {
    static const char *const names[] = {NULL, "count", "bytes", "flops"};
    return names[unit];
}

#define FACT_KEY_FIELDS(FIELD, fact)                                                             \
    FIELD(kind, text, ETS_IN_ALL, (fact)->kind, "What sort of fact it is.")                      \
    FIELD(method, text, ETS_IN_ALL, (fact)->method, "Unknown if it is about the whole program.") \
    FIELD(name, text, ETS_IN_ALL, (fact)->name, "What it is about.")                             \
    FIELD(unit, text, ETS_IN_ALL, unit_name((fact)->unit), "Of its amount: count, bytes or flops.")

#define FACT_FIELDS(FIELD)                                                   \
    FACT_KEY_FIELDS(FIELD, fact)                                             \
    FIELD(amount, number, ETS_IN_ALL, fact->amount, "The fact as a number.") \
    FIELD(text, text, ETS_IN_ALL, fact->text, "The fact as a text.")
ETS_DEFINE_FIELDS(fact_fields, ets_fact, fact, FACT_FIELDS);

#define CHANGE_FIELDS(FIELD)                                                                 \
    FACT_KEY_FIELDS(FIELD, &change->now)                                                     \
    FIELD(old_amount, number, ETS_IN_ALL, change->old.amount, "Its amount in the baseline.") \
    FIELD(new_amount, number, ETS_IN_ALL, change->now.amount, "Its amount now.")             \
    FIELD(old_text, text, ETS_IN_ALL, change->old.text, "Its text in the baseline.")         \
    FIELD(new_text, text, ETS_IN_ALL, change->now.text, "Its text now.")
ETS_DEFINE_FIELDS(change_fields, ets_changed_fact, change, CHANGE_FIELDS);

static const ets_shape *shape_of(const ets_port *port) {
    return port->value->kind == ETS_PLAN_TENSOR ? &port->shape : NULL;
}

#define PORT_FIELDS(FIELD)                                                                           \
    FIELD(name, text, ETS_IN_JSON, port->name, "Its name in the ETRecord.")                          \
    FIELD(type, text, ETS_IN_JSON, ets_port_type(port), "Whether it is a tensor, an int and so on.") \
    FIELD(dtype, text, ETS_IN_JSON, ets_scalar_name(port->shape.type), "A tensor's type.")           \
    FIELD(shape, shape, ETS_IN_JSON, shape_of(port), "A tensor's sizes, or their upper bounds.")     \
    FIELD(dynamic, flag, ETS_IN_JSON, port->shape.dynamic, "Whether its sizes may be smaller.")
ETS_DEFINE_FIELDS(port_fields, ets_port, port, PORT_FIELDS);

#define PARTITION_FIELDS(FIELD)                                                                          \
    FIELD(instruction, integer, ETS_IN_JSON, partition->instruction, "The delegate call.")               \
    FIELD(backend, text, ETS_IN_JSON, partition->label->backend, "The delegate's id.")                   \
    FIELD(payload_bytes, integer, ETS_IN_JSON, (int64_t)partition->payload_bytes,                        \
          "The size of its payload.")                                                                    \
    FIELD(operators, index, ETS_IN_JSON, partition->is_opaque ? -1 : (int64_t)partition->operator_count, \
          "How many operators it holds.")                                                                \
    FIELD(flops, number, ETS_IN_JSON, partition->flops, "Their FLOPs.")                                  \
    FIELD(modules, modules, ETS_IN_JSON, partition->label, "The innermost modules that it lies in.")
ETS_DEFINE_FIELDS(partition_fields, ets_partition, partition, PARTITION_FIELDS);

#define OPERATOR_FIELDS(FIELD)                                                                    \
    FIELD(name, text, ETS_IN_JSON, use->name, "The operator, as its kernel or backend calls it.") \
    FIELD(backend, text, ETS_IN_JSON, use->backend, "Unknown for a kernel.")                      \
    FIELD(calls, integer, ETS_IN_JSON, (int64_t)use->calls, "How often the method has it.")       \
    FIELD(flops, number, ETS_IN_JSON, use->flops, "Of all those calls.")
ETS_DEFINE_FIELDS(operator_fields, ets_operator_use, use, OPERATOR_FIELDS);

#define MODULE_FIELDS(FIELD)                                                                 \
    FIELD(module, text, ETS_IN_JSON, module->path, "Its path, which is empty for the root.") \
    FIELD(flops, number, ETS_IN_JSON, module->flops, "With its submodules'.")                \
    FIELD(own_flops, number, ETS_IN_JSON, module->own_flops, "Without them.")
ETS_DEFINE_FIELDS(module_fields, ets_module_work, module, MODULE_FIELDS);

#define STATE_FIELDS(FIELD)                                                                           \
    FIELD(name, text, ETS_IN_JSON, state->name, "The buffer's name in the model.")                    \
    FIELD(dtype, text, ETS_IN_JSON, ets_scalar_name(state->value->shape.type), "Its elements' type.") \
    FIELD(shape, shape, ETS_IN_JSON, &state->value->shape, "Its sizes.")                              \
    FIELD(bytes, integer, ETS_IN_JSON, ets_shape_bytes(&state->value->shape), "Its size.")            \
    FIELD(has_initial_value, flag, ETS_IN_JSON, state->value->is_initialized, "Whether loading sets it.")
ETS_DEFINE_FIELDS(state_fields, ets_state, state, STATE_FIELDS);

#define WEIGHT_FIELDS(FIELD)                                                                       \
    FIELD(name, text, ETS_IN_JSON, weight->name, "Its name in the model, or else a stand-in.")     \
    FIELD(modules, modules, ETS_IN_JSON, &weight->users.label, "The modules that read it.")        \
    FIELD(dtype, text, ETS_IN_JSON, weight->dtype, "Its elements' type.")                          \
    FIELD(shape, shape, ETS_IN_JSON, weight->shape, "Its sizes, as it is stored.")                 \
    FIELD(bytes, integer, ETS_IN_JSON, (int64_t)weight->bytes, "Its size.")                        \
    FIELD(same_as, text, ETS_IN_JSON, weight->same_as, "The earlier weight that it repeats.")      \
    FIELD(unused, flag, ETS_IN_JSON, weight->is_unused, "Whether it is stored but never read.")    \
    FIELD(file, text, ETS_IN_JSON, weight->file, "Unknown if it is in a .ptd that was not given.") \
    FIELD(backend, text, ETS_IN_JSON, weight->backend, "The delegate that reads it.")
ETS_DEFINE_FIELDS(weight_fields, ets_weight, weight, WEIGHT_FIELDS);

static void put_rows(ets_json *json, const char *key, const ets_fields *fields, const void *rows,
                     size_t count, size_t row_size) {
    ets_json_begin_array(json, key);
    for (size_t i = 0; i < count; i++) {
        ets_json_row(json, NULL, fields, (const char *)rows + i * row_size);
    }
    ets_json_end_array(json);
}

#define PUT_LIST(json, key, fields, list) \
    put_rows(json, key, fields, (list).items, (list).count, sizeof *(list).items)

static void put_fixed_value(ets_json *json, const ets_port *port) {
    const ets_plan_value *value = port->value;
    ets_plan_value_kind kind = port->is_fixed ? value->kind : ETS_PLAN_OTHER;
    if (port->numbers.count) {
        ets_json_begin_array(json, "value");
        for (size_t i = 0; i < port->numbers.count; i++) {
            ets_json_number(json, NULL, port->numbers.items[i]);
        }
        ets_json_end_array(json);
    } else if (kind == ETS_PLAN_INT) {
        ets_json_integer(json, "value", value->integer);
    } else if (kind == ETS_PLAN_BOOL) {
        ets_json_bool(json, "value", value->integer != 0);
    } else if (kind == ETS_PLAN_DOUBLE) {
        ets_json_number(json, "value", value->real);
    } else {
        ets_json_string(json, "value", kind == ETS_PLAN_STRING ? value->text : NULL);
    }
}

static void put_dynamic_dimensions(ets_json *json, const ets_shape *shape) {
    if (shape->dynamic && !shape->formulas) {
        ets_json_null(json, "dynamic_dimensions");
        return;
    }
    ets_json_begin_array(json, "dynamic_dimensions");
    for (uint32_t i = 0; shape->formulas && i < shape->rank; i++) {
        if (shape->formulas[i]) {
            ets_json_integer(json, NULL, i);
        }
    }
    ets_json_end_array(json);
}

static void put_ports(ets_json *json, const char *key, ets_ports ports) {
    ets_json_begin_array(json, key);
    for (size_t i = 0; i < ports.count; i++) {
        ets_json_begin_object(json, NULL);
        ets_json_fields(json, &port_fields, &ports.items[i]);
        put_dynamic_dimensions(json, &ports.items[i].shape);
        put_fixed_value(json, &ports.items[i]);
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
}

static void put_method(ets_json *json, const ets_checked_method *method) {
    ets_json_begin_object(json, NULL);
    ets_json_string(json, "method", method->method.name);
    ets_json_bool(json, "constant", method->is_constant);
    put_ports(json, "inputs", method->inputs);
    put_ports(json, "outputs", method->outputs);
    ets_json_number(json, "flops", method->flops);
    ets_json_integer(json, "planned_bytes", (int64_t)method->planned_bytes);
    PUT_LIST(json, "partitions", &partition_fields, method->partitions);
    PUT_LIST(json, "operators", &operator_fields, method->operators);
    PUT_LIST(json, "modules", &module_fields, method->modules);
    PUT_LIST(json, "state", &state_fields, method->states);
    ets_json_end_object(json);
}

static void put_files(ets_json *json, const ets_check *check) {
    ets_json_begin_object(json, "program");
    ets_json_string(json, "file", check->program->file);
    ets_json_integer(json, "size", (int64_t)check->program->bytes.size);
    ets_json_begin_object(json, "parts");
    for (size_t i = 0; i < check->parts.count; i++) {
        ets_json_integer(json, check->parts.items[i].name, (int64_t)check->parts.items[i].bytes);
    }
    ets_json_end_object(json);
    ets_json_end_object(json);
    ets_json_begin_array(json, "data_files");
    for (size_t i = 0; i < check->data_files.count; i++) {
        ets_json_begin_object(json, NULL);
        ets_json_string(json, "file", check->data_files.items[i].file);
        ets_json_integer(json, "size", (int64_t)check->data_files.items[i].bytes.size);
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
}

void ets_view_check_json(ets_writer *out, const ets_check *check, const ets_program_changes *changes) {
    ets_json json = {.out = out};
    ets_json_begin_document(&json, check->warnings);
    put_files(&json, check);
    ets_json_begin_array(&json, "methods");
    for (size_t i = 0; i < check->methods.count; i++) {
        put_method(&json, &check->methods.items[i]);
    }
    ets_json_end_array(&json);
    ets_json_number(&json, "parameter_bytes", check->parameter_bytes);
    PUT_LIST(&json, "weights", &weight_fields, check->weights);
    ets_json_strings(&json, "kernels", check->kernels);
    ets_json_strings(&json, "backends", check->backends);
    ets_json_begin_array(&json, "advice");
    for (size_t i = 0; i < check->advice.count; i++) {
        ets_json_begin_object(&json, NULL);
        ets_json_string(&json, "method", check->advice.items[i].method);
        ets_json_fields(&json, ets_advice_fields, &check->advice.items[i].piece);
        ets_json_end_object(&json);
    }
    ets_json_end_array(&json);
    if (changes) {
        ets_json_string(&json, "baseline", changes->old->program->file);
        ets_json_bool(&json, "identical", changes->are_identical);
        PUT_LIST(&json, "changes", &change_fields, changes->facts);
    }
    ets_json_end_object(&json);
}

void ets_view_check_csv(ets_writer *out, const ets_check *check, const ets_program_changes *changes) {
    ets_put_titles(out, changes ? &change_fields : &fact_fields);
    ets_facts facts = changes ? (ets_facts){0} : ets_list_facts(out->arena, check);
    for (size_t i = 0; i < facts.count; i++) {
        ets_put_row(out, &fact_fields, &facts.items[i]);
    }
    for (size_t i = 0; changes && i < changes->facts.count; i++) {
        ets_put_row(out, &change_fields, &changes->facts.items[i]);
    }
}
