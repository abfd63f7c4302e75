"""An answer from the library in each of its forms: JSON as Python values, text, and a data frame."""

import ctypes
import json
import shutil
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from etscope import _structs as c
from etscope._library import warn
from etscope._table import Table
from etscope._text import text

if TYPE_CHECKING:
    import pandas

Question = Callable[[c.Output], None]
"""Has the library write one answer to an output."""


def written(question: Question, output_format: int = c.FORMAT_TEXT, width: int = 0) -> bytes:
    parts: list[bytes] = []

    def write(_context: int, data: int, size: int) -> int:
        parts.append(ctypes.string_at(data, size))
        return 0

    question(c.sized(c.Output, format=output_format, width=width, write=c.WriteFunction(write)))
    return b"".join(parts)


def document(question: Question) -> dict[str, Any]:
    """The answer's JSON. Its warnings become Python's."""
    answer: dict[str, Any] = json.loads(written(question, c.FORMAT_JSON))
    warn(answer["warnings"])
    return answer


class _Forms:
    """The other forms of an answer. Each asks the library again, so the profile must still be open."""

    _question: Question

    def text(self) -> str:
        """What the command prints."""
        return text(written(self._question, width=shutil.get_terminal_size((120, 0)).columns))

    def table(self) -> Table:
        """The rows and columns of the command's CSV, for whatever takes Arrow."""
        return Table(self._question)

    def frame(self) -> "pandas.DataFrame":
        """The same as a data frame. `attrs["meanings"]` says what each column holds."""
        return self.table().frame()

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
