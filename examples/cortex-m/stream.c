/* Streams the trace to the UART as it is made, among the firmware's other output. */

#include "board.h"
#include "network.h"

static uint8_t memory[768];
static ets_recorder recorder;
static ets_console console;

_Static_assert(sizeof memory + sizeof recorder + sizeof console <= 1024, "tracing takes at most 1 KB");

int main(void) {
    ets_recorder_config config = {
        .size = sizeof config,
        .memory = memory,
        .memory_size = sizeof memory,
        .clock = board_clock(),
    };
    ets_console_init(&console, 0, board_write, NULL);
    if (ets_recorder_init_stream(&recorder, &config, ets_console_stream, &console) != ETS_OK) {
        return 1;
    }

    network net;
    network_init(&net, &recorder);
    for (int i = 0; i < 200; i++) {
        if (!network_classify(&net, i % SHAPE_COUNT)) {
            return 1;
        }
        /* Sending between runs, before a chunk fills, keeps the UART's time out of the runs. */
        if (i % 4 == 3 && ets_recorder_flush(&recorder) != ETS_OK) {
            return 1;
        }
    }
    return 0;
}
