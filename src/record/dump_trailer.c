#include "record/dump_trailer.h"

#include "record/portable.h"

bool ets_find_dump_trailer(const void *dump, size_t size, ets_dump_trailer *trailer,
                           const uint8_t **cut_runs) {
    if (size < sizeof *trailer) {
        return false;
    }
    size_t offset = size - sizeof *trailer;
    ets_copy_bytes(trailer, (const uint8_t *)dump + offset, sizeof *trailer);
    if (trailer->magic != ETS_DUMP_TRAILER_MAGIC || trailer->cut_run_count > offset / sizeof(uint32_t)) {
        return false;
    }
    *cut_runs = (const uint8_t *)dump + offset - trailer->cut_run_count * sizeof(uint32_t);
    return true;
}
