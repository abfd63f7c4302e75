"""etscope.tune from end to end, on models whose cure gains far more than any noise."""

import copy

import etscope as package
import torch
from executorch.runtime import Runtime
from support.docs import Shell, assert_shows, block
from torch import nn


def run(program, *inputs):
    return Runtime.get().load_program(program).load_method("forward").execute(inputs)[0]


def depthwise():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(40, 40, 7, padding=3, groups=40)).eval(), (torch.randn(1, 40, 48, 48),)


def test_a_tuned_program_keeps_its_dynamic_shapes_and_the_model_is_not_changed():
    model, inputs = depthwise()
    before = copy.deepcopy(model)
    height = torch.export.Dim("height", min=8, max=64)
    tuned = package.tune(model, inputs, dynamic_shapes=({2: height},), threads=1, progress=False)
    (step,) = tuned.steps
    assert (step.rule, step.places, step.speedup) == ("large_depthwise", 1, tuned.speedup)
    assert 1 < step.interval[0] <= step.speedup <= step.interval[1]
    assert step.snr > 80
    assert str(model) == str(before)
    torch.testing.assert_close(model.state_dict(), before.state_dict(), atol=0, rtol=0)
    other = torch.randn(1, 40, 21, 48)
    torch.testing.assert_close(run(tuned.program.buffer, other), before(other))


def test_the_manuals_call_and_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, inputs = depthwise()
    scope = {"model": nn.Linear(8, 8), "inputs": (torch.ones(1, 8),)}
    exec(block("tune/making-a-model-faster.python"), scope)
    assert scope["tuned"].program is scope["tuned"].baseline

    torch.export.save(torch.export.export(model, inputs), "model.pt2")
    printed = Shell(tmp_path)(block("tune/making-a-model-faster.sh")).stdout
    assert 'exported = etscope.cure(exported, "large_depthwise")' in printed
    torch.testing.assert_close(run(tmp_path / "tuned" / "model.pte", *inputs), model(*inputs))


def test_weights_are_rounded_only_when_a_tolerance_allows_it():
    torch.manual_seed(0)
    model, inputs = nn.Sequential(nn.Linear(2048, 2048)).eval(), (torch.randn(1, 2048),)
    exact = package.tune(model, inputs, threads=1, progress=False)
    assert exact.steps == []
    rounded = package.tune(model, inputs, threads=1, min_snr=30, progress=False)
    assert [step.rule for step in rounded.steps] == ["float_weights"]
    assert 30 < rounded.steps[0].snr < 60
    assert len(rounded.program.buffer) < 0.3 * len(rounded.baseline.buffer)


def test_the_tutorial(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    scope = {}
    exec(block("tutorial/profile-it.python"), scope)
    assert scope["profile"].advice()[0]["rule"] == "safe_softmax"
    assert "it has no rule for where" in capsys.readouterr().out
    exec(block("tutorial/tune-it.python"), scope)
    assert_shows(block("tutorial/tune-it.text"), capsys.readouterr().out)
    exec(block("tutorial/keep-the-gain.python"), scope)
    inputs = scope["tokens"], scope["mask"]
    expected = scope["model"](*inputs).last_hidden_state
    for actual in (run(tmp_path / "minilm" / "model.pte", *inputs), scope["exported"].module()(*inputs)[0]):
        torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)
