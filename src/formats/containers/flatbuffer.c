#include "formats/containers/flatbuffer.h"

#include <stdarg.h>
#include <stdio.h>

ets_flat_table ets_flat_open(ets_flatbuffer *buffer, ets_bytes bytes, size_t start) {
    *buffer = (ets_flatbuffer){
        .bytes = bytes,
        .budget = (uint64_t)bytes.size * ETS_FLAT_BUDGET_FACTOR + ETS_FLAT_BUDGET_ALLOWANCE,
    };
    return ets_flat_holds(buffer, start, 4, start) ? ets_flat_follow(buffer, start)
                                                   : (ets_flat_table){.buffer = buffer};
}

bool ets_flat_has_identifier(ets_bytes bytes, size_t position, const char *identifier) {
    if (bytes.size < position + 4) {
        return false;
    }
    for (size_t i = 0; i < 4; i++) {
        uint8_t byte = bytes.data[position + i];
        if (identifier[i] == '#' ? byte < '0' || byte > '9' : byte != (uint8_t)identifier[i]) {
            return false;
        }
    }
    return true;
}

void ets_flat_fail(ets_flatbuffer *buffer, ets_status status, size_t position, const char *format, ...) {
    if (buffer->status != ETS_OK) {
        return;
    }
    buffer->status = status;
    buffer->fault_position = position;
    buffer->budget = 0; /* So nothing more opens. */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(buffer->fault, sizeof buffer->fault, format, arguments);
    va_end(arguments);
}

void ets_flat_fail_bounds(ets_flatbuffer *buffer, size_t position) {
    ets_flat_fail(buffer, ETS_DAMAGED, position, "it refers to data beyond its %zu bytes%s",
                  buffer->bytes.size, buffer->is_whole ? "" : ", as if cut short");
}

void ets_flat_fail_budget(ets_flatbuffer *buffer, size_t position) {
    ets_flat_fail(buffer, ETS_OVER_LIMIT, position, "its shared parts expand to more than %d times its size",
                  ETS_FLAT_BUDGET_FACTOR);
}

ets_status ets_flat_status(const ets_flatbuffer *buffer, const ets_source *source, const char *kind) {
    if (buffer->status == ETS_OK) {
        return ETS_OK;
    }
    const char *verdict = buffer->status == ETS_DAMAGED      ? "is damaged"
                          : buffer->status == ETS_OVER_LIMIT ? "is over a limit"
                                                             : "is not supported";
    return ets_fail_at(source->error, buffer->status, buffer->fault_position, "%s: the %s %s at byte %zu: %s",
                       source->name, kind, verdict, buffer->fault_position, buffer->fault);
}

const char *ets_flat_text(ets_arena *arena, ets_flat_table table, uint32_t slot) {
    ets_bytes text = ets_flat_bytes(table, slot);
    return text.size ? ets_copy_text(arena, text.data, text.size) : "";
}
