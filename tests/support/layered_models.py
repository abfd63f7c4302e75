"""Models for the accelerators' tests. Every operator is a module of its own, and no two products do the same
amount of work, so a wrong label shows in the row's operator or in its FLOPs."""

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from support.xnnpack_models import Product, Sum


class Flip(nn.Module):
    def forward(self, x):
        return x.transpose(-1, -2)


class Bottleneck(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.expand = nn.Conv2d(8, width, 1, bias=False)
        self.norm = nn.BatchNorm2d(width)
        self.clip = nn.ReLU6()
        self.depthwise = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.swish = nn.Hardswish()
        self.project = nn.Conv2d(width, 8, (1, 3), padding=(0, 1))
        self.residual = Sum()

    def forward(self, x):
        y = self.clip(self.norm(self.expand(x)))
        return self.residual(x, self.project(self.swish(self.depthwise(y))))


class Cnn(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(3, 8, 3, padding=1)
        self.relu = nn.ReLU()
        self.pool = nn.MaxPool2d(2)
        self.first, self.second = Bottleneck(16), Bottleneck(28)
        self.gate = nn.Sigmoid()
        self.flatten = nn.Flatten()
        self.head = nn.Linear(8 * 8 * 8, 10)

    def forward(self, x):
        x = self.second(self.first(self.pool(self.relu(self.stem(x)))))
        return self.head(self.flatten(self.gate(x)))

    @staticmethod
    def inputs():
        return (torch.randn(1, 3, 16, 16),)


class Layer(nn.Module):
    def __init__(self, head, hidden):
        super().__init__()
        self.norm = nn.LayerNorm(32)
        self.query, self.key, self.value = nn.Linear(32, head), nn.Linear(20, head), nn.Linear(20, 2 * head)
        self.flip, self.scores, self.softmax, self.mix = Flip(), Product(), nn.Softmax(dim=-1), Product()
        self.up, self.gelu, self.down = nn.Linear(2 * head, hidden), nn.GELU(), nn.Linear(hidden, 32)
        self.residual = Sum()

    def forward(self, x, memory):
        scores = self.scores(self.query(self.norm(x)), self.flip(self.key(memory)))
        mixed = self.mix(self.softmax(scores), self.value(memory))
        return self.residual(x, self.down(self.gelu(self.up(mixed))))


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = Layer(8, 48), Layer(12, 80)

    def forward(self, x, memory):
        return self.second(self.first(x, memory), memory)

    @staticmethod
    def inputs(tokens=6):
        return torch.randn(1, tokens, 32), torch.randn(1, 4, 20)


MODELS = {"cnn": Cnn, "transformer": Transformer}

# What a row's name must hold if it is put on a module of the class. A view may be part of any.
OPERATORS = {
    nn.Conv2d: ["conv"],
    nn.Linear: ["linear", "pack_mm"],
    nn.ReLU: ["relu"],
    nn.ReLU6: ["hardtanh"],
    nn.Hardswish: ["hardswish"],
    nn.Sigmoid: ["sigmoid"],
    nn.GELU: ["gelu"],
    nn.Softmax: ["softmax"],
    nn.LayerNorm: ["layer_norm"],
    nn.MaxPool2d: ["max_pool"],
    nn.Flatten: [],
    Flip: ["permute"],
    Product: ["bmm", "matmul"],
    Sum: ["add"],
}
VIEWS = ["view", "squeeze"]


def flops_by_layer(model, inputs):
    """PyTorch's own count, for the modules that have no children."""
    with FlopCounterMode(display=False) as counter:
        model(*inputs)
    counts = {path.partition(".")[2]: sum(ops.values()) for path, ops in counter.get_flop_counts().items()}
    return {path: count for path, count in counts.items() if not list(model.get_submodule(path).children())}


def single_module_share(rows):
    """Of the rows' time or cycles, with inserted work left out."""
    own = [row for row in rows if row["attribution"] != "inserted"]
    traced = [row for row in own if row["attribution"] == "inferred" and len(row["modules"]) == 1]
    return sum(row["self"] for row in traced) / sum(row["self"] for row in own)


def check_labels(rows, model, inputs):
    assert single_module_share(rows) >= 0.95
    flops = {}
    for row in (row for row in rows if row["attribution"] == "inferred"):
        (path,) = row["modules"]
        allowed = OPERATORS[type(model.get_submodule(path))] + VIEWS
        # What a convolution still reads when it is fused with an activation is in that activation's row.
        is_remainder = (row["detail"] or "").startswith("fused into aten_convolution")
        assert any(word in row["name"] for word in allowed) or (is_remainder and allowed[0] == "conv"), row
        assert row["source"], row
        assert row["dtype"] is None, "the graph does not show the type that the accelerator used"
        if row["flops"]:
            flops[path] = flops.get(path, 0) + row["flops"]
    assert flops == flops_by_layer(model, inputs)
