#include "message.h"

#include <stdio.h>
#include <string.h>

void ets_message_clear(ets_message *message) {
    message->length = 0;
    message->text[0] = '\0';
}

void ets_message_add_list(ets_message *message, const char *format, va_list arguments) {
    char *end = message->text + message->length;
    vsnprintf(end, sizeof message->text - message->length, format, arguments);
    message->length += strlen(end);
}

void ets_message_add(ets_message *message, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ets_message_add_list(message, format, arguments);
    va_end(arguments);
}

void ets_message_add_item(ets_message *message, const char *item, size_t length) {
    for (const char *at = message->text; *at; at += strspn(at, ", ")) {
        size_t item_length = strcspn(at, ",");
        if (item_length == length && memcmp(at, item, length) == 0) {
            return;
        }
        at += item_length;
    }
    ets_message_add(message, "%s%.*s", message->length ? ", " : "", (int)length, item);
}
