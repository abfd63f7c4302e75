"""From a model to its profile: exports what needs it, runs it, and opens the trace."""

from __future__ import annotations

import copy
import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Literal

from etscope import _runner
from etscope._files import ProgramManager
from etscope._library import warn
from etscope._profile import PathLike, Profile, Refusals


def profile(
    model: Any,
    inputs: Any = None,
    *,
    keyword_inputs: Mapping[str, Any] | None = None,
    dynamic_shapes: Any = None,
    partitioner: Any = None,
    etrecord: PathLike | None = None,
    method: str | None = None,
    runs: int | None = None,
    warmup: int | None = None,
    threads: int | None = None,
    tensors: Literal["outputs", "all"] | None = None,
    data: Sequence[PathLike] = (),
    libraries: Sequence[PathLike] = (),
    folder: PathLike | None = None,
) -> Profile:
    """Runs a model on ExecuTorch, on this machine, and gives its profile.

    `model` is a module, an ExportedProgram, one of ExecuTorch's program managers, or the path of a .pte, with
    its `etrecord`. The first two are lowered for XNNPACK, or by `partitioner`. `inputs` is a tuple of example
    arguments; without it, an ExportedProgram's own are used, and a lowered program's are made up. `folder`
    keeps the program, its ETRecord, the inputs and the trace. The rest are options of `etscope run`.

    If the model fails, there is a warning, and the profile's `explain` says why.
    """
    data = _runner.as_paths(data)
    is_path = isinstance(model, str | os.PathLike)
    if etrecord is not None and not is_path:
        raise ValueError("`etrecord` goes with the path of a .pte")
    if is_path or isinstance(model, ProgramManager) or hasattr(model, "to_executorch"):
        if partitioner is not None or dynamic_shapes is not None:
            raise ValueError("the model is lowered already, so leave out `partitioner` and `dynamic_shapes`")
        # Making a program from an EdgeProgramManager changes the manager's graphs.
        program = copy.deepcopy(model).to_executorch() if hasattr(model, "to_executorch") else model
        given, refusals = _leaves((inputs, keyword_inputs)), None
    else:
        program, given, refusals = _export_and_lower(
            model, inputs, keyword_inputs, dynamic_shapes, partitioner
        )

    with tempfile.TemporaryDirectory() if folder is None else nullcontext(folder) as name:
        place = Path(name).absolute()
        place.mkdir(parents=True, exist_ok=True)
        if is_path:
            companions = [Path(path).resolve(strict=True) for path in (model, etrecord) if path is not None]
            saved = _runner.SavedProgram(companions, [])
        else:
            saved = _runner.save_program(program, place)
        settings = _runner.options(method=method, runs=runs, warmup=warmup, threads=threads, tensors=tensors)
        files = _runner.options(
            input=_runner.save_inputs(given, place), data=data, library=_runner.as_paths(libraries)
        )
        trace = place / "trace.ets"
        trace.unlink(missing_ok=True)  # If this run leaves none, an earlier one's must not pass for it.
        try:
            _runner.run(*saved.arguments, *settings, *files, "--output", trace)
        except _runner.ModelFailedError:
            if not trace.exists():
                raise
            warn(["the model failed; print the profile's explain() to see why"])
        result = Profile(trace, *saved.companions, *saved.data, *data)
    result.program, result._refusals = None if is_path else program, refusals
    return result


def _leaves(inputs: Any) -> list[Any]:
    """Tensors, arrays and numbers in order, with no need for torch."""
    if isinstance(inputs, Mapping):
        inputs = list(inputs.values())
    if isinstance(inputs, tuple | list):
        return [leaf for item in inputs for leaf in _leaves(item)]
    return [] if inputs is None else [inputs]


def _export_and_lower(
    model: Any, inputs: Any, keyword_inputs: Mapping[str, Any] | None, dynamic_shapes: Any, partitioner: Any
) -> tuple[Any, list[Any], Refusals]:
    from etscope._export import export, lower

    exported, given = export(model, inputs, keyword_inputs, dynamic_shapes)
    program, refusals = lower(exported, partitioner)
    return program, list(given), refusals
