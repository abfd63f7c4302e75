/* What an ETDump that etscope wrote says besides its events: its losses, its cut runs and its clock. */
#ifndef ETS_FORMATS_TRACES_ETDUMP_NOTES_H
#define ETS_FORMATS_TRACES_ETDUMP_NOTES_H

#include "formats/traces/trace.h"

/* For the trace's last track, whose blocks begin at `first_block`. */
void ets_read_etdump_notes(const ets_source *source, ets_trace *trace, size_t first_block);

#endif
