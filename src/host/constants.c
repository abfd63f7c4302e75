#include "host/constants.h"

#ifdef __linux__

#include <link.h>
#include <stdint.h>

static int holds_as_constant(struct dl_phdr_info *object, size_t size, void *address) {
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t offset = (uintptr_t)address - object->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) == 0 && offset < segment->p_memsz) {
            return 1;
        }
    }
    return 0;
}

bool ets_host_is_constant(const void *address) {
    return dl_iterate_phdr(holds_as_constant, (void *)address) != 0;
}

#else

bool ets_host_is_constant(const void *address) {
    (void)address;
    return false;
}

#endif
