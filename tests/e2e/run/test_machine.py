"""What etscope run records about its inputs and the machine. bench/peaks.py checks the peaks' values."""

import numpy as np
from support.paths import DATA, DEMO
from support.recordings import read_recordings

PROGRAMS = DATA / "run"
LOOKUP = DATA / "runtime" / "lookup.pte"


def record(etscope, folder, *arguments):
    etscope("run", *arguments, "-o", folder / "trace.ets")
    (recording,) = read_recordings(folder / "trace.ets")
    return recording


def test_the_machine_is_recorded_and_whether_the_inputs_were_made_up(etscope, tmp_path):
    attributes = record(etscope, tmp_path, LOOKUP, "--threads", 3).attributes
    assert (attributes["threads"], attributes["inputs"]) == ("3", "made up") and attributes["processor"]
    assert float(attributes["peak_gflops"]) > 0 and float(attributes["peak_gbytes_per_second"]) > 0
    np.save(tmp_path / "x.npy", np.float32([1]))
    assert "inputs" not in record(etscope, tmp_path, LOOKUP, "--input", tmp_path / "x.npy").attributes


def test_a_generation_records_its_sizes_and_positions(etscope, tmp_path):
    options = ["--prompt", 10, "--generate", 2, "--runs", 1]
    recording = record(etscope, tmp_path, PROGRAMS / "dynamic.pte", *options)
    warm_up, generation = [(8, 0), (1, 10)], [(8, 0), (2, 8), (1, 10), (1, 11)]
    assert recording.inputs == [([[1, tokens], [1]], position) for tokens, position in warm_up + generation]
    assert recording.attributes["prompt_tokens"] == "10"


def test_each_thread_count_has_a_trace_of_its_own(etscope, tmp_path):
    result = etscope("run", LOOKUP, "--threads", "1,3", "-o", "t.ets", cwd=tmp_path)
    assert "t.threads1.ets, t.threads3.ets" in result.stderr
    for threads in "13":
        assert read_recordings(tmp_path / f"t.threads{threads}.ets")[0].attributes["threads"] == threads


def test_the_table_of_thread_counts_has_each_traces_typical_times(etscope, tmp_path):
    arguments = [DEMO / "model.pte", "--threads", "1,2", "--runs", 5]
    lines = etscope("run", *arguments, "-o", tmp_path / "t.ets").stdout.splitlines()
    assert lines[2].split() == ["1", "thread", "2", "threads", "speed-up", "name"]
    one, two = (etscope.execution(tmp_path / f"t.threads{n}.ets", DEMO / "model.pte") for n in (1, 2))
    assert lines[3].endswith(f"{one['typical'] / two['typical']:.2f}x  (the whole run)")
    slowest = two["rows"][0]
    (before,) = (row for row in one["rows"] if row["name"] == slowest["name"])
    assert lines[4].endswith(f"{before['typical'] / slowest['typical']:.2f}x  {slowest['name']}")

    groups = etscope.json("run", *arguments)["groups"]
    assert [group["threads"] for group in groups if group["phase"] == "execute"] == [1, 2]
