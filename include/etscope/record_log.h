/* Log lines and errors: in the journal, and in a buffer that keeps the cause of a failure. Freestanding. */
#ifndef ETSCOPE_RECORD_LOG_H
#define ETSCOPE_RECORD_LOG_H

#include <etscope/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One line, as ExecuTorch's platform layer hands it over. Any of the texts may be NULL. */
typedef struct ets_log_message {
    uint32_t size;    /* sizeof(ets_log_message) */
    char level;       /* 'D', 'I', 'E' or 'F'. The last two are errors. */
    uint64_t ticks;   /* Stored as given. ets_recorder_now() gives the time that spans have. */
    const char *file; /* Only the part after the last slash is kept. */
    const char *function;
    uint32_t line;
    const char *text;
} ets_log_message;

/* Copies a line into the journal. Long texts are cut to the sizes in ets_log_entry, and to fit a chunk. */
ETS_API void ets_record_log(ets_recorder *recorder, const ets_log_message *message);

/* Says that the current run failed with ExecuTorch's error `code`, and where; ETS_NO_CHAIN if that is not
 * known. `method` may be ETS_NO_NAME for the run's own. It is kept even when the journal is full. */
ETS_API void ets_record_error(ets_recorder *recorder, uint32_t code, ets_name method, int32_t chain,
                              int32_t instruction);

/* A line in the log buffer. Texts end in NUL, and are cut between UTF-8 characters. */
typedef struct ets_log_entry {
    uint64_t ticks;
    uint64_t sequence; /* Counts the lines given to the buffer, from 1. */
    uint64_t call;
    uint32_t line;
    char level;
    bool pinned; /* The first error of a call that has not ended. */
    char file[50];
    char function[64];
    char text[256];
} ets_log_entry;

/* Caller-owned, opaque state. */
typedef struct ets_log_buffer {
    uint64_t opaque_words[4];
    void *opaque_pointers[8];
} ets_log_buffer;

typedef struct ets_log_buffer_config {
    uint32_t size;          /* sizeof(ets_log_buffer_config) */
    ets_log_entry *entries; /* The caller keeps them alive for as long as the buffer is used. */
    size_t capacity;        /* In entries. */
    /* Called around every use of the buffer, so that threads can share it. Both NULL for one thread. */
    void (*lock)(void *context);
    void (*unlock)(void *context);
    void *context;
} ets_log_buffer_config;

/* Returns ETS_INVALID_ARGUMENT if there are no entries, or only one of `lock` and `unlock`; the buffer is
 * then safe to call, and keeps nothing. There is nothing to release afterwards. */
ETS_API ets_status ets_log_buffer_init(ets_log_buffer *buffer, const ets_log_buffer_config *config);

/* Copies a line for `call`: a number of the caller's, unique to one call of a model, or 0 for none. When the
 * buffer is full the oldest line goes, but the first error of a call stays until that call ends, unless
 * the buffer holds nothing else and another first error comes. */
ETS_API void ets_log_buffer_add(ets_log_buffer *buffer, uint64_t call, const ets_log_message *message);

/* Lets the call's first error age like any other line. */
ETS_API void ets_log_buffer_end_call(ets_log_buffer *buffer, uint64_t call);

#define ETS_EVERY_CALL UINT64_MAX

/* Copies the lines of one call, or of ETS_EVERY_CALL, oldest first, and returns how many. If they do not
 * all fit, it gives the pinned ones and the latest. The buffer keeps them. */
ETS_API size_t ets_log_buffer_read(ets_log_buffer *buffer, uint64_t call, ets_log_entry *entries,
                                   size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
