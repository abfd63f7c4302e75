#include "analysis/tensors/tensor_warnings.h"

enum {
    SINK_ALIGNMENT = 64,
    GAPS_CHECKED = 32,
    RUNS_CHECKED = 32,
};

/* ---- Whether a debug buffer is the trace's own. It has no header, so there are only signs. ---- */

static bool has_data(const uint8_t *from, const uint8_t *to) {
    while (from < to && *from == 0) {
        from++;
    }
    return from < to;
}

/* A sink pads with zeros. Where values were lost or skipped, a gap may be one of them. */
static bool has_data_for_padding(ets_arena *arena, const ets_values *values) {
    const uint8_t *end = NULL;
    size_t gaps = 0, runs = 0;
    bool found = false;
    for (uint32_t run = 0; run < values->analysis->runs.count && runs < RUNS_CHECKED && !found; run++) {
        if (values->runs[run].value_count == 0) {
            continue;
        }
        ets_arena *scratch = ets_arena_open_child(arena);
        ets_run_values logged = ets_load_values(scratch, values, run);
        for (size_t i = 0; i < logged.count && gaps < GAPS_CHECKED && !found; i++) {
            const ets_logged_value *value = &logged.items[i];
            ets_bytes bytes =
                ets_is_in_debug_buffer(value) ? ets_value_elements(values, value).bytes : (ets_bytes){0};
            if (end && bytes.data && bytes.data > end && bytes.data - end < SINK_ALIGNMENT) {
                found = has_data(end, bytes.data);
                gaps++;
            }
            end = bytes.data ? bytes.data + bytes.size : NULL;
        }
        ets_arena_close(scratch);
        runs++;
    }
    return found;
}

static void warn_of_debug_buffer(ets_arena *arena, const ets_values *values, ets_texts *warnings) {
    const char *doubt = NULL;
    if (values->shares_debug_buffer) {
        doubt = "is read for several traces, so their values are wrong unless they shared one sink; to "
                "compare two, give each its own on either side of --against";
    } else if (values->inputs->debug_buffer.size > 0 && values->analysis->dropped.values == 0 &&
               has_data_for_padding(arena, values)) {
        doubt = "has data where the trace has padding, so it is probably another trace's, and the values "
                "are wrong";
    }
    if (doubt) {
        ets_add_text(arena, warnings, "%s: %s", values->inputs->debug_buffer_file, doubt);
    }
}

/* ---- What could not be read or compared ---- */

static void warn_of_missing(ets_arena *arena, const char *whose, const size_t *counts, ets_texts *warnings) {
    static const char *const causes[ETS_UNREADABLE + 1] = {
        [ETS_NOT_KEPT] = "the recorder had no room; give it more, or record summaries",
        [ETS_NO_DEBUG_BUFFER] = "the data is in a debug buffer; name it with --debug-buffer",
        [ETS_OUT_OF_BOUNDS] = "the debug buffer is too small, so it is cut short or is another trace's",
        [ETS_UNREADABLE] = "the type is unknown, complex or packed, or the layout is impossible",
    };
    for (size_t i = 0; i < ETS_COUNT(causes); i++) {
        if (causes[i] && counts[i] > 0) {
            ets_add_text(arena, warnings, "%zu tensor%s missing%s: %s", counts[i],
                         counts[i] == 1 ? " is" : "s are", whose, causes[i]);
        }
    }
}

static void warn_of_comparison(ets_arena *arena, const ets_tensors *tensors, ets_texts *warnings) {
    const ets_divergence *divergence = tensors->divergence;
    size_t not_compared = tensors->not_compared;
    warn_of_debug_buffer(arena, divergence->baseline, warnings);
    warn_of_missing(arena, " from the baseline", divergence->baseline->counts, warnings);
    if (not_compared > 0) {
        ets_add_text(arena, warnings,
                     "%zu pair%s not compared: one side is missing, is only a summary, or is "
                     "quantised with no one scale in its ETRecord",
                     not_compared, not_compared == 1 ? " was" : "s were");
    }
    if (divergence->pairing == ETS_PAIRED_BY_RESULT) {
        ETS_PUSH(arena, *warnings,
                 "the two sides ran different instructions, so only the program's outputs are compared; give "
                 "each side its ETRecord to compare the layers");
    }
    if (divergence->method) {
        ets_add_text(arena, warnings, "the method %s is compared with the baseline's %s", divergence->method,
                     divergence->baseline_method);
    }
    if (divergence->runs_left_over > 0) {
        ets_add_text(arena, warnings, "the baseline has no run to go with %zu of the %zu runs",
                     divergence->runs_left_over, tensors->run_count);
    }
}

ets_texts ets_tensor_warnings(ets_arena *arena, const ets_tensors *tensors) {
    ets_texts warnings = {0};
    warn_of_debug_buffer(arena, tensors->values, &warnings);
    warn_of_missing(arena, "", tensors->counts, &warnings);
    if (tensors->divergence) {
        warn_of_comparison(arena, tensors, &warnings);
    }
    return warnings;
}
