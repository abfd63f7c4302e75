/* What can be said of a file that no reader could read. */
#ifndef ETS_FORMATS_UNREADABLE_H
#define ETS_FORMATS_UNREADABLE_H

#include "formats/inputs.h"

/* Refuses a file that no reader recognised, and shows what it begins with. */
ets_status ets_refuse_unknown(const ets_source *source);

typedef ets_status (*ets_input_reader)(const ets_source *source, ets_inputs *inputs);

/* Calls `read`. If that fails, and the file shows that it was copied as text, the error says so in place of
 * the damage that this led to. */
ets_status ets_read_or_blame_transfer(const ets_source *source, ets_inputs *inputs, ets_input_reader read);

#endif
