#include "formats/unreadable.h"

#include <ctype.h>

#define COPY_AS_BYTES "copy it again as bytes, as `adb pull` and `scp` do"

enum {
    SHOWN_COLUMNS = 80,
    REWRITTEN_MAGIC_SIZE = 32,
};

/* Files that belong to another command, or need one more step. */
static const struct {
    size_t offset;
    const char *magic, *cause;
} lookalikes[] = {
    {0, "\x93NUMPY", "is a NumPy array, which only `etscope run --input` takes"},
    {0, "version https://git-lfs", "is a Git LFS pointer; fetch the file with `git lfs pull`"},
    {0, "\x1f\x8b", "is compressed with gzip several times over; unpack it first"},
    {1, "7zXZ", "is compressed with xz; unpack it first"},
};

/* As a C string would spell it, so that text reads as text, and nothing reaches the terminal as a control. */
static const char *show_start(ets_arena *arena, ets_bytes bytes) {
    const char *shown = "";
    size_t used = 0;
    for (; used < bytes.size && strlen(shown) < SHOWN_COLUMNS; used++) {
        uint8_t byte = bytes.data[used];
        shown = isprint(byte)  ? ets_format(arena, "%s%c", shown, byte)
                : byte == '\n' ? ets_format(arena, "%s\\n", shown)
                               : ets_format(arena, "%s\\x%02x", shown, byte);
    }
    return ets_format(arena, "\"%s\"%s", shown, used < bytes.size ? "..." : "");
}

/* A journal begins "\x89ETS\r\n\x1a\n" so that any handling as text changes it. This says what was done to
 * the file, or gives NULL if it is no journal or its magic number is intact. */
static const char *diagnose_journal_magic(ets_bytes bytes) {
    char start[REWRITTEN_MAGIC_SIZE + 1] = {0};
    for (size_t i = 0, size = 0; i < ETS_MIN(bytes.size, (size_t)REWRITTEN_MAGIC_SIZE); i++) {
        start[size] = (char)bytes.data[i];
        size += bytes.data[i] != 0;
    }
    const char *letters = strstr(start, "ETS");
    size_t line_end = letters ? strspn(letters + 3, "\r\n") : 0;
    if (line_end == 0 || letters[3 + line_end] != '\x1a') {
        return NULL;
    }
    if (ets_bytes_have(bytes, 0,
                       "\x89"
                       "ETS",
                       4)) {
        return ets_bytes_have(bytes, 4, "\r\n\x1a\n", 4) || bytes.size < 8
                   ? NULL
                   : "is a journal whose line ends a transfer changed, as `adb shell cat` does";
    }
    return memmem(bytes.data, ETS_MIN(bytes.size, (size_t)REWRITTEN_MAGIC_SIZE), "ETS", 3)
               ? "is a journal that was decoded and saved as text"
               : "is a journal that was saved as UTF-16 text, as PowerShell's > does";
}

/* Undoes a change of every LF to CR LF. Gives no bytes if the file is text, or cannot have been changed so.
 */
static ets_bytes restore_line_ends(ets_arena *arena, ets_bytes bytes) {
    size_t count = 0;
    const uint8_t *end = bytes.data + bytes.size;
    for (const uint8_t *at = bytes.data; (at = memchr(at, '\n', (size_t)(end - at))); at++, count++) {
        if (at == bytes.data || at[-1] != '\r') {
            return (ets_bytes){0};
        }
    }
    if (count == 0 || !memchr(bytes.data, 0, bytes.size)) {
        return (ets_bytes){0};
    }
    uint8_t *restored = ETS_NEW(arena, uint8_t, bytes.size);
    size_t size = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        size -= bytes.data[i] == '\n';
        restored[size++] = bytes.data[i];
    }
    return (ets_bytes){restored, size};
}

/* Other formats have no magic number that shows changed line ends. For them, the proof is that the file can
 * be read once its line ends are restored. */
static bool reads_with_line_ends_restored(const ets_source *source, ets_input_reader read) {
    ets_arena *scratch = ets_arena_open_child(source->arena);
    ets_inputs *inputs = ETS_NEW(scratch, ets_inputs, 1);
    ets_source restored = {source->name, restore_line_ends(scratch, source->bytes), scratch,
                           &inputs->warnings};
    bool reads = restored.bytes.size > 0 && read(&restored, inputs) == ETS_OK;
    ets_arena_close(scratch);
    return reads;
}

ets_status ets_read_or_blame_transfer(const ets_source *source, ets_inputs *inputs, ets_input_reader read) {
    ets_status status = read(source, inputs);
    if (status == ETS_OK) {
        return status;
    }
    const char *cause = diagnose_journal_magic(source->bytes);
    if (!cause && reads_with_line_ends_restored(source, read)) {
        cause = "is damaged: a transfer changed its line ends to CR LF, as `adb shell cat` does";
    }
    return cause ? ets_fail(source->error, status, "%s: %s; " COPY_AS_BYTES, source->name, cause) : status;
}

ets_status ets_refuse_unknown(const ets_source *source) {
    ets_bytes bytes = source->bytes;
    if (bytes.size == 0) {
        return ets_fail(source->error, ETS_UNSUPPORTED, "%s: is empty", source->name);
    }
    for (size_t i = 0; i < ETS_COUNT(lookalikes); i++) {
        if (ets_bytes_have(bytes, lookalikes[i].offset, lookalikes[i].magic, strlen(lookalikes[i].magic))) {
            return ets_fail(source->error, ETS_UNSUPPORTED, "%s: %s", source->name, lookalikes[i].cause);
        }
    }
    const char *rewritten = diagnose_journal_magic(bytes);
    if (rewritten) {
        return ets_fail(source->error, ETS_UNSUPPORTED, "%s: %s; " COPY_AS_BYTES, source->name, rewritten);
    }
    bool is_binary = memchr(bytes.data, 0, ETS_MIN(bytes.size, (size_t)SHOWN_COLUMNS)) != NULL;
    return ets_fail(
        source->error, ETS_UNSUPPORTED,
        "%s: is not a journal, an ETDump, a log from ExecuTorch, a .pte, a .bpte or an ETRecord%s. "
        "It begins with %s",
        source->name, is_binary ? " (an ETDump's tensors go after --debug-buffer)" : "",
        show_start(source->arena, bytes));
}
