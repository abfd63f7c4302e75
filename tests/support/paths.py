"""Where things are."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
DATA = ROOT / "tests" / "data"
DEMO = ROOT / "examples" / "demo"

# `make check` points this at the build with sanitizers.
COMMAND = Path(os.environ.get("ETSCOPE_COMMAND", BUILD / "etscope"))

# Large and third-party reference files live outside the repository.
REFERENCE = Path(os.environ.get("ETSCOPE_REFERENCE", ROOT.parent / "shared"))


def reference_folder(name):
    if not (REFERENCE / name).is_dir():
        pytest.skip(f"no reference files in {REFERENCE / name}")
    return REFERENCE / name


def reference_files(name, *patterns):
    """For parametrising: an empty list, which skips the test, if the folder is absent."""
    return sorted(path for pattern in patterns for path in (REFERENCE / name).glob(pattern))


def file_set(folder, name):
    """A trace with both of its companions."""
    return [folder / f"{name}.{extension}" for extension in ("etdp", "pte", "etrecord")]
