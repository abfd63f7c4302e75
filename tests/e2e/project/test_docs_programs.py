"""The docs' C, C++ and CMake for ExecuTorch, built as a reader's project would be and run on the wheel."""

import shutil
from pathlib import Path

import pytest
from support import paths
from support.docs import BLOCKS, Shell, assert_shows, block, harness
from support.etdump import WHEEL
from support.tools import missing

pytestmark = pytest.mark.slow

PROGRAMS = {
    "app.cpp": harness(
        "etdump_gen.cpp",
        block("executorch/in-place-of-etdumpgen.cpp"),
        block("executorch/in-place-of-etdumpgen.2.cpp"),
    ),
    "tracer.cpp": harness("tracer.cpp", block("executorch/with-a-recorder-of-your-own.cpp")),
    "crash.c": harness("crash.c", block("failures/error-reports.c"), block("failures/a-flight-recorder.c")),
}


def configure(folder, lists):
    header = "cmake_minimum_required(VERSION 3.28)\nproject(app C CXX)\n"
    (folder / "CMakeLists.txt").write_text(header + lists)
    (folder / "etscope").symlink_to(paths.ROOT)
    shell = Shell(folder)
    shell("cmake -S . -B out -G Ninja", CMAKE_PREFIX_PATH=WHEEL)
    return shell


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    lists = "add_executable(app)\n" + block("executorch/building.cmake")
    for file, source in PROGRAMS.items():
        (folder / file).write_text(source)
        target = Path(file).stem
        if target != "app":
            lists += (
                f"add_executable({target})\ntarget_link_libraries({target} PRIVATE etscope::executorch)\n"
            )
        lists += f"""
            target_sources({target} PRIVATE {file})
            target_compile_options({target} PRIVATE -Wall -Wextra -Werror)
            target_link_libraries({target} PRIVATE executorch::kernels_optimized)
        """
    configure(folder, lists)("cmake --build out --parallel 2")
    return folder / "out"


def test_in_place_of_etdumpgen(etscope, programs, shell, tmp_path):
    import torch
    from executorch.exir import to_edge

    methods = {"forward": torch.nn.ReLU(), "decode": torch.nn.Tanh()}
    exported = {name: torch.export.export(module, (torch.ones(2),)) for name, module in methods.items()}
    (tmp_path / "model.pte").write_bytes(to_edge(exported).to_executorch().buffer)
    shell("$OUT/app", OUT=programs)

    assert "native_call_relu.out" in [event["name"] for event in etscope.events(tmp_path / "trace.etdp")]
    events = etscope.events(tmp_path / "trace.ets")
    assert ("decode", "native_call_tanh.out") in [(event["method"], event["name"]) for event in events]
    assert etscope.execution(tmp_path / "trace.ets")["labels"] == {"device": "Pixel 8"}


def test_a_recorder_of_your_own_keeps_the_latest_events(etscope, programs, shell, tmp_path):
    shutil.copy(paths.DATA / "runtime" / "lookup.pte", tmp_path / "model.pte")
    shell("$OUT/tracer", OUT=programs)
    assert (tmp_path / "trace.ets").stat().st_size <= 4096
    assert 1 < etscope.execution(tmp_path / "trace.ets")["runs"] < 1000
    assert etscope.execution(tmp_path / "trace.ets")["labels"] == {"app_version": "2.1"}
    assert "Method::init" not in [event["name"] for event in etscope.events(tmp_path / "trace.ets")]


def test_an_error_report_and_a_flight_recorder(etscope, programs, shell, tmp_path):
    shutil.copy(paths.DATA / "runtime" / "lookup.pte", tmp_path / "model.pte")
    assert_shows("..." + block("executorch/errors.text"), shell("$OUT/crash", OUT=programs).stderr)
    shell("$OUT/crash", OUT=programs)
    explained = etscope.json("explain", tmp_path / "app.ets.crash", tmp_path / "model.pte", status=1)
    assert explained["operator"] == "aten::embedding.out"
    assert explained["groups"][0]["labels"] == {"device": "Pixel 8"}


def test_the_android_project_configures_with_the_wheel_in_place_of_executorchs_source(tmp_path):
    if not (paths.BUILD / "libetscope_jni.so").exists():
        missing("A JDK")
    (tmp_path / "executorch").mkdir()
    (tmp_path / "executorch" / "CMakeLists.txt").write_text(
        "set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL ON)\nfind_package(executorch CONFIG REQUIRED)\n"
    )
    configure(tmp_path, BLOCKS["java/android.cmake"])
    assert "libetscope_jni.so" in (tmp_path / "out" / "build.ninja").read_text()
