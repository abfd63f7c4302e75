/* Structs that begin with their size, and so may come from a caller built against an older module.h. */
#ifndef ETS_MODULE_VERSIONS_H
#define ETS_MODULE_VERSIONS_H

#include <stddef.h>

/* Copies such a struct, or NULL, to one of `size` bytes. Fields that the caller's version lacks are zero. */
void ets_copy_versioned(void *copy, size_t size, const void *given);

#endif
