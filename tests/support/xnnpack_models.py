"""Models whose layers can be told apart, and the ways to lower them to XNNPACK."""

import copy
from pathlib import Path

import torch
from torch import nn

from support.export import Exported, run_with_etdumpgen


class Sum(nn.Module):
    def forward(self, x, y):
        return x + y


class Product(nn.Module):
    def forward(self, x, y):
        return x @ y


class Join(nn.Module):
    def forward(self, parts):
        return torch.cat(parts, dim=1)


class Cnn(nn.Module):
    """Every operator is a module of its own, and most are ones that XNNPACK fuses or rewrites."""

    def __init__(self, width=8):
        super().__init__()
        self.stem = nn.Conv2d(3, width, 3, padding=1)
        self.stem_norm = nn.BatchNorm2d(width)
        self.stem_relu = nn.ReLU()
        self.pool = nn.MaxPool2d(2)
        self.depthwise = nn.Conv2d(width, width, 5, padding=2, groups=width)
        self.residual = Sum()
        self.residual_relu = nn.ReLU()
        self.pointwise = nn.Conv2d(width, 12, 1)
        self.gate = nn.Sigmoid()
        self.join = Join()
        self.grow = nn.ConvTranspose2d(24, 5, 2, stride=2)
        self.head = nn.Linear(5 * 16 * 16, 7)

    def forward(self, x):
        x = self.pool(self.stem_relu(self.stem_norm(self.stem(x))))
        x = self.pointwise(self.residual_relu(self.residual(x, self.depthwise(x))))
        return self.head(self.grow(self.join([x, self.gate(x)])).flatten(1))

    @staticmethod
    def inputs():
        return (torch.randn(1, 3, 16, 16),)


class Transformer(nn.Module):
    """Each projection does a different amount of work. The last two layers differ only in their order."""

    def __init__(self):
        super().__init__()
        self.query, self.key, self.value = nn.Linear(16, 8), nn.Linear(10, 8), nn.Linear(10, 16)
        self.scores, self.mix = Product(), Product()
        self.softmax = nn.Softmax(dim=-1)
        self.residual = Sum()
        self.down = nn.Linear(16, 16)
        self.gelu = nn.GELU()
        self.up = nn.Linear(16, 16)

    def forward(self, x, memory):
        key, value, query = self.key(memory), self.value(memory), self.query(x)
        weights = self.softmax(self.scores(query, key.transpose(1, 2)))
        return self.down(self.gelu(self.up(self.residual(x, self.mix(weights, value)))))

    @staticmethod
    def inputs():
        return torch.randn(1, 6, 16), torch.randn(1, 4, 10)


class Orphans(nn.Module):
    """The exporter gives no debug handle to the tail of a long concatenation, or to a lone batch norm."""

    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(2, 3, 1)
        self.folded_norm = nn.BatchNorm2d(3)
        self.join = Join()
        self.lone_norm = nn.BatchNorm2d(15)

    def forward(self, x):
        return self.lone_norm(self.join([self.folded_norm(self.conv(x)), *[x] * 6]))


def quantize(model, inputs, dynamic):
    from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as xnnpack
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

    config = xnnpack.get_symmetric_quantization_config(is_per_channel=True, is_dynamic=dynamic)
    quantizer = xnnpack.XNNPACKQuantizer().set_global(config)
    observed = prepare_pt2e(torch.export.export(model, inputs).module(), quantizer)
    observed(*inputs)
    return convert_pt2e(observed)


def lower(model, inputs, stem, precision="fp32", two_step=False, **options):
    """Exports and runs a model, and returns its trace, program and record."""
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.devtools import generate_etrecord
    from executorch.exir import EdgeCompileConfig, to_edge, to_edge_transform_and_lower

    model = model.eval()
    if precision != "fp32":
        model = quantize(model, inputs, dynamic=precision == "dynamic")
    exported = torch.export.export(model, inputs, **options)
    files = Exported(Path(f"{stem}.pte"), Path(f"{stem}.etrecord"))
    if two_step:
        edge = to_edge(exported, compile_config=EdgeCompileConfig(_check_ir_validity=False))
        unlowered = copy.deepcopy(edge)
        program = edge.to_backend(XnnpackPartitioner()).to_executorch()
        generate_etrecord(str(files.etrecord), unlowered, program)
    else:
        edge = to_edge_transform_and_lower(
            exported, partitioner=[XnnpackPartitioner()], generate_etrecord=True
        )
        program = edge.to_executorch()
        program.get_etrecord().save(str(files.etrecord))
    files.pte.write_bytes(program.buffer)
    trace = Path(f"{stem}.etdp")
    run_with_etdumpgen(files.pte, inputs, trace)
    return [trace, *files.companions]
