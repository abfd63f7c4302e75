#include "formats/traces/console.h"

#include "formats/traces/console_text.h"
#include "formats/traces/etdump.h"
#include "formats/traces/journal.h"

enum {
    /* Of one log, so that a board that reboots in a loop does not bury the report. */
    MAX_WARNINGS = 16
};

bool ets_is_console(ets_bytes bytes) {
    return ets_has_console_marks(bytes);
}

/* The debug buffer has no file of its own, so its bytes go to the tensors that refer to it. */
static void attach_debug_buffer(ets_arena *arena, ets_trace_value *value, ets_bytes buffer) {
    ets_trace_tensor *tensors = ETS_NEW(arena, ets_trace_tensor, value->tensor_count);
    for (size_t i = 0; i < value->tensor_count; i++) {
        ets_trace_tensor *tensor = &tensors[i];
        *tensor = value->tensors[i];
        ets_bytes data = ets_tensor_bytes(&tensor->shape, buffer, tensor->offset);
        if (tensor->state == ETS_TENSOR_EXTERNAL && data.data) {
            tensor->state = ETS_TENSOR_STORED;
            tensor->data = data;
        }
    }
    value->tensors = tensors;
}

static ets_status read_runner_dump(const ets_source *source, const ets_cargo *cargo, ets_trace *trace) {
    size_t first_value = trace->values.count;
    size_t first_track = trace->tracks.count;
    ETS_TRY(ets_read_etdump(source, trace));
    for (size_t i = first_track; i < trace->tracks.count; i++) {
        /* The runner's clock is the 32-bit cycle counter of the performance monitor. */
        trace->tracks.items[i].clock = "cycles";
        trace->tracks.items[i].clock_width = 32;
    }
    for (size_t i = first_value; cargo->debug_buffer.size > 0 && i < trace->values.count; i++) {
        attach_debug_buffer(source->arena, &trace->values.items[i], cargo->debug_buffer);
    }
    return ETS_OK;
}

static ets_status read_file(const ets_source *source, const ets_cargo *cargo, ets_trace *trace) {
    const char *fault = cargo->starts_late ? "its start is missing"
                        : !cargo->ended    ? "its end is missing"
                                           : NULL;
    if (cargo->missing_lines > 0) {
        fault = ets_format(source->arena, "it lacks %zu line%s, first before line %zu", cargo->missing_lines,
                           ets_plural(cargo->missing_lines), cargo->first_gap);
    }
    if (fault) {
        return ets_fail(source->error, ETS_DAMAGED, "%s: the file printed here cannot be read, as %s",
                        source->name, fault);
    }
    if (ets_is_etdump(source->bytes)) {
        return ets_read_etdump(source, trace);
    }
    if (ets_is_journal(source->bytes)) {
        return ets_read_journal(source, trace);
    }
    return ets_fail(source->error, ETS_UNSUPPORTED,
                    "%s: the file printed here is neither a journal nor an ETDump", source->name);
}

static ets_status read_stream(const ets_source *source, const ets_cargo *cargo, ets_trace *trace) {
    if (cargo->starts_late) {
        ETS_WARN(source, "%s: the log begins after the stream did", source->name);
    }
    if (cargo->missing_lines > 0) {
        ETS_WARN(source, "%s: the stream lacks %zu line%s, first before line %zu", source->name,
                 cargo->missing_lines, ets_plural(cargo->missing_lines), cargo->first_gap);
    }
    return ets_read_journal(source, trace);
}

/* One bad stream or file must not spoil the others in the log, so a failure leaves `trace` as it was. */
static ets_status read_cargo(const ets_source *source, const ets_cargo *cargo, ets_trace *trace) {
    static ets_status (*const readers[])(const ets_source *, const ets_cargo *, ets_trace *) = {
        [ETS_CARGO_STREAM] = read_stream,
        [ETS_CARGO_FILE] = read_file,
        [ETS_CARGO_RUNNER_DUMP] = read_runner_dump,
    };
    ets_trace before = *trace;
    ets_status status = readers[cargo->kind](source, cargo, trace);
    if (status != ETS_OK) {
        trace->tracks.count = before.tracks.count;
        trace->blocks.count = before.blocks.count;
        trace->events.count = before.events.count;
        trace->metadata.count = before.metadata.count;
        trace->values.count = before.values.count;
        trace->allocations.count = before.allocations.count;
        trace->logs.count = before.logs.count;
    }
    return status;
}

static void pass_on_warnings(const ets_source *source, ets_texts warnings) {
    for (size_t i = 0; i < ETS_MIN(warnings.count, MAX_WARNINGS); i++) {
        ETS_WARN(source, "%s", warnings.items[i]);
    }
    if (warnings.count > MAX_WARNINGS) {
        ETS_WARN(source, "%s: %zu more like these", source->name, warnings.count - MAX_WARNINGS);
    }
}

ets_status ets_read_console(const ets_source *source, ets_trace *trace) {
    ets_console_log log = ets_scan_console(source->arena, source->bytes);
    ets_texts warnings = {0};
    const char *damage = NULL;
    if (log.damaged_lines > 0) {
        damage = ets_format(source->arena, "%zu damaged or cut line%s, first at line %zu", log.damaged_lines,
                            ets_plural(log.damaged_lines), log.first_damaged_line);
        ets_add_text(source->arena, &warnings, "%s: %s", source->name, damage);
    }

    ets_error error = {0};
    size_t read_count = 0;
    for (size_t i = 0; i < log.cargoes.count; i++) {
        const ets_cargo *cargo = &log.cargoes.items[i];
        ets_source part = {
            .name = ets_format(source->arena, "%s:%zu", source->name, cargo->line),
            .bytes = {cargo->data.items ? cargo->data.items : source->bytes.data, cargo->data.count},
            .arena = source->arena,
            .warnings = &warnings,
            .error = &error,
        };
        if (read_cargo(&part, cargo, trace) == ETS_OK) {
            read_count++;
        } else {
            ets_add_text(source->arena, &warnings, "%s; left out", error.message);
        }
    }

    if (log.cargoes.count == 0) {
        return ets_fail(source->error, ETS_DAMAGED, "%s: a console log with no whole line of a trace%s%s",
                        source->name, damage ? ": " : "", damage ? damage : "");
    }
    if (read_count == 0) {
        return ets_fail(source->error, error.status, "%s", error.message);
    }
    pass_on_warnings(source, warnings);
    return ETS_OK;
}
