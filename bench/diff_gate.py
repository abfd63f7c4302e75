"""The regression gate on real runs: a model against itself, and against a copy with one slower layer.

Give it a folder to keep the exported models in.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

COMMAND = Path(__file__).resolve().parents[1] / "build" / "etscope"
LAYERS, SLOW_LAYER = 10, 6
RUNS = 30
SELF_COMPARISONS, MOST_FALSE_ALARMS = 40, 2
SLOW_COMPARISONS, MOST_MISSES = 10, 1
REPEATS = 5


def export(stem: Path, slow: bool) -> None:
    """Ten equal layers on XNNPACK. The slow one does its work three times: a fifth more in all."""
    import torch
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.exir import to_edge_transform_and_lower

    class Layer(torch.nn.Module):  # type: ignore[misc]
        def __init__(self, passes: int) -> None:
            super().__init__()
            self.weights = torch.nn.ParameterList(torch.randn(128, 128) / 8 for _ in range(passes))

        def forward(self, x: torch.Tensor) -> torch.Tensor:
            for weight in self.weights:
                x = torch.relu(torch.nn.functional.linear(x, weight))
            return x

    torch.manual_seed(0)
    model = torch.nn.Sequential()
    for index in range(LAYERS):
        model.add_module(f"layer{index}", Layer(3 if slow and index == SLOW_LAYER else 1))
    program = to_edge_transform_and_lower(
        torch.export.export(model.eval(), (torch.randn(256, 128),)),
        partitioner=[XnnpackPartitioner()],
        generate_etrecord=True,
    ).to_executorch()
    program.get_etrecord().save(f"{stem}.etrecord")
    stem.with_suffix(".pte").write_bytes(program.buffer)


def record(model: Path, name: str) -> Path:
    trace = model.with_name(f"{name}.ets")
    command = [COMMAND, "run", f"{model}.pte", "--runs", str(RUNS), "--threads", "1", "-o", trace]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return trace


def compare(base: list[Path], new: list[Path], base_model: Path, new_model: Path) -> dict[str, Any]:
    sides = [*new, f"{new_model}.pte", f"{new_model}.etrecord", "--against"]
    sides += [*base, f"{base_model}.pte", f"{base_model}.etrecord"]
    command = [COMMAND, "diff", *sides, "--by", "module", "--fail-over", "5", "--format", "json"]
    result = subprocess.run(list(map(str, command)), capture_output=True, check=False)
    group: dict[str, Any] = json.loads(result.stdout)["groups"][0]
    assert result.returncode == group["regressed"] and group["total"]["interval"], result.stderr
    return group


def compare_all(pairs: list[tuple[Path, Path]], size: int, *models: Path) -> list[dict[str, Any]]:
    """Uses each pair of traces once, `size` pairs at a time."""
    chunks = (pairs[start : start + size] for start in range(0, len(pairs), size))
    return [compare([base for base, _ in chunk], [new for _, new in chunk], *models) for chunk in chunks]


def main(folder: Path) -> int:
    plain, slow = folder / "plain", folder / "slow"
    for model in (plain, slow):
        if not model.with_suffix(".pte").exists():
            export(model, model == slow)
    same = [(record(plain, f"a{i}"), record(plain, f"b{i}")) for i in range(SELF_COMPARISONS)]
    slower = [(record(plain, f"c{i}"), record(slow, f"d{i}")) for i in range(SLOW_COMPARISONS)]

    passed = True
    for size, most_alarms, most_misses in ((1, MOST_FALSE_ALARMS, MOST_MISSES), (REPEATS, 0, 0)):
        selves, changes = compare_all(same, size, plain, plain), compare_all(slower, size, plain, slow)
        alarms = sum(group["regressed"] for group in selves)
        naive = sum(group["new"]["mean"] > 1.05 * group["base"]["mean"] for group in selves)
        caught = sum(g["regressed"] and g["rows"][0]["name"] == f"layer{SLOW_LAYER}" for g in changes)
        slowdown = statistics.median(group["total"]["relative"] for group in changes)
        print(f"{size} x {RUNS} runs on each side, --fail-over 5")
        print(f"  false alarms: {alarms} of {len(selves)} (target: at most {most_alarms})", end="; ")
        print(f"comparing means alone: {naive}")
        print(
            f"  a slowdown of {slowdown:.0%} caught, with its layer on top: {caught} of {len(changes)}",
            end=" ",
        )
        print(f"(target: at least {len(changes) - most_misses})")
        passed = passed and alarms <= most_alarms and caught >= len(changes) - most_misses
    return int(not passed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch)))
