/* Uses every hook from C, as a delegate would. The tests also compile it with tracing off. */
#include "hooks.h"

void use_timing_hooks(ets_tracer *tracer) {
    ets_tracer_declare_clock(tracer, "TestBackend", 2000000000, 16);
    ets_delegate_span outer = ets_tracer_begin(tracer, ets_delegate_name("submit"));
    ets_delegate_span inner = ets_tracer_begin(tracer, ets_delegate_number(0));
    ets_tracer_end(tracer, &inner, "\x01\x02\x03", 3);
    ets_tracer_end(tracer, &outer, NULL, 0);
    ets_tracer_log(tracer, ets_delegate_name("wrapped"), 65530, 14, "fast", 4);
    ets_tracer_log(tracer, ets_delegate_number(7), 14, 64, NULL, 0);
    ets_tracer_count(tracer, "moved", UINT64_C(5) << 32, ETS_COUNTER_BYTES);
    ets_tracer_count(tracer, "stalled", 900, ETS_COUNTER_CYCLES);

    /* Misuse logs nothing. */
    ets_delegate_span nameless = ets_tracer_begin(tracer, ets_delegate_name(NULL));
    ets_tracer_end(tracer, &nameless, NULL, 0);
    ets_tracer_log(tracer, ets_delegate_number(-1), 1, 2, NULL, 0);
    ets_tracer_count(tracer, "unitless", 1, ETS_COUNTER_UNIT_WIDTH);
    ets_tracer_declare_clock(tracer, "TestBackend", 1, 65);
}

int use_value_hooks(ets_tracer *tracer, ets_status wanted) {
    static const float data[] = {1, 2, 3, 4, 5, 6};
    static const int64_t sizes[] = {2, 3}, transposed[] = {1, 2}, negative[] = {2, -3}, repeated[] = {0, 1};
    const ets_tensor_view tensors[] = {{6, 2, sizes, NULL, data},
                                       {6, 2, sizes, transposed, data},
                                       {6, 2, negative, NULL, data},
                                       {999, 2, sizes, NULL, data},
                                       {6, 2, sizes, repeated, data}};
    const struct {
        const char *name;
        ets_value_view value;
        bool valid;
    } cases[] = {
        {"int", {.type = ETS_RECORD_INT, .integer = -5}, true},
        {"bool", {.type = ETS_RECORD_BOOL, .integer = 1}, true},
        {"double", {.type = ETS_RECORD_DOUBLE, .real = 2.5}, true},
        {"tensor", {.type = ETS_RECORD_TENSOR, .tensors = tensors, .tensor_count = 1}, true},
        {"list", {.type = ETS_RECORD_TENSOR_LIST, .tensors = tensors, .tensor_count = 2}, true},
        {"too wide", {.type = ETS_RECORD_INT, .integer = INT64_MAX}, false},
        {"negative size", {.type = ETS_RECORD_TENSOR, .tensors = tensors + 2, .tensor_count = 1}, false},
        {"unknown type", {.type = ETS_RECORD_TENSOR, .tensors = tensors + 3, .tensor_count = 1}, false},
        {"not dense", {.type = ETS_RECORD_TENSOR, .tensors = tensors + 4, .tensor_count = 1}, false},
        {"no type", {.type = 0}, false},
    };
    int surprises = ets_tracer_wants_values(tracer) != (wanted == ETS_OK);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ets_value_view value = cases[i].value;
        value.size = sizeof value;
        ets_status expected = wanted == ETS_OK && !cases[i].valid ? ETS_INVALID_ARGUMENT : wanted;
        surprises += ets_tracer_log_value(tracer, ets_delegate_name(cases[i].name), &value) != expected;
    }
    return surprises;
}
