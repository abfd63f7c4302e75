/* The parts of ExecuTorch that the whole process shares: its log and its clock. */
#include "engine.h"

#include <etscope/executorch.hpp>

#include <executorch/runtime/core/exec_aten/util/scalar_type_util.h>
#include <executorch/runtime/platform/runtime.h>

using namespace ::executorch::runtime;

namespace {

ets_log_filter log_filter;
pal_emit_log_message_method previous_log_function;

void on_log_line(et_timestamp_t ticks, et_pal_log_level_t level, const char *file, const char *function,
                 size_t line, const char *text, size_t length) {
    ets_log_message message = {sizeof message, static_cast<char>(level),    ticks, file,
                               function,       static_cast<uint32_t>(line), text};
    if (log_filter(&message) && previous_log_function) {
        previous_log_function(ticks, level, file, function, line, text, length);
    }
}

} // namespace

void ets_engine_start(ets_log_filter filter) {
    runtime_init();
    /* register_pal() logs an error whenever it is called a second time, by the application or by us. The
     * live table can be changed without that. */
    auto *table = const_cast<PalImpl *>(get_pal_impl());
    log_filter = filter;
    previous_log_function = table->emit_log_message;
    table->emit_log_message = on_log_line;
}

ets_clock ets_engine_clock() {
    return etscope::executorch_clock();
}

size_t ets_engine_element_size(int32_t scalar_type) {
    auto type = static_cast<::executorch::aten::ScalarType>(scalar_type);
    return scalar_type >= 0 && scalar_type <= INT8_MAX && isValid(type) ? elementSize(type) : 0;
}
