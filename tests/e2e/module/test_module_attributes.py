"""What the module API and `etscope record` note by themselves: the processor, and the process's memory."""

import re
from pathlib import Path

import pytest
from support import paths
from support.recordings import read_recordings
from support.xnnpack_models import lower

MIB = 1 << 20
APP = paths.BUILD / "tests" / "runtime" / "plain_app"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Two delegates. The first has 32 MiB between its layers, and the second 8 MiB of weights."""
    import torch

    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.widen, self.narrow = torch.nn.Linear(1, 8192), torch.nn.Linear(8192, 1)
            self.head = torch.nn.Linear(1024, 2048)

        def forward(self, x):
            return self.head(self.narrow(self.widen(x).relu()).cumsum(0).view(1, 1024))

    stem = tmp_path_factory.mktemp("memory") / "model"
    lower(Model(), (torch.ones(1024, 1),), stem)
    return stem.with_suffix(".pte")


def growth(text):
    return {int(place): int(size) / MIB for place, size in re.findall(r"(\d+):(\d+)", text)}


@pytest.mark.parametrize("way", ["run", "record"])
def test_memory_is_put_on_the_delegate_that_took_it(etscope, model, tmp_path, way):
    trace = tmp_path / "trace.ets"
    if way == "run":
        # AddressSanitizer's own memory would be counted too.
        etscope(
            "run", model, "--runs", 2, "-o", trace, env={"ETSCOPE_RUNNER": paths.BUILD / "etscope-runner"}
        )
    else:
        etscope("record", "-o", trace, "--", APP, "once", model)
    (recording,) = read_recordings(trace)
    noted = {key.removeprefix("memory."): value for key, value in recording.attributes.items()}

    assert growth(noted["load_growth.forward"])[1] == pytest.approx(8, abs=2.5)  # A huge page is 2 MiB.
    assert growth(noted["growth.forward"])[0] == pytest.approx(32, abs=2.5)
    before, loaded, ran = (
        int(noted[key].split()[0]) for key in ("before_load", "after_load", "after_first_run")
    )
    assert before + 7 * MIB < loaded < ran - 30 * MIB
    assert int(noted["peak"]) > ran - MIB


def test_the_processor_and_the_threads_are_named(etscope, tmp_path):
    etscope("run", paths.DEMO / "model.pte", "--threads", 3, "--runs", 1, "-o", tmp_path / "trace.ets")
    (recording,) = read_recordings(tmp_path / "trace.ets")
    assert recording.attributes["threads"] == "3"
    names = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    assert recording.attributes["processor"] in names or (not names and recording.attributes["processor"])
