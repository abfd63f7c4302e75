"""Splits a large depthwise filter into dilated ones, whose results are added.

XNNPACK's depthwise kernels take at most 25 taps. A larger filter runs as a general convolution with one
channel in each group, which is many times slower. Every second tap along an axis is a filter with twice the
dilation, so a 7 by 7 filter becomes 3 by 7, 4 by 4 and 4 by 3. For odd sizes such as these, each part is
centred as the whole was, and needs only the convolution's own padding.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import torch
from torch.nn import functional

from etscope._cures.convolution import Axis, convolutions
from etscope._cures.editor import Editor, aten

_MOST_TAPS = 25

Part = tuple[range, ...]
"""The taps that a part takes along each axis."""


def rewrite(editor: Editor) -> None:
    for found in convolutions(editor):
        channels, inputs, *sizes = found.weight.shape
        if 1 < found.groups == channels and inputs == 1 and math.prod(sizes) > _MOST_TAPS:
            parts = list(_split(tuple(map(range, sizes))))
            filters = [found.weight[(..., *(slice(t.start, t.stop, t.step) for t in part))] for part in parts]
            editor.replace(found.result, _sum_of_parts, found.source, found.bias, found.axes, parts, *filters)


def _split(part: Part) -> Iterator[Part]:
    if math.prod(map(len, part)) <= _MOST_TAPS:
        yield part
        return
    longest = max(range(len(part)), key=lambda axis: len(part[axis]))
    for first in (0, 1):
        yield from _split((*part[:longest], part[longest][first::2], *part[longest + 1 :]))


def _sum_of_parts(
    image: torch.Tensor,
    bias: torch.Tensor | None,
    axes: Sequence[Axis],
    parts: Sequence[Part],
    *filters: torch.Tensor,
) -> torch.Tensor:
    total = _convolve_part(image, filters[0], bias, axes, parts[0])
    for part, weight in zip(parts[1:], filters[1:], strict=True):
        total = total + _convolve_part(image, weight, None, axes, part)
    return total


def _convolve_part(
    image: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None, axes: Sequence[Axis], part: Part
) -> torch.Tensor:
    paddings, dilations = [], []
    for dim, (axis, taps) in enumerate(zip(axes, part, strict=True), start=2):
        # A part that lacks the outer taps needs less padding on that side, or even a cropped image.
        before = axis.before - taps[0] * axis.dilation
        after = axis.after - (axis.taps - 1 - taps[-1]) * axis.dilation
        paddings.append(max(0, min(before, after)))
        dilations.append(taps.step * axis.dilation)
        image = _pad_or_crop(image, dim, before - paddings[-1], after - paddings[-1])
    convolve = functional.conv1d if len(axes) == 1 else functional.conv2d
    return convolve(image, weight, bias, [axis.stride for axis in axes], paddings, dilations, len(weight))


def _pad_or_crop(image: torch.Tensor, dim: int, before: int, after: int) -> torch.Tensor:
    """XNNPACK refuses negative padding, so that is a slice."""
    if before > 0 or after > 0:
        image = functional.pad(image, (0, 0) * (image.dim() - 1 - dim) + (max(before, 0), max(after, 0)))
    if before < 0 or after < 0:
        image = aten.slice.Tensor(image, dim, max(-before, 0), after if after < 0 else None)
    return image
