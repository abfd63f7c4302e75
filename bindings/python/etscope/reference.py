"""Saves what PyTorch computes for each operator, as a baseline for `etscope tensors --against`.

from etscope.reference import save_reference
save_reference(torch.export.export(model, inputs), inputs, "pytorch.ets")
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from etscope._eager import as_arguments, flatten
from etscope._journal import Journal
from etscope._library import warn
from etscope._recording import record_run

__all__ = ["save_reference"]


def save_reference(
    program: torch.export.ExportedProgram | torch.nn.Module,
    inputs: Sequence[Any],
    path: str | os.PathLike[str],
    *,
    keyword_inputs: Mapping[str, Any] | None = None,
    method: str = "forward",
) -> None:
    """Runs `program` once on `inputs`, and writes each operator's output to the trace `path`.

    The program may be in the ATen or the edge dialect, but not yet lowered to a backend. A module is exported
    first. Neither it nor the inputs are changed. The trace carries the modules and source lines that match it
    with any export of the same model, so it needs no companion. It appears whole or not at all.
    """
    arguments = as_arguments(inputs, keyword_inputs)
    if isinstance(program, torch.nn.Module):
        program = torch.export.export(program, *arguments)
    elif not isinstance(program, torch.export.ExportedProgram):
        raise TypeError(
            f"expected a module or an ExportedProgram, not {type(program).__name__}; "
            "ExecuTorch's program managers give one with .exported_program()"
        )
    given = flatten(program, *arguments)
    with tempfile.TemporaryDirectory(prefix=".etscope-", dir=Path(path).parent) as folder:
        unfinished = Path(folder, "reference.ets")
        with Journal(unfinished, method) as journal, torch.inference_mode(False), torch.no_grad():
            record_run(program, given, journal, method)
        unfinished.replace(path)
    if journal.dropped:
        warn([f"{path}: {journal.dropped} values were too large to keep, or had no room"])
