"""The analyser beside ExecuTorch's Inspector, as whole processes on one large dump and its record."""

import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

from analyser_parts import inputs
from analyser_parts.inputs import FileSet

ROOT = Path(__file__).resolve().parents[1]
REPEATS = 7
GIB, MIB = 1 << 30, 1 << 20

Arguments = list[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    memory: int

    def __str__(self) -> str:
        return f"{self.seconds:8.3f} s {self.memory / MIB:6.0f} MiB"


def inspect(files: FileSet) -> Arguments:
    return ["inspect", "--etdump_path", files.etdump, "--etrecord_path", files.etrecord]


def report(files: FileSet) -> Arguments:
    return ["report", "--by", "module", files.etdump, files.etrecord, files.pte]


COMMANDS = {"inspect": inspect, "report --by module": report}


def run(arguments: Arguments) -> Cost:
    """GNU time starts the command, since a child of ours would count our memory as its own."""
    with tempfile.NamedTemporaryFile("r") as peak:
        command: Arguments = ["time", "-f", "%M", "-o", peak.name, ROOT / "build" / "etscope", *arguments]
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return Cost(time.perf_counter() - start, int(peak.read()) * 1024)


def best_of(*commands: Arguments) -> list[Cost]:
    """The commands take turns, so that a busy spell falls on all alike."""
    rounds = [[run(command) for command in commands] for _ in range(REPEATS)]
    return [
        Cost(min(cost.seconds for cost in costs), max(cost.memory for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]


def run_inspector(package: str, files: FileSet, tsv: Path) -> tuple[Cost, float]:
    """The cost of a process that prints the table, and the seconds for Inspector(...).to_dataframe()."""
    script = Path(inputs.__file__).with_name("time_inspector.py")
    command: Arguments = [sys.executable, "-W", "ignore", script, package, files.etdump, files.etrecord, tsv]
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "bindings" / "python")}
    start = time.time()
    figures = json.loads(subprocess.check_output(command, env=environment).splitlines()[-1])
    return Cost(figures["printed_at"] - start, figures["peak"]), figures["dataframe"]


def verdict(what: str, result: str, target: str, is_met: bool) -> bool:
    print(f"  {what:<34}{result:<22}target {target:<18}{'ok' if is_met else 'MISSED'}")
    return is_met


def against_the_inspector(files: FileSet, scratch: Path) -> list[bool]:
    tables = [scratch / f"{name}.tsv" for name in ("upstream", "python", "command")]
    peer, peer_dataframe = run_inspector("executorch.devtools", files, tables[0])
    dataframe = min(run_inspector("etscope", files, tables[1])[1] for _ in range(3))
    run([*inspect(files), "--tsv_path", tables[2]])
    print(f"{'ExecuTorch Inspector':<34}{peer}")
    met = []
    for name, ours in zip(COMMANDS, best_of(*(make(files) for make in COMMANDS.values())), strict=True):
        speed, memory = peer.seconds / ours.seconds, peer.memory / ours.memory
        print(f"{'etscope ' + name:<34}{ours}")
        met.append(verdict("time", f"{speed:.0f}x faster", "300x", speed >= 300))
        met.append(verdict("memory", f"1/{memory:.0f}", "1/20", memory >= 20))
    print(f"Inspector(...).to_dataframe(): ExecuTorch {peer_dataframe:.1f} s, etscope {dataframe:.3f} s")
    speed = peer_dataframe / dataframe
    met.append(verdict("time, imports aside", f"{speed:.0f}x faster", "50x", speed >= 50))
    same = len({table.read_bytes() for table in tables}) == 1
    return [*met, verdict("the three TSV files", "equal" if same else "different", "equal", same)]


def with_more_events(files: FileSet, scratch: Path) -> list[bool]:
    longer = replace(files, etdump=inputs.repeat_runs(files.etdump, 10, scratch / "longer.etdp"))
    met = []
    for name, make in COMMANDS.items():
        short, long = best_of(make(files), make(longer))
        growth = long.seconds / short.seconds
        print(f"{name + ', 10x the events':<34}{long}, from {short}")
        met.append(verdict("time", f"{growth:.1f}x", "at most 11x", growth <= 11))
    return met


def with_more_weights(files: FileSet, scratch: Path) -> list[bool]:
    light, heavy = (
        FileSet(
            files.etdump,
            inputs.record_with_weights(files.etrecord, size, scratch / f"{size}.etrecord"),
            inputs.program_with_more_weights(files.pte, size, scratch / f"{size}.pte"),
        )
        for size in (0, 3 * GIB)
    )
    met = []
    for name, make in COMMANDS.items():
        without, cost = best_of(make(light), make(heavy))
        growth, extra = cost.seconds / without.seconds, (cost.memory - without.memory) / MIB
        print(f"{name + ', GiBs of weights':<34}{cost}, from {without}")
        met.append(verdict("time", f"{growth:.2f}x", "1x, to 15 %", growth <= 1.15))
        met.append(verdict("memory", f"{extra:+.1f} MiB", "0, to 4 MiB", extra <= 4))
    return met


def time_one_pass(files: FileSet) -> tuple[float, int]:
    """The seconds and bytes of a CRC-32 over what a report must read: the dump and the record's graphs."""
    with zipfile.ZipFile(files.etrecord) as record:
        graphs = [record.read(name) for name in record.namelist() if name.endswith("/forward")]
    parts = [files.etdump.read_bytes(), *graphs]
    seconds = min(timeit.repeat(lambda: list(map(zlib.crc32, parts)), number=1, repeat=REPEATS))
    return seconds, sum(map(len, parts))


def beside_one_pass(files: FileSet) -> None:
    """No target: it shows how far each command is from the least that any reader could take."""
    every_file: Arguments = [files.etdump, files.etrecord, files.pte]
    commands: dict[str, Arguments] = {
        **{name: make(files) for name, make in COMMANDS.items()},
        "report, the dump alone": ["report", files.etdump],
        "diff": ["diff", *every_file, "--against", files.etdump],
        **{f"events as {form}": ["events", files.etdump, "--format", form] for form in ("json", "csv")},
        **{
            f"export to {kind}": ["export", *every_file, "--to", kind, "-o", "-"]
            for kind in ("etdump", "html", "chrome")
        },
    }
    floor, size = time_one_pass(files)
    print(f"{f'one checksum pass over {size / MIB:.0f} MiB':<34}{floor:8.3f} s")
    for name, cost in zip(commands, best_of(*commands.values()), strict=True):
        print(f"  {name:<32}{cost}{cost.seconds / floor:6.1f} passes")


def main() -> int:
    files = inputs.find_or_make(ROOT)
    sizes = (f"{path.name} ({path.stat().st_size / MIB:.0f} MiB)" for path in vars(files).values())
    print(f"{', '.join(sizes)}; etscope's times are the best of {REPEATS}")
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as scratch:
        parts = (against_the_inspector, with_more_events, with_more_weights)
        met = [is_met for part in parts for is_met in part(files, Path(scratch))]
    beside_one_pass(files)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
