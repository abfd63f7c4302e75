/* What the module API and the analyser share about failures, beyond the public runtime.h. */
#ifndef ETS_RECORD_ERROR_CODES_H
#define ETS_RECORD_ERROR_CODES_H

#include <etscope/runtime.h>

/* A run that fails may end its log with lines from this file, which `etscope explain` takes for a diagnosis:
 * one of level 'E' for the cause, and then one of level 'I' if the code's own advice is not the best. */
#define ETS_DIAGNOSIS_FILE "etscope"

/* Every known code, in order. NULL past the last. */
const ets_error_code *ets_error_code_at(size_t index);

#endif
