"""Rewrites of an exported graph that make it faster on XNNPACK. Each is named for the advice that it cures.

To add one, write a file with `rewrite(editor)`, and give it a line in `CURES`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from torch.export import ExportedProgram

from etscope._cures import (
    dtype_not_delegated,
    float_weights,
    indirect_convolution,
    large_attention,
    large_depthwise,
    mean_of_rank_3,
    nearest_upsampling,
    needless_copy,
    patch_convolution,
    reflect_padding,
    repeated_kv,
    safe_softmax,
    view_not_delegated,
)
from etscope._cures.editor import Editor
from etscope._eager import functional


@dataclass(frozen=True)
class Cure:
    rewrite: Callable[[Editor], None]
    changes_results: bool = False
    """Whether values change by more than the rounding that comes of adding in another order."""


# They are applied in this order, whatever order they are asked for in, because an earlier one may make the
# pattern that a later one looks for, and a later one may hide an earlier one's.
CURES = {
    "dtype_not_delegated": Cure(dtype_not_delegated.rewrite, changes_results=True),
    "repeated_kv": Cure(repeated_kv.rewrite),
    "safe_softmax": Cure(safe_softmax.rewrite),
    "needless_copy": Cure(needless_copy.rewrite),
    "large_attention": Cure(large_attention.rewrite),
    "large_depthwise": Cure(large_depthwise.rewrite),
    "patch_convolution": Cure(patch_convolution.rewrite),
    "indirect_convolution": Cure(indirect_convolution.rewrite),
    "reflect_padding": Cure(reflect_padding.rewrite),
    "nearest_upsampling": Cure(nearest_upsampling.rewrite),
    "view_not_delegated": Cure(view_not_delegated.rewrite),
    "float_weights": Cure(float_weights.rewrite, changes_results=True),
    "mean_of_rank_3": Cure(mean_of_rank_3.rewrite),
}


def cure(program: ExportedProgram, *rules: str) -> ExportedProgram:
    """Gives a copy of `program` with the cures for these rules of advice applied, ready to be lowered.

    The copy shares its weights with `program`, which is not changed. It keeps dynamic shapes, modules and
    source lines. Nothing is measured or checked here: `etscope.tune` does that.
    """
    if not isinstance(program, ExportedProgram):
        raise TypeError(f"expected what torch.export.export gives, not {type(program).__name__}")
    require_known(rules)
    return apply(functional(program), rules).program


def require_known(rules: Iterable[str]) -> None:
    if unknown := [rule for rule in rules if rule not in CURES]:
        raise ValueError(f"there is no cure for {unknown[0]!r}; there is one for {', '.join(sorted(CURES))}")


def apply(program: ExportedProgram, rules: Iterable[str]) -> Editor:
    """Cures a copy of a functional program."""
    editor = Editor(program)
    for rule in sorted(set(rules), key=list(CURES).index):
        editor.apply(rule, CURES[rule].rewrite)
    return editor
