/* Recorders that own their memory: on the heap, or in a mapped file. */
#include "host/journal_file.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/state.h"

enum {
    DEFAULT_MEMORY_SIZE = 1 << 20,
    GROWING_NAMES_SIZE = 256 << 10,
    FIRST_ROOM = 64 << 10,
    MOST_GROWTH = 256 << 20, /* In one step. */
    /* A file is rewritten without its unused names unless it is this many times their size. */
    COMPACTING_RATIO = 64
};

typedef struct host_recorder {
    ets_recorder recorder; /* First, so that a pointer to one is a pointer to the other. */
    void *memory;
    size_t size;
    int descriptor; /* -1 on the heap. */
    char *path;
} host_recorder;

/* Keeps the content. Changes nothing if it fails. */
static bool resize(host_recorder *host, size_t size) {
    void *memory = host->descriptor < 0 ? realloc(host->memory, size)
                                        : ets_journal_file_map(host->descriptor, host->size, size);
    if (memory == NULL) {
        return false;
    }
    if (host->descriptor >= 0 && host->memory != NULL) {
        (void)munmap(host->memory, host->size);
    }
    host->memory = memory;
    host->size = size;
    return true;
}

static void *moved(const void *pointer, uintptr_t old_address, void *memory) {
    return pointer == NULL ? NULL : (uint8_t *)memory + ((uintptr_t)pointer - old_address);
}

static bool next_chunk_growing(ets_state *state, size_t record_size) {
    host_recorder *host = state->context;
    size_t used = (size_t)(state->tail - (uint8_t *)host->memory);
    size_t needed = sizeof(ets_chunk) + record_size;
    size_t generous = needed + (host->size < MOST_GROWTH ? host->size : MOST_GROWTH);
    uintptr_t old_address = (uintptr_t)host->memory;
    if (state->header->stopped_at == 0 && host->size - used < needed && generous <= SIZE_MAX - used &&
        (resize(host, used + generous) || resize(host, used + needed + FIRST_ROOM))) {
        state->header = host->memory;
        state->stack = moved(state->stack, old_address, host->memory);
        state->top = moved(state->top, old_address, host->memory);
        state->top_limit = moved(state->top_limit, old_address, host->memory);
        state->chunk = moved(state->chunk, old_address, host->memory);
        state->tail = moved(state->tail, old_address, host->memory);
        state->tail_limit = moved(state->tail_limit, old_address, host->memory);
        state->end = (uint8_t *)host->memory + host->size;
    }
    return ets_next_chunk_in_line(state, record_size);
}

static void release(host_recorder *host) {
    if (host->descriptor < 0) {
        free(host->memory);
    } else {
        if (host->memory != NULL) {
            (void)munmap(host->memory, host->size);
        }
        (void)close(host->descriptor);
    }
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
        status = ets_journal_file_create(subject, options->keep_crashed, &host->descriptor, error);
        if (status != ETS_OK) {
            return status;
        }
        host->path = realpath(subject, NULL); /* The program may change its directory before it closes. */
    }
    if ((options->path != NULL && host->path == NULL) || !resize(host, config->memory_size)) {
        return ets_host_fail_system(error, subject);
    }
    config->memory = host->memory;
    ets_status status = init(&host->recorder, config, options);
    if (status != ETS_OK) {
        return refuse_config(status, subject, error);
    }
    if (grows) {
        ets_state_of(&host->recorder)->next_chunk = next_chunk_growing;
        ets_state_of(&host->recorder)->context = host;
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
    size_t used = (size_t)(state->tail - (uint8_t *)host->memory);
    used = state->header->ring_chunks != 0 ? host->size : used;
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
