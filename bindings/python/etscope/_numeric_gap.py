"""The parts of the Inspector that run an ETRecord's graphs in PyTorch.

Scripts pass ExecuTorch's own comparator classes and read its columns, so this is ExecuTorch's code, given the
events that etscope read. It therefore works on a journal too.
"""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from executorch.devtools import inspector, parse_etrecord
from executorch.devtools.inspector import _inspector_utils as utilities

from etscope._event import EventBlock
from etscope._files import ETRecord, File


def _parsed(etrecord: File | ETRecord) -> Any:
    if isinstance(etrecord, str | os.PathLike):
        return parse_etrecord(os.fspath(etrecord))
    if isinstance(etrecord, bytes | bytearray | memoryview):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "model.etrecord")).write_bytes(etrecord)
            return _parsed(path)
    return etrecord


class NumericGap(inspector.Inspector):  # type: ignore[misc]
    def __init__(self, event_blocks: Sequence[EventBlock], etrecord: File | ETRecord) -> None:
        self.event_blocks, self._etrecord = event_blocks, _parsed(etrecord)


def join_with_graph(event_blocks: Sequence[EventBlock], etrecord: File | ETRecord, name: str) -> None:
    """Labels the events from one of the ETRecord's extra graphs, in place of its edge graph."""
    graphs = utilities.gen_graphs_from_etrecord(_parsed(etrecord))
    if name not in graphs:
        raise ValueError(f"the ETRecord has no graph {name!r}; it has {', '.join(graphs)}")
    nodes = utilities.create_debug_handle_to_op_node_mapping(graphs[name])
    for event in (event for block in event_blocks for event in block.events):
        event.op_types, event.stack_traces, event.module_hierarchy = [], {}, {}
        inspector.Event._associate_with_op_graph_nodes(event, nodes)
