"""Writes scaled dot-product attention as two matrix products around a plain softmax.

PyTorch decomposes attention with a softmax that gives zeros for a row in which every key is masked. It finds
such rows with `eq`, `any` and `where` over all the scores of every head and layer, and XNNPACK has none of
those. Here the rows are found once, in the mask, so the result is the same even for them.
"""

from __future__ import annotations

import math

import torch
from torch.fx import Node

from etscope._cures.editor import Editor, arguments, aten, cast, is_static, reshape, same_sizes, value

ATTENTION = aten.scaled_dot_product_attention.default


def rewrite(editor: Editor) -> None:
    for node in editor.calls(ATTENTION):
        given = arguments(node)
        replace_attention(editor, node, given["key"], given["value"])


def replace_attention(editor: Editor, node: Node, keys: Node, values: Node) -> None:
    """`keys` and `values` may have fewer heads than the queries. Each then serves a group of query heads."""
    given = arguments(node)
    queries, mask = given["query"], given["attn_mask"]
    if given["dropout_p"] or not _is_batched_alike(value(queries), value(keys), value(values)):
        return
    dtype = torch.promote_types(value(queries).dtype, torch.float32)  # As PyTorch computes it.
    bias = has_key = None
    if given["is_causal"]:
        lengths = str((value(queries).shape[-2], value(keys).shape[-2], dtype))
        bias = editor.shared(lengths, lambda: editor.emit(node, _causal_bias, queries, keys, dtype))
    elif mask is not None:
        rows = editor.shared((mask, "rows"), lambda: editor.emit(node, _rows_with_a_key, mask))
        bias = editor.shared((mask, "bias", dtype), lambda: editor.emit(node, _bias, mask, rows, dtype))
        has_key = editor.shared((mask, "has_key", dtype), lambda: editor.emit(node, cast, rows, dtype))
    scale = value(queries).shape[-1] ** -0.5 if given["scale"] is None else given["scale"]
    editor.replace(node, _attention, queries, keys, values, bias, has_key, scale, dtype)


def _is_batched_alike(queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> bool:
    if not queries.dim() == keys.dim() == values.dim() >= 3:
        return False
    heads, key_heads, width = queries.shape[-3], keys.shape[-3], queries.shape[-1]
    return (
        same_sizes(queries.shape[:-3], keys.shape[:-3])
        and same_sizes(keys.shape[:-2], values.shape[:-2])
        and is_static(width)
        and (same_sizes([heads], [key_heads]) or (is_static(heads, key_heads) and heads % key_heads == 0))
    )


def _causal_bias(queries: torch.Tensor, keys: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    is_seen = torch.arange(keys.shape[-2]) <= torch.arange(queries.shape[-2]).unsqueeze(-1)
    return torch.where(is_seen, torch.zeros((), dtype=dtype), -math.inf)


def _rows_with_a_key(mask: torch.Tensor) -> torch.Tensor:
    return (mask if mask.dtype == torch.bool else mask != -math.inf).any(-1, keepdim=True)


def _bias(mask: torch.Tensor, rows: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """A row with no key is left unmasked, so that its softmax is not NaN. Its result is zeroed later."""
    zero = torch.zeros((), dtype=dtype)
    if mask.dtype == torch.bool:
        return torch.where(mask, zero, torch.where(rows, -math.inf, zero))
    return torch.where(rows, cast(mask, dtype), zero)


def _attention(
    queries: torch.Tensor,
    keys: torch.Tensor,
    values: torch.Tensor,
    bias: torch.Tensor | None,
    has_key: torch.Tensor | None,
    scale: float,
    dtype: torch.dtype,
) -> torch.Tensor:
    # The products are of rank 3, as XNNPACK's are, so the scores are not copied to change their shape. The
    # query heads that share a key head become more rows of one product.
    *batch, heads, length, width = queries.shape
    key_heads, key_length = keys.shape[-3:-1]
    products, rows = math.prod(batch) * key_heads, heads // key_heads * length
    scaled = reshape(cast(queries, dtype) * scale, products, rows, width)
    scores = torch.bmm(scaled, reshape(cast(keys, dtype), products, key_length, width).transpose(1, 2))
    if bias is not None:
        if same_sizes([math.prod(bias.shape[:-2])], [1]):
            scores = reshape(scores, math.prod(batch) * heads, length, key_length)
            bias = reshape(bias, *bias.shape[-2:])
        else:
            scores = reshape(scores, *batch, heads, length, key_length)
        scores = scores + bias
    weights = reshape(scores.softmax(-1), products, rows, key_length)
    mixed = torch.bmm(weights, reshape(cast(values, dtype), products, key_length, values.shape[-1]))
    result = reshape(mixed, *batch, heads, length, values.shape[-1])
    return cast(result if has_key is None else result * has_key, queries.dtype)
