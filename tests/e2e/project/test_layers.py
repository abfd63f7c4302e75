"""Nothing imports upward: docs/design.md has the tables."""

import graphlib
import os
import re
from pathlib import Path

import pytest
from support import paths

SOURCE = paths.ROOT / "src"

# The folders of src/, and the two beside it. A layer that is not named may be used through include/ alone.
LAYERS = {
    "record": set(),
    "host": {"record"},
    "base": set(),
    "formats": {"base", "record"},
    "analysis": {"base", "formats"},
    "views": {"base", "formats", "analysis"},
    "api": {"base", "record", "formats", "analysis", "views"},
    "cli": {"base", "views", "runner"},
    "runner": {"base", "formats", "analysis"},
    "executorch": {"record", "host"},
    "bindings": set(),
}

# What each part of a layer may use of the same layer. A part is a folder, or a file with its header.
PARTS = {
    "formats": {
        "source": set(),
        "scalar": set(),
        "containers": {"source", "scalar"},
        "traces": {"source", "scalar", "containers"},
        "arrays": {"containers", "traces"},
        "program": {"source", "scalar", "containers", "traces"},
        "etrecord": {"source", "scalar", "containers", "program"},
        "inputs": {"containers", "traces", "program", "etrecord"},
    },
    "analysis": {
        "numerics": set(),
        "labels": set(),
        "backends": {"labels"},
        "advice": {"labels", "backends"},
        "core": {"labels", "backends"},
        "table": {"numerics", "labels", "core"},
        "report": {"labels", "advice", "core", "table"},
        "diff": {"numerics", "labels", "report"},
        "timeline": {"numerics", "core", "report"},
        "check": {"numerics", "labels", "backends", "advice", "core"},
        "tensors": {"numerics", "labels", "backends", "core"},
        "memory": {"numerics", "labels", "core"},
        "explain": {"labels", "core"},
        "graph": {"labels", "report", "tensors", "explain"},
        "inspector": {"numerics", "backends", "core"},
        "dataset": {"labels", "core", "table", "report", "timeline", "tensors", "explain"},
    },
    "views": {
        "output": set(),
        "labels": {"output"},
        "advice": {"output", "labels"},
        "report": {"output", "labels", "advice"},
        "check": {"output", "labels", "advice"},
        "dataset": {"output", "labels"},
        "diff": {"output", "labels"},
        "events": {"output", "labels"},
        "explain": {"output", "labels"},
        "memory": {"output", "labels"},
        "tensors": {"output", "labels"},
        "timeline": {"output", "labels"},
        "inspector": {"output"},
        "graph": {"output"},
        "html": {"output", "labels", "diff", "memory", "timeline"},
    },
    "executorch": {
        "tracer": set(),
        "etdump_gen": set(),
        "delegate_hooks": set(),
        "module": set(),
        "preload": {"module"},
    },
    "bindings": {"java": set(), "python": set()},
}

# They refuse a file that no reader recognises, and read one again, which are parts of inputs.c's job.
PART_OF = {("formats", "unreadable"): "inputs", ("formats", "shelf"): "inputs"}

# ExecuTorch's error codes: a table that the recorder and the analyser both need.
SHARED = SOURCE / "record" / "error_codes.h"

FOLDERS = {
    folder.name: folder
    for folder in (*SOURCE.iterdir(), paths.ROOT / "executorch", paths.ROOT / "bindings")
    if folder.is_dir()
}


def place(file):
    """The layer that a file is in, and the part of that layer."""
    layer, name, *_ = file.relative_to(SOURCE if file.is_relative_to(SOURCE) else paths.ROOT).parts
    part = Path(name).stem
    return layer, PART_OF.get((layer, part), part)


def sources(layer):
    return sorted(file for file in FOLDERS[layer].rglob("*") if file.suffix in {".c", ".h", ".cpp", ".hpp"})


def includes(layer):
    """Each file with each private header that it includes, from beside itself or from src/."""
    for file in sources(layer):
        for name in re.findall(r'^\s*#\s*include ["<](.+?)[">]', file.read_text(), flags=re.MULTILINE):
            candidates = (Path(os.path.normpath(folder / name)) for folder in (file.parent, SOURCE))
            header = next((path for path in candidates if path.is_file()), None)
            if header and header != SHARED:
                yield file, header


def describe(file, header):
    return f"{file.relative_to(paths.ROOT)} includes {header.relative_to(paths.ROOT)}"


@pytest.mark.parametrize("layer", sorted(FOLDERS))
def test_a_layer_includes_only_what_is_below_it(layer):
    allowed = {layer, *LAYERS[layer]}
    assert [describe(*pair) for pair in includes(layer) if place(pair[1])[0] not in allowed] == []


@pytest.mark.parametrize("layer", PARTS)
def test_a_part_of_a_layer_includes_only_what_is_below_it(layer):
    assert {place(file)[1] for file in sources(layer)} <= set(PARTS[layer])
    upward = []
    for file, header in includes(layer):
        (_, part), (used_layer, used_part) = place(file), place(header)
        if used_layer == layer and used_part not in {part, *PARTS[layer][part]}:
            upward.append(describe(file, header))
    assert upward == []


@pytest.mark.parametrize("table", [LAYERS, *PARTS.values()], ids=["layers", *PARTS])
def test_a_table_has_no_cycle_and_names_only_its_own_rows(table):
    assert set(graphlib.TopologicalSorter(table).static_order()) == set(table)


@pytest.mark.parametrize("layer", ["record", "host", "executorch"])
def test_what_runs_on_a_device_does_not_include_the_analyser(layer):
    assert [file.name for file in sources(layer) if "include <etscope/analysis" in file.read_text()] == []
