/* The recorder as an ExecuTorch EventTracer. Link etscope::executorch. It needs neither exceptions nor RTTI.
 *
 * A tracer belongs to one thread at a time. Nothing here aborts: what does not fit is counted in the
 * journal, and ets_recorder_get_stats() gives the counts. In a library that was built with ETSCOPE_NO_VALUES,
 * to save flash, every call that logs a value gives Error::NotSupported. */
#ifndef ETSCOPE_EXECUTORCH_HPP
#define ETSCOPE_EXECUTORCH_HPP

#include <etscope/record_attributes.h>
#include <etscope/record_etdump.h>
#include <etscope/record_values.h>

#include <executorch/runtime/core/event_tracer.h>
#include <executorch/runtime/core/span.h>

#if __has_include(<executorch/devtools/etdump/etdump_flatcc.h>)
#include <executorch/devtools/etdump/etdump_flatcc.h>
#else
/* An installed source build has no devtools headers, and neither have the wheels before 1.5. These are the
 * two types of theirs that the interface of ETDumpGen names. */
namespace executorch::etdump {

struct ETDumpResult {
    void *buf;
    size_t size;
};

class DataSinkBase {
  public:
    virtual ~DataSinkBase() = default;
    /* Stores a tensor's bytes, and gives their offset in the debug buffer. */
    virtual ::executorch::runtime::Result<size_t> write(const void *data, size_t size) = 0;
    virtual size_t get_used_bytes() const = 0;
};

} // namespace executorch::etdump
#endif

/* A board is a target with no operating system that etscope knows. */
#if defined(__unix__) || defined(__APPLE__) || defined(_WIN32)
#define ETSCOPE_ON_BOARD 0
#else
#define ETSCOPE_ON_BOARD 1
#endif

namespace etscope {

/* pal_current_ticks(), at the rate that the platform layer states now. Call runtime_init() first.
 *
 * On a board, a ratio of {1, 1} means that the rate is unknown, and a Tracer finds out by itself whether the
 * counter has 32 bits or 64. To state either, set `ticks_per_second` or `bits` in the result. */
ETS_API ets_clock executorch_clock();

/* Records into a recorder of the caller's, which may have any policy, storage and clock. */
class ETS_API Tracer : public ::executorch::runtime::EventTracer {
    using AllocatorID = ::executorch::runtime::AllocatorID;
    using DataSinkBase = ::executorch::etdump::DataSinkBase;
    using DelegateId = ::executorch::runtime::DelegateDebugIntId;
    using Entry = ::executorch::runtime::EventTracerEntry;
    using Logged = ::executorch::runtime::Result<bool>;
    using Tensor = ::executorch::aten::Tensor;

  public:
    /* `recorder` must outlive the tracer, and not be initialised again. Delegates log times on ExecuTorch's
     * clock, so say if the recorder has another: their spans are then marked as not comparable with the rest.
     */
    explicit Tracer(ets_recorder *recorder, bool on_executorch_clock = true);
    Tracer(const Tracer &) = delete;
    Tracer &operator=(const Tracer &) = delete;

    /* Names the runs that follow, since ExecuTorch never tells a tracer. `name` is not copied. */
    void set_method_name(const char *name);

    /* Labels the recording, as ets_recorder_set_attribute() does: with "device" or "app_version", say. Call
     * runtime_init() first. */
    ets_status set_attribute(const char *key, const char *value);

    /* Records the sizes of the inputs of the run that has just been executed, and never their values. Give
     * the Method, or the inputs that it was given. `position` is how many tokens a language model had been
     * given before that run. */
    template <typename Method, typename = decltype(&Method::inputs_size)>
    void record_inputs(const Method &method, int64_t position = ETS_NO_POSITION) {
        /* get_input() is deprecated in favour of MethodMeta, which has only the upper bounds of the sizes. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
        auto at = [](const void *own, size_t i) { return &static_cast<const Method *>(own)->get_input(i); };
#pragma GCC diagnostic pop
        record_inputs({&method, at}, method.inputs_size(), position);
    }
    void record_inputs(::executorch::runtime::ArrayRef<::executorch::runtime::EValue> inputs,
                       int64_t position = ETS_NO_POSITION);

    /* Where tensors go, and which. They go into the journal until this or set_data_sink() is called. */
    void set_value_options(const ets_value_options &options);

    /* `sink` must outlive its use, and may be null. A tensor that it refuses is recorded as missing. */
    void set_data_sink(DataSinkBase *sink);
    DataSinkBase *get_data_sink();

    void create_event_block(const char *name) override;
    Entry start_profiling(const char *name, ::executorch::runtime::ChainID chain_id = -1,
                          ::executorch::runtime::DebugHandle debug_handle = 0) override;
    void end_profiling(Entry entry) override;
    Entry start_profiling_delegate(const char *name, DelegateId id) override;
    void end_profiling_delegate(Entry entry, const void *metadata = nullptr,
                                size_t metadata_size = 0) override;
    void log_profiling_delegate(const char *name, DelegateId id, et_timestamp_t start, et_timestamp_t end,
                                const void *metadata = nullptr, size_t metadata_size = 0) override;
    AllocatorID track_allocator(const char *name) override;
    void track_allocation(AllocatorID id, size_t size) override;

    /* These give true if the value was recorded whole, and false if a filter left it out or recording is off.
     * Error::OutOfResources means that it, or its data, was dropped and counted. */
    Logged log_evalue(const ::executorch::runtime::EValue &value,
                      ::executorch::runtime::LoggedEValueType type =
                          ::executorch::runtime::LoggedEValueType::kIntermediateOutput) override;
    Logged log_intermediate_output_delegate(const char *name, DelegateId id, const Tensor &output) override;
    Logged log_intermediate_output_delegate(const char *name, DelegateId id,
                                            ::executorch::runtime::ArrayRef<Tensor> output) override;
    Logged log_intermediate_output_delegate(const char *name, DelegateId id, const int &output) override;
    Logged log_intermediate_output_delegate(const char *name, DelegateId id, const bool &output) override;
    Logged log_intermediate_output_delegate(const char *name, DelegateId id, const double &output) override;
    void
    set_delegation_intermediate_output_filter(::executorch::runtime::EventTracerFilterBase *filter) override;

  private:
    friend class ETDumpGen; /* Which opens its recorder late. */

    /* What was last seen at one of the addresses that share this slot. */
    struct NameHint {
        const char *literal; /* The address, if its text cannot change; otherwise null. */
        ets_name name;
#if ETSCOPE_ON_BOARD
        void checked_in(uint32_t /*run*/) {
        }
        bool was_checked_in(uint32_t /*run*/) const {
            return literal != nullptr;
        }
#else
        uint32_t last_run; /* When a literal's text was last compared; otherwise 0. */

        void checked_in(uint32_t run) {
            last_run = literal ? run : 0;
        }
        [[nodiscard]] bool was_checked_in(uint32_t run) const {
            return last_run == run;
        }
#endif
    };

    struct InputList {
        const void *owner;
        const ::executorch::runtime::EValue *(*at)(const void *owner, size_t index);
    };

    using Prepare = void (*)(ets_recorder *recorder, ets_name block, ets_name method);

    Tracer(ets_recorder *recorder, uint32_t logged_span_flags, Prepare prepare_run);

    /* The recorder, which a tracer that owns one starts now if it has not yet. */
    virtual ets_recorder *started_recorder();

    void record_inputs(InputList inputs, size_t count, int64_t position);
    ets_name find_name(NameHint *hint, const char *text);
    void log_once(const char *message);
    Logged log_value(ets_value_view value, ::executorch::runtime::ArrayRef<Tensor> tensors = {});
    Logged log_delegated(const char *name, DelegateId id, ets_value_view value,
                         ::executorch::runtime::ArrayRef<Tensor> tensors = {});

    ets_recorder *recorder_;
    uint32_t logged_span_flags_;
    Prepare prepare_run_;
    const char *method_name_ = nullptr;
    ets_value_options value_options_{};
    DataSinkBase *data_sink_ = nullptr;
    ::executorch::runtime::EventTracerFilterBase *filter_ = nullptr;
    bool has_logged_ = false;
    uint32_t run_ = 1;            /* Odd, so never 0. */
    uint32_t probes_left_ = 1024; /* How many more times to ask the loader whether a name is a literal. */
    NameHint name_hints_[sizeof(void *) == 8 ? 256 : 64] = {};
};

/* Takes the place of executorch::etdump::ETDumpGen, with the same constructor, methods and ownership. */
class ETS_API ETDumpGen : public Tracer {
  public:
    /* With a buffer, of any size, it keeps the first events whose ETDump fits, and no heap is used. With
     * none, the journal grows with realloc(). The platform layer is not called until the first run. If the
     * recorder cannot start then, or a dump is not whole, ExecuTorch's log says so once. */
    // NOLINTNEXTLINE(misc-explicit-constructor): upstream's is implicit
    ETDumpGen(::executorch::runtime::Span<uint8_t> buffer = {nullptr, size_t{0}});
    ~ETDumpGen() override;

    void create_event_block(const char *name) override;

    /* Null if nothing was recorded; status() then says why. In heap mode the caller frees `buf`, with
     * free(). In static mode it lies in the buffer, until the next event. It may be called again. The next
     * run starts a new trace, and keeps the data sink. */
    ::executorch::etdump::ETDumpResult get_etdump_data();

    /* Of the last get_etdump_data(): ETS_OK, ETS_OUT_OF_MEMORY, or one of those in record_etdump.h. */
    ets_status status() const;

    /* Whether the buffer or the heap ran out, so that the trace has only the first events. The dump says so
     * too. needed_buffer_size() estimates the buffer that would have held all of the trace, in either mode.
     */
    bool is_full() const;
    size_t needed_buffer_size() const;

    /* States the rate of the platform layer's ticks and, unless `bits` is 0, the width of its counter, for a
     * platform layer that does not. Call it before the first run. */
    void set_clock(uint64_t ticks_per_second, uint32_t bits = 0);

    /* Makes `buffer` the data sink. Tensors that do not fit are recorded as missing. */
    ::executorch::runtime::Result<bool> set_debug_buffer(::executorch::runtime::Span<uint8_t> buffer);

    size_t get_num_blocks();
    bool is_static_etdump();

    /* These drop the trace, and forget the data sink. */
    void reset();
    void clear_builder();

    /* For the calls of record.h: to switch recording, read what was lost, or save the journal, which holds
     * more than an ETDump can. Never null. Call runtime_init() first. */
    ets_recorder *recorder();

  private:
    class BufferSink final : public ::executorch::etdump::DataSinkBase {
      public:
        ::executorch::runtime::Result<size_t> write(const void *data, size_t size) override;
        size_t get_used_bytes() const override;

        ets_buffer_sink state{};
    };

    ets_recorder *started_recorder() override;
    ets_status start();
    void drop_trace();

    ::executorch::runtime::Span<uint8_t> buffer_;
    ets_recorder own_recorder_;
    /* Without POSIX, this holds the state of the journal's growth on the heap. */
    [[maybe_unused]] alignas(void *) unsigned char heap_storage_[4 * sizeof(void *)] = {};
    uint64_t ticks_per_second_ = 0;
    uint32_t clock_bits_ = 0;
    BufferSink buffer_sink_;
    size_t block_count_ = 0;
    ets_status start_status_ = ETS_NEVER_ATTACHED;
    ets_status dump_status_ = ETS_OK;
    bool dumped_ = false;
};

} // namespace etscope

#endif
