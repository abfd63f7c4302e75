"""Groups the query heads that share a key head, in place of copying the keys and values for each of them."""

from __future__ import annotations

import math

import torch
from torch.fx import Node

from etscope._cures.editor import (
    RESHAPES,
    Editor,
    arguments,
    aten,
    is_call,
    is_static,
    reshape,
    same_sizes,
    value,
)
from etscope._cures.needless_copy import without_copies
from etscope._cures.safe_softmax import ATTENTION, replace_attention


def rewrite(editor: Editor) -> None:
    for node in editor.calls(ATTENTION):
        given = arguments(node)
        keys, values = _before_repeating(given["key"]), _before_repeating(given["value"])
        if keys and values:
            replace_attention(editor, node, keys, values)
        elif given["enable_gqa"]:
            replace_attention(editor, node, given["key"], given["value"])
    for node in editor.calls(aten.matmul.default):
        left, right = node.args
        is_transposed = _swaps_last_two(right)
        source = _before_repeating(right.args[0] if is_transposed else right)
        if source and same_sizes(value(left).shape[:-2], value(right).shape[:-2]):
            editor.replace(node, _grouped_product, left, source, is_transposed)


def _swaps_last_two(node: Node) -> bool:
    rank = value(node).dim()
    return is_call(node, aten.transpose.int) and {dim % rank for dim in node.args[1:]} == {rank - 2, rank - 1}


def _before_repeating(node: Node) -> Node | None:
    """If `node` repeats each head of another tensor several times in a row, that tensor."""
    node = without_copies(node)
    shape = value(node).shape
    if len(shape) < 3 or not is_static(shape[-3]):
        return None
    if is_call(node, aten.repeat_interleave.self_int):
        dim = arguments(node)["dim"]
        return node.args[0] if dim is not None and dim % len(shape) == len(shape) - 3 else None

    # Hugging Face writes it as x[:, :, None].expand(batch, heads, copies, length, width).reshape(...).
    if not is_call(node, *RESHAPES) or not is_call(
        expanded := without_copies(node.args[0]), aten.expand.default
    ):
        return None
    if not is_call(unsqueezed := without_copies(expanded.args[0]), aten.unsqueeze.default):
        return None
    source = unsqueezed.args[0]
    if value(source).dim() != len(shape):
        return None
    *batch, heads, length, width = value(source).shape
    copies = value(expanded).shape[-3]
    is_repeat = (
        same_sizes(value(unsqueezed).shape, [*batch, heads, 1, length, width])
        and same_sizes(value(expanded).shape, [*batch, heads, copies, length, width])
        and same_sizes(shape, [*batch, heads * copies, length, width])
    )
    return source if is_repeat else None


def _grouped_product(left: torch.Tensor, right: torch.Tensor, is_transposed: bool) -> torch.Tensor:
    products, rows = math.prod(right.shape[:-2]), left.shape[-3] // right.shape[-3] * left.shape[-2]
    right = reshape(right, products, *right.shape[-2:])
    right = right.transpose(1, 2) if is_transposed else right
    product = torch.bmm(reshape(left, products, rows, left.shape[-1]), right)
    return reshape(product, *left.shape[:-1], right.shape[-1])
