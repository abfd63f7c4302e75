"""The recorder behind ExecuTorch's EventTracer interface, beside the wheel's ETDumpGen in one process."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = ROOT / "build" / "bench" / "tracer" / "tracer_bench"
MODELS = [ROOT / "tests" / "data" / "runtime" / "transformer.pte", ROOT / "examples" / "demo" / "model.pte"]


def show(title: str, ours: float, upstream: float, unit: str, verdict: str = "") -> None:
    print(f"{title:<46}{ours:>9.1f}{upstream:>11.1f} {unit:<6}{verdict}".rstrip())


def check(title: str, ours: float, upstream: float, unit: str, target: str, met: bool) -> bool:
    show(title, ours, upstream, unit, f"{target}: {'met' if met else 'MISSED'}")
    return met


def main() -> int:
    result = subprocess.run([PROGRAM, *MODELS], capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(result.stderr)
    figures: dict[str, float] = json.loads(result.stdout)

    def pair(name: str, less: float = 0) -> tuple[float, float]:
        return figures[f"{name}_ours"] - less, figures[f"{name}_upstream"] - less

    print(f"{'':<46}{'etscope':>9}{'ETDumpGen':>11}")
    met = []
    for title, name in (
        ("Size of a span, kernels", "kernel_bytes"),
        ("Size of a span, XNNPACK", "xnnpack_bytes"),
    ):
        ours, upstream = pair(name)
        met.append(check(title, ours, upstream, "bytes", "at most 10", ours <= 10))
    for title, name, factor in (("kernel names", "free", 6), ("XNNPACK's names", "xnnpack", 4)):
        ours, upstream = pair(name)
        target = f"{upstream / ours:.1f}x, at least {factor}x"
        met.append(
            check(f"A span on a free clock, {title}", ours, upstream, "ns", target, upstream >= factor * ours)
        )
    clock = figures["real_clock"]
    ours, upstream = pair("real", less=clock)
    met.append(
        check(
            f"A span, over two clock reads of {clock:.1f} ns in all",
            ours,
            upstream,
            "ns",
            "at most 20",
            ours <= 20,
        )
    )

    untraced = figures["run_untraced"]
    ours, upstream = pair("run", less=untraced)
    title = f"Added to {untraced / 1000:.1f} us of {figures['operators']} small operators"
    show(
        title,
        ours / 1000,
        upstream / 1000,
        "us",
        f"+{ours / untraced:.0%} against +{upstream / untraced:.0%}",
    )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
