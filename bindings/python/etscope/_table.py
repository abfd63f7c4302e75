"""A table from the library, for other engines: through Arrow's PyCapsule interface, or as a data frame."""

import ctypes
import sys
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from etscope import _structs as c
from etscope._library import call, items, library
from etscope._text import optional_text, text

if TYPE_CHECKING:
    import pandas

_Release = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_CAPSULE_NAME = b"arrow_array_stream"  # A capsule keeps this pointer, and does not copy the text.
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class _ArrowArrayStream(ctypes.Structure):
    _fields_ = (("getters", ctypes.c_void_p * 3), ("release", _Release), ("private_data", ctypes.c_void_p))


class _Loan:
    """An Arrow stream in a capsule that was handed to a consumer, which may or may not take the stream over.

    A capsule's destructor normally releases a stream that was not taken. But a destructor written in Python
    could run while the consumer's exception is being raised, and lose it. So the capsule has none, and
    `_end_loans` releases the stream once nothing else refers to the capsule.
    """

    def __init__(self, table: ctypes.c_void_p) -> None:
        self.stream = _ArrowArrayStream()
        call("ets_data_table_stream", table, ctypes.addressof(self.stream))
        self.capsule = _new_capsule(ctypes.addressof(self.stream), _CAPSULE_NAME, None)
        self._own_references = sys.getrefcount(self.capsule)

    def is_over(self) -> bool:
        return sys.getrefcount(self.capsule) <= self._own_references


_loans: set[_Loan] = set()
_loans_lock = threading.Lock()


def _end_loans() -> None:
    """It never waits for the lock, since the garbage collector may call it on the thread that holds that."""
    if not _loans_lock.acquire(blocking=False):
        return
    try:
        for loan in filter(_Loan.is_over, _loans.copy()):
            _loans.remove(loan)
            if loan.stream.release:
                loan.stream.release(ctypes.addressof(loan.stream))
    finally:
        _loans_lock.release()


def _close(table: ctypes.c_void_p) -> None:
    library().ets_data_table_close(table)
    _end_loans()


def _column_values(column: c.DataColumn, count: int) -> Any:
    import pandas

    if column.type == c.DATA_TEXT:
        return list(map(optional_text, column.texts[:count]))
    if column.type == c.DATA_NUMBER:
        return np.array(column.numbers[:count], float)
    unknown = ~np.array(column.known[:count], bool)
    if column.type == c.DATA_BOOL:
        return pandas.arrays.BooleanArray(np.array(column.integers[:count], bool), unknown)
    return pandas.arrays.IntegerArray(np.array(column.integers[:count], np.int64), unknown)


class Table:
    """Typed columns, which pyarrow, pandas, Polars and DuckDB take as they are. They outlive a profile."""

    def __init__(self, question: Callable[[c.Output], None]) -> None:
        self._handle = ctypes.c_void_p()
        question(c.sized(c.Output, table=ctypes.pointer(self._handle)))
        weakref.finalize(self, _close, self._handle).atexit = False

    def __len__(self) -> int:
        return int(library().ets_data_table_row_count(self._handle))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        _end_loans()
        loan = _Loan(self._handle)
        capsule = loan.capsule  # This is held before another thread can see the loan.
        _loans.add(loan)
        return capsule

    def _columns(self) -> list[c.DataColumn]:
        return [column.contents for column in items("ets_data_table_column_at", self._handle)]

    @property
    def meanings(self) -> dict[str, str | None]:
        """For each column, a sentence on what it holds."""
        return {text(column.name): optional_text(column.meaning) for column in self._columns()}

    def frame(self) -> "pandas.DataFrame":
        """A data frame, with the meanings in `attrs["meanings"]`. It needs no pyarrow."""
        import pandas

        columns = {text(column.name): _column_values(column, len(self)) for column in self._columns()}
        frame = pandas.DataFrame(columns)
        frame.attrs["meanings"] = self.meanings
        return frame

    def __repr__(self) -> str:
        return f"<etscope.Table: {len(self)} rows of {', '.join(self.meanings)}>"
