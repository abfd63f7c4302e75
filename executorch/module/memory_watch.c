#include "memory_watch.h"

#include <etscope/record_attributes.h>

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "message.h"

enum {
    /* Less than this is lost in the kernel's count, which lags by some pages for each core. */
    LEAST_GROWTH = 256 << 10,
    RUNS_BETWEEN_UPDATES = 1024
};

#define KEPT_GROWTHS (sizeof((ets_memory_watch *)0)->largest / sizeof(ets_memory_growth))

static void read_text(int descriptor, char *text, size_t capacity) {
    ssize_t size = descriptor < 0 ? 0 : pread(descriptor, text, capacity - 1, 0);
    text[size > 0 ? size : 0] = '\0';
}

static int open_statm(void) {
    return open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
}

/* The file's first three numbers are the pages that are mapped, resident, and resident from files. */
static ets_process_memory read_statm(int descriptor) {
    char text[128];
    read_text(descriptor, text, sizeof text);
    char *rest = text + strcspn(text, " ");
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t resident = strtoull(rest, &rest, 10) * page;
    return (ets_process_memory){resident, strtoull(rest, &rest, 10) * page};
}

/* getrusage() has a peak too, but a process inherits that one from whatever started it. */
static uint64_t read_peak(void) {
    static const char label[] = "VmHWM:";
    char text[4096];
    int descriptor = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    read_text(descriptor, text, sizeof text);
    if (descriptor >= 0) {
        close(descriptor);
    }
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, 10) * 1024 : 0;
}

ets_process_memory ets_read_process_memory(void) {
    int descriptor = open_statm();
    if (descriptor < 0) {
        return (ets_process_memory){0};
    }
    ets_process_memory memory = read_statm(descriptor);
    close(descriptor);
    memory.peak = read_peak();
    return memory;
}

static void note_bytes(const ets_memory_watch *watch, const char *key, uint64_t bytes) {
    char text[24];
    (void)snprintf(text, sizeof text, "%" PRIu64, bytes);
    ets_recorder_set_attribute(watch->recorder, key, bytes ? text : NULL);
}

static void note_resident(const ets_memory_watch *watch, const char *key, ets_process_memory memory) {
    char text[48];
    (void)snprintf(text, sizeof text, "%" PRIu64 " %" PRIu64, memory.resident, memory.file_backed);
    ets_recorder_set_attribute(watch->recorder, key, text);
}

static void note_now(const ets_memory_watch *watch, const char *key) {
    ets_process_memory now = ets_read_process_memory();
    ets_recorder_stats stats = {.size = sizeof stats};
    ets_recorder_get_stats(watch->recorder, &stats);
    note_resident(watch, key, now);
    note_bytes(watch, "memory.peak", now.peak);
    note_bytes(watch, "memory.own", stats.bytes);
}

void ets_memory_watch_init(ets_memory_watch *watch, ets_recorder *recorder, ets_process_memory before) {
    *watch = (ets_memory_watch){.recorder = before.resident ? recorder : NULL};
    if (watch->recorder) {
        note_resident(watch, "memory.before_load", before);
        note_bytes(watch, "memory.peak_before_load", before.peak);
    }
}

void ets_memory_watch_begin(ets_memory_watch *watch) {
    watch->statm = watch->recorder ? open_statm() : -1;
    watch->is_measuring = watch->statm >= 0;
    memset(watch->largest, 0, sizeof watch->largest);
}

static void keep_if_large(ets_memory_watch *watch, ets_memory_growth growth) {
    for (size_t i = 0; i < KEPT_GROWTHS; i++) {
        if (growth.bytes > watch->largest[i].bytes) {
            ets_memory_growth smaller = watch->largest[i];
            watch->largest[i] = growth;
            growth = smaller;
        }
    }
}

/* Charges the growth since the last reading to the delegate that was entered then, if one was. */
static void take_reading(ets_memory_watch *watch) {
    ets_process_memory now = read_statm(watch->statm);
    uint64_t anonymous = now.resident - now.file_backed;
    if (watch->is_in_delegate && anonymous >= watch->anonymous_before + LEAST_GROWTH) {
        keep_if_large(watch, (ets_memory_growth){watch->place, anonymous - watch->anonymous_before});
    }
    watch->anonymous_before = anonymous;
}

void ets_memory_watch_enter_delegate(ets_memory_watch *watch, uint32_t place) {
    if (watch->is_measuring) {
        take_reading(watch);
        watch->is_in_delegate = true;
        watch->place = place;
    }
}

void ets_memory_watch_leave_delegate(ets_memory_watch *watch) {
    if (watch->is_in_delegate) {
        take_reading(watch);
        watch->is_in_delegate = false;
    }
}

static void end_measuring(ets_memory_watch *watch, const char *key_prefix, const char *method) {
    ets_memory_watch_leave_delegate(watch);
    close(watch->statm);
    watch->is_measuring = false;
    ets_message key = {0}, list = {0};
    ets_message_add(&key, "%s%s", key_prefix, method);
    for (size_t i = 0; i < KEPT_GROWTHS && watch->largest[i].bytes; i++) {
        ets_message_add(&list, "%s%" PRIu32 ":%" PRIu64, i ? " " : "", watch->largest[i].place,
                        watch->largest[i].bytes);
    }
    ets_recorder_set_attribute(watch->recorder, key.text, list.length ? list.text : NULL);
}

void ets_memory_watch_update(ets_memory_watch *watch) {
    if (watch->recorder && watch->runs > 0) {
        note_now(watch, "memory.after_last_run");
    }
}

void ets_memory_watch_end_load(ets_memory_watch *watch, const char *method) {
    if (watch->is_measuring) {
        end_measuring(watch, "memory.load_growth.", method);
        note_now(watch, "memory.after_load");
    }
}

/* A reading takes tens of microseconds, so it follows only the 2nd, 4th, 8th run and so on, and then every
 * so many. That keeps the figures fresh in the journal of a process that dies. */
void ets_memory_watch_end_run(ets_memory_watch *watch, const char *method) {
    uint64_t runs = ++watch->runs;
    if (watch->is_measuring) {
        end_measuring(watch, "memory.growth.", method);
        note_now(watch, "memory.after_first_run");
    } else if ((runs & (runs - 1)) == 0 || runs % RUNS_BETWEEN_UPDATES == 0) {
        ets_memory_watch_update(watch);
    }
}
