"""Saves what PyTorch computes for each operator, as a baseline for `etscope tensors --against`.

from etscope.reference import save_reference
save_reference(torch.export.export(model, inputs), inputs, "pytorch.ets")
"""

from __future__ import annotations

import operator
import os
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx._pytree import tree_flatten_spec
from torch.utils._pytree import tree_unflatten

from etscope._graph import Graph, operator_name
from etscope._journal import Journal, is_recordable

__all__ = ["save_reference"]

# Export makes one operator of a `no_grad` or `autocast` block, which is then all that a row would name.
_BLOCKS = ("wrap_with_set_grad_enabled", "wrap_with_autocast")


def save_reference(
    program: torch.export.ExportedProgram | torch.nn.Module,
    inputs: Sequence[Any],
    path: str | os.PathLike[str],
    *,
    keyword_inputs: Mapping[str, Any] | None = None,
    method: str = "forward",
) -> None:
    """Runs `program` once on `inputs`, and writes each operator's output to the trace `path`.

    The program may be in the ATen or the edge dialect, but not yet lowered to a backend. A module is exported
    first. Neither it nor the inputs are changed. The trace carries the modules and source lines that match it
    with any export of the same model, so it needs no companion. It appears whole or not at all.
    """
    arguments = ((inputs,) if isinstance(inputs, torch.Tensor) else tuple(inputs), dict(keyword_inputs or {}))
    if isinstance(program, torch.nn.Module):
        program = torch.export.export(program, *arguments)
    elif not isinstance(program, torch.export.ExportedProgram):
        raise TypeError(
            f"expected a module or an ExportedProgram, not {type(program).__name__}; "
            "ExecuTorch's program managers give one with .exported_program()"
        )
    given = _flatten(program, *arguments)
    with tempfile.TemporaryDirectory(prefix=".etscope-", dir=Path(path).parent) as folder:
        unfinished = Path(folder, "reference.ets")
        with Journal(unfinished, method) as journal, torch.inference_mode(False), torch.no_grad():
            _record(program, given, journal, method)
        unfinished.replace(path)
    if journal.dropped:
        warnings.warn(
            f"{path}: {journal.dropped} values were too large to keep, or had no room", stacklevel=2
        )


def _flatten(
    program: torch.export.ExportedProgram, inputs: tuple[Any, ...], keyword_inputs: dict[str, Any]
) -> Sequence[Any]:
    spec = program.call_spec.in_spec
    positions, keywords = tree_unflatten([None] * spec.num_leaves, spec)
    if len(inputs) != len(positions) or keyword_inputs.keys() != keywords.keys():
        raise ValueError(
            f"the program takes {len(positions)} inputs and the keywords {list(keywords)}, "
            f"but was given {len(inputs)} and {list(keyword_inputs)}"
        )
    return list(tree_flatten_spec((inputs, keyword_inputs), spec))


def _placeholder_values(program: torch.export.ExportedProgram, given: Sequence[Any]) -> list[Any]:
    """Buffers and inputs are copied, since the graph may write to them."""
    stored = {**program.constants, **program.state_dict}
    remaining = iter(given)
    values = []
    for spec in program.graph_signature.input_specs:
        value = next(remaining) if spec.kind == InputKind.USER_INPUT else stored[spec.target]
        is_copied = isinstance(value, torch.Tensor) and spec.kind != InputKind.PARAMETER
        values.append(value.clone() if is_copied else value)
    return values


def _user_tensors(program: torch.export.ExportedProgram, values: Sequence[Any]) -> list[torch.Tensor]:
    specs = zip(program.graph_signature.input_specs, values, strict=True)
    return [value for spec, value in specs if spec.kind == InputKind.USER_INPUT and is_recordable(value)]


def _record(
    program: torch.export.ExportedProgram, given: Sequence[Any], journal: Journal, method: str
) -> None:
    signature = program.graph_signature
    values = _placeholder_values(program, given)
    graph = Graph()
    placeholders = program.graph.find_nodes(op="placeholder")
    for node, spec, value in zip(placeholders, signature.input_specs, values, strict=True):
        if is_recordable(value):
            graph.add_input(node, value, is_constant=spec.kind != InputKind.USER_INPUT)
    for value in _user_tensors(program, values):
        journal.log_input(value)

    versions = [(value, value._version) for value in _user_tensors(program, values)]
    with journal.span("Method::execute"):
        outputs = _Interpreter(program.graph_module, graph, journal).run(*values, enable_io_processing=False)

    # ExecuTorch returns the inputs that a model changes ahead of its outputs, as a functional graph does.
    if not signature.user_inputs_to_mutate:
        for value, version in versions:
            if value._version != version:
                journal.log_output(value)
    for spec, value in zip(signature.output_specs, outputs, strict=True):
        if spec.kind in (OutputKind.USER_INPUT_MUTATION, OutputKind.USER_OUTPUT):
            journal.log_output(value)
    graph.set_outputs(program.graph.output_node())
    journal.carry(graph.as_etrecord(method))


class _Interpreter(torch.fx.Interpreter):  # type: ignore[misc]
    def __init__(self, module: torch.fx.GraphModule, graph: Graph, journal: Journal) -> None:
        super().__init__(module)
        self._described = graph
        self._journal = journal

    def run_node(self, node: torch.fx.Node) -> Any:
        if node.op != "call_function":
            return super().run_node(node)
        if node.target is operator.getitem:
            self._described.add_item(node)
            return super().run_node(node)
        if node.target.__name__ in _BLOCKS:
            return self._run_block(node)
        return self._run_operator(node)

    def _run_block(self, node: torch.fx.Node) -> Any:
        """Its arguments are the block's settings, its body, and then the body's inputs."""
        arguments, _ = self.fetch_args_kwargs_from_env(node)
        at = next(i for i, argument in enumerate(arguments) if isinstance(argument, torch.fx.GraphModule))
        body = arguments[at]
        for placeholder, source in zip(
            body.graph.find_nodes(op="placeholder"), node.args[at + 1 :], strict=True
        ):
            self._described.add_alias(placeholder, [source])
        inner = _Interpreter(body, self._described, self._journal)
        result = node.target(*arguments[:at], inner.run, *arguments[at + 1 :])
        (outputs,) = body.graph.output_node().args
        self._described.add_alias(node, outputs if isinstance(outputs, list | tuple) else [outputs])
        return result

    def _run_operator(self, node: torch.fx.Node) -> Any:
        instruction = self._described.node_count
        with self._journal.span("OPERATOR_CALL", instruction):
            with self._journal.span("native_call_" + operator_name(node).partition(".")[2], instruction):
                result = super().run_node(node)
            results = list(result) if isinstance(result, list | tuple) else [result]
            tensors = results if all(map(is_recordable, results)) else []
            for tensor in tensors:
                self._journal.log(tensor, instruction)
        self._described.add_node(node, tensors)
        return result
