"""The `etscope` command. It is outside the package so that starting it imports nothing heavy."""

import os
import signal
import sys
from collections.abc import Mapping
from importlib.util import find_spec

COMMAND = "etscope.exe" if sys.platform == "win32" else "etscope"


def with_executorch(environment: Mapping[str, str]) -> dict[str, str]:
    """The runner looks for ExecuTorch beside this package, but it may be elsewhere on Python's path."""
    executorch = find_spec("executorch")
    folders = (executorch and executorch.submodule_search_locations) or ()
    # Wheels before 1.5 have no such folder, but the command then finds their version beside it.
    libraries = [os.path.join(folder, "lib") for folder in folders]
    variable = "DYLD_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"
    searched = filter(None, [environment.get(variable), *libraries])
    return {**environment, **({variable: os.pathsep.join(searched)} if libraries else {})}


def main() -> None:
    command = os.path.join(os.path.dirname(__file__), "etscope", COMMAND)
    if sys.platform == "win32":  # There, exec would return to the shell before the command has ended.
        import subprocess

        sys.exit(subprocess.call([command, *sys.argv[1:]]))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on.
    environment = with_executorch(os.environ) if sys.argv[1:2] == ["run"] else os.environ
    os.execve(command, [command, *sys.argv[1:]], environment)
