/* The log buffer. Entries never move: their sequence numbers give the order, and 0 marks a free one. */
#include "record/log_text.h"
#include "record/portable.h"
#include "record/struct_size.h"

typedef struct ETS_OVERLAY log_state {
    uint64_t sequence;
    ets_log_entry *entries;
    size_t capacity;
    void (*lock)(void *context);
    void (*unlock)(void *context);
    void *context;
} log_state;

_Static_assert(sizeof(log_state) + 16 <= sizeof(ets_log_buffer), "the opaque state keeps room to spare");

ets_status ets_log_buffer_init(ets_log_buffer *buffer, const ets_log_buffer_config *config) {
    log_state *log = (log_state *)buffer;
    ets_clear_words(log, sizeof *log);
    if (config->size < ETS_FIRST_LOG_BUFFER_CONFIG_SIZE || config->entries == NULL || config->capacity == 0 ||
        (config->lock == NULL) != (config->unlock == NULL)) {
        return ETS_INVALID_ARGUMENT;
    }
    ets_clear_words(config->entries, config->capacity * sizeof *config->entries);
    log->entries = config->entries;
    log->capacity = config->capacity;
    log->lock = config->lock;
    log->unlock = config->unlock;
    log->context = config->context;
    return ETS_OK;
}

static log_state *lock_log(ets_log_buffer *buffer) {
    log_state *log = (log_state *)buffer;
    if (log->lock != NULL) {
        log->lock(log->context);
    }
    return log;
}

static void unlock_log(const log_state *log) {
    if (log->unlock != NULL) {
        log->unlock(log->context);
    }
}

static ets_log_entry *pinned_entry(const log_state *log, uint64_t call) {
    for (size_t i = 0; i < log->capacity; i++) {
        if (log->entries[i].pinned && log->entries[i].call == call) {
            return &log->entries[i];
        }
    }
    return NULL;
}

/* Whether `a` would be given up before `b`. */
static bool worth_less(const ets_log_entry *a, const ets_log_entry *b) {
    return a->pinned != b->pinned ? b->pinned : a->sequence < b->sequence;
}

static void set_entry_text(char *field, const char *text, size_t limit) {
    ets_log_text cut = ets_cut_log_text(text, limit);
    ets_copy_bytes(field, cut.start, cut.length);
    field[cut.length] = '\0';
}

void ets_log_buffer_add(ets_log_buffer *buffer, uint64_t call, const ets_log_message *message) {
    if (message->size < ETS_FIRST_LOG_MESSAGE_SIZE) {
        return;
    }
    log_state *log = lock_log(buffer);
    bool pinned = call != 0 && (message->level == 'E' || message->level == 'F') && !pinned_entry(log, call);
    ets_log_entry *entry = log->entries;
    for (size_t i = 1; i < log->capacity; i++) {
        entry = worth_less(&log->entries[i], entry) ? &log->entries[i] : entry;
    }
    log->sequence++;
    if (entry != NULL && (pinned || !entry->pinned)) {
        entry->ticks = message->ticks;
        entry->sequence = log->sequence;
        entry->call = call;
        entry->line = message->line;
        entry->level = message->level;
        entry->pinned = pinned;
        set_entry_text(entry->file, ets_log_file_name(message->file), ETS_LOG_LIMIT(file));
        set_entry_text(entry->function, message->function, ETS_LOG_LIMIT(function));
        set_entry_text(entry->text, message->text, ETS_LOG_LIMIT(text));
    }
    unlock_log(log);
}

void ets_log_buffer_end_call(ets_log_buffer *buffer, uint64_t call) {
    log_state *log = lock_log(buffer);
    ets_log_entry *entry = pinned_entry(log, call);
    if (entry != NULL) {
        entry->pinned = false;
    }
    unlock_log(log);
}

static bool is_wanted(const ets_log_entry *entry, uint64_t call) {
    return entry->sequence != 0 && (call == ETS_EVERY_CALL || entry->call == call);
}

/* The oldest wanted entry after `sequence`, or NULL. */
static const ets_log_entry *next_entry(const log_state *log, uint64_t call, uint64_t sequence) {
    const ets_log_entry *next = NULL;
    for (size_t i = 0; i < log->capacity; i++) {
        const ets_log_entry *entry = &log->entries[i];
        if (is_wanted(entry, call) && entry->sequence > sequence &&
            (next == NULL || entry->sequence < next->sequence)) {
            next = entry;
        }
    }
    return next;
}

size_t ets_log_buffer_read(ets_log_buffer *buffer, uint64_t call, ets_log_entry *entries, size_t capacity) {
    log_state *log = lock_log(buffer);
    size_t wanted = 0, pinned = 0, count = 0;
    for (size_t i = 0; i < log->capacity; i++) {
        wanted += is_wanted(&log->entries[i], call);
        pinned += is_wanted(&log->entries[i], call) && log->entries[i].pinned;
    }
    /* How many of the oldest lines to pass over, of the routine ones and of the pinned ones. */
    size_t excess = wanted > capacity ? wanted - capacity : 0;
    size_t skip[2] = {0, pinned > capacity ? pinned - capacity : 0};
    skip[0] = excess - skip[1];
    for (const ets_log_entry *entry = next_entry(log, call, 0); entry != NULL;
         entry = next_entry(log, call, entry->sequence)) {
        if (skip[entry->pinned] != 0) {
            skip[entry->pinned]--;
        } else {
            ets_copy_words(&entries[count++], entry, sizeof *entry);
        }
    }
    unlock_log(log);
    return count;
}
