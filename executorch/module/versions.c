#include "versions.h"

#include <etscope/module.h>

#include "record/struct_size.h"

/* The first release's structs, which never change. An older caller's `size` includes the padding at the end
 * of its struct, which may hold anything. So an added field must begin at or past that size. */
typedef struct first_config {
    uint32_t size;
    const void *path, *program;
    size_t program_size;
    const void *data_paths;
    size_t data_path_count;
    uint32_t threads;
    const void *recorder, *storage;
    size_t method_pool_size, temporary_pool_size;
    bool quiet;
} first_config;

typedef struct first_call {
    uint32_t size;
    const void *method, *inputs;
    size_t input_count;
    bool warmup, row_major_outputs, has_bundled_input;
    int32_t bundled_input;
} first_call;

/* `last` is the first release's last field, and `added` the first field that came after it. */
#define EXTENDS(type, first, last, added) \
    (offsetof(type, last) == offsetof(first, last) && offsetof(type, added) >= sizeof(first))

_Static_assert(EXTENDS(ets_module_config, first_config, quiet, flags),
               "ets_module_config would misread a caller of the first release");
_Static_assert(EXTENDS(ets_module_call, first_call, bundled_input, position),
               "ets_module_call would misread a caller of the first release");

void ets_copy_versioned(void *copy, size_t size, const void *given) {
    const uint32_t no_fields = 0;
    ets_copy_struct(copy, size, given ? given : &no_fields);
}
