"""etscope run on other versions of ExecuTorch, and on programs that older versions exported."""

import shutil
import subprocess
from importlib.metadata import version

import numpy as np
import pytest
from support.paths import BUILD, DATA, DEMO
from support.wheels import unpack_wheel

BUILT_FOR = version("executorch").split("+")[0]
PROGRAMS = DATA / "runtime"


@pytest.mark.parametrize(("exporter", "line"), [("0.7.0", 11), ("1.0.1", 11), ("1.3.1", 22)])
def test_an_older_exporters_program_gets_its_lines(etscope, exporter, line):
    """`line` is the first of the model's forward. See export.py beside the files."""
    files = [DATA / "old_exporters" / f"{exporter}.{suffix}" for suffix in ("pte", "etrecord")]
    rows = etscope.json("run", *files, "--runs", 1, "--by", "instruction")["groups"][-1]["rows"]

    def places(operator):
        matching = (row for row in rows if row["name"].startswith(operator))
        return sorted((row["modules"], [source["line"] for source in row["source"]]) for row in matching)

    assert places(("Convolution", "Fully Connected")) == [
        (["c"], [line]),
        (["d"], [line + 1]),
        (["l"], [line + 3]),
    ]
    assert places("aten::cumsum") == [([""], [line + 2])]


@pytest.fixture
def on_1_5_1():
    return {"LD_LIBRARY_PATH": str(unpack_wheel("1.5.1") / "lib")}


def test_1_5_1_gives_pytorchs_output_and_xnnpacks_rows(etscope, on_1_5_1, tmp_path):
    arguments = [PROGRAMS / "transformer.pte", "--input", PROGRAMS / "transformer.input.npy"]
    trace = tmp_path / "trace.ets"
    result = etscope(
        "run", *arguments, "--tensors", "outputs", "-o", trace, env=on_1_5_1 | {"LD_DEBUG": "libs"}
    )
    assert f"calling init: {on_1_5_1['LD_LIBRARY_PATH']}/libexecutorch.so" in result.stderr
    etscope("tensors", trace, "--save", tmp_path / "saved")
    (output,) = map(np.load, (tmp_path / "saved").glob("*.npy"))
    np.testing.assert_allclose(output, np.load(PROGRAMS / "transformer.output.npy"), atol=1e-4)
    report = etscope(
        "run", DEMO / "model.pte", DEMO / "model.etrecord", "--by", "module", "--top", 0, env=on_1_5_1
    )
    assert "depthwise" in report.stdout


@pytest.mark.parametrize(
    "program", [PROGRAMS / "unplanned.pte", DATA / "run" / "dynamic.pte"], ids=lambda p: p.stem
)
def test_1_5_1_does_not_work_by_luck(etscope, on_1_5_1, tmp_path, program):
    """Where two versions lay a struct out differently, one reads bytes that the other never wrote."""
    runner = tmp_path / "runner"
    runner.write_text(f'#!/bin/sh\nexec valgrind -q --error-exitcode=9 "{BUILD / "etscope-runner"}" "$@"\n')
    runner.chmod(0o755)
    options = ["--threads", 1, "--tensors", "all", "-o", tmp_path / "trace.ets"]
    etscope("run", program, *options, env=on_1_5_1 | {"ETSCOPE_RUNNER": str(runner)})


def test_a_version_with_no_libraries_is_named(tmp_path):
    """The folders are as pip leaves them, and the runner has no other place to look for ExecuTorch."""
    (tmp_path / "executorch").symlink_to(unpack_wheel("1.4.1"))
    (tmp_path / "etscope").mkdir()
    command, runner = (
        shutil.copy(BUILD / "etscope", tmp_path / "etscope"),
        tmp_path / "etscope" / "etscope-runner",
    )
    runner.write_bytes(
        (BUILD / "etscope-runner").read_bytes().replace(b"/site-packages/", b"/no-such-place/")
    )
    runner.chmod(0o755)
    result = subprocess.run([command, "run", PROGRAMS / "lookup.pte"], capture_output=True, text=True, env={})
    assert result.returncode == 2
    assert f"built for ExecuTorch {BUILT_FOR}, and cannot use the 1.4.1 in" in result.stderr
    assert "would replace your ExecuTorch and its torch" in result.stderr


def test_a_version_whose_libraries_load_but_were_never_checked_is_named(etscope):
    on_1_5_0 = {"LD_LIBRARY_PATH": str(unpack_wheel("1.5.0") / "lib")}
    result = etscope("run", PROGRAMS / "lookup.pte", env=on_1_5_0, status=2)
    assert f"built for ExecuTorch {BUILT_FOR}, and cannot use the 1.5.0 in" in result.stderr
