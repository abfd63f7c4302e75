"""Small models for each cure: those that it must rewrite, and those that it must leave alone."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import nn
from torch.nn import functional as F

LENGTH = "length"
"""In a shape, a size that is dynamic."""

LENGTHS = (11, 9, 16)
"""That of the example, and then a shorter and a longer one."""


class Call(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


@dataclass
class Case:
    rule: str
    name: str
    make: Callable
    """Gives the module."""
    shapes: list
    gone: set = field(default_factory=set)
    """Operators that the cure must remove."""
    after: tuple = ()
    """Cures that make this one's pattern."""
    dtype: torch.dtype = torch.float32
    tolerance: dict = field(default_factory=lambda: {"atol": 2e-5, "rtol": 1e-4})

    @property
    def rules(self):
        return (*self.after, self.rule)

    def inputs(self, length):
        sizes = [[length if size == LENGTH else size for size in shape] for shape in self.shapes]
        return tuple(torch.randn(shape).to(self.dtype) for shape in sizes)


def dynamic_shapes(cases, inputs_of_each):
    length, shapes = torch.export.Dim(LENGTH, min=8, max=16), torch.export.ShapesCollection()
    for case, inputs in zip(cases, inputs_of_each, strict=True):
        for tensor, shape in zip(inputs, case.shapes, strict=True):
            shapes[tensor] = {dim: length for dim, size in enumerate(shape) if size == LENGTH}
    return shapes


def export_case(case):
    torch.manual_seed(0)
    model, inputs = case.make().eval().requires_grad_(False), case.inputs(LENGTHS[0])
    return model, torch.export.export(model, inputs, dynamic_shapes=dynamic_shapes([case], [inputs]))


def operators(program):
    calls = (node for node in program.graph.nodes if node.op == "call_function")
    return Counter(node.target.__name__.split(".")[0] for node in calls)


def calling(rule, name, function, *shapes, **options):
    return Case(rule, name, lambda: Call(function), list(shapes), **options)


attend = F.scaled_dot_product_attention
ATTENTION = {"scaled_dot_product_attention"}


def attention(name, function, *shapes, **options):
    return calling("safe_softmax", name, function, *shapes, gone=ATTENTION, **options)


def hide_first_row(mask):
    """A mask of booleans whose first row hides every key."""
    return (mask > -0.5) & (torch.arange(mask.shape[-2]) > 0).unsqueeze(-1)


def with_bool_mask(q, k, v, mask):
    return attend(q, k, v, hide_first_row(mask), enable_gqa=q.shape[1] != k.shape[1])


def with_float_mask(q, k, v, mask):
    return attend(q, k, v, torch.where(hide_first_row(mask), mask, -math.inf))


def repeat_like_hugging_face(x, copies):
    batch, heads, length, width = x.shape
    expanded = x[:, :, None, :, :].expand(batch, heads, copies, length, width)
    return expanded.reshape(batch, heads * copies, length, width)


def by_hand(q, k, v):
    return torch.softmax(q @ k.transpose(-1, -2), -1) @ v


def with_trained_norm(convolution):
    norm = (nn.BatchNorm1d if isinstance(convolution, nn.Conv1d) else nn.BatchNorm2d)(
        convolution.out_channels
    )
    for statistic in (norm.running_mean, norm.running_var, norm.weight, norm.bias):
        statistic.data.uniform_(0.5, 2)
    return nn.Sequential(convolution, norm)


def depthwise(name, shape, *settings, **named):
    kind = nn.Conv1d if len(shape) == 3 else nn.Conv2d
    return Case("large_depthwise", name, lambda: kind(4, 4, *settings, groups=4, **named), [shape])


def dense(rule, name, shape, *settings, **named):
    kind = nn.Conv1d if len(shape) == 3 else nn.Conv2d
    return Case(rule, name, lambda: kind(shape[1], 64, *settings, **named), [shape], {"conv1d", "conv2d"})


def padding(name, amounts, mode, shape):
    return calling("reflect_padding", name, lambda x: F.pad(x, amounts, mode), shape, gone={"pad"})


def upsampling(name, shape, **settings):
    gone = {"upsample_nearest2d"}
    return calling("nearest_upsampling", name, lambda x: F.interpolate(x, **settings), shape, gone=gone)


Q, KV, FEW_KV = (2, 4, 5, 8), (2, 4, 7, 8), (2, 2, 7, 8)
DYNAMIC_Q, DYNAMIC_KV = (1, 4, LENGTH, 8), (1, 2, LENGTH, 8)
LONG = (1, 3, 700, 4)
ROUNDED = {"atol": 0.03, "rtol": 0.02}

CASES = [
    attention("odd sizes", lambda q, k, v: attend(q, k, v, scale=0.7), (3, 5, 7), (3, 9, 7), (3, 9, 2)),
    attention("causal, with more keys", lambda q, k, v: attend(q, k, v, is_causal=True), Q, KV, KV),
    attention("a wholly masked row", with_bool_mask, Q, KV, KV, (2, 1, 5, 7)),
    attention("a float mask for each head", with_float_mask, Q, KV, KV, (4, 5, 7)),
    attention("grouped and masked", with_bool_mask, Q, FEW_KV, FEW_KV, (5, 7)),
    attention("a padding mask", lambda q, k, v, m: attend(q, k, v, m > 0), Q, KV, KV, (2, 1, 1, 7)),
    attention(
        "dynamic, causal and grouped",
        lambda q, k, v: attend(q, k, v, is_causal=True, enable_gqa=True),
        *(DYNAMIC_Q, DYNAMIC_KV, DYNAMIC_KV),
    ),
    attention(
        "transposed in and out", lambda x: attend(*[x.transpose(1, 2)] * 3).transpose(1, 2).view(2, 4, 40), Q
    ),
    attention("float16", attend, Q, KV, KV, dtype=torch.float16, tolerance=ROUNDED),
    calling(
        "repeated_kv",
        "by hand",
        lambda q, k, v: by_hand(q, k.repeat_interleave(2, 1), v.repeat_interleave(2, 1)),
        *(Q, FEW_KV, FEW_KV),
        gone={"repeat_interleave"},
    ),
    calling(
        "repeated_kv",
        "Hugging Face's, dynamic",
        lambda q, k, v: attend(
            q, repeat_like_hugging_face(k, 2), repeat_like_hugging_face(v, 2), is_causal=True
        ),
        *(DYNAMIC_Q, DYNAMIC_KV, DYNAMIC_KV),
        gone={"expand"},
    ),
    calling("needless_copy", "products", by_hand, Q, KV, KV, gone={"matmul"}),
    calling("needless_copy", "dynamic", by_hand, *[DYNAMIC_Q] * 3, gone={"matmul"}),
    calling("needless_copy", "expand", lambda x: x.expand(2, -1, -1, -1) + 1, Q, gone={"expand"}),
    calling(
        "large_attention", "masked", with_bool_mask, LONG, LONG, LONG, (700, 700), after=("safe_softmax",)
    ),
    calling("large_attention", "by hand", by_hand, LONG, LONG, LONG, after=("needless_copy",)),
    depthwise("7 by 7, dynamic", (1, 4, LENGTH, 9), 7, padding=3),
    depthwise("strided, with no padding", (2, 4, 17, 20), 7, stride=(2, 3), bias=False),
    depthwise("even and dilated", (1, 4, 13, 14), (6, 8), dilation=(2, 1), padding="same"),
    depthwise("13 by 13", (1, 4, 9, 9), 13, padding=6),
    depthwise("one axis", (1, 4, 40), 31, padding=15),
    dense("patch_convolution", "an image", (2, 3, 8, 12), (4, 3), (4, 3)),
    dense("patch_convolution", "a dynamic batch of features", (LENGTH, 6, 4, 6), 2, 2, bias=False),
    dense("indirect_convolution", "strided, with odd sizes", (2, 5, 9, 8), 3, (2, 3), 1),
    dense("indirect_convolution", "even and dilated", (1, 5, 7, 7), (2, 1), dilation=3, padding="same"),
    dense("indirect_convolution", "one axis", (1, 5, 11), 3, 2, 1),
    Case(
        "indirect_convolution", "a batch norm", lambda: with_trained_norm(nn.Conv2d(5, 64, 3)), [(1, 5, 6, 6)]
    ),
    padding("uneven", (3, 1, 0, 2), "reflect", (2, 3, 5, 4)),
    padding("replicated", (2, 1), "replicate", (1, 3, 5)),
    upsampling("uneven", (2, 3, 5, 4), scale_factor=(2, 3)),
    upsampling("to a size, in a dynamic batch", (LENGTH, 3, 2, 4), size=(4, 4)),
    calling("view_not_delegated", "unbind", lambda x: sum(x.unbind(-2)), Q, gone={"unbind"}),
    calling("view_not_delegated", "split", lambda x: [y + 1 for y in x.split(3, -1)], Q, gone={"split"}),
    calling("view_not_delegated", "select", lambda x: x[:, -1, None], Q, gone={"select", "unsqueeze"}),
    calling(
        "view_not_delegated", "dynamic", lambda x: x.view(4, x.shape[2], 8) + 1, DYNAMIC_Q, gone={"sym_size"}
    ),
    calling("mean_of_rank_3", "dynamic", lambda x: x.mean(-1), (2, LENGTH, 7), gone={"mean"}),
    calling("mean_of_rank_3", "keepdim", lambda x: x - x.mean(2, keepdim=True), (2, 3, 7), gone={"mean"}),
    Case("mean_of_rank_3", "RMSNorm", lambda: nn.RMSNorm(7, eps=0.1), [(2, 3, 7)], {"rms_norm"}),
    Case(
        "dtype_not_delegated",
        "bfloat16",
        lambda: nn.Sequential(nn.Conv1d(4, 4, 3), nn.ReLU(), nn.Linear(6, 3)).bfloat16(),
        [(2, 4, 8)],
        dtype=torch.bfloat16,
        tolerance=ROUNDED,
    ),
    Case("float_weights", "dynamic", lambda: nn.Linear(128, 130), [(1, LENGTH, 128)], tolerance=ROUNDED),
]

UNTOUCHED = [
    attention("keys broadcast over the batch", attend, Q, (1, 4, 7, 8), (1, 4, 7, 8)),
    attention("dropout", lambda q: attend(q, q, q, dropout_p=0.5), Q),
    calling("repeated_kv", "heads tiled", lambda q, k: q @ k.repeat(1, 2, 1, 1).transpose(2, 3), Q, FEW_KV),
    calling(
        "repeated_kv",
        "heads tiled by expand",
        lambda q, k: attend(q, *[k[:, None].expand(2, 2, 2, 7, 8).reshape(KV)] * 2),
        *(Q, FEW_KV),
    ),
    calling("needless_copy", "a real broadcast", torch.matmul, Q, (1, 4, 8, 3)),
    calling("large_attention", "over queries", lambda x: x.bmm(x.mT).softmax(1).bmm(x), LONG[1:]),
    depthwise("25 taps", (1, 4, 9, 9), 5),
    dense("patch_convolution", "a ragged edge", (1, 3, 9, 8), 4, 4),
    dense("indirect_convolution", "groups", (1, 4, 6, 6), 3, groups=2),
    padding("circular", (1, 1), "circular", (1, 3, 5)),
    upsampling("a fraction", (1, 2, 4, 4), scale_factor=2.2),
    calling("mean_of_rank_3", "another axis", lambda x: x.mean(1), (2, 3, 3)),
]
