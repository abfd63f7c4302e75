"""`etscope check` on a large model, beside ExecuTorch's own reader of programs."""

import subprocess
import sys
from pathlib import Path

from analyser import REPEATS, ROOT, best_of, verdict
from analyser_parts import inputs

# What ExecuTorch's diff_pte and inspector of programs must do before they can say anything.
PEER = """
import pathlib, sys, time
from executorch.exir._serialize._program import deserialize_pte_binary
start = time.perf_counter()
deserialize_pte_binary(pathlib.Path(sys.argv[1]).read_bytes())
print(time.perf_counter() - start)
"""


def time_peer(program: Path) -> float:
    """In seconds, imports aside."""
    return float(subprocess.check_output([sys.executable, "-W", "ignore", "-c", PEER, program]).split()[-1])


def main() -> int:
    files = inputs.find_or_make(ROOT)
    print(f"{files.pte.name}; etscope's times are the best of {REPEATS}")
    whole, alone = best_of(["check", files.pte, files.etrecord], ["check", files.pte])
    print(f"{'ExecuTorch, only to read it':<34}{time_peer(files.pte):8.3f} s")
    print(f"{'etscope check, the program alone':<34}{alone}")
    print(f"{'etscope check, with its ETRecord':<34}{whole}")
    return 0 if verdict("time", f"{whole.seconds:.2f} s", "under 1 s", whole.seconds < 1) else 1


if __name__ == "__main__":
    sys.exit(main())
