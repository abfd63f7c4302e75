/* Arm's MPS2 board with a Cortex-M4 (AN386), as QEMU models it. Port this file to run on another. The
 * emulation ends with main()'s result as the exit status. */
#ifndef BOARD_H
#define BOARD_H

#include "etscope_record.h"

#ifdef __cplusplus
extern "C" {
#endif

/* For a variable that a reset leaves as it was. After power-up it holds anything. */
#define BOARD_RETAINED __attribute__((section(".retained")))

/* Called on any fault. Unless the firmware defines it, the emulation ends with the status 3. */
void board_on_fault(void);

__attribute__((noreturn)) void board_reset(void);

/* SysTick, which counts processor cycles in 24 bits. */
ets_clock board_clock(void);

/* A timer that counts processor cycles in 32 bits, as the counters of most platform layers do. */
uint32_t board_cycles(void);

/* These write to the UART. The second is an ets_write_fn, and ignores its context. */
void board_print(const char *text);
int board_write(void *context, const void *data, size_t size);

/* Files of the debugger's or emulator's host, by semihosting. board_create gives a negative number if it
 * fails. board_write_file is an ets_write_fn, whose context points to the file's number. */
int board_create(const char *path);
int board_write_file(void *file, const void *data, size_t size);
void board_close(int file);

#ifdef __cplusplus
}
#endif

#endif
