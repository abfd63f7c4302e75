/* Recorders that own their memory: on the heap, or in a mapped file. */
#include "host/journal_file.h"

#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/forks.h"
#include "record/growth.h"
#include "record/state.h"

enum {
    DEFAULT_MEMORY_SIZE = 1 << 20,
    GROWING_NAMES_SIZE = 256 << 10,
    FIRST_ROOM = 64 << 10,
    /* A file is rewritten without its unused names unless it is this many times their size. */
    COMPACTING_RATIO = 64
};

typedef struct host_recorder {
    ets_recorder recorder; /* First, so that a pointer to one is a pointer to the other. */
    ets_storage storage;
    int descriptor; /* -1 on the heap. */
    char *path;
    ets_fork_guard fork_guard;
} host_recorder;

static host_recorder *owner_of(ets_storage *storage) {
    return (host_recorder *)((char *)storage - offsetof(host_recorder, storage));
}

static bool resize_heap(ets_storage *storage, size_t size) {
    void *memory = realloc(storage->memory, size);
    if (memory != NULL) {
        storage->memory = memory;
        storage->size = size;
    }
    return memory != NULL;
}

static void unmap(ets_storage *storage) {
    if (storage->memory != NULL) {
        (void)munmap(storage->memory, storage->size);
    }
    storage->memory = NULL;
}

static bool resize_file(ets_storage *storage, size_t size) {
    ets_hold_forks();
    void *memory = ets_journal_file_map(owner_of(storage)->descriptor, storage->size, size);
    if (memory != NULL) {
        unmap(storage);
        storage->memory = memory;
        storage->size = size;
    }
    ets_allow_forks();
    return memory != NULL;
}

static void close_file(host_recorder *host) {
    unmap(&host->storage);
    (void)close(host->descriptor);
    host->descriptor = -1;
}

/* A journal on the heap is the child's own copy, so it goes on unless it streams. */
static void let_go_in_child(void *owner) {
    host_recorder *host = owner;
    if (host->descriptor >= 0 || ets_state_of(&host->recorder)->write != NULL) {
        ets_clear_words(&host->recorder, sizeof host->recorder);
    }
    if (host->descriptor >= 0) {
        close_file(host);
    }
}

static void release(host_recorder *host) {
    ets_hold_forks();
    ets_fork_guard_remove(&host->fork_guard);
    if (host->descriptor >= 0) {
        (void)flock(host->descriptor, LOCK_UN); /* A child that was just forked may not have let go yet. */
        close_file(host);
    }
    ets_allow_forks();
    free(host->storage.memory);
    free(host->path);
    free(host);
}

/* Returns whether the journal is to grow. */
static bool fill_defaults(ets_recorder_config *config) {
    bool grows = config->memory_size == 0 && config->policy == ETS_POLICY_STOP;
    if (grows) {
        config->names_size = config->names_size != 0 ? config->names_size : GROWING_NAMES_SIZE;
        uint64_t size = (uint64_t)config->names_size / 4 * 5 + FIRST_ROOM;
        config->memory_size = ETS_ALIGN_8(size < INT32_MAX ? (size_t)size : FIRST_ROOM);
    } else if (config->memory_size == 0) {
        config->memory_size = DEFAULT_MEMORY_SIZE;
    }
    config->clock = config->clock.read != NULL ? config->clock : ets_clock_monotonic();
    config->recording_id = config->recording_id != 0 ? config->recording_id : ets_new_recording_id();
    config->unix_time_ns = config->unix_time_ns != 0 ? config->unix_time_ns : ets_unix_time_ns();
    return grows;
}

static ets_status init(ets_recorder *recorder, const ets_recorder_config *config,
                       const ets_host_config *options) {
    return config->policy == ETS_POLICY_STREAM
               ? ets_recorder_init_stream(recorder, config, options->stream, options->stream_context)
               : ets_recorder_init(recorder, config);
}

static uint64_t read_no_clock(void *context) {
    (void)context;
    return 0;
}

static int write_nothing(void *context, const void *data, size_t size) {
    (void)context, (void)data, (void)size;
    return 0;
}

/* Creating the file discards an earlier one, so the settings are first tried on the heap. */
static ets_status rehearse(ets_recorder_config config, ets_host_config options) {
    config.memory = malloc(config.memory_size);
    config.clock.read = read_no_clock;
    options.stream = options.stream != NULL ? write_nothing : NULL;
    ets_recorder trial;
    ets_status status = config.memory != NULL ? init(&trial, &config, &options) : ETS_OK;
    free(config.memory);
    return status;
}

static ets_status refuse_config(ets_status status, const char *subject, ets_error *error) {
    return ets_host_fail(error, status, subject,
                         status == ETS_FULL ? "the memory is too small for the names and a chunk"
                                            : "a setting is out of range, or a stream has no callback");
}

static ets_status start(host_recorder *host, ets_recorder_config *config, const ets_host_config *options,
                        ets_error *error) {
    const char *subject = options->path != NULL ? options->path : "the recorder";
    bool grows = fill_defaults(config);
    if (options->path != NULL) {
        ets_status status = rehearse(*config, *options);
        if (status != ETS_OK) {
            return refuse_config(status, subject, error);
        }
        ets_hold_forks();
        status = ets_journal_file_create(subject, options->keep_crashed, &host->descriptor, error);
        ets_allow_forks();
        if (status != ETS_OK) {
            return status;
        }
        host->path = realpath(subject, NULL); /* The program may change its directory before it closes. */
    }
    ets_storage *storage = &host->storage;
    storage->is_shared = options->path != NULL;
    storage->resize = storage->is_shared ? resize_file : resize_heap;
    if ((options->path != NULL && host->path == NULL) || !storage->resize(storage, config->memory_size)) {
        return ets_host_fail_system(error, subject);
    }
    config->memory = host->storage.memory;
    ets_status status = init(&host->recorder, config, options);
    if (status != ETS_OK) {
        return refuse_config(status, subject, error);
    }
    if (grows) {
        ets_recorder_let_grow(&host->recorder, storage);
    }
    return ETS_OK;
}

ets_status ets_recorder_open(ets_recorder **recorder, const ets_recorder_config *config,
                             const ets_host_config *host, ets_error *error) {
    if (recorder != NULL) {
        *recorder = NULL;
    }
    if (recorder == NULL || (config != NULL && config->size < ETS_FIRST_RECORDER_CONFIG_SIZE) ||
        (host != NULL && host->size < ETS_FIRST_HOST_CONFIG_SIZE)) {
        return ets_host_fail(error, ETS_INVALID_ARGUMENT, "the recorder",
                             "a config's `size` is not set, or there is no place for the result");
    }
    host_recorder *opened = calloc(1, sizeof *opened);
    if (opened == NULL) {
        return ets_host_fail_system(error, "the recorder");
    }
    opened->descriptor = -1;
    opened->fork_guard = (ets_fork_guard){.let_go = let_go_in_child, .owner = opened};
    ets_hold_forks();
    ets_fork_guard_add(&opened->fork_guard);
    ets_allow_forks();
    ets_recorder_config settings = {.size = sizeof settings};
    ets_host_config options = {.size = sizeof options};
    if (config != NULL) {
        ets_copy_struct(&settings, sizeof settings, config);
    }
    if (host != NULL) {
        ets_copy_struct(&options, sizeof options, host);
    }
    ets_status status = start(opened, &settings, &options, error);
    if (status != ETS_OK) {
        if (opened->path != NULL) {
            (void)unlink(opened->path);
        }
        release(opened);
        return status;
    }
    *recorder = &opened->recorder;
    return ETS_OK;
}

/* If the compact copy cannot be made, the file as it stands is a journal all the same. */
static ets_status finish_file(host_recorder *host, ets_error *error) {
    const ets_state *state = ets_state_of(&host->recorder);
    state->header->flags |= ETS_JOURNAL_CLOSED;
    size_t used = (size_t)(state->tail - (uint8_t *)host->storage.memory);
    used = state->header->ring_chunks != 0 ? host->storage.size : used;
    if (used / COMPACTING_RATIO < state->header->chunks_offset &&
        ets_journal_file_is_at(host->descriptor, host->path) &&
        ets_recorder_save_file(&host->recorder, host->path, NULL) == ETS_OK) {
        return ETS_OK;
    }
    return ftruncate(host->descriptor, (off_t)used) == 0 ? ETS_OK : ets_host_fail_system(error, host->path);
}

ets_status ets_recorder_close(ets_recorder *recorder, ets_error *error) {
    host_recorder *host = (host_recorder *)recorder;
    if (host == NULL) {
        return ETS_OK;
    }
    ets_status flushed = ets_recorder_flush(recorder);
    ets_status status = host->descriptor < 0 ? ETS_OK : finish_file(host, error);
    release(host);
    return flushed == ETS_OK ? status
                             : ets_host_fail(error, flushed, "the stream", "its callback refused data");
}
