"""The graph of a PyTorch reference, as the ETRecord that its journal carries."""

from __future__ import annotations

import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import torch

# The numbers that an ETRecord's graph gives to types. Any other type is 0.
_DTYPES = {
    torch.uint8: 1,
    torch.int8: 2,
    torch.int16: 3,
    torch.int32: 4,
    torch.int64: 5,
    torch.float16: 6,
    torch.float32: 7,
    torch.float64: 8,
    torch.complex32: 9,
    torch.complex64: 10,
    torch.complex128: 11,
    torch.bool: 12,
    torch.bfloat16: 13,
    torch.uint16: 14,
    torch.float8_e5m2: 15,
    torch.float8_e4m3fn: 16,
}


def operator_name(node: torch.fx.Node) -> str:
    """With its namespace and overload, as in "aten.linear.default"."""
    schema = getattr(node.target, "_schema", None)
    if schema is None:
        return f"python.{node.target.__name__}.default"
    return f"{schema.name.replace('::', '.')}.{schema.overload_name or 'default'}"


def module_paths(node: torch.fx.Node) -> list[str]:
    """The modules that a node lies in, outermost first, without the model itself."""
    return [path for path, _ in (node.meta.get("nn_module_stack") or {}).values() if path]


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
        self._graph["tensor_values"][name] = {"dtype": _DTYPES.get(tensor.dtype, 0), "sizes": sizes}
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
