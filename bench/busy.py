"""Whether a report says the same on a busy machine as on a quiet one.

It records the demo's model, or the program and ETRecord that are given, with `etscope run`'s defaults.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

from busy_parts.load import busy_machine

ROOT = Path(__file__).resolve().parents[1]
DEMO = [ROOT / "examples" / "demo" / f"model.{suffix}" for suffix in ("pte", "etrecord")]
QUIET_RECORDINGS, BUSY_RECORDINGS = 9, 30
MOST_ATTEMPTS, QUIET_SPREAD = 200, 1.25
MOST_SHARE_ERROR, MOST_SUM_ERROR = 0.05, 0.05

Group = dict[str, Any]


def record(files: list[Path], threads: int) -> Group:
    command = [ROOT / "build" / "etscope", "run", *files, "--threads", threads, "--format", "json"]
    printed = subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout
    groups: list[Group] = [group for group in json.loads(printed)["groups"] if group["phase"] == "execute"]
    return groups[0] | {"is_split": len(groups) > 1}


def was_quiet(group: Group) -> bool:
    """Even with no load of ours, a shared host has busy spells. The runs' own totals show them."""
    return bool(group["total"]["p90"] <= QUIET_SPREAD * group["total"]["min"])


def top_by_mean(group: Group) -> str:
    name: str = max(group["rows"], key=lambda row: row["share"] or 0)["name"]
    return name


def span(groups: list[Group], field: str) -> str:
    return f"{min(group[field] for group in groups):.1%} to {max(group[field] for group in groups):.1%}"


def holds(files: list[Path], threads: int) -> bool:
    attempts = (record(files, threads) for _ in range(MOST_ATTEMPTS))
    quiet = list(islice(filter(was_quiet, attempts), QUIET_RECORDINGS))
    if len(quiet) < QUIET_RECORDINGS:
        print(
            f"--threads {threads}: the machine was quiet in only {len(quiet)} of {MOST_ATTEMPTS} recordings"
        )
        return False
    with busy_machine():
        busy = [record(files, threads) for _ in range(BUSY_RECORDINGS)]
    top = Counter(group["rows"][0]["name"] for group in quiet).most_common(1)[0][0]
    same = sum(group["rows"][0]["name"] == top for group in busy)
    share = statistics.median(group["typical_delegated_share"] for group in quiet)
    share_error = max(abs(group["typical_delegated_share"] - share) for group in busy)
    sum_error = max(abs(group["typical"] / group["total"]["p50"] - 1) for group in quiet)

    split = sum(group["is_split"] for group in quiet + busy)
    stalled = sum(group["stalled_runs"] for group in busy) / sum(group["runs"] for group in busy)
    print(f"{files[0].name} with --threads {threads}; under load, {stalled:.0%} of the runs stalled")
    print(f"  runs that were all alike were shown as two kinds {split} times (target: never)")
    print(f"  {top} leads {same} of {len(busy)} times (target: all)", end="; ")
    print(f"by means, {sum(top_by_mean(group) == top for group in busy)} times")
    print(
        f"  delegated: {share:.1%} when quiet, and {span(busy, 'typical_delegated_share')} under load",
        end=" ",
    )
    print(f"(target: within {100 * MOST_SHARE_ERROR:.0f} points); by means, {span(busy, 'delegated_share')}")
    print(f"  when quiet, typical times add up to within {sum_error:.1%} of the median run", end=" ")
    print(f"(target: {MOST_SUM_ERROR:.0%})", flush=True)
    return bool(
        not split and same == len(busy) and share_error <= MOST_SHARE_ERROR and sum_error <= MOST_SUM_ERROR
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=DEMO)
    files = parser.parse_args().files
    results = [holds(files, threads) for threads in (1, 2)]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
