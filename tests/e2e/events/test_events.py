"""`etscope events` and the ETDump reader, against flatc."""

import csv
import io
import json
import subprocess

import pytest
from fuzz.seeds import journals
from support import etdump, paths, schemas
from support.scripted import Journal

DUMPS = [
    path
    for folder in ("corpus", "public")
    for path in paths.reference_files(folder, "*.etdp", "*.etdump")
    if "corrupt" not in path.name
]


def expected_tensor(tensor):
    return {
        "dtype": schemas.dtype(tensor["scalar_type"]),
        "sizes": tensor.get("sizes", []),
        "shape": tensor.get("sizes", []),
        "strides": tensor.get("strides") or None,
        "state": "external",
        "offset": None if tensor["offset"] < 0 else tensor["offset"],
    }


def expected_value(value):
    fields = {"output": value.get("output", {}).get("bool_val", False)}
    kind = value["val"].lower()
    if kind == "tensor":
        return {**fields, "kind": kind, "tensors": [expected_tensor(value["tensor"])]}
    if kind == "tensorlist":
        tensors = [expected_tensor(tensor) for tensor in value["tensor_list"]["tensors"]]
        return {**fields, "kind": "tensor_list", "tensors": tensors}
    if kind == "null":
        return {**fields, "kind": "none"}
    return {**fields, "kind": kind.replace("float", "double"), "value": value[f"{kind}_value"][f"{kind}_val"]}


def expected_event(block, event):
    ((kind, stored),) = event.items()
    identifier = stored.get("delegate_debug_id_int", -1)
    chain = stored.get("chain_index", -1)
    fields = {
        "block": block.get("name"),
        "method": None,
        "track": 0,
        "name": stored.get("name"),
        "chain": -1 if chain == 2**64 - 1 else chain,
        "instruction": stored.get("instruction_id", 0),
        "delegate_id": None if identifier == -1 else identifier,
        "delegate_name": stored.get("delegate_debug_id_str"),
        "metadata": bytes(stored.get("delegate_debug_metadata", [])).hex() or None,
        "clock": None,
        "start": None,
        "end": None,
        "run_flags": None,
    }
    if kind == "profile_event":
        times = {"start": str(stored["start_time"]), "end": str(stored["end_time"])}
        return {**fields, "type": "span", "open": False, **times}
    if kind == "debug_event":
        return {**fields, "type": "value", **expected_value(stored["debug_entry"])}
    allocator = {"allocator": stored["allocator_id"], **block["allocators"][stored["allocator_id"] - 1]}
    return {**fields, "type": "allocation", "bytes": stored["allocation_size"], **allocator}


def expected_events(path):
    blocks = schemas.decode(schemas.ETDUMP, path, "--size-prefixed")["run_data"]
    return [
        {"run": run, **expected_event(block, event)}
        for run, block in enumerate(blocks)
        for event in block.get("events", [])
    ]


def value(kind, instruction=1, **fields):
    return {"debug_event": {"instruction_id": instruction, "debug_entry": {"val": kind, **fields}}}


HALF = {"scalar_type": "HALF", "sizes": [2, 3], "strides": [1, 2], "offset": 64}
EMPTY = {"scalar_type": "BFLOAT16", "sizes": [0], "strides": [1], "offset": -1}
BLOCKS = [
    {"name": "Default"},
    {
        "name": "Execute",
        "allocators": [{"name": "pool"}],
        "events": [
            {"allocation_event": {"allocator_id": 1, "allocation_size": 2**40}},
            *etdump.delegate_call(
                0, 10, 2**64 - 1, etdump.delegated(0, 11, 12, b"\x00\xff"), etdump.delegated("GEMM", 12, 13)
            ),
            etdump.span("", 20, 30, 1),
            value("Null"),
            value("Int", int_value={"int_val": -(2**63)}),
            value("Bool", bool_value={"bool_val": True}),
            value("Float", float_value={"float_val": 0.5}),
            value("Double", double_value={"double_val": -2.25}),
            value("Tensor", tensor=HALF, output={"bool_val": True}),
            value("TensorList", tensor_list={"tensors": [HALF, EMPTY]}),
        ],
    },
]


@pytest.fixture(scope="module")
def every_kind(tmp_path_factory):
    return etdump.write(tmp_path_factory.mktemp("events") / "every_kind.etdp", BLOCKS)


@pytest.mark.parametrize("path", DUMPS, ids=lambda path: path.name)
def test_reference_dumps_agree_with_flatc(etscope, path):
    assert etscope.events(path) == expected_events(path)


def test_every_kind_of_event_agrees_with_flatc(etscope, every_kind):
    assert etscope.events(every_kind) == expected_events(every_kind)


def test_text(etscope, every_kind):
    assert etscope("events", every_kind).stdout == (
        """\
Run 0: Default, 0 events

Run 1: Execute, 12 events
  Type        Instruction                 Start                   End  Event
  allocation                                                           pool  1099511627776 bytes
  span                  0                    11                    12  delegate #0  metadata 00ff
  span                  0                    12                    13  delegate GEMM
  span                  0                    10  18446744073709551615  DELEGATE_CALL
  span                  1                    20                    30
  value                 1                                              none
  value                 1                                              -9223372036854775808
  value                 1                                              true
  value                 1                                              0.5
  value                 1                                              -2.25
  value                 1                                              output float16[2, 3] at 64
  value                 1                                              float16[2, 3] at 64; bfloat16[0] at -1
"""
    )


def test_csv_and_markdown_have_the_fields_of_json(etscope, every_kind):
    expected = expected_events(every_kind)
    rows = list(csv.DictReader(io.StringIO(etscope("events", every_kind, "--format", "csv").stdout)))
    for row, event in zip(rows, expected, strict=True):
        del row["detail"]
        assert row == {key: "" if event[key] is None else str(event[key]) for key in row}
    lines = etscope("events", every_kind, "--format", "markdown").stdout.splitlines()
    assert [line.count("|") for line in lines] == [17] * (len(expected) + 2)
    assert lines[3].startswith("| 1 | Execute | span |  | 0 |  | 0 | 0 | 0 |  | 00ff |  | 11 | 12 |")


def test_values_that_are_not_finite_stay_visible(etscope, tmp_path):
    events = [value("Double", double_value={"double_val": text}) for text in ("nan", "-inf")]
    path = etdump.write(tmp_path / "nan.etdp", [etdump.block("Execute", *events)])
    assert [event["value"] for event in etscope.events(path)] == ["NaN", "-Infinity"]


def test_names_stay_text(etscope, tmp_path):
    name = '=1+1|"\x1b[2J\n</script>'
    path = etdump.write(tmp_path / "names.etdp", [etdump.block(name, etdump.span(name, 1, 2))])
    assert etscope.events(path)[0]["name"] == name
    for form in ("text", "markdown", "csv"):
        output = etscope("events", path, "--format", form).stdout
        assert "\x1b" not in output
        assert len(output.splitlines()) <= 3
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(output)) for cell in row)


def test_size_prefix_and_trailing_bytes_are_optional(etscope, every_kind, tmp_path):
    (tmp_path / "bare").write_bytes(etdump.flatc(schemas.ETDUMP, {"run_data": BLOCKS}))
    (tmp_path / "trailing").write_bytes(every_kind.read_bytes() * 2 + b"\xff")
    assert etscope.events(tmp_path / "bare") == expected_events(every_kind)
    assert etscope.events(tmp_path / "trailing") == expected_events(every_kind)


def test_several_dumps_are_tracks(etscope, every_kind):
    places = {(event["run"], event["track"]) for event in etscope.events(every_kind, every_kind)}
    assert places == {(1, 0), (3, 1)}


def test_what_only_a_journal_has(etscope, tmp_path):
    """tests/fuzz/write_journal.c says what was recorded."""
    path = tmp_path / "trace.ets"
    path.write_bytes(journals(paths.COMMAND.parent, forms=["file"])[0])
    events = etscope.events(path)
    assert {(event["method"], event["clock"]) for event in events} == {("forward", "custom")}
    assert [event["name"] for event in events if event.get("open")][-2:] == [
        "OPERATOR_CALL",
        "Method::execute",
    ]
    flags = {event["run_flags"] for event in events}
    assert flags == {None, "warm-up, cut, failed", "unfinished"}  # The failed run abandons a span.
    rows = csv.DictReader(io.StringIO(etscope("events", path, "--format", "csv").stdout))
    assert [row["run_flags"] or None for row in rows] == [event["run_flags"] for event in events]
    log = [event for event in events if event["type"] == "log"][-1]
    fields = ("level", "file", "line", "function", "message", "start")
    assert [log[field] for field in fields] == ["E", "op.cpp", 5, "run", "Check failed", "9"]
    tensors = {tensor["state"]: tensor for event in events for tensor in event.get("tensors", [])}
    assert set(tensors) == {"stored", "summary"}
    assert tensors["summary"]["min"] <= tensors["summary"]["mean"] <= tensors["summary"]["max"]

    text = etscope("events", path).stdout
    for phrase in (
        "E op.cpp:5 Check failed",
        ", warm-up",
        ", failed",
        ", unfinished",
        "OPERATOR_CALL  never ended",
    ):
        assert phrase in text


def refusal(etscope, path):
    result = etscope("events", path, status=2)
    assert result.stdout == ""
    assert str(path) in result.stderr
    return " ".join(result.stderr.split())


def test_a_cut_dump_is_said_to_be_cut(etscope, every_kind, tmp_path):
    whole = every_kind.read_bytes()
    path = tmp_path / "short.etdp"
    for size in (12, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:size])
        assert f"cut short at byte {size} of {len(whole)}" in refusal(etscope, path)
    path.write_bytes(whole[4 : len(whole) // 2])
    assert "as if cut short" in refusal(etscope, path)


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ({}, "an event is of no known kind"),
        (value("Tensor"), "a logged value has no content"),
        (value("Tensor", tensor={**HALF, "sizes": [2, -3]}), "impossible sizes"),
        (value("Tensor", tensor={**HALF, "sizes": [2**40, 2**40]}), "impossible sizes"),
        (value("Tensor", tensor={**HALF, "strides": [1]}), "2 sizes but 1 strides"),
        (value("Tensor", tensor={**HALF, "sizes": [1] * 65}), "65 dimensions, and the most is 64"),
    ],
)
def test_a_damaged_dump_is_refused_by_cause(etscope, tmp_path, event, cause):
    assert cause in refusal(etscope, etdump.write(tmp_path / "bad.etdp", [etdump.block("Execute", event)]))


def test_a_newer_version_is_refused(etscope, tmp_path):
    path = tmp_path / "newer.etdp"
    path.write_bytes(etdump.flatc(schemas.ETDUMP, {"version": 1, "run_data": BLOCKS}))
    assert "its version is 1" in refusal(etscope, path)


def test_the_layout_of_0_1_is_refused(etscope, tmp_path):
    """No dump from 0.1 is at hand, so this one has today's schema without the field that 0.2 inserted."""
    schema = etdump.WHEEL / schemas.ETDUMP
    lines = [line for line in schema.read_text().splitlines() if "bundled_input_index" not in line]
    (tmp_path / "old.fbs").write_text("\n".join(lines))
    path = tmp_path / "old.etdp"
    document = {"run_data": [etdump.load(1, 2)]}
    path.write_bytes(etdump.flatc(tmp_path / "old.fbs", document, "-I", schema.parent, "--size-prefixed"))
    assert "layout of ExecuTorch 0.1" in refusal(etscope, path)


def test_the_dump_that_a_half_tensor_spoils_is_refused(etscope, corpus):
    assert "half or bfloat16 tensor" in refusal(etscope, corpus / "half.corrupt.etdp")


def test_other_files_are_refused(etscope, tmp_path):
    assert "is not a journal, an ETDump" in refusal(etscope, paths.ROOT / "LICENSE")
    assert "has no events" in refusal(etscope, paths.DEMO / "model.pte")
    (tmp_path / "nothing").touch()
    assert "is empty" in refusal(etscope, tmp_path / "nothing")


def test_a_full_disk_is_an_error(every_kind):
    with open("/dev/full", "w") as full:
        result = subprocess.run([paths.COMMAND, "events", every_kind], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 2


def test_numbers_of_every_length_are_written_whole(etscope, tmp_path):
    times = [0, 2**64 - 1, *(10**digits + step for digits in range(1, 20) for step in (-1, 0))]
    spans = [etdump.span("s", time, time, -(2**31)) for time in times]
    events = etscope.events(etdump.write(tmp_path / "t.etdp", [etdump.block("Execute", *spans)]))
    assert [event["start"] for event in events] == list(map(str, times))
    assert {event["instruction"] for event in events} == {-(2**31)}


def test_json_escapes_any_byte_wherever_it_lies_in_a_word(etscope, tmp_path):
    names = [b"a" * at + bytes([byte]) + b"z" * 9 for byte in range(1, 256) for at in range(9)]
    journal = Journal(names_size=1 << 17)
    for name in names:
        journal.end(journal.begin(name))
    text = etscope("events", journal.save(tmp_path / "t.ets"), "--format", "json").stdout
    assert [json.loads(line)["name"] for line in text.splitlines()] == [
        n.decode(errors="replace") for n in names
    ]
    assert set(text) <= set(map(chr, range(ord(" "), ord("~") + 1))) - {"<"} | {"\n"}
