"""etscope inspect, against the tables that ExecuTorch's Inspector saved, and where that one goes wrong."""

import ast
import csv
import io
import json
import random
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest
from support import etdump
from support.paths import DEMO, reference_files
from support.scripted import CYCLES, Journal
from tabulate import tabulate


@pytest.fixture
def table(etscope, tmp_path):
    """The rows of the TSV."""

    def run(trace, record=None, *options):
        path = tmp_path / "table.tsv"
        record_option = ["--etrecord_path", record] if record else []
        run.result = etscope("inspect", "--etdump_path", trace, *record_option, "--tsv_path", path, *options)
        run.text = path.read_bytes().decode()
        return list(csv.DictReader(io.StringIO(run.text, newline=""), delimiter="\t"))

    return run


@pytest.fixture
def dump(tmp_path):
    return lambda *blocks: etdump.write(tmp_path / "made.etdp", blocks)


def pair(folder, name):
    return folder / f"{name}.etdp", folder / f"{name.partition('.')[0]}.etrecord"


def column(rows, name, event=""):
    return [row[name] for row in rows if row["event_name"].startswith(event)]


SAVED = [file for file in reference_files("corpus", "*.inspector.tsv") if ".step." not in file.name]


@pytest.mark.parametrize("saved", SAVED, ids=lambda file: file.name)
def test_equals_the_saved_table(table, saved):
    table(*pair(saved.parent, saved.name.removesuffix(".inspector.tsv")))
    assert table.text == saved.read_text()
    frame = pd.read_csv(saved, sep="\t", index_col=0, keep_default_na=False, float_precision="round_trip")
    assert table.result.stdout == tabulate(frame, headers="keys", tablefmt="fancy_grid") + "\n"


def test_every_repeat_within_a_run_is_a_sample(table, corpus):
    ours = table(*pair(corpus, "cnn_portable.step"))
    with open(corpus / "cnn_portable.step.inspector.tsv") as file:
        theirs = list(csv.DictReader(file, delimiter="\t"))
    for row, saved in zip(ours, theirs, strict=True):
        starts = ast.literal_eval(row["start_time"])
        assert (row["event_name"], row["op_types"]) == (saved["event_name"], saved["op_types"])
        assert starts[-1:] == ast.literal_eval(saved["start_time"])
        assert len(starts) == (1 if row["event_name"] in ("Method::init", "Program::load_method") else 3)


@pytest.mark.parametrize(
    ("source", "target", "factor"), [("ns", "s", 1e9), ("s", "ns", 1e-9), ("cycles",) * 2 + (1,)]
)
def test_numbers_are_numpys_and_spelled_as_pythons(table, dump, source, target, factor):
    rng = random.Random(1)
    runs = [[rng.randrange(10**digits) for digits in range(18)] for _ in range(21)]
    trace = dump(
        *(etdump.block("B", *(etdump.span("s", 0, t, i) for i, t in enumerate(run))) for run in runs)
    )
    rows = table(trace, None, "--source_time_scale", source, "--target_time_scale", target)
    for row, ticks in zip(rows, zip(*runs, strict=True), strict=True):
        raw = [float(tick) / factor for tick in ticks]
        expected = [*np.percentile(raw, [10, 50, 90]), np.mean(raw), min(raw), max(raw)]
        names = [f"{name} ({target})" for name in ("p10", "p50", "p90", "avg", "min", "max")]
        assert [row[name] for name in names] == [repr(float(value)) for value in expected]


def test_a_wrapped_clock_is_exact_and_a_backward_one_is_reported(table, dump):
    start = 2**32 - 5
    rows = table(
        dump(etdump.execution(start, 20, *etdump.delegate_call(0, start, 15, etdump.delegated(1, start, 10))))
    )
    assert column(rows, "avg (ms)") == [repr(ticks / 1e6) for ticks in (15, 20, 25)]
    assert column(table(dump(etdump.execution(2**40, 2**39))), "avg (ms)") == ["0.0"]
    assert "1 span ended before starting" in table.result.stderr


def test_files_that_the_inspector_cannot_open(table, corpus, dump):
    allocations = table(*pair(corpus, "cnn_portable.allocations"))
    assert column(allocations, "op_types", "native_call_relu")[0] == "['aten.relu.default']"
    decode = table(*pair(corpus, "decode_only"))
    assert column(decode, "op_types", "native_call_embedding") == ["['aten.embedding.default']"]
    assert column(table(dump(etdump.block("Empty"), etdump.execution(0, 5))), "event_block_name") == [
        "Execute"
    ]


def test_methods_with_the_same_events_are_labelled_and_said_to_be_mixed(table, corpus):
    ours = table(*pair(corpus, "two_methods"))
    assert "decode and prefill leave the same events" in table.result.stderr
    with open(corpus / "gpt_xnnpack.inspector.tsv") as file:
        same_model = list(csv.DictReader(file, delimiter="\t"))
    assert column(ours, "op_types") == column(same_model, "op_types")


def test_records_of_a_final_or_lowered_graph(table, corpus):
    rows = table(*pair(corpus, "cnn_not_copied"))
    kernels = column(rows, "event_name", "native_call_")
    assert column(rows, "op_types", "native_call_") == [
        str([name.removeprefix("native_call_")]) for name in kernels
    ]
    lowered, plain = (table(*pair(corpus, name)) for name in ("cnn_lowered", "cnn_xnnpack"))
    assert column(lowered, "op_types") == column(plain, "op_types")


@pytest.mark.parametrize("record", ["gpt_portable", "interrupted"])
def test_a_wrong_or_unfinished_record_gives_a_warning_and_no_labels(table, corpus, record):
    rows = table(corpus / "cnn_portable.etdp", corpus / f"{record}.etrecord")
    assert set(column(rows, "op_types")) == {"[]"}
    assert f"{record}.etrecord" in table.result.stderr


def write_record(path, targets, handles, delegate_map):
    """One delegate call, and a node for each target with handles from 1."""
    nodes = [
        {"name": f"n{index}", "target": target, "metadata": {"debug_handle": str(handle)}}
        for index, (handle, target) in enumerate(targets)
    ]
    entries = {
        "ETRECORD_V0": "",
        "edge_dialect_exported_program": {"graph_module": {"graph": {"nodes": nodes}}},
        "debug_handle_map": {"forward": {"0": handles}},
        "delegate_map": {"forward": {"0": {"name": "Acme", "delegate_map": delegate_map}}},
    }
    with zipfile.ZipFile(path, "w") as file:
        for name, content in entries.items():
            file.writestr(name, json.dumps(content))
    return path


def test_delegate_ids_match_whole(table, dump, tmp_path):
    keys = {"12": [1], "1": [2], "10": [3], "conv": [4], "conv_1": [1]}
    record = write_record(tmp_path / "r", enumerate("abcd", 1), [1, 2, 3, 4], keys)
    expected = {12: ["a"], 1: ["b"], 112: [], "conv_10 #3": [], "conv_1:OpId_7": ["a"], "conv": ["d"]}
    events = [etdump.delegated(key, 10 + i, 11 + i) for i, key in enumerate(expected)]
    rows = table(dump(etdump.execution(0, 99, *etdump.delegate_call(0, 1, 98, *events))), record)
    assert column(rows, "op_types")[: len(expected)] == list(map(str, expected.values()))


def test_a_small_record_cannot_ask_for_millions_of_op_types(etscope, dump, tmp_path):
    record = write_record(tmp_path / "r", [(1, "a")] * 3000, [1] * 3000, {})
    trace = dump(etdump.execution(0, 9, *etdump.delegate_call(0, 1, 8)))
    result = etscope("inspect", "--etdump_path", trace, "--etrecord_path", record, status=2)
    assert "over 4194304 handles and nodes" in result.stderr


def test_one_long_name_does_not_pad_every_row_without_limit(etscope, dump):
    spans = [etdump.span("x" * 200_000 if i == 0 else "s", 0, 1, i) for i in range(2000)]
    command = [etscope.path, "inspect", "--etdump_path", dump(etdump.block("B", *spans))]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8"
    ) as child:
        rule, _, _, first_row = (child.stdout.readline() for _ in range(4))
        child.stdout.close()
    assert len(rule) < 2**26 / 2000 + 200
    assert "x" * 200_000 in first_row


def test_delegate_metadata_is_decoded(table, dump):
    events = [
        etdump.delegated(0, 100, 200, [7]),
        etdump.delegated(1, 200, 300, [9]),
        etdump.delegated(2, 300, 300, [0]),
    ]
    trace = dump(*[etdump.execution(0, 999, *etdump.delegate_call(0, 1, 998, *events))] * 2)
    assert "delegate_debug_metadata" not in table(trace)[0]
    texts = ["Neutron kernel 7", "Neutron kernel 9", "Profiling dump"]
    rows = table(trace, None, "--include_delegate_debug_data")
    assert column(rows, "delegate_debug_metadata") == [*(str([text] * 2) for text in texts), "", ""]


def test_events_in_another_unit_are_pointed_out(table, dump):
    cycles = etdump.delegated("aten_add_tensor:OpId_61 (cycles)", 0, 5000)
    table(dump(etdump.execution(0, 999, *etdump.delegate_call(0, 1, 998, cycles))))
    assert "not measured on the host's clock" in table.result.stderr


def test_text_from_a_file_stays_text(table, dump, tmp_path):
    name, targets = 'a\t"b"\n\x1b[2J é', ["it's", "\"'\\\n\x07"]
    record = write_record(tmp_path / "r", enumerate(targets, 1), [1, 2], {name: [1, 2]})
    trace = dump(etdump.execution(0, 9, *etdump.delegate_call(0, 1, 8, etdump.delegated(name, 2, 3))))
    row = table(trace, record)[0]
    assert (row["event_name"], row["op_types"]) == (r'a\x09"b"\x0a\x1b[2J é', repr(targets))
    assert "\x1b" not in table.result.stdout
    assert len({len(line) for line in table.result.stdout.splitlines()}) == 1


def test_other_formats_have_the_same_rows(etscope, table, dump):
    trace = dump(etdump.execution(0, 3000, *etdump.kernel_call(0, "add.out", 100, 1334)))
    rows = table(trace, None, "--format", "csv")
    assert list(csv.DictReader(io.StringIO(table.result.stdout))) == rows
    assert "| 0.001234 |" in " ".join(
        etscope("inspect", "--etdump_path", trace, "--format", "markdown").stdout.split()
    )
    document = etscope.json("inspect", "--etdump_path", trace, "--target_time_scale", "us")
    assert (document["unit"], [row["raw"] for row in document["rows"]]) == ("us", [[1.234], [3]])


def test_flags_may_be_shortened_as_argparse_allows(etscope, dump):
    document = etscope.json("inspect", "--etdump", dump(etdump.execution(0, 3000)), "--target=us")
    assert (document["unit"], document["rows"][0]["raw"]) == ("us", [3])


@pytest.mark.parametrize(
    ("rate", "scales", "sample", "warning"),
    [
        (400_000_000, [], 2.0, None),
        (1_000_000, ["--source_time_scale=us"], 800.0, None),
        (400_000_000, ["--source_time_scale=ns"], 0.8, "ticks 400000000 times a second, yet the source"),
        (0, [], 0.8, "ticks are assumed to be ns"),
        (0, ["--source_time_scale=us"], 800.0, None),
        (0, ["--source_time_scale=cycles", "--target_time_scale=cycles"], 800_000, None),
    ],
)
def test_a_scale_that_a_journal_does_not_bear_out_is_pointed_out(
    etscope, tmp_path, rate, scales, sample, warning
):
    journal = Journal(rate=rate, clock=CYCLES)
    journal.run({"add.out": 800_000})
    document = etscope.json("inspect", "--etdump_path", journal.save(tmp_path / "t.ets"), *scales)
    assert document["rows"][0]["raw"] == [sample]
    assert [warning in text for text in document["warnings"]] == ([True] if warning else [])


def test_bad_usage(etscope, dump):
    trace = dump(etdump.execution(0, 5))
    before = trace.read_bytes()
    cases = {
        "--etdump_path": [trace],
        "cycles must be both": ["--etdump_path", trace, "--source_time_scale", "cycles"],
        "is an input": ["--etdump_path", trace, "--tsv_path", trace],
        "has no events": ["--etdump_path", DEMO / "model.etrecord"],
        "made.etdp: is a trace, not an ETRecord": ["--etdump_path", trace, "--etrecord_path", trace],
        "model.pte: is a program, not an ETRecord": [
            "--etdump_path",
            trace,
            "--etrecord_path",
            DEMO / "model.pte",
        ],
        "has no option --et;": ["--et", trace],
        "only text": ["--etdump_path", trace, "--compare_results", "--format", "json"],
    }
    for cause, arguments in cases.items():
        assert cause in etscope("inspect", *arguments, status=2).stderr
    assert trace.read_bytes() == before
