"""A variation of each classic way for values to be wrong, exported here, with PyTorch as the baseline."""

import copy

import numpy as np
import pytest
import torch
from support.failures import causes, lines, lowered, quantised, trace_values, xnnpack
from torch import nn


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.fixture
def pytorch(tmp_path):
    from etscope.reference import save_reference

    def save(model, *inputs):
        save_reference(copy.deepcopy(model), inputs, tmp_path / "pytorch.ets")
        return ["--against", tmp_path / "pytorch.ets"]

    return save


class Masked(nn.Module):
    def __init__(self):
        super().__init__()
        self.score = nn.Linear(4, 4)

    def forward(self, x, gain):
        scores = self.score(x).abs()
        scaled = (scores + 1) * gain
        return scaled, torch.full((4, 4), -torch.inf).triu(1)


def test_a_wholly_infinite_output_fails_and_a_mask_passes(etscope, tmp_path):
    x = torch.randn(4, 4)
    files = lowered(Masked(), (x, torch.ones(4, 4)), tmp_path / "m", xnnpack())
    assert etscope.json("tensors", *trace_values(etscope, tmp_path, files, x, torch.ones(4, 4)))[
        "first_infinity"
    ]
    result = etscope.json(
        "tensors", *trace_values(etscope, tmp_path, files, 1e3 * x, torch.full((4, 4), 3e38)), status=1
    )
    assert (result["infinite_output"]["position"], result["causes"]) == (0, [])
    written = next(row for row in result["values"] if row["infinity_count"] == 16)
    assert lines(written["writer"]) == ["scaled = (scores + 1) * gain"]


@pytest.mark.parametrize("gain", [1000, 1])
def test_a_regression_head_whose_last_column_is_small(etscope, pytorch, tmp_path, gain):
    model, x = nn.Sequential(nn.Linear(8, 8), nn.Linear(8, 3, bias=False)).eval(), torch.randn(2, 16, 8)
    model[1].weight.data[:2] *= gain
    int8 = quantised(model, (x,), is_per_channel=True)
    files = trace_values(etscope, tmp_path, lowered(int8, (x,), tmp_path / "m", xnnpack()), x)
    is_lost = bool((int8(x)[..., 2] == 0).all())
    assert is_lost == (gain > 1)
    result = etscope.json("tensors", *files, *pytorch(model, x), "--min-snr", 20, status=int(is_lost))
    assert ("is all 0 (2 in dimension 2)" in str(result["causes"])) == is_lost


class Smoother(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("average", torch.randn(2, 4))

    def forward(self, x):
        self.average.copy_(0.9 * self.average + x)
        return self.average.tanh()


def test_the_advice_for_dropped_state_cures_it(etscope, pytorch, tmp_path):
    from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass

    model, x = nn.Sequential(nn.Linear(4, 4), Smoother()).requires_grad_(False), torch.randn(2, 4)
    baseline = pytorch(model, x)
    result = etscope.json(
        "tensors",
        *trace_values(etscope, tmp_path, lowered(model, (x,), tmp_path / "m"), x),
        *baseline,
        status=1,
    )
    assert "the buffer 1.average" in causes(result)["dropped_state"]["cause"]
    assert 'InitializedMutableBufferPass(["average"])' in causes(result)["dropped_state"]["fix"]

    cured = lowered(model, (x,), tmp_path / "cured", passes=[InitializedMutableBufferPass(["average"])])
    etscope("tensors", *trace_values(etscope, tmp_path, cured, x), *baseline)
    model[1].average += 1
    assert "dropped_state" not in causes(
        etscope.json("tensors", *trace_values(etscope, tmp_path, cured, x), *pytorch(model, x), status=1)
    )


class Outlier(nn.Module):
    """fc2 writes one huge channel, which crushes the others in int8. The float norm then shows the error."""

    def __init__(self, channel, size):
        super().__init__()
        self.fc1, self.fc2, self.fc3 = (nn.Linear(64, 64) for _ in range(3))
        self.norm = nn.LayerNorm(64)
        self.fc2.bias.data[channel] = size
        self.norm.weight.data[:], self.norm.bias.data[:] = 10, 1.25 * np.sign(size)
        self.norm.weight.data[channel] = 0

    def forward(self, x):
        return self.fc3(self.norm(self.fc2(self.fc1(x))))


@pytest.mark.parametrize(
    ("channel", "size", "shape", "per_op"),
    [(0, 60, (32, 64), True), (41, -90, (2, 8, 64), False)],
    ids=["a partition for each operator", "whole partitions"],
)
def test_a_float_norm_is_not_blamed_for_an_outlier_channel(
    etscope, pytorch, tmp_path, channel, size, shape, per_op
):
    model, x = Outlier(channel, size).eval(), torch.randn(shape)
    int8 = quantised(model, (x,), is_per_channel=True)
    sides = [
        *trace_values(etscope, tmp_path, lowered(int8, (x,), tmp_path / "m", xnnpack(per_op_mode=per_op)), x),
        *pytorch(model, x),
    ]
    result = etscope.json("tensors", *sides, "--min-snr", 25, status=1)
    worst = result["largest_drop"]
    assert (worst["modules"][0], worst["outlier_channel"]) == ("fc2", channel)
    assert worst["snr_cost"] > 20 > (worst["snr_drop"] or 0)
    written = model.fc2(model.fc1(x))
    assert worst["step"] == pytest.approx((written.max() - written.min()).item() / 255, rel=0.05)
    assert causes(result)["outlier_channel"]["fix"] == "Leave that layer in float."
    assert any("comes from the rounding" in finding and "fc2" in finding for finding in result["findings"])
    assert (
        f"channel {channel} sets the range" in etscope("tensors", *sides[:3], env={"COLUMNS": "200"}).stdout
    )


class Block(nn.Module):
    """As in BERT: only the linear layers are quantised, and a float add ends the delegate call."""

    def __init__(self, outlier):
        super().__init__()
        self.norm, self.dense = nn.LayerNorm(32), nn.Linear(32, 32)
        self.dense.bias.data[5] = outlier
        self.norm.weight.data[5] = 0

    def forward(self, x):
        x = self.norm(x)
        return self.dense(x) + x.tanh()


def test_neither_the_first_rounding_nor_a_float_add_is_blamed(etscope, pytorch, tmp_path):
    model, x = nn.Sequential(Block(0), Block(500), Block(0)).eval(), torch.randn(16, 32)
    int8 = quantised(model, (x,), only=torch.ops.aten.linear.default)
    files = trace_values(etscope, tmp_path, lowered(int8, (x,), tmp_path / "m", xnnpack()), x)
    result = etscope.json("tensors", *files, *pytorch(model, x), status=1)
    (largest,) = (finding for finding in result["findings"] if finding.startswith("Largest drop"))
    assert "which is quantised in 1.dense" in largest
