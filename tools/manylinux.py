"""Builds a wheel that runs on any Linux with glibc 2.28 or later, as ExecuTorch's own wheels do.

Zig compiles and links against that glibc whatever this machine has, and auditwheel then checks the result and
tags it. The C++ is compiled against GCC's library and not Zig's, since that is what ExecuTorch's wheel uses.
"""

import argparse
import os
import platform
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent
PACKAGES = Path(sysconfig.get_path("platlib"))
ZIG = PACKAGES / "ziglang" / "zig"
GLIBC = "2.28"
TAG = f"manylinux_{GLIBC.replace('.', '_')}_{platform.machine()}"


def ask_gcc(*arguments: str) -> str:
    done = subprocess.run(["g++", *arguments], input="", capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


def gcc_library(name: str) -> str:
    return os.path.normpath(ask_gcc(f"-print-file-name={name}").strip())


def cmake_settings(scratch: Path) -> dict[str, str]:
    # GCC's headers use this one if they find it, but its variable came with glibc 2.32. Zero is always safe.
    (scratch / "sys").mkdir()
    (scratch / "sys" / "single_threaded.h").write_text("static const char __libc_single_threaded = 0;\n")
    searched = [
        line.strip() for line in ask_gcc("-xc++", "-E", "-v", "-").splitlines() if line.startswith(" /")
    ]
    headers = [folder for folder in searched if "/c++/" in folder and Path(folder).is_dir()]
    return {
        "CMAKE_CXX_FLAGS": " ".join(f"-I{folder}" for folder in [scratch, *headers]),
        "CMAKE_CXX_STANDARD_LIBRARIES": f"{gcc_library('libstdc++.so.6')} {gcc_library('libgcc_s.so.1')}",
        # This machine's libstdc++ needs this machine's glibc, but the user's own is what will be loaded.
        "CMAKE_EXE_LINKER_FLAGS": "-Wl,--allow-shlib-undefined",
        "ETSCOPE_EXECUTORCH": "ON",
        "ETSCOPE_WHEEL_DIR": str(PACKAGES / "executorch"),
        "ZLIB_LIBRARY": gcc_library("libz.so"),
    }


def build_wheel(source: Path, folder: Path) -> Path:
    """Gives the wheel, which it puts in `folder`."""
    compiler = f"{ZIG} cc -target {platform.machine()}-linux-gnu.{GLIBC}"
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "CC": compiler, "CXX": compiler, "PATH": path}
    with tempfile.TemporaryDirectory() as scratch:
        settings = [f"-Ccmake.define.{name}={value}" for name, value in cmake_settings(Path(scratch)).items()]
        build = ["uv", "build", "--wheel", "--python", sys.executable, "--out-dir", scratch]
        subprocess.run([*build, *settings, source], env=environment, check=True)
        (built,) = Path(scratch).glob("*.whl")
        # ExecuTorch's libraries come from its own wheel, so they are not copied in.
        repair = ["auditwheel", "repair", "--plat", TAG, "--only-plat", "--exclude", "libexecutorch*"]
        subprocess.run([*repair, "--wheel-dir", folder, built], env=environment, check=True)
    return folder / f"{built.name.rpartition('-')[0]}-{TAG}.whl"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to put the wheel")
    print(build_wheel(ROOT, parser.parse_args().folder))
