"""Exports and lowers a model as a plain export script would, and keeps the partitioner's reasons."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias
from unittest import mock

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import ExecutorchProgramManager, to_edge_transform_and_lower
from executorch.exir.backend.partitioner import Partitioner
from executorch.exir.backend.utils import WhyNoPartition, WhyNoPartitionReporter
from torch.export import ExportedProgram
from torch.nn.modules.batchnorm import _NormBase
from torch.nn.modules.dropout import _DropoutNd

from etscope._eager import as_arguments, flatten
from etscope._library import warn
from etscope._profile import Refusals

Partitioners: TypeAlias = Partitioner | Sequence[Partitioner] | None
"""None stands for XNNPACK's, and an empty list for no delegate."""

_Reasons = dict[tuple[int, str], str]
"""By a node's debug handle and its operator's name, since the parts of a decomposition share a handle."""


def export(
    model: torch.nn.Module | ExportedProgram,
    inputs: Any,
    keyword_inputs: Mapping[str, Any] | None = None,
    dynamic_shapes: Any = None,
) -> tuple[ExportedProgram, Sequence[Any]]:
    """Gives the program, and the inputs in the order that ExecuTorch takes them."""
    has_inputs = inputs is not None or keyword_inputs is not None
    arguments = as_arguments(() if inputs is None else inputs, keyword_inputs)
    if isinstance(model, torch.nn.Module):
        if not has_inputs:
            raise ValueError("a module needs `inputs`, a tuple of example arguments")
        _warn_of_training(model)
        # Without no_grad, a no_grad block in the model would lose its modules and lines.
        with torch.no_grad():
            model = torch.export.export(model, *arguments, dynamic_shapes=dynamic_shapes)
    elif not isinstance(model, ExportedProgram):
        raise TypeError(f"expected a module or an ExportedProgram, not {type(model).__name__}")
    elif dynamic_shapes is not None:
        raise ValueError("an ExportedProgram has its dynamic shapes already, so leave out `dynamic_shapes`")
    elif not has_inputs:
        if model.example_inputs is None:
            raise ValueError("this ExportedProgram has no example inputs, so give `inputs`")
        arguments = model.example_inputs
    return model, flatten(model, *arguments)


def _warn_of_training(model: torch.nn.Module) -> None:
    """Most modules do the same in either mode, so only those that do not are worth a warning."""
    for path, module in model.named_modules():
        drops = isinstance(module, _DropoutNd) and module.p > 0
        if module.training and (drops or (isinstance(module, _NormBase) and module.track_running_stats)):
            name = f"{path or 'the model'} ({type(module).__name__})"
            warn([f"{name} is in training mode, so this is not what would ship; call model.eval() first"])
            return


def as_list(partitioner: Partitioners) -> list[Partitioner]:
    if partitioner is None:
        return [XnnpackPartitioner()]
    return [partitioner] if isinstance(partitioner, Partitioner) else list(partitioner)


def lower(program: ExportedProgram, partitioner: Partitioners) -> tuple[ExecutorchProgramManager, Refusals]:
    partitioners = as_list(partitioner)
    with _collecting_reasons() as reasons:
        edge = to_edge_transform_and_lower(program, partitioner=partitioners, generate_etrecord=True)
    lowered = edge.to_executorch()
    return lowered, dict(_reasons_by_instruction(lowered, reasons, partitioners))


def _bare_name(operator: str) -> str:
    """The "mean" of "aten::mean" and of "aten.mean.dim"."""
    return operator.replace("::", ".").split(".")[1]


@contextmanager
def _collecting_reasons() -> Iterator[_Reasons]:
    """Partitioners give their reasons to one of two classes, which only log them or keep them privately."""
    reasons: _Reasons = {}

    def listen(owner: type, method: str) -> Any:
        original = getattr(owner, method)

        def note(self: object, node: torch.fx.Node, reason: str) -> None:
            if "debug_handle" in node.meta and hasattr(node.target, "_schema"):
                reasons.setdefault((node.meta["debug_handle"], _bare_name(node.target._schema.name)), reason)
            original(self, node, reason)

        return mock.patch.object(owner, method, note)

    with listen(WhyNoPartition, "__call__"), listen(WhyNoPartitionReporter, "report_reject"):
        yield reasons


def _has_no_rule(partitioner: Partitioner, name: str) -> bool:
    """A partitioner that is built from a list of operators, as XNNPACK's is, gives no reason for others."""
    rules = getattr(partitioner, "target_partitioner_configs", None)
    return rules is not None and not any(rule.split(".")[0] == name for rule in rules)


def _reasons_by_instruction(
    lowered: ExecutorchProgramManager, reasons: _Reasons, partitioners: Sequence[Partitioner]
) -> Iterator[tuple[tuple[str, int], str]]:
    for plan in lowered.executorch_program.execution_plan:
        for index, instruction in enumerate(plan.chains[0].instructions):
            handle = lowered.debug_handle_map.get(plan.name, {}).get(index)
            if not hasattr(instruction.instr_args, "op_index"):
                continue
            name = _bare_name(plan.operators[instruction.instr_args.op_index].name)
            if isinstance(handle, int) and (handle, name) in reasons:
                yield (plan.name, index), reasons[handle, name]
            elif partitioners and all(_has_no_rule(partitioner, name) for partitioner in partitioners):
                yield (plan.name, index), f"it has no rule for {name}"
