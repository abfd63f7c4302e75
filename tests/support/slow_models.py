"""A small model for each rule of advice, and a way to follow a piece of advice as it is printed.

The line that each rule should point at ends with the comment `# slow`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import MethodType

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from torch import nn, randn
from torch.nn import functional

from support.export import Exported


class Layers(nn.Module):
    """A module whose layers are given by name."""

    def __init__(self, **layers):
        super().__init__()
        for name, layer in layers.items():
            setattr(self, name, layer)


class FusedAttention(Layers):
    def forward(self, q, k, v):
        return functional.scaled_dot_product_attention(q, k, v)  # slow


class PlainAttention(Layers):
    def forward(self, q, k, v):
        return (q @ k.mT).softmax(-1) @ v  # slow


class GroupedAttention(Layers):
    def forward(self, q, k, v):
        k, v = (x[:, :, None].expand(1, 2, 4, 384, 64).reshape(1, 8, 384, 64) for x in (k, v))  # slow
        return (q @ k.mT).softmax(-1) @ v


class OneLayer(Layers):
    def forward(self, x):
        return self.layer(x).relu()  # slow


class Convolved(Layers):
    def forward(self, x):
        return self.conv(x)  # slow


class Upsampled(Layers):
    def forward(self, x):
        x = self.before(x)
        x = functional.interpolate(x, scale_factor=2.0)  # slow
        return self.after(x)


class RmsNorm(Layers):
    def forward(self, x):
        x = x * (x * x).mean(-1, keepdim=True).add(1e-6).rsqrt()  # slow
        return self.layer(x)


class ThroughViews(Layers):
    def forward(self, x):
        for _ in range(4):
            x = x.unsqueeze(0).relu().squeeze(0) + 1  # slow
        return x


class RunningTotal(Layers):
    def forward(self, x):
        x = x.cumsum(1)  # slow
        return self.layer(x)


class EveryPosition(Layers):
    def forward(self, x):
        hidden = self.body(x)
        return self.head(hidden)  # slow


def zero_padded(code):
    def forward(self, x):
        exec(code, {"self": self})
        return self.conv(x)

    return forward


def bilinear(code):
    def forward(self, x):
        names = {"F": functional, "x": self.before(x)}
        exec(code, names)
        return self.after(names["x"])

    return forward


def last_position(code):
    def forward(self, x):
        names = {"self": self, "hidden": self.body(x)}
        exec(code, names)
        return names["logits"]

    return forward


class Decoder(nn.Module):
    """One step of attention over a cache of 512 positions."""

    def __init__(self):
        super().__init__()
        self.qkv = nn.Linear(64, 3 * 4 * 32)
        self.register_buffer("k_cache", torch.zeros(1, 512, 4, 32))
        self.register_buffer("v_cache", torch.zeros(1, 512, 4, 32))

    def forward(self, x, position):
        q, k, v = self.qkv(x).view(1, 1, 3, 4, 32).unbind(2)
        self.k_cache[:, position], self.v_cache[:, position] = k, v
        q, k, v = (x.transpose(1, 2) for x in (q, self.k_cache, self.v_cache))
        mask = (torch.arange(512) <= position)[None]
        return functional.scaled_dot_product_attention(q, k, v, mask).transpose(1, 2)  # slow


def custom_attention(code):
    imports, line = code.split("\n")
    exec(imports, {})

    def forward(self, x, position):
        q, k, v = self.qkv(x).view(1, 1, 3, 4, 32).unbind(2)
        names = {"torch": torch, "self": self, "q": q, "k": k, "v": v, "position": position}
        exec(line, names)
        return names["y"]

    return forward


@dataclass
class Case:
    rule: str
    model: nn.Module
    inputs: tuple
    edit: Callable | None = None
    """For advice that changes a line of the model: gives the model's new `forward` from the code."""


def cases():
    torch.manual_seed(0)
    depthwise = {size: nn.Conv2d(32, 32, size, padding=size // 2, groups=32) for size in (3, 7)}
    reflected = nn.Conv2d(8, 8, 3, padding=1, padding_mode="reflect")
    decoding = (randn(1, 4, 1, 64), randn(1, 4, 768, 64), randn(1, 4, 768, 64))
    grouped = (randn(1, 8, 1, 64), randn(1, 2, 384, 64), randn(1, 2, 384, 64))
    language = EveryPosition(body=nn.Linear(48, 48), head=nn.Linear(48, 3000))
    upsampler = Upsampled(before=nn.Conv2d(8, 24, 1), after=nn.Conv2d(24, 8, 1))
    half = OneLayer(layer=nn.Linear(192, 192).bfloat16())
    return [
        Case("safe_softmax", FusedAttention(), tuple(randn(1, 4, 160, 32) for _ in range(3))),
        Case("needless_copy", PlainAttention(), decoding),
        Case("repeated_kv", GroupedAttention(), grouped),
        Case("large_depthwise", OneLayer(layer=depthwise[7]), (randn(1, 32, 40, 40),)),
        Case("dtype_not_delegated", half, (randn(96, 192).bfloat16(),)),
        Case("all_logits", language, (randn(1, 40, 48),), last_position),
        Case("reflect_padding", Convolved(conv=reflected), (randn(1, 8, 80, 80),), zero_padded),
        Case("nearest_upsampling", upsampler, (randn(1, 8, 40, 40),), bilinear),
        Case("input_layout", OneLayer(layer=depthwise[3]), (randn(1, 32, 96, 96),)),
        Case("mean_of_rank_3", RmsNorm(layer=nn.Linear(384, 16)), (randn(1, 192, 384),)),
        Case("whole_cache", Decoder(), (randn(1, 1, 64), torch.tensor([1])), custom_attention),
        Case("float_weights", OneLayer(layer=nn.Linear(1024, 1024)), (randn(1, 1024),)),
        Case("view_not_delegated", ThroughViews(), (randn(64, 256),)),
        Case("not_delegated", RunningTotal(layer=nn.Linear(256, 4)), (randn(1, 256, 256),)),
    ]


def save(case, stem, code=None):
    """Exports the case for XNNPACK, after following a piece of advice's `code` if there is any."""
    if code and case.edit:
        case.model.forward, code = MethodType(case.edit(code), case.model), None
    with torch.no_grad():
        names = {
            "torch": torch,
            "to_edge_transform_and_lower": lambda *given, **named: to_edge_transform_and_lower(
                *given, **named, generate_etrecord=True
            ),
            "XnnpackPartitioner": XnnpackPartitioner,
            "model": case.model.eval(),
            "image": case.inputs[0],
            "exported": torch.export.export(case.model, case.inputs),
        }
        exec(code or "", names)
    if "edge" not in names:
        exec("edge = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()])", names)
    program = names["edge"].to_executorch()
    saved = Exported(Path(f"{stem}.pte"), Path(f"{stem}.etrecord"))
    saved.pte.write_bytes(program.buffer)
    program.get_etrecord().save(str(saved.etrecord))
    return saved
