"""Whether a cured program is still right.

The outputs alone can hide a wrong rewrite. A new ConvNeXt multiplies each block by 1e-6, so its outputs are
the same whatever the blocks compute, until it is trained. So each rewrite is also checked by itself.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import torch
from torch.export import ExportedProgram

from etscope import _eager
from etscope._agreement import compare_with_pytorch, lowest_snr, profile_of_results
from etscope._cures.editor import Editor
from etscope._library import EtscopeError

# Outputs of the plain program that are further from PyTorch's than this cannot show that a cure is right.
_LEAST_USEFUL_SNR = 10.0
# A quantised model rounds some values differently after any change, by about as much as it did before.
_ROUNDING_MARGIN = 3.0


class Checks:
    """Knows what PyTorch computes for the model as it was given."""

    def __init__(
        self, functional: ExportedProgram, given: Sequence[Any], plain_results: Sequence[Any]
    ) -> None:
        self._reference, self._given = functional, given
        self._expected = profile_of_results(_eager.results(self._reference, given))
        plain = profile_of_results(plain_results).tensors(self._expected, atol=0)
        if plain["first_nan"]:
            raise EtscopeError("the model's outputs hold NaN for these inputs, so no cure could be checked")
        self._min_snr = None
        if plain["first_divergence"]:
            if lowest_snr(plain) < _LEAST_USEFUL_SNR:
                raise EtscopeError(
                    "before any cure, the program's outputs are not PyTorch's, so no cure could be checked; "
                    "etscope.first_wrong_operator finds where they part"
                )
            self._min_snr = min(row["snr"] for row in plain["values"] if row["verdict"] == "diverges")
            self._min_snr -= _ROUNDING_MARGIN

    def judge_results(self, results: Sequence[Any], min_snr: float | None) -> tuple[float, str | None]:
        """Gives the worst output's SNR, and what is wrong, if anything is."""
        with profile_of_results(results) as actual:
            comparison = actual.tensors(
                self._expected, min_snr=self._min_snr if min_snr is None else min_snr, atol=0
            )
        wrong = comparison["first_divergence"]
        return lowest_snr(comparison), wrong and f"output {wrong['position']} {_describe(wrong)}"

    def judge_rewrites(self, editor: Editor) -> str | None:
        """Runs both graphs in PyTorch. Each rewrite gets the original's inputs, so its error is its own."""
        originals: dict[str, torch.Tensor] = {}
        rewritten: dict[str, torch.Tensor] = {}
        names = {new: name for name, new in editor.replaced.items()}

        def keep_original(node: torch.fx.Node, value: Any) -> Any:
            return originals.setdefault(node.name, value) if node.name in editor.replaced else value

        def swap(node: torch.fx.Node, value: Any) -> Any:
            if node not in names:
                return value
            rewritten[names[node]] = value
            return originals[names[node]]

        _eager.run(self._reference, self._given, keep_original)
        _eager.run(editor.program, self._given, swap)
        wrong = compare_with_pytorch(self._reference, self._given, rewritten, [], atol=0)["first_divergence"]
        if not wrong:
            return None
        places = [
            *wrong["modules"][:1],
            *(f"{os.path.basename(s['file'])}:{s['line']}" for s in wrong["source"][:1]),
        ]
        return f"the rewritten {wrong['name']} at {', '.join(filter(None, places))} {_describe(wrong)}"


def _describe(value: dict[str, Any]) -> str:
    if value["snr"] is None or value["min_snr"] is None:
        return "is not PyTorch's"
    return f"is {value['snr']:.1f} dB from PyTorch's, and {value['min_snr']:.1f} are needed"
