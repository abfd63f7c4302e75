/* Traces whose files are not kept open. Only the index of such a trace is kept, and a reader that wants one
 * of its blocks opens the file again. So thousands of traces take no mappings, and little memory each. */
#ifndef ETS_FORMATS_SHELF_H
#define ETS_FORMATS_SHELF_H

#include "formats/inputs.h"

/* As ets_inputs_add, for a source that ets_is_trace accepts. Nothing that is added to `inputs` points into
 * the source's bytes or arena, and warnings go to the source's list. `path` is where the file will be found
 * again, and must last as long as `arena`. */
ets_status ets_shelve_trace(ets_arena *arena, ets_inputs *inputs, const ets_source *source, const char *path);

#endif
