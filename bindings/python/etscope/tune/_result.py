"""What `etscope.tune` gives, and how it is printed."""

from __future__ import annotations

import math
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from executorch.exir import ExecutorchProgramManager
from torch.export import ExportedProgram

from etscope._profile import PathLike, Profile
from etscope._runner import save_program
from etscope._text import for_terminal

Interval = tuple[float, float]


@dataclass(frozen=True)
class Step:
    """One cure that was tried, on top of those kept before it."""

    rule: str
    places: int
    """How many operators it rewrote."""
    speedup: float | None = None
    """The time before this step over the time after it, or None if it was not measured."""
    interval: Interval | None = None
    """The 95 % confidence interval of `speedup`."""
    snr: float | None = None
    """Of the worst output against PyTorch's, in dB."""
    reason: str | None = None
    """Why it was rejected, or None if it was kept."""

    def __str__(self) -> str:
        facts = [f"{self.places} {'place' if self.places == 1 else 'places'}"] if self.places else []
        if self.speedup is not None:
            facts.append(describe_speedup(self.speedup, self.interval))
        if self.snr is not None:
            facts.append("outputs equal" if self.snr == math.inf else f"outputs at {self.snr:.0f} dB")
        verdict = f"Rejected {self.rule}: {self.reason}." if self.reason else f"Kept {self.rule}."
        return for_terminal(f"{verdict} ({'; '.join(facts)})" if facts else verdict)


def describe_speedup(speedup: float, interval: Interval | None) -> str:
    return f"{speedup:.2f}x" + (
        f", with a 95% interval of {interval[0]:.2f} to {interval[1]:.2f}" if interval else ""
    )


@dataclass(frozen=True)
class Tuned:
    baseline: ExecutorchProgramManager
    """The model as it was given, lowered."""
    program: ExecutorchProgramManager
    """The faster program, with its ETRecord. It is `baseline` itself if no step was kept."""
    exported: ExportedProgram
    """What `program` was lowered from."""
    speedup: float
    """The time of `baseline` over that of `program`, measured in pairs."""
    interval: Interval | None
    steps: list[Step]
    """Those that were kept, in the order that they were tried."""
    rejected: list[Step]
    profile: Profile
    """Of `program`. Its advice is what is left to do by hand."""

    @property
    def code(self) -> str:
        """Applies the same steps in an export script, between `torch.export.export` and the lowering."""
        rules = "".join(f', "{step.rule}"' for step in self.steps)
        return f"exported = etscope.cure(exported{rules})" if rules else ""

    def save(self, folder: PathLike) -> list[Path]:
        """Writes model.pte and model.etrecord into `folder`, and gives their paths."""
        return save_program(self.program, Path(folder)).companions

    def __str__(self) -> str:
        if self.steps:
            heading = f"Faster by {describe_speedup(self.speedup, self.interval)}, on this machine."
        else:
            heading = "No cure made it faster, so the program is unchanged."
        parts = [heading, "\n".join(f"- {step}" for step in (*self.steps, *self.rejected))]
        if self.steps:
            parts.append(f"To do the same in your export script:\n{textwrap.indent(self.code, '    ')}")
        return "\n\n".join(filter(None, parts))

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))
