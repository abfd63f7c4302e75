/* Python's pickle, protocols 2 to 5, as data. Nothing is imported or called: a call stays a description. */
#ifndef ETS_FORMATS_CONTAINERS_PICKLE_H
#define ETS_FORMATS_CONTAINERS_PICKLE_H

#include "formats/source.h"

typedef enum ets_pickled_kind {
    ETS_PICKLED_NONE,
    ETS_PICKLED_BOOL,
    ETS_PICKLED_INT,
    ETS_PICKLED_LARGE_INT, /* Wider than 64 bits. Its value is not kept. */
    ETS_PICKLED_FLOAT,
    ETS_PICKLED_BYTES,      /* A string too, in UTF-8. */
    ETS_PICKLED_SEQUENCE,   /* A list or a tuple. */
    ETS_PICKLED_DICT,       /* Its items are keys and values in turn. */
    ETS_PICKLED_NAME,       /* Its two items are a module and a name in it. */
    ETS_PICKLED_CALL,       /* Its first two items are what is called and the arguments. */
    ETS_PICKLED_PERSISTENT, /* Its one item is the id. */
} ets_pickled_kind;

/* Objects may be shared and may hold themselves, so a walk must bound its own depth and work. */
typedef struct ets_pickled {
    ets_pickled_kind kind;
    union {
        int64_t integer;
        double real;
        ets_bytes bytes;
    };
    ETS_LIST(struct ets_pickled *) items;
} ets_pickled;

/* Reads the pickle at the start of `bytes`, and moves them past it. */
ets_status ets_read_pickle(const ets_source *source, ets_bytes *bytes, const ets_pickled **object);

#endif
