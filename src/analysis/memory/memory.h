/* Where the memory goes: a program's planned arenas, and a trace's allocators and process. All sizes are in
 * bytes. */
#ifndef ETS_ANALYSIS_MEMORY_MEMORY_H
#define ETS_ANALYSIS_MEMORY_MEMORY_H

#include "analysis/memory/process.h"

typedef enum ets_buffer_role {
    ETS_BUFFER_INTERMEDIATE,
    ETS_BUFFER_INPUT,
    ETS_BUFFER_OUTPUT,
    ETS_BUFFER_STATE,   /* Lasts from run to run, as a KV cache does. */
    ETS_BUFFER_SCRATCH, /* A delegate's or a kernel's, for one call. */
} ets_buffer_role;

/* A method's instructions are numbered as steps, chain after chain. */
typedef struct ets_memory_step {
    int32_t chain, instruction;
    const char *name; /* Its operator or backend, or "move", "jump", "free" or "unknown". */
} ets_memory_step;

/* A stretch of an arena for as long as it holds one tensor, with the views of that tensor. */
typedef struct ets_buffer {
    ets_buffer_role role;
    uint64_t offset, size;
    uint32_t first, last;   /* The steps that it is alive for, both included. */
    uint32_t writer;        /* The step that makes it; ETS_NONE for an input or state. */
    const ets_shape *shape; /* NULL for a delegate's scratch. */
    const char *name;       /* A state's qualified name, if the program has it; or NULL. */
    const ets_label *label; /* The writer's, if it is alive at the peak; otherwise empty. Never NULL. */
} ets_buffer;

/* One tensor at the peak, or several that nothing tells apart, such as the layers of a KV cache. */
typedef struct ets_buffer_set {
    uint32_t buffer; /* The first of them. */
    uint32_t count;
    uint64_t size; /* Of them all. */
} ets_buffer_set;

typedef struct ets_memory_arena {
    uint32_t id;   /* From 1. MethodMeta numbers the same buffers from 0. */
    uint64_t size; /* What the runtime asks for. */
    ETS_LIST(ets_buffer) buffers;
    uint64_t *live; /* The bytes that are alive at each step. */
    uint64_t peak;
    uint32_t peak_step;  /* The first that reaches the peak; ETS_NONE if the method has no steps. */
    ets_indices at_peak; /* Into `buffers`, largest first. */
    ETS_LIST(ets_buffer_set) peak_sets; /* The same tensors, largest set first. */
    uint64_t waste; /* The size less the peak: alignment, and gaps that the planner left. */
    uint64_t state;
    uint64_t scratch; /* The most that one call has. */
} ets_memory_arena;

typedef struct ets_memory_plan {
    ets_method method;
    ETS_LIST(ets_memory_step) steps;
    ETS_LIST(ets_memory_arena) arenas;
    uint64_t external_weights; /* Of kernels, in a .ptd. */
    uint64_t unplanned;        /* Inputs and outputs that the caller must find memory for. */
} ets_memory_plan;

typedef struct ets_allocator_use {
    const char *name;
    bool is_temporary; /* It is reset as the method runs, so it needs only what its largest run does. */
    uint64_t allocations, total;
    uint64_t largest_run; /* The most in one load or execution. */
    uint64_t needed;      /* The size of a pool that serves any one track. */
} ets_allocator_use;

typedef struct ets_memory {
    const ets_program *program; /* NULL if there is none; then there are no plans. */
    ETS_LIST(ets_memory_plan) plans;
    ETS_LIST(ets_allocator_use) allocators;
    const ets_process_use *process; /* NULL if no trace has readings of it. */
    ets_texts warnings;             /* Its own, without the analysis's. */
} ets_memory;

/* `method` chooses one by name; NULL takes all. */
ets_memory ets_analyse_memory(ets_arena *arena, const ets_analysis *analysis, const char *method);

/* "intermediate", "input", "output", "state" or "scratch". */
const char *ets_buffer_role_name(ets_buffer_role role);

/* "float32[2, 8]", or "up to float32[2, 8]" if it is dynamic. NULL for a delegate's scratch. */
const char *ets_describe_buffer(ets_arena *arena, const ets_buffer *buffer);

/* The same, or "60 x float32[2, 8]" for several. */
const char *ets_describe_buffer_set(ets_arena *arena, const ets_memory_arena *home,
                                    const ets_buffer_set *set);

#endif
