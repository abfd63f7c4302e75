/* ExecuTorch's thread pool. It has a file of its own so that the log hook links without it. */
#include "engine.h"

#ifdef ET_USE_THREADPOOL
#if __has_include(<executorch/extension/threadpool/threadpool.h>) && __has_include(<pthreadpool.h>)
#include <executorch/extension/threadpool/threadpool.h>
#else
/* The wheel exports these, but leaves out their header. */
namespace executorch::extension::threadpool {
class ThreadPool { // NOLINT(misc-use-internal-linkage)
  public:
    size_t get_thread_count() const;
    bool _unsafe_reset_threadpool(uint32_t threads); // NOLINT(bugprone-reserved-identifier)
};
ThreadPool *get_threadpool();
} // namespace executorch::extension::threadpool
#endif
#endif

#ifdef ET_USE_THREADPOOL

uint32_t ets_engine_threads() {
    auto *pool = ::executorch::extension::threadpool::get_threadpool();
    return pool ? static_cast<uint32_t>(pool->get_thread_count()) : 1;
}

bool ets_engine_set_threads(uint32_t threads) {
    auto *pool = ::executorch::extension::threadpool::get_threadpool();
    return pool && pool->_unsafe_reset_threadpool(threads);
}

#else

uint32_t ets_engine_threads() {
    return 1;
}

bool ets_engine_set_threads(uint32_t threads) {
    return threads == 1;
}

#endif
