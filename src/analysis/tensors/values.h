/* The values in a trace: who logged each, what it is to them, and which tensor of the graph it holds. */
#ifndef ETS_ANALYSIS_TENSORS_VALUES_H
#define ETS_ANALYSIS_TENSORS_VALUES_H

#include "analysis/core/analysis.h"
#include "analysis/labels/dataflow.h"
#include "analysis/numerics/numerics.h"

/* A trace of PyTorch's own values has no program. It logs the model's inputs outside any instruction
 * under the first name, and carries its ETRecord as a tensor of bytes under the second. */
#define ETS_MODEL_INPUT_NAME "etscope.input"
#define ETS_CARRIED_RECORD_NAME "etscope.etrecord"

/* Tensors may cover a debug buffer this many times over, and those after that are not read. */
enum {
    ETS_MAX_BUFFER_REUSE = 8
};

typedef enum ets_value_role {
    ETS_VALUE_OUTPUT,   /* Of a kernel or a delegate call. */
    ETS_VALUE_INPUT,    /* Of a delegate call, or of the model. */
    ETS_VALUE_ARGUMENT, /* Of a delegate call, where no companion says which way it goes. */
    ETS_VALUE_INTERNAL, /* Logged by a delegate itself. */
    ETS_VALUE_RESULT,   /* An output of the program. */
} ets_value_role;

/* What logs values: an instruction, one operator inside a delegate, or the method as it ends. */
typedef struct ets_logger {
    uint32_t group;
    int32_t chain, instruction; /* Both -1 outside any instruction. */
    const char *delegate_id;    /* A name, or an integer in decimal; NULL unless a delegate logged it. */
    const char *name;           /* The kernel's or the backend's; NULL if unknown. */
    bool is_delegate_call;
    ets_label label;
    ets_indices slots; /* By position. */
} ets_logger;

/* One position among a logger's values, in every run. Each tensor of a list has its own. */
typedef struct ets_slot {
    const ets_logger *logger;
    uint32_t position;
    ets_value_role role;
    bool is_model_input;
    ets_shape shape; /* When first seen. */
    uint32_t origin; /* In the method's dataflow; ETS_NONE unless it is certain. */
    ets_quantization quantization;
    /* The logger's; or, for one of a delegate call's several outputs, the part that computed it. */
    const ets_label *label;
    size_t operator_count; /* Of that part of a delegate call, leaving out quantisation; 0 if unknown. */
} ets_slot;

typedef struct ets_logged_value {
    uint32_t slot, run;
    uint32_t repeat; /* How many times the run had filled the slot before. */
    ets_value_kind kind;
    const ets_trace_tensor *tensor; /* A scalar has one too. */
    ets_presence presence;
    bool has_statistics;
    ets_tensor_statistics statistics; /* Of the elements as stored. */
} ets_logged_value;

typedef struct ets_value_group {
    ETS_LIST(ets_logger *) loggers; /* In order of first appearance. */
    const ets_dataflow *flow;       /* NULL without a record. */
} ets_value_group;

typedef struct ets_values {
    const ets_analysis *analysis;
    const ets_inputs *inputs;
    ets_value_group *groups; /* As the analysis's. */
    ETS_LIST(ets_slot) slots;
    ETS_LIST(ets_logged_value) values; /* In stored order. */
    size_t *run_starts;                /* Where each run's values begin, and then where the last ends. */
} ets_values;

/* Reads no tensor. */
ets_values *ets_collect_values(ets_arena *arena, const ets_analysis *analysis, const ets_inputs *inputs);

/* Gives the value its statistics, if it can be read and has none yet. */
void ets_measure_value(const ets_values *values, ets_logged_value *value);

/* The elements as stored. The value must be present. */
ets_elements ets_value_elements(const ets_values *values, const ets_logged_value *value);

/* The ETRecord that a trace carries, or no bytes. */
ets_bytes ets_carried_record(const ets_trace *trace);

#endif
