"""Writes a convolution over patches that do not overlap as a linear layer.

XNNPACK's convolution follows a pointer for each pixel of a patch. When no pixel is used twice, one transpose
gathers each patch into a row, and a plain matrix product does the same work faster.
"""

from __future__ import annotations

import torch
from torch.nn import functional

from etscope._cures.convolution import Axis, convolutions
from etscope._cures.editor import Editor, is_static, reshape, value

# XNNPACK keeps the channels last between convolutions, but a model's input image has its channels first. An
# input with no more channels than this is taken for such an image.
_MOST_IMAGE_CHANNELS = 4


def rewrite(editor: Editor) -> None:
    for found in convolutions(editor):
        _, channels, *sizes = value(found.source).shape
        patch = tuple(axis.taps for axis in found.axes)
        if found.groups != 1 or len(patch) != 2 or patch == (1, 1) or not is_static(*sizes):
            continue
        if all(
            axis == Axis(axis.taps, stride=axis.taps, dilation=1, before=0, after=0) and size % axis.taps == 0
            for axis, size in zip(found.axes, sizes, strict=True)
        ):
            is_image = channels <= _MOST_IMAGE_CHANNELS
            rows = (found.weight if is_image else found.weight.movedim(1, -1)).flatten(1)
            editor.replace(found.result, _linear, found.source, rows, found.bias, patch, is_image)


def _linear(
    image: torch.Tensor,
    weight: torch.Tensor,
    bias: torch.Tensor | None,
    patch: tuple[int, int],
    is_image: bool,
) -> torch.Tensor:
    (batch, channels), (height, width) = image.shape[:2], patch
    rows, columns = image.shape[2] // height, image.shape[3] // width
    if is_image:
        patches = reshape(image, batch, channels, rows, height, columns, width).permute(0, 2, 4, 1, 3, 5)
    else:
        patches = reshape(
            image.permute(0, 2, 3, 1), batch, rows, height, columns, width * channels
        ).transpose(2, 3)
    flat = reshape(patches, batch, rows, columns, channels * height * width)
    return functional.linear(flat, weight, bias).permute(0, 3, 1, 2)
