"""A second reader of journals, which follows docs/journal-format.md and shares nothing with the first.

It is given only sound files. Its events have the field names of `etscope events`.
"""

import re
import struct
from collections import namedtuple
from types import SimpleNamespace

CHUNK_MAGIC = b"\x89ETC"
LINEAR, RING, STREAM = range(3)
LOST_NAME = "(name lost)"
PLACES = ("stored", "external", "summary", "dropped")

Header = namedtuple(
    "Header",
    "size layout names_used stack_offset chunks_offset chunk_size ring_chunks sequence "
    "lost_spans lost_values lost_logs",
)


def read_header(data):
    assert data[:10] == b"\x89ETS\r\n\x1a\n\x01\x00"
    return Header._make(struct.unpack_from("<10xH4xB7x6I40xQ2I", data))


def read_position(data, offset):
    fields = ("time", "spans", "values", "logs", "run", "block", "method", "flags", "chain", "instruction")
    return SimpleNamespace(**dict(zip(fields, struct.unpack_from("<2Q6I2i", data, offset), strict=True)))


def read_names(table):
    names, offset = {0: None}, 0
    while offset < len(table):
        (length,) = struct.unpack_from("<I", table, offset)
        names[offset // 4 + 1] = table[offset + 4 : offset + 4 + length].decode()
        offset += (4 + length + 1 + 3) // 4 * 4
    return names


def word(data, offset):
    return struct.unpack_from("<I", data, offset)[0]


def chunk_at(data, offset):
    assert data[offset : offset + 4] == CHUNK_MAGIC
    return data[offset : offset + 64 + (word(data, offset + 12) >> 6) * 8]


def checksum(data):
    value = 1
    for (each,) in struct.iter_unpack("<I", data):
        value = (value ^ each) * 0x9E3779B1 % 2**32
        value ^= value >> 15
    return value


def split_stream(data):
    """The last header packet, and the chunks."""
    last_header, chunks = None, []
    for match in re.finditer(b"\x89ET[SC]", data):
        start = match.start()
        if match[0] == CHUNK_MAGIC:
            chunks.append(chunk_at(data, start))
            assert checksum(chunks[-1][8:]) == word(chunks[-1], 4)
        elif checksum(data[start + 16 : start + word(data, start + 32)]) == word(data, start + 12):
            last_header = data[start:]
    return last_header, chunks


def split_memory(data):
    header = read_header(data)
    if header.layout == RING:
        slots = range(header.ring_chunks or header.sequence + 1)
        chunks = [chunk_at(data, header.chunks_offset + slot * header.chunk_size) for slot in slots]
        return data, sorted(chunks, key=lambda chunk: word(chunk, 8))
    chunks = [chunk_at(data, header.chunks_offset)]
    while word(chunks[-1], 8) != header.sequence:
        chunks.append(chunk_at(data, header.chunks_offset + sum(map(len, chunks))))
    return data, chunks


def read_tensors(record, count):
    tensors, offset = [], 24
    for _ in range(count):
        _, place, rank, payload_size = struct.unpack_from("<BBHI", record, offset)
        numbers = list(struct.unpack_from(f"<{2 * rank}q", record, offset + 16))
        tensors.append({"sizes": numbers[:rank], "strides": numbers[rank:], "state": PLACES[place]})
        offset += 16 + 16 * rank
        if PLACES[place] == "summary":
            summary = struct.unpack_from("<3d2Q", record, offset)
            tensors[-1].update(zip(("min", "max", "mean", "nans", "infinities"), summary, strict=True))
        offset += (payload_size + 7) // 8 * 8
    return tensors


class Journal:
    def __init__(self, data):
        head, chunks = split_stream(data) if read_header(data).layout == STREAM else split_memory(data)
        header = read_header(head)
        self.names = read_names(head[header.size : header.size + header.names_used])
        self.events = []
        self.dropped = {"spans": header.lost_spans, "values": header.lost_values, "logs": header.lost_logs}
        self.position = read_position(bytes(48), 0)
        for chunk in chunks:
            reached, self.position = self.position, read_position(chunk, 16)
            for count in self.dropped:
                self.dropped[count] += getattr(self.position, count) - getattr(reached, count)
            self.read_records(chunk)
        self.position = read_position(head, 128)
        for slot in reversed(range(word(chunks[-1], 12) & 63)):
            *site, identity, handle, start = struct.unpack_from(
                "<2i2IQ", head, header.stack_offset + 24 * slot
            )
            self.add_span(handle & 3, identity, site, start=str(start), open=True)

    def add(self, kind, site=(-1, 0), **fields):
        method = self.names[self.position.method]
        self.events.append(
            {"type": kind, "method": method, "chain": site[0], "instruction": site[1], **fields}
        )

    def add_span(self, kind, identity, site, name=None, **fields):
        if kind == 3:
            self.add("span", site, delegate_id=identity, **fields)
        elif kind == 2:
            self.add("span", site, delegate_name=name or self.names[identity] or LOST_NAME, **fields)
        else:
            self.add("span", site, name=name or self.names[identity], **fields)

    def finish_span(self, kind, identity, site, start, end, **fields):
        self.position.time = end
        self.position.spans += 1
        self.add_span(kind, identity, site, start=str(start), end=str(end), open=False, **fields)

    def read_records(self, chunk):
        readers = {
            **dict.fromkeys((1, 2, 3), self.read_long_span),
            **dict.fromkeys((4, 5), self.read_run),
            **dict.fromkeys((8, 9), self.read_allocation),
            10: self.read_log_line,
            12: self.read_value,
        }
        offset = 64
        while offset < len(chunk):
            head = word(chunk, offset)
            kind, size = head >> 2 & 63, 8 if head & 3 else (head >> 8) * 8
            if head & 3:
                self.read_short_span(head, word(chunk, offset + 4))
            elif kind in readers:
                readers[kind](kind, chunk[offset : offset + size])
            offset += size

    def read_short_span(self, first, second):
        position, duration = self.position, second >> 3
        end = position.time + (first >> 17) + (0 if first & 4 else duration)
        position.instruction += 0 if second & 4 else second & 3
        site = (-1, 0) if second & 4 else (position.chain, position.instruction)
        self.finish_span(first & 3, first >> 3 & 0x3FFF, site, end - duration, end)

    def read_long_span(self, kind, record):
        identity, *site, start, end = struct.unpack_from("<4xI2i2Q", record)
        metadata_size, name_size = struct.unpack_from("<2I", record, 32) if len(record) >= 48 else (0, 0)
        metadata, name = record[48:][:metadata_size], record[48 + metadata_size :][:name_size]
        self.position.chain, self.position.instruction = site
        self.finish_span(
            kind, identity, site, start, end, name=name[:-1].decode(), metadata=metadata.hex() or None
        )

    def read_run(self, kind, record):
        position = self.position
        if kind == 4:
            position.block, position.method, position.flags, position.time = struct.unpack_from(
                "<4x3IQ", record
            )
        else:
            position.time += word(record, 4)
        position.run += 1
        position.chain = position.instruction = 0

    def read_allocation(self, kind, record):
        owner, size = struct.unpack_from("<4xIQ", record)
        self.add(
            "allocation", bytes=size, **({"allocator": owner} if kind == 8 else {"name": self.names[owner]})
        )

    def read_log_line(self, _, record):
        line, ticks, level, *sizes = struct.unpack_from("<4xIQ4H", record)
        texts = struct.unpack_from("{}s{}s{}s".format(*sizes), record, 24)
        fields = dict(zip(("file", "function", "message"), map(bytes.decode, texts), strict=True))
        self.position.logs += 1
        self.add("log", start=str(ticks), level=chr(level), line=line, **fields)

    def read_value(self, _, record):
        value_type, flags, *site, identity, count = struct.unpack_from("<4x2H2i2I", record)
        fields = {"output": bool(flags & 1)}
        if flags & 256:
            fields["delegate_name"] = self.names[identity] or LOST_NAME
        elif flags & 2:
            fields["delegate_id"] = identity
        if value_type <= 4:
            (fields["value"],) = struct.unpack_from("<" + "qqfd"[value_type - 1], record, 24)
        else:
            fields["tensors"] = read_tensors(record, count)
        self.position.values += all(tensor["state"] != "dropped" for tensor in fields.get("tensors", ()))
        self.add("value", site, **fields)
