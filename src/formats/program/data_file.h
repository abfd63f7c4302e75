/* A .ptd file: weights that a program keeps outside itself, each under a key. */
#ifndef ETS_FORMATS_PROGRAM_DATA_FILE_H
#define ETS_FORMATS_PROGRAM_DATA_FILE_H

#include "base/keys.h"
#include "formats/scalar.h"
#include "formats/source.h"

typedef struct ets_data_entry {
    /* A kernel's weight has its qualified name, and a delegate's has what its backend chose. */
    const char *key;
    ets_shape shape; /* It has no type if the file gives the entry no layout. */
    ets_bytes bytes;
} ets_data_entry;

typedef struct ets_data_file {
    const char *file;
    ets_bytes bytes;
    ets_keys keys;
    ETS_LIST(ets_data_entry) entries; /* Numbered as `keys`. Entries with equal values share their bytes. */
} ets_data_file;

typedef ETS_LIST(ets_data_file) ets_data_files;

bool ets_is_data_file(ets_bytes bytes);

ets_status ets_read_data_file(const ets_source *source, ets_data_file *file);

#endif
