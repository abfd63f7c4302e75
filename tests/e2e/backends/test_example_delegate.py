"""The example delegate from export to report, and the hooks that it is built on, under both tracers."""

import csv
import ctypes
import json
import runpy
import subprocess
import sys
import zipfile

import numpy
import pytest
from support.etdump import delegate_call, delegated, execution, kernel_call, write
from support.export import run_with_etdumpgen
from support.paths import BUILD, ROOT

# What the Inspector says about inputs that it does not need.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LIBRARY = BUILD / "libetscope_example_delegate.so"
TRACERS = ["ours", "upstream"]

LINEAR, ADD, RELU = "aten.linear.default", "aten.add.Tensor", "aten.relu.default"
BLOCK = [
    ("Neutron kernel 2", [LINEAR, RELU]),
    ("Neutron kernel 1", [LINEAR]),
    ("Neutron kernel 4", [ADD, RELU]),
]
DUMP = ("Profiling dump", [])
EVENTS = [*BLOCK * 4, DUMP, ("Neutron kernel 1", [LINEAR]), DUMP]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "examples" / "delegate")
        model, x = runpy.run_path(str(ROOT / "examples" / "delegate" / "export.py"))["export"](folder)
    numpy.save(folder / "input.npy", x.numpy())
    return folder, model, x


@pytest.fixture(scope="module", params=TRACERS)
def files(request, example, etscope):
    """An ETDump of three runs, with its program and record."""
    folder, model, x = example
    etdump, pte = folder / f"{request.param}.etdp", folder / "model.pte"
    if request.param == "ours":
        etscope("run", pte, "--library", LIBRARY, "--runs", 3, "--warmup", 0, "-o", folder / "trace.ets")
        etscope("export", folder / "trace.ets", "--to", "etdump", "-o", etdump)
    else:
        import executorch.runtime  # noqa: F401 (The backend registers itself with this runtime.)

        ctypes.CDLL(str(LIBRARY))
        (output,) = run_with_etdumpgen(pte, (x,), etdump)
        numpy.testing.assert_allclose(output, model(x).detach(), atol=1e-5)
    return etdump, pte, folder / "model.etrecord"


def test_executorchs_inspector_names_the_kernels(files):
    from executorch.devtools import Inspector
    from executorch.examples.nxp.analyzing_with_inspector import parse_delegate_metadata

    inspector = Inspector(
        str(files[0]), etrecord=str(files[2]), delegate_metadata_parser=parse_delegate_metadata
    )
    (block,) = (block for block in inspector.event_blocks if block.name == "Execute")
    events = [event for event in block.events if event.is_delegated_op]
    assert [(e.delegate_debug_metadatas, e.op_types) for e in events] == [
        ([name] * 3, ops) for name, ops in EVENTS
    ]


def test_inspect_names_the_kernels(etscope, files, tmp_path):
    table = tmp_path / "table.tsv"
    options = ["--etdump_path", files[0], "--etrecord_path", files[2], "--include_delegate_debug_data"]
    assert "Profiling dump" in etscope("inspect", *options, "--tsv_path", table).stdout
    with table.open() as stream:
        rows = [row for row in csv.DictReader(stream, delimiter="\t") if row["event_block_name"] == "Execute"]
    shown = [
        (row["delegate_debug_metadata"], row["op_types"]) for row in rows if row["is_delegated_op"] == "True"
    ]
    assert shown == [(str([name] * 3), str(ops)) for name, ops in EVENTS]


def test_the_report_converts_the_declared_clock(etscope, files):
    rows = [
        row for row in etscope.execution(*files, "--by", "instruction")["rows"] if row["kind"] == "delegated"
    ]
    assert [(row["name"], row["ops"]) for row in rows] == EVENTS
    # The id "10" must not match the entry for "0" or "1".
    assert (rows[10]["modules"], rows[10]["attribution"]) == (["blocks.3.down"], "exact")
    spans = [e for e in etscope.events(files[0]) if e["instruction"] == 0 and e["delegate_id"] == 10]
    cycles = numpy.mean([(int(span["end"]) - int(span["start"])) % 2**32 for span in spans])
    assert (rows[10]["self"], rows[10]["unit"]) == (pytest.approx(cycles / 0.324), "ns")
    assert [row["share"] is None for row in rows] == [event == DUMP for event in EVENTS]


@pytest.fixture(scope="module")
def clockless(example, etscope, tmp_path_factory):
    """A trace in which the example declares no clock, as Neutron does not, with its record."""
    folder = tmp_path_factory.mktemp("clockless")
    runpy.run_path(str(ROOT / "examples" / "delegate" / "export.py"))["export"](folder, declare_clock=False)
    etscope(
        "run", folder / "model.pte", "--library", LIBRARY, "--runs", 1, "--warmup", 0, "-o", folder / "t.ets"
    )
    return folder / "t.ets", folder / "model.etrecord"


def logged_cycles(etscope, trace):
    spans = [e for e in etscope.events(trace) if e["delegate_id"] is not None and e["type"] == "span"]
    cycles = [(int(span["end"]) - int(span["start"])) % 2**32 for span in spans]
    return [amount for amount, event in zip(cycles, EVENTS, strict=True) if event != DUMP]


def kernel_rows(etscope, *arguments):
    rows = etscope.execution(*arguments, "--by", "instruction")["rows"]
    return [row for row in rows if row["kind"] == "delegated" and row["name"] != DUMP[0]]


def test_with_no_clock_kernels_get_a_share_of_the_cycles(etscope, clockless):
    cycles, rows = logged_cycles(etscope, clockless[0]), kernel_rows(etscope, *clockless)
    assert [(row["self"], row["unit"], row["share"]) for row in rows] == [(n, "cycles", None) for n in cycles]
    assert [row["share_in_unit"] for row in rows] == pytest.approx([n / sum(cycles) for n in cycles])


def test_a_given_rate_turns_cycles_into_time(etscope, clockless):
    cycles = logged_cycles(etscope, clockless[0])
    rows = kernel_rows(etscope, *clockless, "--delegate-tick-rate", 324_000_000)
    assert [row["self"] for row in rows] == pytest.approx([n / 0.324 for n in cycles])
    assert all(row["unit"] == "ns" and row["share"] > 0 for row in rows)


def test_kernels_are_named_from_the_compilers_list(etscope, clockless, tmp_path):
    """NXP's own parser reads the same list, from a script that stands in for their compiler."""
    from executorch.backends.nxp.tests.profiling_utils import get_neutron_kernel_kinds

    listing, compiler = tmp_path / "kinds.txt", tmp_path / "neutron_compiler"
    listing.write_text(
        "Kernel kinds [imxrt700]:\n  [  1] FullyConnected\n  [  2]  FullyConnected Relu\n[300] Far\n"
    )
    compiler.write_text(f"#!/bin/sh\n/bin/cat {listing}\n")
    compiler.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        kinds = get_neutron_kernel_kinds()
    names = [row["name"] for row in kernel_rows(etscope, *clockless, "--kernel-names", listing)]
    assert names[:3] == [kinds[2], kinds[1], "Neutron kernel 4"]


def test_a_kernels_logged_result_is_pytorchs(etscope, example, tmp_path):
    folder, model, x = example
    options = ["--library", LIBRARY, "--input", folder / "input.npy", "--runs", 1, "--warmup", 0]
    etscope("run", folder / "model.pte", *options, "--tensors", "all", "-o", tmp_path / "trace.ets")
    etscope("tensors", tmp_path / "trace.ets", "--save", tmp_path / "values")
    hidden = model.blocks[0].up(x).relu().detach().numpy()
    saved = [numpy.load(path) for path in (tmp_path / "values").glob("*.npy")]
    assert sum(v.shape == hidden.shape and numpy.allclose(v, hidden, atol=1e-5) for v in saved) == 1


@pytest.mark.parametrize(
    ("backend", "mapped", "unmapped"),
    [
        ("AnyBackend", 10, 110),
        ("AnyBackend", "10", "kernel 10"),
        (
            "VulkanBackend",
            json.dumps({"operator": {"delegate_node_id": 10}, "kernel_name": "add_1", "dispatch_id": 2}),
            json.dumps({"kernel_name": "copy", "dispatch_id": 10}),
        ),
    ],
    ids=["numbers", "names", "vulkan"],
)
def test_ids_match_whole(etscope, example, tmp_path, backend, mapped, unmapped):
    record = tmp_path / "renamed.etrecord"
    with zipfile.ZipFile(example[0] / "model.etrecord") as old, zipfile.ZipFile(record, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"EtscopeExampleBackend", backend.encode()))
    first = delegate_call(0, 10, 50, delegated(mapped, 20, 30), delegated(unmapped, 30, 40))
    run = execution(0, 99, *first, *kernel_call(1, "tanh.out", 50, 60), *delegate_call(2, 60, 70))
    rows = etscope.execution(write(tmp_path / "trace.etdp", [run]), record, "--by", "instruction")["rows"]
    assert [row["attribution"] for row in rows[:2]] == ["exact", "partition"]
    assert rows[0]["modules"] == ["blocks.3.down"]


@pytest.mark.parametrize(
    ("name", "attribution"),
    [("10 GEMM", "exact"), ("10 convert", "exact"), ("10 softmax", "partition"), ("10 MaxPool", "partition")],
)
def test_a_name_can_contradict_the_map(etscope, example, tmp_path, name, attribution):
    """The map gives the key "10" to a linear layer."""
    first = delegate_call(0, 10, 50, delegated(name, 20, 30))
    run = execution(0, 99, *first, *kernel_call(1, "tanh.out", 50, 60), *delegate_call(2, 60, 70))
    files = write(tmp_path / "trace.etdp", [run]), example[0] / "model.etrecord"
    assert etscope.execution(*files, "--by", "instruction")["rows"][0]["attribution"] == attribution


@pytest.fixture(params=TRACERS)
def hooked(request, tmp_path):
    """What tests/delegate_hooks/hooks.c logs: an ETDump and its debug buffer."""
    paths = tmp_path / "hooks.etdp", tmp_path / "hooks.bin"
    subprocess.run([BUILD / "delegate_hooks_driver", request.param, *paths], check=True)
    return paths


def test_the_timing_hooks(etscope, hooked):
    rows = {row["name"]: row for row in etscope.execution(hooked[0], "--by", "instruction")["rows"]}
    assert {
        name: (rows[name]["self"], rows[name]["unit"]) for name in ("wrapped", "7", "moved", "stalled")
    } == {
        "wrapped": (10, "ns"),
        "7": (25, "ns"),
        "moved": (5 << 32, "bytes"),
        "stalled": (900, "cycles"),
    }
    assert (rows["0"]["detail"], rows["wrapped"]["detail"]) == ("0x010203", "fast")
    events = [event for event in etscope.events(hooked[0]) if event["type"] == "span"]
    assert len(events) == 9
    inner, outer = (int(event["end"]) - int(event["start"]) for event in events[1:3])
    assert (rows["submit"]["self"], rows["submit"]["backend"]) == (outer - inner, "TestBackend")


def test_the_inspector_reads_logged_values(hooked):
    from executorch.devtools import Inspector

    (block,) = Inspector(str(hooked[0]), debug_buffer_path=str(hooked[1])).event_blocks
    values = {event.name: event.debug_data for event in block.events if event.debug_data}
    assert values.keys() == {"int", "bool", "double", "tensor", "list"}
    assert (values["int"], values["bool"], values["double"]) == ([-5], [True], [2.5])
    assert values["tensor"][0].tolist() == [[1, 2, 3], [4, 5, 6]]


def test_the_hooks_compile_to_nothing_without_tracing():
    source = ROOT / "tests" / "delegate_hooks" / "hooks.c"
    command = ["cc", "-O2", "-Wall", "-Wextra", "-Werror", "-S", "-o", "-", f"-I{ROOT / 'include'}", source]
    assert "ets_tracer_" in subprocess.check_output([*command, "-DET_EVENT_TRACER_ENABLED"], text=True)
    untraced = subprocess.check_output(command, text=True)
    assert "ets_tracer_" not in untraced
    assert "TestBackend" not in untraced


def test_a_record_saved_without_a_deep_copy_gives_the_same_labels(etscope, example, tmp_path):
    """Its graph is the final one, where a handle is an instruction's id: handle 1 would mean the tanh."""
    import torch
    from executorch.devtools import generate_etrecord
    from executorch.exir import to_edge_transform_and_lower

    _, model, x = example
    partitioner = sys.modules["partitioner"].ExamplePartitioner()
    edge = to_edge_transform_and_lower(torch.export.export(model, (x,)), partitioner=[partitioner])
    program = edge.to_executorch()
    pte, record, trace = (tmp_path / name for name in ("model.pte", "model.etrecord", "trace.ets"))
    pte.write_bytes(program.buffer)
    generate_etrecord(str(record), edge, program)
    assert b"memory.alloc" in zipfile.ZipFile(record).read("edge_dialect_exported_program/forward")

    etscope("run", pte, "--library", LIBRARY, "--runs", 1, "--tensors", "all", "-o", trace)
    rows = etscope.execution(trace, pte, record, "--by", "instruction")["rows"]
    rows = [row for row in rows if row["kind"] == "delegated"]
    assert [(row["name"], row["ops"]) for row in rows] == EVENTS
    assert (rows[10]["modules"], rows[10]["attribution"]) == (["blocks.3.down"], "exact")

    table = tmp_path / "table.tsv"
    etscope("inspect", "--etdump_path", trace, "--etrecord_path", record, "--tsv_path", table)
    with table.open() as stream:
        shown = [
            row for row in csv.DictReader(stream, delimiter="\t") if row["event_block_name"] == "Execute"
        ]
    assert [row["op_types"] for row in shown if row["is_delegated_op"] == "True"] == [
        str(ops) for _, ops in EVENTS
    ]

    logged = etscope("tensors", trace, pte, record, "--format", "csv").stdout
    inner = [row for row in csv.DictReader(logged.splitlines()) if row["name"] == "10"]
    assert [row["ops"] for row in inner] == [LINEAR]
