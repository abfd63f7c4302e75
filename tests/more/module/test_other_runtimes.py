"""The module API and `record` on ExecuTorch's older wheels, and on the layout of an installed build."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from support import paths
from support.recordings import read_recordings
from support.wheels import unpack_wheel

BIN = Path(sys.executable).parent
PROGRAMS = paths.DATA / "runtime"


def build(folder, package):
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    source = paths.ROOT / "tests" / "install" / "other_runtime"
    for arguments in (
        ["-S", source, "-B", folder, "-G", "Ninja", f"-Dexecutorch_DIR={package}"],
        ["--build", folder],
    ):
        result = subprocess.run([BIN / "cmake", *arguments], env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(("version", "has_module_api"), [("1.0.1", False), ("1.2.0", False), ("1.3.1", True)])
def test_it_compiles_and_links_against_an_older_wheel(tmp_path, version, has_module_api):
    build(tmp_path, unpack_wheel(version) / "share" / "cmake")
    symbols = subprocess.check_output(["nm", tmp_path / "libconsumer.so"], text=True)
    assert "start_profiling" in symbols and not re.search(r" U (ets_|_ZNK?7etscope)", symbols)
    assert ("ets_module_run" in symbols) == has_module_api


def test_it_runs_with_only_the_headers_that_a_source_build_installs(etscope, tmp_path):
    """Those are the runtime's, with none of devtools or of the extensions for weights. The wheel's library
    stands in for the build's, under the build's name for it."""
    wheel = Path(sysconfig.get_path("platlib"), "executorch")
    headers = shutil.copytree(wheel / "include/executorch/runtime", tmp_path / "include/executorch/runtime")
    (tmp_path / "executorch-config.cmake").write_text(f"""
        add_library(executorch_core SHARED IMPORTED)
        set_target_properties(executorch_core PROPERTIES
            IMPORTED_LOCATION {wheel}/lib/libexecutorch.so
            INTERFACE_INCLUDE_DIRECTORIES "{tmp_path}/include;{headers}/core/portable_type/c10"
            INTERFACE_COMPILE_DEFINITIONS C10_USING_CUSTOM_GENERATED_MACROS)
    """)
    build(tmp_path / "out", tmp_path)
    command = [tmp_path / "out" / "consumer", PROGRAMS / "unplanned.pte", tmp_path / "trace.ets"]
    assert subprocess.check_output(command, text=True) == "2 4\n"
    assert etscope.execution(tmp_path / "trace.ets")["runs"] == 1
    refused = subprocess.run([*command, PROGRAMS / "external.ptd"], capture_output=True, text=True)
    assert "external.ptd: this build cannot read .ptd files" in refused.stdout


def test_record_traces_a_program_on_the_wheel_before_ours(etscope, tmp_path):
    libraries = unpack_wheel("1.5.1") / "lib"
    source = paths.ROOT / "tests" / "runtime" / "plain_app.cpp"
    include = libraries.parent / "include"
    flags = [
        "-std=c++17",
        "-DC10_USING_CUSTOM_GENERATED_MACROS",
        f"-I{include}",
        f"-I{include}/executorch/runtime/core/portable_type/c10",
    ]
    names = ["", "_etdump", "_kernels_optimized", "_backend_xnnpack", "_threadpool"]
    linking = [
        f"-L{libraries}",
        f"-Wl,-rpath,{libraries},--no-as-needed",
        *(f"-lexecutorch{name}" for name in names),
    ]
    subprocess.run(["c++", *flags, source, *linking, "-o", tmp_path / "app"], check=True)
    for arguments in (["once", paths.DEMO / "model.pte"], ["decode", PROGRAMS / "decoder.pte"]):
        etscope("record", "-o", tmp_path / "trace.ets", "--", tmp_path / "app", *arguments)
        assert etscope.execution(tmp_path / "trace.ets", arguments[1])["runs"] == 3
    assert [position for _, position in read_recordings(tmp_path / "trace.ets")[0].inputs] == [100, 101, 102]


def test_python_on_an_older_wheel_runs_as_before_and_is_told_why_it_was_not_traced(etscope, tmp_path):
    script = f"""if True:
        import torch
        from executorch.extension.pybindings.portable_lib import _load_for_executorch
        print(_load_for_executorch("{PROGRAMS}/lookup.pte").forward([torch.ones(1)])[0].tolist())
    """
    command = ["record", "-o", tmp_path / "trace.ets", "--", sys.executable, "-c", script]
    result = etscope(*command, env={"PYTHONPATH": unpack_wheel("1.4.1").parent})
    assert result.stdout == "[[12.0, 14.0]]\n"
    assert "has its own build of ExecuTorch, which was not traced" in result.stderr
