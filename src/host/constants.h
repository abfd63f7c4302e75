/* Telling a string literal from text that may change. */
#ifndef ETS_HOST_CONSTANTS_H
#define ETS_HOST_CONSTANTS_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether `address` is in a read-only segment of the program or a library; false where the system cannot
 * tell. It takes the loader's lock, so ask once for each address. */
bool ets_host_is_constant(const void *address);

#ifdef __cplusplus
}
#endif

#endif
