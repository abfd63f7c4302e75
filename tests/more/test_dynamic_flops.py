"""A dynamic model's rows have the shapes and FLOPs that ran. PyTorch's counter gives the expected FLOPs."""

import numpy
import pytest
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from support.export import export
from support.flops import count_flops, total_flops
from torch import nn
from torch.export import Dim


class Encoder(nn.Module):
    """At its bound the length is 32, like the width and a head's width, so sizes alone would mislead."""

    def __init__(self):
        super().__init__()
        self.shorten = nn.Conv1d(8, 32, 3, stride=2, padding=1)
        self.qkv = nn.Linear(32, 3 * 64)
        self.out = nn.Linear(64, 32)

    def forward(self, x):
        x = self.shorten(x).transpose(1, 2)
        q, k, v = self.qkv(x).unflatten(-1, (3, 2, 32)).permute(2, 0, 3, 1, 4)
        return self.out(nn.functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2))


class Image(nn.Module):
    """At its bounds it has as many rows and columns as channels, so sizes do not show its layout."""

    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(16, 16, 3, padding=1)
        self.depthwise = nn.Conv2d(16, 16, 3, padding=1, groups=16)
        self.grow = nn.ConvTranspose2d(16, 4, 2, stride=2)

    def forward(self, x):
        return self.grow(self.depthwise(self.conv(x).relu()))


MODELS = {
    "encoder": (Encoder, {2: 2 * Dim("half", min=2, max=32)}, [(1, 8, 10), (1, 8, 38), (1, 8, 64)]),
    "image": (Image, {2: Dim("h", max=16), 3: Dim("w", max=16)}, [(1, 16, 5, 9), (1, 16, 16, 3)]),
}


@pytest.mark.parametrize("delegated", [False, True], ids=["portable", "xnnpack"])
@pytest.mark.parametrize("name", MODELS)
def test_flops_equal_pytorchs_at_each_size(etscope, tmp_path, name, delegated):
    make, dimensions, shapes = MODELS[name]
    model, partitioner = make().eval(), XnnpackPartitioner() if delegated else None
    exported = export(
        model, (torch.ones(shapes[0]),), tmp_path / name, partitioner, dynamic_shapes=(dimensions,)
    )
    for shape in shapes:
        numpy.save(tmp_path / "x.npy", numpy.ones(shape, numpy.float32))
        trace = tmp_path / "trace.ets"
        etscope("run", exported.pte, "--input", tmp_path / "x.npy", "--runs", 1, "--threads", 1, "-o", trace)
        group = etscope.execution(trace, *exported.companions, "--by", "instruction")
        assert total_flops(group) == count_flops(model, torch.ones(shape))
        first = next(
            row for row in group["rows"] if row["flops"] and row["modules"][0] in ("shorten", "conv")
        )
        assert numpy.prod(first["shapes"][0]) == numpy.prod(shape)
