/* Finding the files and streams that a console log carries. */
#ifndef ETS_FORMATS_TRACES_CONSOLE_TEXT_H
#define ETS_FORMATS_TRACES_CONSOLE_TEXT_H

#include "formats/source.h"

typedef enum ets_printed_kind {
    ETS_PRINTED_STREAM,      /* A streamed journal, which may have gaps. */
    ETS_PRINTED_FILE,        /* A journal or an ETDump. */
    ETS_PRINTED_RUNNER_DUMP, /* The ETDump that ExecuTorch's Arm runner printed. */
} ets_printed_kind;

/* One stream or file that was printed to the console. */
typedef struct ets_printed_trace {
    ets_printed_kind kind;
    size_t line; /* Of the log, from 1, where it begins. */
    ETS_LIST(uint8_t) data;
    ets_bytes debug_buffer; /* What the Arm runner printed with it. */
    bool starts_late;
    bool ended; /* A file's last line came. */
    size_t missing_lines;
    size_t first_gap; /* The line of the log that follows the first missing one. */
} ets_printed_trace;

typedef struct ets_console_log {
    ETS_LIST(ets_printed_trace) traces; /* In order of their first lines. */
    size_t damaged_lines;
    size_t first_damaged_line;
} ets_console_log;

/* Copies the log without zero bytes and control sequences (colours), with "\n" for every line ending. */
char *ets_plain_text(ets_arena *arena, ets_bytes bytes, size_t *size);

/* Whether `bytes` has any of the marks that ets_scan_console looks for. */
bool ets_has_console_marks(ets_bytes bytes);

/* Never fails: what cannot be decoded is counted. */
ets_console_log ets_scan_console(ets_arena *arena, ets_bytes bytes);

#endif
