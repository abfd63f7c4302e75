"""Runs an exported program in PyTorch, leaving it and its inputs as they were."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx._pytree import tree_flatten_spec
from torch.utils._pytree import tree_unflatten

Arguments = tuple[tuple[Any, ...], dict[str, Any]]
"""Those by position, and those by keyword."""

# ExecuTorch returns the inputs that a model changes ahead of its outputs, as a functional graph does.
RETURNED = (OutputKind.USER_INPUT_MUTATION, OutputKind.USER_OUTPUT)


def as_arguments(inputs: Any, keyword_inputs: Mapping[str, Any] | None = None) -> Arguments:
    """One tensor stands for a tuple of it."""
    return (inputs,) if isinstance(inputs, torch.Tensor) else tuple(inputs), dict(keyword_inputs or {})


def functional(program: torch.export.ExportedProgram) -> torch.export.ExportedProgram:
    """The same program with no operator that writes in place. Lowering begins the same way."""
    return program.run_decompositions({})


def editable_copy(program: torch.export.ExportedProgram) -> torch.export.ExportedProgram:
    """A graph, a signature and tables of its own, over the same weights."""
    weights = (*program.state_dict.values(), *program.constants.values())
    copied = copy.deepcopy(program, {id(weight): weight for weight in weights})
    # Copying a graph renames a node such as `input`, which the signature would then not find.
    for new, old in zip(copied.graph.nodes, program.graph.nodes, strict=True):
        new.name = old.name
    return copied


def flatten(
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


def placeholder_values(program: torch.export.ExportedProgram, given: Sequence[Any]) -> list[Any]:
    """Buffers and inputs are copied, since the graph may write to them."""
    stored = {**program.constants, **program.state_dict}
    remaining = iter(given)
    values = []
    for spec in program.graph_signature.input_specs:
        value = next(remaining) if spec.kind == InputKind.USER_INPUT else stored[spec.target]
        is_copied = isinstance(value, torch.Tensor) and spec.kind != InputKind.PARAMETER
        values.append(value.clone() if is_copied else value)
    return values


def run(
    program: torch.export.ExportedProgram, given: Sequence[Any], visit: Callable[[torch.fx.Node, Any], Any]
) -> Any:
    """Calls `visit` with each node and its value. Later nodes read what it returns."""

    class Visitor(torch.fx.Interpreter):  # type: ignore[misc]
        def run_node(self, node: torch.fx.Node) -> Any:
            return visit(node, super().run_node(node))

    with torch.no_grad():
        return Visitor(program.graph_module).run(
            *placeholder_values(program, given), enable_io_processing=False
        )


def results(program: torch.export.ExportedProgram, given: Sequence[Any]) -> list[Any]:
    """What ExecuTorch would return for a functional program."""
    outputs = zip(
        program.graph_signature.output_specs, run(program, given, lambda _, value: value), strict=True
    )
    return [value for spec, value in outputs if spec.kind in RETURNED]
