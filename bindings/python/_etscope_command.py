"""The `etscope` command. It is outside the package so that starting it imports nothing heavy."""

import os
import signal
import sys
from collections.abc import Mapping
from importlib.util import find_spec


def with_executorch(environment: Mapping[str, str]) -> dict[str, str]:
    """The runner looks for ExecuTorch beside this package, but it may be elsewhere on Python's path."""
    executorch = find_spec("executorch")
    folders = (executorch and executorch.submodule_search_locations) or ()
    # Wheels before 1.5 have no such folder, but the command then finds their version beside it.
    libraries = [os.path.join(folder, "lib") for folder in folders]
    searched = filter(None, [environment.get("LD_LIBRARY_PATH"), *libraries])
    return {**environment, **({"LD_LIBRARY_PATH": os.pathsep.join(searched)} if libraries else {})}


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on.
    command = os.path.join(os.path.dirname(__file__), "etscope", "etscope")
    environment = with_executorch(os.environ) if sys.argv[1:2] == ["run"] else os.environ
    os.execve(command, [command, *sys.argv[1:]], environment)
