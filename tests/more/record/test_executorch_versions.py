"""The tracers and the delegate hooks compile on the headers of each minor release of ExecuTorch from 1.0."""

import subprocess

import pytest
from bundle import TRACER_SOURCE, write_bundle
from cortex_m import COMPILERS, FIRMWARE, executorch_flags
from support.paths import ROOT
from support.wheels import unpack_wheel

VERSIONS = ["1.0.1", "1.1.0", "1.2.0", "1.3.1", "1.4.1", "1.5.1"]
CHECK = ["-fsyntax-only", "-Wall", "-Wextra", "-Wno-missing-field-initializers", "-Werror"]


@pytest.mark.parametrize("version", VERSIONS)
def test_for_the_host(version):
    sources = [ROOT / "executorch" / f"{name}.cpp" for name in ("tracer", "etdump_gen", "delegate_hooks")]
    options = ["-DETSCOPE_HOST", f"-I{ROOT}/include", f"-I{ROOT}/src"]
    subprocess.run(["c++", *executorch_flags(unpack_wheel(version)), *CHECK, *options, *sources], check=True)


@pytest.mark.parametrize("version", VERSIONS)
def test_the_bundle_for_a_cortex_m4(version, tmp_path):
    """uses.cpp makes one of each tracer, which fails if the version has a virtual function that they lack."""
    write_bundle(tmp_path)
    compiler = [*COMPILERS["Cortex-M4"], *executorch_flags(unpack_wheel(version)), *CHECK, f"-I{tmp_path}"]
    subprocess.run([*compiler, tmp_path / TRACER_SOURCE, FIRMWARE / "uses.cpp"], check=True)
