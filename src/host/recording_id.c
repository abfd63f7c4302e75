/* Fresh recording ids. */
#include "host/system.h"

#include <unistd.h>

/* The finaliser of SplitMix64. */
static uint64_t scramble(uint64_t value) {
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

/* Ids need only differ, so the time, the process and the thread's stack are enough. Waiting for the clock to
 * move keeps two calls on one thread apart even where it is coarse. */
uint64_t ets_new_recording_id(void) {
    ets_clock clock = ets_clock_monotonic();
    uint64_t start = clock.read(NULL), now;
    while ((now = clock.read(NULL)) == start) {
    }
    uint64_t id = scramble(scramble(ets_unix_time_ns()) ^ now);
    id = scramble(id ^ (uint64_t)getpid() << 40 ^ (uintptr_t)&start);
    return id != 0 ? id : 1;
}
