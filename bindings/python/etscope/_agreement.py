"""Compares tensors with PyTorch's. Both sides are written as journals, and `etscope tensors` judges them."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.export import ExportedProgram

from etscope import _runner
from etscope._answer import Answer
from etscope._inspector import Inspector
from etscope._journal import Journal
from etscope._profile import Profile
from etscope._recording import record_run


def _profile_of(record: Callable[[Journal], None]) -> Profile:
    with tempfile.TemporaryDirectory() as folder:
        with Journal(path := Path(folder, "values.ets"), "forward") as journal, torch.no_grad():
            record(journal)
        return Profile(path)


def compare_with_pytorch(
    program: ExportedProgram,
    given: Sequence[Any],
    values: Mapping[str, torch.Tensor],
    results: Sequence[Any],
    *,
    min_snr: float | None = None,
    atol: float | None = None,
) -> Answer:
    """Judges what was computed elsewhere: `values` for the nodes of those names, and the `results`."""

    def ours(node: torch.fx.Node, _: list[torch.Tensor]) -> list[torch.Tensor]:
        return [values[name] for name in _names_of_results(node) if name in values]

    def pytorchs(node: torch.fx.Node, tensors: list[torch.Tensor]) -> list[torch.Tensor]:
        return [
            tensor for name, tensor in zip(_names_of_results(node), tensors, strict=False) if name in values
        ]

    actual = _profile_of(lambda journal: record_run(program, given, journal, choose=ours, results=results))
    expected = _profile_of(lambda journal: record_run(program, given, journal, choose=pytorchs))
    return actual.tensors(expected, min_snr=min_snr, atol=atol)


def _names_of_results(node: torch.fx.Node) -> list[str]:
    """Each result of an operator that has several goes by the name of the `getitem` that reads it."""
    declared = node.meta.get("val")
    if not isinstance(declared, tuple | list):
        return [node.name]
    readers = {user.args[1]: user.name for user in node.users if len(user.args) == 2}
    return [readers.get(index, "") for index in range(len(declared))]


def profile_of_results(results: Sequence[Any]) -> Profile:
    def record(journal: Journal) -> None:
        with journal.span("Method::execute"):
            for result in results:
                journal.log_output(result)

    return _profile_of(record)


def lowest_snr(comparison: Answer) -> float:
    """Of the outputs, in dB. Equal values give infinity, and ones that cannot be compared its negative."""

    def snr(row: dict[str, Any]) -> float:
        if row["snr"] is not None:
            return float(row["snr"])
        return math.inf if row["verdict"] == "agrees" else -math.inf

    return min((snr(row) for row in comparison["values"] if row["role"] == "result"), default=math.inf)


def results_on_executorch(program: _runner.SavedProgram, arguments: Sequence[object]) -> list[Any]:
    """Runs the program with these arguments for `etscope run`, and gives its outputs."""
    trace = program.companions[0].with_name("results.ets")
    _runner.run(*program.arguments, *arguments, "--tensors", "outputs", "--output", trace)
    return Inspector(trace).event_blocks[-1].run_output or []
