"""A journal file's attributes and its runs' inputs, read as docs/journal-format.md describes."""

import re
import struct
from dataclasses import dataclass

from support.journal import read_header, split_memory, word

INPUTS_RECORD = 13


@dataclass
class Recording:
    attributes: dict[str, str]
    inputs: list[tuple[list, int | None]]  # For each run, the inputs' sizes and the position.


def leb128_numbers(data):
    for match in re.finditer(rb"[\x80-\xff]*[\x00-\x7f]", data):
        yield sum((byte & 0x7F) << 7 * place for place, byte in enumerate(match[0]))


def read_inputs(payload):
    numbers, sizes = leb128_numbers(payload), []
    position = next(numbers)
    while tag := next(numbers, 0):
        if tag <= 2:
            sizes.append(None if tag == 1 else sizes[-1])
        else:
            sizes.append([1] * (tag - 32) if tag >= 32 else [next(numbers) for _ in range(tag - 3)])
    return sizes, position - 1 if position else None


def read_attributes(table):
    offset = 0
    while offset < len(table):
        (length,) = struct.unpack_from("<I", table, offset)
        text = table[offset + 4 : offset + 4 + length + 1]
        if text.startswith(b"\0A\0\0"):
            yield text[4:].decode().split("\0")[:2]
        offset += (4 + length + 1 + 3) // 4 * 4


def read_recording(data):
    header, inputs = read_header(data), []
    for chunk in split_memory(data)[1]:
        offset = 64
        while offset < len(chunk):
            head = word(chunk, offset)
            size = 8 if head & 3 else (head >> 8) * 8
            if head & 0xFF == INPUTS_RECORD << 2:
                inputs.append(read_inputs(chunk[offset + 4 : offset + size]))
            offset += size
    return Recording(dict(read_attributes(data[header.size : header.size + header.names_used])), inputs)


def read_recordings(path):
    data = path.read_bytes()
    return [read_recording(data[found.start() :]) for found in re.finditer(b"\x89ETS\r\n", data)]
