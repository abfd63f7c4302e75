"""A set of opened files, with its report as rows and its events as columns."""

import ctypes
import json
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from etscope import _structs as c
from etscope._library import call, library, warn
from etscope._text import text

File = str | os.PathLike[str] | bytes | bytearray | memoryview
"""A path, or a file's content."""

Grouping = Literal["op", "instruction", "module", "class", "source", "backend", "run"]


def _as_input(file: File) -> c.Input:
    if isinstance(file, bytes | bytearray | memoryview):
        data = bytes(file)
        return c.Input(b"<bytes>", data, len(data))
    os.stat(file)  # Raises the OSError that a caller expects.
    return c.Input(os.fsencode(file))


def _count(name: str, value: int) -> int:
    """ctypes would wrap what does not fit."""
    if not 0 <= value < 2**32:
        raise ValueError(f"{name} must be from 0 to {2**32 - 1}, not {value}")
    return value


def _report_document(report: ctypes.c_void_p) -> Any:
    parts: list[bytes] = []

    def write(_context: int, data: int, size: int) -> int:
        parts.append(ctypes.string_at(data, size))
        return 0

    output = c.Output(ctypes.sizeof(c.Output), c.FORMAT_JSON, write=c.WriteFunction(write))
    call("ets_report_write", report, output)
    return json.loads(b"".join(parts))


def _metadata_column(events: c.Events) -> NDArray[np.object_]:
    offsets = np.ctypeslib.as_array(events.metadata_offsets, (events.count + 1,))
    stored = ctypes.string_at(events.metadata, int(offsets[-1]))
    present = np.flatnonzero(np.diff(offsets))
    slices = map(slice, offsets[present].tolist(), offsets[present + 1].tolist())
    column = np.full(events.count, None)
    column[present] = np.fromiter(map(stored.__getitem__, slices), object, len(present))
    return column


def _columns(events: c.Events) -> dict[str, NDArray[Any]]:
    def view(name: str) -> NDArray[Any]:
        return np.ctypeslib.as_array(getattr(events, name), (events.count,))

    # The index -1, for no text, lands on the None.
    strings = np.array([*map(text, events.strings[: events.string_count]), None], dtype=object)
    return {
        **{name: strings[view(name)] for name in (*c.TEXT_COLUMNS, "run_flags")},
        **{name: view(name).copy() for name in c.INDEX_COLUMNS + c.AMOUNT_COLUMNS},
        "open": view("open").astype(bool),
        "metadata": _metadata_column(events),
    }


class Profile:
    """What `load` gives. Its files stay mapped until it is closed or collected."""

    def __init__(
        self, *files: File, debug_buffer: File | None = None, tick_rate: float | None = None
    ) -> None:
        inputs = (c.Input * len(files))(*map(_as_input, files))
        buffer = None if debug_buffer is None else ctypes.pointer(_as_input(debug_buffer))
        # The library does not copy content that it is given, so this keeps it alive.
        self._config = c.ProfileConfig(
            ctypes.sizeof(c.ProfileConfig), inputs, len(files), buffer, tick_rate or 0
        )
        self._handle = ctypes.c_void_p()
        self._lock = threading.RLock()
        call("ets_profile_open", self._handle, self._config)
        self._finalizer = weakref.finalize(self, library().ets_profile_close, self._handle)

    def close(self) -> None:
        with self._lock:
            self._finalizer()

    def __enter__(self) -> "Profile":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _answer(self, kind: str, handle: Any, *options: ctypes.Structure) -> Iterator[None]:
        """Holds an ets_report, ets_events or ets_inspection open in `handle`, and the profile with it."""
        with self._lock:
            if not self._finalizer.alive:
                raise ValueError("the profile is closed")
            call(f"ets_{kind}_open", handle, self._handle, *options)
            try:
                yield
            finally:
                getattr(library(), f"ets_{kind}_close")(handle)

    def report(
        self,
        by: Grouping | None = None,
        *,
        method: str | None = None,
        skip: int = 0,
        top: int = 0,
        depth: int = 0,
        fold: bool = False,
    ) -> list[dict[str, Any]]:
        """The rows of `etscope report --format json`, each with its group's phase, method and runs.

        They are by operator unless told, or by module if there is `fold` or `depth`.
        """
        by = by or ("module" if fold or depth else "op")
        if by not in c.GROUPINGS:
            raise ValueError(f"by must be one of {', '.join(c.GROUPINGS)}, not {by!r}")
        options = c.ReportOptions(
            size=ctypes.sizeof(c.ReportOptions),
            by=c.GROUPINGS.index(by),
            method=None if method is None else method.encode(),
            skip=_count("skip", skip),
            top=_count("top", top),
            depth=_count("depth", depth),
            fold=fold,
        )
        report = ctypes.c_void_p()
        with self._answer("report", report, options):
            document = _report_document(report)
        warn(document["warnings"])
        return [
            {"phase": group["phase"], "method": group["method"], "runs": group["runs"], **row}
            for group in document["groups"]
            for row in group["rows"]
        ]

    def events(self) -> dict[str, NDArray[Any]]:
        """Every event as stored, in NumPy columns that pandas.DataFrame and pyarrow.table take as they are.

        Absent text is None, and an absent chain, instruction or delegate id is -1. Times are raw ticks.
        """
        events = ctypes.POINTER(c.Events)()
        with self._answer("events", events):
            warn(map(text, events.contents.warnings[: events.contents.warning_count]))
            return _columns(events.contents)


def load(*files: File, debug_buffer: File | None = None, tick_rate: float | None = None) -> Profile:
    """Opens traces with their .pte and ETRecord, in any order. `tick_rate` is in ticks per second."""
    return Profile(*files, debug_buffer=debug_buffer, tick_rate=tick_rate)
