"""Finds the first operator that a delegate gets wrong, with no help from the delegate.

ExecuTorch's taps make each operator's value an output of the program, which any backend must hand back.
"""

from __future__ import annotations

import operator
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from executorch.devtools.intermediate_output_tap import FULL_TENSOR, strip_taps_, tap_intermediate_outputs_
from executorch.exir import to_edge_transform_and_lower
from torch.export import ExportedProgram

from etscope import _runner
from etscope._agreement import compare_with_pytorch, results_on_executorch
from etscope._answer import Answer
from etscope._eager import editable_copy, functional
from etscope._export import Partitioners, as_list, export
from etscope._graph import module_paths
from etscope._profile import PathLike
from etscope._quantization import is_dequantize, is_quantize, matches

# A backend and PyTorch round a few values to different integers, and those differences spread.
_QUANTIZED_MIN_SNR = 25.0


def first_wrong_operator(
    model: torch.nn.Module | ExportedProgram,
    inputs: Any = None,
    *,
    keyword_inputs: Mapping[str, Any] | None = None,
    partitioner: Partitioners = None,
    module: str | None = None,
    min_snr: float | None = None,
    libraries: Sequence[PathLike] = (),
) -> Answer:
    """Runs a model on its backend with every operator's value exposed, and compares each with PyTorch's.

    Gives what `Profile.tensors` gives. Its "first_divergence" has the operator, module and source line, or is
    None. `module` narrows the search to one module and its submodules, and a `*` in it stands for any one
    name. `libraries` register a backend that `etscope run` lacks.

    A backend cannot fuse operators across a value that is exposed, so a fault in a fusion may vanish. With
    `module`, the rest of the model is lowered as usual, and its outputs are still compared.
    """
    exported, given = export(model, inputs, keyword_inputs)
    reference = functional(exported)
    tapped = editable_copy(reference)
    if min_snr is None and any(map(is_quantize, reference.graph.nodes)):
        min_snr = _QUANTIZED_MIN_SNR
    computed = _computed_from_inputs(tapped)

    def is_tapped(node: torch.fx.Node) -> bool:
        is_chosen = module is None or any(matches(path, module) for path in module_paths(node))
        return is_chosen and node in computed and _can_be_exposed(node)

    if not any(map(is_tapped, tapped.graph.nodes)):
        raise ValueError(f"no operator lies in a module that matches {module!r}")
    _, taps = tap_intermediate_outputs_(tapped, (is_tapped, FULL_TENSOR))
    edge = to_edge_transform_and_lower(tapped, partitioner=as_list(partitioner))
    strip_taps_(edge)
    with tempfile.TemporaryDirectory() as folder:
        arguments = _runner.options(
            input=_runner.save_inputs(given, Path(folder)), library=_runner.as_paths(libraries)
        )
        outputs = results_on_executorch(_runner.save_program(edge.to_executorch(), Path(folder)), arguments)
    results, exposed = outputs[: -len(taps)], outputs[-len(taps) :]
    values = {tap.node_name: tensor for tap, tensor in zip(taps, exposed, strict=True) if tensor is not None}
    return compare_with_pytorch(reference, given, values, results, min_snr=min_snr)


def _computed_from_inputs(program: ExportedProgram) -> set[torch.fx.Node]:
    """What comes from weights alone must stay hidden, or a backend would no longer take it for a constant."""
    found: set[torch.fx.Node] = set()
    for node in program.graph.nodes:
        if node.name in program.graph_signature.user_inputs or not found.isdisjoint(node.all_input_nodes):
            found.add(node)
    return found


def _can_be_exposed(node: torch.fx.Node) -> bool:
    """A quantised operator is one unit with the dequantise before it and the quantise after it."""
    if node.op != "call_function" or not isinstance(node.meta.get("val"), torch.Tensor):
        return False
    if is_dequantize(node) or (node.target is operator.getitem and "choose_qparams" in node.args[0].name):
        return False
    if is_quantize(node):
        return _is_static_quantize(node)  # Dynamic quantisation must stay inside the delegate.
    return not any(map(_ends_in_quantize, node.users))


def _is_static_quantize(node: torch.fx.Node) -> bool:
    """Whether it quantises with a constant scale, and not with one that is chosen as the model runs."""
    return is_quantize(node) and isinstance(node.args[1], float)


def _ends_in_quantize(node: torch.fx.Node) -> bool:
    is_activation = node.target in (torch.ops.aten.relu.default, torch.ops.aten.hardtanh.default)
    return _is_static_quantize(node) or (is_activation and any(map(_ends_in_quantize, node.users)))
