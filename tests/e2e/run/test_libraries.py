"""What etscope run says when a program needs more than ExecuTorch's wheel has."""

import pytest
from support.paths import DEMO

MODEL = DEMO / "model.pte"


def with_backend(folder, name):
    """The demo's model for another backend. A FlatBuffer's string has its length before it."""
    stored = len(name).to_bytes(4, "little") + name.encode().ljust(15, b"\0")
    changed = MODEL.read_bytes().replace(b"\x0e\0\0\0XnnpackBackend\0\0", stored + b"\0")
    (folder / "model.pte").write_bytes(changed)
    return folder / "model.pte"


@pytest.mark.parametrize(
    ("backend", "sdk", "advice"),
    [
        ("QnnBackend", "", "install Qualcomm's AI Engine Direct SDK, and set QNN_SDK_ROOT"),
        ("QnnBackend", "no-such-folder", "check QNN_SDK_ROOT"),
        ("OpenvinoBackend", "", "`pip install openvino`"),
    ],
)
def test_a_backend_with_no_sdk_says_what_to_install(etscope, tmp_path, backend, sdk, advice):
    result = etscope("run", with_backend(tmp_path, backend), env={"QNN_SDK_ROOT": sdk}, status=1)
    assert advice in result.stderr and backend in result.stdout
