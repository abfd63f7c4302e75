/* What the firmware that counts instructions shares. */
#ifndef COUNTING_H
#define COUNTING_H

#include "board.h"

static inline uint32_t ticks_since(uint32_t start) {
    ets_clock systick = board_clock();
    return ((uint32_t)systick.read(NULL) - start) & ((1U << systick.bits) - 1);
}

/* QEMU's clock follows the instructions. A loop of a known length finds the ratio. */
static inline uint32_t instructions_a_tick(void) {
    uint32_t turns = 1000000;
    uint32_t start = ticks_since(0);
    __asm__ volatile("1: subs %0, #1\n bne 1b" : "+l"(turns) : : "cc");
    uint32_t ticks = ticks_since(start);
    return (2000000 + ticks / 2) / ticks;
}

static inline void print_result(const char *name, uint32_t value) {
    char digits[] = " 00000000\n";
    for (int i = 8; i > 0; i--, value /= 16) {
        digits[i] = "0123456789abcdef"[value % 16];
    }
    board_print(name);
    board_print(digits);
}

#endif
