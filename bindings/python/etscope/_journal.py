"""Writes a PyTorch reference's spans and tensors with the C recorder."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from etscope import _structs as c
from etscope._library import call, library

# ExecuTorch's ScalarType.
_SCALAR_TYPES = {
    torch.uint8: 0,
    torch.int8: 1,
    torch.int16: 2,
    torch.int32: 3,
    torch.int64: 4,
    torch.float16: 5,
    torch.float32: 6,
    torch.float64: 7,
    torch.complex32: 8,
    torch.complex64: 9,
    torch.complex128: 10,
    torch.bool: 11,
    torch.bfloat16: 15,
    torch.float8_e5m2: 23,
    torch.float8_e4m3fn: 24,
    torch.float8_e5m2fnuz: 25,
    torch.float8_e4m3fnuz: 26,
    torch.uint16: 27,
    torch.uint32: 28,
    torch.uint64: 29,
}


def is_recordable(value: object) -> bool:
    return (
        isinstance(value, torch.Tensor) and value.dtype in _SCALAR_TYPES and value.dim() <= c.MAX_TENSOR_RANK
    )


class Journal:
    """One run in a journal file, as a context manager."""

    def __init__(self, path: Path, method: str) -> None:
        self.dropped = 0
        """How many values the recorder refused."""
        self._recorder = ctypes.c_void_p()
        storage = c.sized(c.HostConfig, path=os.fsencode(path))
        call("ets_recorder_open", self._recorder, None, storage)
        library().ets_run_begin(self._recorder, self._name("Execute"), self._name(method), 0)

    def __enter__(self) -> Journal:
        return self

    def __exit__(self, *exception: object) -> None:
        library().ets_run_end(self._recorder)
        call("ets_recorder_close", self._recorder)

    @contextmanager
    def span(self, name: str, instruction: int | None = None) -> Iterator[None]:
        chain = c.NO_CHAIN if instruction is None else 0
        span = library().ets_span_begin(self._recorder, self._name(name), chain, instruction or 0)
        yield
        library().ets_span_end(self._recorder, span)

    def log(self, tensor: torch.Tensor, instruction: int) -> None:
        self._log_tensor(tensor, chain=0, instruction=instruction)

    def log_input(self, tensor: torch.Tensor) -> None:
        self._log_tensor(tensor, chain=c.NO_CHAIN, flags=c.RECORD_DELEGATED, delegate_name=b"etscope.input")

    def log_output(self, value: object) -> None:
        if is_recordable(value):
            self._log_tensor(value, chain=c.NO_CHAIN, flags=c.RECORD_OUTPUT)
        elif isinstance(value, int):
            kind = c.Record.BOOL if isinstance(value, bool) else c.Record.INT
            self._log(type=kind, integer=value, chain=c.NO_CHAIN)
        elif isinstance(value, float):
            self._log(type=c.Record.DOUBLE, real=value, chain=c.NO_CHAIN)

    def embed_etrecord(self, etrecord: bytes) -> None:
        """Stores it as a tensor of bytes, under a name that the analyser looks for."""
        tensor = torch.frombuffer(bytearray(etrecord), dtype=torch.uint8)
        self._log_tensor(
            tensor, chain=c.NO_CHAIN, flags=c.RECORD_DELEGATED, delegate_name=b"etscope.etrecord"
        )

    def _name(self, text: str) -> int:
        return int(library().ets_name_intern(self._recorder, text.encode()))

    def _log_tensor(self, tensor: torch.Tensor, **fields: object) -> None:
        dense = tensor.detach().cpu().resolve_conj().resolve_neg().contiguous()
        sizes = (ctypes.c_int64 * dense.dim())(*dense.shape)
        view = c.TensorView(_SCALAR_TYPES[dense.dtype], dense.dim(), sizes, None, dense.data_ptr())
        self._log(type=c.Record.TENSOR, tensors=ctypes.pointer(view), tensor_count=1, **fields)

    def _log(self, **fields: object) -> None:
        value = c.sized(c.ValueView, delegate_id=-1, **fields)
        self.dropped += library().ets_record_value(self._recorder, None, value) != 0
