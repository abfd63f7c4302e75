/* Characters in UTF-8, whatever locale the process has. Each system has its own function, in base/system. */
#ifndef ETS_BASE_UNICODE_H
#define ETS_BASE_UNICODE_H

#include <stddef.h>
#include <stdint.h>

enum {
    ETS_INVALID_CODE_POINT = 0x110000
};

typedef struct ets_character {
    uint32_t code_point; /* ETS_INVALID_CODE_POINT for a byte that begins no valid sequence. */
    size_t size;         /* In bytes, and never 0. */
    int columns;         /* In a terminal; negative if the system does not know. */
} ets_character;

/* The character that `text` begins with, which must not be its terminating zero. */
ets_character ets_first_character(const char *text);

#endif
