#ifndef ETS_MODULE_PROCESSOR_H
#define ETS_MODULE_PROCESSOR_H

#include <etscope/record.h>

/* Sets the recording's attributes `processor` and, unless it is 0, `threads`. */
void ets_record_processor(ets_recorder *recorder, uint32_t threads);

#endif
