"""A store is a folder of Parquet files, which grows by a whole batch at a time:

    STORE/etscope-fleet                  names the format, and is locked while traces are added
    STORE/batches/NAME/TABLE.parquet     the tables of some hundreds of traces
    STORE/partial/                       batches that are being written

A batch is written under partial/ and then renamed. Its table of files is the only record of what was
ingested, so whenever the process is killed, each trace is either in every table or in none.
"""

import errno
import fcntl
import os
import shutil
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy
import pyarrow
import pyarrow.parquet

from etscope._library import EtscopeError
from etscope.fleet._engines import Engine

TRACE_TABLES = ("tracks", "labels", "runs", "sites", "failures")
_MARKER, _FORMAT = "etscope-fleet", "1\n"
_MOST_BYTES_HELD = 6 << 20  # Of one table, by one worker.


def _check_format(store: Path) -> None:
    if not (store / _MARKER).is_file():
        raise EtscopeError(f"{store}: is not a store; `ingest` makes one in a new or empty folder")
    # The file is empty if the store's first ingest was killed at once.
    if (store / _MARKER).read_text() not in (_FORMAT, ""):
        raise EtscopeError(f"{store}: is a store of another version of etscope")


@contextmanager
def adding_to(store: Path) -> Iterator[None]:
    """Makes the store if there is none, and keeps other writers out."""
    store.mkdir(parents=True, exist_ok=True)
    if not any(store.iterdir()):
        (store / _MARKER).touch()
    _check_format(store)
    with open(store / _MARKER, "r+") as marker:
        try:
            fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise EtscopeError(f"{store}: another ingest is adding to it; wait for that to end") from None
        marker.write(_FORMAT)
        marker.flush()
        shutil.rmtree(store / "partial", ignore_errors=True)
        for folder in ("partial", "batches"):
            (store / folder).mkdir(exist_ok=True)
        yield


def register_tables(engine: Engine, store: Path, names: tuple[str, ...]) -> bool:
    """Gives the engine these tables, all from the same batches. Returns whether the store has them yet."""
    _check_format(store)
    batches = sorted(store.glob("batches/*"))
    for name in names:
        # A batch of nothing but bad files has only the table of files.
        files = [file for batch in batches if (file := batch / f"{name}.parquet").exists()]
        if not files:
            return False
        engine.add_files(name, files)
    return True


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Batch:
    """Gathers traces' tables. Nothing is in the store until `commit`."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self._folder = store / "partial" / uuid.uuid4().hex
        self._folder.mkdir()
        self._writers: dict[str, pyarrow.parquet.ParquetWriter] = {}
        self._held: dict[str, dict[str, pyarrow.Table]] = defaultdict(dict)
        self._held_bytes: dict[str, int] = defaultdict(int)

    def add(self, trace: str, tables: dict[str, pyarrow.Table]) -> None:
        for name, table in tables.items():
            self._held[name][trace] = table
            self._held_bytes[name] += table.get_total_buffer_size()
            if self._held_bytes[name] > _MOST_BYTES_HELD:
                self._write_held(name)

    def _write_held(self, name: str) -> None:
        held = self._held.pop(name)
        self._held_bytes[name] = 0
        owners = numpy.repeat(numpy.arange(len(held)), [len(table) for table in held.values()])
        table = pyarrow.concat_tables(held.values()).combine_chunks()
        self._write(name, table.add_column(0, "trace", pyarrow.array(list(held)).take(owners)))

    def _write(self, name: str, table: pyarrow.Table) -> None:
        if name not in self._writers:
            file = self._folder / f"{name}.parquet"
            self._writers[name] = pyarrow.parquet.ParquetWriter(file, table.schema, compression="zstd")
        self._writers[name].write_table(table)

    def commit(self, name: str, files: pyarrow.Table) -> None:
        """A task that is run twice must give one `name`, so that only one of its batches is kept."""
        for table in list(self._held):
            self._write_held(table)
        self._write("files", files)
        for writer in self._writers.values():
            writer.close()
        for path in (*self._folder.iterdir(), self._folder):
            _sync(path)
        try:
            self._folder.rename(self._store / "batches" / name)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
            shutil.rmtree(self._folder)
