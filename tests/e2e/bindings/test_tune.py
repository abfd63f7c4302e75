"""What etscope.tune refuses. What it keeps depends on measured times, so that is in tests/more."""

import dataclasses
import importlib
import subprocess
import sys

import etscope as package
import pytest
import torch
from etscope import _cures
from etscope._cures.editor import aten
from support.paths import ROOT
from torch import nn

pytestmark = pytest.mark.slow


class Hidden(nn.Module):
    """As in a new ConvNeXt, the block's result is scaled until the output cannot show what it was."""

    def __init__(self, scale):
        super().__init__()
        self.block, self.scale = nn.Tanh(), scale

    def forward(self, x):
        return x + self.scale * self.block(x)


def install(monkeypatch, function, changes_results=False):
    def rewrite(editor):
        for node in editor.calls(aten.tanh.default):
            editor.replace(node, function, node.args[0])

    cure = dataclasses.replace(_cures.CURES["safe_softmax"], rewrite=rewrite, changes_results=changes_results)
    monkeypatch.setitem(_cures.CURES, "faulty", cure)


def tune(scale, **options):
    return package.tune(Hidden(scale), (torch.linspace(-2, 2, 64),), cures="faulty", **options)


def test_a_wrong_rewrite_is_rejected_even_if_the_outputs_hide_it(monkeypatch, capsys):
    install(monkeypatch, torch.sigmoid)
    tuned = tune(1e-6)
    (step,) = tuned.rejected
    assert "at block, test_tune.py:" in step.reason
    assert (tuned.program, tuned.speedup, tuned.steps, tuned.code) == (tuned.baseline, 1, [], "")
    assert "Trying faulty" in capsys.readouterr().err
    assert str(tuned).startswith("No cure made it faster")


def test_a_cure_that_changes_results_is_held_to_the_tolerance(monkeypatch):
    install(monkeypatch, lambda x: x.clamp(-1, 1), changes_results=True)
    x = torch.linspace(-2, 2, 64)
    expected = 10 * torch.log10((x + x.tanh()).square().sum() / (x.clamp(-1, 1) - x.tanh()).square().sum())
    (step,) = tune(1.0, min_snr=60, progress=False).rejected
    assert step.snr == pytest.approx(float(expected), abs=0.01)
    assert step.reason == f"output 0 is {expected:.1f} dB from PyTorch's, and 60.0 are needed"


def test_outputs_that_could_show_nothing_are_refused():
    with pytest.raises(package.EtscopeError, match="hold NaN"):
        package.tune(Hidden(1.0), (torch.full((4,), torch.nan),), progress=False)


def test_importing_the_command_does_not_hide_the_function():
    importlib.import_module("etscope.tune.__main__")
    assert callable(package.tune)


def test_the_command_names_a_missing_file():
    command = [sys.executable, "-m", "etscope.tune", "absent.pt2"]
    done = subprocess.run(command, cwd=ROOT / "bindings" / "python", capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (
        2,
        "python -m etscope.tune: error: absent.pt2: there is no such file",
    )
