/* How a public struct that begins with its `size` gains fields without breaking older callers.
 *
 * A struct is refused only if it is smaller than it was in the first release, which the constants here fix by
 * naming its last field then. A later field goes at the end, past any padding that the struct ended with, and
 * its zero must mean what older callers got. Read it from a copy that ets_copy_struct() made. */
#ifndef ETS_RECORD_STRUCT_SIZE_H
#define ETS_RECORD_STRUCT_SIZE_H

#include <stddef.h>
#include <stdint.h>

#define ETS_SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(__typeof__(((type *)0)->field)))

#define ETS_FIRST_RECORDER_CONFIG_SIZE ETS_SIZE_THROUGH(ets_recorder_config, unix_time_ns)
#define ETS_FIRST_TIMED_SPAN_SIZE ETS_SIZE_THROUGH(ets_timed_span, metadata_size)
#define ETS_FIRST_RECORDER_STATS_SIZE ETS_SIZE_THROUGH(ets_recorder_stats, open_spans)
#define ETS_FIRST_LOG_MESSAGE_SIZE ETS_SIZE_THROUGH(ets_log_message, text)
#define ETS_FIRST_LOG_BUFFER_CONFIG_SIZE ETS_SIZE_THROUGH(ets_log_buffer_config, context)
#define ETS_FIRST_VALUE_VIEW_SIZE ETS_SIZE_THROUGH(ets_value_view, tensor_count)
#define ETS_FIRST_VALUE_OPTIONS_SIZE ETS_SIZE_THROUGH(ets_value_options, range_count)
#define ETS_FIRST_HOST_CONFIG_SIZE ETS_SIZE_THROUGH(ets_host_config, stream_context)

#ifdef __cplusplus
extern "C" {
#endif

/* Copies between two versions of such a struct, in either direction. `to` has `to_size` bytes, and gets that
 * as its `size`. The fields that `from` lacks become zero. */
void ets_copy_struct(void *to, size_t to_size, const void *from);

#ifdef __cplusplus
}
#endif

#endif
