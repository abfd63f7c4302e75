#include "method_facts.hpp"

#include <etscope/record_values.h>

#include <cstring>
#include <new>

namespace etscope {

using namespace ::executorch::runtime;

namespace {

constexpr const char *kUsesCache = "use_kv_cache";

/* Asking for a method that is not there would log an error. */
bool has_method(const Program &program, const char *name) {
    for (size_t i = 0; i < program.num_methods(); i++) {
        auto found = program.get_method_name(i);
        if (found.ok() && strcmp(*found, name) == 0) {
            return true;
        }
    }
    return false;
}

bool uses_kv_cache(const Program &program) {
    if (!has_method(program, kUsesCache)) {
        return false;
    }
    auto meta = program.method_meta(kUsesCache);
    if (!meta.ok() || !is_constant_method(*meta) || meta->num_outputs() != 1 ||
        meta->num_memory_planned_buffers() != 0) {
        return false;
    }
    alignas(std::max_align_t) uint8_t pool[2048];
    MemoryAllocator allocator(sizeof pool, pool);
    MemoryManager memory(&allocator);
    auto method = program.load_method(kUsesCache, &memory);
    if (!method.ok()) {
        return false;
    }
    const EValue &answer = method->get_output(0);
    return answer.isBool() ? answer.toBool() : answer.isInt() && answer.toInt() != 0;
}

bool is_tensor_input(const MethodMeta &method, size_t index) {
    auto tag = method.input_tag(index);
    return tag.ok() && *tag == Tag::Tensor;
}

/* TensorInfo gained a last field in 1.6, which moved the flag that follows it in a Result. So 1.5's library
 * never writes the flag that 1.6's headers read. Here the result is built in memory that is filled with ones:
 * the flag then reads as success, and a failure, which writes only its code, leaves an impossible rank. */
template <typename Getter> std::optional<TensorInfo> tensor_from(Getter get) {
    alignas(Result<TensorInfo>) unsigned char storage[sizeof(Result<TensorInfo>)];
    memset(storage, 1, sizeof storage);
    __asm__ volatile("" : : "r"(storage) : "memory"); /* Or the compiler would drop the memset. */
    const auto &result = *new (storage) Result<TensorInfo>(get());
    if (!result.ok() || result->sizes().size() > ETS_MAX_TENSOR_RANK) {
        return std::nullopt;
    }
    return *result;
}

} // namespace

std::optional<TensorInfo> input_tensor(const MethodMeta &method, size_t index) {
    return tensor_from([&] { return method.input_tensor_meta(index); });
}

std::optional<TensorInfo> output_tensor(const MethodMeta &method, size_t index) {
    return tensor_from([&] { return method.output_tensor_meta(index); });
}

const EValue &input_of(const Method &method, size_t index) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* It is the only way to read an input. */
    return method.get_input(index);
#pragma GCC diagnostic pop
}

bool is_constant_method(const MethodMeta &method) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* It is marked as experimental. */
    return method.num_inputs() == 0 && method.num_instructions() == 0;
#pragma GCC diagnostic pop
}

bool takes_position(const Program &program, const MethodMeta &method) {
    if (method.num_inputs() < 2 || !is_tensor_input(method, 0) || !is_tensor_input(method, 1)) {
        return false;
    }
    auto tokens = input_tensor(method, 0);
    auto position = input_tensor(method, 1);
    return tokens && position && tokens->sizes().size() >= 2 && position->sizes().size() == 1 &&
           position->scalar_type() == ::executorch::aten::ScalarType::Long && uses_kv_cache(program);
}

} // namespace etscope
