/* Text built piece by piece in fixed memory, since a failure may be for want of memory. */
#ifndef ETS_MODULE_MESSAGE_H
#define ETS_MODULE_MESSAGE_H

#include <stdarg.h>
#include <stddef.h>

#define ETS_MESSAGE_FORMAT(index) __attribute__((format(printf, index, (index) + 1)))

/* What does not fit is left out. */
typedef struct ets_message {
    size_t length;
    char text[640];
} ets_message;

void ets_message_clear(ets_message *message);
ETS_MESSAGE_FORMAT(2) void ets_message_add(ets_message *message, const char *format, ...);
__attribute__((format(printf, 2, 0))) void ets_message_add_list(ets_message *message, const char *format,
                                                                va_list arguments);

/* Adds the first `length` bytes of `item` to a list with ", " between items, unless it is there. */
void ets_message_add_item(ets_message *message, const char *item, size_t length);

#endif
