/* The small model in model/, as files and as a recording. */
#include <etscope/record_log.h>
#include <etscope/record_values.h>

#include "base/file.h"
#include "formats/traces/block_reader.h"
#include "formats/traces/etdump.h"
#include "fuzz.h"

static ets_arena *model_arena;
static fuzz_files model;
static ets_trace model_trace;

static ets_status load_model(void *context) {
    (void)context;
    ETS_TRY(ets_map_file(model_arena, FUZZ_MODEL_DIR "/model.etdp", &model.trace, NULL));
    ETS_TRY(ets_map_file(model_arena, FUZZ_MODEL_DIR "/model.pte", &model.program, NULL));
    ETS_TRY(ets_map_file(model_arena, FUZZ_MODEL_DIR "/model.etrecord", &model.etrecord, NULL));
    ETS_TRY(ets_map_file(model_arena, FUZZ_MODEL_DIR "/debug.bin", &model.debug_buffer, NULL));
    /* Stored, so that no case spends its time inflating. */
    model.etrecord = fuzz_replace_entry(model_arena, model.etrecord, "ETRECORD_V0", (ets_bytes){0});
    ets_texts warnings = {0};
    return ets_read_etdump(&(ets_source){"model.etdp", model.trace, model_arena, &warnings}, &model_trace);
}

const fuzz_files *fuzz_model(void) {
    if (!model_arena) {
        model_arena = ets_arena_open();
        if (!model_arena || ets_arena_guard(model_arena, load_model, NULL, NULL) != ETS_OK) {
            fuzz_fail("the files in " FUZZ_MODEL_DIR " are read");
        }
    }
    return &model;
}

static uint64_t read_clock(void *context) {
    return *(uint64_t *)context += 100;
}

ets_recorder_config fuzz_recorder_config(ets_arena *arena, size_t size, uint32_t policy) {
    uint64_t *now = ETS_NEW(arena, uint64_t, 1);
    return (ets_recorder_config){
        .size = sizeof(ets_recorder_config),
        .policy = policy,
        .memory = ETS_NEW(arena, uint8_t, size),
        .memory_size = size,
        .clock = {.read = read_clock, .context = now, .ticks_per_second = 1000000000},
        .names_size = 768,
    };
}

/* Of an instruction's tensors, some are stored and the rest summarised. */
static void record_value(ets_arena *arena, ets_recorder *recorder, const ets_event *event) {
    const ets_trace_value *value = event->value;
    ets_tensor_view *tensors = ETS_NEW(arena, ets_tensor_view, value->tensor_count);
    for (size_t i = 0; i < value->tensor_count; i++) {
        const ets_trace_tensor *tensor = &value->tensors[i];
        tensors[i] = (ets_tensor_view){tensor->shape.type, tensor->shape.rank, tensor->shape.sizes,
                                       tensor->strides, model.debug_buffer.data + tensor->offset};
    }
    ets_value_options options = {.size = sizeof options, .summaries_only = event->instruction == 1};
    ets_value_view view = {
        .size = sizeof view,
        .type = value->kind == ETS_VALUE_TENSOR ? ETS_RECORD_TENSOR : ETS_RECORD_TENSOR_LIST,
        .flags = value->is_output ? ETS_RECORD_OUTPUT : 0,
        .chain = event->chain,
        .instruction = event->instruction,
        .tensors = tensors,
        .tensor_count = value->tensor_count,
    };
    (void)ets_record_value(recorder, &options, &view);
}

static void record_span(ets_recorder *recorder, const ets_event *event) {
    bool is_delegated = ets_event_is_delegated(event);
    ets_timed_span span = {
        .size = sizeof span,
        .flags = is_delegated ? ETS_SPAN_DELEGATED : 0,
        .name = ets_trace_name(&model_trace, is_delegated ? event->delegate_name : event->name),
        .chain = event->chain,
        .instruction = event->instruction,
        .start = event->start,
        .end = event->end,
    };
    ets_span_log(recorder, &span);
}

static void record_memory_and_log(ets_recorder *recorder) {
    ets_record_allocation(recorder, ets_record_allocator(recorder, ets_name_intern(recorder, "pool")), 64);
    ets_record_pool_use(recorder, ets_name_intern(recorder, "temporary_pool"), 128);
    ets_record_log(recorder,
                   &(ets_log_message){sizeof(ets_log_message), 'I', 1, "method.cpp", "init", 7, "ready"});
}

void fuzz_record_model(ets_arena *arena, ets_recorder *recorder,
                       void (*delegate)(void *context, ets_recorder *recorder, const ets_event *call),
                       void *context) {
    fuzz_model();
    ets_block_reader reader = ets_open_block_reader(arena, &model_trace, "recording the model");
    for (uint32_t run = 0; run < model_trace.blocks.count; run++) {
        const ets_block *block = &model_trace.blocks.items[run];
        ets_run_begin(recorder, ets_name_intern(recorder, ets_trace_name(&model_trace, block->name)),
                      ets_name_intern(recorder, "forward"), 0);
        record_memory_and_log(recorder);
        for (size_t i = 0; i < block->event_count; i++) {
            const ets_event *event = &ets_read_block(&reader, run, NULL)->items[i];
            const char *name = ets_trace_name(&model_trace, event->name);
            if (delegate && (ets_same_text(name, "DELEGATE_CALL") || ets_same_text(name, "Method::init"))) {
                delegate(context, recorder, event);
            }
            if (event->type == ETS_EVENT_VALUE) {
                record_value(arena, recorder, event);
            } else if (!delegate || !ets_event_is_delegated(event)) {
                record_span(recorder, event);
            }
        }
        ets_run_end(recorder);
    }
}
