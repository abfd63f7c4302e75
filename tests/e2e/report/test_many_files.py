"""Folders, gzip, several programs, and bad files among many."""

import gzip
import re
import resource
import shutil
import struct
import subprocess
import sys
import zipfile

import pytest
from support import paths
from support.command import Command
from support.scripted import Journal

LOOKUP = [paths.DATA / "lookup.pte", paths.DATA / "lookup.etrecord"]
DEMO = [paths.DEMO / "model.pte", paths.DEMO / "model.etrecord"]
DUMP = paths.ROOT / "tests" / "fuzz" / "model" / "model.etdp"
MORE_THAN_ARE_HELD = 260
RECORDING_ID_AT = 72  # See docs/journal-format.md.


def executions(answer):
    return [group for group in answer["groups"] if group["phase"] == "execute"]


def sources(group):
    return {(source["file"], source["line"]) for row in group["rows"] for source in row["source"]}


def scripted(path, times, **labels):
    journal = Journal()
    for key, value in labels.items():
        journal.call("ets_recorder_set_attribute", key.encode(), value.encode())
    for ticks in times:
        journal.run({"mm.out": ticks})
    return journal.save(path)


@pytest.fixture(scope="module")
def traces(etscope, tmp_path_factory):
    """A real trace of each of two programs."""
    folder = tmp_path_factory.mktemp("traces")
    etscope("run", DEMO[0], "--runs", 3, "-o", folder / "demo.ets")
    etscope("run", LOOKUP[0], "--runs", 4, "--tensors", "all", "-o", folder / "lookup.ets")
    return folder


# ---- gzip ----


@pytest.mark.parametrize(
    "trace", [DUMP, paths.DATA / "journal_v1.ets", paths.DATA / "record/wrap.journal.log"]
)
def test_a_gzipped_trace_reads_as_the_plain_one(etscope, tmp_path, trace):
    data = trace.read_bytes()
    (tmp_path / "one.gz").write_bytes(gzip.compress(data))
    (tmp_path / "members.gz").write_bytes(gzip.compress(data[:100]) + gzip.compress(data[100:]))
    assert etscope.events(tmp_path / "one.gz") == etscope.events(trace) != []
    assert etscope.events(tmp_path / "members.gz") == etscope.events(trace)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-20], "is cut short at byte"),
        (lambda data: data[:-8] + bytes(4) + data[-4:], "incorrect data check"),
        (lambda data: data[:2], "is cut short at byte 2"),
    ],
)
def test_a_bad_gzip_file_is_refused(etscope, tmp_path, spoil, cause):
    (tmp_path / "t.gz").write_bytes(spoil(gzip.compress(DUMP.read_bytes())))
    message = " ".join(etscope("report", tmp_path / "t.gz", status=2).stderr.split())
    assert "t.gz: the gzip file" in message and cause in message


def test_a_gzipped_program_labels_a_trace_but_does_not_run(etscope, traces, tmp_path):
    packed = tmp_path / "lookup.pte.gz"
    packed.write_bytes(gzip.compress(LOOKUP[0].read_bytes()))
    assert "aten::embedding.out" in etscope("report", traces / "lookup.ets", packed).stdout
    assert "unpack it to run it" in " ".join(etscope("run", packed, status=2).stderr.split())


# ---- Several programs ----


def test_each_trace_gets_the_labels_of_its_own_program(etscope, traces):
    together = etscope.json(
        "report", *LOOKUP, traces, *reversed(DEMO), DUMP, *paths.file_set(DUMP.parent, "model")[1:]
    )
    alone = [
        etscope.execution(traces / "demo.ets", *DEMO),
        etscope.execution(traces / "lookup.ets", *LOOKUP),
        etscope.execution(*paths.file_set(DUMP.parent, "model")),
    ]
    assert together["warnings"] == []
    assert [group["rows"] for group in executions(together)] == [group["rows"] for group in alone]
    assert all(sources(group) for group in alone)
    assert executions(together)[1]["program"] == str(LOOKUP[0])
    assert executions(together)[1]["title"] == f"forward, of {LOOKUP[0]}"


def test_a_trace_of_a_program_that_was_not_given_gets_no_labels(etscope, traces):
    answer = etscope.json("report", traces, *DEMO, DUMP.with_suffix(".pte"), LOOKUP[1])
    assert [bool(sources(group)) for group in executions(answer)] == [True, False]
    assert answer["warnings"] == [
        f"{traces}/lookup.ets: its runs of forward are of none of the programs that were given"
    ]


def test_records_with_no_programs_are_matched_by_their_content(etscope):
    folder = paths.DATA / "qnn"
    together = executions(etscope.json("report", folder, "--by", "module"))
    pairs = [("cnn", "cnn"), ("decode", "methods"), ("prefill", "methods"), ("transformer", "transformer")]
    assert [group["rows"] for group in together] == [
        etscope.execution(folder / f"{trace}.ets", folder / f"{record}.etrecord", "--by", "module")["rows"]
        for trace, record in pairs
    ]


def moved_record(path):
    """The record of the same model, from a file that has 1,000 more lines above it."""
    with zipfile.ZipFile(LOOKUP[1]) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b", line 1", b", line 11"))


def test_of_records_that_both_match_the_programs_namesake_is_taken(etscope, traces, tmp_path):
    shutil.copy(LOOKUP[0], tmp_path / "v2.pte")
    shutil.copy(LOOKUP[1], tmp_path / "v1.etrecord")
    moved_record(tmp_path / "v2.etrecord")
    trace = traces / "lookup.ets"
    moved = sources(etscope.execution(trace, tmp_path / "v2.etrecord"))
    assert moved != sources(etscope.execution(trace, *LOOKUP))
    assert sources(etscope.execution(trace, tmp_path)) == moved

    (tmp_path / "v2.pte").rename(tmp_path / "v3.pte")
    answer = etscope.json("report", trace, tmp_path)
    assert sources(executions(answer)[0]) == set()
    assert "which differ, so they have no modules or lines" in answer["warnings"][0]

    shutil.copy(tmp_path / "v2.etrecord", tmp_path / "v1.etrecord")
    assert sources(etscope.execution(trace, tmp_path)) == moved


def test_records_from_two_windows_folders_do_not_differ(etscope, traces, tmp_path):
    for user in ["ann", "bob"]:
        path = rf"C:\\Users\\{user}\\models.py".encode()
        with zipfile.ZipFile(LOOKUP[1]) as old, zipfile.ZipFile(tmp_path / f"{user}.etrecord", "w") as new:
            for name in old.namelist():
                new.writestr(name, old.read(name).replace(b"/home/user/project/models.py", path))
    answer = etscope.json("report", traces / "lookup.ets", tmp_path)
    assert answer["warnings"] == []
    assert {file for file, _ in sources(executions(answer)[0])} == {r"C:\Users\ann\models.py"}


@pytest.mark.parametrize("command", ["check", "memory", "run"])
def test_a_command_about_one_program_refuses_two(etscope, command):
    assert "only one program" in etscope(command, DEMO[0], LOOKUP[0], status=2).stderr


# ---- Folders and bad files ----


def test_a_folder_stands_for_the_files_beneath_it_each_once(etscope, tmp_path):
    (tmp_path / "a" / "deep").mkdir(parents=True)
    scripted(tmp_path / "a" / "deep" / "one.ets", [100])
    scripted(tmp_path / "b.ets", [200, 300])
    scripted(tmp_path / ".partial.ets", [9000])
    (tmp_path / "a" / "link.ets").symlink_to(tmp_path / "b.ets")
    (tmp_path / "a" / "circle").symlink_to(tmp_path)
    group = etscope.execution(tmp_path, tmp_path / "b.ets")
    assert (group["runs"], group["total"]["mean"]) == (3, 200)


def test_bad_files_are_named_and_summed_up(etscope, tmp_path):
    good = scripted(tmp_path / "good.ets", [100])
    for number in range(20):
        (tmp_path / f"empty{number:02}.ets").touch()
    (tmp_path / "cut.etdp").write_bytes(DUMP.read_bytes()[:2000])
    (tmp_path / "cut.pte").write_bytes(LOOKUP[0].read_bytes()[:200])
    answer = etscope.json("report", tmp_path)
    assert answer["groups"] == etscope.json("report", good)["groups"]
    assert len(answer["skipped_files"]) == 22
    assert answer["skipped_files"][-1] == {"file": f"{tmp_path}/empty19.ets", "reason": "is empty"}
    warnings = [warning.replace(f"{tmp_path}/", "") for warning in answer["warnings"]]
    assert [warning.split(":")[0] for warning in warnings[:2]] == ["cut.etdp", "cut.pte"]
    assert warnings[2:] == [
        *(f"empty0{number}.ets: is empty, and is left out" for number in range(3)),
        "and likewise 17 more files: empty03.ets, empty04.ets, empty05.ets, empty06.ets, empty07.ets, ...",
    ]


def test_a_bad_file_that_was_named_is_skipped_only_among_several_traces(etscope, tmp_path):
    one, two = scripted(tmp_path / "1.ets", [100]), scripted(tmp_path / "2.ets", [100])
    for name in ("bad.ets", "bad.pte"):
        (tmp_path / name).write_text("<html>")
    assert "bad.ets: is not a journal" in etscope("report", one, two, tmp_path / "bad.ets").stderr
    assert "bad.ets: is not a journal" in etscope("report", one, tmp_path / "bad.ets", status=2).stderr
    assert "bad.pte: is not a journal" in etscope("report", one, two, tmp_path / "bad.pte", status=2).stderr
    assert "No such file" in etscope("report", one, two, tmp_path / "3.ets", status=2).stderr


def test_a_folder_with_nothing_to_read_is_an_error(etscope, tmp_path):
    assert "is a folder with no files in it" in etscope("report", tmp_path, status=2).stderr
    (tmp_path / "t.ets").touch()
    assert "t.ets: is empty" in etscope("report", tmp_path, status=2).stderr


# ---- More traces than are kept open ----


@pytest.fixture(scope="module")
def padding(tmp_path_factory):
    """Traces with no runs, which use up the room for open files."""
    folder = tmp_path_factory.mktemp("padding")
    empty = scripted(folder / "0.ets", []).read_bytes()
    for number in range(1, MORE_THAN_ARE_HELD):
        (folder / f"{number}.ets").write_bytes(empty)
    return list(folder.iterdir())


def without_tracks(answer):
    if isinstance(answer, dict):
        return {key: without_tracks(value) for key, value in answer.items() if key not in ("track", "files")}
    return [without_tracks(item) for item in answer] if isinstance(answer, list) else answer


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))


def test_traces_that_are_opened_again_give_the_same_answers(etscope, traces, padding, tmp_path):
    packed = tmp_path / "dump.gz"
    packed.write_bytes(gzip.compress(DUMP.read_bytes()))
    others = ["journal_v1_stream.ets", "record/wrap.journal.log", "qnn/cnn.ets", "failures/fleet/phone2.ets"]
    files = [traces, packed, *(paths.DATA / name for name in others), *DEMO, *LOOKUP]
    for question, status in (["report", "--by", "instruction"], 0), (["explain"], 1):
        again = etscope.json(*question, *padding, *files, status=status, preexec_fn=few_descriptors)
        assert without_tracks(again) == without_tracks(etscope.json(*question, *files, status=status))
    assert without_tracks(etscope.events(*padding, *files)) == without_tracks(etscope.events(*files))
    values = [traces / "lookup.ets", *LOOKUP]
    assert etscope.json("tensors", *padding, *values) == etscope.json("tensors", *values)
    assert (
        etscope("inspect", "--etdump_path", packed).stdout == etscope("inspect", "--etdump_path", DUMP).stdout
    )
    for form in ("html", "chrome"):
        etscope("export", *padding, *files, "--to", form, "-o", tmp_path / form)


def test_memory_does_not_grow_with_the_number_of_traces(tmp_path):
    """Their index would take about 20 MiB. A sanitizer reserves more than any limit allows."""
    released, fleet, scratch = Command(paths.BUILD / "etscope"), tmp_path / "fleet", tmp_path / "scratch"
    fleet.mkdir()
    scratch.mkdir()
    trace = bytearray(scripted(tmp_path / "t.ets", range(100, 150)).read_bytes())
    for number in range(2000):
        struct.pack_into("<Q", trace, RECORDING_ID_AT, number + 1)
        (fleet / f"{number}.ets").write_bytes(trace)

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (10 << 20,) * 2)

    spilled = released.json("report", fleet, env={"TMPDIR": str(scratch)}, preexec_fn=limit)
    (group,) = executions(spilled)
    assert (group["runs"], group["total"]["min"], group["total"]["max"]) == (100_000, 100, 149)
    assert list(scratch.iterdir()) == []

    nowhere = {"TMPDIR": str(tmp_path / "missing")}
    assert "out of memory" in released("report", fleet, env=nowhere, preexec_fn=limit, status=2).stderr
    assert released.json("report", fleet, env=nowhere) == spilled

    # Unlike the command, a program that embeds the library may not ignore SIGXFSZ.
    script = f"""
import etscope, resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
etscope.load({str(fleet)!r}).close()
"""
    subprocess.run([sys.executable, "-B", "-c", script], cwd=paths.ROOT / "bindings" / "python", check=True)


def test_a_trace_that_changes_before_it_is_opened_again_is_an_error(padding, tmp_path):
    import etscope

    profile = etscope.load(*padding, scripted(tmp_path / "t.ets", [100, 200]))
    scripted(tmp_path / "t.ets", [100, 300])
    with pytest.raises(etscope.EtscopeError, match=r"t\.ets: has changed since it was opened"):
        profile.report()


# ---- By file, and the app's labels ----


def test_by_file_ranks_the_traces_and_gives_their_labels(etscope, tmp_path):
    scripted(tmp_path / "a.ets", [100, 110, 900], device="Pixel µ", app="2", threads="2")
    scripted(tmp_path / "b.ets", [200, 300], device="watch", app="2", threads="2")
    journal = Journal()
    journal.call("ets_recorder_set_attribute", b"threads", b"2")
    journal.call("ets_recorder_set_attribute", b"app", b"2")
    journal.begin_run()
    journal.kernel(0, "mm.out", 50)
    journal.save(tmp_path / "c.ets")
    group = etscope.execution(".", "--by", "file", cwd=tmp_path)
    assert (group["files"], group["labels"]) == (3, {"app": "2"})
    fields = ("name", "calls", "typical", "self", "max", "detail", "labels")
    assert [tuple(row[field] for field in fields) for row in group["rows"]] == [
        ("./b.ets", 2, 250, 250, 300, None, {"app": "2", "device": "watch"}),
        ("./a.ets", 3, 110, 370, 900, None, {"app": "2", "device": "Pixel µ"}),
        ("./c.ets", 0, None, None, None, "1 unfinished", {"app": "2"}),
    ]
    text = etscope("report", ".", "--by", "file", cwd=tmp_path)
    assert re.search(r"250 ns .* 2  \./b\.ets  app=2, device=watch", text.stdout)
    assert (
        "different devices" not in text.stderr and "different devices" in etscope("report", tmp_path).stderr
    )
    by_run = etscope.execution(tmp_path, "--by", "run")["rows"]
    assert [row["labels"].get("device") for row in by_run] == [*["Pixel µ"] * 3, "watch", "watch", None]
    assert "takes no filter" in etscope("report", tmp_path, "--by", "file", "--op", "mm", status=2).stderr


# ---- Saves of one recorder ----


def test_the_losses_of_a_full_recorder_are_those_of_its_last_save_in_any_order(etscope, tmp_path):
    journal = Journal(recording=7, memory_size=8192)
    for name, runs in ("early.ets", 500), ("late.ets", 300):
        for _ in range(runs):
            journal.run({"mm.out": 100})
        assert journal.call("ets_recorder_save_file", bytes(tmp_path / name), None) == 0
    journal.close()
    early, late = tmp_path / "early.ets", tmp_path / "late.ets"
    lost = [
        etscope.json("report", *files)["dropped"]["spans"]
        for files in ([early], [early, late], [late, early])
    ]
    assert lost[0] > 0 and lost[1:] == [lost[0] + 300 * 3] * 2
