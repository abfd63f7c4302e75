/* What a program shows of its methods. */
#ifndef ETS_MODULE_METHOD_FACTS_HPP
#define ETS_MODULE_METHOD_FACTS_HPP

#include <executorch/runtime/executor/program.h>

#include <optional>

#pragma GCC visibility push(hidden)

namespace etscope {

/* MethodMeta's input_tensor_meta() and output_tensor_meta(), made safe on ExecuTorch 1.5's library when built
 * with 1.6's headers. They are empty if that is no tensor, or is malformed. */
std::optional<::executorch::runtime::TensorInfo> input_tensor(const ::executorch::runtime::MethodMeta &method,
                                                              size_t index);
std::optional<::executorch::runtime::TensorInfo>
output_tensor(const ::executorch::runtime::MethodMeta &method, size_t index);

/* An input's current value, which until it is set is the one that it was exported with. */
const ::executorch::runtime::EValue &input_of(const ::executorch::runtime::Method &method, size_t index);

/* Whether it only returns a value, as the methods that hold a language model's metadata do. */
bool is_constant_method(const ::executorch::runtime::MethodMeta &method);

/* Whether input 1 is a language model's position. That is so only where the program follows the convention of
 * ExecuTorch's LLM runner: its `use_kv_cache` is true, and the method takes a batch of tokens or embeddings
 * and then a vector of int64. Any looser rule could take a token for a position, and store a user's text. */
bool takes_position(const ::executorch::runtime::Program &program,
                    const ::executorch::runtime::MethodMeta &method);

} // namespace etscope

#pragma GCC visibility pop

#endif
