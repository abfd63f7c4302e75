"""The process's memory in `etscope memory`: on a real run, and with chosen readings."""

import csv
import io
import subprocess

import pytest
from support import paths
from support.export import export
from support.schemas import kernel, method, tensor, write_program
from support.scripted import Journal

MIB = 1 << 20


def parts_of(process):
    assert sum(part["size"] for part in process["parts"]) == process["peak"]
    return {part["kind"]: part for part in process["parts"]}


def test_xnnpacks_weights_and_workspace_are_put_on_their_calls(etscope, tmp_path):
    import torch
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner

    class Model(torch.nn.Module):
        """`wide` has 8 MiB of weights. `grow` writes 32 MiB, which only `shrink` reads."""

        def __init__(self):
            super().__init__()
            self.wide = torch.nn.Linear(2048, 1024)
            self.grow = torch.nn.Linear(1, 8192)
            self.shrink = torch.nn.Linear(8192, 1)

        def forward(self, x):
            return self.shrink(self.grow(self.wide(x).cumsum(0)[:, None]).relu())

    model = export(Model(), (torch.randn(2048),), tmp_path / "model", XnnpackPartitioner())
    trace = tmp_path / "t.ets"
    # The released build, since a sanitizer has its own memory.
    command = [paths.BUILD / "etscope", "run", model.pte, "--threads", "1", "--runs", "3", "-o", trace]
    subprocess.run(command, check=True, capture_output=True)

    process = etscope.json("memory", trace, *model.companions)["process"]
    parts_of(process)
    load, run = (
        next(part for part in process["parts"] if part["kind"] == kind)
        for kind in ("delegate_load", "delegate_run")
    )
    assert (load["backend"], load["modules"]) == ("XnnpackBackend", ["wide"])
    assert load["size"] == pytest.approx(8 * MIB, rel=0.3)
    assert {"grow", "shrink"} <= set(run["modules"])
    assert run["size"] == pytest.approx(32 * MIB, rel=0.1)
    assert process["before_load"] < process["after_load"] < process["after_first_run"] <= process["peak"]
    assert [time["phase"] for time in process["first_times"]] == ["load", "execute"]


def with_readings(path, **readings):
    journal = Journal()
    for key, value in readings.items():
        text = value if isinstance(value, str) else " ".join(str(size * MIB) for size in value)
        assert journal.call("ets_recorder_set_attribute", f"memory.{key}".encode(), text.encode()) == 0
    for ticks in (9000, 1000, 3000, 2000):
        journal.run({"add.out": ticks})
    return journal.save(path)


def test_the_parts_of_the_peak(etscope, tmp_path):
    readings = {
        "before_load": (10, 6),
        "after_load": (40, 16),
        "after_first_run": (100, 17),
        "peak": (120,),
        "own": (1,),
    }
    delegates = {"load_growth.forward": f"0:{15 * MIB}", "growth.forward": f"4:{50 * MIB}"}
    trace = with_readings(tmp_path / "t.ets", **readings, **delegates)
    process = etscope.json("memory", trace)["process"]
    sizes = {kind: part["size"] / MIB for kind, part in parts_of(process).items()}
    assert sizes == {
        **{"before": 10, "files": 11, "delegate_load": 15, "delegate_run": 50},
        **{"recorder": 1, "other_load": 5, "other_run": 8, "freed": 20},
    }
    assert process["first_times"] == [
        {"method": "forward", "phase": "execute", "unit": "ns", "first": 9000, "later": 2000}
    ]

    text = etscope("memory", trace, "--top", 2).stdout
    assert text.startswith(
        "The process: 120 MiB at its peak\n  10.0 MiB before loading, 40.0 MiB after loading"
    )
    assert "a delegate (forward #4) in the first run" in text and "(6 more)" in text
    rows = csv.DictReader(io.StringIO(etscope("memory", trace, "--format", "csv").stdout))
    assert {row["name"]: int(row["bytes"]) / MIB for row in rows if row["kind"] == "process_part"} == sizes


def test_a_plan_counts_only_as_far_as_it_was_touched(etscope, tmp_path):
    values = [tensor([4], 0), tensor([4], 16)]
    program = write_program(tmp_path / "model.pte", method(values, [kernel(0, 0, 1)], [500 * MIB]))
    trace = with_readings(tmp_path / "t.ets", before_load=(10,), after_first_run=(30,))
    assert parts_of(etscope.json("memory", trace, program)["process"])["plan"]["size"] == 20 * MIB


def test_a_peak_from_before_the_load_is_not_the_models(etscope, tmp_path):
    trace = with_readings(
        tmp_path / "t.ets", before_load=(10,), after_first_run=(30,), peak_before_load=(900,), peak=(900,)
    )
    process = etscope.json("memory", trace)["process"]
    assert (process["peak"], process["peak_hidden"]) == (30 * MIB, True)


@pytest.mark.parametrize("text", ["", "-1", "many", "9" * 30, "1:", "5 99999999999", f"{2**32}:{2**49} " * 3])
def test_readings_that_make_no_sense_still_add_up(etscope, tmp_path, text):
    others = dict.fromkeys(["after_load", "peak", "own", "growth.forward", "load_growth.forward"], text)
    parts_of(
        etscope.json("memory", with_readings(tmp_path / "t.ets", before_load=(10,), **others))["process"]
    )
