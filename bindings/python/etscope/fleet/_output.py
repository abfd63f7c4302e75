"""Answers as text, JSON and CSV."""

import csv
import json
import sys
from collections.abc import Callable
from typing import Any

from tabulate import tabulate

from etscope._text import for_spreadsheet, for_terminal
from etscope.fleet._engines import Row
from etscope.fleet._reading import Tally
from etscope.fleet._selection import Answer

Column = tuple[str, Callable[[Row], Any], bool]
"""Its title, what it shows of a row, and whether that is a number."""


def _amount(value: float | None, unit: str) -> str | None:
    if value is None:
        return None
    if unit != "ns":
        return f"{value:,.0f} {unit}"
    scales = ((1e9, "s"), (1e6, "ms"), (1e3, "us"))
    scale, name = next((pair for pair in scales if value >= 0.9995 * pair[0]), (1, "ns"))
    return f"{value / scale:.{0 if value >= 99.95 * scale else 1 if value >= 9.995 * scale else 2}f} {name}"


def _text(name: str, title: str | None = None) -> Column:
    return title or name, lambda row: row[name], False


def _count(name: str) -> Column:
    return name, lambda row: f"{row[name]:,}", True


def _time(name: str) -> Column:
    return name, lambda row: _amount(row[name], row["unit"]), True


def _label(key: str) -> Column:
    return key, lambda row: row["labels"][key] or "(none)", False


def _kind(row: Row) -> str:
    threads = row["threads"] and f"{row['threads']} thread{'s' * (row['threads'] > 1)}"
    sizes = row.get("inputs") or (row["size_class"] and f"up to {row['size_class']:,} elements")
    return ", ".join(filter(None, (row["method"] or "execution", row["stage"], threads, sizes)))


def _what_happened(row: Row) -> str:
    what = {"unfinished": "never finished", "nan": "first NaN"}.get(row["status"]) or row["error"] or "error"
    return f"{what} in load" if row["phase"] == "load" else what


_COLUMNS: dict[str, list[Column]] = {
    "latency": [_count("recordings"), _count("runs"), _time("p50"), _time("p90"), _time("p99")],
    "slower": [
        _text("name", "place"),
        _time("old"),
        _time("new"),
        ("change", lambda row: "new" if row["change"] is None else f"{row['change']:+.0%}", True),
        ("of a run", lambda row: f"{row['share']:+.1%}", True),
        _text("line_text", "line"),
    ],
    "failures": [
        _count("recordings"),
        ("share", lambda row: f"{row['share']:.1%}", True),
        ("what", _what_happened, False),
        _text("op"),
        _text("module"),
        _text("source"),
        _text("line_text", "line"),
    ],
}


def _print_table(command: str, rows: list[Row]) -> None:
    """The kind of run is a heading if all the rows share it. A column with nothing in it is left out."""
    columns = [*map(_label, rows[0]["labels"]), *_COLUMNS[command]]
    kind: Callable[[Row], str] = (lambda row: row["method"] or "") if command == "failures" else _kind
    if len(set(map(kind, rows))) > 1:
        columns.insert(0, ("runs of", kind, False))
    elif kind(rows[0]):
        print(for_terminal(kind(rows[0])), end="\n\n")
    columns = [column for column in columns if any(map(column[1], rows))]
    print(
        tabulate(
            [[for_terminal(show(row) or "") for _, show, _ in columns] for row in rows],
            [for_terminal(title) for title, _, _ in columns],
            tablefmt="plain",
            disable_numparse=True,
            colalign=["right" if is_number else "left" for _, _, is_number in columns],
        )
    )


def _print_csv(rows: list[Row]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    for number, row in enumerate(rows):
        cells = [*row["labels"].items(), *(item for item in row.items() if item[0] != "labels")]
        if number == 0:
            writer.writerow(for_spreadsheet(title) for title, _ in cells)
        writer.writerow(for_spreadsheet(cell) if isinstance(cell, str) else cell for _, cell in cells)


def print_answer(command: str, answer: Answer, output_format: str, top: int | None) -> None:
    """Text has 20 rows unless `top` says otherwise, and 0 is all."""
    rows = answer.rows[: (20 if top is None and output_format == "text" else top) or None]
    hidden = len(answer.rows) - len(rows)
    notes = [f"{hidden:,} more rows are left out; --top 0 shows all."] * bool(hidden) + answer.notes
    if output_format == "json":
        print(json.dumps({"rows": rows, "notes": notes}, indent=2))
    elif output_format == "csv":
        _print_csv(rows)
        print(*notes, sep="\n", end="\n" * bool(notes), file=sys.stderr)
    else:
        if rows:
            _print_table(command, rows)
        if command == "failures" and rows:
            notes.append(f"`etscope explain` says more of any one, such as {rows[0]['example']}")
        if notes:
            print("\n" * bool(rows) + for_terminal(" ".join(notes)))


_OUTCOMES = {
    "bad": "Skipped for good, as damaged or not traces",
    "unread": "Left for the next ingest, as they could not be read",
    "waiting": "Left for the next ingest, as --models lacks their program or its ETRecord",
    "warned": "Added with a warning",
}


def print_tally(tally: Tally, output_format: str) -> None:
    counts = tally.counts
    if output_format == "json":
        print(
            json.dumps(
                {outcome: counts[outcome] for outcome in ("added", "known", *_OUTCOMES)}
                | {"examples": tally.messages}
            )
        )
        return
    added = f"{counts['added']:,} trace{'s' * (counts['added'] != 1)}"
    print(f"Added {added}. Passed over {counts['known']:,} that the store has seen.")
    for outcome, messages in ((outcome, tally.messages[outcome]) for outcome in _OUTCOMES if counts[outcome]):
        print(f"{_OUTCOMES[outcome]}: {counts[outcome]:,}")
        for message in [*messages, *["..."] * (counts[outcome] > len(messages))]:
            print(f"  {for_terminal(message)}")
