"""Writes a convolution with a small filter as a linear layer over its windows, which is known as im2col.

Gathering the windows copies the input once for each tap. With many output channels that is cheap beside the
product, which then runs on XNNPACK's GEMM kernel and not on its indirect one, IGEMM. How far apart those two
are depends on the processor, so measure this cure where the model will run.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch.nn import functional

from etscope._cures.convolution import Axis, convolutions
from etscope._cures.editor import Editor, aten, is_static, reshape, value

_MOST_TAPS = 9
_FEWEST_OUTPUT_CHANNELS = 64


def rewrite(editor: Editor) -> None:
    for found in convolutions(editor):
        is_small = 1 < math.prod(axis.taps for axis in found.axes) <= _MOST_TAPS
        is_dense = found.groups == 1 and len(found.weight) >= _FEWEST_OUTPUT_CHANNELS
        # XNNPACK slices only tensors of a fixed shape.
        if is_small and is_dense and is_static(*value(found.source).shape):
            rows = found.weight.movedim(1, -1).flatten(1)
            editor.replace(found.result, _linear, found.source, rows, found.bias, found.axes)


def _linear(
    image: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None, axes: Sequence[Axis]
) -> torch.Tensor:
    spatial = range(1, len(axes) + 1)
    windows = image.permute(0, *(dim + 1 for dim in spatial), 1)
    for dim in reversed(spatial):
        windows = _gather_taps(windows, dim, axes[dim - 1])
    return functional.linear(windows, weight, bias).permute(0, len(axes) + 1, *spatial)


def _gather_taps(tensor: torch.Tensor, dim: int, axis: Axis) -> torch.Tensor:
    """Puts what each tap along `dim` reads side by side in the last dimension."""
    outer, inner = tensor.shape[:dim], tensor.shape[dim + 1 :]
    length = axis.before + tensor.shape[dim] + axis.after
    count = (length - axis.dilation * (axis.taps - 1) - 1) // axis.stride + 1
    spare = -length % axis.stride
    if length + spare > tensor.shape[dim]:
        tensor = functional.pad(tensor, (0, 0) * len(inner) + (axis.before, axis.after + spare))
    # XNNPACK has no strided slice. With `stride` positions in each row, a tap reads part of one column.
    if axis.stride > 1:
        tensor = reshape(tensor, *outer, (length + spare) // axis.stride, axis.stride, *inner)
    blocks = []
    for tap in range(axis.taps):
        row, column = divmod(tap * axis.dilation, axis.stride)
        block = aten.slice.Tensor(tensor, dim, row, row + count)
        if axis.stride > 1:
            block = aten.slice.Tensor(block, dim + 1, column, column + 1)
        blocks.append(block)
    joined = torch.cat(blocks, -1) if axis.taps > 1 else blocks[0]
    return reshape(joined, *outer, count, *inner[:-1], joined.shape[-1])
