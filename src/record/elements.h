/* A tensor's elements, for the recorder. */
#ifndef ETS_RECORD_ELEMENTS_H
#define ETS_RECORD_ELEMENTS_H

#include "record/layout.h"

/* In bytes. 0 for a type that is not known. */
size_t ets_element_size(int32_t scalar_type);

/* `scalar_type` must be known. `data` need not be aligned. */
void ets_summarize_elements(int32_t scalar_type, const void *data, size_t count, ets_summary_record *summary);

#endif
