"""Compares two 1 GiB sets of float32 tensors with `etscope tensors --against`, and with NumPy."""

import json
import math
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np

COMMAND = Path(__file__).resolve().parents[1] / "build" / "etscope"
ELEMENTS = 1 << 28
TENSORS = 64
REPEATS = 3
JOURNAL_RUNS = 2700
TARGET_SPEEDUP = 5
MOST_MEMORY_MIB = 64
METRICS = ("mse", "snr", "cosine", "max_difference")


def write_buffers(actual: Path, reference: Path) -> None:
    random = np.random.default_rng(0)
    with actual.open("wb") as ours, reference.open("wb") as theirs:
        values, noise = random.standard_normal((2, ELEMENTS // TENSORS), np.float32)
        for index in range(1, TENSORS + 1):
            theirs.write(values * np.float32(index))
            ours.write(values * np.float32(index) + noise * np.float32(1e-5))


def write_etdump(folder: Path, tensors: int) -> Path:
    """One run that logged the whole buffer as that many tensors, written by ExecuTorch's flatc."""
    size = ELEMENTS // tensors
    events = []
    for index in range(tensors):
        tensor = {"scalar_type": "FLOAT", "sizes": [size], "strides": [1], "offset": 4 * size * index}
        entry = {"val": "Tensor", "tensor": tensor}
        events.append({"debug_event": {"chain_index": 0, "instruction_id": index, "debug_entry": entry}})
    source = folder / f"tensors{tensors}.json"
    source.write_text(json.dumps({"run_data": [{"name": "Execute", "events": events}]}))
    package = find_spec("executorch")
    assert package and package.submodule_search_locations, "the executorch wheel is not installed"
    wheel = Path(next(iter(package.submodule_search_locations)))
    schema = wheel / "devtools/etdump/etdump_schema_flatcc.fbs"
    subprocess.run(
        [wheel / "data/bin/flatc", "-b", "--size-prefixed", "-o", folder, schema, source], check=True
    )
    return source.with_suffix(".etdp")


def with_numpy(actual: Path, reference: Path) -> tuple[float, list[float]]:
    """Mapped files, double precision, BLAS for every sum and no needless temporary. Imports are not timed."""
    start = time.perf_counter()
    metrics = []
    sets = (np.memmap(path, np.float32, "r").reshape(TENSORS, -1) for path in (actual, reference))
    for ours, theirs in zip(*sets, strict=True):
        a, r = np.asarray(ours, np.float64), np.asarray(theirs, np.float64)
        signal, norm, product = r @ r, a @ a, a @ r
        error = np.subtract(a, r, out=a)
        noise = error @ error
        cosine = product / math.sqrt(signal * norm)
        metrics += [noise / a.size, 10 * math.log10(signal / noise), cosine, max(error.max(), -error.min())]
    return time.perf_counter() - start, list(map(float, metrics))


def with_etscope(etdump: Path, actual: Path, reference: Path) -> tuple[float, float, list[float]]:
    """Seconds and peak MiB for the whole process, mapped pages included, and the metrics."""
    sides = [etdump, "--debug-buffer", actual, "--against", etdump, "--debug-buffer", reference]
    command = ["/usr/bin/time", "-f", "%M", COMMAND, "tensors", "--format", "json", *sides]
    start = time.perf_counter()
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    seconds = time.perf_counter() - start
    metrics = [row[name] for row in json.loads(result.stdout)["values"] for name in METRICS]
    return seconds, int(result.stderr.split()[-1]) / 1024, metrics


def journal_peak(folder: Path) -> float:
    """MiB to compare about 1 GiB of journal with itself. Its tensors are small, and lie among its records."""
    journal, model = folder / "trace.ets", COMMAND.parents[1] / "examples" / "demo" / "model.pte"
    options = ["--tensors", "all", "--runs", str(JOURNAL_RUNS), "-o", str(journal)]
    subprocess.run([COMMAND, "run", model, *options], capture_output=True, check=True)
    command = ["/usr/bin/time", "-f", "%M", COMMAND, "tensors", journal, "--against", journal]
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    journal.unlink()
    return int(result.stderr.split()[-1]) / 1024


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        journal = journal_peak(folder)
        buffers = (folder / "actual.bin", folder / "reference.bin")
        write_buffers(*buffers)
        etdump = write_etdump(folder, TENSORS)
        rounds = [(with_numpy(*buffers), with_etscope(etdump, *buffers)) for _ in range(REPEATS)]
        peaks = {
            count: with_etscope(write_etdump(folder, count), *buffers)[1] for count in (1, TENSORS, 1 << 14)
        }
    numpy_seconds, expected = min(theirs for theirs, _ in rounds)
    seconds, _, metrics = min(ours for _, ours in rounds)
    np.testing.assert_allclose(metrics, expected, rtol=1e-9)

    speedup = numpy_seconds / seconds
    print(f"MSE, SNR, cosine and largest difference of 2 x 1 GiB of float32, as {TENSORS} tensors")
    print(f"  NumPy    {numpy_seconds:6.3f} s")
    print(f"  etscope  {seconds:6.3f} s  {speedup:.1f}x faster (target {TARGET_SPEEDUP}x)")
    for count, peak in peaks.items():
        print(f"  peak memory as {count:5} tensors: {peak:3.0f} MiB (limit {MOST_MEMORY_MIB})")
    print(f"  peak memory as a journal:     {journal:3.0f} MiB (limit {MOST_MEMORY_MIB})")
    return int(speedup < TARGET_SPEEDUP or max(journal, *peaks.values()) > MOST_MEMORY_MIB)


if __name__ == "__main__":
    sys.exit(main())
