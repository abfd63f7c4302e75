"""The Cortex-M example, built and run on QEMU by its own Makefile."""

import subprocess

from support import paths
from support.tools import require

OUT = paths.BUILD / "cortex-m"


def make(*targets):
    require("arm-none-eabi-gcc", "qemu-system-arm")
    command = ["make", "-s", "-C", paths.ROOT / "examples" / "cortex-m", f"ETSCOPE={paths.COMMAND}"]
    result = subprocess.run([*command, *targets], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def uart_log(firmware):
    make(OUT / f"{firmware}.log")
    return OUT / f"{firmware}.log"
