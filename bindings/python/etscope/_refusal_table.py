"""Shows why the costly operators were not delegated."""

import os
from collections.abc import Sequence
from typing import Any

from etscope._text import for_terminal

_MOST_LINES = 8
_LEAST_SHARE = 0.001


def describe_refusals(rows: Sequence[dict[str, Any]]) -> str:
    """Has one line for an operator, a source line and a reason, however many layers share them."""
    from tabulate import tabulate

    shares: dict[tuple[str, ...], float] = {}
    for row in rows:
        place = next((f"{os.path.basename(at['file'])}:{at['line']}" for at in row["source"]), "")
        key = tuple(map(for_terminal, (row["name"], place, row["reason"] or "It gave no reason.")))
        shares[key] = shares.get(key, 0) + (row["typical_share"] or 0)
    largest = sorted(shares.items(), key=lambda item: -item[1])[:_MOST_LINES]
    lines = [(f"{share:.1%}", *key) for key, share in largest if share >= _LEAST_SHARE]
    headers = ("share", "not delegated", "source", "the partitioner's reason")
    return f"\n{tabulate(lines, headers, tablefmt='plain', colalign=('right',))}\n" if lines else ""
