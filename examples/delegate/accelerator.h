/* A pretend accelerator that does real work on the CPU: linear layers, additions and ReLU, in float32.
 * It logs as NXP's Neutron backend does. It is not Neutron hardware, and shares no code with NXP's. */
#ifndef EXAMPLE_ACCELERATOR_H
#define EXAMPLE_ACCELERATOR_H

#include <etscope/delegate.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EXAMPLE_BACKEND "EtscopeExampleBackend"

typedef struct accelerator accelerator;

/* Copies a payload from partitioner.py. Returns NULL if it is malformed, or there is no memory. */
accelerator *accelerator_open(const void *payload, size_t size, ets_tracer *tracer);
void accelerator_close(accelerator *device);

/* Tells the tracer the rate of the clock that times the kernels. Neutron itself does not. */
void accelerator_declare_clock(ets_tracer *tracer);

/* The inputs and then the outputs. */
size_t accelerator_argument_count(const accelerator *device);

/* Sets where an argument is for the next run. False if the payload expects another number of elements. */
bool accelerator_bind(accelerator *device, size_t argument, float *data, size_t elements);

void accelerator_run(accelerator *device, ets_tracer *tracer);

#ifdef __cplusplus
}
#endif

#endif
