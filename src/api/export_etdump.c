/* Any trace as an ETDump. The trace is played into a recorder, so there is only one ETDump writer. */
#include <etscope/analysis/export.h>
#include <etscope/record_etdump.h>
#include <etscope/record_values.h>

#include <stdlib.h>
#include <string.h>

#include "api/call.h"
#include "formats/traces/block_reader.h"
#include "record/growth.h"

/* Names and metadata may be shared in the input, so what they come to event by event is bounded. */
#define MAX_EXPORTED_TEXT ((uint64_t)INT32_MAX)

enum {
    MAX_EXPORTED_NAMES_SIZE = (1 << 28) - 8,
    FIRST_ROOM = 64 << 10 /* For records, until the journal grows. */
};

typedef struct exporter {
    const ets_output *debug_buffer;
    ets_call *call;
    ets_block_reader blocks;
    ets_recorder *recorder;
    ets_callback_sink written; /* Its `write` is NULL unless a debug buffer is being written. */
    size_t unplaced_tensors, skipped_values, open_spans, partial_runs, cut_runs, warmup_runs;
} exporter;

static bool resize_storage(ets_storage *storage, size_t size) {
    void *memory = realloc(storage->memory, size);
    if (memory != NULL) {
        storage->memory = memory;
        storage->size = size;
    }
    return memory != NULL;
}

static void free_storage(void *storage) {
    free(((ets_storage *)storage)->memory);
}

/* Every time that matters comes from the trace. */
static uint64_t read_no_clock(void *context) {
    (void)context;
    return 0;
}

static int put_bytes(void *writer, const void *data, size_t size) {
    ets_put_bytes(writer, data, size);
    return ((ets_writer *)writer)->failed;
}

/* The sink for when no debug buffer is written. Each tensor keeps its offset in the input's own buffer, so
 * data_of gives the recorder the ets_trace_tensor itself in place of its data. */
static int keep_offset(void *context, const void *tensor, size_t size, uint64_t *offset) {
    (void)context, (void)size;
    *offset = (uint64_t)((const ets_trace_tensor *)tensor)->offset;
    return 0;
}

static const void *data_of(const exporter *work, const ets_trace_tensor *tensor) {
    if (work->written.write == NULL) {
        return tensor->state == ETS_TENSOR_EXTERNAL && tensor->offset >= 0 ? tensor : NULL;
    }
    ets_bytes bytes = {0};
    if (tensor->state == ETS_TENSOR_STORED) {
        bytes = ets_tensor_bytes(&tensor->shape, tensor->data, 0);
    } else if (tensor->state == ETS_TENSOR_EXTERNAL) {
        bytes = ets_tensor_bytes(&tensor->shape, work->call->inputs->debug_buffer, tensor->offset);
    }
    return bytes.size ? bytes.data : NULL;
}

static void play_value(exporter *work, const ets_trace *trace, const ets_event *event) {
    static const uint32_t types[] = {[ETS_VALUE_INT] = ETS_RECORD_INT,
                                     [ETS_VALUE_BOOL] = ETS_RECORD_BOOL,
                                     [ETS_VALUE_DOUBLE] = ETS_RECORD_DOUBLE,
                                     [ETS_VALUE_TENSOR] = ETS_RECORD_TENSOR,
                                     [ETS_VALUE_TENSOR_LIST] = ETS_RECORD_TENSOR_LIST};
    const ets_trace_value *value = event->value;
    ets_tensor_view one, *views = &one;
    if (value->tensor_count > 1) {
        views = ETS_NEW(work->blocks.decoder.details, ets_tensor_view, value->tensor_count);
    }
    for (size_t i = 0; i < value->tensor_count; i++) {
        const ets_trace_tensor *tensor = &value->tensors[i];
        views[i] = (ets_tensor_view){tensor->shape.type, tensor->shape.rank, tensor->shape.sizes,
                                     tensor->strides, data_of(work, tensor)};
        work->unplaced_tensors += views[i].data == NULL && ets_shape_elements(&tensor->shape) != 0;
    }
    ets_value_options options = {.size = sizeof options,
                                 .sink = work->written.write != NULL ? ets_sink_to_callback(&work->written)
                                                                     : (ets_sink){keep_offset, NULL}};
    ets_value_view view = {.size = sizeof view,
                           .type = types[value->kind],
                           .flags = (value->is_output ? ETS_RECORD_OUTPUT : 0U) |
                                    (ets_event_is_delegated(event) ? ETS_RECORD_DELEGATED : 0U),
                           .chain = event->chain,
                           .instruction = event->instruction,
                           .delegate_id = event->delegate_id,
                           .delegate_name = ets_trace_name(trace, event->delegate_name),
                           .integer = value->integer,
                           .real = value->real,
                           .tensors = views,
                           .tensor_count = value->tensor_count};
    work->skipped_values += ets_record_value(work->recorder, &options, &view) == ETS_INVALID_ARGUMENT;
}

static void play_span(exporter *work, const ets_trace *trace, const ets_event *event) {
    bool delegated = ets_event_is_delegated(event);
    ets_bytes metadata = ets_event_metadata(event);
    ets_span_log(work->recorder, &(ets_timed_span){.size = sizeof(ets_timed_span),
                                                   .flags = delegated ? ETS_SPAN_DELEGATED : 0,
                                                   .name = ets_trace_name(
                                                       trace, delegated ? event->delegate_name : event->name),
                                                   .id = event->delegate_id,
                                                   .chain = event->chain,
                                                   .instruction = event->instruction,
                                                   .start = event->start,
                                                   .end = event->end,
                                                   .metadata = metadata.data,
                                                   .metadata_size = metadata.size});
}

static void play_event(exporter *work, const ets_trace *trace, const ets_event *event) {
    if ((event->flags & ETS_EVENT_OPEN) != 0) {
        work->open_spans++;
    } else if (event->type == ETS_EVENT_SPAN) {
        play_span(work, trace, event);
    } else if (event->type == ETS_EVENT_VALUE) {
        play_value(work, trace, event);
    } else if (event->type == ETS_EVENT_ALLOCATION) {
        const ets_trace_allocation *allocation = event->allocation;
        bool is_pool_use = allocation->allocator == 0 && allocation->allocator_name != ETS_NONE;
        if (!is_pool_use) {
            ets_record_allocation(work->recorder, allocation->allocator, allocation->size);
        }
    }
}

/* Whether a ring dropped the start of this run. Such a run still has its outermost span, so nothing in an
 * ETDump would show that it is cut. */
static bool lost_its_start(const ets_trace *trace, size_t index) {
    const ets_block *block = ets_block_at(trace, index);
    return (block->flags & ETS_BLOCK_CUT) != 0 && (index == 0 || block[-1].track != block->track) &&
           index + 1 < trace->blocks.count && block[1].track == block->track &&
           ets_track_at(trace, block->track)->dropped.spans != 0;
}

static void play_trace(exporter *work, const ets_trace *trace) {
    ets_recorder *recorder = work->recorder;
    for (uint32_t i = 0; i < trace->blocks.count; i++) {
        const ets_block *block = ets_block_at(trace, i);
        if (!ets_run_is_chosen(work->call->inputs, i)) {
            continue;
        }
        if (lost_its_start(trace, i)) {
            work->partial_runs++;
            continue;
        }
        work->cut_runs += (block->flags & (ETS_BLOCK_CUT | ETS_BLOCK_UNFINISHED | ETS_BLOCK_FAILED)) != 0;
        work->warmup_runs += (block->flags & ETS_BLOCK_WARMUP) != 0;
        ets_run_begin(recorder, ets_name_intern(recorder, ets_trace_name(trace, block->name)), ETS_NO_NAME,
                      0);
        ets_run_set_bundled_input(recorder, block->bundled_input);
        const ets_block_events *events = ets_read_block(&work->blocks, i, NULL);
        for (size_t j = 0; j < events->allocator_count; j++) {
            ets_record_allocator(recorder,
                                 ets_name_intern(recorder, ets_trace_name(trace, events->allocators[j])));
        }
        for (size_t j = 0; j < events->count; j++) {
            play_event(work, trace, &events->items[j]);
        }
    }
}

/* What must be known of the runs before any is written. */
typedef struct trace_survey {
    uint64_t text_size;
    bool has_external_tensors;
} trace_survey;

static void survey_event(trace_survey *survey, const ets_trace *trace, const ets_event *event) {
    survey->text_size +=
        ets_trace_name_size(trace, event->name) + ets_trace_name_size(trace, event->delegate_name);
    survey->text_size += event->type == ETS_EVENT_SPAN ? ets_event_metadata(event).size : 0;
    for (size_t i = 0; event->type == ETS_EVENT_VALUE && i < event->value->tensor_count; i++) {
        const ets_trace_tensor *tensor = &event->value->tensors[i];
        survey->has_external_tensors |= tensor->state == ETS_TENSOR_EXTERNAL && tensor->offset >= 0;
    }
}

static trace_survey survey_trace(exporter *work, const ets_trace *trace) {
    trace_survey survey = {0};
    for (uint32_t i = 0; i < trace->blocks.count && survey.text_size <= MAX_EXPORTED_TEXT; i++) {
        if (!ets_run_is_chosen(work->call->inputs, i)) {
            continue;
        }
        const ets_block_events *events = ets_read_block(&work->blocks, i, NULL);
        survey.text_size += ets_trace_name_size(trace, ets_block_at(trace, i)->name);
        for (size_t j = 0; j < events->allocator_count; j++) {
            survey.text_size += ets_trace_name_size(trace, events->allocators[j]);
        }
        for (size_t j = 0; j < events->count; j++) {
            survey_event(&survey, trace, &events->items[j]);
        }
    }
    return survey;
}

static ets_status open_recorder(exporter *work, const ets_trace *trace, uint64_t text_size) {
    /* The spare bytes for each name keep the table's index sparse. */
    uint64_t names_size = 1024;
    for (size_t i = 0; i < trace->names.list.count; i++) {
        names_size += trace->names.list.items[i].size + 64;
    }
    if (names_size > MAX_EXPORTED_NAMES_SIZE || text_size > MAX_EXPORTED_TEXT) {
        return ets_fail(work->call->error, ETS_OVER_LIMIT, "%s: has too much text for an ETDump",
                        trace->tracks.items[0].file);
    }
    /* The host's ets_recorder_open() would do, but Windows does not have it. */
    ets_storage *storage = ETS_NEW(work->call->arena, ets_storage, 1);
    storage->resize = resize_storage;
    ets_arena_defer(work->call->arena, free_storage, storage);
    work->recorder = ETS_NEW(work->call->arena, ets_recorder, 1);
    ets_recorder_config config = {.size = sizeof config,
                                  .memory_size = ((size_t)names_size / 4 * 5 + FIRST_ROOM) / 8 * 8,
                                  .names_size = (uint32_t)names_size,
                                  .clock = {read_no_clock, NULL, 1000000000, 64, ETS_CLOCK_MONOTONIC}};
    config.memory = resize_storage(storage, config.memory_size) ? storage->memory : NULL;
    if (!config.memory || ets_recorder_init(work->recorder, &config) != ETS_OK) {
        return ets_fail(work->call->error, ETS_OUT_OF_MEMORY, "out of memory");
    }
    ets_recorder_let_grow(work->recorder, storage);
    return ETS_OK;
}

static void warn_of_changes(const exporter *work) {
    const struct {
        size_t count;
        const char *thing, *fate;
    } changes[] = {
        {work->partial_runs, "run", "left out, whose start was lost"},
        {work->cut_runs, "cut or failed run", "kept, which an ETDump cannot mark as such"},
        {work->warmup_runs, "warm-up run", "kept, which an ETDump cannot mark as such"},
        {work->open_spans, "open span", "left out"},
        {work->skipped_values, "value", "left out, of a type or rank that cannot be written"},
        {work->unplaced_tensors, "tensor",
         work->written.write != NULL ? "written as missing, for lack of data"
                                     : "written as missing; stored ones need --debug-buffer-out"},
    };
    ets_arena *arena = work->call->arena;
    ets_texts warnings = {0};
    for (size_t i = 0; i < ETS_COUNT(changes); i++) {
        if (changes[i].count != 0) {
            ets_add_text(arena, &warnings, "%zu %s%s %s", changes[i].count, changes[i].thing,
                         ets_plural(changes[i].count), changes[i].fate);
        }
    }
    ets_call_warn(work->call, work->call->inputs->warnings);
    ets_call_warn(work->call, warnings);
}

static ets_status write_etdump(exporter *work) {
    const ets_trace *trace = &work->call->inputs->trace;
    const char *file = trace->tracks.items[0].file;
    play_trace(work, trace);
    ets_recorder_stats stats = {.size = sizeof stats};
    ets_recorder_get_stats(work->recorder, &stats);
    if (stats.lost_spans != 0 || stats.lost_names != 0) {
        return ets_fail(work->call->error, ETS_OUT_OF_MEMORY, "%s: too large to convert in memory", file);
    }
    ets_status status = ets_etdump_write(work->recorder, put_bytes, work->call->out);
    if (status != ETS_OK && status != ETS_IO_ERROR) {
        return status == ETS_OVER_LIMIT
                   ? ets_fail(work->call->error, status, "%s: too large for an ETDump, which holds 2 GiB",
                              file)
                   : ets_fail(work->call->error, ETS_NOT_FOUND, "%s: has no runs to export", file);
    }
    ets_flush(work->call->out);
    warn_of_changes(work);
    return ETS_OK;
}

static ets_status write_pair(ets_call *tensors, void *context) {
    exporter *work = context;
    const char *path = work->call->output.path;
    if (path && tensors->output.path && ets_same_destination(tensors->arena, path, tensors->output.path)) {
        return ets_fail(tensors->error, ETS_INVALID_ARGUMENT, "%s: is given for both outputs", path);
    }
    work->written = (ets_callback_sink){.write = put_bytes, .context = tensors->out};
    ETS_TRY(write_etdump(work));
    return work->call->out->failed ? ETS_IO_ERROR : ETS_OK;
}

static ets_status answer_etdump(ets_call *call, void *context) {
    exporter *work = context;
    work->call = call;
    ETS_TRY(ets_require_trace(call->profile, call->error));
    const ets_trace *trace = &call->inputs->trace;
    ETS_TRY(ets_require_chosen_runs(call->inputs, trace->blocks.count, call->error));
    work->blocks = ets_open_block_reader(call->arena, trace, "writing the ETDump");
    trace_survey survey = survey_trace(work, trace);
    if (work->debug_buffer != NULL && survey.has_external_tensors &&
        call->inputs->debug_buffer_file == NULL) {
        return ets_fail(call->error, ETS_NOT_FOUND,
                        "%s: its tensors are in a debug buffer; give it with --debug-buffer",
                        call->inputs->trace.tracks.items[0].file);
    }
    ETS_TRY(open_recorder(work, trace, survey.text_size));
    return work->debug_buffer == NULL
               ? write_etdump(work)
               : ets_answer(call->profile, work->debug_buffer, call->error, write_pair, work);
}

ets_status ets_export_etdump(const ets_profile *profile, const ets_output *output,
                             const ets_output *debug_buffer, ets_error *error) {
    exporter work = {.debug_buffer = debug_buffer};
    return ets_answer(profile, output, error, answer_etdump, &work);
}
