#ifndef ETS_MODULE_WATCHING_TRACER_HPP
#define ETS_MODULE_WATCHING_TRACER_HPP

#include <etscope/executorch.hpp>

#include <cstring>

extern "C" {
#include "memory_watch.h"
}

#pragma GCC visibility push(hidden)

namespace etscope {

/* Tells a memory watch which delegate is being called, while the watch is measuring. Each reading is taken
 * before a span begins, so it is in no instruction's time. */
class WatchingTracer : public Tracer {
  public:
    WatchingTracer(ets_recorder *recorder, bool on_executorch_clock, ets_memory_watch *watch)
        : Tracer(recorder, on_executorch_clock), watch_(watch) {
    }

    ::executorch::runtime::EventTracerEntry
    start_profiling(const char *name, ::executorch::runtime::ChainID chain_id,
                    ::executorch::runtime::DebugHandle debug_handle) override {
        if (watch_->is_measuring && name) {
            if (strcmp(name, "DELEGATE_CALL") == 0 && chain_id_ == 0) {
                ets_memory_watch_enter_delegate(watch_, debug_handle_);
            } else if (strcmp(name, "OPERATOR_CALL") == 0) {
                ets_memory_watch_leave_delegate(watch_);
            }
        }
        return Tracer::start_profiling(name, chain_id, debug_handle);
    }

  private:
    ets_memory_watch *watch_;
};

} // namespace etscope

#pragma GCC visibility pop

#endif
