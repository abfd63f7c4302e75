"""The regression gate on a busy machine: a model against itself, and against copies that are slower.

A load generator keeps every core busy throughout. Give a folder to keep the exported models in.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from busy_parts.load import busy_machine

COMMAND = Path(__file__).resolve().parents[1] / "build" / "etscope"
LAYERS, PASSES, SLOW_LAYER = 10, 10, 6

Group = dict[str, Any]


@dataclass
class Target:
    slowdown: int  # In percent, which is also the number of passes that are added to the hundred.
    comparisons: int
    outcome: str
    happened: Callable[[Group], bool]
    least: int
    most: int


TARGETS = [
    Target(10, 50, "failed the gate", lambda group: group["regressed"], least=49, most=50),
    Target(0, 100, "failed the gate", lambda group: group["regressed"], least=0, most=1),
    Target(3, 50, "called slower", lambda group: group["total"]["verdict"] == "slower", least=45, most=50),
]


def export(stem: Path, slowdown: int) -> None:
    """A hundred equal matrix products on XNNPACK, in ten layers. One layer does `slowdown` more of them."""
    import torch
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.exir import to_edge_transform_and_lower

    class Layer(torch.nn.Module):  # type: ignore[misc]
        def __init__(self, passes: int) -> None:
            super().__init__()
            # Rotations keep the values' size, so that none becomes a denormal, which is slower.
            self.weights = torch.nn.ParameterList(
                torch.nn.init.orthogonal_(torch.empty(64, 64)) for _ in range(passes)
            )

        def forward(self, x: torch.Tensor) -> torch.Tensor:
            for weight in self.weights:
                x = torch.nn.functional.linear(x, weight)
            return x

    torch.manual_seed(0)
    model = torch.nn.Sequential()
    for index in range(LAYERS):
        model.add_module(f"layer{index}", Layer(PASSES + slowdown * (index == SLOW_LAYER)))
    program = to_edge_transform_and_lower(
        torch.export.export(model.eval(), (torch.randn(256, 64),)),
        partitioner=[XnnpackPartitioner()],
        generate_etrecord=True,
    ).to_executorch()
    program.get_etrecord().save(f"{stem}.etrecord")
    stem.with_suffix(".pte").write_bytes(program.buffer)


def compare(new: Path, old: Path, threads: int) -> Group:
    sides = [f"{new}.pte", f"{new}.etrecord", "--against", f"{old}.pte", f"{old}.etrecord"]
    options = ["--fail-over", "5", "--threads", str(threads), "--by", "module", "--format", "json"]
    start = time.monotonic()
    result = subprocess.run([str(COMMAND), "run", *sides, *options], capture_output=True, check=False)
    group: Group = json.loads(result.stdout)["groups"][0]
    assert result.returncode == group["regressed"] and group["total"]["interval"], result.stderr
    return group | {"seconds": time.monotonic() - start}


def meets(target: Target, folder: Path, threads: int) -> bool:
    new, old = folder / f"slower{target.slowdown}", folder / "slower0"
    groups = [compare(new, old, threads) for _ in range(target.comparisons)]
    count = sum(map(target.happened, groups))
    wanted = f"at least {target.least}" if target.least else f"at most {target.most}"
    print(f"{target.slowdown}% more work: {target.outcome} {count} times in {len(groups)} (target: {wanted})")
    changes = sorted(group["total"]["relative"] for group in groups)
    print(
        f"  measured {statistics.median(changes):+.1%} ({changes[0]:+.1%} to {changes[-1]:+.1%}),",
        f"in a median of {statistics.median(group['new']['runs'] for group in groups):.0f} pairs",
        f"and {statistics.median(group['seconds'] for group in groups):.1f} s",
    )
    if target.slowdown:
        on_top = sum(group["rows"][0]["name"] == f"layer{SLOW_LAYER}" for group in groups)
        print(f"  the slow layer came first {on_top} times", flush=True)
    else:
        print(
            f"  called slower or faster {sum(g['total']['verdict'] != 'noise' for g in groups)} times",
            flush=True,
        )
    return target.least <= count <= target.most


def main(scratch: Path) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=scratch)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    for target in TARGETS:
        stem = arguments.folder / f"slower{target.slowdown}"
        if not stem.with_suffix(".pte").exists():
            export(stem, target.slowdown)
    print(f"etscope run NEW --against OLD --fail-over 5 --threads {arguments.threads}, with every core busy")
    with busy_machine():
        results = [meets(target, arguments.folder, arguments.threads) for target in TARGETS]
    return int(not all(results))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
