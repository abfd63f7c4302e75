/* Journals that grow, in memory that their owner can enlarge. */
#ifndef ETS_RECORD_GROWTH_H
#define ETS_RECORD_GROWTH_H

#include <etscope/record.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ets_storage {
    /* Gives the memory a new size and keeps its content, as realloc() does. Sets the next two fields, or
     * changes nothing and returns false. */
    bool (*resize)(struct ets_storage *storage, size_t size);
    void *memory; /* Aligned to 8. */
    size_t size;
    bool is_shared; /* A reader may see it at any instant, as with a mapped file. */
} ets_storage;

/* For a recorder that was started in all of `storage`, under the stop policy: its records and its table of
 * names both grow from now on, until `resize` refuses. `storage` must outlive the recorder. */
void ets_recorder_let_grow(ets_recorder *recorder, ets_storage *storage);

#ifdef __cplusplus
}
#endif

#endif
