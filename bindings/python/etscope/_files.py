"""What `load` takes: paths, contents, and ExecuTorch's objects, which are known by their methods."""

import io
import os
import tempfile
from pathlib import Path
from typing import IO, Any, Protocol, runtime_checkable

File = str | os.PathLike[str] | bytes | bytearray | memoryview
"""A path, or a file's content."""


@runtime_checkable
class ETRecord(Protocol):
    def save(self, path: IO[bytes], /) -> None: ...


@runtime_checkable
class ProgramManager(Protocol):
    """What `to_executorch` gives."""

    def write_to_file(self, open_file: IO[bytes], /) -> None: ...
    def write_tensor_data_to_file(self, folder: str, /) -> None: ...
    def get_etrecord(self) -> Any: ...


@runtime_checkable
class TracedProgram(Protocol):
    """What `Runtime.load_program(..., enable_etdump=True)` gives."""

    def write_etdump_result_to_file(self, etdump_path: str, debug_buffer_path: str, /) -> None: ...


Source = File | ETRecord | ProgramManager | TracedProgram


def etrecord_of(program: ProgramManager) -> ETRecord | None:
    try:
        etrecord: ETRecord = program.get_etrecord()
    except RuntimeError:  # It was lowered without generate_etrecord=True.
        return None
    return etrecord


def contents(source: Source) -> list[File]:
    """The files that `source` stands for."""
    if isinstance(source, str | os.PathLike | bytes | bytearray | memoryview):
        return [source]
    if isinstance(source, ProgramManager):
        source.write_to_file(program := io.BytesIO())
        etrecord = etrecord_of(source)
        return [program.getvalue(), *(contents(etrecord) if etrecord else [])]
    if isinstance(source, ETRecord):
        source.save(saved := io.BytesIO())
        return [saved.getvalue()]
    if isinstance(source, TracedProgram):
        with tempfile.TemporaryDirectory() as folder:
            source.write_etdump_result_to_file(f"{folder}/trace", f"{folder}/tensors")
            return [Path(folder, "trace").read_bytes()]
    raise TypeError(
        "expected a path, bytes, or ExecuTorch's ETRecord, ExecutorchProgramManager or runtime Program, "
        f"not {type(source).__name__}"
    )
