"""A worker, on a thread or on a Spark executor, computes the digests of traces, and reads them."""

import functools
import gzip
import hashlib
import os
import zlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pyarrow

from etscope import _structs as c
from etscope._library import EtscopeError
from etscope._profile import Profile
from etscope._text import text
from etscope.fleet._store import TRACE_TABLES, Batch

_MOST_MESSAGES = 5

FILES = pyarrow.schema(
    {
        "path": pyarrow.string(),
        "size": pyarrow.int64(),
        "modified": pyarrow.int64(),
        "trace": pyarrow.string(),
        "error": pyarrow.string(),
        "warnings": pyarrow.string(),
    }
)


class File(NamedTuple):
    path: str
    size: int
    modified: int
    trace: str = ""
    """The digest of its content, once that is known."""

    def as_row(self) -> dict[str, object]:
        return {**self._asdict(), "path": text(os.fsencode(self.path))}


@dataclass
class Tally:
    """How many files had each outcome, with the messages of the first few."""

    counts: Counter[str] = field(default_factory=Counter)
    messages: dict[str, list[str]] = field(default_factory=dict)

    def note(self, outcome: str, message: str) -> None:
        self.merge(Tally(Counter({outcome: 1}), {outcome: [message]}))

    def merge(self, other: "Tally") -> None:
        self.counts += other.counts
        for outcome, messages in other.messages.items():
            self.messages[outcome] = [*self.messages.get(outcome, ()), *messages][:_MOST_MESSAGES]


def _digest(path: str) -> str:
    """A trace has one digest whether or not it is gzipped."""
    with open(path, "rb") as file:
        try:
            return hashlib.file_digest(gzip.GzipFile(fileobj=file), "sha256").hexdigest()[:32]
        except (gzip.BadGzipFile, EOFError, zlib.error):
            file.seek(0)
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def add_digests(files: list[File]) -> tuple[list[File], Tally]:
    digested, tally = [], Tally()
    for file in files:
        try:
            digested.append(file._replace(trace=_digest(file.path)))
        except OSError as error:
            tally.note("unread", f"{file.path}: {error.strerror}")
    return digested, tally


@functools.lru_cache(maxsize=1)
def open_models(paths: tuple[Path, ...], _ingest: str) -> Profile | None:
    """Opens them once for each process and ingest, since an ETRecord takes far longer to read than a trace.

    `_ingest` is only part of the cache's key, so that a later ingest reads the files again.
    """
    return Profile(*paths) if paths else None


def _lacks_its_model(tables: dict[str, pyarrow.Table]) -> bool:
    """An ETRecord may match another version's runs, so a trace with a fingerprint needs its program too."""
    runs = zip(*(tables["runs"][column].to_pylist() for column in ("track", "phase")), strict=True)
    executed = {track for track, phase in runs if phase == "execute"}
    return any(
        (track["fingerprint"] and not track["program"])
        or (track["track"] in executed and not track["etrecord"])
        for track in tables["tracks"].to_pylist()
    )


def _read(file: File, models: Profile | None) -> tuple[dict[str, pyarrow.Table], list[str]]:
    try:
        with Profile(file.path) as profile:
            tables, warnings = profile._tables(TRACE_TABLES, models)
    finally:
        now = os.stat(file.path)
        if (now.st_size, now.st_mtime_ns) != (file.size, file.modified):
            raise OSError(0, "it is still being written")
    return {name: pyarrow.table(table) for name, table in tables.items()}, warnings


@dataclass(frozen=True)
class Reader:
    store: Path
    models: tuple[Path, ...]
    ingest: str
    """Tells this ingest from any other."""

    def __call__(self, files: list[File]) -> Tally:
        """Adds one batch to the store. Its table of files leaves out those that may be readable later."""
        models = open_models(self.models, self.ingest)
        batch, tally, rows = Batch(self.store), Tally(), []
        for file in files:
            try:
                tables, warnings = _read(file, models)
            except OSError as error:
                tally.note("unread", f"{file.path}: {error.strerror}")
                continue
            except EtscopeError as error:
                is_damaged = error.status not in (c.IO_ERROR, c.OUT_OF_MEMORY)
                tally.note("bad" if is_damaged else "unread", str(error))
                rows += [{**file.as_row(), "error": str(error)}] if is_damaged else []
                continue
            if models and _lacks_its_model(tables):
                tally.note("waiting", file.path)
                continue
            batch.add(file.trace, tables)
            rows.append({**file.as_row(), "warnings": "\n".join(warnings) or None})
            tally.counts["added"] += 1
            if warnings:
                tally.note("warned", warnings[0])
        if rows:
            batch.commit(f"{self.ingest}-{files[0].trace}", pyarrow.Table.from_pylist(rows, FILES))
        return tally
