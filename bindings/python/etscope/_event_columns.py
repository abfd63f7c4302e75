"""A trace's events as NumPy columns."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from etscope import _structs as c
from etscope._text import text


def _metadata_column(events: c.Events) -> NDArray[np.object_]:
    offsets = np.ctypeslib.as_array(events.metadata_offsets, (events.count + 1,))
    stored = ctypes.string_at(events.metadata, int(offsets[-1]))
    present = np.flatnonzero(np.diff(offsets))
    slices = map(slice, offsets[present].tolist(), offsets[present + 1].tolist())
    column = np.full(events.count, None)
    column[present] = np.fromiter(map(stored.__getitem__, slices), object, len(present))
    return column


def event_columns(events: c.Events) -> dict[str, NDArray[Any]]:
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
