"""These tests need cross compilers and QEMU."""

import sys

import pytest
from support import paths

sys.path.insert(0, str(paths.ROOT / "tools"))


@pytest.fixture(scope="session")
def recorder_objects(tmp_path_factory):
    """The recorder, compiled for a Cortex-M4."""
    from cortex_m import compile_recorder

    return compile_recorder(tmp_path_factory.mktemp("recorder"))
