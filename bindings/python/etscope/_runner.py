"""Runs programs with `etscope run`, whose child process may crash without taking Python along."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from _etscope_command import COMMAND, with_executorch

from etscope._files import ProgramManager, etrecord_of
from etscope._library import EtscopeError, built_file
from etscope._profile import PathLike

# Exit statuses of the command.
_DONE, _MODEL_FAILED = 0, 1


class ModelFailedError(EtscopeError):
    """ExecuTorch refused the program or its inputs, or the model crashed. The message explains it."""


@dataclass(frozen=True)
class SavedProgram:
    companions: list[Path]
    """The .pte, and its ETRecord if there is one."""
    data: list[Path]
    """Weights that are kept outside the program."""

    @property
    def arguments(self) -> list[object]:
        return [*self.companions, *options(data=self.data)]


def save_program(program: ProgramManager, folder: Path) -> SavedProgram:
    """Files are renamed into place, since a profile or an app may have mapped those that they replace."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        companions = [Path(scratch, "model.pte")]
        with companions[0].open("wb") as file:
            program.write_to_file(file)
        if etrecord := etrecord_of(program):
            companions.append(Path(scratch, "model.etrecord"))
            with companions[1].open("wb") as file:
                etrecord.save(file)
        program.write_tensor_data_to_file(scratch)
        data = sorted(Path(scratch).glob("*.ptd"))
        return SavedProgram(
            *([file.replace(folder / file.name) for file in files] for files in (companions, data))
        )


def as_paths(paths: PathLike | Sequence[PathLike]) -> list[PathLike]:
    """One path stands for a list of it, and not for its letters."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def _as_array(value: Any) -> np.ndarray[Any, Any]:
    if not hasattr(value, "detach"):
        return np.asarray(value)
    import torch

    tensor = value.detach().cpu()
    # NumPy has no bfloat16. Its extension for that type saves it as two opaque bytes.
    is_bfloat16 = tensor.dtype == torch.bfloat16
    return np.asarray(tensor.view(torch.int16).numpy().view("V2") if is_bfloat16 else tensor.numpy())


def save_inputs(inputs: Sequence[Any], folder: Path) -> list[Path]:
    paths = [folder / f"input{index}.npy" for index in range(len(inputs))]
    for index, (path, value) in enumerate(zip(paths, inputs, strict=True)):
        array = _as_array(value)
        if array.dtype.kind in "OSU":
            raise TypeError(f"input {index} is {type(value).__name__}; only tensors and numbers can be given")
        np.save(path, array)
    return paths


def options(**values: Any) -> list[object]:
    """The command's options for these keywords. None is left out, and a list repeats its option."""
    arguments: list[object] = []
    for name, value in values.items():
        for item in value if isinstance(value, list) else [] if value is None else [value]:
            arguments += ["--" + name.replace("_", "-"), item]
    return arguments


def run(*arguments: object) -> str:
    """Gives what `etscope run` printed."""
    done = subprocess.run(
        [built_file(COMMAND), "run", *map(str, arguments)],
        env=with_executorch(os.environ),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",
        check=False,
    )
    if done.returncode == _MODEL_FAILED:
        raise ModelFailedError(done.stdout.strip() or done.stderr.strip())
    if done.returncode != _DONE:
        raise EtscopeError(done.stderr.strip() or f"etscope run ended with status {done.returncode}")
    return done.stdout
