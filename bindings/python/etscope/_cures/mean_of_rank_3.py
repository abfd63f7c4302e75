"""Writes a mean over the last axis as a product with a row of 1/n, which XNNPACK takes at any rank.

XNNPACK averages only the two last axes of a rank-4 tensor, so each RMSNorm otherwise splits the partitions.
"""

from __future__ import annotations

import torch
from torch.fx import Node
from torch.nn import functional

from etscope._cures.editor import Editor, arguments, aten, is_static, reshape, value


def rewrite(editor: Editor) -> None:
    for node in editor.calls(aten.mean.dim):
        given = arguments(node)
        source = given["self"]
        is_last = list(given["dim"] or ()) in ([-1], [value(source).dim() - 1])
        if is_last and given["dtype"] is None and _suits(source):
            editor.replace(node, _mean, source, _averaging_row(source), given["keepdim"])
    for node in editor.calls(aten.rms_norm.default):
        given = arguments(node)
        source = given["input"]
        if len(given["normalized_shape"]) == 1 and _suits(source):
            epsilon = torch.finfo(torch.float32).eps if given["eps"] is None else given["eps"]
            editor.replace(node, _rms_norm, source, _averaging_row(source), given["weight"], epsilon)


def _suits(source: Node) -> bool:
    """Narrower types would round 1/n too coarsely."""
    tensor = value(source)
    return (
        tensor.dtype == torch.float32
        and tensor.dim() >= 2
        and is_static(tensor.shape[-1])
        and tensor.shape[-1] > 0
    )


def _averaging_row(source: Node) -> torch.Tensor:
    count = value(source).shape[-1]
    return torch.full((1, count), 1 / count, dtype=torch.float32)


def _mean(tensor: torch.Tensor, row: torch.Tensor, keeps_axis: bool) -> torch.Tensor:
    mean = functional.linear(tensor, row)
    return mean if keeps_axis else reshape(mean, *tensor.shape[:-1])


def _rms_norm(
    tensor: torch.Tensor, row: torch.Tensor, weight: torch.Tensor | None, epsilon: float
) -> torch.Tensor:
    normalised = tensor * torch.rsqrt(functional.linear(tensor * tensor, row) + epsilon)
    return normalised if weight is None else normalised * weight
