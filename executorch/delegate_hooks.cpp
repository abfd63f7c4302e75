// The C hooks of <etscope/delegate.h>, passed on to an EventTracer.
#ifndef ETSCOPE_DELEGATE_HOOKS
#define ETSCOPE_DELEGATE_HOOKS // Callers choose; these functions exist either way.
#endif

#include <etscope/delegate.h>
#include <executorch/runtime/core/event_tracer.h>
#include <executorch/runtime/core/exec_aten/util/scalar_type_util.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <new>
#include <optional>

namespace {

using executorch::aten::ScalarType;
using executorch::aten::Tensor;
using executorch::aten::TensorImpl;
using executorch::runtime::EventTracer;
using executorch::runtime::EventTracerEntry;
using executorch::runtime::Result;

EventTracer *unwrap(ets_tracer *tracer) {
    return reinterpret_cast<EventTracer *>(tracer);
}

// A tracer takes a name or a number, and ExecuTorch's own aborts when given both or neither.
bool is_valid(ets_delegate_id id) {
    return id.name || id.number >= 0;
}

int32_t number_of(ets_delegate_id id) {
    return id.name ? executorch::runtime::kUnsetDelegateDebugIntId : id.number;
}

void log_reserved(ets_tracer *tracer, const char *prefix, const char *name, uint64_t value,
                  const void *metadata, size_t metadata_size) {
    std::array<char, sizeof ETS_DELEGATE_PREFIX_CYCLES + ETS_DELEGATE_MAX_NAME> text{};
    char *next = std::copy_n(prefix, std::strlen(prefix), text.data());
    std::copy_n(name, std::min<size_t>(std::strlen(name), ETS_DELEGATE_MAX_NAME), next);
    ets_tracer_log(tracer, ets_delegate_name(text.data()), 0, value, metadata, metadata_size);
}

// An ExecuTorch tensor over the caller's data.
class BorrowedTensor {
  public:
    // Null if ExecuTorch has no such tensor.
    TensorImpl *borrow(const ets_tensor_view &view) {
        auto type = static_cast<ScalarType>(view.scalar_type);
        if (view.rank > ETS_MAX_TENSOR_RANK || !view.data || (view.rank > 0 && !view.sizes) ||
            static_cast<int32_t>(type) != view.scalar_type || !executorch::runtime::isValid(type)) {
            return nullptr;
        }
        constexpr int64_t limit = std::numeric_limits<int32_t>::max();
        int64_t elements = 1;
        for (uint32_t i = view.rank; i-- > 0;) {
            int64_t size = view.sizes[i], stride = view.strides ? view.strides[i] : elements;
            if (size < 0 || size > limit || stride < 0 || stride > limit || elements * size > limit) {
                return nullptr;
            }
            sizes_[i] = static_cast<int32_t>(size);
            strides_[i] = static_cast<int32_t>(stride);
            order_[i] = static_cast<uint8_t>(i);
            elements *= std::max<int64_t>(size, 1);
        }
        std::sort(order_.begin(), order_.begin() + view.rank, [this](uint8_t a, uint8_t b) {
            return strides_[a] != strides_[b] ? strides_[a] > strides_[b] : a < b;
        });
        if (!is_dense(view.rank)) {
            return nullptr;
        }
        return &impl_.emplace(type, view.rank, sizes_.data(), const_cast<void *>(view.data), order_.data(),
                              strides_.data());
    }

  private:
    // A tracer copies as many bytes as the sizes imply, whatever the strides.
    [[nodiscard]] bool is_dense(uint32_t rank) const {
        int64_t span = 1;
        bool dense = true;
        for (uint32_t i = rank; i-- > 0;) {
            dense &= sizes_[order_[i]] == 1 || strides_[order_[i]] == span;
            span *= sizes_[order_[i]];
        }
        return dense || span == 0;
    }

    std::array<int32_t, ETS_MAX_TENSOR_RANK> sizes_{}, strides_{};
    std::array<uint8_t, ETS_MAX_TENSOR_RANK> order_{};
    std::optional<TensorImpl> impl_;
};

template <typename Value> ets_status log_output(ets_tracer *tracer, ets_delegate_id id, const Value &value) {
    Result<bool> logged = unwrap(tracer)->log_intermediate_output_delegate(id.name, number_of(id), value);
    if (!logged.ok()) {
        return ETS_FULL;
    }
    return logged.get() ? ETS_OK : ETS_NOT_FOUND;
}

ets_status log_tensor(ets_tracer *tracer, ets_delegate_id id, const ets_value_view &value) {
    BorrowedTensor borrowed;
    TensorImpl *impl = value.tensor_count == 1 && value.tensors ? borrowed.borrow(*value.tensors) : nullptr;
    return impl ? log_output(tracer, id, Tensor(impl)) : ETS_INVALID_ARGUMENT;
}

ets_status log_tensor_list(ets_tracer *tracer, ets_delegate_id id, const ets_value_view &value) {
    if (value.tensor_count > ETS_DELEGATE_MAX_TENSORS || (value.tensor_count > 0 && !value.tensors)) {
        return ETS_INVALID_ARGUMENT;
    }
    std::array<BorrowedTensor, ETS_DELEGATE_MAX_TENSORS> borrowed;
    alignas(Tensor) std::array<unsigned char, sizeof(Tensor) * ETS_DELEGATE_MAX_TENSORS> storage{};
    auto *tensors = reinterpret_cast<Tensor *>(storage.data()); // A Tensor has no default constructor.
    for (size_t i = 0; i < value.tensor_count; i++) {
        TensorImpl *impl = borrowed[i].borrow(value.tensors[i]);
        if (!impl) {
            return ETS_INVALID_ARGUMENT;
        }
        new (&tensors[i]) Tensor(impl);
    }
    return log_output(tracer, id, executorch::runtime::ArrayRef<Tensor>(tensors, value.tensor_count));
}

} // namespace

ets_delegate_span ets_tracer_begin(ets_tracer *tracer, ets_delegate_id id) {
    ets_delegate_span span{};
    if (tracer && is_valid(id)) {
        EventTracerEntry entry = unwrap(tracer)->start_profiling_delegate(id.name, number_of(id));
        std::memcpy(span.opaque, &entry, sizeof entry);
        *std::rbegin(span.opaque) = 1;
    }
    return span;
}

void ets_tracer_end(ets_tracer *tracer, const ets_delegate_span *span, const void *metadata,
                    size_t metadata_size) {
    // The last word says that the span began.
    static_assert(sizeof(EventTracerEntry) <= sizeof span->opaque - sizeof *span->opaque);
    if (tracer && span && *std::rbegin(span->opaque)) {
        EventTracerEntry entry{};
        std::memcpy(&entry, span->opaque, sizeof entry);
        unwrap(tracer)->end_profiling_delegate(entry, metadata, metadata ? metadata_size : 0);
    }
}

void ets_tracer_log(ets_tracer *tracer, ets_delegate_id id, uint64_t start, uint64_t end,
                    const void *metadata, size_t metadata_size) {
    if (tracer && is_valid(id)) {
        unwrap(tracer)->log_profiling_delegate(id.name, number_of(id), start, end, metadata,
                                               metadata ? metadata_size : 0);
    }
}

void ets_tracer_declare_clock(ets_tracer *tracer, const char *backend, uint64_t ticks_per_second,
                              uint32_t width) {
    if (!tracer || !backend || width < 1 || width > 64) {
        return;
    }
    std::array<uint8_t, ETS_DELEGATE_CLOCK_SIZE> metadata{};
    for (size_t i = 0; i < sizeof ticks_per_second; i++) {
        metadata[i] = static_cast<uint8_t>(ticks_per_second >> (8 * i));
    }
    metadata.back() = static_cast<uint8_t>(width);
    log_reserved(tracer, ETS_DELEGATE_PREFIX_CLOCK, backend, 0, metadata.data(), metadata.size());
}

void ets_tracer_count(ets_tracer *tracer, const char *name, uint64_t value, ets_counter_unit unit) {
    static constexpr std::array prefixes{ETS_DELEGATE_PREFIX_COUNT, ETS_DELEGATE_PREFIX_BYTES,
                                         ETS_DELEGATE_PREFIX_CYCLES, ETS_DELEGATE_PREFIX_NS};
    if (tracer && name && static_cast<size_t>(unit) < prefixes.size()) {
        log_reserved(tracer, prefixes[unit], name, value, nullptr, 0);
    }
}

bool ets_tracer_wants_values(ets_tracer *tracer) {
    return tracer && unwrap(tracer)->event_tracer_debug_level() >=
                         executorch::runtime::EventTracerDebugLogLevel::kIntermediateOutputs;
}

ets_status ets_tracer_log_value(ets_tracer *tracer, ets_delegate_id id, const ets_value_view *value) {
    if (!ets_tracer_wants_values(tracer)) {
        return ETS_NOT_FOUND;
    }
    if (!is_valid(id) || !value || value->size < offsetof(ets_value_view, tensor_count) + sizeof(size_t)) {
        return ETS_INVALID_ARGUMENT;
    }
    auto narrow = static_cast<int>(value->integer);
    switch (value->type) {
    case ETS_RECORD_INT:
        return narrow == value->integer ? log_output(tracer, id, narrow) : ETS_INVALID_ARGUMENT;
    case ETS_RECORD_BOOL:
        return log_output(tracer, id, value->integer != 0);
    case ETS_RECORD_FLOAT:
    case ETS_RECORD_DOUBLE:
        return log_output(tracer, id, value->real);
    case ETS_RECORD_TENSOR:
        return log_tensor(tracer, id, *value);
    case ETS_RECORD_TENSOR_LIST:
        return log_tensor_list(tracer, id, *value);
    default:
        return ETS_INVALID_ARGUMENT;
    }
}
