"""Failures among many files are gathered by their cause and their line."""

import shutil
import zipfile

import numpy
import pytest
from support import paths
from support.scripted import Journal

CASES = paths.DATA / "failures"
LOOKUP = [paths.DATA / "lookup.pte", paths.DATA / "lookup.etrecord"]


def phone(path, instruction, message=None, **labels):
    """A good run, and then one that fails with `message` or else never ends."""
    journal = Journal()
    for key, value in labels.items():
        journal.call("ets_recorder_set_attribute", key.encode(), value.encode())
    journal.run({f"op{number}.out": 10 for number in range(3)})
    span = journal.begin_run()
    for number in range(instruction):
        journal.kernel(number, f"op{number}.out", 10)
    if message:
        journal.kernel(instruction, f"op{instruction}.out", 10)
        journal.log(message)
        journal.end(span)
        journal.fail(0x12, instruction)
    else:
        journal.begin("OPERATOR_CALL", instruction)
        journal.begin(f"native_call_op{instruction}.out", instruction)
    journal.save(path)


@pytest.fixture(scope="module")
def phones(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phones")
    for number in range(20):
        phone(folder / f"crash{number:02}.ets", 2, device="watch", build=str(number))
    for number in range(3):
        phone(folder / f"range{number}.ets", 1, f"value {7**number} at {hex(0xABC * number)} is too large")
    phone(folder / "type.ets", 1, "the type is wrong")
    for number in range(2):
        phone(folder / f"elsewhere{number}.ets", 0, "the type is wrong")
    journal = Journal()
    journal.run({f"op{number}.out": 10 for number in range(3)})
    journal.save(folder / "fine.ets")
    return folder


def test_every_failure_is_counted_under_its_cause_and_place(etscope, phones):
    answer = etscope.json("explain", ".", cwd=phones, status=1)
    assert (answer["files"], answer["bad_files"], answer["bad_runs"]) == (27, 26, 26)
    fields = ("bad_files", "status", "operator", "file", "labels")
    assert [tuple(group[field] for field in fields) for group in answer["groups"]] == [
        (20, "unfinished", "op2.out", "./crash19.ets", {"device": "watch"}),
        (3, "error", "op1.out", "./range2.ets", {}),
        (2, "error", "op0.out", "./elsewhere1.ets", {}),
        (1, "error", "op1.out", "./type.ets", {}),
    ]
    assert answer["groups"][0]["examples"] == [f"./crash{number}.ets" for number in range(19, 14, -1)]


def test_the_text_leads_with_what_most_files_have(etscope, phones):
    assert etscope("explain", ".", cwd=phones, status=1).stdout.startswith(
        """26 runs went wrong, in 26 of 27 files

20 runs in 20 files: forward never finished: it stopped in instruction 2, op2.out
  all have   device=watch
  files      ./crash19.ets, ./crash18.ets, ./crash17.ets, ./crash16.ets, ./crash15.ets, ...

3 runs in 3 files: forward failed with InvalidArgument (0x12) in instruction 1, op1.out
  cause      value 49 at 0x1578 is too large
"""
    )


def test_real_failures_get_the_line_of_their_own_program_among_several(etscope, tmp_path):
    for index in (10_000, 20_000):
        numpy.save(tmp_path / "index.npy", numpy.full((1, 4), index, numpy.float32))
        etscope(
            "run", LOOKUP[0], "--input", tmp_path / "index.npy", "-o", tmp_path / f"{index}.ets", status=1
        )
    (tmp_path / "index.npy").unlink()
    missing = CASES / "missing-operators"
    etscope("run", missing / "model.pte", "-o", tmp_path / "load.ets", status=1)
    groups = etscope.json("explain", tmp_path, *LOOKUP, missing, status=1)["groups"]
    assert [(group["bad_files"], group["rule"]) for group in groups] == [
        (2, "index_out_of_range"),
        (1, "missing_operators"),
    ]
    assert "self.table(index)" in groups[0]["source"][0]["text"]
    assert (
        groups[1]["missing"] == etscope.json("explain", tmp_path / "load.ets", missing, status=1)["missing"]
    )
    assert groups[1]["missing"][0]["source"]


def test_logs_are_gathered_too(etscope, tmp_path):
    for number in range(20):
        shutil.copy(CASES / "lookup.logcat.txt", tmp_path / f"{number}.txt")
    (group,) = etscope.json("explain", tmp_path, *LOOKUP, status=1)["groups"]
    assert group["bad_files"] == 20 and "self.table(index)" in group["source"][0]["text"]


def test_a_line_is_the_same_place_in_a_model_exported_on_windows(etscope, tmp_path):
    program = LOOKUP[0].read_bytes()
    (tmp_path / "linux.pte").write_bytes(program)
    shutil.copy(LOOKUP[1], tmp_path / "linux.etrecord")
    # Any change to the program gives it another fingerprint, and the runtime never reads this text.
    (tmp_path / "windows.pte").write_bytes(program.replace(b"builtins", b"BUILTINS"))
    with zipfile.ZipFile(LOOKUP[1]) as source, zipfile.ZipFile(tmp_path / "windows.etrecord", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"/home/user/project/", rb"C:\\project\\"))
    numpy.save(tmp_path / "index.npy", numpy.full((1, 4), 10_000, numpy.float32))
    for system in ("linux", "windows"):
        etscope("run", f"{system}.pte", "--input", "index.npy", "-o", f"{system}.ets", cwd=tmp_path, status=1)
    (tmp_path / "index.npy").unlink()
    answer = etscope.json("explain", tmp_path, status=1)
    files = {incident["source"][0]["file"] for incident in (answer, *answer["others"])}
    assert files == {"/home/user/project/models.py", r"C:\project\models.py"}
    assert [group["bad_files"] for group in answer["groups"]] == [2]
