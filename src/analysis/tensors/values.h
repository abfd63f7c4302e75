/* The values in a trace: who logged each, what it is to them, and which tensor of the graph it holds. All
 * that is kept of the whole trace is its slots, whose number depends on the model and not on the runs. The
 * values themselves are loaded a run at a time. */
#ifndef ETS_ANALYSIS_TENSORS_VALUES_H
#define ETS_ANALYSIS_TENSORS_VALUES_H

#include "analysis/core/analysis.h"
#include "analysis/labels/dataflow.h"
#include "analysis/numerics/numerics.h"
#include "analysis/tensors/channel_faults.h"
#include "formats/traces/block_reader.h"

/* A trace of PyTorch's own values has no program. It logs the model's inputs outside any instruction
 * under the first name, and carries its ETRecord as a tensor of bytes under the second. */
#define ETS_MODEL_INPUT_NAME "etscope.input"
#define ETS_CARRIED_ETRECORD_NAME "etscope.etrecord"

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
    /* The logger's; or, for a delegate call's output, the part that computed it, with its writer first. */
    const ets_label *label;
    size_t operator_count; /* Of that part of a delegate call, leaving out quantisation; 0 if unknown. */
    /* The node of a delegate call that wrote it, with those that are fused with that node; or NULL. */
    const ets_label *writer;
    /* The quantised nodes that computed it and logged no value of their own; or NULL. */
    const ets_label *rounders;
} ets_slot;

typedef enum ets_verdict {
    ETS_UNPAIRED,     /* The baseline has nothing that is known to be the same value. */
    ETS_NOT_COMPARED, /* One side's elements are missing, or are quantised in a way that is not known. */
    ETS_AGREES,
    ETS_DIVERGES,
    ETS_SHAPES_DIFFER,
} ets_verdict;

typedef struct ets_logged_value ets_logged_value;

/* A value against the baseline's. Zeroed, it is unpaired. */
typedef struct ets_comparison {
    ets_verdict verdict;
    const ets_logged_value *baseline; /* NULL if it is unpaired. */
    /* These mean something only if it agrees or diverges. */
    ets_difference difference;
    double min_snr; /* As applied; infinite if the two had to be equal. */
    double drop;    /* Its inputs' lowest SNR less its own. NaN unless both are known and finite. */
    ets_lost_channels lost;
    /* rounding.h explains these three. */
    ets_logged_value *charged_to;     /* Itself if it was rounded; NULL if nothing before it was. */
    double cost;                      /* NaN if it is charged to another, or is not known. */
    const ets_logged_value *shows_in; /* The value with the lowest SNR among those charged to it. */
} ets_comparison;

struct ets_logged_value {
    uint32_t slot, run;
    uint32_t index;  /* Among its run's values, which lie in one array. */
    uint32_t repeat; /* How many times the run had filled the slot before. */
    ets_value_kind kind;
    const ets_trace_tensor *tensor; /* A scalar has one too. */
    ets_presence presence;
    bool has_statistics;
    ets_tensor_statistics statistics; /* Of the elements as stored. */
    double step;                      /* The quantisation step that it was rounded to, or 0. */
    ets_outlier outlier;              /* Looked for only if it has a step. */
    ets_comparison comparison;
};

typedef ETS_LIST(ets_logged_value) ets_run_values;

typedef struct ets_value_group {
    ETS_LIST(ets_logger *) loggers; /* In order of first appearance. */
    const ets_dataflow *flow;       /* NULL without an ETRecord. */
    double *scales;                 /* By origin: the last scale that the graph quantises it with, or 0. */
} ets_value_group;

typedef struct ets_logged_run {
    size_t value_count;
    uint64_t buffer_budget; /* The bytes of the debug buffer that it and later runs may still read. */
} ets_logged_run;

typedef struct ets_values {
    const ets_analysis *analysis;
    const ets_inputs *inputs;
    ets_value_group *groups; /* As the analysis's. */
    ets_logged_run *runs;    /* Likewise. */
    ets_keys logger_keys;
    ETS_LIST(ets_logger *) loggers; /* Numbered as their keys. */
    ETS_LIST(ets_slot) slots;
    size_t value_count;
    size_t counts[ETS_UNREADABLE + 1]; /* Of values, by presence. */
    bool shares_debug_buffer;          /* The tensors of more than one file are read from it. */
    ets_block_reader *reader;
} ets_values;

/* Finds the slots of every run. It reads no tensor, and keeps no value. */
ets_values *ets_collect_values(ets_arena *arena, const ets_analysis *analysis, const ets_inputs *inputs);

/* One run's values in stored order, neither measured nor compared. They live as long as `arena`. */
ets_run_values ets_load_values(ets_arena *arena, const ets_values *values, uint32_t run);

static inline const ets_slot *ets_slot_of(const ets_values *values, const ets_logged_value *value) {
    return &values->slots.items[value->slot];
}

static inline bool ets_has_metrics(const ets_comparison *comparison) {
    return comparison->verdict == ETS_AGREES || comparison->verdict == ETS_DIVERGES;
}

static inline bool ets_is_in_debug_buffer(const ets_logged_value *value) {
    return value->tensor->state == ETS_TENSOR_EXTERNAL && value->presence == ETS_PRESENT &&
           value->tensor->offset >= 0;
}

/* Whether the slot holds an output of the program, as it is returned or as its instruction wrote it. */
bool ets_holds_program_output(const ets_values *values, const ets_slot *slot);

/* Gives the value its statistics, if it can be read and has none yet. */
void ets_measure_value(const ets_values *values, ets_logged_value *value);

/* The elements as stored. The value must be present. */
ets_elements ets_value_elements(const ets_values *values, const ets_logged_value *value);

/* The same, as the real numbers that they stand for if they are quantised. */
ets_elements ets_real_elements(const ets_values *values, const ets_logged_value *value);

/* The ETRecord that a trace carries, or no bytes. */
ets_bytes ets_carried_etrecord(ets_arena *arena, const ets_trace *trace);

#endif
