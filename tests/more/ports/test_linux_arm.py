"""The recorder's own tests under qemu-user, and its files compared with those written on this machine."""

import re
import subprocess
from pathlib import Path

import pytest
from cortex_m import INCLUDES, WARNINGS, run
from support.paths import ROOT
from support.tools import require

TARGETS = {
    "aarch64": ("aarch64-linux-gnu-gcc", ["qemu-aarch64"]),
    "arm": ("arm-linux-gnueabihf-gcc", ["qemu-arm"]),
    "host": ("cc", []),
}
FLAGS = ["-std=c11", "-O2", "-D_GNU_SOURCE", *WARNINGS, *INCLUDES]
FILES = ["memory.ets", "stream.ets", "saved.ets", "saved.etdp"]

each_arm = pytest.mark.parametrize("target", ["aarch64", "arm"])


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """build(target, source) gives the command that runs it."""
    folders = {}

    def build_program(target, source, *libraries):
        compiler, emulator = TARGETS[target]
        require(compiler, *emulator)
        if target not in folders:
            folder = tmp_path_factory.mktemp(target)
            for layer in ("record", "host"):
                (folder / layer).mkdir()
                run(compiler, *FLAGS, "-c", *ROOT.glob(f"src/{layer}/*.c"), folder=folder / layer)
            folders[target] = folder
        program = folders[target] / source.stem
        # GCC does not know that a failed cmocka assertion never returns.
        inputs = [source, *folders[target].glob("*/*.o"), *libraries]
        run(compiler, *FLAGS, "-Wno-maybe-uninitialized", *inputs, "-o", program)
        return [*emulator, program]

    return build_program


@each_arm
@pytest.mark.parametrize(
    "source", sorted(ROOT.glob("tests/unit/record/*_test.c")), ids=lambda path: path.stem
)
def test_recorder_tests_pass(build, target, source, tmp_path):
    command = build(target, source, "-lcmocka", "-lm")
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"PASSED  \] [1-9]", result.stderr)


@each_arm
def test_files_read_the_same_as_the_hosts(etscope, build, target, tmp_path):
    for each in (target, "host"):
        (tmp_path / each).mkdir()
        run(*build(each, Path(__file__).with_name("portable.c")), folder=tmp_path / each)

    for name in FILES:
        theirs, ours = tmp_path / target / name, tmp_path / "host" / name
        # How a journal divides its memory may depend on the size of a word. What it holds may not.
        assert name.endswith(".ets") or theirs.read_bytes() == ours.read_bytes()
        events = etscope.events(theirs)
        assert events == etscope.events(ours)
        spans = [event for event in events if event["type"] == "span"]
        assert [int(span["end"]) - int(span["start"]) for span in spans] == [1000, 9, 3000, 5000] * 3
        assert [span["instruction"] for span in spans] == [70000, 70000, 70000, 0] * 3
        assert (spans[0]["delegate_id"], spans[0]["metadata"]) == (7, "01ff")
        assert spans[1]["end"] == str(2**64 - 1)
