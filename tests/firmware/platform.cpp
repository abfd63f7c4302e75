/* A platform layer, reached through a table as ExecuTorch's is. */
#include <executorch/runtime/platform/platform.h>

#include <cstdlib>

#include "board.h"
#include "runtime.hpp"

volatile uint64_t platform_ticks;

/* As cheap to read as a cycle counter. In ExecuTorch the table is in another file, so nothing is inlined. */
[[gnu::noinline]] et_timestamp_t et_pal_current_ticks() {
    return static_cast<uint32_t>(platform_ticks);
}

namespace {

executorch::runtime::PalImpl table = {nullptr, nullptr, et_pal_current_ticks};

} // namespace

void use_wide_platform_clock() {
    table.current_ticks = [] { return et_timestamp_t{platform_ticks}; };
}

namespace executorch::runtime {

const PalImpl *get_pal_impl() {
    return &table;
}

et_timestamp_t pal_current_ticks() {
    return table.current_ticks();
}

et_tick_ratio_t pal_ticks_to_ns_multiplier() {
    return {1, 1};
}

void *pal_allocate(size_t /*size*/) {
    return nullptr;
}

void pal_emit_log_message(et_timestamp_t /*timestamp*/, et_pal_log_level_t /*level*/, const char * /*file*/,
                          const char * /*function*/, size_t /*line*/, const char *message, size_t length) {
    board_print("log: ");
    board_write(nullptr, message, length);
    board_print("\n");
}

/* Nothing that the tests do may abort. */
void runtime_abort() {
    __builtin_trap();
}

void internal::vlogf(LogLevel /*level*/, et_timestamp_t /*timestamp*/, const char * /*file*/,
                     const char * /*function*/, size_t /*line*/, const char * /*format*/,
                     va_list /*values*/) {
}

et_timestamp_t internal::get_log_timestamp() {
    return 0;
}

} // namespace executorch::runtime

/* NOLINTBEGIN(misc-new-delete-overloads): virtual destructors name these, though nothing uses new. */
void operator delete(void *memory) noexcept {
    free(memory);
}

void operator delete(void *memory, size_t /*size*/) noexcept {
    free(memory);
}
/* NOLINTEND(misc-new-delete-overloads) */
