#ifndef ETS_MODULE_MEMORY_LOADER_HPP
#define ETS_MODULE_MEMORY_LOADER_HPP

#include <executorch/runtime/core/data_loader.h>

#include <cstring>

#pragma GCC visibility push(hidden)

namespace etscope {

/* Serves bytes that are in memory, and must outlive it. ExecuTorch's BufferDataLoader does the same, but is
 * an extension that a build or an older wheel may lack. */
class MemoryLoader : public ::executorch::runtime::DataLoader {
  protected:
    using Error = ::executorch::runtime::Error;
    using FreeableBuffer = ::executorch::runtime::FreeableBuffer;

  public:
    MemoryLoader(const void *data, size_t size) : data_(static_cast<const char *>(data)), size_(size) {
    }

    ::executorch::runtime::Result<FreeableBuffer> load(size_t offset, size_t size,
                                                       const SegmentInfo & /*segment*/) const override {
        ET_CHECK_OR_RETURN_ERROR(offset <= size_ && size <= size_ - offset, InvalidArgument,
                                 "File size is too small: it has %zu bytes, and %zu are wanted at byte %zu",
                                 size_, size, offset);
        return FreeableBuffer(data_ + offset, size, nullptr);
    }

    Error load_into(size_t offset, size_t size, const SegmentInfo &segment, void *buffer) const override {
        auto bytes = MemoryLoader::load(offset, size, segment);
        if (bytes.ok() && size > 0) {
            memcpy(buffer, bytes->data(), size);
        }
        return bytes.error();
    }

    ::executorch::runtime::Result<size_t> size() const override {
        return size_;
    }

  private:
    const char *data_;
    size_t size_;
};

} // namespace etscope

#pragma GCC visibility pop

#endif
