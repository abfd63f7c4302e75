"""Adds the traces that a store does not have yet.

Files are taken in rounds, so that memory does not grow with their number. In each round, one whose path, size
and time the store knows is passed over unread. The rest are identified by a digest of their content, and
those that the store does not have under any path are read in batches.
"""

import itertools
import os
import stat
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow

from etscope._library import EtscopeError
from etscope.fleet._engines import Engine
from etscope.fleet._reading import FILES, File, Reader, Tally, add_digests, open_models
from etscope.fleet._store import adding_to, register_tables

_ROUND_SIZE = 20_000
_SMALLEST_BATCH, _LARGEST_BATCH = 16, 500


def _walk(path: str, store: str, tally: Tally) -> Iterator[File]:
    """A hidden name is passed over, as an upload that is under way has one. So is a link to a folder."""
    try:
        found = os.stat(path)
        if stat.S_ISREG(found.st_mode):
            yield File(path, found.st_size, found.st_mtime_ns)
        elif stat.S_ISDIR(found.st_mode) and path != store and not os.path.islink(path):
            with os.scandir(path) as entries:
                for entry in entries:
                    if not entry.name.startswith("."):
                        yield from _walk(entry.path, store, tally)
    except OSError as error:
        tally.note("unread", f"{path}: {error.strerror}")


def _without_known(engine: Engine, files: list[File], *columns: str) -> list[File]:
    """Those that no file in the store equals in all these columns."""
    if not files:
        return []
    listed = pyarrow.Table.from_pylist([file.as_row() for file in files], FILES)
    engine.add_table("listed", listed.append_column("number", pyarrow.array(range(len(files)))))
    same = " AND ".join(f"files.{column} = listed.{column}" for column in columns)
    new = engine.query(f"SELECT number FROM listed WHERE NOT EXISTS (SELECT 1 FROM files WHERE {same})")
    return [files[number] for number in sorted(row["number"] for row in new)]


def _in_batches(files: list[File], workers: int) -> list[list[File]]:
    size = min(max(len(files) // (4 * workers), _SMALLEST_BATCH), _LARGEST_BATCH)
    return [files[first : first + size] for first in range(0, len(files), size)]


def _ingest_round(engine: Engine, reader: Reader, listed: list[File], tally: Tally) -> None:
    has_files = register_tables(engine, reader.store, ("files",))
    unknown = _without_known(engine, listed, "path", "size", "modified") if has_files else listed
    tally.counts["known"] += len(listed) - len(unknown)
    digested: list[File] = []
    for files, unread in engine.map(add_digests, _in_batches(unknown, engine.workers)):
        digested += files
        tally.merge(unread)
    distinct = sorted({file.trace: file for file in reversed(digested)}.values())
    new = _without_known(engine, distinct, "trace") if has_files else distinct
    tally.counts["known"] += len(digested) - len(new)
    for batch in engine.map(reader, _in_batches(new, engine.workers)):
        tally.merge(batch)


def ingest(engine: Engine, store: Path, traces: Sequence[Path], models: Sequence[Path]) -> Tally:
    for path in traces:
        if not path.exists():
            raise EtscopeError(f"{path}: there is no such file or folder")
    reader = Reader(store.resolve(), tuple(path.absolute() for path in models), uuid.uuid4().hex[:12])
    open_models(reader.models, reader.ingest)  # A bad one is refused here, before there is a store.
    tally = Tally()
    files = (file for path in traces for file in _walk(str(path.resolve()), str(reader.store), tally))
    with adding_to(reader.store):
        while listed := sorted(itertools.islice(files, _ROUND_SIZE)):
            _ingest_round(engine, reader, listed, tally)
    return tally
