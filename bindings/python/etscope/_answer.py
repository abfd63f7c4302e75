"""An answer from the library in each of its forms: JSON as Python values, text, and a data frame."""

import ctypes
import itertools
import json
import shutil
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from etscope import _structs as c
from etscope._library import library, warn
from etscope._text import optional_text, text

if TYPE_CHECKING:
    import pandas

Question = Callable[[c.Output], None]
"""Has the library write one answer to an output."""


def written(question: Question, output_format: int = c.FORMAT_TEXT, width: int = 0) -> bytes:
    parts: list[bytes] = []

    def write(_context: int, data: int, size: int) -> int:
        parts.append(ctypes.string_at(data, size))
        return 0

    question(c.Output(ctypes.sizeof(c.Output), output_format, width, write=c.WriteFunction(write)))
    return b"".join(parts)


def document(question: Question) -> dict[str, Any]:
    """The answer's JSON. Its warnings become Python's."""
    answer: dict[str, Any] = json.loads(written(question, c.FORMAT_JSON))
    warn(answer["warnings"])
    return answer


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


class _Forms:
    """The other forms of an answer. Each asks the library again, so the profile must still be open."""

    _question: Question

    def text(self) -> str:
        """What the command prints."""
        return text(written(self._question, width=shutil.get_terminal_size((120, 0)).columns))

    def frame(self) -> "pandas.DataFrame":
        """The rows and columns of the command's CSV. `attrs["meanings"]` says what each column holds."""
        import pandas

        table = ctypes.c_void_p()
        self._question(c.Output(ctypes.sizeof(c.Output), table=ctypes.pointer(table)))
        try:
            count = library().ets_data_table_row_count(table)
            found = (library().ets_data_table_column_at(table, index) for index in itertools.count())
            columns = [column.contents for column in itertools.takewhile(bool, found)]
            frame = pandas.DataFrame({text(column.name): _column_values(column, count) for column in columns})
            frame.attrs["meanings"] = {text(column.name): optional_text(column.meaning) for column in columns}
            return frame
        finally:
            library().ets_data_table_close(table)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(self.text())


class Answer(_Forms, dict[str, Any]):
    """The JSON that the command prints, as a dictionary. `print` shows the command's text."""

    def __init__(self, question: Question) -> None:
        super().__init__(document(question))
        self._question = question

    def __str__(self) -> str:
        return self.text()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # A copy or a pickle cannot take the open profile along.


class Rows(_Forms, list[dict[str, Any]]):
    """The rows of a report."""

    def __init__(self, rows: Iterable[dict[str, Any]], question: Question) -> None:
        super().__init__(rows)
        self._question = question

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)  # As for an Answer.
