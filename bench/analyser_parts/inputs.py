"""The files that the analyser is timed on. Zeros are written as holes, so gigabytes take no disk."""

import io
import os
import shutil
import struct
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CHUNK = 1 << 16
ZEROS = bytes(CHUNK)


@dataclass(frozen=True)
class FileSet:
    etdump: Path
    etrecord: Path
    pte: Path

    @staticmethod
    def named(folder: Path, name: str) -> "FileSet":
        return FileSet(*(folder / f"{name}.{extension}" for extension in ("etdp", "etrecord", "pte")))


class SparseFile(io.FileIO):
    def write(self, data: Any) -> int:
        if data != ZEROS:
            return super().write(data)
        self.truncate(self.seek(CHUNK, os.SEEK_CUR))
        return CHUNK


def _unpack(archive: Path, folder: Path) -> None:
    with tarfile.open(archive, "r:xz") as members:
        for member in members:
            if content := members.extractfile(member):
                with SparseFile(folder / Path(member.name).name, "w") as file:
                    shutil.copyfileobj(content, file, CHUNK)


def find_or_make(root: Path) -> FileSet:
    """SmolLM2 from ETSCOPE_BENCH_DATA or the reference files; failing both, a model exported here."""
    if given := os.environ.get("ETSCOPE_BENCH_DATA"):
        return FileSet.named(Path(given), "smollm2")
    archive = Path(os.environ.get("ETSCOPE_REFERENCE", root.parent / "shared"), "corpus", "smollm2.tar.xz")
    name = "smollm2" if archive.exists() else "transformer"
    folder = root / "build" / "bench" / name
    if not folder.exists():
        print(f"Preparing {folder}", file=sys.stderr)
        partial = folder.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        if archive.exists():
            _unpack(archive, partial)
        else:
            subprocess.run(
                [sys.executable, Path(__file__).with_name("make_dump.py"), partial / name], check=True
            )
        partial.rename(folder)
    return FileSet.named(folder, name)


def _run_positions(dump: bytes) -> list[int]:
    """Where each RunData table is in a size-prefixed ETDump."""

    def follow(position: int) -> int:
        return position + int.from_bytes(dump[position : position + 4], "little")

    root = follow(4)
    vtable = root - struct.unpack_from("<i", dump, root)[0]
    runs = follow(root + struct.unpack_from("<H", dump, vtable + 6)[0])
    return [follow(runs + 4 + 4 * index) for index in range(struct.unpack_from("<I", dump, runs)[0])]


def repeat_runs(etdump: Path, times: int, path: Path) -> Path:
    """FlatBuffers offsets are relative, so a new root can list the runs of several whole copies."""
    dump = etdump.read_bytes()
    dump += bytes(-len(dump) % 8)
    runs = [copy * len(dump) + position for copy in range(times) for position in _run_positions(dump)]
    # Size, root offset, identifier; a vtable with only run_data; the root table; the vector's length.
    head = struct.Struct("<II4s4HiII")
    first_copy = (head.size + 4 * len(runs) + 7) // 8 * 8
    offsets = [first_copy + position - (head.size + 4 * index) for index, position in enumerate(runs)]
    with path.open("wb") as file:
        file.write(head.pack(first_copy + times * len(dump) - 4, 16, dump[8:12], 8, 8, 0, 4, 8, 4, len(runs)))
        file.write(struct.pack(f"<{len(runs)}I", *offsets).ljust(first_copy - head.size, b"\0"))
        for _ in range(times):
            file.write(dump)
    return path


def record_with_weights(etrecord: Path, size: int, path: Path) -> Path:
    """A copy in which each state dict is `size` zero bytes."""
    with zipfile.ZipFile(etrecord) as old, SparseFile(path, "w") as file, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            with new.open(name, "w", force_zip64=True) as entry:
                if name.endswith("_state_dict"):
                    for _ in range(size // CHUNK):
                        entry.write(ZEROS)
                else:
                    with old.open(name) as content:
                        shutil.copyfileobj(content, entry, CHUNK)
    return path


def program_with_more_weights(pte: Path, size: int, path: Path) -> Path:
    """A copy with `size` more bytes at its end, where the segments are."""
    with pte.open("rb") as old, SparseFile(path, "w") as new:
        shutil.copyfileobj(old, new, CHUNK)
        new.truncate(pte.stat().st_size + size)
    return path
