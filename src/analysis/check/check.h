/* What is in a program, with no run: its methods, their work, its weights and what it needs to load. */
#ifndef ETS_ANALYSIS_CHECK_CHECK_H
#define ETS_ANALYSIS_CHECK_CHECK_H

#include "analysis/advice/advice.h"
#include "analysis/check/weights.h"
#include "analysis/core/analysis.h"

/* An input or an output of a method. */
typedef struct ets_port {
    const ets_plan_value *value;
    const char *name;         /* From the ETRecord, or NULL. */
    ets_shape shape;          /* A dynamic one has formulas if the ETRecord says which dimensions vary. */
    bool is_fixed;            /* An output of a constant method, so `value` is what every call gives. */
    ETS_LIST(double) numbers; /* If it is fixed, the items of a list or the elements of a small tensor. */
} ets_port;

typedef ETS_LIST(ets_port) ets_ports;

/* A delegate call. */
typedef struct ets_partition {
    int32_t instruction;
    const ets_label *label;
    uint64_t payload_bytes;
    size_t operator_count;
    double flops;   /* NaN if it is opaque. */
    bool is_opaque; /* Nothing shows what it holds. */
} ets_partition;

/* The calls of one operator in one backend. */
typedef struct ets_operator_use {
    const char *name;
    const char *backend; /* NULL for a kernel. */
    size_t calls;
    double flops;
} ets_operator_use;

typedef struct ets_module_work {
    const char *path;          /* As stored; "" for the root. */
    const char *readable_path; /* "(root)" for the root. */
    double flops;              /* With its submodules'. */
    double own_flops;
} ets_module_work;

/* A tensor that lasts from run to run. */
typedef struct ets_state {
    const ets_plan_value *value;
    const char *name;           /* NULL if unknown. */
    bool is_cache;              /* The first instruction to use it stores entries in it. */
    const ets_label *first_use; /* NULL if no instruction uses it. */
} ets_state;

typedef struct ets_checked_method {
    ets_method method;
    bool is_constant;  /* It has no inputs and no instructions, and only returns values. */
    bool is_dynamic;   /* Some input is, so its work is counted at the upper bounds. */
    bool has_branches; /* Every branch, and one turn of every loop, is counted. */
    ets_ports inputs, outputs;
    ets_costs costs; /* One for each kernel call, delegate call and operator within a delegate. */
    double flops;    /* NaN if a partition is opaque. */
    ETS_LIST(ets_partition) partitions;
    ETS_LIST(ets_operator_use) operators; /* The most FLOPs first, and then the most calls. */
    ETS_LIST(ets_module_work) modules;    /* Those with FLOPs, each before its submodules. */
    ETS_LIST(ets_state) states;
    uint64_t planned_bytes, state_bytes;
} ets_checked_method;

typedef struct ets_file_part {
    const char *name; /* Its JSON field. */
    const char *meaning;
    uint64_t bytes;
} ets_file_part;

/* A piece of advice, with the method that it is about; NULL for the whole program. */
typedef struct ets_checked_advice {
    const char *method;
    ets_advice piece;
} ets_checked_advice;

typedef struct ets_check {
    const ets_program *program;
    ets_data_files data_files;
    bool has_etrecord;
    ETS_LIST(ets_file_part) parts; /* They add up to the program's size. */
    ETS_LIST(ets_checked_method) methods;
    ets_weights weights;
    double parameter_bytes; /* Of the parameters that the ETRecord's graphs read; NaN without one. */
    ets_texts kernels;      /* Sorted, without those that every runtime has. */
    ets_texts backends;     /* Sorted. */
    ETS_LIST(ets_checked_advice) advice;
    ets_texts warnings; /* The analysis's, then its own. */
} ets_check;

/* The analysis must have a program. `method` keeps only that method's work and advice; NULL keeps all. */
ets_check ets_check_program(ets_arena *arena, const ets_analysis *analysis, ets_data_files data_files,
                            const char *method);

#endif
