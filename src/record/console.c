/* Bytes as numbered lines of text. console_line.h gives a line's form. */
#include <etscope/record_console.h>

#include "record/console_line.h"
#include "record/portable.h"

typedef struct ETS_OVERLAY console_state {
    ets_write_fn print;
    void *context;
    uint32_t stream_line; /* The next number of each. */
    uint32_t file_line;
    uint8_t channel;
    uint8_t held;                             /* Bytes of data in `packet`. */
    uint8_t packet[ETS_LINE_PACKET_SIZE + 2]; /* With room for base64's zeros. */
} console_state;

_Static_assert(sizeof(console_state) <= sizeof(ets_console), "ets_console must hold the state");
_Static_assert(ETS_CONSOLE_CHANNELS == ETS_LINE_CHANNEL_MASK + 1, "a line must hold the channel");

/* Of at least one byte. Four bits a step: a table for eight would take 1 KB of flash. */
static uint32_t packet_checksum(const uint8_t *data, const uint8_t *end) {
    static const uint32_t remainders[16] = {
        0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac, 0x76dc4190, 0x6b6b51f4, 0x4db26158, 0x5005713c,
        0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c, 0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c,
    };
    uint32_t crc = UINT32_MAX;
    do {
        crc ^= *data++;
        crc = (crc >> 4) ^ remainders[crc & 15];
        crc = (crc >> 4) ^ remainders[crc & 15];
    } while (data != end);
    return ~crc;
}

static void put_packet_word(uint8_t *to, uint32_t word) {
    to[0] = (uint8_t)word;
    to[1] = (uint8_t)(word >> 8);
    to[2] = (uint8_t)(word >> 16);
    to[3] = (uint8_t)(word >> 24);
}

/* Takes at least one byte, and works in whole groups of three: the last is filled up with zeros. Returns the
 * end of the digits that count. */
static char *put_base64(char *to, uint8_t *data, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t *end = data + size;
    end[0] = end[1] = 0;
    do {
        uint32_t bits = (uint32_t)data[0] << 16 | (uint32_t)data[1] << 8 | data[2];
        to[0] = digits[bits >> 18];
        to[1] = digits[bits >> 12 & 63];
        to[2] = digits[bits >> 6 & 63];
        to[3] = digits[bits & 63];
        to += 4;
        data += 3;
    } while (data < end);
    return to - (data - end);
}

/* A refused line uses up its number all the same, so that the reader sees the gap. */
static int print_console_line(console_state *console, uint32_t flags) {
    size_t size = ETS_LINE_HEADER_SIZE + (size_t)console->held;
    uint32_t number = (flags & ETS_LINE_OF_FILE) != 0 ? console->file_line++ : console->stream_line++;
    put_packet_word(console->packet, console->channel | flags | number << 8);
    put_packet_word(console->packet + size, packet_checksum(console->packet, console->packet + size));
    console->held = 0;

    char line[sizeof ETS_LINE_OPENING + ETS_LINE_DIGITS + 1];
    char *end = line;
    for (const char *mark = ETS_LINE_OPENING; *mark; mark++) {
        *end++ = *mark;
    }
    end = put_base64(end, console->packet, size + ETS_LINE_CHECKSUM_SIZE);
    *end++ = ETS_LINE_CLOSING;
    *end++ = '\n';
    return console->print(console->context, line, (size_t)(end - line));
}

/* Prints each line as it fills, and holds the rest. */
static int add_console_data(console_state *console, uint32_t flags, const uint8_t *data, size_t size) {
    while (size != 0) {
        size_t taken = ets_smaller(size, ETS_LINE_DATA_SIZE - (size_t)console->held);
        ets_copy_bytes(console->packet + ETS_LINE_HEADER_SIZE + console->held, data, taken);
        console->held += (uint8_t)taken;
        data += taken;
        size -= taken;
        if (console->held == ETS_LINE_DATA_SIZE && print_console_line(console, flags) != 0) {
            return -1;
        }
    }
    return 0;
}

void ets_console_init(ets_console *console, uint32_t channel, ets_write_fn print, void *context) {
    console_state *state = (console_state *)console;
    state->print = print;
    state->context = context;
    state->stream_line = state->file_line = 0;
    state->channel = (uint8_t)(channel & ETS_LINE_CHANNEL_MASK);
    state->held = 0;
}

int ets_console_stream(void *console, const void *data, size_t size) {
    console_state *state = console;
    if (add_console_data(state, 0, data, size) != 0) {
        return -1;
    }
    return state->held > 0 ? print_console_line(state, 0) : 0;
}

int ets_console_write(void *console, const void *data, size_t size) {
    return add_console_data(console, ETS_LINE_OF_FILE, data, size);
}

int ets_console_end(ets_console *console) {
    console_state *state = (console_state *)console;
    int refused = print_console_line(state, ETS_LINE_OF_FILE | ETS_LINE_LAST);
    state->file_line = 0;
    return refused;
}
