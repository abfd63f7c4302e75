"""etscope explain, on error codes and on real failures of the real runtime."""

import csv
import io
import re
from pathlib import Path

import numpy
import pytest
from support import paths, scripted

PTE, ETRECORD, FAILED = (paths.DATA / f"lookup.{kind}" for kind in ("pte", "etrecord", "failed.etdp"))


@pytest.mark.parametrize(
    "spelling",
    [
        "18",
        "018",
        "0x12",
        "0X12",
        "InvalidArgument",
        "INVALID_ARGUMENT",
        "Invalid argument",
        "Error::InvalidArgument",
    ],
)
def test_a_code_in_any_spelling(etscope, spelling):
    explained = etscope.json("explain", spelling)
    assert (explained["status"], explained["code"], explained["name"]) == ("error", 18, "InvalidArgument")


def test_every_code_in_executorchs_header(etscope):
    import executorch

    header = Path(executorch.__path__[0]) / "include/executorch/runtime/core/error.h"
    codes = re.findall(r"^  (\w+) = (0x\w+),", header.read_text(), re.MULTILINE)
    assert len(codes) > 20
    for name, number in codes:
        assert etscope("explain", number).stdout.startswith(
            f"{name} ({int(number, 16):#04x}, {int(number, 16)}): "
        )


def test_a_code_in_the_other_formats(etscope):
    (row,) = csv.DictReader(io.StringIO(etscope("explain", "20", "--format", "csv").stdout))
    assert (row["code"], row["name"]) == ("20", "OperatorMissing")
    assert etscope("explain", "20", "--format", "markdown").stdout.startswith("### OperatorMissing")
    assert etscope.json("explain", "0")["status"] == "ok"


@pytest.mark.parametrize("word", ["99", "0x", "18x", "4294967314", "Invalid", "", "99999999999999999999999"])
def test_what_is_no_code(etscope, word):
    result = etscope("explain", word, status=2)
    assert result.stdout == ""
    assert "neither a file nor one of ExecuTorch's error codes" in result.stderr


def test_a_file_comes_before_a_code(etscope, tmp_path):
    (tmp_path / "18").write_bytes(FAILED.read_bytes())
    assert etscope.json("explain", "18", cwd=tmp_path, status=1)["instruction"] == 4
    assert "No such file" in etscope("explain", "18.ets", cwd=tmp_path, status=2).stderr


def test_a_trace_is_needed(etscope):
    assert "give a trace or an error code" in etscope("explain", status=2).stderr
    assert "add a trace" in etscope("explain", PTE, status=2).stderr


def assert_names_the_table(explained):
    """The runtime's log has "instruction 0:4 in operator aten::embedding.out", and the model this line."""
    assert (explained["method"], explained["instruction"]) == ("forward", 4)
    assert (explained["operator"], explained["modules"]) == ("aten::embedding.out", ["table"])
    (source,) = explained["source"]
    assert (source["file"], source["line"]) == ("/home/user/project/models.py", 110)
    assert explained["shapes"] == [[10, 4], [1, 4]]


def test_an_etdump_of_a_failed_run(etscope):
    explained = etscope.json("explain", FAILED, PTE, ETRECORD, status=1)
    assert_names_the_table(explained)
    assert (explained["status"], explained["code"], explained["logs"]) == ("unfinished", None, [])
    assert (explained["complete_runs"], explained["evidence"]) == (2, "last_event")
    assert "embedding" in etscope.json("explain", FAILED, status=1)["operator"]


def test_the_text_of_an_etdumps_failure(etscope):
    assert etscope("explain", FAILED, PTE, ETRECORD, status=1).stdout == (
        "forward never finished: it stopped in instruction 4, aten::embedding.out\n"
        "\n"
        "  shapes     [10, 4] [1, 4]\n"
        "  module     table (torch.nn.modules.sparse.Embedding)\n"
        "  source     /home/user/project/models.py:110: return self.table(index).sum(dim=-1)\n"
        "  runs       the trace holds 2 complete executions before it\n"
        "\n"
        "ExecuTorch leaves Method::execute out of an ETDump when an instruction fails, and an ETDump stores no error code or log.\n"  # noqa: E501
        "A journal keeps both: repeat the run with `etscope run`.\n"
    )


def test_many_failures_are_listed_up_to_a_limit(etscope, tmp_path):
    explained = etscope.json("explain", *[FAILED] * 20, status=1)
    assert (explained["bad_runs"], explained["track"]) == (20, 19)
    assert [other["track"] for other in explained["others"]] == list(range(18, 3, -1))
    assert "20 runs in 20 files" in etscope("explain", *[FAILED] * 20, status=1).stdout
    journal = scripted.Journal()
    for _ in range(20):
        journal.end(journal.begin_run())
        journal.fail(0x12, 0)
    assert etscope("explain", journal.save(tmp_path / "t.ets"), status=1).stdout.endswith("  and 4 more\n")


@pytest.mark.parametrize(
    "name", ["cnn_portable.step", "cnn_portable.method_only", "cnn_xnnpack", "two_methods", "poisoned.values"]
)
def test_a_good_etdump(etscope, corpus, name):
    assert etscope.json("explain", corpus / f"{name}.etdp")["status"] == "ok"


@pytest.fixture(scope="module")
def journal(etscope, tmp_path_factory):
    """journal(program, input) runs a model that fails, and gives its trace."""

    def run(program, *inputs):
        folder = tmp_path_factory.mktemp("failure")
        (folder / "model.pte").write_bytes(program)
        options = ["-o", folder / "trace.ets"]
        for value in inputs:
            numpy.save(folder / "input.npy", value)
            options += ["--input", folder / "input.npy"]
        etscope("run", folder / "model.pte", *options, status=1)
        return folder / "trace.ets"

    return run


@pytest.fixture(scope="module")
def out_of_range(journal):
    return journal(PTE.read_bytes(), numpy.full((1, 4), 1e4, numpy.float32))


def test_an_index_out_of_range(etscope, out_of_range):
    explained = etscope.json("explain", out_of_range, PTE, ETRECORD, status=1)
    assert_names_the_table(explained)
    assert (explained["status"], explained["code"], explained["evidence"]) == ("error", 0x12, "error")
    assert explained["cause"].endswith("15645 >= weight.size(0) 10")
    assert explained["logs"][0] == f"E op_embedding.cpp:43: {explained['cause']}"


def test_a_wrong_input_has_no_instruction(etscope, journal):
    explained = etscope.json(
        "explain", journal(PTE.read_bytes(), numpy.zeros((1, 5), numpy.float32)), status=1
    )
    assert (explained["status"], explained["code"], explained["instruction"]) == ("error", 0x10, None)
    assert explained["cause"] == "input 0 is float32[1, 5], but forward takes float32[1, 4]"


def test_an_error_in_the_other_formats(etscope, out_of_range):
    text, table, markdown = (
        etscope("explain", out_of_range, PTE, ETRECORD, "--format", name, status=1).stdout
        for name in ("text", "csv", "markdown")
    )
    assert text.startswith(
        "forward failed with InvalidArgument (0x12) in instruction 4, aten::embedding.out\n"
    )
    (row,) = csv.DictReader(io.StringIO(table))
    assert (row["status"], row["code"], row["instruction"], row["modules"]) == ("error", "18", "4", "table")
    assert "- **module:** table" in markdown


@pytest.mark.parametrize(
    ("program", "old", "new", "code", "missing"),
    [
        (PTE, b"aten::abs", b"aten::abz", 0x14, "aten::abz.out"),
        (paths.DEMO / "model.pte", b"XnnpackBackend", b"MissingBackend", 0x20, "MissingBackend"),
        (paths.DEMO / "model.pte", b"XnnpackBackend", b"\x1b[2J<b>*Clear*", 0x20, "\x1b[2J<b>*Clear*"),
    ],
    ids=["operator", "backend", "escapes"],
)
def test_what_is_missing_is_named(etscope, journal, program, old, new, code, missing):
    trace = journal(program.read_bytes().replace(old, new))
    explained = etscope.json("explain", trace, status=1)
    assert (explained["phase"], explained["code"], explained["operator"]) == ("load", code, missing)
    assert explained["instruction"] is None
    assert missing in explained["cause"]
    assert "\x1b" not in etscope("explain", trace, status=1).stdout
    assert not re.search(r"(?<!\\)<b>", etscope("explain", trace, "--format", "markdown", status=1).stdout)
