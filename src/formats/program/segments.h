/* The segments that follow the FlatBuffer in a .pte or a .ptd file, and hold its bulk. */
#ifndef ETS_FORMATS_PROGRAM_SEGMENTS_H
#define ETS_FORMATS_PROGRAM_SEGMENTS_H

#include "formats/containers/flatbuffer.h"

typedef ETS_LIST(ets_bytes) ets_blobs;

/* `base` is where the segments begin, or 0 if the file has none. `kind` is what the file is: "program". It
 * fails if the file is cut short. Any other fault goes to `stored`'s buffer. */
ets_status ets_read_segments(const ets_source *source, const char *kind, ets_flat_vector stored,
                             uint64_t base, ets_blobs *segments);

#endif
