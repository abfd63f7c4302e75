/* A .pte file: its methods, instructions, values and delegates. The reader never touches a weight's bytes. */
#ifndef ETS_FORMATS_PROGRAM_PROGRAM_H
#define ETS_FORMATS_PROGRAM_PROGRAM_H

#include "base/keys.h"
#include "formats/scalar.h"
#include "formats/source.h"

enum {
    ETS_MAX_PROGRAM_NAME = 1024,   /* Bytes in the name of a method, an operator or a backend. */
    ETS_MAX_ARENAS = 32,           /* Of one method. */
    ETS_MAX_PAYLOAD_SHARING = 256, /* All delegates' payloads together, in times the file's size. */
};

typedef enum ets_plan_value_kind {
    ETS_PLAN_OTHER,
    ETS_PLAN_INT,
    ETS_PLAN_BOOL,
    ETS_PLAN_DOUBLE,
    ETS_PLAN_TENSOR,
    ETS_PLAN_INT_LIST,
    ETS_PLAN_TENSOR_LIST,
    ETS_PLAN_STRING,
} ets_plan_value_kind;

typedef struct ets_plan_value {
    ets_plan_value_kind kind;
    int64_t integer; /* For an int or a bool. */
    double real;
    const char *text;  /* For a string. */
    ets_indices items; /* A list's items, as indices into the plan's values. Absent ones are left out. */
    ets_shape shape;
    const uint8_t *dim_order; /* A tensor's dimensions as they lie in memory; NULL if that is 0, 1, 2... */
    bool is_input;            /* The method's caller gives it. */
    bool is_constant;         /* A weight, in this file or in a .ptd. */
    bool is_external;         /* Its data is in a .ptd. */
    bool is_initialized;      /* Planned, and given a value at load: state that lasts from run to run. */
    ets_bytes data;     /* A constant's or an initial value's bytes; empty if the file does not hold them. */
    const char *name;   /* A weight's or a buffer's qualified name, or NULL. */
    uint32_t memory_id; /* The planned arena, or 0. */
    uint64_t memory_offset;
    const struct ets_instruction *producer; /* The first kernel call whose result it is, or NULL. */
    /* If it has a producer, the next instruction to take it, or NULL. */
    const struct ets_instruction *first_reader;
} ets_plan_value;

typedef enum ets_instruction_kind {
    ETS_INSTRUCTION_UNKNOWN,
    ETS_INSTRUCTION_KERNEL,
    ETS_INSTRUCTION_DELEGATE,
    ETS_INSTRUCTION_MOVE,
    ETS_INSTRUCTION_JUMP,
    ETS_INSTRUCTION_FREE,
} ets_instruction_kind;

typedef struct ets_plan_delegate {
    const char *backend;
    ets_bytes payload; /* Empty if the file does not hold it. */
} ets_plan_delegate;

/* Planned memory that a delegate may use during one call. */
typedef struct ets_plan_scratch {
    uint32_t memory_id;
    uint64_t memory_offset, size;
} ets_plan_scratch;

/* The reader has checked every index. */
typedef struct ets_instruction {
    ets_instruction_kind kind;
    const char *operator_name; /* For a kernel: "aten::addmm.out", or "aten::sym_size" with no overload. */
    uint32_t operator_index;   /* For a kernel: its operator's place among the plan's. */
    uint32_t occurrence;       /* For a kernel: how many calls of that operator come before it. */
    const ets_plan_delegate *delegate;
    /* Indices into the plan's values. A kernel's are its schema's, out arguments included, and then its
     * result. A delegate's are its inputs and then its outputs. A move's are from and to. A jump's is its
     * condition, and a free's is what it frees. */
    ets_indices arguments;
    int32_t destination; /* Of a jump. */
    uint32_t scratch_count;
    const ets_plan_scratch *scratch;
} ets_instruction;

typedef ETS_LIST(ets_instruction) ets_chain;

typedef struct ets_plan_operator {
    const char *name;
    uint32_t call_count;
} ets_plan_operator;

/* One method. */
typedef struct ets_plan {
    const char *name;
    ETS_LIST(ets_plan_value) values;
    ets_indices inputs, outputs;
    ETS_LIST(ets_chain) chains;
    ETS_LIST(ets_plan_operator) operators;
    ETS_LIST(ets_plan_delegate) delegates;
    ETS_LIST(uint64_t) arena_sizes; /* By memory id; entry 0 is unused. */
} ets_plan;

typedef struct ets_program {
    const char *file;
    ets_bytes bytes;
    uint64_t fingerprint; /* ets_program_fingerprint of `bytes`. */
    ETS_LIST(ets_plan) plans;
    ets_keys data_keys;             /* The names of the data that delegates look up. */
    ETS_LIST(ets_bytes) named_data; /* Numbered as `data_keys`. */
    /* What the file's bytes are spent on. The rest is padding. */
    struct {
        uint64_t constants;     /* Weights of kernels. */
        uint64_t named_data;    /* Weights that delegates look up by name. */
        uint64_t payloads;      /* Delegates' compiled graphs, with any weights inside them. */
        uint64_t initial_state; /* First values of mutable tensors. */
        uint64_t plans;         /* Instructions, values and names. */
    } stored;
} ets_program;

/* True also for identifiers of other versions, which ets_read_program refuses by name. */
bool ets_is_program(ets_bytes bytes);

ets_status ets_read_program(const ets_source *source, ets_program *program);

/* Fails with ETS_NOT_FOUND, and says which methods the program has. */
ets_status ets_refuse_absent_plan(ets_arena *arena, const ets_program *program, const char *method,
                                  ets_error *error);

/* Empty if the program has no data under that key, which may then be in a .ptd file. */
ets_bytes ets_program_named_data(const ets_program *program, const char *key);

/* NULL if `plan` is NULL or has no such instruction. */
static inline const ets_instruction *ets_plan_instruction(const ets_plan *plan, int32_t chain,
                                                          int32_t index) {
    bool found =
        plan && (uint32_t)chain < plan->chains.count && (uint32_t)index < plan->chains.items[chain].count;
    return found ? &plan->chains.items[chain].items[index] : NULL;
}

/* The tensors that an argument stands for: a list's items, or itself. */
ets_indices ets_argument_tensors(const ets_plan *plan, uint32_t *argument);

/* A kernel's arguments are its inputs, then its out arguments, and last a result that repeats those. */
size_t ets_count_kernel_inputs(const ets_plan *plan, const ets_instruction *kernel);

#endif
