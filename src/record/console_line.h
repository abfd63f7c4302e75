/* A line of console text, as its writer and its reader both know it.
 *
 * It is the opening mark, a packet in base64 without padding, and the closing mark. A packet is:
 *
 *   1 byte     the channel, with the flags below
 *   3 bytes    the line's number in its stream or file, from 0, little-endian
 *   0 to 46    data
 *   4 bytes    the CRC-32 of all that, as zlib computes it, little-endian */
#ifndef ETS_RECORD_CONSOLE_LINE_H
#define ETS_RECORD_CONSOLE_LINE_H

#define ETS_LINE_OPENING "@ets["
#define ETS_LINE_CLOSING ']'

enum {
    ETS_LINE_HEADER_SIZE = 4,
    ETS_LINE_DATA_SIZE = 46,
    ETS_LINE_CHECKSUM_SIZE = 4,
    ETS_LINE_PACKET_SIZE = ETS_LINE_HEADER_SIZE + ETS_LINE_DATA_SIZE + ETS_LINE_CHECKSUM_SIZE,
    ETS_LINE_DIGITS = ETS_LINE_PACKET_SIZE / 3 * 4,
    ETS_LINE_NUMBER_MASK = 0xffffff,

    ETS_LINE_CHANNEL_MASK = 0x3f,
    ETS_LINE_OF_FILE = 0x40, /* Otherwise it is of a stream. */
    ETS_LINE_LAST = 0x80,    /* Of its file. */
};

#endif
