/* The engine is built on Program and Method, not on Module, which hides the order of methods, has no room for
 * several sets of weights beside a program in memory, and leaves unplanned outputs without memory. */
#include "engine.h"

#include <executorch/runtime/core/exec_aten/util/tensor_dimension_limit.h>
#include <executorch/runtime/executor/program.h>
#include <executorch/runtime/kernel/operator_registry.h>

#if __has_include(<executorch/runtime/backend/interface.h>)
#include <executorch/runtime/backend/interface.h>
#else
/* ExecuTorch 1.0 does not install that header. */
namespace executorch::runtime {
class BackendInterface;
BackendInterface *get_backend_class(const char *name);
} // namespace executorch::runtime
#endif

#include <algorithm>
#include <list>
#include <optional>
#include <utility>
#include <vector>

#include "memory_loader.hpp"
#include "method_facts.hpp"
#include "watching_tracer.hpp"
#include "weight_files.hpp"

using namespace ::executorch::runtime;
using ::executorch::aten::ScalarType;

#define RETURN_IF_FAILED(result)              \
    do {                                      \
        if (!(result).ok()) {                 \
            return code_of((result).error()); \
        }                                     \
    } while (0)

namespace {

uint32_t code_of(Error error) {
    return static_cast<uint32_t>(error);
}

class ModuleTracer final : public etscope::WatchingTracer {
  public:
    explicit ModuleTracer(const ets_engine_config &config)
        : WatchingTracer(config.recorder, config.on_executorch_clock, config.memory_watch), config_(config) {
    }

    void create_event_block(const char * /*name*/) override {
        config_.begin_run(config_.context);
    }

  private:
    const ets_engine_config &config_;
};

/* ExecuTorch reads each delegate's payload just before it initialises that delegate, and gives no other sign
 * of which one it has reached. */
class ProgramLoader final : public etscope::MemoryLoader {
  public:
    ProgramLoader(const ets_engine_config &config, const void *data, size_t size)
        : MemoryLoader(data, size), config_(config) {
    }

    Result<FreeableBuffer> load(size_t offset, size_t size, const SegmentInfo &segment) const override {
        if (segment.segment_type == SegmentInfo::Type::Backend) {
            config_.begin_delegate(config_.context, offset);
        }
        return MemoryLoader::load(offset, size, segment);
    }

  private:
    const ets_engine_config &config_;
};

class PoolAllocator final : public MemoryAllocator {
  public:
    PoolAllocator(ets_pool *pool, EventTracer &tracer)
        : MemoryAllocator(0, nullptr), pool_(pool), tracer_(tracer) {
    }

    void *allocate(size_t size, size_t alignment) override {
        /* To look up a kernel, ExecuTorch asks for this pool's size() and then allocates a TensorMeta for
         * each argument. It uses this pool only if that size would also hold the longest dimension order for
         * each, so a fixed pool needs that much room, though it is never taken. */
        if (std::exchange(size_was_asked_, false) && size % sizeof(TensorMeta) == 0) {
            ets_pool_note_need(pool_, size + size / sizeof(TensorMeta) * kTensorDimensionLimit);
        }
        return ets_pool_allocate(pool_, size, alignment);
    }

    /* Never 0: loading would then take from the method pool what firmware takes from the temporary one. */
    uint32_t size() const override {
        size_was_asked_ = true;
        return pool_->memory ? static_cast<uint32_t>(std::min<size_t>(pool_->capacity, UINT32_MAX))
                             : UINT32_MAX;
    }

    /* These two override functions that ExecuTorch has only from 1.4 on. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Winconsistent-missing-override"
#endif
    size_t used_size() const { // NOLINT(modernize-use-override)
        return pool_->used;
    }

    size_t free_size() const { // NOLINT(modernize-use-override)
        return size() - std::min<size_t>(size(), pool_->used);
    }

    /* The temporary pool is reset after every instruction, failed or not, while the tracer still knows
     * which it was. Unlike spans and log lines, that happens at any profiling level and log level. */
    void reset() override {
        last_chain = tracer_.current_chain_id();
        last_instruction = tracer_.current_debug_handle();
        size_was_asked_ = false;
        ets_pool_reset(pool_);
    }

    ChainID last_chain = kUnsetChainId;
    DebugHandle last_instruction = kUnsetDebugHandle;

  private:
    ets_pool *pool_;
    EventTracer &tracer_;
    mutable bool size_was_asked_ = false;
};

uint32_t type_of(Tag tag) {
    switch (tag) {
    case Tag::Tensor:
        return ETS_MODULE_TENSOR;
    case Tag::Int:
        return ETS_MODULE_INT;
    case Tag::Bool:
        return ETS_MODULE_BOOL;
    case Tag::Double:
        return ETS_MODULE_DOUBLE;
    default:
        return ETS_MODULE_OTHER;
    }
}

void read_scalar(const EValue &source, ets_module_value *value) {
    value->integer = source.isInt() ? source.toInt() : source.isBool() && source.toBool();
    value->real = source.isDouble() ? source.toDouble() : 0;
}

} // namespace

/* Each optional below is filled by a call that engine.h puts before those that use it. */
// NOLINTBEGIN(bugprone-unchecked-optional-access)

struct ets_engine_method {
    std::vector<Span<uint8_t>> arenas;
    std::optional<HierarchicalAllocator> planned_memory;
    std::optional<MemoryManager> memory;
    std::optional<Method> method;
};

/* Later members use earlier ones. */
struct ets_engine {
    explicit ets_engine(const ets_engine_config &given) : config(given) {
    }

    ets_engine_config config;
    ModuleTracer tracer{config};
    PoolAllocator method_allocator{config.method_pool, tracer};
    PoolAllocator temporary_allocator{config.temporary_pool, tracer};
    std::optional<ProgramLoader> program_loader;
    etscope::WeightFiles weights;
    std::optional<Program> program;
    std::list<ets_engine_method> methods;
};

ets_engine *ets_engine_open(const ets_engine_config *config) {
    return new (std::nothrow) ets_engine(*config);
}

void ets_engine_close(ets_engine *engine) {
    delete engine;
}

uint32_t ets_engine_load_program(ets_engine *engine, const void *data, size_t size) {
    auto program = Program::load(&engine->program_loader.emplace(engine->config, data, size),
                                 Program::Verification::InternalConsistency);
    RETURN_IF_FAILED(program);
    engine->program.emplace(std::move(*program));
    return 0;
}

uint32_t ets_engine_add_weights(ets_engine *engine, const void *data, size_t size) {
    return code_of(engine->weights.add(data, size));
}

bool ets_engine_reads_weight_files() {
    return etscope::WeightFiles::kAvailable;
}

void ets_engine_set_method_only(ets_engine *engine, bool method_only) {
    engine->tracer.set_event_tracer_profiling_level(method_only
                                                        ? EventTracerProfilingLevel::kProfileMethodOnly
                                                        : EventTracerProfilingLevel::kProfileAllEvents);
}

void ets_engine_set_value_logging(ets_engine *engine, uint32_t level, const ets_value_options *options) {
    static_assert(static_cast<int>(EventTracerDebugLogLevel::kProgramOutputs) == ETS_LOG_OUTPUTS);
    static_assert(static_cast<int>(EventTracerDebugLogLevel::kIntermediateOutputs) == ETS_LOG_ALL_VALUES);
    engine->tracer.set_event_tracer_debug_level(static_cast<EventTracerDebugLogLevel>(level));
    engine->tracer.set_value_options(*options);
}

size_t ets_engine_method_count(const ets_engine *engine) {
    return engine->program->num_methods();
}

uint32_t ets_engine_describe_method(const ets_engine *engine, size_t index, ets_module_method *method) {
    auto name = engine->program->get_method_name(index);
    RETURN_IF_FAILED(name);
    auto meta = engine->program->method_meta(*name);
    RETURN_IF_FAILED(meta);
    *method = {sizeof *method, *name, nullptr, meta->num_inputs(), meta->num_outputs()};
    return 0;
}

uint32_t ets_engine_describe_input(const ets_engine *engine, const char *method, size_t index,
                                   ets_module_value *value, ets_layout *layout) {
    auto meta = engine->program->method_meta(method);
    RETURN_IF_FAILED(meta);
    auto tag = meta->input_tag(index);
    RETURN_IF_FAILED(tag);
    value->type = type_of(*tag);
    if (value->type != ETS_MODULE_TENSOR) {
        return 0;
    }
    auto tensor = etscope::input_tensor(*meta, index);
    size_t rank = tensor ? tensor->sizes().size() : 0;
    if (!tensor || tensor->dim_order().size() != rank) {
        return ETS_CODE_INVALID_PROGRAM;
    }
    std::copy_n(tensor->sizes().begin(), rank, layout->sizes);
    std::copy_n(tensor->dim_order().begin(), rank, layout->order);
    layout->planned = tensor->is_memory_planned();
    value->tensor = {static_cast<int32_t>(tensor->scalar_type()), static_cast<uint32_t>(rank), layout->sizes,
                     layout->strides, nullptr};
    value->data_size = tensor->nbytes();
    return 0;
}

const char *ets_engine_backend_at(const ets_engine *engine, const char *method, size_t index) {
    auto meta = engine->program->method_meta(method);
    if (!meta.ok() || index >= meta->num_backends()) {
        return nullptr;
    }
    auto name = meta->get_backend_name(index);
    return name.ok() ? *name : nullptr;
}

bool ets_engine_has_backend(const char *name) {
    return get_backend_class(name) != nullptr;
}

bool ets_engine_is_constant_method(const ets_engine *engine, const char *method) {
    auto meta = engine->program->method_meta(method);
    return meta.ok() && etscope::is_constant_method(*meta);
}

bool ets_engine_takes_position(const ets_engine *engine, const char *method) {
    auto meta = engine->program->method_meta(method);
    return meta.ok() && etscope::takes_position(*engine->program, *meta);
}

uint64_t ets_engine_planned_size(const ets_engine *engine, const char *method) {
    auto meta = engine->program->method_meta(method);
    uint64_t total = 0;
    for (size_t i = 0; meta.ok() && i < meta->num_memory_planned_buffers(); i++) {
        auto size = meta->memory_planned_buffer_size(i);
        total += size.ok() ? *size : 0;
    }
    return total;
}

namespace {

uint8_t *allocate_tensors(ets_pool *heap, uint64_t size) {
    return size > SIZE_MAX - ETS_OVERREAD
               ? nullptr
               : static_cast<uint8_t *>(ets_pool_allocate_array(heap, size + ETS_OVERREAD, 1));
}

uint32_t plan_memory(ets_engine *engine, const MethodMeta &meta, ets_engine_method *loaded) {
    for (size_t i = 0; i < meta.num_memory_planned_buffers(); i++) {
        auto size = meta.memory_planned_buffer_size(i);
        RETURN_IF_FAILED(size);
        uint8_t *arena = allocate_tensors(engine->config.heap, *size);
        if (!arena) {
            return ETS_CODE_NO_MEMORY;
        }
        loaded->arenas.emplace_back(arena, static_cast<size_t>(*size));
    }
    auto &planned =
        loaded->planned_memory.emplace(Span<Span<uint8_t>>(loaded->arenas.data(), loaded->arenas.size()));
    loaded->memory.emplace(&engine->method_allocator, &planned, &engine->temporary_allocator);
    return 0;
}

uint32_t place_unplanned_outputs(ets_engine *engine, const MethodMeta &meta, Method &method) {
    for (size_t i = 0; i < method.outputs_size(); i++) {
        if (!method.get_output(i).isTensor() || method.get_output(i).toTensor().const_data_ptr()) {
            continue;
        }
        auto tensor = etscope::output_tensor(meta, i);
        if (!tensor) {
            return ETS_CODE_INVALID_PROGRAM;
        }
        if (tensor->is_memory_planned()) {
            continue;
        }
        uint8_t *memory = allocate_tensors(engine->config.heap, tensor->nbytes());
        Error error =
            memory ? method.set_output_data_ptr(memory, tensor->nbytes(), i) : Error::MemoryAllocationFailed;
        if (error != Error::Ok) {
            return code_of(error);
        }
    }
    return 0;
}

uint32_t load_method(ets_engine *engine, const char *name, ets_engine_method *loaded) {
    auto meta = engine->program->method_meta(name);
    RETURN_IF_FAILED(meta);
    if (uint32_t code = plan_memory(engine, *meta, loaded)) {
        return code;
    }
    auto result =
        engine->program->load_method(name, &*loaded->memory, &engine->tracer, engine->weights.merged());
    RETURN_IF_FAILED(result);
    return place_unplanned_outputs(engine, *meta, loaded->method.emplace(std::move(*result)));
}

} // namespace

uint32_t ets_engine_load_method(ets_engine *engine, const char *name, ets_engine_method **method) {
    uint32_t code = load_method(engine, name, &engine->methods.emplace_back());
    if (code) {
        engine->methods.pop_back();
    } else {
        *method = &engine->methods.back();
    }
    return code;
}

void ets_engine_get_exported_input(const ets_engine_method *method, size_t index, ets_module_value *value) {
    read_scalar(etscope::input_of(*method->method, index), value);
}

bool ets_engine_is_dynamic_input(const ets_engine_method *method, size_t index) {
    return etscope::input_of(*method->method, index).toTensor().shape_dynamism() !=
           TensorShapeDynamism::STATIC;
}

uint32_t ets_engine_set_input(ets_engine_method *method, size_t index, const ets_module_value *value,
                              const uint8_t *order) {
    Method &target = *method->method;
    switch (value->type) {
    case ETS_MODULE_INT:
        return code_of(target.set_input(EValue(value->integer), index));
    case ETS_MODULE_BOOL:
        return code_of(target.set_input(EValue(value->integer != 0), index));
    case ETS_MODULE_DOUBLE:
        return code_of(target.set_input(EValue(value->real), index));
    case ETS_MODULE_TENSOR:
        break;
    default:
        return code_of(target.set_input(EValue(etscope::input_of(target, index)), index));
    }
    const ets_tensor_view &view = value->tensor;
    ::executorch::aten::SizesType sizes[ETS_MAX_TENSOR_RANK];
    ::executorch::aten::StridesType strides[ETS_MAX_TENSOR_RANK];
    std::copy_n(view.sizes, view.rank, sizes);
    std::copy_n(view.strides, view.rank, strides);
    ::executorch::aten::TensorImpl tensor(static_cast<ScalarType>(view.scalar_type), view.rank, sizes,
                                          const_cast<void *>(view.data), const_cast<uint8_t *>(order),
                                          strides);
    return code_of(target.set_input(EValue(::executorch::aten::Tensor(&tensor)), index));
}

uint32_t ets_engine_execute(ets_engine *engine, ets_engine_method *method, int32_t *chain,
                            int32_t *instruction) {
    PoolAllocator &allocator = engine->temporary_allocator;
    allocator.last_chain = kUnsetChainId;
    Error error = method->method->execute();
    if (error != Error::Ok && allocator.last_chain != kUnsetChainId) {
        *chain = allocator.last_chain;
        *instruction = static_cast<int32_t>(allocator.last_instruction);
    }
    return code_of(error);
}

void ets_engine_get_output(const ets_engine_method *method, size_t index, ets_module_value *value,
                           ets_layout *layout) {
    const EValue &output = method->method->get_output(index);
    *value = {type_of(output.tag)};
    read_scalar(output, value);
    if (!output.isTensor()) {
        return;
    }
    const auto &tensor = output.toTensor();
    if (tensor.dim() > ETS_MAX_TENSOR_RANK) {
        value->type = ETS_MODULE_OTHER;
        return;
    }
    std::copy_n(tensor.sizes().begin(), tensor.dim(), layout->sizes);
    std::copy_n(tensor.strides().begin(), tensor.dim(), layout->strides);
    value->tensor = {static_cast<int32_t>(tensor.scalar_type()), static_cast<uint32_t>(tensor.dim()),
                     layout->sizes, layout->strides, tensor.const_data_ptr()};
    value->data_size = tensor.nbytes();
}

// NOLINTEND(bugprone-unchecked-optional-access)
