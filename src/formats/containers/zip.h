/* A zip file's central directory, and its entries read in place. */
#ifndef ETS_FORMATS_CONTAINERS_ZIP_H
#define ETS_FORMATS_CONTAINERS_ZIP_H

#include "base/keys.h"
#include "formats/source.h"

/* What is inflated from one archive may total the allowance, plus the ratio times the archive's size, and
 * never more than the maximum. */
enum {
    ETS_ZIP_INFLATE_ALLOWANCE = 16 << 20,
    ETS_ZIP_INFLATE_RATIO = 256,
    ETS_ZIP_MAX_INFLATED = 1 << 30,
};

typedef struct ets_zip_entry {
    const char *name;
    uint64_t size, stored_size;
    uint64_t header; /* Where its local header is. */
    uint32_t checksum;
    uint16_t method, flags;
} ets_zip_entry;

typedef struct ets_zip {
    ets_source source;
    ETS_LIST(ets_zip_entry) entries; /* In directory order. Of two with one name, the later is kept. */
    ets_keys names;                  /* Numbered as `entries`. */
    uint64_t inflate_budget;
} ets_zip;

bool ets_is_zip(ets_bytes bytes);

/* Reads the directory, and touches no entry. */
ets_status ets_read_zip(const ets_source *source, ets_zip *zip);

/* NULL if there is none. */
const ets_zip_entry *ets_zip_find(const ets_zip *zip, const char *name);

/* Gives an entry's content and checks its checksum. A stored entry is not copied, and may be unaligned; a
 * deflated one is inflated into the source's arena. */
ets_status ets_zip_content(ets_zip *zip, const ets_zip_entry *entry, ets_bytes *content);

#endif
