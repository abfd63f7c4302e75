"""The `etscope` command. It is outside the package so that starting it imports nothing heavy."""

import os
import signal
import sys
from importlib.util import find_spec


def main() -> None:
    # The runner looks for ExecuTorch beside this package, but it may be elsewhere on Python's path.
    executorch = find_spec("executorch") if sys.argv[1:2] == ["run"] else None
    for folder in (executorch and executorch.submodule_search_locations) or ():
        libraries = os.path.join(folder, "lib")
        if os.path.isdir(libraries):
            searched = filter(None, [os.environ.get("LD_LIBRARY_PATH"), libraries])
            os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(searched)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on.
    command = os.path.join(os.path.dirname(__file__), "etscope", "etscope")
    os.execv(command, [command, *sys.argv[1:]])
