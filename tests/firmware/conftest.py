"""These tests need cross compilers and QEMU."""

import pytest
from cortex_m import compile_recorder


@pytest.fixture(scope="session")
def recorder_objects(tmp_path_factory):
    """The recorder, compiled for a Cortex-M4."""
    return compile_recorder(tmp_path_factory.mktemp("recorder"))
