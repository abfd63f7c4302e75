"""The analyser on folders of traces: time must be linear, and memory must not grow."""

import gzip
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from analyser import MIB, ROOT, best_of, run, verdict

DEMO = [ROOT / "examples" / "demo" / name for name in ("model.pte", "model.etrecord")]
RECORDING_ID_AT = 72  # See docs/journal-format.md.
FOLDERS, FILES_IN_EACH = 10, 1000


def fill(folder: Path, trace: bytes, first: int) -> None:
    """Copies of one real trace, each as from a recorder of its own. Every third is gzipped."""
    folder.mkdir(parents=True)
    for number in range(first, first + FILES_IN_EACH):
        copy = bytearray(trace)
        struct.pack_into("<Q", copy, RECORDING_ID_AT, number + 1)
        (folder / f"{number}.ets").write_bytes(copy if number % 3 else gzip.compress(copy, 1))


def main() -> int:
    met = []
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as scratch:
        trace, fleet = Path(scratch) / "one.ets", Path(scratch) / "fleet"
        command = [ROOT / "build" / "etscope", "run", *DEMO, "--runs", "6", "-o", trace]
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        for day in range(FOLDERS):
            fill(fleet / str(day), trace.read_bytes(), day * FILES_IN_EACH)
        for name in ("report", "report --by file", "explain"):
            few, many = best_of([*name.split(), fleet / "0", *DEMO], [*name.split(), fleet, *DEMO])
            print(f"{name + ', 1,000 traces':<34}{few}\n{name + ', 10,000 traces':<34}{many}")
            ratio = many.seconds / few.seconds
            met.append(verdict("time", f"{ratio:.1f} times", "at most 11", ratio <= 11))
            met.append(verdict("memory", f"{many.memory / MIB:.0f} MiB", "32 MiB", many.memory <= 32 * MIB))

        for day in range(FOLDERS, 10 * FOLDERS):
            fill(fleet / str(day), trace.read_bytes(), day * FILES_IN_EACH)
        for name in ("report", "explain"):
            most = run([name, fleet, *DEMO])
            print(f"{name + ', 100,000 traces':<34}{most}")
            met.append(verdict("memory", f"{most.memory / MIB:.0f} MiB", "32 MiB", most.memory <= 32 * MIB))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
