"""A replacement for executorch.devtools.Inspector. docs/compatibility.md lists the differences."""

import ctypes
import functools
import os
from collections.abc import Callable, Iterator
from enum import Enum
from typing import IO, TYPE_CHECKING, Any, NoReturn

from etscope import _structs as c
from etscope._event import Event, EventBlock, MetadataParser, ModuleStack, PerfData, TimeScale, dataframe
from etscope._files import ETRecord, File, contents
from etscope._library import items, warn
from etscope._profile import Profile
from etscope._text import for_spreadsheet, for_terminal, optional_text, text
from etscope._values import read_value

if TYPE_CHECKING:
    import pandas

TimeConverter = Callable[[str, int], float]

_EDGE_GRAPH = "edge_dialect_graph_module"
_UNPRINTED_COLUMNS = ["raw", "delegate_debug_identifier", "stack_traces", "module_hierarchy", "debug_data"]

_REPLACEMENTS = {
    "get_exported_program": "ExecuTorch's parse_etrecord",
    "op_graph_dict": "ExecuTorch's parse_etrecord",
    "get_vgf_neural_statistics": "ExecuTorch's parser on each event's raw_delegate_debug_metadatas",
}


def _time_scale(scale: Enum | str) -> TimeScale:
    """Takes ExecuTorch's TimeScale as well as ours."""
    return TimeScale(scale.value if isinstance(scale, Enum) else scale)


def _read_node(address: int) -> tuple[str, str, str | None, ModuleStack | None]:
    node = c.InspectedNode.from_address(address)
    modules = [module.contents for module in node.modules[: node.module_count]]
    stack = {text(module.key): (text(module.path), text(module.class_name)) for module in modules}
    name = text(node.name) + "_"
    return name, text(node.op_type), optional_text(node.stack_trace), stack if node.modules else None


class _Copier:
    """Copies an inspection's events into Python objects, which then outlive it."""

    def __init__(self, parser: MetadataParser | None, converter: TimeConverter | None) -> None:
        self.parser, self.converter = parser, converter
        self.node = functools.cache(_read_node)
        self.values = functools.cache(read_value)

    def perf_data(self, event: Event, stored: c.InspectedEvent) -> PerfData:
        if not (event.is_delegated_op and self.converter):
            raw = stored.samples[: stored.sample_count]
            return PerfData(
                raw, raw.copy(), (stored.p10, stored.p50, stored.p90, stored.mean, stored.min, stored.max)
            )
        raw = []
        for start, end in zip(event.start_time or (), stored.ends[: stored.sample_count], strict=True):
            # An end before its start means that a 32-bit clock wrapped.
            unwrapped = end + 2**32 if end < start < 2**32 else max(start, end)
            first = self.converter(event.name, start)
            raw.append(self.converter(event.name, unwrapped) - first)
        return PerfData(raw)

    def event(self, stored: c.InspectedEvent) -> Event:
        identifier = optional_text(stored.delegate_name) if stored.delegate_id == -1 else stored.delegate_id
        event = Event(
            name=text(stored.name),
            delegate_debug_identifier=identifier,
            num_outputs=stored.output_count,
            is_delegated_op=identifier is not None,
            delegate_backend_name=optional_text(stored.backend),
            debug_data=list(self.values(stored.values)) if stored.values else [],
            _instruction_id=stored.instruction,
            _delegate_metadata_parser=self.parser,
        )
        if count := stored.sample_count:
            event.start_time = stored.starts[:count]
            event.perf_data = self.perf_data(event, stored)
        if stored.metadata:
            metadata = map(ctypes.string_at, stored.metadata[:count], stored.metadata_sizes[:count])
            event.raw_delegate_debug_metadatas = [data or "" for data in metadata]
        if stored.handles:
            handles = stored.handles[: stored.handle_count]
            event.debug_handles = handles if stored.has_handle_list else handles[0]
        for name, op_type, stack_trace, modules in map(self.node, stored.nodes[: stored.node_count]):
            event.op_types.append(op_type)
            event.stack_traces.setdefault(name, stack_trace)
            event.module_hierarchy.setdefault(name, modules)
        return event

    def block(self, stored: c.InspectedBlock, source: TimeScale, target: TimeScale) -> EventBlock:
        return EventBlock(
            name=text(stored.name),
            events=[self.event(event.contents) for event in stored.events[: stored.event_count]],
            source_time_scale=source,
            target_time_scale=target,
            bundled_input_index=stored.bundled_input,
            run_output=self.values(stored.outputs) if stored.outputs else [],
            reference_output=self.values(stored.reference_outputs) if stored.reference_outputs else None,
            method=optional_text(stored.method),
        )


def _is_in_module(event: Event, name: str) -> bool:
    # A strict export's keys can be object addresses, which name nothing.
    return any(
        name in path or (name in key and not key.isdigit())
        for stack in event.module_hierarchy.values()
        for key, (path, _) in (stack or {}).items()
    )


def _counted_events(block: EventBlock) -> Iterator[Event]:
    """Leaves out spans that only wrap an instruction, and a backend's plain spans within its call."""
    calls = {event._instruction_id for event in block.events if event.name == "DELEGATE_CALL"}
    for event in block.events:
        is_within_call = event._instruction_id in calls and event.name != "DELEGATE_CALL"
        if event.name not in ("OPERATOR_CALL", "Method::step") and (
            event.is_delegated_op or not is_within_call
        ):
            yield event


def _escaped(table: "pandas.DataFrame", escape: Callable[[str], str]) -> "pandas.DataFrame":
    """Names come from a file. Text within a list or a dict is safe already, since it is shown by its repr."""
    import pandas

    def safe(cell: Any) -> Any:
        return escape(cell) if isinstance(cell, str) else cell

    escaped = table.rename(columns=safe)
    for position, (_, column) in enumerate(table.items()):
        if column.dtype.kind == "O":
            escaped.isetitem(position, pandas.Series(map(safe, column), dtype=object))
    return escaped


class Inspector:
    """A trace's events, grouped into `event_blocks` and joined with an ETRecord.

    The trace may also be a journal or a console log. Without `source_time_scale`, ticks are in a
    journal's own unit, or else in nanoseconds. No file stays open.
    """

    def __init__(
        self,
        etdump_path: str | os.PathLike[str] | None = None,
        etdump_data: bytes | None = None,
        etrecord: File | ETRecord | None = None,
        source_time_scale: Enum | str | None = None,
        target_time_scale: Enum | str = TimeScale.MS,
        debug_buffer_path: str | os.PathLike[str] | None = None,
        delegate_metadata_parser: MetadataParser | None = None,
        delegate_time_scale_converter: TimeConverter | None = None,
        enable_module_hierarchy: bool = False,
        reference_graph_name: str = _EDGE_GRAPH,
    ) -> None:
        traces = [trace for trace in (etdump_path, etdump_data) if trace is not None]
        if len(traces) != 1:
            raise ValueError("give exactly one of etdump_path and etdump_data")
        source, target = _time_scale(source_time_scale or TimeScale.NS), _time_scale(target_time_scale)
        options = c.sized(
            c.InspectOptions,
            source=c.TIME_SCALES.index(source.value if source_time_scale else None),
            target=c.TIME_SCALES.index(target.value),
            requires_etrecord=etrecord is not None,
            converts_delegated=delegate_time_scale_converter is not None,
        )
        copier = _Copier(delegate_metadata_parser, delegate_time_scale_converter)
        inspection = ctypes.c_void_p()
        etrecords = [] if etrecord is None else contents(etrecord)
        with (
            Profile(*traces, *etrecords, debug_buffer=debug_buffer_path) as profile,
            profile._holding("inspection", inspection, options),
        ):
            warn(map(text, items("ets_inspection_warning_at", inspection)))
            blocks = items("ets_inspection_block_at", inspection)
            self.event_blocks = [copier.block(block.contents, source, target) for block in blocks]
        self._target_time_scale = target
        self._etrecord = etrecord
        if etrecord is not None and reference_graph_name != _EDGE_GRAPH:
            from etscope._numeric_gap import join_with_graph

            join_with_graph(self.event_blocks, etrecord, reference_graph_name)

    if not TYPE_CHECKING:  # A type checker would take it that every name exists.

        def __getattr__(self, name: str) -> NoReturn:
            advice = f"; use {_REPLACEMENTS[name]}" if name in _REPLACEMENTS else ""
            raise AttributeError(f"etscope's Inspector has no {name}{advice}", name=name, obj=self)

    def to_dataframe(
        self, include_units: bool = True, include_delegate_debug_data: bool = False
    ) -> "pandas.DataFrame":
        """A row for every event of every block."""
        units = f" ({self._target_time_scale.value})" if include_units else ""
        return dataframe(self.event_blocks, units, include_delegate_debug_data)

    def _printed_table(
        self, include_units: bool, include_delegate_debug_data: bool, escape: Callable[[str], str]
    ) -> "pandas.DataFrame":
        table = self.to_dataframe(include_units, include_delegate_debug_data).drop(columns=_UNPRINTED_COLUMNS)
        table = table.loc[["OPERATOR_CALL" not in name for name in table["event_name"]]]
        return _escaped(table.reset_index(drop=True), escape)

    def print_data_tabular(
        self,
        file: IO[str] | None = None,
        include_units: bool = True,
        include_delegate_debug_data: bool = False,
    ) -> None:
        """Prints a box grid, without the OPERATOR_CALL rows and the bulky columns."""
        from tabulate import tabulate

        table = self._printed_table(include_units, include_delegate_debug_data, for_terminal)
        print(tabulate(table, headers="keys", tablefmt="fancy_grid"), file=file)

    def save_data_to_tsv(
        self,
        file: IO[str] | str | os.PathLike[str],
        include_units: bool = True,
        include_delegate_debug_data: bool = False,
    ) -> None:
        """Saves what `print_data_tabular` prints, with every digit, and with no cell a formula."""
        # The C library's writer knows only the trace. This table also follows the metadata parser, the time
        # converter, `include_units` and a script's changes to `event_blocks`. Tests hold the two equal.
        table = self._printed_table(include_units, include_delegate_debug_data, for_spreadsheet)
        table.to_csv(file, sep="\t")

    def find_total_for_module(self, module_name: str) -> float:
        """The summed averages, over all blocks, of events in a module whose name contains `module_name`."""
        total = 0.0
        for block in self.event_blocks:
            for event in _counted_events(block):
                if event.perf_data and _is_in_module(event, module_name):
                    total += event.perf_data.avg
        return total

    def calculate_numeric_gap(
        self, distance: Any, disable_debug_handle_valdiation: bool = False, reference_graph: str | None = None
    ) -> "pandas.DataFrame":
        """Compares each logged value with PyTorch's, as ExecuTorch's method does. It needs torch.

        `distance` is "MSE", "L1", "SNR" or one of ExecuTorch's comparators. The ETRecord must hold
        representative inputs. A delegate call is one row: `etscope.first_wrong_operator` sees inside it.
        """
        from etscope._numeric_gap import NumericGap

        if self._etrecord is None:
            raise ValueError("calculate_numeric_gap needs the Inspector to be given an etrecord")
        return NumericGap(self.event_blocks, self._etrecord).calculate_numeric_gap(
            distance, disable_debug_handle_valdiation, reference_graph
        )
