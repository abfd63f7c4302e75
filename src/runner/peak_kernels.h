/* The loops that peaks.c times, in the widest vectors that this processor has. */
#ifndef ETS_RUNNER_PEAK_KERNELS_H
#define ETS_RUNNER_PEAK_KERNELS_H

#include <stdbool.h>
#include <stddef.h>

enum {
    RUNNER_READ_STEP = 256 /* Bytes. What is read must be a multiple of this, and aligned to it. */
};

typedef struct runner_peak_kernels {
    /* Does `steps` rounds of float32 multiply-adds on registers, and gives the number of operations. */
    double (*compute)(size_t steps);
    void (*read)(const void *data, size_t size);
} runner_peak_kernels;

runner_peak_kernels runner_choose_peak_kernels(void);

/* Makes the next read of the range come from memory. False if the processor gives a program no way to. */
bool runner_flush_from_caches(const void *data, size_t size);

#endif
