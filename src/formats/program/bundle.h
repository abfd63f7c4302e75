/* A .bpte file: a program with test cases. */
#ifndef ETS_FORMATS_PROGRAM_BUNDLE_H
#define ETS_FORMATS_PROGRAM_BUNDLE_H

#include "formats/traces/trace.h"

typedef struct ets_test_case {
    ETS_LIST(ets_trace_value) inputs, outputs; /* Tensors are ETS_TENSOR_STORED. */
} ets_test_case;

typedef struct ets_test_suite {
    const char *method;
    ETS_LIST(ets_test_case) cases;
} ets_test_suite;

typedef struct ets_bundle {
    ets_bytes program; /* A whole .pte. */
    ETS_LIST(ets_test_suite) suites;
} ets_bundle;

bool ets_is_bundle(ets_bytes bytes);

ets_status ets_read_bundle(const ets_source *source, ets_bundle *bundle);

#endif
