"""The tracks that a question is about, with the labels that it groups them by."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from etscope._library import EtscopeError
from etscope.fleet._engines import Engine, Row
from etscope.fleet._store import TRACE_TABLES, register_tables

KIND = ("method", "stage", "threads", "size_class", "unit")
"""Runs that differ in any of these are never pooled."""


@dataclass
class Answer:
    rows: list[Row]
    """Each has its group's labels as a dictionary, under `labels`."""
    notes: list[str] = field(default_factory=list)


def in_order(*values: Any) -> tuple[Any, ...]:
    """A key to sort by, which puts None last."""
    return tuple((value is None, value) for value in values)


def _some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + (", ..." if len(names) > 12 else "") or "none"


class Selection:
    def __init__(self, engine: Engine, store: Path, where: Sequence[tuple[str, str]]) -> None:
        if not register_tables(engine, store.resolve(), ("files", *TRACE_TABLES)):
            raise EtscopeError(f"{store}: has no traces in it yet")
        self.engine, self._store, self._where = engine, store, where
        self._known_keys = sorted(row["key"] for row in engine.query("SELECT DISTINCT key FROM labels"))
        self.keys: list[str] = []
        self._version_key: str | None = None
        for key, value in where:
            self.require(key, value)

    def require(self, key: str, *wanted: str) -> None:
        if key not in self._known_keys:
            raise EtscopeError(
                f"{self._store}: no trace has the label {key}; the labels are: {_some_of(self._known_keys)}"
            )
        if not wanted:
            return
        rows = self.engine.query("SELECT DISTINCT value FROM labels WHERE key = $k", {"k": key})
        values = sorted(row["value"] for row in rows)
        for value in wanted:
            if value not in values:
                raise EtscopeError(
                    f"{self._store}: no trace has {key}={value}; its values are: {_some_of(values)}"
                )

    def group_by(self, keys: Sequence[str] | None, usual: Iterable[str], version: str | None = None) -> None:
        """Groups by the labels `keys`, or for None by those of the `usual` ones that the store has.

        The label `version` is not grouped by. It becomes the column `compared_version` of `chosen`.
        """
        for key in keys or ():
            self.require(key)
        chosen = [key for key in usual if key in self._known_keys] if keys is None else keys
        self.keys = [key for key in dict.fromkeys(chosen) if key != version]
        self._version_key = version

    @property
    def labels(self) -> list[str]:
        """The columns of `chosen` that hold the labels to group by."""
        return [f"label{number}" for number in range(len(self.keys))]

    def query(self, sql: str, **values: str) -> list[Row]:
        """`sql` goes on from a WITH clause that defines `chosen`: a row for each track, with its labels.

        A track that has no id, such as an ETDump, is a recording of its own. A save that was made before a
        label was set takes it from a later save.
        """
        keys = dict(zip(self.labels, self.keys, strict=True))
        keys |= {} if self._version_key is None else {"compared_version": self._version_key}
        keys |= {f"filter{number}": key for number, (key, _) in enumerate(self._where)}
        wanted = {f"filter{number}": value for number, (_, value) in enumerate(self._where)}
        columns = "".join(f", max(CASE WHEN key = $key_{name} THEN value END) AS {name}" for name in keys)
        filled = "".join(
            f", coalesce({name}, max({name}) OVER (PARTITION BY recording, program)) AS {name}"
            for name in keys
        )
        chosen = f"""
            WITH saves AS (
                SELECT trace, track, max(etrecord) AS etrecord,
                    coalesce(max(fingerprint), max(program)) AS program,
                    coalesce(max(recording), concat(trace, '-', track)) AS recording {columns}
                FROM tracks LEFT JOIN labels USING (trace, track) GROUP BY trace, track
            ), labelled AS (
                SELECT trace, track, etrecord, program, recording {filled} FROM saves
            ), chosen AS (
                SELECT * FROM labelled WHERE {" AND ".join(f"{name} = ${name}" for name in wanted) or "true"}
            )"""
        values |= wanted | {f"key_{name}": key for name, key in keys.items()}
        return self.engine.query(chosen + sql, values)

    def labels_of(self, row: Row) -> dict[str, str | None]:
        return {key: row[label] for key, label in zip(self.keys, self.labels, strict=True)}


def describe_line(file: str, first: int, last: int) -> str:
    """Lines that have the same text in the same function are one, so there may be two numbers."""
    name = file.replace("\\", "/").rpartition("/")[2]
    return f"{name}:{first}" if first == last else f"{name}:{first},{last}"


def notes_on_programs(rows: Iterable[Row]) -> list[str]:
    """Nothing in a trace says whether two programs are versions of one model, or two models."""
    note = "Some figures pool several programs; if those are different models, give each the label `model`."
    return [note] if any(row["is_mixed"] for row in rows) else []
