"""Runs one of the analyser's readers alone, through tests/readers/print_format.c."""

import json
from dataclasses import dataclass

from support import paths
from support.command import Command


@dataclass
class Refused:
    message: str


def read_files(kind, files):
    """What the reader makes of each file, or why it refused."""
    output = Command(paths.COMMAND.with_name("print_format"))(kind, *files, errors="replace").stdout
    lines = [line.partition("\t") for line in output.split("\n")[:-1]]
    return [Refused(json.loads(error)) if error else json.loads(value) for value, _, error in lines]


def read_contents(kind, contents, folder):
    files = [folder / f"case{number}" for number in range(len(contents))]
    for file, content in zip(files, contents, strict=True):
        file.write_bytes(content)
    return read_files(kind, files)
