"""Loads libetscope, and turns its statuses into exceptions."""

import ctypes
import functools
import itertools
import sys
import traceback
import warnings
from collections.abc import Iterable
from ctypes import POINTER, c_char_p, c_int, c_int32, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

from etscope import _structs as c
from etscope._text import for_terminal, text

_HANDLE_OUT, _OUTPUT, _ERROR = POINTER(c_void_p), POINTER(c.Output), POINTER(c.Error)

# Each function's result type, then its arguments'.
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "ets_profile_open": (c_int, _HANDLE_OUT, POINTER(c.ProfileConfig), _ERROR),
    "ets_profile_close": (None, c_void_p),
    "ets_report_open": (c_int, _HANDLE_OUT, c_void_p, POINTER(c.ReportOptions), _ERROR),
    "ets_report_write": (c_int, c_void_p, _OUTPUT, _ERROR),
    "ets_report_close": (None, c_void_p),
    "ets_write_diff": (c_int, c_void_p, c_void_p, POINTER(c.DiffOptions), _OUTPUT, c_void_p, _ERROR),
    "ets_write_tensors": (c_int, c_void_p, POINTER(c.TensorsOptions), _OUTPUT, c_void_p, _ERROR),
    "ets_write_memory": (c_int, c_void_p, POINTER(c.MemoryOptions), _OUTPUT, _ERROR),
    "ets_write_check": (c_int, c_void_p, POINTER(c.CheckOptions), _OUTPUT, _ERROR),
    "ets_write_explanation": (c_int, c_void_p, c_void_p, _OUTPUT, c_void_p, _ERROR),
    "ets_export_etdump": (c_int, c_void_p, _OUTPUT, _OUTPUT, _ERROR),
    "ets_export_chrome": (c_int, c_void_p, _OUTPUT, _ERROR),
    "ets_export_model_explorer": (c_int, c_void_p, POINTER(c.ExportOptions), _OUTPUT, _ERROR),
    "ets_export_page": (c_int, c_void_p, POINTER(c.ExportOptions), _OUTPUT, _ERROR),
    "ets_data_table_row_count": (c_size_t, c_void_p),
    "ets_data_table_column_at": (POINTER(c.DataColumn), c_void_p, c_size_t),
    "ets_data_table_stream": (c_int, c_void_p, c_void_p, _ERROR),
    "ets_data_table_close": (None, c_void_p),
    "ets_dataset_open": (c_int, _HANDLE_OUT, c_void_p, POINTER(c.DatasetOptions), _ERROR),
    "ets_dataset_write": (c_int, c_void_p, c_int, _OUTPUT, _ERROR),
    "ets_dataset_close": (None, c_void_p),
    "ets_events_open": (c_int, POINTER(POINTER(c.Events)), c_void_p, _ERROR),
    "ets_events_close": (None, POINTER(c.Events)),
    "ets_inspection_open": (c_int, _HANDLE_OUT, c_void_p, POINTER(c.InspectOptions), _ERROR),
    "ets_inspection_close": (None, c_void_p),
    "ets_inspection_block_at": (POINTER(c.InspectedBlock), c_void_p, c_size_t),
    "ets_inspection_warning_at": (c_char_p, c_void_p, c_size_t),
    "ets_inspected_value_copy": (None, c_void_p, c_void_p),
    "ets_recorder_open": (c_int, _HANDLE_OUT, c_void_p, POINTER(c.HostConfig), _ERROR),
    "ets_recorder_close": (c_int, c_void_p, _ERROR),
    "ets_name_intern": (c_uint32, c_void_p, c_char_p),
    "ets_run_begin": (None, c_void_p, c_uint32, c_uint32, c_uint32),
    "ets_run_end": (None, c_void_p),
    "ets_span_begin": (c_uint32, c_void_p, c_uint32, c_int32, c_int32),
    "ets_span_end": (None, c_void_p, c_uint32),
    "ets_record_value": (c_int, c_void_p, c_void_p, POINTER(c.ValueView)),
}


class EtscopeError(RuntimeError):
    """A file is damaged, foreign or over a limit, or does not have what was asked for."""

    def __init__(self, message: str, status: int | None = None, position: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """An ets_status."""
        self.position = position
        """Of the fault, in bytes from the start of the file, if it has one."""


class EtscopeWarning(UserWarning):
    """The answer is incomplete: events were lost, say, or a companion belongs to another model."""


def built_file(name: str) -> Path:
    """Finds the library or the command: beside this file if installed, or else in a checkout's build/."""
    package = Path(__file__).resolve().parent
    for path in (package / name, package.parent.parent.parent / "build" / name):
        if path.exists():
            return path
    raise ImportError(f"{name} is not in {package}; install etscope with pip, or run make in its checkout")


@functools.cache
def library() -> ctypes.CDLL:
    suffix = {"darwin": "dylib", "win32": "dll"}.get(sys.platform, "so")
    loaded = ctypes.CDLL(str(built_file(f"libetscope.{suffix}")))
    for function, (result, *arguments) in _PROTOTYPES.items():
        if hasattr(loaded, function):  # Windows lacks the recorder's storage.
            getattr(loaded, function).restype = result
            getattr(loaded, function).argtypes = arguments
    return loaded


def call(function: str, *arguments: object) -> None:
    """Calls a function whose last parameter is an ets_error."""
    if not hasattr(library(), function):
        raise EtscopeError(f"this needs {function}, which etscope has only on Linux and macOS")
    error = c.Error()
    if status := getattr(library(), function)(*arguments, error):
        position = None if error.position < 0 else error.position
        raise EtscopeError(for_terminal(text(error.message)), status, position)


def items(function: str, handle: c_void_p) -> list[Any]:
    """Lists what an `_at` function gives for each index from 0, until it gives NULL."""
    found = (getattr(library(), function)(handle, index) for index in itertools.count())
    return list(itertools.takewhile(bool, found))


def warn(messages: Iterable[str]) -> None:
    """Issues each as an EtscopeWarning, at the line of the nearest caller outside this package."""
    frames = enumerate(traceback.walk_stack(sys._getframe()), start=1)
    level = next((depth for depth, (frame, _) in frames if not _is_ours(frame.f_globals)), 1)
    for message in messages:
        warnings.warn(for_terminal(message), EtscopeWarning, stacklevel=level)


def _is_ours(module_globals: dict[str, Any]) -> bool:
    return str(module_globals.get("__name__")).startswith("etscope.")
