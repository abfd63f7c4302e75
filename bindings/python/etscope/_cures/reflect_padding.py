"""Writes reflected or replicated padding as slices joined together, which XNNPACK takes.

PyTorch decomposes these into `index`, which looks up every element of the image. Padding with zeros is faster
still, but would change the results.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch

from etscope._cures.editor import Editor, arguments, aten, is_static, value

# Each row of padding is a slice of its own.
_WIDEST = 8


def rewrite(editor: Editor) -> None:
    for node in editor.calls(aten.pad.default):
        given = arguments(node)
        amounts = given["pad"]
        # XNNPACK slices only tensors of a fixed shape.
        if given["mode"] not in ("reflect", "replicate") or not is_static(*value(node).shape, *amounts):
            continue
        if min(amounts) >= 0 and 0 < max(amounts) <= _WIDEST:
            editor.replace(node, _joined, given["self"], amounts, given["mode"] == "reflect")


def _joined(image: torch.Tensor, amounts: Sequence[int], reflects: bool) -> torch.Tensor:
    for axis, (before, after) in enumerate(zip(amounts[::2], amounts[1::2], strict=True)):
        dim = image.dim() - 1 - axis
        last = image.shape[dim] - 1
        leading = [distance if reflects else 0 for distance in range(before, 0, -1)]
        trailing = [last - distance if reflects else last for distance in range(1, after + 1)]
        if before or after:
            rows = [aten.slice.Tensor(image, dim, row, row + 1) for row in leading + trailing]
            image = torch.cat([*rows[:before], image, *rows[before:]], dim)
    return image
