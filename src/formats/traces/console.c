#include "formats/traces/console.h"

#include "formats/traces/console_text.h"
#include "formats/traces/etdump.h"
#include "formats/traces/journal.h"

enum {
    /* The most warnings about one log, so that a board that reboots in a loop does not bury the report. */
    MAX_WARNINGS = 16
};

bool ets_is_console(ets_bytes bytes) {
    return ets_has_console_marks(bytes);
}

static ets_status read_runner_dump(const ets_source *source, const ets_printed_trace *printed,
                                   ets_trace *trace) {
    ETS_TRY(ets_read_etdump(source, trace));
    ets_track *track = &ETS_LAST(trace->tracks);
    /* The runner's clock is the 32-bit cycle counter of the performance monitor. */
    track->clock = track->states_clock ? track->clock : "cycles";
    track->clock_width = 32;
    track->debug_buffer = printed->debug_buffer.size ? printed->debug_buffer : (ets_bytes){0};
    return ETS_OK;
}

static ets_status read_file(const ets_source *source, const ets_printed_trace *printed, ets_trace *trace) {
    const char *fault = printed->starts_late ? "its start is missing"
                        : !printed->ended    ? "its end is missing"
                                             : NULL;
    if (printed->missing_lines > 0) {
        fault = ets_format(source->arena, "it lacks %zu line%s, first before line %zu",
                           printed->missing_lines, ets_plural(printed->missing_lines), printed->first_gap);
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

static ets_status read_stream(const ets_source *source, const ets_printed_trace *printed, ets_trace *trace) {
    if (printed->starts_late) {
        ETS_WARN(source, "%s: the log begins after the stream did", source->name);
    }
    if (printed->missing_lines > 0) {
        ETS_WARN(source, "%s: the stream lacks %zu line%s, first before line %zu", source->name,
                 printed->missing_lines, ets_plural(printed->missing_lines), printed->first_gap);
    }
    return ets_read_journal(source, trace);
}

/* One bad stream or file must not spoil the others in the log, so a failure leaves `trace` as it was. */
static ets_status read_printed(const ets_source *source, const ets_printed_trace *printed, ets_trace *trace) {
    static ets_status (*const readers[])(const ets_source *, const ets_printed_trace *, ets_trace *) = {
        [ETS_PRINTED_STREAM] = read_stream,
        [ETS_PRINTED_FILE] = read_file,
        [ETS_PRINTED_RUNNER_DUMP] = read_runner_dump,
    };
    ets_trace before = *trace;
    ets_status status = readers[printed->kind](source, printed, trace);
    if (status != ETS_OK) {
        ets_roll_back_trace(trace, &before);
    }
    /* A board's platform layer gives the ratio {1, 1} when it does not know its clock's rate, and version
     * 0.1.0 stored that as nanoseconds. Only a host gives a recording an id. */
    for (size_t i = before.tracks.count; i < trace->tracks.count; i++) {
        ets_track *track = &trace->tracks.items[i];
        track->is_firmware = !track->recording;
        if (track->is_firmware && ets_same_text(track->clock, "executorch") && track->tick_rate == 1e9) {
            track->tick_rate = 0;
        }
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
    for (size_t i = 0; i < log.traces.count; i++) {
        const ets_printed_trace *printed = &log.traces.items[i];
        ets_source part = {
            .name = ets_format(source->arena, "%s:%zu", source->name, printed->line),
            .bytes = {printed->data.items ? printed->data.items : source->bytes.data, printed->data.count},
            .arena = source->arena,
            .warnings = &warnings,
            .error = &error,
        };
        if (read_printed(&part, printed, trace) == ETS_OK) {
            read_count++;
        } else {
            ets_add_text(source->arena, &warnings, "%s; left out", error.message);
        }
    }

    if (log.traces.count == 0) {
        return ets_fail(source->error, ETS_DAMAGED, "%s: a console log with no whole line of a trace%s%s",
                        source->name, damage ? ": " : "", damage ? damage : "");
    }
    if (read_count == 0) {
        return ets_fail(source->error, error.status, "%s", error.message);
    }
    pass_on_warnings(source, warnings);
    return ETS_OK;
}
