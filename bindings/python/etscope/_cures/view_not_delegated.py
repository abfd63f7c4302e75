"""Writes changes of shape in the two forms that XNNPACK takes: a slice, and a reshape with fixed sizes.

`squeeze`, `unsqueeze`, `select`, `unbind`, `split` and a reshape to a symbolic size cost little themselves,
but each ends a partition, whose tensors must then be copied out and back in.
"""

from __future__ import annotations

import operator

import torch
from torch.fx import Node

from etscope._cures.editor import RESHAPES, Editor, arguments, aten, is_call, is_static, value

_SQUEEZES = (aten.squeeze.default, aten.squeeze.dim, aten.squeeze.dims, aten.unsqueeze.default)
_SPLITS = (aten.unbind.int, aten.split.Tensor, aten.split_with_sizes.default, aten.chunk.default)


def rewrite(editor: Editor) -> None:
    for node in editor.calls(*RESHAPES, *_SQUEEZES, aten.select.int, operator.getitem):
        source = node.args[0]
        if not isinstance(value(node), torch.Tensor) or value(node).dtype not in (
            torch.float32,
            torch.float16,
        ):
            continue
        sizes = [size if is_static(size) else -1 for size in value(node).shape]
        if sizes.count(-1) > 1 or 0 in sizes or not sizes:
            continue
        if is_call(node, *_SQUEEZES) or (is_call(node, *RESHAPES) and not is_static(*node.args[1])):
            editor.replace(node, torch.reshape, source, sizes)
        elif is_call(node, aten.select.int) and is_static(*value(source).shape, node.args[2]):
            dim, index = node.args[1:]
            editor.replace(node, _part, source, dim, index % value(source).shape[dim], 1, sizes)
        elif is_call(node, operator.getitem) and is_call(source, *_SPLITS):
            _replace_piece(editor, node, sizes)


def _replace_piece(editor: Editor, node: Node, sizes: list[int]) -> None:
    split, index = node.args
    whole, dim = split.args[0], arguments(split)["dim"]
    lengths = [1 if is_call(split, aten.unbind.int) else piece.shape[dim] for piece in value(split)]
    if is_static(*value(whole).shape, *lengths):
        editor.replace(node, _part, whole, dim, sum(lengths[:index]), lengths[index], sizes)


def _part(whole: torch.Tensor, dim: int, start: int, length: int, sizes: list[int]) -> torch.Tensor:
    part = aten.slice.Tensor(whole, dim % whole.dim(), start, start + length)
    return part if list(part.shape) == sizes else part.reshape(sizes)
