/* A file that gzip compressed. */
#ifndef ETS_FORMATS_CONTAINERS_GZIP_H
#define ETS_FORMATS_CONTAINERS_GZIP_H

#include "formats/source.h"

/* A file is inflated into memory, so its size has a limit. The limit is not a ratio, because the journal of a
 * process that died is mostly zeros, and so comes close to deflate's own maximum of 1,032 to 1. */
enum {
    ETS_GZIP_MAX_INFLATED = 1 << 30
};

bool ets_is_gzip(ets_bytes bytes);

/* Gives the content of all the file's members, in the source's arena. */
ets_status ets_gunzip(const ets_source *source, ets_bytes *content);

#endif
