"""The command, the library and the runner, cross-built for macOS against ExecuTorch's macOS wheel.

Nothing here runs them. It shows that they compile against Apple's headers, and that every symbol is found.
"""

import re
import shutil
from importlib.metadata import version

import pytest
from manylinux import ZIG, gcc_library
from support.paths import BUILD, ROOT
from support.tools import cmake_build, require, run
from support.wheels import unpack_wheel

FOLDER = BUILD / "macos"
TARGET = "-target;aarch64-macos.14.0"


def write_stub(name, symbols):
    """Describes a library of macOS that Zig does not, as Apple's SDK would."""
    stub = FOLDER / f"{name}.tbd"
    stub.write_text(
        f"--- !tapi-tbd\ntbd-version: 4\ntargets: [ arm64-macos ]\ninstall-name: '/usr/lib/{name}.dylib'\n"
        f"exports:\n  - targets: [ arm64-macos ]\n    symbols: [ {', '.join(sorted(symbols))} ]\n...\n"
    )
    return stub


def defined_in(library):
    listed = run("nm", "--dynamic", "--defined-only", "--just-symbols", "--without-symbol-versions", library)
    return {f"_{name}" for name in listed.split()}


@pytest.fixture(scope="module")
def built():
    require("llvm-ar", "llvm-nm", "llvm-objdump")
    FOLDER.mkdir(exist_ok=True)
    wheel = unpack_wheel(version("executorch").split("+")[0], "aarch64-apple-darwin")
    # Zig would take a minute to build libc++. The runner needs only the part that GCC's library has too, and
    # what the wheel's own libraries take from it.
    imported = run("llvm-nm", "--undefined-only", "--just-symbol-name", *wheel.glob("lib/*.dylib")).split()
    standard = {name for name in imported if re.match(r"__Z(N|NK|TI|TV)?St", name)}
    cpp = defined_in(gcc_library("libstdc++.so.6")) | standard
    cmake_build(
        ROOT,
        FOLDER,
        CMAKE_SYSTEM_NAME="Darwin",
        CMAKE_SYSTEM_PROCESSOR="arm64",
        CMAKE_C_COMPILER=f"{ZIG};cc;{TARGET}",
        CMAKE_CXX_COMPILER=f"{ZIG};c++;{TARGET}",
        CMAKE_C_FLAGS="-O0 -fno-sanitize=all -Werror",
        CMAKE_CXX_FLAGS="-O0 -fno-sanitize=all",
        CMAKE_CXX_COMPILER_ID_FLAGS_ALWAYS="-c",  # CMake's own trial would link libc++.
        CMAKE_EXE_LINKER_FLAGS="-nostdlib++",
        CMAKE_CXX_STANDARD_LIBRARIES=write_stub("libc++.1", cpp),
        CMAKE_AR=shutil.which("llvm-ar"),
        CMAKE_RANLIB=shutil.which("llvm-ranlib"),
        CMAKE_INSTALL_NAME_TOOL="true",
        ZLIB_INCLUDE_DIR=ZIG.parent / "lib" / "libc" / "include" / "any-darwin-any",
        ZLIB_LIBRARY=write_stub("libz.1", defined_in(gcc_library("libz.so"))),
        ETSCOPE_EXECUTORCH="ON",
        ETSCOPE_WHEEL_DIR=wheel,
    )
    return FOLDER


def libraries_of(file):
    return set(re.findall(r"(\w[\w+.]*)\.dylib \(", run("llvm-objdump", "--macho", "--dylibs-used", file)))


def test_the_command_needs_only_what_every_mac_has(built):
    assert libraries_of(built / "etscope") == {"libSystem.B", "libz.1"}


def test_the_library_exports_what_it_does_on_linux(built):
    exported = run(
        "llvm-nm", "--extern-only", "--defined-only", "--just-symbol-name", built / "libetscope.dylib"
    )
    assert {name for name in exported.split() if "ets_" in name} == defined_in(BUILD / "libetscope.so")


def test_the_runner_loads_the_wheels_kernels_and_xnnpack(built):
    parts = ["", "_kernels_optimized", "_kernels_quantized", "_backend_xnnpack"]
    assert {f"libexecutorch{part}" for part in parts} <= libraries_of(built / "etscope-runner")
