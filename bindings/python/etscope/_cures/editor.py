"""Edits an exported program's graph, keeping its dynamic shapes, modules and source lines.

A cure finds a node and calls `replace` with an ordinary PyTorch function that computes the same value. The
function is traced on the graph's own fake tensors, so sizes that were symbolic stay symbolic. The new nodes
take the old one's module and line, so a profile of the cured program still points at the user's source.
"""

from __future__ import annotations

import contextlib
import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from executorch.backends.transforms.utils import create_constant_placeholder, delete_constant_placeholder
from torch._guards import detect_fake_mode
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind
from torch.fx import Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import statically_known_true

from etscope._eager import editable_copy

aten = torch.ops.aten

RESHAPES = (aten.view.default, aten._unsafe_view.default, aten.reshape.default)

_INHERITED = ("stack_trace", "nn_module_stack", "custom")
_STORED = (InputKind.PARAMETER, InputKind.BUFFER, InputKind.CONSTANT_TENSOR)


def value(node: Node) -> Any:
    """The fake tensor that gives a node's type and shape."""
    return node.meta.get("val")


def arguments(node: Node) -> dict[str, Any]:
    """An operator's arguments by name, with its defaults filled in."""
    declared = node.target._schema.arguments
    defaults = {argument.name: argument.default_value for argument in declared}
    return defaults | dict(zip(defaults, node.args, strict=False)) | dict(node.kwargs)


def is_call(node: object, *targets: object) -> bool:
    return isinstance(node, Node) and node.op == "call_function" and node.target in targets


def same_sizes(first: Sequence[Any], second: Sequence[Any]) -> bool:
    """Whether they are equal for every input, and not just for the example."""
    return len(first) == len(second) and all(
        statically_known_true(a == b) for a, b in zip(first, second, strict=True)
    )


def is_static(*sizes: Any) -> bool:
    return all(isinstance(size, int) for size in sizes)


def cast(tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Adds no operator to the graph if the tensor has that type already."""
    return tensor if tensor.dtype == dtype else tensor.to(dtype)


def reshape(tensor: torch.Tensor, *sizes: Any) -> torch.Tensor:
    """A reshape that XNNPACK can take: it refuses a symbolic size, but infers one that is given as -1."""
    if same_sizes(tensor.shape, sizes):
        return tensor
    fixed = [size for size in sizes if isinstance(size, int)]
    if len(fixed) == len(sizes) - 1 and all(fixed):
        sizes = tuple(size if isinstance(size, int) else -1 for size in sizes)
    return tensor.reshape(sizes)


class Editor:
    """Edits a copy of a program, which must be functional, so that no value is written after it is made."""

    def __init__(self, program: ExportedProgram) -> None:
        self.program = editable_copy(program)
        self.replaced: dict[str, Node] = {}
        """For the name of each of the original's nodes that was replaced, the node that now has its value."""
        self.edits: Counter[str] = Counter()
        """How many nodes each rule replaced."""
        self._originals = {node: node.name for node in self.program.graph.nodes}
        self._fake_mode = detect_fake_mode([value(node) for node in self._originals])
        self._shared: dict[Hashable, Node] = {}
        self._rule = ""

    def apply(self, rule: str, rewrite: Callable[[Editor], None]) -> None:
        self._rule = rule
        rewrite(self)
        self._shared.clear()
        if self.edits[rule]:
            self._tidy()

    def calls(self, *targets: object) -> list[Node]:
        return [node for node in self.program.graph.nodes if is_call(node, *targets) and node.users]

    def constant(self, node: Node) -> torch.Tensor | None:
        """The data of a weight, or None if the node is computed or is a buffer that the model writes to."""
        signature = self.program.graph_signature
        for spec in signature.input_specs:
            if spec.arg.name == node.name and spec.kind in _STORED:
                written = (*signature.buffers_to_mutate.values(), *signature.parameters_to_mutate.values())
                stored = self.program.state_dict.get(spec.target, self.program.constants.get(spec.target))
                return None if spec.target in written else stored.detach()
        return None

    def emit(self, place: Node, function: Callable[..., torch.Tensor], *inputs: Any) -> Node:
        """Adds the operators of `function(*inputs)` before `place`, and gives the node of its result.

        An input is a node, a tensor that becomes a new weight, or a plain value.
        """
        given = [
            self._add_constant(place, item) if isinstance(item, torch.Tensor) else item for item in inputs
        ]
        nodes = [item for item in given if isinstance(item, Node)]

        def of_nodes(*values: Any) -> torch.Tensor:
            remaining = iter(values)
            return function(*(next(remaining) if isinstance(item, Node) else item for item in given))

        # This copy shares its symbolic sizes with the user's program, which a new guard would restrict too.
        shapes = self._fake_mode.shape_env
        with self._fake_mode, shapes.suppress_guards() if shapes else contextlib.nullcontext():
            traced = make_fx(of_nodes, pre_dispatch=True)(*(_distinct(value(node)) for node in nodes)).graph
        traced.eliminate_dead_code()

        copies = dict(zip(traced.find_nodes(op="placeholder"), nodes, strict=True))
        with self.program.graph.inserting_before(place):
            for node in traced.nodes:
                if node.op == "call_function":
                    copies[node] = self.program.graph.node_copy(node, copies.__getitem__)
                    inherited = {key: place.meta[key] for key in _INHERITED if key in place.meta}
                    copies[node].meta = {"val": value(node), **inherited}
        return copies[traced.output_node().args[0]]

    def shared(self, key: Hashable, make: Callable[[], Node]) -> Node:
        """What `make` emitted when `key` was first given, so that layers share a mask or a weight."""
        if key not in self._shared:
            self._shared[key] = make()
        return self._shared[key]

    def replace(self, node: Node, function: Callable[..., torch.Tensor], *inputs: Any) -> None:
        """Has `function(*inputs)` compute the value of `node`."""
        self.substitute(node, self.emit(node, function, *inputs))

    def substitute(self, node: Node, equal: Node) -> None:
        """Has the users of `node` read `equal` in its place."""
        if self.is_output(node) and (equal.op == "placeholder" or self.is_output(equal)):
            equal = self.emit(node, torch.clone, equal)  # Each output needs memory of its own.
        node.replace_all_uses_with(equal)
        self.program.graph_signature.replace_all_uses(node.name, equal.name)
        self.replaced = {name: equal if new is node else new for name, new in self.replaced.items()}
        if node in self._originals:
            self.replaced[self._originals[node]] = equal
        self.edits[self._rule] += 1
        # eliminate_dead_code would keep an operator that can draw random numbers, as attention can.
        self.program.graph.erase_node(node)

    def is_output(self, node: Node) -> bool:
        return any(user.op == "output" for user in node.users)

    def _tidy(self) -> None:
        """Drops the nodes and weights that nothing reads any longer."""
        graph = self.program.graph
        # These would keep dead nodes alive, and insist on the old strides. ExecuTorch drops them too.
        for check in graph.find_nodes(op="call_function", target=aten._assert_tensor_metadata.default):
            graph.erase_node(check)
        graph.eliminate_dead_code()
        self.replaced = {name: node for name, node in self.replaced.items() if node.users}
        # A replacement may have other strides, which a view would refuse. A reshape copies if it must.
        for node in self.calls(*RESHAPES):
            node.target = aten.reshape.default
        for node in graph.find_nodes(op="placeholder"):
            if not node.users and self.constant(node) is not None:
                delete_constant_placeholder(self.program, node)
        self.program.graph_module.recompile()

    def _add_constant(self, place: Node, data: torch.Tensor) -> Node:
        graph = self.program.graph
        taken = {node.name for node in graph.find_nodes(op="placeholder")}
        names = (f"c_{place.name}_{number}" for number in itertools.count())
        name = next(name for name in names if name not in taken)
        user_inputs = self.program.graph_signature.user_inputs
        first_input = next(n for n in graph.nodes if n.op != "placeholder" or n.name in user_inputs)
        with graph.inserting_before(first_input):
            return create_constant_placeholder(
                self.program, graph, name, InputKind.CONSTANT_TENSOR, data.contiguous().clone()
            )


def _distinct(fake: Any) -> Any:
    """The tracer knows a tensor by its identity, so one that is given twice would become one input."""
    return fake.detach() if isinstance(fake, torch.Tensor) else fake
