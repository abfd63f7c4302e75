/* Turns EventTracer's calls into the recorder's. */
#include <etscope/executorch.hpp>

#include <executorch/runtime/platform/platform.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <iterator>

#ifdef ETSCOPE_HOST
#include "host/constants.h"
#endif
#include "record/attached.h"
#include "record/name_hint.h"
#include "record/struct_size.h"

namespace etscope {

using namespace ::executorch::runtime;
using ::executorch::aten::Tensor;
using ::executorch::etdump::DataSinkBase;

namespace {

#ifdef ETSCOPE_NO_VALUES
constexpr bool logs_values = false;
#else
constexpr bool logs_values = true;
#endif

constexpr bool on_board = ETSCOPE_ON_BOARD;
constexpr size_t most_collisions = 3;

/* What pal_current_ticks() does, less a call into a shared library. The table is the live one, so a later
 * register_pal() is honoured too. */
uint64_t read_executorch_clock(void *table) {
    return static_cast<const PalImpl *>(table)->current_ticks();
}

[[gnu::noinline]] uint64_t read_wide_clock(void *recorder) {
    ets_recorder_use_64_bits(static_cast<ets_recorder *>(recorder), read_executorch_clock,
                             const_cast<PalImpl *>(get_pal_impl()));
    return pal_current_ticks();
}

/* Arm's, Espressif's and Arduino's platform layers have 32-bit counters, and Zephyr's has 64 bits. None says
 * so. The two kinds read alike until the first wraps or the second passes 2^32. */
template <et_timestamp_t (*read)()> uint64_t read_clock_of_unknown_width(void *recorder) {
    uint64_t ticks = read();
    return ticks <= UINT32_MAX ? ticks : read_wide_clock(recorder);
}

/* Most boards define et_pal_current_ticks() and register nothing. Calling it directly saves six instructions
 * a span. */
void watch_clock_width(ets_recorder *recorder) {
    ets_recorder_try_32_bits(recorder, read_executorch_clock,
                             get_pal_impl()->current_ticks == et_pal_current_ticks
                                 ? read_clock_of_unknown_width<et_pal_current_ticks>
                                 : read_clock_of_unknown_width<pal_current_ticks>);
}

/* Long division. The compiler's own takes 750 bytes of a Cortex-M4's flash. */
uint64_t divide(uint64_t dividend, uint64_t divisor) {
    uint64_t remainder = 0;
    for (int bit = 0; bit < 64; bit++) {
        remainder = remainder << 1 | dividend >> 63;
        dividend <<= 1;
        if (remainder >= divisor) {
            remainder -= divisor;
            dividend |= 1;
        }
    }
    return dividend;
}

/* Whether text at this address can never change. A board has no loader to ask, but its memories lie at least
 * 16 MiB apart. So the memory that holds this file's literals is taken to be flash, unless it also holds a
 * variable, the stack or the tracer. */
bool is_literal(const char *text, [[maybe_unused]] const Tracer *tracer) {
#ifdef ETSCOPE_HOST
    return ets_host_is_constant(text);
#else
    auto is_beside = [text](const void *other) {
        return (reinterpret_cast<uintptr_t>(text) ^ reinterpret_cast<uintptr_t>(other)) >> 24 == 0;
    };
    return on_board && is_beside("") && !is_beside(get_pal_impl()) && !is_beside(&text) && !is_beside(tracer);
#endif
}

int store_in_data_sink(void *sink, const void *data, size_t size, uint64_t *offset) {
    Result<size_t> written = static_cast<DataSinkBase *>(sink)->write(data, size);
    if (!written.ok()) {
        return 1;
    }
    *offset = *written;
    return 0;
}

/* The runtime copies an entry as soon as it has it, 16 bytes at a time. An x86 processor stalls on a load
 * that spans several fresh stores, and the next clock read waits for it. So store the same two halves. */
EventTracerEntry entry_of(ets_span span, ChainID chain, DebugHandle handle, DelegateDebugIdType type) {
#ifdef __x86_64__
    using Half = uint32_t __attribute__((vector_size(16)));
    const Half halves[] = {{span, 0, static_cast<uint32_t>(chain), handle},
                           {0, 0, static_cast<uint32_t>(type), 0}};
    EventTracerEntry entry;
    static_assert(sizeof entry == sizeof halves && offsetof(EventTracerEntry, chain_id) == 8 &&
                  offsetof(EventTracerEntry, debug_handle) == 12 &&
                  offsetof(EventTracerEntry, delegate_event_id_type) == 24);
    memcpy(&entry, halves, sizeof entry);
    return entry;
#else
    return {span, chain, handle, 0, type};
#endif
}

ets_value_view value_of(uint32_t type, int64_t integer = 0, double real = 0) {
    ets_value_view value{};
    value.size = sizeof value;
    value.type = type;
    value.delegate_id = kUnsetDelegateDebugIntId;
    value.integer = integer;
    value.real = real;
    return value;
}

/* The recorder's views of some tensors. Sizes are narrower in ExecuTorch, so they have to be copied. A short
 * list, or one tensor of any rank, fits on the stack. */
class TensorViews {
  public:
    explicit TensorViews(ArrayRef<Tensor> tensors) {
        size_t needed = tensors.size() * sizeof(ets_tensor_view);
        for (const auto &tensor : tensors) {
            needed += 2 * tensor.dim() * sizeof(int64_t);
        }
        void *memory = needed <= sizeof local_ ? local_ : (heap_ = malloc(needed));
        if (memory) {
            fill(tensors, static_cast<int64_t *>(memory), needed);
        }
    }
    ~TensorViews() {
        free(heap_);
    }
    TensorViews(const TensorViews &) = delete;
    TensorViews &operator=(const TensorViews &) = delete;

    ets_tensor_view *views = nullptr; /* Null if there was no memory. */

  private:
    void fill(ArrayRef<Tensor> tensors, int64_t *numbers, size_t size) {
        views =
            reinterpret_cast<ets_tensor_view *>(reinterpret_cast<char *>(numbers) + size) - tensors.size();
        ets_tensor_view *view = views;
        for (const auto &tensor : tensors) {
            int64_t *strides = std::copy(tensor.sizes().begin(), tensor.sizes().end(), numbers);
            *view++ = {static_cast<int32_t>(tensor.scalar_type()), static_cast<uint32_t>(tensor.dim()),
                       numbers, strides, tensor.const_data_ptr()};
            numbers = std::copy(tensor.strides().begin(), tensor.strides().end(), strides);
        }
    }

    alignas(int64_t) char local_[512];
    void *heap_ = nullptr;
};

int32_t sizes_of(const EValue &input, int64_t *sizes) {
    if (!input.isTensor() || input.toTensor().dim() > ETS_MAX_INPUT_RANK) {
        return ETS_NOT_A_TENSOR;
    }
    auto own_sizes = input.toTensor().sizes();
    std::copy(own_sizes.begin(), own_sizes.end(), sizes);
    return static_cast<int32_t>(own_sizes.size());
}

} // namespace

ets_clock executorch_clock() {
    et_tick_ratio_t ratio = pal_ticks_to_ns_multiplier();
    ets_clock clock{};
    clock.read = read_executorch_clock;
    clock.context = const_cast<PalImpl *>(get_pal_impl());
    clock.id = ETS_CLOCK_EXECUTORCH;
    bool is_unstated = on_board && ratio.numerator == 1 && ratio.denominator == 1;
    if (!is_unstated && ratio.numerator != 0 && ratio.denominator <= UINT64_MAX / 1000000000) {
        clock.ticks_per_second = divide(ratio.denominator * 1000000000, ratio.numerator);
    }
    return clock;
}

Tracer::Tracer(ets_recorder *recorder, bool on_executorch_clock)
    : Tracer(recorder, ETS_SPAN_DELEGATED | (on_executorch_clock ? 0 : ETS_SPAN_OTHER_CLOCK),
             ets_suit_small_journal) {
}

Tracer::Tracer(ets_recorder *recorder, uint32_t logged_span_flags, Prepare prepare_run)
    : recorder_(recorder), logged_span_flags_(logged_span_flags), prepare_run_(prepare_run) {
    value_options_.size = sizeof value_options_;
}

void Tracer::set_method_name(const char *name) {
    method_name_ = name;
}

ets_recorder *Tracer::started_recorder() {
    return recorder_;
}

ets_status Tracer::set_attribute(const char *key, const char *value) {
    return ets_recorder_set_attribute(started_recorder(), key, value);
}

void Tracer::record_inputs(InputList inputs, size_t count, int64_t position) {
    auto sizes_at = [](const void *context, size_t index, int64_t *sizes) {
        const auto *list = static_cast<const InputList *>(context);
        return sizes_of(*list->at(list->owner, index), sizes);
    };
    ets_run_set_inputs_from(recorder_, sizes_at, &inputs, count, position);
}

void Tracer::record_inputs(ArrayRef<EValue> inputs, int64_t position) {
    auto at = [](const void *values, size_t index) { return static_cast<const EValue *>(values) + index; };
    record_inputs({inputs.data(), at}, inputs.size(), position);
}

void Tracer::set_value_options(const ets_value_options &options) {
    ets_copy_struct(&value_options_, sizeof value_options_, &options);
    data_sink_ = nullptr;
}

void Tracer::set_data_sink(DataSinkBase *sink) {
    data_sink_ = sink;
    value_options_.sink = {sink ? store_in_data_sink : nullptr, sink};
}

DataSinkBase *Tracer::get_data_sink() {
    return data_sink_;
}

/* Straight to the platform layer, since ET_LOG would link a formatter and may be compiled out. */
void Tracer::log_once(const char *message) {
    if (!has_logged_) {
        has_logged_ = true;
        pal_emit_log_message(pal_current_ticks(), kError, "etscope", "", 0, message, strlen(message));
    }
}

void Tracer::create_event_block(const char *name) {
    if (on_board) {
        watch_clock_width(recorder_);
    }
    run_ += 2;
    ets_journal_age age = ets_attached_run_begin(recorder_, name, method_name_, prepare_run_);
    if (age == ETS_NO_JOURNAL) {
        log_once("Nothing is recorded: the tracer's recorder did not start");
    }
    if (on_board && age != ETS_LATER_RUN) {
        memset(name_hints_, 0, sizeof name_hints_);
    }
    if (bundled_input_index_ != kUnsetBundledInputIndex) {
        ets_run_set_bundled_input(recorder_, bundled_input_index_);
    }
}

/* Finds the name for `text` when its hint cannot be trusted as it is. Comparing a name's text is a quarter of
 * a span's cost, so a literal is known by its address alone. A host still compares the text once in each run,
 * in case the literal's library was unloaded. */
[[gnu::noinline]] ets_name Tracer::find_name(NameHint *hint, const char *text) {
    /* A literal whose slot another has taken uses the next that is free. */
    for (size_t tries = 0; tries < most_collisions && hint->literal && hint->literal != text; tries++) {
        hint = hint + 1 == std::end(name_hints_) ? name_hints_ : hint + 1;
    }
    if (hint->literal == text && hint->was_checked_in(run_)) {
        return hint->name;
    }
    ets_name found = ets_name_intern_hinted(recorder_, text, hint->name);
    if (found != hint->name) {
        bool may_probe = found != ETS_NO_NAME && (on_board || probes_left_ > 0);
        probes_left_ -= may_probe && !on_board;
        hint->literal = may_probe && is_literal(text, this) ? text : nullptr;
        hint->name = found;
    }
    hint->checked_in(hint->literal == text ? run_ : 0);
    return found;
}

EventTracerEntry Tracer::start_profiling(const char *name, ChainID chain_id, DebugHandle debug_handle) {
    if (chain_id == kUnsetChainId) {
        chain_id = chain_id_;
        debug_handle = debug_handle_;
    }
    /* The runtime's names are literals, so an address is a good guess at which one this is. */
    constexpr auto slots = static_cast<uint32_t>(sizeof name_hints_ / sizeof *name_hints_);
    uint32_t mixed = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(name)) * 0x9e3779b1U;
    NameHint *hint = &name_hints_[mixed / (UINT32_MAX / slots + 1)];
    bool is_known = hint->literal == name && hint->was_checked_in(run_);
    ets_span span = ets_span_begin(recorder_, is_known ? hint->name : find_name(hint, name), chain_id,
                                   static_cast<int32_t>(debug_handle));
    return entry_of(span, chain_id, debug_handle, DelegateDebugIdType::kNone);
}

void Tracer::end_profiling(Entry entry) {
    ets_span_end(recorder_, static_cast<ets_span>(entry.event_id));
}

EventTracerEntry Tracer::start_profiling_delegate(const char *name, DelegateId id) {
    ets_span span = ets_delegate_begin(recorder_, name, id, chain_id_, static_cast<int32_t>(debug_handle_));
    return entry_of(span, chain_id_, debug_handle_,
                    name ? DelegateDebugIdType::kStr : DelegateDebugIdType::kInt);
}

void Tracer::end_profiling_delegate(Entry entry, const void *metadata, size_t metadata_size) {
    ets_delegate_end(recorder_, static_cast<ets_span>(entry.event_id), metadata, metadata_size);
}

void Tracer::log_profiling_delegate(const char *name, DelegateId id, et_timestamp_t start, et_timestamp_t end,
                                    const void *metadata, size_t metadata_size) {
    ets_timed_span span = {
        sizeof span, logged_span_flags_, name, id, chain_id_, static_cast<int32_t>(debug_handle_), start, end,
        metadata,    metadata_size};
    ets_span_log(recorder_, &span);
}

AllocatorID Tracer::track_allocator(const char *name) {
    return static_cast<AllocatorID>(ets_record_allocator(recorder_, ets_name_intern(recorder_, name)));
}

void Tracer::track_allocation(AllocatorID id, size_t size) {
    ets_record_allocation(recorder_, static_cast<int32_t>(id), size);
}

Result<bool> Tracer::log_value(ets_value_view value, ArrayRef<Tensor> tensors) {
    TensorViews list(tensors);
    if (!list.views) {
        return Error::MemoryAllocationFailed;
    }
    value.chain = chain_id_;
    value.instruction = static_cast<int32_t>(debug_handle_);
    value.tensors = list.views;
    value.tensor_count = tensors.size();
    switch (ets_record_value(recorder_, &value_options_, &value)) {
    case ETS_OK:
        return true;
    case ETS_NOT_FOUND:
        return false;
    case ETS_FULL:
        return Error::OutOfResources;
    default:
        return Error::InvalidArgument;
    }
}

Result<bool> Tracer::log_evalue(const EValue &value, LoggedEValueType type) {
    if (!logs_values) {
        return Error::NotSupported;
    }
    ets_value_view view{};
    ArrayRef<Tensor> tensors;
    if (value.isTensor()) {
        view = value_of(ETS_RECORD_TENSOR);
        tensors = {&value.toTensor(), 1};
    } else if (value.isTensorList()) {
        view = value_of(ETS_RECORD_TENSOR_LIST);
        tensors = value.toTensorList();
    } else if (value.isInt()) {
        view = value_of(ETS_RECORD_INT, value.toInt());
    } else if (value.isBool()) {
        view = value_of(ETS_RECORD_BOOL, value.toBool());
    } else if (value.isDouble()) {
        view = value_of(ETS_RECORD_DOUBLE, 0, value.toDouble());
    } else {
        return Error::NotSupported;
    }
    view.flags = type == LoggedEValueType::kProgramOutput ? ETS_RECORD_OUTPUT : 0;
    return log_value(view, tensors);
}

Result<bool> Tracer::log_delegated(const char *name, DelegateId id, ets_value_view value,
                                   ArrayRef<Tensor> tensors) {
    if (!logs_values) {
        return Error::NotSupported;
    }
    if ((name == nullptr) == (id == kUnsetDelegateDebugIntId)) {
        return Error::InvalidArgument;
    }
    if (filter_) {
        Result<bool> left_out = filter_->filter(name, id);
        if (!left_out.ok()) {
            return left_out.error();
        }
        if (*left_out) {
            return false;
        }
    }
    value.flags = ETS_RECORD_DELEGATED;
    value.delegate_name = name;
    value.delegate_id = id;
    return log_value(value, tensors);
}

Result<bool> Tracer::log_intermediate_output_delegate(const char *name, DelegateId id, const Tensor &output) {
    return log_delegated(name, id, value_of(ETS_RECORD_TENSOR), {&output, 1});
}

Result<bool> Tracer::log_intermediate_output_delegate(const char *name, DelegateId id,
                                                      ArrayRef<Tensor> output) {
    return log_delegated(name, id, value_of(ETS_RECORD_TENSOR_LIST), output);
}

Result<bool> Tracer::log_intermediate_output_delegate(const char *name, DelegateId id, const int &output) {
    return log_delegated(name, id, value_of(ETS_RECORD_INT, output));
}

Result<bool> Tracer::log_intermediate_output_delegate(const char *name, DelegateId id, const bool &output) {
    return log_delegated(name, id, value_of(ETS_RECORD_BOOL, output));
}

Result<bool> Tracer::log_intermediate_output_delegate(const char *name, DelegateId id, const double &output) {
    return log_delegated(name, id, value_of(ETS_RECORD_DOUBLE, 0, output));
}

void Tracer::set_delegation_intermediate_output_filter(EventTracerFilterBase *filter) {
    filter_ = filter;
}

} // namespace etscope
