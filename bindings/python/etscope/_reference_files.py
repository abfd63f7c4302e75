"""What a PyTorch reference is made of: a journal, written by the C recorder, and the ETRecord inside it."""

from __future__ import annotations

import ctypes
import io
import json
import os
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

import torch

from etscope._library import Error, check, library

# ExecuTorch's ScalarType, and the number that an ETRecord's graph uses for the same type.
_TYPES = {
    torch.uint8: (0, 1),
    torch.int8: (1, 2),
    torch.int16: (2, 3),
    torch.int32: (3, 4),
    torch.int64: (4, 5),
    torch.float16: (5, 6),
    torch.float32: (6, 7),
    torch.float64: (7, 8),
    torch.complex32: (8, 9),
    torch.complex64: (9, 10),
    torch.complex128: (10, 11),
    torch.bool: (11, 12),
    torch.bfloat16: (15, 13),
    torch.float8_e5m2: (23, 15),
    torch.float8_e4m3fn: (24, 16),
    torch.float8_e5m2fnuz: (25, 0),
    torch.float8_e4m3fnuz: (26, 0),
    torch.uint16: (27, 14),
    torch.uint32: (28, 0),
    torch.uint64: (29, 0),
}

# From <etscope/record.h> and <etscope/record_values.h>.
_NO_CHAIN = -1
_INT, _BOOL, _DOUBLE, _TENSOR = 1, 2, 4, 5
_OUTPUT, _DELEGATED = 1, 2
_MAX_RANK = 16


def is_recordable(value: object) -> bool:
    return isinstance(value, torch.Tensor) and value.dtype in _TYPES and value.dim() <= _MAX_RANK


def operator_name(node: torch.fx.Node) -> str:
    """With its namespace and overload, as in "aten.linear.default"."""
    schema = getattr(node.target, "_schema", None)
    if schema is None:
        return f"python.{node.target.__name__}.default"
    return f"{schema.name.replace('::', '.')}.{schema.overload_name or 'default'}"


class _HostConfig(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("path", c_char_p),
        ("keep_crashed", c_bool),
        ("stream", c_void_p),
        ("stream_context", c_void_p),
    )


class _TensorView(ctypes.Structure):
    _fields_ = (
        ("scalar_type", c_int32),
        ("rank", c_uint32),
        ("sizes", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("data", c_void_p),
    )


class _ValueView(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("type", c_uint32),
        ("flags", c_uint32),
        ("chain", c_int32),
        ("instruction", c_int32),
        ("delegate_id", c_int32),
        ("delegate_name", c_char_p),
        ("integer", c_int64),
        ("real", c_double),
        ("tensors", POINTER(_TensorView)),
        ("tensor_count", c_size_t),
    )


class Journal:
    """One run in a journal file, as a context manager."""

    def __init__(self, path: Path, method: str) -> None:
        self.dropped = 0
        self._library = library()
        self._recorder = c_void_p()
        host, error = _HostConfig(ctypes.sizeof(_HostConfig), os.fsencode(path)), Error()
        check(self._library.ets_recorder_open(byref(self._recorder), None, byref(host), byref(error)), error)
        self._library.ets_run_begin(self._recorder, self._name("Execute"), self._name(method), 0)

    def __enter__(self) -> Journal:
        return self

    def __exit__(self, *exception: object) -> None:
        error = Error()
        self._library.ets_run_end(self._recorder)
        check(self._library.ets_recorder_close(self._recorder, byref(error)), error)

    @contextmanager
    def span(self, name: str, instruction: int | None = None) -> Iterator[None]:
        chain = _NO_CHAIN if instruction is None else 0
        span = self._library.ets_span_begin(self._recorder, self._name(name), chain, instruction or 0)
        yield
        self._library.ets_span_end(self._recorder, span)

    def log(self, tensor: torch.Tensor, instruction: int) -> None:
        self._log_tensor(tensor, chain=0, instruction=instruction)

    def log_input(self, tensor: torch.Tensor) -> None:
        self._log_tensor(tensor, chain=_NO_CHAIN, flags=_DELEGATED, delegate_name=b"etscope.input")

    def log_output(self, value: object) -> None:
        if is_recordable(value):
            self._log_tensor(value, chain=_NO_CHAIN, flags=_OUTPUT)
        elif isinstance(value, int):
            self._log(type=_BOOL if isinstance(value, bool) else _INT, integer=value, chain=_NO_CHAIN)
        elif isinstance(value, float):
            self._log(type=_DOUBLE, real=value, chain=_NO_CHAIN)

    def carry(self, etrecord: bytes) -> None:
        tensor = torch.frombuffer(bytearray(etrecord), dtype=torch.uint8)
        self._log_tensor(tensor, chain=_NO_CHAIN, flags=_DELEGATED, delegate_name=b"etscope.etrecord")

    def _name(self, text: str) -> int:
        return int(self._library.ets_name_intern(self._recorder, text.encode()))

    def _log_tensor(self, tensor: torch.Tensor, **fields: object) -> None:
        dense = tensor.detach().cpu().resolve_conj().resolve_neg().contiguous()
        sizes = (c_int64 * dense.dim())(*dense.shape)
        view = _TensorView(_TYPES[dense.dtype][0], dense.dim(), sizes, None, dense.data_ptr())
        self._log(type=_TENSOR, tensors=ctypes.pointer(view), tensor_count=1, **fields)

    def _log(self, **fields: object) -> None:
        value = _ValueView(size=ctypes.sizeof(_ValueView), delegate_id=-1, **fields)
        self.dropped += self._library.ets_record_value(self._recorder, None, byref(value)) != 0


class Graph:
    """The graph that ran, with the shapes that it had and without weights. A node is an instruction."""

    def __init__(self) -> None:
        self._graph: dict[str, Any] = {"inputs": [], "outputs": [], "nodes": [], "tensor_values": {}}
        self._input_specs: list[dict[str, Any]] = []
        # For each node, the names of its results. One that is no tensor has None.
        self._names: dict[torch.fx.Node, Sequence[str | None]] = {}
        self._handles: dict[object, int] = {}

    @property
    def node_count(self) -> int:
        return len(self._graph["nodes"])

    def add_input(self, node: torch.fx.Node, tensor: torch.Tensor, *, is_constant: bool) -> None:
        name = node.name
        self._names[node] = [name]
        declared = self._declare(name, tensor)
        self._graph["inputs"].append(declared)
        constant = {"tensor_constant": {"arg": {"name": name}, "tensor_constant_name": name}}
        self._input_specs.append(constant if is_constant else {"user_input": {"arg": declared}})

    def add_item(self, getitem: torch.fx.Node) -> None:
        source, index = getitem.args
        self._names[getitem] = self._names.get(source, [])[index:][:1]

    def add_alias(self, node: torch.fx.Node, sources: Sequence[object]) -> None:
        """For a node that only passes on the results of others, into a subgraph or out of it."""
        named = (self._names.get(source) if isinstance(source, torch.fx.Node) else None for source in sources)
        self._names[node] = [names[0] if names else None for names in named]

    def add_node(self, node: torch.fx.Node, tensors: Sequence[torch.Tensor]) -> None:
        names = [f"{node.name}.{self.node_count}.{index}" for index in range(len(tensors))]
        self._names[node] = names
        # In the edge dialect, the nodes that came from one operator share a handle.
        handle = self._handles.setdefault(node.meta.get("debug_handle") or node, len(self._handles) + 1)
        modules = (node.meta.get("nn_module_stack") or {}).items()
        metadata = {
            "debug_handle": str(handle),
            "stack_trace": node.meta.get("stack_trace"),
            "nn_module_stack": ";".join(f"{key},{path},{kind}" for key, (path, kind) in modules),
        }
        self._graph["nodes"].append(
            {
                "name": node.name,
                "target": "executorch.exir.dialects.edge.ops." + operator_name(node),
                "inputs": list(self._arguments(node)),
                "outputs": [self._declare(*output) for output in zip(names, tensors, strict=True)],
                "metadata": {key: text for key, text in metadata.items() if text},
            }
        )

    def set_outputs(self, output: torch.fx.Node) -> None:
        self._graph["outputs"] = [{"as_tensor": tensor} for tensor in self._tensors_in(output.args)]

    def as_etrecord(self, method: str) -> bytes:
        signature = {"input_specs": self._input_specs, "output_specs": []}
        handles = [int(node["metadata"]["debug_handle"]) for node in self._graph["nodes"]]
        entries = {
            f"edge_dialect_exported_program/{method}": {
                "graph_module": {"graph": self._graph, "signature": signature}
            },
            "debug_handle_map": {method: dict(enumerate(handles))},
            "delegate_map": {method: {}},
            "instruction_id_to_num_outs_map": {method: {}},
        }
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("ETRECORD_V0", "")
            for name, entry in entries.items():
                archive.writestr(name, json.dumps(entry))
        return content.getvalue()

    def _declare(self, name: str, tensor: torch.Tensor) -> dict[str, Any]:
        sizes = [{"as_int": size} for size in tensor.shape]
        self._graph["tensor_values"][name] = {"dtype": _TYPES[tensor.dtype][1], "sizes": sizes}
        return {"as_tensor": {"name": name}}

    def _tensors_in(self, argument: object) -> list[dict[str, str]]:
        nodes: list[torch.fx.Node] = []
        torch.fx.map_arg(argument, nodes.append)
        return [{"name": name} for node in nodes for name in self._names.get(node, []) if name]

    def _arguments(self, node: torch.fx.Node) -> Iterator[dict[str, Any]]:
        """Tensors give the dataflow, and numbers the scales and zero points."""
        schema = getattr(node.target, "_schema", None)
        names = [argument.name for argument in schema.arguments] if schema else [""] * len(node.args)
        for name, value in (*zip(names, node.args, strict=False), *node.kwargs.items()):
            if tensors := self._tensors_in(value):
                yield {"name": name, "arg": {"as_tensors": tensors}}
            elif isinstance(value, int | float):
                yield {"name": name, "arg": {"as_float": float(value)}}
