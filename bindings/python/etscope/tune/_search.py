"""Tries one cure after another, and keeps each that is right and really faster."""

from __future__ import annotations

import dataclasses
import json
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from executorch.exir import ExecutorchProgramManager
from torch.export import ExportedProgram

from etscope import _cures, _runner
from etscope._agreement import results_on_executorch
from etscope._cures.editor import Editor
from etscope._eager import functional
from etscope._export import Partitioners, export, lower
from etscope._profile import PathLike, Profile, Refusals
from etscope._progress import Progress
from etscope.tune._checks import Checks
from etscope.tune._result import Interval, Step, Tuned

# Two programs differ by a percent or so from where their weights fall in memory, however many pairs are run.
_LEAST_SPEEDUP = 1.02
# This is enough to rank the advice. Whether a cure is kept is decided by paired runs.
_PROFILE_RUNS = 5
# A measurement of this length settles most comparisons.
_FIRST_LOOK_SECONDS = 15
# One that it does not settle is measured for longer only if the speedup could be at least this.
_WORTH_A_LONGER_LOOK = 1.05


def tune(
    model: torch.nn.Module | ExportedProgram,
    inputs: Any = None,
    *,
    keyword_inputs: Mapping[str, Any] | None = None,
    dynamic_shapes: Any = None,
    partitioner: Partitioners = None,
    threads: int | None = None,
    cures: Iterable[str] | None = None,
    min_snr: float | None = None,
    time_limit: float = 60,
    libraries: Sequence[PathLike] = (),
    progress: bool = True,
) -> Tuned:
    """Makes a faster program of a model, and proves it. The model is not changed.

    It profiles the model and tries the cure for each piece of advice, and then any other cure that fits the
    graph. A step is kept only if its outputs are PyTorch's and it is faster, in paired runs on this machine
    with `threads` threads. A gain that is hard to tell from noise is measured for `time_limit` seconds.

    `cures` names the only ones to try. Those that change results are tried only with `min_snr`: the lowest
    signal-to-noise ratio, in dB, that you accept in any output. The other keywords are as for `profile`.
    """
    allowed = [cures] if isinstance(cures, str) else list(_cures.CURES if cures is None else cures)
    _cures.require_known(allowed)
    say = Progress(progress)
    say("Exporting, lowering and profiling the model as it is")
    exported, given = export(model, inputs, keyword_inputs, dynamic_shapes)
    with tempfile.TemporaryDirectory() as folder:
        inputs_saved = _runner.save_inputs(given, Path(folder))
        arguments = _runner.options(input=inputs_saved, threads=threads, library=_runner.as_paths(libraries))
        bench = _Bench(Path(folder), partitioner, arguments, time_limit)
        return _Search(exported, given, bench, min_snr, say).run(allowed)


@dataclass(frozen=True)
class _Version:
    exported: ExportedProgram
    program: ExecutorchProgramManager
    refusals: Refusals
    saved: _runner.SavedProgram


@dataclass(frozen=True)
class _Bench:
    """Lowers and runs each version of the model in the same way."""

    folder: Path
    partitioner: Partitioners
    arguments: list[object]
    time_limit: float

    def build(self, exported: ExportedProgram, name: str) -> _Version:
        program, refusals = lower(exported, self.partitioner)
        return _Version(exported, program, refusals, _runner.save_program(program, self.folder / name))

    def results(self, version: _Version) -> list[Any]:
        return results_on_executorch(version.saved, self.arguments)

    def profile(self, version: _Version) -> Profile:
        trace = version.saved.companions[0].with_name("trace.ets")
        _runner.run(
            *version.saved.arguments,
            *self.arguments,
            *_runner.options(runs=_PROFILE_RUNS, warmup=1, output=trace),
        )
        profile = Profile(trace, *version.saved.companions)
        profile.program, profile._refusals = version.program, version.refusals
        return profile

    def compare(self, new: _Version, old: _Version) -> tuple[float, Interval | None]:
        """Gives the speedup and its interval. If noise could be hiding a gain, it takes a longer look."""
        speedup, interval = self._run_pairs(new, old, min(self.time_limit, _FIRST_LOOK_SECONDS))
        is_unsettled = interval is None or (interval[0] <= 1 and interval[1] >= _WORTH_A_LONGER_LOOK)
        if is_unsettled and self.time_limit > _FIRST_LOOK_SECONDS:
            return self._run_pairs(new, old, self.time_limit)
        return speedup, interval

    def _run_pairs(self, new: _Version, old: _Version, seconds: float) -> tuple[float, Interval | None]:
        settings = _runner.options(warmup=1, time_limit=seconds, format="json")
        printed = _runner.run(
            new.saved.companions[0], *self.arguments, *settings, "--against", old.saved.companions[0]
        )
        (total,) = (group["total"] for group in json.loads(printed)["groups"] if group["phase"] == "execute")
        speedup, bounds = 1 / (1 + total["relative"]), total["relative_interval"]
        if not bounds or None in bounds or bounds[0] <= -1:
            return speedup, None
        return speedup, (1 / (1 + bounds[1]), 1 / (1 + bounds[0]))


class _Search:
    def __init__(
        self,
        exported: ExportedProgram,
        given: Sequence[Any],
        bench: _Bench,
        min_snr: float | None,
        say: Progress,
    ) -> None:
        self._bench, self._min_snr, self._say = bench, min_snr, say
        self._baseline = self._best = bench.build(exported, "baseline")
        self._functional = functional(exported)
        self._checks = Checks(self._functional, given, bench.results(self._baseline))
        self._profile = bench.profile(self._baseline)
        self._kept: list[Step] = []
        self._rejected: list[Step] = []

    def run(self, allowed: Sequence[str]) -> Tuned:
        untried = [rule for rule in _cures.CURES if rule in allowed]
        while (found := self._next_cure(untried)) is not None:
            step = self._attempt(*found)
            (self._rejected if step.reason else self._kept).append(step)
            self._say(str(step))

        speedup, interval = 1.0, None
        if len(self._kept) == 1:
            speedup, interval = self._kept[0].speedup or 1.0, self._kept[0].interval
        elif self._kept:
            self._say("Measuring all the steps together against the model as it was")
            speedup, interval = self._bench.compare(self._best, self._baseline)
        best, steps = self._best, (self._kept, self._rejected)
        return Tuned(
            self._baseline.program, best.program, best.exported, speedup, interval, *steps, self._profile
        )

    def _next_cure(self, untried: list[str]) -> tuple[str, Editor] | None:
        """Takes from `untried` the most promising cure that finds something to rewrite.

        Advice comes first, by its gain. Cures that change results come last, so that the others are held to
        the exact values. A cure that finds nothing stays, since a later step may make its pattern.
        """
        advised = [piece["rule"] for piece in self._profile.advice()]

        def priority(rule: str) -> tuple[bool, int]:
            rank = advised.index(rule) if rule in advised else len(advised)
            return _cures.CURES[rule].changes_results, rank

        kept = [step.rule for step in self._kept]
        for rule in sorted(untried, key=priority):
            if not _cures.CURES[rule].changes_results or self._min_snr is not None:
                if (editor := _cures.apply(self._functional, [*kept, rule])).edits[rule]:
                    untried.remove(rule)
                    return rule, editor
            elif rule in advised:
                untried.remove(rule)
                self._rejected.append(
                    Step(rule, 0, reason="it changes results, so it is tried only with min_snr")
                )
        return None

    def _attempt(self, rule: str, editor: Editor) -> Step:
        self._say(f"Trying {rule}")
        step = Step(rule, editor.edits[rule])
        is_exact = not any(_cures.CURES[name].changes_results for name in editor.edits)
        try:
            if is_exact and (fault := self._checks.judge_rewrites(editor)):
                return dataclasses.replace(step, reason=fault)
            version = self._bench.build(editor.program, rule)
            snr, fault = self._checks.judge_results(
                self._bench.results(version), None if is_exact else self._min_snr
            )
            if fault:
                return dataclasses.replace(step, snr=snr, reason=fault)
            speedup, interval = self._bench.compare(version, self._best)
        except Exception as error:  # An exporter or a backend may refuse a graph with any kind of exception.
            first_line = str(error).strip().partition("\n")[0]
            return dataclasses.replace(step, reason=f"it failed with {type(error).__name__}: {first_line}")
        step = dataclasses.replace(
            step, speedup=speedup, interval=interval, snr=snr, reason=_reason_to_reject(speedup, interval)
        )
        if not step.reason:
            self._best, self._profile = version, self._bench.profile(version)
        return step


def _reason_to_reject(speedup: float, interval: Interval | None) -> str | None:
    if interval is None:
        return "too few pairs ran within time_limit to tell"
    if interval[1] < 1:
        return "it is slower"
    if interval[0] <= 1:
        return "the change is within the noise"
    return f"it gains less than {_LEAST_SPEEDUP - 1:.0%}" if speedup < _LEAST_SPEEDUP else None
