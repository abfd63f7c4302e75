#ifndef HOOKS_H
#define HOOKS_H

#include <etscope/delegate.h>

#ifdef __cplusplus
extern "C" {
#endif

void use_timing_hooks(ets_tracer *tracer);

/* Returns how many calls gave another status than they should. A valid one should give `wanted`. */
int use_value_hooks(ets_tracer *tracer, ets_status wanted);

#ifdef __cplusplus
}
#endif

#endif
