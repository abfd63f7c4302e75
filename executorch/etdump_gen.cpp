/* A tracer that owns its recorder, behind the interface of ExecuTorch's ETDumpGen. */
#include <etscope/executorch.hpp>

#include <cstdlib>

#ifdef ETSCOPE_HOST
#include <etscope/host.h>
#elif !defined(ETSCOPE_FIXED_HEAP_SIZE)
#define ETSCOPE_FIXED_HEAP_SIZE 32768
#endif

namespace etscope {

using namespace ::executorch::runtime;
using ::executorch::etdump::ETDumpResult;

namespace {

ets_status dump_to_heap(const ets_recorder *recorder, ETDumpResult *result) {
    ets_status status = ets_etdump_size(recorder, &result->size);
    if (status != ETS_OK) {
        return status;
    }
    result->buf = malloc(result->size);
    if (!result->buf) {
        return ETS_OUT_OF_MEMORY;
    }
    status = ets_etdump_write_buffer(recorder, result->buf, result->size, &result->size);
    if (status != ETS_OK) {
        free(result->buf);
    }
    return status;
}

} // namespace

/* A tracer is often a global, made before the platform layer is ready or has its final clock. So it begins
 * with a recorder that has no memory, which takes every call and records nothing. */
ETDumpGen::ETDumpGen(Span<uint8_t> buffer) : Tracer(&own_recorder_), buffer_(buffer) {
    ets_recorder_config config{};
    config.size = sizeof config;
    ets_recorder_init(&own_recorder_, &config);
}

ETDumpGen::~ETDumpGen() {
#ifdef ETSCOPE_HOST
    if (recorder_ != &own_recorder_) {
        ets_recorder_close(recorder_, nullptr);
    }
#endif
    if (heap_block_) {
        pal_free(heap_block_);
    }
}

ets_status ETDumpGen::start() {
    ets_recorder_config config{};
    config.size = sizeof config;
    config.clock = executorch_clock();
    if (is_static_etdump()) {
        config.memory = buffer_.data();
        config.memory_size = buffer_.size();
        return ets_recorder_init_for_etdump(&own_recorder_, &config);
    }
#ifdef ETSCOPE_HOST
    ets_recorder *opened = nullptr;
    ets_status status = ets_recorder_open(&opened, &config, nullptr, nullptr);
    recorder_ = opened ? opened : recorder_;
    return status;
#else
    config.memory = heap_block_ = pal_allocate(ETSCOPE_FIXED_HEAP_SIZE);
    config.memory_size = ETSCOPE_FIXED_HEAP_SIZE;
    return heap_block_ ? ets_recorder_init(&own_recorder_, &config) : ETS_OUT_OF_MEMORY;
#endif
}

ets_recorder *ETDumpGen::recorder() {
    if (start_status_ == ETS_NEVER_ATTACHED) {
        start_status_ = start();
    }
    return recorder_;
}

void ETDumpGen::create_event_block(const char *name) {
    if (dumped_) {
        drop_trace();
    }
    block_count_ += ets_recorder_is_enabled(recorder());
    Tracer::create_event_block(name);
}

ets_recorder *ETDumpGen::started_recorder() {
    return recorder();
}

ETDumpResult ETDumpGen::get_etdump_data() {
    ETDumpResult result{};
    dump_status_ = start_status_;
    if (dump_status_ == ETS_OK) {
        dump_status_ = is_static_etdump() ? ets_etdump_write_in_place(recorder_, &result.buf, &result.size)
                                          : dump_to_heap(recorder_, &result);
    }
    /* With no memory for a copy, the trace is kept for another try. */
    dumped_ = dump_status_ != ETS_OUT_OF_MEMORY;
    return dump_status_ == ETS_OK ? result : ETDumpResult{};
}

ets_status ETDumpGen::status() const {
    return dump_status_;
}

Result<bool> ETDumpGen::set_debug_buffer(Span<uint8_t> buffer) {
    buffer_sink_.state = {buffer.data(), buffer.size(), 0};
    set_data_sink(&buffer_sink_);
    return true;
}

size_t ETDumpGen::get_num_blocks() { // NOLINT(readability-make-member-function-const): upstream's signature
    return block_count_;
}

bool ETDumpGen::is_static_etdump() {
    return buffer_.data() != nullptr;
}

void ETDumpGen::drop_trace() {
    if (start_status_ == ETS_OK) {
        ets_recorder_reset(recorder_);
    }
    block_count_ = 0;
    dumped_ = false;
}

void ETDumpGen::reset() {
    drop_trace();
    set_data_sink(nullptr);
}

void ETDumpGen::clear_builder() {
    reset();
}

Result<size_t> ETDumpGen::BufferSink::write(const void *data, size_t size) {
    ets_sink sink = ets_sink_to_buffer(&state);
    uint64_t offset = 0;
    if (sink.store(sink.context, data, size, &offset) != 0) {
        return Error::OutOfResources;
    }
    return static_cast<size_t>(offset);
}

size_t ETDumpGen::BufferSink::get_used_bytes() const {
    return state.used;
}

} // namespace etscope
