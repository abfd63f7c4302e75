"""The analyser on very long journals, beside one checksum pass over the same file."""

import subprocess
import sys
import tempfile
import time
import timeit
import zlib
from pathlib import Path

from analyser import MIB, REPEATS, ROOT, Arguments, best_of, verdict
from analyser_parts import inputs

REPLAY = ROOT / "build" / "bench" / "long_trace" / "bench_replay"


def replay(etdump: Path, events: int, journal: Path) -> Path:
    runs = int(subprocess.check_output([REPLAY, etdump, journal, str(events)]))
    print(f"{events:,} events in {runs:,} runs, {journal.stat().st_size / MIB:.0f} MiB")
    return journal


def time_one_pass(journal: Path) -> float:
    data = journal.read_bytes()
    return min(timeit.repeat(lambda: zlib.crc32(data), number=1, repeat=REPEATS))


def time_first_line(journal: Path) -> float:
    start = time.perf_counter()
    with subprocess.Popen([ROOT / "build" / "etscope", "events", journal], stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.readline()
        seconds = time.perf_counter() - start
        process.kill()
    return seconds


def measure(journal: Path, companions: Arguments) -> list[bool]:
    commands: dict[str, tuple[Arguments, int]] = {
        "report": (["report", journal, *companions], 256),
        "report --by module": (["report", journal, *companions, "--by", "module"], 256),
        "report --by instruction": (["report", journal, *companions, "--by", "instruction"], 256),
        "diff": (["diff", journal, *companions, "--against", journal], 512),
        "export --to html": (["export", journal, *companions, "--to", "html", "-o", "-"], 256),
        "explain": (["explain", journal, *companions], 256),
    }
    costs = best_of(*(command for command, _ in commands.values()))
    floor = time_one_pass(journal)
    print(f"one checksum pass takes {floor:.3f} s")
    print(f"`events` gives its first line in {time_first_line(journal):.3f} s")
    met = []
    for (name, (_, most)), cost in zip(commands.items(), costs, strict=True):
        passes = cost.seconds / floor
        print(f"{name:<34}{cost}{passes:6.1f} passes")
        met.append(
            verdict("memory", f"{cost.memory / MIB:.0f} MiB", f"{most} MiB", cost.memory <= most * MIB)
        )
        if name == "report":
            met.append(verdict("time", f"{passes:.1f} passes", "at most 5", passes <= 5))
    return met


def main() -> int:
    files = inputs.find_or_make(ROOT)
    met = []
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as scratch:
        for events in (20_000_000, 125_000_000):
            journal = replay(files.etdump, events, Path(scratch) / "long.ets")
            met += measure(journal, [files.pte, files.etrecord])
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
