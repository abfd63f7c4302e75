"""The programs that tests depend on, and building with them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BIN = Path(sys.executable).parent


def missing(what):
    """Skips the test, except in CI, where a skip would hide that a part was never tested."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            missing(program)


def run(*command, **options):
    """Gives what the command printed, and fails the test if it fails."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def cmake_build(source, folder, **settings):
    settings["CMAKE_MAKE_PROGRAM"] = BIN / "ninja"
    definitions = [f"-D{name}={value}" for name, value in settings.items()]
    run(BIN / "cmake", "-S", source, "-B", folder, "-G", "Ninja", *definitions)
    run(BIN / "cmake", "--build", folder)


def find_python(version, folder):
    """From the PATH or pyenv, or else from conda-forge, into `folder`."""
    name = f"python{version}"
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for python in filter(None, [shutil.which(name), *pyenv.glob(f"versions/*/bin/{name}")]):
        if subprocess.run([python, "-c", ""], capture_output=True).returncode == 0:
            return python
    if not shutil.which("micromamba"):
        missing(f"Python {version}, or micromamba to fetch it,")
    run("micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge", f"python={version}")
    return folder / "bin" / name
