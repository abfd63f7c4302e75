"""Stores each large linear layer's weights in 8 bits, with a scale for each output channel.

The layer's input is quantised as it runs, so no calibration is needed. These are the operators that
XNNPACKQuantizer writes with `is_dynamic=True`. Results change.
"""

from __future__ import annotations

import torch
import torch.ao.quantization.fx._decomposed  # Registers the quantized_decomposed operators.
from torch.nn import functional

from etscope._cures.editor import Editor, arguments, aten

# A smaller layer stays in the fastest cache, and gains less than quantising its input costs.
_FEWEST_WEIGHTS = 1 << 14


def rewrite(editor: Editor) -> None:
    for node in editor.calls(aten.linear.default):
        given = arguments(node)
        weight = editor.constant(given["weight"])
        if weight is None or weight.dtype != torch.float32 or weight.dim() != 2:
            continue
        if weight.numel() >= _FEWEST_WEIGHTS:
            scales = (weight.abs().amax(1) / 127).clamp(min=torch.finfo(torch.float32).tiny)
            integers = (weight / scales[:, None]).round().to(torch.int8)
            zeros = torch.zeros(len(weight), dtype=torch.int64)
            editor.replace(node, _quantised_linear, given["input"], integers, scales, zeros, given["bias"])


def _quantised_linear(
    tensor: torch.Tensor,
    integers: torch.Tensor,
    scales: torch.Tensor,
    zeros: torch.Tensor,
    bias: torch.Tensor | None,
) -> torch.Tensor:
    ops = torch.ops.quantized_decomposed
    scale, zero = ops.choose_qparams.tensor(tensor, -128, 127, torch.finfo(torch.float32).eps, torch.int8)
    quantised = ops.quantize_per_tensor.tensor(tensor, scale, zero, -128, 127, torch.int8)
    rounded = ops.dequantize_per_tensor.tensor(quantised, scale, zero, -128, 127, torch.int8)
    weight = ops.dequantize_per_channel.default(integers, scales, zeros, 0, -127, 127, torch.int8)
    return functional.linear(rounded, weight, bias)
