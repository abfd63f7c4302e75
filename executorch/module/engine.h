/* A C face on ExecuTorch's Program, Method and platform layer. It decides nothing. A function that returns
 * a uint32_t gives ExecuTorch's error code, or 0. */
#ifndef ETS_MODULE_ENGINE_H
#define ETS_MODULE_ENGINE_H

#include <etscope/module.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "memory_watch.h"
#include "pool.h"

/* C++ is compiled with default visibility, and an application's library should not export these. */
#pragma GCC visibility push(hidden)

/* What ExecuTorch calls its runs, and the Inspector expects. */
#define ETS_LOAD_BLOCK "Default"
#define ETS_EXECUTE_BLOCK "Execute"

enum {
    ETS_OVERREAD = 128 /* XNNPACK's kernels may read this far past the end of a tensor. */
};

/* ---- The process (platform.cpp and platform_threads.cpp) ---- */

/* Returns whether the line should also go to the log function that was there before. */
typedef bool (*ets_log_filter)(const ets_log_message *message);

/* Initialises the runtime, and sends every line that it logs through `filter`. Call it once. */
void ets_engine_start(ets_log_filter filter);

ets_clock ets_engine_clock(void);

/* 1 in a runtime with no thread pool. */
uint32_t ets_engine_threads(void);
bool ets_engine_set_threads(uint32_t threads);

/* 0 for a type that ExecuTorch does not know. */
size_t ets_engine_element_size(int32_t scalar_type);

/* ---- A program (engine.cpp) ---- */

typedef struct ets_engine ets_engine;
typedef struct ets_engine_method ets_engine_method;

/* What a tensor's view points to. */
typedef struct ets_layout {
    int64_t sizes[ETS_MAX_TENSOR_RANK];
    int64_t strides[ETS_MAX_TENSOR_RANK];
    uint8_t order[ETS_MAX_TENSOR_RANK]; /* Of an input: its dimensions, outermost first. */
    bool planned;                       /* Of an input: the method has memory to copy it to. */
} ets_layout;

/* Everything in it must outlive the engine. */
typedef struct ets_engine_config {
    ets_recorder *recorder;
    bool on_executorch_clock;
    ets_pool *method_pool, *temporary_pool;
    ets_pool *heap; /* For planned memory. */
    ets_memory_watch *memory_watch;
    void (*begin_run)(void *context); /* Stands in for the tracer's create_event_block(). */
    /* A delegate is about to be initialised, from the payload at this offset in the program. It is not called
     * for a payload that lies inside the FlatBuffer. */
    void (*begin_delegate)(void *context, size_t payload_offset);
    void *context;
} ets_engine_config;

/* NULL if there is no memory. */
ets_engine *ets_engine_open(const ets_engine_config *config);
void ets_engine_close(ets_engine *engine);

/* False if this build of ExecuTorch gives no way to read a .ptd. */
bool ets_engine_reads_weight_files(void);

/* The bytes must outlive the engine. Add every .ptd before a method is loaded. */
uint32_t ets_engine_load_program(ets_engine *engine, const void *data, size_t size);
uint32_t ets_engine_add_weights(ets_engine *engine, const void *data, size_t size);

void ets_engine_set_method_only(ets_engine *engine, bool method_only);
void ets_engine_set_value_logging(ets_engine *engine, uint32_t level, const ets_value_options *options);

size_t ets_engine_method_count(const ets_engine *engine);

/* Sets the name and the counts. */
uint32_t ets_engine_describe_method(const ets_engine *engine, size_t index, ets_module_method *method);

/* Leaves the strides to the caller. */
uint32_t ets_engine_describe_input(const ets_engine *engine, const char *method, size_t index,
                                   ets_module_value *value, ets_layout *layout);

/* The backend of the method's delegate `index`, or NULL past the end. */
const char *ets_engine_backend_at(const ets_engine *engine, const char *method, size_t index);
bool ets_engine_has_backend(const char *name);

/* As in method_facts.hpp. */
bool ets_engine_is_constant_method(const ets_engine *engine, const char *method);
bool ets_engine_takes_position(const ets_engine *engine, const char *method);

/* The bytes of planned memory that loading the method takes. */
uint64_t ets_engine_planned_size(const ets_engine *engine, const char *method);

/* The engine owns `*method`. After a failure, nothing points to what the call took from the pools. */
uint32_t ets_engine_load_method(ets_engine *engine, const char *name, ets_engine_method **method);

/* Sets `integer` or `real` to what a scalar input was exported with. */
void ets_engine_get_exported_input(const ets_engine_method *method, size_t index, ets_module_value *value);

/* Whether a tensor input was exported with dynamic sizes. */
bool ets_engine_is_dynamic_input(const ets_engine_method *method, size_t index);

/* A tensor must be valid, with strides that agree with `order`. */
uint32_t ets_engine_set_input(ets_engine_method *method, size_t index, const ets_module_value *value,
                              const uint8_t *order);

/* On failure, sets `*chain` and `*instruction` to the instruction that ran last, if any did. */
uint32_t ets_engine_execute(ets_engine *engine, ets_engine_method *method, int32_t *chain,
                            int32_t *instruction);

void ets_engine_get_output(const ets_engine_method *method, size_t index, ets_module_value *value,
                           ets_layout *layout);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
