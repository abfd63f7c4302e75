"""Writes nearest-neighbour upsampling by whole factors as copies, which XNNPACK takes.

With the channels last, as XNNPACK keeps them, a pixel and a row are each one run of memory. Joining each to
itself repeats it. Bilinear upsampling is delegated too, but would change the results.
"""

from __future__ import annotations

import torch

from etscope._cures.editor import Editor, arguments, aten, is_static, reshape, value


def rewrite(editor: Editor) -> None:
    for node in editor.calls(aten.upsample_nearest2d.vec):
        given = arguments(node)
        old, new = value(given["input"]).shape, value(node).shape
        if not is_static(*old[1:], *new[1:]) or new[2] % old[2] or new[3] % old[3]:
            continue
        factors = [new[2] // old[2], new[3] // old[3]]
        # A factor such as 2.1 may give twice the size, and yet pick other pixels.
        if list(given["scale_factors"] or factors) == factors:
            editor.replace(node, _repeated, given["input"], *factors)


def _repeat_last_axis(tensor: torch.Tensor, times: int) -> torch.Tensor:
    # XNNPACK's partitioner refuses to join a node to itself, so the copies are views with nodes of their own.
    copies = [tensor, *(tensor.reshape(-1, tensor.shape[1]) for _ in range(times - 1))]
    return torch.cat(copies, 1) if times > 1 else tensor


def _repeated(image: torch.Tensor, down: int, across: int) -> torch.Tensor:
    batch, channels, height, width = image.shape
    pixels = _repeat_last_axis(reshape(image.permute(0, 2, 3, 1), batch * height * width, channels), across)
    rows = _repeat_last_axis(reshape(pixels, batch * height, width * across * channels), down)
    return reshape(rows, batch, height * down, width * across, channels).permute(0, 3, 1, 2)
