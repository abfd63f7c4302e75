"""Computes attention a few heads at a time, where the scores of all heads would not fit in a cache.

It looks for the products that `safe_softmax` writes, and for the same written by hand. The scores of one
block are used up before the next block's are made, so XNNPACK's workspace shrinks too.
"""

from __future__ import annotations

import torch
from torch.fx import Node

from etscope._cures.editor import RESHAPES, Editor, arguments, aten, is_call, is_static, value

_MOST_SCORE_BYTES = 4 << 20


def rewrite(editor: Editor) -> None:
    for node in editor.calls(aten.bmm.default):
        weights, values = node.args
        softmax = _sole_source(weights)
        if not is_call(softmax, aten.softmax.int) or len(softmax.users) > 1:
            continue
        scores, bias = _sole_source(softmax.args[0]), None
        if is_call(scores, aten.add.Tensor) and not scores.kwargs and _is_matrix(scores.args[1]):
            scores, bias = _sole_source(scores.args[0]), scores.args[1]
        if not is_call(scores, aten.bmm.default) or not _is_over_keys(softmax, scores, weights):
            continue
        count, head_bytes = value(scores).shape[0], value(scores)[0].numel() * value(scores).element_size()
        step = max(1, _MOST_SCORE_BYTES // head_bytes)
        if step < count:
            editor.replace(node, _in_blocks, *scores.args, values, bias, step)


def _sole_source(node: Node) -> Node:
    """Looks through reshapes that nothing else reads."""
    while is_call(node, *RESHAPES) and len(node.users) == 1:
        node = node.args[0]
    return node


def _is_matrix(bias: object) -> bool:
    return isinstance(bias, Node) and isinstance(value(bias), torch.Tensor) and value(bias).dim() <= 2


def _is_over_keys(softmax: Node, scores: Node, weights: Node) -> bool:
    shape, given = value(scores).shape, arguments(softmax)
    return (
        is_static(*shape, *value(softmax).shape, *value(weights).shape)
        and value(scores).numel() > 0
        and len(scores.users) == 1
        and value(weights).shape == shape
        and value(softmax).shape[-2:] == shape[-2:]
        and value(softmax).dtype == value(scores).dtype
        and given["dim"] in (-1, value(softmax).dim() - 1)
    )


def _in_blocks(
    queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, bias: torch.Tensor | None, step: int
) -> torch.Tensor:
    blocks = []
    for start in range(0, queries.shape[0], step):
        heads = slice(start, min(start + step, queries.shape[0]))
        scores = torch.bmm(queries[heads], keys[heads])
        blocks.append(torch.bmm((scores if bias is None else scores + bias).softmax(-1), values[heads]))
    return torch.cat(blocks)
