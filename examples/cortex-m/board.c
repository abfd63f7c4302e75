#include "board.h"

#include <string.h>

typedef struct uart_registers {
    uint32_t data, state, control, interrupts, baud_divider;
} uart_registers;

typedef struct systick_registers {
    uint32_t control, reload, current;
} systick_registers;

typedef struct timer_registers {
    uint32_t control, current, reload;
} timer_registers;

int main(void);

/* The linker script places all of these. */
extern volatile uart_registers board_uart;
extern volatile systick_registers board_systick;
extern volatile timer_registers board_timer;
extern volatile uint32_t board_reset_control;
extern void (*const board_constructors[])(void), (*const board_constructors_end[])(void);
extern uint32_t board_stack_top[], board_data_image[], board_data[], board_data_end[], board_zeroed_end[];

enum {
    PROCESSOR_HZ = 25000000,
    UART_BAUD = 115200,
    UART_TRANSMIT_ENABLE = 1,
    UART_TRANSMIT_FULL = 1,
    SYSTICK_BITS = 24,
    SYSTICK_ON_PROCESSOR_CLOCK = 5,
    TIMER_ENABLE = 1,
    RESET_REQUEST = 0x05fa0004,
};

enum {
    HOST_OPEN = 0x01,
    HOST_CLOSE = 0x02,
    HOST_WRITE = 0x05,
    HOST_EXIT = 0x20,
    HOST_MODE_WRITE_BINARY = 5,
    HOST_APPLICATION_EXIT = 0x20026,
};

static int call_host(int operation, uintptr_t first, uintptr_t second, uintptr_t third) {
    uintptr_t arguments[] = {first, second, third};
    register int result __asm__("r0") = operation;
    register uintptr_t *block __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(block) : "memory");
    return result;
}

static _Noreturn void end_emulation(int status) {
    for (;;) {
        call_host(HOST_EXIT, HOST_APPLICATION_EXIT, (uintptr_t)status, 0);
    }
}

int board_create(const char *path) {
    return call_host(HOST_OPEN, (uintptr_t)path, HOST_MODE_WRITE_BINARY, strlen(path));
}

int board_write_file(void *file, const void *data, size_t size) {
    return call_host(HOST_WRITE, (uintptr_t)*(const int *)file, (uintptr_t)data, size);
}

void board_close(int file) {
    call_host(HOST_CLOSE, (uintptr_t)file, 0, 0);
}

int board_write(void *context, const void *data, size_t size) {
    (void)context;
    for (size_t i = 0; i < size; i++) {
        while (board_uart.state & UART_TRANSMIT_FULL) {
        }
        board_uart.data = ((const uint8_t *)data)[i];
    }
    return 0;
}

void board_print(const char *text) {
    board_write(NULL, text, strlen(text));
}

/* SysTick counts down, and the recorder wants a clock that counts up. */
static uint64_t read_systick(void *context) {
    (void)context;
    return ~board_systick.current;
}

ets_clock board_clock(void) {
    return (ets_clock){
        .read = read_systick,
        .ticks_per_second = PROCESSOR_HZ,
        .bits = SYSTICK_BITS,
        .id = ETS_CLOCK_CYCLES,
    };
}

uint32_t board_cycles(void) {
    return ~board_timer.current;
}

void board_reset(void) {
    __asm__ volatile("dsb" ::: "memory");
    board_reset_control = RESET_REQUEST;
    for (;;) {
    }
}

__attribute__((weak)) void board_on_fault(void) {
    end_emulation(3);
}

static void start(void) {
    size_t word = 0;
    for (; &board_data[word] != board_data_end; word++) {
        board_data[word] = board_data_image[word];
    }
    for (; &board_data[word] != board_zeroed_end; word++) {
        board_data[word] = 0;
    }
    board_uart.baud_divider = PROCESSOR_HZ / UART_BAUD;
    board_uart.control = UART_TRANSMIT_ENABLE;
    board_systick.reload = (1U << SYSTICK_BITS) - 1;
    board_systick.current = 0;
    board_systick.control = SYSTICK_ON_PROCESSOR_CLOCK;
    board_timer.current = board_timer.reload = UINT32_MAX;
    board_timer.control = TIMER_ENABLE;
    /* ExecuTorch's kernels register themselves in these. */
    for (size_t i = 0; &board_constructors[i] != board_constructors_end; i++) {
        board_constructors[i]();
    }
    end_emulation(main());
}

/* No other exception is enabled, so every fault comes as a hard fault. */
__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*reset)(void), (*non_maskable)(void), (*hard_fault)(void);
} vectors = {board_stack_top, start, board_on_fault, board_on_fault};
