/* Writes an ETDump on the device, for ExecuTorch's Inspector. It is made piece by piece as it is sent, so
 * it needs no memory of its own. */

#include "board.h"
#include "network.h"

static uint8_t memory[864];
static ets_recorder recorder;

static bool save_on_host(const char *path) {
    int file = board_create(path);
    if (file < 0) {
        return false;
    }
    ets_status status = ets_etdump_write(&recorder, board_write_file, &file);
    board_close(file);
    return status == ETS_OK;
}

static bool print_on_console(void) {
    ets_console console;
    ets_console_init(&console, 0, board_write, NULL);
    return ets_etdump_write(&recorder, ets_console_write, &console) == ETS_OK &&
           ets_console_end(&console) == 0;
}

int main(void) {
    ets_recorder_config config = {
        .size = sizeof config,
        .policy = ETS_POLICY_STOP,
        .memory = memory,
        .memory_size = sizeof memory,
        .clock = board_clock(),
    };
    if (ets_recorder_init(&recorder, &config) != ETS_OK) {
        return 1;
    }
    network net;
    network_init(&net, &recorder);
    for (int i = 0; i < SHAPE_COUNT; i++) {
        if (!network_classify(&net, i)) {
            return 1;
        }
    }
    return save_on_host("device.etdp") && print_on_console() ? 0 : 1;
}
