"""ExecuTorch's wheels of other versions and processors, unpacked under build/ without their dependencies."""

import os
import subprocess
import sys
from pathlib import Path

from support.paths import BUILD


def unpack_wheel(version, platform=None):
    """Gives the `executorch` folder. `platform` is as uv names it, such as "aarch64-manylinux_2_28"."""
    folder = BUILD / "wheels" / "-".join(filter(None, [version, platform]))
    if not (folder / "done").exists():
        options = ["--quiet", "--no-deps", "--python", sys.executable, "--target", folder]
        options += ["--python-platform", platform] if platform else []
        uv = Path(sys.executable).with_name("uv")
        environment = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": "14.0"}  # uv assumes an older macOS.
        subprocess.run(
            [uv, "pip", "install", *options, f"executorch=={version}"], env=environment, check=True
        )
        (folder / "done").touch()
    return folder / "executorch"
