#include "formats/containers/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    WITH_GZIP_HEADER = 16, /* zlib takes this added to the window's bits. */
    MOST_DEFLATE_RATIO = 1032,
};

bool ets_is_gzip(ets_bytes bytes) {
    return ets_bytes_have(bytes, 0, "\x1f\x8b", 2);
}

static void end_inflating(void *stream) {
    inflateEnd(stream);
}

/* The last four bytes state the size, unless the file is cut short or has several members. */
static size_t likely_size(ets_bytes packed) {
    uint64_t stated = packed.size < 4 ? 0 : ets_load_little(packed.data + packed.size - 4, 4);
    return stated <= ETS_GZIP_MAX_INFLATED && stated / MOST_DEFLATE_RATIO <= packed.size ? (size_t)stated : 0;
}

static ets_status refuse(const ets_source *source, const z_stream *stream, int result, size_t position) {
    position = result == Z_BUF_ERROR ? source->bytes.size : position;
    if (result == Z_MEM_ERROR) {
        return ets_fail(source->error, ETS_OUT_OF_MEMORY, "out of memory");
    }
    return result == Z_BUF_ERROR
               ? ets_fail_at(source->error, ETS_DAMAGED, position,
                             "%s: the gzip file is cut short at byte %zu", source->name, position)
               : ets_fail_at(source->error, ETS_DAMAGED, position,
                             "%s: the gzip file is damaged, by byte %zu (%s)", source->name, position,
                             stream->msg ? stream->msg : "no reason is known");
}

ets_status ets_gunzip(const ets_source *source, ets_bytes *content) {
    ets_bytes rest = source->bytes;
    ETS_LIST(uint8_t) plain = {0};
    ETS_RESERVE(source->arena, plain, likely_size(rest) + 1);
    ets_arena *scratch = ets_arena_open_child(source->arena);
    z_stream *stream = ETS_NEW(scratch, z_stream, 1);
    int result = inflateInit2(stream, MAX_WBITS + WITH_GZIP_HEADER);
    ets_arena_defer(scratch, end_inflating, stream);
    while (result == Z_OK && plain.count <= ETS_GZIP_MAX_INFLATED) {
        ETS_RESERVE(source->arena, plain, 1);
        stream->next_in = rest.data;
        stream->avail_in = (uInt)ETS_MIN(rest.size, UINT32_MAX);
        stream->next_out = plain.items + plain.count;
        stream->avail_out = (uInt)(ETS_MIN(plain.capacity, (size_t)ETS_GZIP_MAX_INFLATED + 1) - plain.count);
        result = inflate(stream, Z_NO_FLUSH);
        plain.count = (size_t)(stream->next_out - plain.items);
        rest = (ets_bytes){stream->next_in, rest.size - (size_t)(stream->next_in - rest.data)};
        if (result == Z_STREAM_END && ets_is_gzip(rest)) {
            result = inflateReset(stream);
        }
    }
    ets_status status = ETS_OK;
    if (plain.count > ETS_GZIP_MAX_INFLATED) {
        status = ets_fail(source->error, ETS_OVER_LIMIT,
                          "%s: inflates to over the limit of %d bytes; unpack it first", source->name,
                          ETS_GZIP_MAX_INFLATED);
    } else if (result != Z_STREAM_END) {
        status = refuse(source, stream, result, source->bytes.size - rest.size);
    }
    ets_arena_close(scratch);
    if (status == ETS_OK) {
        *content = (ets_bytes){plain.items, plain.count};
    }
    return status;
}
