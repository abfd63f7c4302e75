/* Keeps the latest spans in RAM that survives a reset, faults in a layer, and prints that RAM when it has
 * started again. A debugger can take the same bytes: dump binary value dump.bin memory. */

#include "board.h"
#include "network.h"

enum {
    FAULTED = 0x4641554c,
    FAULTY_LAYER = 2,
    UNMAPPED_ADDRESS = 0x70000000
};

BOARD_RETAINED static uint8_t memory[864];
BOARD_RETAINED static volatile uint32_t reset_cause;
static ets_recorder recorder;

/* The journal is valid at every instant, so the handler has nothing to save. */
void board_on_fault(void) {
    reset_cause = FAULTED;
    board_reset();
}

static int print_journal(void) {
    ets_console console;
    ets_console_init(&console, 0, board_write, NULL);
    board_print("Reset after a fault. The journal follows.\n");
    return ets_console_write(&console, memory, sizeof memory) || ets_console_end(&console);
}

int main(void) {
    /* This comes first, since starting a recorder empties its memory. */
    if (reset_cause == FAULTED) {
        reset_cause = 0;
        return print_journal();
    }

    ets_recorder_config config = {
        .size = sizeof config,
        .policy = ETS_POLICY_RING,
        .memory = memory,
        .memory_size = sizeof memory,
        .clock = board_clock(),
    };
    if (ets_recorder_init(&recorder, &config) != ETS_OK) {
        return 1;
    }
    network net;
    network_init(&net, &recorder);
    for (int i = 0; i < 50; i++) {
        if (!network_classify(&net, i % SHAPE_COUNT)) {
            return 1;
        }
    }

    /* The bug: a layer's weights are said to be in external flash that this board does not have. */
    parameters misplaced = *net.layer_parameters[FAULTY_LAYER];
    misplaced.weights = (const int8_t *)UNMAPPED_ADDRESS; // NOLINT(performance-no-int-to-ptr)
    net.layer_parameters[FAULTY_LAYER] = &misplaced;
    network_classify(&net, 0);
    return 1;
}
