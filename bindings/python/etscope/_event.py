"""The Inspector's blocks and events, as plain Python objects, and their table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas

ModuleStack = dict[str, tuple[str, str]]
"""From each module's key to its path and class, outermost first."""

MetadataParser = Callable[[list[Any]], list[Any] | dict[str, Any]]

_STATISTICS = ("p10", "p50", "p90", "avg", "min", "max")
_MOST_OP_TYPES_LISTED = 4


class TimeScale(Enum):
    """Equal to ExecuTorch's, which a script may go on importing."""

    NS = "ns"
    US = "us"
    MS = "ms"
    S = "s"
    CYCLES = "cycles"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Enum) and (type(other).__name__, other.name) == ("TimeScale", self.name)

    __hash__ = Enum.__hash__


@dataclass
class PerfData:
    """An event's durations. The statistics follow `raw` if a script changes it."""

    raw: list[float]
    _summarised: list[float] | None = field(default=None, repr=False, compare=False)
    _statistics: tuple[float, ...] = field(default=(), repr=False, compare=False)

    def _summary(self) -> tuple[float, ...]:
        samples = list(self.raw)
        if samples != self._summarised:
            percentiles = np.percentile(samples, (10, 50, 90)).tolist()
            self._statistics = (*percentiles, float(np.mean(samples)), min(samples), max(samples))
            self._summarised = samples
        return self._statistics

    @property
    def p10(self) -> float:
        return self._summary()[0]

    @property
    def p50(self) -> float:
        return self._summary()[1]

    @property
    def p90(self) -> float:
        return self._summary()[2]

    @property
    def avg(self) -> float:
        return self._summary()[3]

    @property
    def min(self) -> float:
        return self._summary()[4]

    @property
    def max(self) -> float:
        return self._summary()[5]


@dataclass
class Event:
    """One row: an event with a sample from each run of its block."""

    name: str
    perf_data: PerfData | None = None
    op_types: list[str] = field(default_factory=list)
    delegate_debug_identifier: int | str | None = None
    debug_handles: int | list[int] | None = None
    num_outputs: int = 1
    stack_traces: dict[str, str | None] = field(default_factory=dict)
    module_hierarchy: dict[str, ModuleStack | None] = field(default_factory=dict)
    is_delegated_op: bool | None = None
    delegate_backend_name: str | None = None
    raw_delegate_debug_metadatas: list[Any] = field(default_factory=list)
    """Bytes for each sample, with "" where there were none. Empty if no sample had any."""
    debug_data: list[Any] = field(default_factory=list)
    start_time: list[int] | None = None
    _instruction_id: int | None = None
    _delegate_metadata_parser: MetadataParser | None = field(default=None, repr=False)

    @cached_property
    def delegate_debug_metadatas(self) -> list[Any] | dict[str, Any]:
        """The raw metadata, through the Inspector's parser if it has one and the event is delegated."""
        if self.is_delegated_op and self._delegate_metadata_parser:
            return self._delegate_metadata_parser(self.raw_delegate_debug_metadatas)
        return self.raw_delegate_debug_metadatas

    def _cells(self, units: str) -> dict[str, Any]:
        statistics = self.perf_data._summary() if self.perf_data else (None,) * len(_STATISTICS)
        ops: list[str] | str = self.op_types
        if len(ops) > _MOST_OP_TYPES_LISTED:
            ops = f"['{ops[0]}', '{ops[1]}' ... '{ops[-1]}'] ({len(ops)} total)"
        return {
            "event_name": self.name,
            "raw": self.perf_data.raw if self.perf_data else None,
            **{name + units: value for name, value in zip(_STATISTICS, statistics, strict=True)},
            "op_types": ops,
            "delegate_debug_identifier": self.delegate_debug_identifier,
            "stack_traces": self.stack_traces,
            "module_hierarchy": self.module_hierarchy,
            "is_delegated_op": self.is_delegated_op,
            "delegate_backend_name": self.delegate_backend_name,
            "debug_data": self.debug_data,
            "start_time": self.start_time,
        }

    def _metadata_cells(self) -> dict[str, Any]:
        metadata = self.delegate_debug_metadatas
        if not metadata:
            return {}
        if isinstance(metadata, dict):
            return metadata
        if isinstance(metadata, list):
            return {"delegate_debug_metadata": metadata}
        raise ValueError(f"a delegate metadata parser must return a list or a dict, not {type(metadata)}")

    def asdict(self, _units: str = "") -> dict[str, Any]:
        """The event's cells for pandas.DataFrame, which is why containers come wrapped in a list."""
        wrapped = ("raw", "op_types", "stack_traces", "module_hierarchy", "debug_data", "start_time")
        return {name: [cell] if name in wrapped else cell for name, cell in self._cells(_units).items()}

    def to_dataframe(self, _units: str = "") -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.asdict(_units))


@dataclass
class EventBlock:
    """The runs of one method that had the same events."""

    name: str
    events: list[Event] = field(default_factory=list)
    source_time_scale: TimeScale = TimeScale.NS
    target_time_scale: TimeScale = TimeScale.MS
    bundled_input_index: int | None = None
    run_output: list[Any] | None = None
    reference_output: list[Any] | None = None
    method: str | None = None
    """The method's name, where a journal or the ETRecord tells it."""

    def to_dataframe(
        self, include_units: bool = False, include_delegate_debug_data: bool = False
    ) -> "pandas.DataFrame":
        units = f" ({self.target_time_scale.value})" if include_units else ""
        return dataframe([self], units, include_delegate_debug_data)


def dataframe(blocks: Iterable[EventBlock], units: str, with_metadata: bool) -> "pandas.DataFrame":
    import pandas

    events = [(block.name, event) for block in blocks for event in block.events]
    rows = [{"event_block_name": block, **event._cells(units)} for block, event in events]
    types = {"event_block_name": None, "event_name": None, "is_delegated_op": None} | {
        name + units: float for name in _STATISTICS
    }
    table = pandas.DataFrame(
        {
            name: pandas.Series([row[name] for row in rows], dtype=types.get(name, object))
            for name in ("event_block_name", *Event("")._cells(units))
        }
    )
    if with_metadata:
        metadata = pandas.DataFrame([event._metadata_cells() for _, event in events])
        table = pandas.concat([table, metadata], axis=1)
    return table
