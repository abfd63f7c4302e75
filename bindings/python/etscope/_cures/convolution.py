"""For the cures of convolutions: each one's settings in one form, with its batch norm folded in."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import Node
from torch.nn.utils.fusion import fuse_conv_bn_weights

from etscope._cures.editor import Editor, arguments, aten, is_call, value


@dataclass(frozen=True)
class Axis:
    taps: int
    stride: int
    dilation: int
    before: int
    after: int
    """`before` and `after` count the zeros that pad the input."""


@dataclass(frozen=True)
class Convolution:
    """A convolution of a batch, along one or two axes, with constant weights."""

    source: Node
    result: Node
    """The node to replace: the convolution's own, or that of the batch norm that is folded into it."""
    weight: torch.Tensor
    bias: torch.Tensor | None
    groups: int
    axes: tuple[Axis, ...]


def convolutions(editor: Editor) -> Iterator[Convolution]:
    for node in editor.calls(
        aten.conv1d.default, aten.conv1d.padding, aten.conv2d.default, aten.conv2d.padding
    ):
        given = arguments(node)
        weight, bias = editor.constant(given["weight"]), given["bias"] and editor.constant(given["bias"])
        if weight is None or (given["bias"] and bias is None) or value(node).dim() != weight.dim():
            continue
        axes = _axes(given, weight.shape[2:])
        yield Convolution(
            given["input"], *_fold_batch_norm(editor, node, weight, bias), given["groups"], axes
        )


def _for_each_axis(setting: Sequence[int], rank: int) -> list[int]:
    return list(setting) * rank if len(setting) == 1 else list(setting)


def _axes(given: dict[str, Any], sizes: Sequence[int]) -> tuple[Axis, ...]:
    padding = given["padding"]
    paddings = _for_each_axis([0] if isinstance(padding, str) else padding, len(sizes))
    strides, dilations = (_for_each_axis(given[name], len(sizes)) for name in ("stride", "dilation"))
    axes = []
    for taps, stride, dilation, zeros in zip(sizes, strides, dilations, paddings, strict=True):
        total = dilation * (taps - 1) if padding == "same" else 2 * zeros
        axes.append(Axis(taps, stride, dilation, total // 2, total - total // 2))
    return tuple(axes)


def _fold_batch_norm(
    editor: Editor, node: Node, weight: torch.Tensor, bias: torch.Tensor | None
) -> tuple[Node, torch.Tensor, torch.Tensor | None]:
    """XNNPACK would have folded it into the convolution, but cannot into what takes that one's place."""
    norm = next(iter(node.users))
    if len(node.users) > 1 or not is_call(norm, aten._native_batch_norm_legit_no_training.default):
        return node, weight, bias
    given, results = arguments(norm), list(norm.users)
    names = [name for name in ("running_mean", "running_var", "weight", "bias") if given[name]]
    stored = {name: editor.constant(given[name]) for name in names}
    is_first_result = len(results) == 1 and is_call(results[0], operator.getitem) and results[0].args[1] == 0
    if not is_first_result or any(tensor is None for tensor in stored.values()):
        return node, weight, bias
    statistics = (stored["running_mean"], stored["running_var"], given["eps"])
    folded = fuse_conv_bn_weights(weight, bias, *statistics, stored.get("weight"), stored.get("bias"))
    # The new operators take their module and line from the node that they replace.
    results[0].meta |= {key: node.meta[key] for key in ("stack_trace", "nn_module_stack") if key in node.meta}
    return results[0], folded[0].detach(), folded[1].detach()
