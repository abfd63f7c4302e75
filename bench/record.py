"""`etscope record` on TextLLMRunner, beside that runner's own figures, and what attributes cost."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from record_parts import smollm2

ROOT = Path(__file__).resolve().parents[1]
ETSCOPE = ROOT / "build" / "etscope"
ATTRIBUTES = ROOT / "build" / "bench" / "record" / "bench_attributes"
GENERATE = Path(__file__).with_name("record_parts") / "generate.py"

NEW_TOKENS = 129  # The prefill gives the first.
MOST_DISAGREEMENT = 0.05
MOST_FOR_ATTRIBUTES = 0.01
INPUTS_RECORD_SIZE = 16  # At most: early positions take 8.


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def runners_figures(printed: str) -> Any:
    return json.loads(printed.split("PyTorchObserver ")[-1].splitlines()[0])


def show(label: str, figures: str, share: float, most: float) -> bool:
    met = abs(share) <= most
    print(f"  {label:<22}{figures:<52}{share:+8.2%}, target {most:.0%}  {'ok' if met else 'MISSED'}")
    return met


def compare_rate(stage: str, group: Any, own: Any) -> bool:
    ours, theirs = group["mean_tokens_per_second"], own[f"{stage}_token_per_sec"]
    figures = f"{ours:.1f} tokens a second; the runner says {theirs:.1f}"
    return show(stage, figures, ours / theirs - 1, MOST_DISAGREEMENT)


def compare_attributes(trace: Path, own: Any) -> list[bool]:
    """All that they cost in one generation, in the load and the prefill too, against its decoding alone."""
    steps, data = own["generated_tokens"], trace.read_bytes()
    calls = output_of(ETSCOPE, "events", trace, "--run", 3, "--format", "json").count('"DELEGATE_CALL"')
    assert calls > 0
    spent_ms = min(int(output_of(ATTRIBUTES, calls, steps)) for _ in range(5)) / 1e6
    decode_ms = own["inference_end_ms"] - own["prompt_eval_end_ms"]
    # An attribute's entry, live or vacant, is its length, a mark, and that much text with a NUL.
    entries = re.findall(rb"(.{2}\0\0)\0[AV]\0\0", data[: data.index(b"\x89ETC")], re.DOTALL)
    size = sum(int.from_bytes(length, "little") + 5 for length in entries) + INPUTS_RECORD_SIZE * (steps + 1)
    return [
        show(
            "attributes, time",
            f"{spent_ms:.2f} ms of {decode_ms} ms",
            spent_ms / decode_ms,
            MOST_FOR_ATTRIBUTES,
        ),
        show(
            "attributes, bytes", f"{size:,} of {len(data):,}", size / (len(data) - size), MOST_FOR_ATTRIBUTES
        ),
    ]


def main() -> int:
    folder = smollm2.find_or_make(ROOT)
    with tempfile.TemporaryDirectory() as scratch:
        trace = Path(scratch, "trace.ets")
        command = [sys.executable, GENERATE, folder, NEW_TOKENS]
        own = runners_figures(output_of(ETSCOPE, "record", "-o", trace, "--", *command))
        report = json.loads(output_of(ETSCOPE, "report", trace, folder / "model.pte", "--format", "json"))
        print(f"SmolLM2 on TextLLMRunner: {own['prompt_tokens']} tokens, {own['generated_tokens']} steps")
        stages = {group["stage"]: group for group in report["groups"]}
        met = [compare_rate(stage, stages[stage], own) for stage in ("prefill", "decode")]
        met += compare_attributes(trace, own)
    untraced = runners_figures(output_of(*command))["decode_token_per_sec"]
    print(f"  Without etscope, the runner decodes {untraced:.1f} tokens a second.")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
