/* What the recorder's tests share. It needs nothing but the recorder and cmocka. */
#ifndef ETS_TESTS_RECORD_SUPPORT_H
#define ETS_TESTS_RECORD_SUPPORT_H

#include <etscope/host.h>
#include <etscope/record_etdump.h>
#include <etscope/record_log.h>
#include <etscope/record_values.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "record/attached.h"
#include "record/own_journal.h"

/* A recorder on a clock that moves only when the test says. Its memory starts out dirty and unaligned. */
typedef struct rig {
    ets_recorder recorder;
    ets_recorder_config config;
    uint8_t *allocation;
    uint64_t time;
    uint64_t mask;
} rig;

static inline uint64_t read_rig_clock(void *context) {
    const rig *test = context;
    return (test->time & test->mask) | (test->time * 0x9e3779b97f4a7c15U & ~test->mask);
}

static inline ets_recorder_config *prepare_rig(rig *test, uint32_t policy, size_t size, uint32_t bits) {
    *test = (rig){.allocation = malloc(size + 1), .mask = UINT64_MAX >> (64 - bits)};
    memset(test->allocation, 0xa5, size + 1);
    test->config = (ets_recorder_config){.size = sizeof test->config,
                                         .policy = policy,
                                         .memory = test->allocation + 1,
                                         .memory_size = size,
                                         .clock = {read_rig_clock, test, 1000000000, bits, ETS_CLOCK_CUSTOM}};
    return &test->config;
}

static inline ets_recorder *start_rig(rig *test, uint32_t policy, size_t size) {
    assert_int_equal(ets_recorder_init(&test->recorder, prepare_rig(test, policy, size, 64)), ETS_OK);
    return &test->recorder;
}

static inline void timed_span(rig *test, ets_name name, int32_t instruction, uint64_t duration) {
    ets_span span = ets_span_begin(&test->recorder, name, 0, instruction);
    test->time += duration;
    ets_span_end(&test->recorder, span);
}

static inline ets_recorder_stats stats_of(const ets_recorder *recorder) {
    ets_recorder_stats stats = {.size = sizeof stats};
    ets_recorder_get_stats(recorder, &stats);
    return stats;
}

/* Copies up to `capacity` records whose kinds are from `first` to `last`, and counts them all. */
static inline size_t records_of(const ets_recorder *recorder, uint32_t first, uint32_t last,
                                ets_record *found, size_t capacity) {
    ets_own_records records;
    ets_record record = {0};
    size_t count = 0;
    for (size_t i = 0; i < capacity; i++) {
        found[i] = record;
    }
    for (ets_own_records_init(&records, ets_const_state_of(recorder));
         ets_own_records_next(&records, &record);) {
        if (record.kind >= first && record.kind <= last && count++ < capacity) {
            found[count - 1] = record;
        }
    }
    return count;
}

static inline size_t spans_of(const ets_recorder *recorder, ets_record *found, size_t capacity) {
    return records_of(recorder, ETS_KIND_SPAN, ETS_KIND_DELEGATE_ID, found, capacity);
}

typedef struct byte_buffer {
    uint8_t *data;
    size_t size, capacity;
    bool refuses;
} byte_buffer;

static inline int append_bytes(void *context, const void *data, size_t size) {
    byte_buffer *buffer = context;
    if (buffer->refuses) {
        return 1;
    }
    if (buffer->size + size > buffer->capacity) {
        buffer->capacity = 2 * (buffer->size + size);
        uint8_t *grown = realloc(buffer->data, buffer->capacity);
        if (grown == NULL) {
            abort();
        }
        buffer->data = grown;
    }
    if (size != 0) {
        memcpy(buffer->data + buffer->size, data, size);
    }
    buffer->size += size;
    return 0;
}

/* SplitMix64. */
static inline uint64_t next_random(uint64_t *seed) {
    uint64_t value = *seed += 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}

#endif
