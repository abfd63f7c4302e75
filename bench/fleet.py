"""Ingests a simulated fleet of 10,000 real traces, and asks for the faults that were planted in it."""

import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analyser import MIB, ROOT, verdict

sys.path.insert(0, str(ROOT / "tests"))
fleet: Any = importlib.import_module("support.fleet")

TRACES, DAMAGED, CORES = 10_000, 30, 2


@dataclass
class Outcome:
    answer: dict[str, Any]
    seconds: float
    cpu_seconds: float
    memory: int

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s, {self.cpu_seconds:5.1f} CPU-s, {self.memory / MIB:4.0f} MiB"


def run(title: str, *words: str | Path) -> Outcome:
    command = [sys.executable, "-m", "etscope.fleet", *words, "--format", "json"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "bindings" / "python")}
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        assert process.stdout
        answer = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    outcome = Outcome(
        answer, time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss << 10
    )
    print(f"{title:<34}{outcome}", flush=True)
    return outcome


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def measure_ingest(traces: Path, store: Path) -> list[bool]:
    models = ["--models", *fleet.COMPANIONS]
    tenth = run(
        f"ingest {TRACES // 10:,} traces", "ingest", store.with_name("tenth"), traces / "day0", *models
    )
    whole = run(f"ingest {TRACES:,} traces", "ingest", store, traces, *models)
    again = run("ingest them again", "ingest", store, traces, *models)
    scale = 1e6 / TRACES
    print(
        f"A million traces: {whole.seconds * scale / 60:.0f} minutes, {whole.cpu_seconds * scale / 60:.0f} "
        f"CPU-minutes, {size_of(traces) * scale / 1e9:.1f} GB read "
        f"and {size_of(store) * scale / 1e9:.1f} GB stored"
    )
    counts = (whole.answer["added"], whole.answer["bad"], again.answer["added"])
    growth = whole.seconds / tenth.seconds
    return [
        verdict(
            "added, skipped, added again",
            str(counts),
            str((TRACES, DAMAGED, 0)),
            counts == (TRACES, DAMAGED, 0),
        ),
        verdict("time", f"{whole.seconds:.1f} s", "under 30 s", whole.seconds < 30),
        verdict("memory", f"{whole.memory / MIB:.0f} MiB", "under 500 MiB", whole.memory < 500 * MIB),
        verdict("ten times the traces", f"{growth:.1f} times the time", "at most 11", growth <= 11),
    ]


def check_answers(store: Path, crashes: int) -> list[bool]:
    run("latency", "latency", store)
    slower = run("slower", "slower", store, "v1", "v2").answer["rows"]
    failures = run("failures", "failures", store).answer["rows"]
    slow = "; ".join(f"{row['labels']['device']} {row['name']}" for row in slower)
    planted = f"{fleet.SLOW_DEVICE} {fleet.line_of('v2', 'smooth(x, self.taps)')}"
    crashed = "; ".join(
        f"{row['recordings']} {row['source']}" for row in failures if row["status"] == "unfinished"
    )
    crashing = f"{crashes} {fleet.line_of('v2', 'fleet.limit')}"
    return [
        verdict("all that got slower", slow, f"{planted} ", slow == planted),
        verdict("all that crashed", crashed, crashing, crashed == crashing),
    ]


def main() -> int:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as scratch:
        traces, store = Path(scratch, "traces"), Path(scratch, "store")
        start = time.perf_counter()
        sessions = fleet.plan(traces, TRACES)
        fleet.play(sessions)
        fleet.add_damaged(traces, sessions[0].trace, DAMAGED)
        for session in sessions[1::3]:
            fleet.compress(session)
        print(f"Recorded {TRACES:,} traces of {fleet.RUNS + 1} runs in {time.perf_counter() - start:.0f} s.")
        met = measure_ingest(traces, store)
        met += check_answers(store, sum(session.fate == "crash" for session in sessions))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
