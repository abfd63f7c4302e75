/* A program's .ptd files, merged. Reading them takes two of ExecuTorch's extensions, which a build may lack,
 * and whose headers `cmake --install` leaves out. The rest of the module API works without them. */
#ifndef ETS_MODULE_WEIGHT_FILES_HPP
#define ETS_MODULE_WEIGHT_FILES_HPP

#include <executorch/runtime/core/named_data_map.h>

#if defined(ETSCOPE_LINKS_WEIGHT_FILES) && \
    __has_include(<executorch/extension/flat_tensor/flat_tensor_data_map.h>)
#define ETSCOPE_READS_WEIGHT_FILES

#include <executorch/extension/flat_tensor/flat_tensor_data_map.h>
#include <executorch/extension/named_data_map/merged_data_map.h>

#include <list>
#include <optional>
#include <vector>

#include "memory_loader.hpp"

/* MergedDataMap moved into this namespace in 1.1. Looking in both finds it in any version. */
namespace executorch::extension::merged_data_map {}
namespace etscope::extension {
using namespace ::executorch::extension;
using namespace ::executorch::extension::merged_data_map;
} // namespace etscope::extension
#endif

#pragma GCC visibility push(hidden)

namespace etscope {

#ifdef ETSCOPE_READS_WEIGHT_FILES

class WeightFiles {
  public:
    static constexpr bool kAvailable = true;

    /* The bytes must outlive this. */
    ::executorch::runtime::Error add(const void *data, size_t size) {
        auto file = extension::FlatTensorDataMap::load(&loaders_.emplace_back(data, size));
        if (!file.ok()) {
            return file.error();
        }
        maps_.push_back(&files_.emplace_back(std::move(*file)));
        auto all = extension::MergedDataMap::load({maps_.data(), maps_.size()});
        if (all.ok()) {
            merged_.emplace(std::move(*all));
        }
        return all.error();
    }

    /* Null if there are none. */
    const ::executorch::runtime::NamedDataMap *merged() const {
        return merged_ ? &*merged_ : nullptr;
    }

  private:
    std::list<MemoryLoader> loaders_;
    std::list<extension::FlatTensorDataMap> files_;
    std::vector<const ::executorch::runtime::NamedDataMap *> maps_;
    std::optional<extension::MergedDataMap> merged_;
};

#else

class WeightFiles {
  public:
    static constexpr bool kAvailable = false;

    ::executorch::runtime::Error add(const void * /*data*/, size_t /*size*/) {
        return ::executorch::runtime::Error::NotSupported;
    }

    const ::executorch::runtime::NamedDataMap *merged() const {
        return nullptr;
    }
};

#endif

} // namespace etscope

#pragma GCC visibility pop

#endif
