"""Removes operators that give their input back. They are free in PyTorch, and copies in ExecuTorch.

A batched `matmul` hides two of them: it decomposes into an `expand` of each side, even when their batch sizes
are equal. XNNPACK takes neither, so they also split its partitions.
"""

from __future__ import annotations

import math

import torch
from torch.fx import Node

from etscope._cures.editor import RESHAPES, Editor, arguments, aten, is_call, reshape, same_sizes, value

# Each gives its input's elements in their order, if it gives its input's shape and type.
_COPIES = (
    *RESHAPES,
    aten.alias.default,
    aten.clone.default,
    aten.detach.default,
    aten.expand.default,
    aten.expand_as.default,
    aten.repeat.default,
    aten.slice.Tensor,
    aten._to_copy.default,
)


def rewrite(editor: Editor) -> None:
    # The exporter drops or delegates the other kinds by itself.
    for node in editor.calls(aten.expand.default, aten.expand_as.default, aten.repeat.default):
        if _is_copy(node) and not editor.is_output(node):
            editor.substitute(node, node.args[0])
    for node in editor.calls(aten.matmul.default):
        left, right = map(value, node.args)
        if left.dim() >= 3 and same_sizes(left.shape[:-2], right.shape[:-2]):
            editor.replace(node, _batched_product, *node.args)


def without_copies(node: Node) -> Node:
    while _is_copy(node):
        node = node.args[0]
    return node


def _is_copy(node: Node) -> bool:
    if not is_call(node, *_COPIES):
        return False
    source, result = value(node.args[0]), value(node)
    changes_layout = arguments(node).get("memory_format") == torch.channels_last
    return source.dtype == result.dtype and same_sizes(source.shape, result.shape) and not changes_layout


def _batched_product(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    count = math.prod(left.shape[:-2])
    product = torch.bmm(reshape(left, count, *left.shape[-2:]), reshape(right, count, *right.shape[-2:]))
    return reshape(product, *left.shape[:-1], right.shape[-1])
