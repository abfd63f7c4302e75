"""A variation of each kind of failure, exported here and run on the real runtime."""

import re

import numpy as np
import pytest
import torch
from support.failures import CASES, fail, fail_with_little_memory, given, lines, lowered, quantised, xnnpack
from torch import nn
from torch.export import Dim


def model_of(forward, **parts):
    """A module with that `forward`, and with the other arguments as its layers or buffers."""
    model = type("Model", (nn.Module,), {"forward": forward})()
    for name, part in parts.items():
        (model.register_buffer if isinstance(part, torch.Tensor) else model.add_module)(name, part)
    return model


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def as_log(explained, path):
    """What a device with no etscope on it would have printed."""
    path.write_text(
        "".join(re.sub(r"^(\w) \S+: ", r"\1/ExecuTorch: ", line) + "\n" for line in explained["logs"])
    )
    return path


def test_one_of_two_dynamic_dimensions_over_its_bound(etscope, tmp_path):
    shapes = ({0: Dim("rows", max=8), 1: Dim("columns", max=32)},)
    files = lowered(
        model_of(lambda _, x: x.cumsum(1)), (torch.ones(4, 6),), tmp_path / "m", dynamic_shapes=shapes
    )
    explained = fail(etscope, *files, *given(tmp_path, torch.ones(9, 30)))
    assert explained["cause"].endswith("up to [8, 32], so dimension 0 is at most 8")
    # A log has only the number of elements, which does not tell the dimension.
    from_log = etscope.json("explain", as_log(explained, tmp_path / "log"), *files, status=1)
    assert from_log["cause"] == "input 0 has 270 elements. Its shape is dynamic, up to [8, 32]"


def test_a_static_plan_that_is_too_large(tmp_path):
    def forward(_, x):
        square = x[:, None] * x[None, :]
        return square.sum()

    explained = fail_with_little_memory(*lowered(model_of(forward), (torch.ones(40_000),), tmp_path / "m"))
    assert "Its largest tensor is float32[40000, 40000], which takes 5.96 GiB" in explained["cause"]
    assert "dynamic" not in explained["cause"] + explained["advice"]
    assert lines(explained)[0] == "square = x[:, None] * x[None, :]"


def test_weights_with_the_right_names_and_other_sizes(etscope, tmp_path):
    model = model_of(lambda self, x: self.encoder(x), encoder=nn.Linear(4, 6))
    files = lowered(model, (torch.ones(1, 4),), tmp_path / "m", external_constants=True)
    explained = fail(etscope, *files, "--data", CASES / "wrong-weights" / "encoder.ptd")
    assert "has the right name, but another shape or type" in explained["cause"]
    assert fail(etscope, *files, "--data", CASES / "wrong-weights" / "decoder.ptd")["modules"] == ["encoder"]


def test_a_missing_operator_on_two_lines_and_one_that_is_only_not_linked(etscope, tmp_path):
    def forward(_, x):
        y = torch.lgamma(x).cumsum(0)
        return torch.lgamma(y)

    files = lowered(model_of(forward), (torch.ones(3),), tmp_path / "m")
    explained = fail(etscope, *files)
    assert lines(explained["missing"][0]) == ["y = torch.lgamma(x).cumsum(0)", "return torch.lgamma(y)"]
    (tmp_path / "log").write_text("E/ExecuTorch: Missing operator: [1] aten::cumsum.out\n")
    unlinked = etscope.json("explain", tmp_path / "log", *files, status=1)
    assert lines(unlinked) == ["y = torch.lgamma(x).cumsum(0)"]
    assert unlinked["advice"].startswith("Link portable_ops_lib")


def test_every_kernel_that_the_wheel_registers_is_known_to_exist(etscope, tmp_path):
    from executorch.runtime import Runtime

    names = sorted(
        name for name in Runtime.get().operator_registry.operator_names if name.startswith("aten::")
    )
    assert len(names) > 200
    for first in range(0, len(names), 60):
        some = [*names[first : first + 60], "aten::cummax.out"]
        (tmp_path / "log").write_text("".join(f"Missing operator: [0] {name}\n" for name in some))
        advice = etscope.json("explain", tmp_path / "log", status=1)["advice"]
        assert re.search(r"has no kernel for (.*), so no library", advice)[1] == "aten::cummax.out"


def test_a_channels_last_buffer_and_the_advice_for_it(etscope, tmp_path):
    shift = torch.ones(1, 3, 4, 4).to(memory_format=torch.channels_last)
    model, x = model_of(lambda self, x: torch.cat([x, self.shift]), shift=shift), torch.ones(1, 3, 4, 4)
    explained = fail(etscope, *lowered(model, (x,), tmp_path / "m"))
    assert re.search("input 0 of forward is contiguous, and .* is channels-last", explained["cause"])
    model.shift = shift.contiguous()
    etscope("run", *lowered(model, (x,), tmp_path / "cured"), "--runs", 1)


def test_a_convolution_with_scales_for_each_channel_in_a_plain_log(etscope, tmp_path):
    dead = nn.Conv2d(4, 4, 1, bias=False)
    dead.weight.data = -dead.weight.data.abs()
    layers = {"first": nn.Conv2d(4, 4, 1), "dead": dead, "last": nn.Conv2d(4, 4, 1)}
    model = model_of(lambda m, x: m.last(m.dead(m.first(x).cumsum(1).abs() * 1e5).relu().cumsum(1)), **layers)
    inputs = (torch.randn(1, 4, 4, 4),)
    files = lowered(quantised(model, inputs, is_per_channel=True), inputs, tmp_path / "m", xnnpack())
    explained = fail(etscope, *files)
    from_log = etscope.json("explain", as_log(explained, tmp_path / "log"), *files, status=1)
    assert explained["modules"] == from_log["modules"] == ["dead"]
    assert explained["instruction"] == from_log["instruction"] > 0


def test_a_later_delegate_whose_concatenation_fails(etscope, tmp_path):
    def forward(self, x):
        x = self.stem(x).cumsum(1)
        y = self.up(nn.functional.max_pool2d(x, 4))
        joined = torch.cat([x, y], 1)
        return self.head(joined)

    layers = {"stem": nn.Conv2d(3, 4, 1), "up": nn.ConvTranspose2d(4, 2, 4, 4), "head": nn.Conv2d(6, 1, 1)}
    model, shapes = model_of(forward, **layers), ({3: 4 * Dim("quarter", min=2, max=8)},)
    files = lowered(model, (torch.ones(1, 3, 8, 16),), tmp_path / "m", xnnpack(), shapes)
    explained = fail(etscope, *files, *given(tmp_path, torch.ones(1, 3, 8, 14)))
    assert explained["instruction"] > 0
    assert (explained["shapes"], lines(explained)) == ([[1, 4, 8, 14]], ["joined = torch.cat([x, y], 1)"])
    assert explained["cause"].endswith("differ in dimension 3: 14 and 12")


def test_a_failure_on_made_up_inputs_says_so(etscope, tmp_path):
    model = model_of(lambda _, x: torch.div(x, x - x, rounding_mode="floor"))
    files = lowered(model, (torch.ones(3, dtype=torch.int64),), tmp_path / "m")
    assert "The inputs were made up" in fail(etscope, *files, "-o", tmp_path / "t.ets")["advice"]
    assert "(made up)" in etscope("explain", tmp_path / "t.ets", status=1).stdout
    assert "made up" not in fail(etscope, *files, *given(tmp_path, np.ones(3, np.int64)))["advice"]
