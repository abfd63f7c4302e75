"""Fixtures for the tests of etscope run."""

import re
import shutil

import numpy as np
import pytest


@pytest.fixture
def outputs(etscope, tmp_path):
    """Runs a model, and returns the output of each run."""

    def run(*arguments):
        etscope("run", *arguments, "--tensors", "outputs", "-o", tmp_path / "values.ets")
        shutil.rmtree(tmp_path / "saved", ignore_errors=True)
        etscope("tensors", tmp_path / "values.ets", "--save", tmp_path / "saved")
        saved = (tmp_path / "saved").glob("*.npy")
        return [np.load(p) for p in sorted(saved, key=lambda p: [int(n) for n in re.findall(r"\d+", p.name)])]

    return run
