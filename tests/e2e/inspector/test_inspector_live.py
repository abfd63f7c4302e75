"""The command and the Python class, against ExecuTorch's own Inspector on models exported here."""

import copy
import io
import math
import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
import torch
from etscope import Inspector
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.devtools.inspector import TimeScale
from executorch.exir import to_edge
from executorch.runtime import Runtime
from support import etdump
from support.export import export, run_with_etdumpgen

from executorch import devtools

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings(
        "ignore:Output Buffer not found", "ignore:The given buffer", "ignore:Unsupported kwarg"
    ),
]


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.LayerNorm(8), torch.nn.Linear(8, 8))

    def forward(self, x):
        left, right = self.layers(x).relu().cumsum(1).chunk(2, dim=1)
        return (left * right).reshape(x.shape[0] * 2, 2), left > 0


@dataclass
class Run:
    etdump: Path
    etrecord: Path
    buffer: Path

    def arguments(self):
        return {
            "etdump_path": str(self.etdump),
            "etrecord": str(self.etrecord),
            "debug_buffer_path": str(self.buffer),
        }

    def flags(self):
        return [
            "--etdump_path",
            self.etdump,
            "--etrecord_path",
            self.etrecord,
            "--debug_buffer_path",
            self.buffer,
        ]


def run_model(pte, etrecord, inputs):
    run = Run(pte.with_suffix(".etdp"), etrecord, pte.with_suffix(".bin"))
    run_with_etdumpgen(pte, inputs, run.etdump, debug_buffer=run.buffer)
    return run


EXPORTS = {
    "dynamic": {"dynamic_shapes": ({0: torch.export.Dim("rows", max=8)},)},
    "xnnpack": {"partitioner": XnnpackPartitioner()},
}


@pytest.fixture(scope="module", params=EXPORTS)
def run(request, tmp_path_factory):
    inputs = (torch.randn(3, 8),)
    exported = export(Model().eval(), inputs, tmp_path_factory.mktemp("live") / "m", **EXPORTS[request.param])
    return run_model(exported.pte, exported.etrecord, inputs)


def plain(value):
    if isinstance(value, torch.Tensor):
        return value.dtype, value.shape, value.tolist()
    return [plain(item) for item in value] if isinstance(value, list) else value


def script(inspector_class, **arguments):
    """What a user's script might look at. It knows nothing of which Inspector it has."""
    inspector = inspector_class(**arguments)
    seen = {"totals": [inspector.find_total_for_module(name) for name in ("layers", "layers.1", "absent")]}
    for number, block in enumerate(inspector.event_blocks):
        seen[number] = block.name, block.bundled_input_index, plain(block.run_output), block.reference_output
        seen[number, "scales"] = (
            block.source_time_scale,
            {block.target_time_scale},
            block.source_time_scale != TimeScale.NS,
        )
        seen[number, "columns"] = list(block.to_dataframe().columns)
        for index, event in enumerate(block.events):
            fields = ["name", "op_types", "delegate_debug_identifier", "stack_traces", "module_hierarchy"]
            fields += ["is_delegated_op", "delegate_backend_name", "start_time", "debug_data"]
            fields += ["delegate_debug_metadatas", "raw_delegate_debug_metadatas"]
            fields += (
                ["debug_handles", "num_outputs"] if not re.match("Method::|Program::", event.name) else []
            )
            seen |= {(number, index, name): plain(getattr(event, name)) for name in fields}
            statistics = ("raw", "p10", "p50", "p90", "avg", "min", "max")
            seen[number, index] = (
                [getattr(event.perf_data, name) for name in statistics],
                list(event.asdict()),
            )
    for write in (inspector.print_data_tabular, inspector.save_data_to_tsv):
        write(file := io.StringIO(), include_delegate_debug_data=True)
        seen[write.__name__] = file.getvalue()
    frame = inspector.to_dataframe(include_delegate_debug_data=True)
    return seen, frame.assign(debug_data=frame["debug_data"].map(plain))


def check_script(**arguments):
    (ours, our_frame), (theirs, their_frame) = (
        script(c, **arguments) for c in (Inspector, devtools.Inspector)
    )
    assert ours == theirs
    pd.testing.assert_frame_equal(our_frame, their_frame, check_exact=True)
    return theirs


def test_one_script_under_either_import_and_the_command(run, etscope, tmp_path):
    theirs = check_script(**run.arguments())
    assert theirs["totals"][0] > theirs["totals"][1] > theirs["totals"][2] == 0
    result = etscope("inspect", *run.flags(), "--tsv_path", tmp_path / "table.tsv")
    assert result.stdout == theirs["print_data_tabular"]
    assert (tmp_path / "table.tsv").read_text() == theirs["save_data_to_tsv"]


def as_list(metadatas):
    return [f"kernel {data[0]}" if data else "none" for data in metadatas]


def as_columns(metadatas):
    return {"runs": len(metadatas), "first": metadatas[0].hex()} if metadatas else {}


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"delegate_metadata_parser": as_list, "target_time_scale": TimeScale.US},
        {"delegate_metadata_parser": as_columns, "source_time_scale": TimeScale.US},
        {"delegate_time_scale_converter": lambda name, time: time / (3 if name == "5" else 7)},
        {"source_time_scale": TimeScale.CYCLES, "target_time_scale": TimeScale.CYCLES},
    ],
)
def test_metadata_parsers_converters_and_scales(arguments, tmp_path):
    def execution(at):
        events = [
            etdump.delegated(5, at + 10, at + 20 + at // 99, b"\x01\xff"),
            etdump.delegated("named", at + 100, at + 150, None if at == 2000 else b"\x02\x00"),
            etdump.delegated("bare", at + 150, at + 190),
        ]
        return etdump.execution(at, at + 900, *etdump.delegate_call(0, at + 5, at + 800, *events))

    trace = etdump.write(tmp_path / "t.etdp", [etdump.load(0, 50), *map(execution, (1000, 2000, 3000))])
    theirs = check_script(etdump_data=trace.read_bytes(), **arguments)
    assert theirs[1, 0, "raw_delegate_debug_metadatas"] == [b"\x01\xff"] * 3


@dataclass
class Bundled:
    run: Run
    actual: torch.Tensor
    expected: torch.Tensor


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    """A strict export with three test cases and an int among its outputs. The second case is run."""

    class Counted(Model):
        def forward(self, x):
            return self.layers(x), 7

    folder, model = tmp_path_factory.mktemp("bundled"), Counted().eval().requires_grad_(False)
    inputs = [(torch.randn(3, 8),) for _ in range(3)]
    expected = [model(*case)[0] + 0.01 for case in inputs]
    edge = to_edge(torch.export.export(model, inputs[0], strict=True))
    edge_copy, program = copy.deepcopy(edge), edge.to_executorch()
    (folder / "m.pte").write_bytes(program.buffer)
    devtools.generate_etrecord(str(folder / "plain.etrecord"), edge_copy, program)
    record = devtools.parse_etrecord(str(folder / "plain.etrecord"))
    record.update_reference_outputs({"forward": [[output, 7] for output in expected]})
    record.save(str(folder / "m.etrecord"))
    return Bundled(
        run_model(folder / "m.pte", folder / "m.etrecord", inputs[1]), model(*inputs[1])[0], expected[1]
    )


def test_compare_results_finds_the_case_that_ran(bundled, etscope):
    output = etscope("inspect", *bundled.run.flags(), "--compare_results").stdout
    comparison = output.partition("against test case 1:")[2]
    snr, mse, cosine = map(float, re.search(r"^ *0 +(\S+) +(\S+) +(\S+)$", comparison, re.MULTILINE).groups())
    actual, expected = bundled.actual.double().flatten(), bundled.expected.double().flatten()
    assert mse == pytest.approx(1e-4, rel=1e-3)
    assert snr == pytest.approx(10 * math.log10(expected.square().mean() / 1e-4), rel=1e-4)
    assert cosine == pytest.approx(float(torch.cosine_similarity(actual, expected, 0)), rel=1e-5)
    assert re.search(r"^ *1 +N/A +N/A +N/A$", comparison, re.MULTILINE)
    assert "none was given" in etscope("inspect", *bundled.run.flags()[:4], "--compare_results").stdout
    assert "no reference outputs" in etscope("inspect", *bundled.run.flags()[:2], "--compare_results").stdout


def test_outputs_and_module_totals_of_a_strict_export(bundled):
    record = devtools.parse_etrecord(str(bundled.run.etrecord))
    inspector = Inspector(**{**bundled.run.arguments(), "etrecord": record})
    block = inspector.event_blocks[-1]
    assert plain(block.reference_output) == plain([bundled.expected, 7])
    assert block.run_output[1] == 7
    torch.testing.assert_close(block.run_output[0], bundled.actual)
    assert all(event.name for event in block.events)
    (norm,) = (event for event in block.events if "layer_norm" in event.name)
    assert inspector.find_total_for_module("layers.1") == norm.perf_data.avg


def test_each_method_has_its_own_block_and_maps(tmp_path):
    class Sine(torch.nn.Module):
        def forward(self, x):
            return x.sin()

    class Cosine(torch.nn.Module):
        def forward(self, x):
            return x.cos()

    inputs = (torch.ones(2),)
    methods = {"sine": torch.export.export(Sine(), inputs), "cosine": torch.export.export(Cosine(), inputs)}
    program = to_edge(methods, generate_etrecord=True).to_executorch()
    program.get_etrecord().save(str(tmp_path / "m.etrecord"))
    loaded = Runtime.get().load_program(program.buffer, enable_etdump=True, debug_buffer_size=0)
    for name in ("sine", "cosine", "sine"):
        loaded.load_method(name).execute(inputs)
    loaded.write_etdump_result_to_file(str(tmp_path / "m.etdp"), str(tmp_path / "m.bin"))
    blocks = Inspector(tmp_path / "m.etdp", etrecord=tmp_path / "m.etrecord").event_blocks
    kernels = {block.method: block.events[0] for block in blocks if block.name == "Execute"}
    assert {name: (event.op_types, len(event.perf_data.raw)) for name, event in kernels.items()} == {
        "sine": (["aten.sin.default"], 2),
        "cosine": (["aten.cos.default"], 1),
    }
