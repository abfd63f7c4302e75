/* Random events must come back unchanged from a journal, a stream and an ETDump. The generator describes each
 * event in a line of text as it records it, and what is read is described in the same words. */
#include <inttypes.h>

#include "journal_support.h"

typedef struct open_span {
    ets_span handle;
    char line[700];
    bool delegated;
    uint64_t start;
} open_span;

typedef struct generator {
    rig test;
    ets_recorder *recorder;
    uint64_t seed;
    int32_t instruction;
    open_span open[8];
    size_t depth;
    char name[600];
    byte_buffer expected;
} generator;

__attribute__((format(printf, 2, 3))) static void say(byte_buffer *text, const char *format, ...) {
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    append_bytes(text, line, (size_t)length);
}

static void say_bytes(byte_buffer *text, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        say(text, "%02x", bytes[i]);
    }
    say(text, "\n");
}

static uint64_t pick(generator *g, uint64_t count) {
    return next_random(&g->seed) % count;
}

/* Mostly small, and now and then of any size. */
static uint64_t pick_amount(generator *g) {
    return next_random(&g->seed) >> (pick(g, 4) == 0 ? 16 + pick(g, 48) : 54);
}

/* All names pass through one buffer, as transient ones do. */
static const char *pick_name(generator *g) {
    uint64_t choice = pick(g, 40);
    size_t length = choice == 1 ? sizeof g->name - 1 : (size_t)choice;
    memset(g->name, 'a' + (int)pick(g, 3), length);
    g->name[length] = '\0';
    return pick(g, 6) == 0 ? NULL : g->name;
}

static void say_site(char line[700], const char *name, bool delegated, int32_t id, int32_t chain,
                     int32_t instruction) {
    (void)snprintf(line, 700, "%s '%s' %d at %d:%d",
                   name == NULL ? "unnamed"
                   : delegated  ? "delegate"
                                : "named",
                   name == NULL ? "" : name, delegated && name == NULL ? id : -1, chain, instruction);
}

static void finish_span(generator *g, const char *site, uint64_t start, uint64_t end, size_t metadata_size) {
    say(&g->expected, "span %s %" PRIu64 "-%" PRIu64 " ", site, start, end);
    say_bytes(&g->expected, (const uint8_t *)g->name, metadata_size);
}

static void add_span(generator *g, int32_t chain, int32_t instruction, bool live) {
    open_span *span = &g->open[g->depth];
    const char *name = pick_name(g);
    int32_t id = (int32_t)(pick_amount(g) & INT32_MAX) * (pick(g, 4) != 0);
    span->delegated = pick(g, 2) == 0;
    span->start = g->test.time;
    say_site(span->line, name, span->delegated, id, chain, instruction);
    if (live) {
        span->handle = span->delegated ? ets_delegate_begin(g->recorder, name, id, chain, instruction)
                                       : ets_span_begin(g->recorder, ets_name_intern(g->recorder, name),
                                                        chain, instruction);
        g->depth++;
        return;
    }
    ets_timed_span timed = {sizeof timed, span->delegated, name, id, chain, instruction, .metadata = g->name};
    timed.start = pick(g, 4) == 0 ? next_random(&g->seed) : g->test.time;
    timed.end = pick(g, 4) == 0 ? next_random(&g->seed) : timed.start + pick_amount(g);
    timed.metadata_size = span->delegated && pick(g, 3) == 0 ? (size_t)pick(g, 20) : 0;
    timed.flags |= pick(g, 8) == 0 ? ETS_SPAN_OTHER_CLOCK : 0;
    ets_span_log(g->recorder, &timed);
    finish_span(g, span->line, timed.start, timed.end, timed.metadata_size);
}

static void end_span(generator *g) {
    open_span *span = &g->open[pick(g, 4) == 0 ? pick(g, g->depth) : g->depth - 1];
    size_t metadata_size = span->delegated && pick(g, 3) == 0 ? (size_t)pick(g, 20) : 0;
    ets_delegate_end(g->recorder, span->handle, g->name, metadata_size);
    finish_span(g, span->line, span->start, g->test.time, metadata_size);
    *span = g->open[--g->depth];
}

static void add_value(generator *g, int32_t chain, int32_t instruction) {
    static const int64_t sizes[][3] = {{2, 3, 1}, {4, 0, 2}}, strides[] = {1, 2, 6};
    ets_tensor_view tensors[3];
    ets_value_view value = {sizeof value, 1 + (uint32_t)pick(g, 6), (uint32_t)pick(g, 4), chain,
                            instruction,  (int32_t)pick(g, 3),      pick_name(g),         .tensors = tensors};
    bool delegated = (value.flags & ETS_RECORD_DELEGATED) != 0;
    value.integer = value.type == ETS_RECORD_INT ? (int64_t)next_random(&g->seed)
                                                 : value.type == ETS_RECORD_BOOL && pick(g, 2);
    value.real =
        value.type == ETS_RECORD_FLOAT || value.type == ETS_RECORD_DOUBLE ? (double)pick(g, 999) / 8 : 0;
    value.tensor_count =
        value.type == ETS_RECORD_TENSOR_LIST ? (size_t)pick(g, 4) : value.type == ETS_RECORD_TENSOR;
    char site[700];
    say_site(site, delegated ? value.delegate_name : NULL, delegated, value.delegate_id, chain, instruction);
    say(&g->expected, "value %s output %d %" PRId64 " %g\n", site, (value.flags & ETS_RECORD_OUTPUT) != 0,
        value.integer, value.real);
    for (size_t i = 0; i < value.tensor_count; i++) {
        tensors[i] = (ets_tensor_view){pick(g, 2) ? 1 : 15, (uint32_t)pick(g, 4), sizes[pick(g, 2)], strides,
                                       g->name + pick(g, 8)};
        size_t size = tensors[i].scalar_type == 1 ? 1 : 2;
        for (uint32_t j = 0; j < tensors[i].rank; j++) {
            say(&g->expected, "%" PRId64 "/%" PRId64 " ", tensors[i].sizes[j], strides[j]);
            size *= (size_t)tensors[i].sizes[j];
        }
        say(&g->expected, "type %d ", tensors[i].scalar_type);
        say_bytes(&g->expected, tensors[i].data, size);
    }
    assert_int_equal(ets_record_value(g->recorder, NULL, &value), ETS_OK);
}

static void add_run(generator *g) {
    static const char *const blocks[] = {"Default", "Execute", NULL, NULL};
    const char *block = blocks[pick(g, 4)];
    int32_t input = pick(g, 2) ? -1 : (int32_t)pick(g, 3);
    ets_run_begin(g->recorder, ets_name_intern(g->recorder, block), ETS_NO_NAME, 0);
    if (input >= 0) {
        ets_run_set_bundled_input(g->recorder, input);
    }
    say(&g->expected, "run %s input %d\n", block != NULL ? block : "Execute", input);
    for (uint64_t i = pick(g, 6); i < 2; i++) {
        ets_record_allocator(g->recorder, ets_name_intern(g->recorder, i == 0 ? "planned" : "temporary"));
        say(&g->expected, "allocator %s\n", i == 0 ? "planned" : "temporary");
    }
    g->depth = 0;
    g->instruction = 0;
}

static void generate(generator *g, int steps) {
    add_run(g);
    for (int step = 0; step < steps; step++) {
        g->test.time += pick_amount(g);
        g->instruction = pick(g, 20) == 0 ? (int32_t)pick(g, 1 << 30) : g->instruction + (int32_t)pick(g, 2);
        int32_t chain = pick(g, 8) != 0 ? 0 : (int32_t)pick(g, 3) - 1,
                instruction = chain < 0 ? 0 : g->instruction;
        uint64_t action = pick(g, 40);
        if (action == 0) {
            add_run(g);
        } else if (action == 1) {
            uint64_t size = next_random(&g->seed);
            ets_record_allocation(g->recorder, 1, size);
            say(&g->expected, "allocation 1 %" PRIu64 "\n", size);
        } else if (action < 6) {
            add_value(g, chain, instruction);
        } else if (action < 24 && g->depth < 7) {
            add_span(g, chain, instruction, action >= 12);
        } else if (g->depth != 0) {
            end_span(g);
        }
    }
    while (g->depth != 0) {
        end_span(g);
    }
    ets_run_end(g->recorder);
}

static void describe_value(byte_buffer *text, const char *site, const ets_trace_value *value,
                           ets_bytes debug) {
    say(text, "value %s output %d %" PRId64 " %g\n", site, value->is_output, value->integer, value->real);
    for (size_t i = 0; i < value->tensor_count; i++) {
        const ets_trace_tensor *tensor = &value->tensors[i];
        for (uint32_t j = 0; j < tensor->shape.rank; j++) {
            say(text, "%" PRId64 "/%" PRId64 " ", tensor->shape.sizes[j], tensor->strides[j]);
        }
        size_t size = (size_t)ets_shape_elements(&tensor->shape) * ets_scalar_size(tensor->shape.type);
        say(text, "type %d ", tensor->shape.type);
        say_bytes(text,
                  size == 0 || tensor->state == ETS_TENSOR_STORED ? tensor->data.data
                                                                  : debug.data + tensor->offset,
                  size);
    }
}

static void describe_event(byte_buffer *text, const ets_trace *trace, const ets_event *event,
                           ets_bytes debug) {
    bool delegated = ets_event_is_delegated(event);
    char site[700];
    say_site(site, ets_trace_name(trace, delegated ? event->delegate_name : event->name), delegated,
             event->delegate_id, event->chain, event->instruction);
    if (event->type == ETS_EVENT_SPAN) {
        say(text, "span %s %" PRIu64 "-%" PRIu64 " ", site, event->start, event->end);
        say_bytes(text, ets_event_metadata(event).data, ets_event_metadata(event).size);
    } else if (event->type == ETS_EVENT_VALUE) {
        describe_value(text, site, event->value, debug);
    } else {
        const ets_trace_allocation *allocation = event->allocation;
        say(text, "allocation %d %" PRIu64 "\n", allocation->allocator, allocation->size);
    }
}

/* Empties `file`. */
static void expect_events(generator *g, byte_buffer *file, ets_bytes debug) {
    reading read;
    const ets_trace *trace = read_bytes(&read, file->data, file->size);
    ets_block_reader reader = ets_open_block_reader(read.source.arena, trace, "testing");
    assert_int_equal(read.status, ETS_OK);
    assert_int_equal(trace->tracks.items[0].dropped.spans + trace->tracks.items[0].dropped.values, 0);
    byte_buffer text = {0};
    for (size_t i = 0; i < trace->blocks.count; i++) {
        const ets_block *block = &trace->blocks.items[i];
        say(&text, "run %s input %d\n", ets_trace_name(trace, block->name), block->bundled_input);
        const ets_block_events *events = ets_read_block(&reader, (uint32_t)i, NULL);
        for (size_t j = 0; j < events->allocator_count; j++) {
            say(&text, "allocator %s\n", ets_trace_name(trace, events->allocators[j]));
        }
        for (size_t j = 0; j < block->event_count; j++) {
            describe_event(&text, trace, &events->items[j], debug);
        }
    }
    assert_int_equal(text.size, g->expected.size);
    assert_memory_equal(text.data, g->expected.data, text.size);
    free(text.data);
    close_reading(&read);
    file->size = 0;
}

static void test_random_events_survive(void **unused) {
    (void)unused;
    for (uint64_t seed = 0; seed < 150; seed++) {
        generator *g = calloc(1, sizeof *g);
        byte_buffer file = {0}, debug = {0};
        uint32_t policy = (uint32_t)(seed % 3);
        ets_recorder_config *config = prepare_rig(&g->test, policy, 1 << 17, 64);
        g->seed = seed;
        g->test.time = seed % 2 == 0 ? 0 : UINT64_MAX - 100000; /* The widened time may wrap as well. */
        config->chunk_size = 768;
        config->memory_size = policy == ETS_POLICY_STOP ? 0 : config->memory_size;
        ets_host_config host = {sizeof host, .stream = append_bytes, .stream_context = &file};
        assert_int_equal(ets_recorder_open(&g->recorder, config, &host, NULL), ETS_OK);
        generate(g, seed == 0 ? 20000 : (int)pick(g, 600));

        if (policy != ETS_POLICY_STREAM) {
            assert_int_equal(ets_recorder_save(g->recorder, append_bytes, &file), ETS_OK);
            assert_int_equal(file.size, stats_of(g->recorder).bytes);
            expect_events(g, &file, (ets_bytes){0});
            assert_int_equal(ets_etdump_write(g->recorder, append_bytes, &file), ETS_OK);
            assert_int_equal(ets_etdump_write_debug_buffer(g->recorder, append_bytes, &debug), ETS_OK);
        }
        assert_int_equal(ets_recorder_close(g->recorder, NULL), ETS_OK);
        expect_events(g, &file, (ets_bytes){debug.data, debug.size});
        free(file.data);
        free(debug.data);
        free(g->expected.data);
        free(g->test.allocation);
        free(g);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_events_survive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
