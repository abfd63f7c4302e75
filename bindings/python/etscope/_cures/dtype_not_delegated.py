"""Computes the products and convolutions of a bfloat16 or float64 model in float32, which XNNPACK takes.

Inputs, outputs and the cheap operators in between keep their types. Results change by rounding, and bfloat16
weights take twice the room.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Node

from etscope._cures.editor import Editor, aten, cast, value

_COSTLY = (
    aten.linear.default,
    aten.matmul.default,
    aten.mm.default,
    aten.bmm.default,
    aten.addmm.default,
    aten.conv1d.default,
    aten.conv1d.padding,
    aten.conv2d.default,
    aten.conv2d.padding,
    aten.conv_transpose2d.input,
)


def rewrite(editor: Editor) -> None:
    for node in editor.calls(*_COSTLY):
        dtype = value(node).dtype
        if dtype in (torch.bfloat16, torch.float64):
            inputs = [
                _as_float32(editor, node, item) if isinstance(item, Node) else item for item in node.args
            ]
            editor.replace(node, _cast_result, functools.partial(node.target, **node.kwargs), dtype, *inputs)


def _as_float32(editor: Editor, place: Node, source: Node) -> Node:
    weight = editor.constant(source)
    given = source if weight is None else weight.float()
    return editor.shared(source, lambda: editor.emit(place, cast, given, torch.float32))


def _cast_result(operator: Callable[..., torch.Tensor], dtype: torch.dtype, *inputs: Any) -> torch.Tensor:
    return operator(*inputs).to(dtype)
