/* A tracer that owns its recorder, behind the interface of ExecuTorch's ETDumpGen. */
#include <etscope/executorch.hpp>

#include <cstdlib>
#include <new>

#ifdef ETSCOPE_HOST
#include <etscope/host.h>
#endif

#include "record/attached.h"
#include "record/growth.h"

namespace etscope {

using namespace ::executorch::runtime;
using ::executorch::etdump::ETDumpResult;

namespace {

constexpr char buffer_too_small[] = "Nothing is recorded: ETDumpGen needs a buffer of 2 KiB or more";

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

#ifndef ETSCOPE_HOST

/* The C library's heap, as upstream uses. Most boards' platform layers give null for every pal_allocate(). */
bool resize_on_heap(ets_storage *storage, size_t size) {
    void *memory = realloc(storage->memory, size);
    if (memory) {
        storage->memory = memory;
        storage->size = size;
    }
    return memory != nullptr;
}

ets_status start_on_heap(ets_recorder *recorder, ets_recorder_config &config, ets_storage *storage) {
    if (!resize_on_heap(storage, 2048)) {
        return ETS_OUT_OF_MEMORY;
    }
    config.memory = storage->memory;
    config.memory_size = storage->size;
    config.names_size = 512;
    config.max_depth = 16;
    ets_status status = ets_recorder_init(recorder, &config);
    if (status == ETS_OK) {
        ets_recorder_let_grow(recorder, storage);
    }
    return status;
}

#endif

} // namespace

/* A tracer is often a global, made before the platform layer is ready or has its final clock. So it begins
 * with a recorder that has no memory, which takes every call and records nothing. */
ETDumpGen::ETDumpGen(Span<uint8_t> buffer)
    : Tracer(&own_recorder_, ETS_SPAN_DELEGATED, nullptr), buffer_(buffer) {
    ets_recorder_config config{};
    config.size = sizeof config;
    ets_recorder_init(&own_recorder_, &config);
#ifndef ETSCOPE_HOST
    static_assert(sizeof(ets_storage) <= sizeof heap_storage_);
    new (heap_storage_) ets_storage{resize_on_heap, nullptr, 0, false};
#endif
}

ETDumpGen::~ETDumpGen() {
#ifdef ETSCOPE_HOST
    if (recorder_ != &own_recorder_) {
        ets_recorder_close(recorder_, nullptr);
    }
#else
    free(reinterpret_cast<ets_storage *>(heap_storage_)->memory);
#endif
}

ets_status ETDumpGen::start() {
    ets_recorder_config config{};
    config.size = sizeof config;
    config.clock = executorch_clock();
    config.clock.bits = clock_bits_;
    if (ticks_per_second_ != 0) {
        config.clock.ticks_per_second = ticks_per_second_;
    }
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
    return start_on_heap(&own_recorder_, config, reinterpret_cast<ets_storage *>(heap_storage_));
#endif
}

ets_recorder *ETDumpGen::recorder() {
    if (start_status_ == ETS_NEVER_ATTACHED) {
        start_status_ = start();
        if (start_status_ == ETS_FULL) {
            log_once(buffer_too_small);
        } else if (start_status_ == ETS_OUT_OF_MEMORY) {
            log_once("Nothing is recorded: the heap is full, so give ETDumpGen a buffer");
        }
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
    if (dump_status_ == ETS_OUT_OF_MEMORY) {
        log_once("The heap has no room for the ETDump");
    } else if (dump_status_ == ETS_FULL) {
        log_once(buffer_too_small);
    } else if (is_full()) {
        log_once("ETDumpGen was full, and lost the later events: see needed_buffer_size()");
    }
    /* With no memory for a copy, the trace is kept for another try. */
    dumped_ = dump_status_ != ETS_OUT_OF_MEMORY;
    return dump_status_ == ETS_OK ? result : ETDumpResult{};
}

ets_status ETDumpGen::status() const {
    return dump_status_;
}

bool ETDumpGen::is_full() const {
    return ets_recorder_is_full(recorder_);
}

size_t ETDumpGen::needed_buffer_size() const {
    return ets_etdump_memory_needed(recorder_);
}

void ETDumpGen::set_clock(uint64_t ticks_per_second, uint32_t bits) {
    ticks_per_second_ = ticks_per_second;
    clock_bits_ = bits;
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
#ifdef ETSCOPE_NO_VALUES
    (void)data, (void)size;
    return Error::NotSupported;
#else
    ets_sink sink = ets_sink_to_buffer(&state);
    uint64_t offset = 0;
    if (sink.store(sink.context, data, size, &offset) != 0) {
        return Error::OutOfResources;
    }
    return static_cast<size_t>(offset);
#endif
}

size_t ETDumpGen::BufferSink::get_used_bytes() const {
    return state.used;
}

} // namespace etscope
