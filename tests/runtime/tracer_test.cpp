/* etscope::ETDumpGen, driven through the EventTracer interface, with upstream's own sinks. */
#include <etscope/delegate.h>
#include <etscope/executorch.hpp>
#include <etscope/module.h>

#include <executorch/extension/data_loader/file_data_loader.h>
#include <executorch/runtime/executor/program.h>
#include <executorch/runtime/platform/runtime.h>

#include <csetjmp>
#include <cstdarg>
#include <string>
#include <vector>

extern "C" {
#include <cmocka.h>

#include "../unit/formats/whole_trace.h"
#include "formats/traces/etdump.h"
#include "record/cursor.h"
}
#undef fail

using namespace executorch::runtime;
using executorch::aten::ScalarType;
using executorch::aten::Tensor;
using executorch::aten::TensorImpl;
using executorch::etdump::ETDumpResult;

namespace {

/* The tracer's ETDump, read back. */
struct Dump : ets_trace {
    explicit Dump(etscope::ETDumpGen &tracer) : ets_trace{} {
        ETDumpResult result = tracer.get_etdump_data();
        assert_non_null(result.buf);
        bytes.assign(static_cast<uint8_t *>(result.buf), static_cast<uint8_t *>(result.buf) + result.size);
        if (!tracer.is_static_etdump()) {
            free(result.buf);
        }
        read();
    }
    Dump(const uint8_t *data, size_t size) : ets_trace{}, bytes(data, data + size) {
        read();
    }
    ~Dump() {
        ets_arena_close(arena);
    }

    void read() {
        ets_texts warnings{};
        ets_source source = {"dump", {bytes.data(), bytes.size()}, arena, &warnings, nullptr};
        assert_int_equal(ets_read_etdump(&source, this), ETS_OK);
        events = all_events(arena, this);
        values = events_of_type(arena, this, ETS_EVENT_VALUE);
    }

    ets_arena *arena = ets_arena_open();
    std::vector<uint8_t> bytes;
    event_list events{}, values{};
};

struct Pair {
    float data[2] = {1, 2};
    int32_t sizes[1] = {2}, strides[1] = {1};
    uint8_t order[1] = {0};
    TensorImpl impl{ScalarType::Float, 1, sizes, data, order, strides};
    Tensor tensor{&impl};
};

void run_spans(EventTracer &tracer, int count) {
    tracer.create_event_block("Execute");
    for (int i = 0; i < count; i++) {
        tracer.set_chain_debug_handle(0, i);
        tracer.end_profiling(tracer.start_profiling("span"));
    }
}

void an_empty_trace_is_null_and_says_why(void ** /*state*/) {
    etscope::ETDumpGen tracer;
    tracer.end_profiling(tracer.start_profiling("before any block"));
    assert_null(tracer.get_etdump_data().buf);
    assert_int_equal(tracer.get_etdump_data().size, 0);
    assert_int_equal(tracer.status(), ETS_NEVER_ATTACHED);
    ets_recorder_set_enabled(tracer.recorder(), false);
    run_spans(tracer, 1);
    assert_null(tracer.get_etdump_data().buf);
    assert_int_equal(tracer.status(), ETS_NOT_FOUND);
    assert_int_equal(tracer.get_num_blocks(), 0);
}

void a_dump_with_no_events_is_as_small_as_upstreams(void ** /*state*/) {
    etscope::ETDumpGen ours;
    executorch::etdump::ETDumpGen upstream;
    ours.create_event_block("test_block");
    upstream.create_event_block("test_block");
    ETDumpResult theirs = upstream.get_etdump_data();
    free(theirs.buf);
    assert_int_equal(Dump(ours).bytes.size(), theirs.size);

    ours.create_event_block("first");
    ours.create_event_block("Execute");
    Dump dump(ours);
    assert_int_equal(dump.blocks.count, 2);
    assert_string_equal(ets_trace_name(&dump, dump.blocks.items[0].name), "first");
    assert_string_equal(ets_trace_name(&dump, dump.blocks.items[1].name), "Execute");
}

void every_kind_of_event_arrives(void ** /*state*/) {
    etscope::ETDumpGen tracer;
    tracer.set_bundled_input_index(4);
    tracer.create_event_block("Block");
    tracer.track_allocation(tracer.track_allocator("pool"), 64);
    tracer.set_chain_debug_handle(0, 7);
    tracer.end_profiling(tracer.start_profiling("explicit", 2, 3));
    tracer.end_profiling_delegate(tracer.start_profiling_delegate(nullptr, 0), "ab", 2);
    tracer.log_profiling_delegate(std::string("transient").c_str(), -1, 10, 30);

    Dump dump(tracer);
    const ets_event *events = dump.events.items;
    assert_int_equal(dump.events.count, 4);
    assert_int_equal(dump.blocks.items[0].bundled_input, 4);
    assert_string_equal(ets_trace_name(&dump, events[0].allocation->allocator_name), "pool");
    assert_true(events[1].chain == 2 && events[1].instruction == 3);
    assert_true(events[2].delegate_id == 0 && events[2].instruction == 7);
    assert_memory_equal(ets_event_metadata(&events[2]).data, "ab", 2);
    assert_string_equal(ets_trace_name(&dump, events[3].delegate_name), "transient");
    assert_true(events[3].start == 10 && events[3].end == 30);
}

void entries_are_filled_as_upstream_fills_them(void ** /*state*/) {
    etscope::ETDumpGen ours;
    executorch::etdump::ETDumpGen upstream;
    auto begin_spans = [](EventTracer &tracer) {
        tracer.create_event_block("Execute");
        tracer.set_chain_debug_handle(1, 7);
        return std::vector{tracer.start_profiling("implicit"), tracer.start_profiling("explicit", 2, 3),
                           tracer.start_profiling_delegate("named", -1),
                           tracer.start_profiling_delegate(nullptr, 5)};
    };
    std::vector<EventTracerEntry> given = begin_spans(ours), wanted = begin_spans(upstream);
    for (size_t i = 0; i < wanted.size(); i++) {
        assert_int_equal(given[i].chain_id, wanted[i].chain_id);
        assert_int_equal(given[i].debug_handle, wanted[i].debug_handle);
        assert_true(given[i].delegate_event_id_type == wanted[i].delegate_event_id_type);
    }
}

void names_go_by_content_and_not_by_address(void ** /*state*/) {
    etscope::ETDumpGen tracer;
    tracer.create_event_block("Execute");
    const char *names[] = {"add", "add", "addmm", "ad", "", "add"};
    static char reused[8] = "global"; /* In the program's image, as a literal is. */
    for (const char *name : names) {
        snprintf(reused, sizeof reused, "%s", name);
        tracer.end_profiling(tracer.start_profiling(reused));
    }
    tracer.end_profiling(tracer.start_profiling(nullptr));
    Dump dump(tracer);
    for (size_t i = 0; i < std::size(names); i++) {
        assert_string_equal(ets_trace_name(&dump, dump.events.items[i].name), names[i]);
    }
    assert_int_equal(ETS_LAST(dump.events).name, ETS_NONE);
}

/* Each tail of one literal is another, so there are more of them than the tracer has slots. */
void literals_keep_their_names_when_they_crowd_and_when_the_recorder_restarts(void ** /*state*/) {
    static const char text[1200] = "the quick brown fox jumps over the lazy dog";
    std::vector<uint8_t> memory(1 << 20), bytes(1 << 20);
    ets_recorder_config config{};
    config.size = sizeof config;
    config.clock = etscope::executorch_clock();
    config.memory = memory.data();
    config.memory_size = memory.size();
    ets_recorder recorder;
    etscope::Tracer tracer(&recorder);
    for (size_t count : {3, 40, 2, 1100, 1100, 5}) {
        assert_int_equal(ets_recorder_init(&recorder, &config), ETS_OK);
        tracer.create_event_block("Execute");
        auto name_at = [&](size_t i) { return text + (2 * count - 1 - i) % count; };
        for (size_t i = 0; i < 2 * count; i++) {
            tracer.end_profiling(tracer.start_profiling(name_at(i)));
        }
        size_t size = 0;
        assert_int_equal(ets_etdump_write_buffer(&recorder, bytes.data(), bytes.size(), &size), ETS_OK);
        Dump dump(bytes.data(), size);
        assert_int_equal(dump.events.count, 2 * count);
        for (size_t i = 0; i < 2 * count; i++) {
            assert_string_equal(ets_trace_name(&dump, dump.events.items[i].name), name_at(i));
        }
    }
}

void a_static_buffer_of_any_size_keeps_the_first_events_for_ever(void ** /*state*/) {
    for (size_t size = 1; size < 40000; size += size < 2000 ? 7 : 1999) {
        std::vector<uint8_t> memory(size + 1);
        etscope::ETDumpGen tracer({memory.data() + 1, size});
        size_t kept = 0;
        for (int reuse = 0; reuse < 3; reuse++) {
            run_spans(tracer, 1000);
            ETDumpResult result = tracer.get_etdump_data();
            if (!result.buf) {
                assert_in_range(size, 1, 1535);
                assert_int_equal(tracer.status(), ETS_FULL);
                continue;
            }
            assert_true(result.buf > memory.data() &&
                        static_cast<uint8_t *>(result.buf) + result.size <= &memory.back() + 1);
            Dump dump(tracer);
            assert_true(dump.events.count >= (size > 1536 ? (size - 1536) / 100 : 0));
            assert_true(dump.events.count == 0 ||
                        ETS_LAST(dump.events).instruction + 1U == dump.events.count);
            /* A span that the scheduler made long takes more room. */
            assert_true(dump.events.count + 3 >= kept);
            kept = dump.events.count;
        }
    }
}

void the_next_run_starts_a_new_trace_and_keeps_the_sink(void ** /*state*/) {
    alignas(64) uint8_t memory[100] = {};
    auto sink = executorch::etdump::BufferDataSink::create(memory, sizeof memory);
    etscope::ETDumpGen tracer;
    tracer.set_data_sink(&*sink);
    Pair pair;
    for (int offset : {0, 64, -1}) {
        run_spans(tracer, 1);
        assert_true(tracer.log_evalue(pair.tensor).error() ==
                    (offset >= 0 ? Error::Ok : Error::OutOfResources));
        Dump dump(tracer), again(tracer);
        assert_true(dump.bytes == again.bytes);
        assert_int_equal(dump.blocks.count, 1);
        assert_int_equal(tracer.get_num_blocks(), 1);
        const ets_trace_value &value = *dump.values.items[0].value;
        assert_int_equal(value.kind == ETS_VALUE_TENSOR ? value.tensors->offset : -1, offset);
    }
    assert_memory_equal(memory + 64, pair.data, 8);
    tracer.reset();
    assert_null(tracer.get_data_sink());
    assert_null(tracer.get_etdump_data().buf);
}

struct HideSeven final : EventTracerFilterBase {
    Result<bool> filter(const char *name, DelegateDebugIntId id) override {
        return name && *name == '?' ? Result<bool>(Error::Internal) : Result<bool>(id == 7);
    }
};

void values_of_every_type_pass_through_a_filter(void ** /*state*/) {
    std::vector<uint8_t> memory(4096);
    etscope::ETDumpGen tracer;
    HideSeven filter;
    assert_true(tracer.set_debug_buffer({memory.data(), memory.size()}).ok());
    tracer.set_delegation_intermediate_output_filter(&filter);
    tracer.create_event_block("Execute");
    Pair pair;
    std::vector<Tensor> many(40, pair.tensor);
    assert_false(*tracer.log_intermediate_output_delegate(nullptr, 7, 1));
    assert_true(tracer.log_intermediate_output_delegate("?", -1, 1).error() == Error::Internal);
    assert_true(tracer.log_intermediate_output_delegate("both", 1, 1).error() == Error::InvalidArgument);
    assert_true(tracer.log_evalue(EValue()).error() == Error::NotSupported);
    assert_true(*tracer.log_intermediate_output_delegate(nullptr, 0, -5));
    assert_true(*tracer.log_intermediate_output_delegate("flag", -1, true));
    assert_true(*tracer.log_intermediate_output_delegate("real", -1, 0.25));
    assert_true(
        *tracer.log_intermediate_output_delegate("list", -1, ArrayRef<Tensor>(many.data(), many.size())));
    assert_true(*tracer.log_evalue(pair.tensor, LoggedEValueType::kProgramOutput));

    Dump dump(tracer);
    const ets_event *values = dump.values.items;
    assert_int_equal(dump.values.count, 5);
    assert_true(values[0].value->kind == ETS_VALUE_INT && values[0].value->integer == -5);
    assert_true(values[1].value->kind == ETS_VALUE_BOOL && values[1].value->integer == 1);
    assert_true(values[2].value->kind == ETS_VALUE_DOUBLE && values[2].value->real == 0.25);
    assert_int_equal(values[3].value->tensor_count, 40);
    assert_int_equal(values[3].value->tensors[39].shape.sizes[0], 2);
    assert_true(values[4].value->is_output);
    assert_memory_equal(&memory[values[4].value->tensors->offset], pair.data, 8);
}

void the_hooks_tell_a_full_sink_from_a_filter(void ** /*state*/) {
    uint8_t memory[8];
    etscope::ETDumpGen tracer;
    HideSeven filter;
    assert_true(tracer.set_debug_buffer({memory, sizeof memory}).ok());
    tracer.set_delegation_intermediate_output_filter(&filter);
    tracer.set_event_tracer_debug_level(EventTracerDebugLogLevel::kIntermediateOutputs);
    tracer.create_event_block("Execute");

    const float data[] = {1, 2};
    const int64_t size = 2;
    ets_tensor_view tensor = {6, 1, &size, nullptr, data};
    ets_value_view value = {sizeof value, ETS_RECORD_TENSOR};
    value.tensors = &tensor;
    value.tensor_count = 1;
    auto *hooked = reinterpret_cast<ets_tracer *>(static_cast<EventTracer *>(&tracer));
    assert_int_equal(ets_tracer_log_value(hooked, ets_delegate_number(0), &value), ETS_OK);
    assert_int_equal(ets_tracer_log_value(hooked, ets_delegate_number(7), &value), ETS_NOT_FOUND);
    assert_int_equal(ets_tracer_log_value(hooked, ets_delegate_number(1), &value), ETS_FULL);
}

/* With ExecuTorch's own allocator, as firmware has it. */
Error load_in_pools(const Program &program, size_t method_size, size_t temporary_size) {
    alignas(64) static uint8_t method_pool[1 << 20], temporary_pool[1 << 16], arena[1 << 20];
    MemoryAllocator method_allocator(method_size, method_pool), temporary(temporary_size, temporary_pool);
    Span<uint8_t> arenas[] = {{arena, sizeof arena}};
    HierarchicalAllocator planned({arenas, 1});
    MemoryManager memory(&method_allocator, &planned, &temporary);
    return program.load_method("forward", &memory).error();
}

void measured_pools_are_just_enough_for_executorchs_allocator(void ** /*state*/) {
    ets_module_config config = {sizeof config, ETS_SOURCE_DIR "/tests/data/runtime/transformer.pte"};
    ets_module *module = nullptr;
    size_t method_size = 0, temporary_size = 0;
    assert_int_equal(ets_module_open(&module, &config, nullptr), ETS_OK);
    assert_int_equal(ets_module_load(module, nullptr, nullptr), ETS_OK);
    ets_module_get_pool_use(module, &method_size, &temporary_size);
    ets_module_close(module, nullptr);

    auto loader = executorch::extension::FileDataLoader::from(config.path);
    auto program = Program::load(&*loader);
    assert_true(load_in_pools(*program, method_size, temporary_size) == Error::Ok);
    assert_true(load_in_pools(*program, method_size - 1, temporary_size) == Error::MemoryAllocationFailed);
    assert_true(load_in_pools(*program, method_size, temporary_size - 1) == Error::MemoryAllocationFailed);
}

/* Each run's position, then the sizes of its inputs. */
std::vector<std::vector<int64_t>> recorded_inputs(const ets_recorder *recorder) {
    std::string file;
    auto append = [](void *text, const void *data, size_t size) {
        static_cast<std::string *>(text)->append(static_cast<const char *>(data), size);
        return 0;
    };
    assert_int_equal(ets_recorder_save(recorder, append, &file), ETS_OK);
    const auto *header = reinterpret_cast<const ets_journal_header *>(file.data());
    const auto *chunk = reinterpret_cast<const ets_chunk *>(file.data() + header->chunks_offset);
    std::vector<std::vector<int64_t>> runs;
    ets_cursor cursor;
    ets_cursor_init(&cursor, chunk, ETS_FILL_BYTES(chunk->fill));
    for (ets_record record; ets_cursor_next(&cursor, &record);) {
        if (record.kind == ETS_KIND_INPUTS) {
            ets_input_cursor inputs;
            ets_input_cursor_init(&inputs, &record);
            runs.push_back({inputs.position});
            while (ets_input_cursor_next(&inputs)) {
                runs.back().insert(runs.back().end(), inputs.sizes, inputs.sizes + std::max(inputs.rank, 0));
            }
        }
    }
    return runs;
}

void inputs_come_from_a_method_or_from_its_arguments(void ** /*state*/) {
    alignas(64) static uint8_t method_pool[1 << 20], temporary_pool[1 << 16], arena[1 << 20];
    MemoryAllocator method_allocator(sizeof method_pool, method_pool), temporary(1 << 16, temporary_pool);
    Span<uint8_t> arenas[] = {{arena, sizeof arena}};
    HierarchicalAllocator planned({arenas, 1});
    MemoryManager memory(&method_allocator, &planned, &temporary);
    auto loader =
        executorch::extension::FileDataLoader::from(ETS_SOURCE_DIR "/tests/data/runtime/transformer.pte");
    auto program = Program::load(&*loader);
    etscope::ETDumpGen tracer;
    assert_int_equal(tracer.set_attribute("device", "test bench"), ETS_OK);
    auto method = program->load_method("forward", &memory, &tracer);
    tracer.record_inputs(*method, 64);
    Pair pair;
    EValue arguments[] = {EValue(int64_t{7}), pair.tensor};
    run_spans(tracer, 1);
    tracer.record_inputs({arguments, 2});

    auto sizes = method->method_meta().input_tensor_meta(0)->sizes();
    std::vector<std::vector<int64_t>> expected = {{64}, {ETS_NO_POSITION, 2}};
    expected[0].insert(expected[0].end(), sizes.begin(), sizes.end());
    assert_true(recorded_inputs(tracer.recorder()) == expected);
}

void the_table_of_codes_is_executorchs(void ** /*state*/) {
    for (uint32_t code = 0; code < 256; code++) {
        const ets_error_code *entry = ets_error_code_find(code);
        assert_string_equal(to_string(static_cast<Error>(code)) + strlen("Error::"),
                            entry ? entry->name : "Unknown");
    }
}

/* Last, since the platform layer cannot be put back. */
void a_clock_registered_after_construction_is_used(void ** /*state*/) {
    etscope::ETDumpGen tracer;
    static et_timestamp_t now = 1000;
    register_pal(PalImpl::create(
        nullptr, nullptr, [] { return now; }, [] { return et_tick_ratio_t{5, 2}; }, nullptr, nullptr, nullptr,
        __FILE__));
    assert_int_equal(etscope::executorch_clock().ticks_per_second, 400000000);
    tracer.create_event_block("Execute");
    EventTracerEntry entry = tracer.start_profiling("span");
    now = 1234;
    tracer.end_profiling(entry);
    Dump dump(tracer);
    assert_true(dump.events.items[0].start == 1000 && dump.events.items[0].end == 1234);
}

} // namespace

int main() {
    runtime_init();
    const CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_trace_is_null_and_says_why),
        cmocka_unit_test(a_dump_with_no_events_is_as_small_as_upstreams),
        cmocka_unit_test(every_kind_of_event_arrives),
        cmocka_unit_test(entries_are_filled_as_upstream_fills_them),
        cmocka_unit_test(names_go_by_content_and_not_by_address),
        cmocka_unit_test(literals_keep_their_names_when_they_crowd_and_when_the_recorder_restarts),
        cmocka_unit_test(a_static_buffer_of_any_size_keeps_the_first_events_for_ever),
        cmocka_unit_test(the_next_run_starts_a_new_trace_and_keeps_the_sink),
        cmocka_unit_test(values_of_every_type_pass_through_a_filter),
        cmocka_unit_test(the_hooks_tell_a_full_sink_from_a_filter),
        cmocka_unit_test(measured_pools_are_just_enough_for_executorchs_allocator),
        cmocka_unit_test(inputs_come_from_a_method_or_from_its_arguments),
        cmocka_unit_test(the_table_of_codes_is_executorchs),
        cmocka_unit_test(a_clock_registered_after_construction_is_used),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
