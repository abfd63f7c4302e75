"""FLOPs as PyTorch counts them, and as a report gives them."""

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode


def count_flops(model, *inputs):
    """The counter does not know the fused attention kernel for CPUs, so this asks for the plain one."""
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        model(*inputs)
    return counter.get_total_flops()


def total_flops(group):
    return sum(row["flops"] or 0 for row in group["rows"])
