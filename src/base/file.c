#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/system/system.h"

enum {
    RELEASE_STEP = 4 << 20
};

typedef struct opened_file {
    int descriptor;
    ets_bytes mapping;
} opened_file;

static void close_file(void *resource) {
    opened_file *file = resource;
    if (file->mapping.data) {
        ets_unmap_pages(file->mapping);
    }
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
}

static bool read_to_end(ets_arena *arena, int descriptor, ets_bytes *bytes) {
    ETS_LIST(uint8_t) content = {0};
    for (;;) {
        ETS_RESERVE(arena, content, 1 << 16);
        size_t room = ETS_MIN(content.capacity - content.count, (size_t)ETS_LARGEST_TRANSFER);
        ssize_t size = read(descriptor, content.items + content.count, (unsigned)room);
        if (size > 0) {
            content.count += (size_t)size;
        } else if (size == 0 || errno != EINTR) {
            *bytes = (ets_bytes){content.items, content.count};
            return size == 0;
        }
    }
}

static bool load(ets_arena *arena, opened_file *file, ets_bytes *bytes) {
    ets_file_facts facts;
    if (file->descriptor < 0 || !ets_descriptor_facts(file->descriptor, &facts)) {
        return false;
    }
    if (facts.kind == ETS_DEVICE || facts.kind == ETS_FOLDER) {
        errno = facts.kind == ETS_FOLDER ? EISDIR : ENODEV; /* /dev/zero or a serial port would never end. */
        return false;
    }
    if (facts.kind == ETS_PIPE || facts.size == 0) {
        return read_to_end(arena, file->descriptor, bytes);
    }
    const uint8_t *data = ets_map_pages(file->descriptor, (size_t)facts.size);
    if (!data) {
        return false;
    }
    *bytes = file->mapping = (ets_bytes){data, (size_t)facts.size};
    return true;
}

const char *ets_input_name(const char *path) {
    return strcmp(path, "-") == 0 ? "(standard input)" : path;
}

ets_status ets_load_file(ets_arena *arena, const char *path, ets_bytes *bytes, ets_mappings *mappings,
                         ets_error *error) {
    opened_file *file = ETS_NEW(arena, opened_file, 1);
    file->descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : ets_open_file(path, ETS_OPEN_TO_READ);
    int open_error = errno;
    ets_arena_defer(arena, close_file, file);
    errno = open_error;
    if (!load(arena, file, bytes)) {
        return ets_fail(error, ETS_IO_ERROR, "%s: %s", ets_input_name(path),
                        errno == ENODEV ? "is a device; save what it gives to a file first"
                                        : strerror(errno));
    }
    close(file->descriptor);
    file->descriptor = -1;
    if (mappings && file->mapping.data) {
        ETS_PUSH(arena, *mappings, (ets_mapping){file->mapping});
    }
    return ETS_OK;
}

ets_status ets_map_file(ets_arena *arena, const char *path, ets_bytes *bytes, ets_error *error) {
    return ets_load_file(arena, path, bytes, NULL, error);
}

static bool holds(ets_mapping mapping, ets_bytes part) {
    uintptr_t offset = (uintptr_t)part.data - (uintptr_t)mapping.bytes.data;
    return offset < mapping.bytes.size && part.size <= mapping.bytes.size - offset;
}

ets_mapping ets_find_mapping(const ets_mappings *mappings, ets_bytes part) {
    for (size_t i = mappings->count; i-- > 0;) {
        if (holds(mappings->items[i], part)) {
            return mappings->items[i];
        }
    }
    return (ets_mapping){0};
}

void ets_release_pages(ets_mapping mapping, ets_bytes passed) {
    if (!holds(mapping, passed)) {
        return;
    }
    size_t start = (size_t)(passed.data - mapping.bytes.data), end = start + passed.size;
    if (start / RELEASE_STEP != end / RELEASE_STEP) {
        ets_drop_pages((ets_bytes){mapping.bytes.data, end});
    }
}

void ets_release_when_far(ets_mapping mapping, const uint8_t **anchor, const uint8_t *place) {
    uintptr_t from = (uintptr_t)*anchor, to = (uintptr_t)place;
    if (ETS_MAX(from, to) - ETS_MIN(from, to) >= RELEASE_STEP && holds(mapping, (ets_bytes){place, 0})) {
        if (mapping.bytes.size > RELEASE_STEP) {
            ets_drop_pages(mapping.bytes);
        }
        *anchor = place;
    }
}
