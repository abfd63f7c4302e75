"""`make test-qnn` runs these on Qualcomm's x86 emulator of the HTP. They fail, and never skip, without it."""

import os

import pytest


def pytest_collection_modifyitems(items):
    # Without this variable, ExecuTorch's exporter would download an SDK by itself.
    if not os.environ.get("QNN_SDK_ROOT") and any(item.path.parent.name == "qnn" for item in items):
        raise pytest.UsageError("the tests in tests/qnn need QNN_SDK_ROOT; run `make test-qnn`")
