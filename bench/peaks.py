"""The peaks that `etscope run` measures on one thread, beside the best that NumPy's BLAS reaches."""

import os
import re
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LEAST, MOST = 0.8, 1.5  # A peak, as a multiple of what BLAS reaches.


def measure_with_etscope(trace: Path) -> tuple[float, float]:
    model = ROOT / "tests" / "data" / "runtime" / "lookup.pte"
    command = [ROOT / "build" / "etscope", "run", model, "--threads", "1", "-o", trace]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    found = dict(re.findall(rb"peak_(\w+)\0([\d.]+)", trace.read_bytes()))
    return float(found[b"gflops"]), float(found[b"gbytes_per_second"])


def measure_with_blas() -> tuple[float, float]:
    """A product that fits in the caches, and short dot products along a vector that does not."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import numpy as np

    side = 384
    matrix, other = np.ones((2, side, side), np.float32)
    product = min(timeit.repeat(lambda: matrix @ other, number=1, repeat=200))
    pieces = iter(np.ones((256, 1 << 20), np.float32))
    reads = sorted(timeit.repeat(lambda: (piece := next(pieces)) @ piece, number=1, repeat=256))
    return 2 * side**3 / product / 1e9, (4 << 20) / reads[len(reads) // 4] / 1e9


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        ours = measure_with_etscope(Path(folder) / "trace.ets")
    passed = True
    for unit, peak, reached in zip(("GFLOP/s", "GB/s"), ours, measure_with_blas(), strict=True):
        print(f"{unit}: etscope's peak is {peak:.1f}, and BLAS reaches {reached:.1f}", end=" ")
        print(f"(target: {LEAST} to {MOST} times that)")
        passed = passed and LEAST <= peak / reached <= MOST
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
