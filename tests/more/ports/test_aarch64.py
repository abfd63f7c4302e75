"""etscope, built for AArch64, on ExecuTorch's own AArch64 wheel under qemu-user."""

import os
from importlib.metadata import version

import numpy as np
import pytest
from support.command import Command
from support.paths import BUILD, DATA, DEMO, ROOT
from support.tools import cmake_build, require
from support.wheels import unpack_wheel

PROGRAMS = DATA / "runtime"
MODEL = [DEMO / "model.pte", DEMO / "model.etrecord"]
FOLDER = BUILD / "aarch64"


def write_launcher(name, **variables):
    """The wheel's thread pool hangs under QEMU unless it has only one core."""
    launcher = FOLDER / f"{name}.sh"
    settings = "".join(f'export {key}="{value}"\n' for key, value in variables.items())
    core = min(os.sched_getaffinity(0))
    launcher.write_text(f'#!/bin/sh\n{settings}exec taskset -c {core} qemu-aarch64 "{FOLDER / name}" "$@"\n')
    launcher.chmod(0o755)
    return launcher


@pytest.fixture(scope="module")
def on_arm():
    """Like the `etscope` fixture. It is built without optimisation, which takes far less time."""
    require("aarch64-linux-gnu-g++", "qemu-aarch64")
    wheel = unpack_wheel(version("executorch").split("+")[0], "aarch64-manylinux_2_28")
    cmake_build(
        ROOT,
        FOLDER,
        CMAKE_SYSTEM_NAME="Linux",
        CMAKE_SYSTEM_PROCESSOR="aarch64",
        CMAKE_C_COMPILER="aarch64-linux-gnu-gcc",
        CMAKE_CXX_COMPILER="aarch64-linux-gnu-g++",
        ETSCOPE_EXECUTORCH="ON",
        ETSCOPE_WHEEL_DIR=wheel,
    )
    return Command(write_launcher("etscope", ETSCOPE_RUNNER=write_launcher("etscope-runner")))


def test_the_output_is_pytorchs(on_arm, tmp_path):
    arguments = [PROGRAMS / "transformer.pte", "--input", PROGRAMS / "transformer.input.npy"]
    on_arm("run", *arguments, "--tensors", "outputs", "-o", tmp_path / "trace.ets")
    on_arm("tensors", tmp_path / "trace.ets", "--save", tmp_path / "saved")
    (output,) = map(np.load, (tmp_path / "saved").glob("*.npy"))
    np.testing.assert_allclose(output, np.load(PROGRAMS / "transformer.output.npy"), atol=1e-4)


def test_xnnpacks_kernels_get_the_labels_that_they_get_here(on_arm, etscope, tmp_path):
    """Each processor has kernels of its own, so the products are compared, by module, line and FLOPs."""

    def products(command):
        options = ["--runs", 1, "--warmup", 0, "--by", "instruction", "-o", tmp_path / "trace.ets"]
        rows = command.json("run", *MODEL, *options)["groups"][-1]["rows"]
        rows = [row for row in rows if row["name"].startswith(("Convolution", "Fully Connected"))]
        return sorted(
            (row["modules"], [source["line"] for source in row["source"]], row["flops"]) for row in rows
        )

    expected = products(etscope)
    assert len(expected) > 10 and all(modules and lines and flops for modules, lines, flops in expected)
    assert products(on_arm) == expected
    journal = (tmp_path / "trace.ets").read_bytes()
    assert b"peak_gflops" in journal and b"peak_gbytes_per_second" in journal


def test_a_failure_is_explained(on_arm, tmp_path):
    np.save(tmp_path / "x.npy", np.float32([5]))
    answer = on_arm.json("run", PROGRAMS / "lookup.pte", "--input", tmp_path / "x.npy", status=1)
    assert (answer["instruction"], answer["operator"]) == (3, "aten::embedding.out")
