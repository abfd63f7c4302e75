"""From export to report on the emulator. Its cycles are real amounts, but not a device's."""

import pytest
import torch
import torchvision
from support import qnn
from support.layered_models import MODELS, Transformer, check_labels, flops_by_layer, single_module_share
from torch import nn


@pytest.fixture
def trace(etscope, tmp_path):
    """`run` must find the backend and the emulator from QNN_SDK_ROOT alone."""

    def run(pte, *options, name="trace.ets"):
        etscope(
            "run",
            pte,
            "--runs",
            2,
            "--warmup",
            1,
            *options,
            "-o",
            tmp_path / name,
            env={"LD_LIBRARY_PATH": ""},
        )
        return tmp_path / name

    return run


@pytest.mark.parametrize("precision", ["int8", "fp16"])
@pytest.mark.parametrize("name", MODELS)
def test_every_node_is_on_its_own_layer(etscope, trace, tmp_path, name, precision):
    model, inputs = MODELS[name]().eval(), MODELS[name].inputs()
    pte, etrecord = qnn.lower(model, inputs, tmp_path / name, precision)
    check_labels(qnn.node_rows(etscope, trace(pte), pte, etrecord), model, inputs)


@pytest.mark.parametrize(
    ("make", "precision"),
    [
        (lambda: torchvision.models.mobilenet_v3_small(num_classes=10), "int8"),
        (lambda: torchvision.models.VisionTransformer(32, 8, 2, 2, 32, 64, num_classes=10), "fp16"),
    ],
    ids=["mobilenet_v3", "vit"],
)
def test_torchvisions_models(etscope, trace, tmp_path, make, precision):
    model, inputs = make().eval(), (torch.randn(1, 3, 32, 32),)
    pte, etrecord = qnn.lower(model, inputs, tmp_path / "model", precision)
    rows = qnn.node_rows(etscope, trace(pte), pte, etrecord)
    assert single_module_share(rows) >= 0.95
    flops = {row["modules"][0]: row["flops"] for row in rows if row["flops"]}
    layers = flops_by_layer(model, inputs)
    assert {path: flops.get(path) for path in layers} == layers


def test_partitions_and_the_kernels_between_them(etscope, trace, tmp_path):
    """QNN's last pass numbers the debug handles again, which moves those of the CPU's kernels too."""
    model, inputs = Transformer().eval(), Transformer.inputs()
    pte, etrecord = qnn.lower(model, inputs, tmp_path / "model", skip_node_op_set={"aten._softmax.default"})
    files = trace(pte), pte, etrecord
    check_labels(qnn.node_rows(etscope, *files), model, inputs)
    rows = etscope.execution(*files, "--by", "instruction")["rows"]
    softmaxes = [row["modules"] for row in rows if row["kind"] == "kernel" and "softmax" in row["name"]]
    assert softmaxes == [["first.softmax"], ["second.softmax"]]


class Fusions(nn.Module):
    """QNN fuses activations that do not come next in order, and through the views around a Conv1d."""

    def __init__(self):
        super().__init__()
        self.line, self.left, self.right = (
            nn.Conv1d(4, 8, 3, padding=1),
            nn.Conv2d(8, 6, 1),
            nn.Conv2d(8, 6, 3, 1, 1),
        )
        self.gated = nn.Conv2d(6, 8, 3, padding=1)
        self.block = torchvision.models.resnet.BasicBlock(8, 8)

    def forward(self, x):
        x = self.line(x).relu().reshape(1, 8, 4, 4)
        left, right = self.left(x), self.right(x)
        return self.block(nn.functional.silu(self.gated(left.relu() * right.relu())))


@pytest.mark.parametrize("precision", ["int8", "fp16"])
def test_no_convolution_reads_nothing(etscope, trace, tmp_path, precision):
    pte, etrecord = qnn.lower(Fusions().eval(), (torch.randn(1, 4, 16),), tmp_path / "model", precision)
    rows = qnn.node_rows(etscope, trace(pte), pte, etrecord)
    layers = {row["modules"][0] for row in rows if row["flops"] and row["self"] > 0}
    assert layers == {"line", "left", "right", "gated", "block.conv1", "block.conv2"}
