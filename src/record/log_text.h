/* How the journal and the log buffer shorten a line's texts. */
#ifndef ETS_RECORD_LOG_TEXT_H
#define ETS_RECORD_LOG_TEXT_H

#include <etscope/record_log.h>

typedef struct ets_log_text {
    const char *start;
    size_t length;
} ets_log_text;

/* The most bytes that a field of ets_log_entry holds. */
#define ETS_LOG_LIMIT(field) (sizeof((ets_log_entry *)NULL)->field - 1)

/* At most `limit` bytes of `text`, which may be NULL, ending between UTF-8 characters. */
ets_log_text ets_cut_log_text(const char *text, size_t limit);

const char *ets_log_file_name(const char *path);

#endif
