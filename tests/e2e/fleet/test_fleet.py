"""`python -m etscope.fleet` on DuckDB. tests/more/fleet has it on Spark."""

import csv
import fcntl
import gzip
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout

import duckdb
import numpy as np
import pytest
from etscope.fleet import _ingest
from etscope.fleet.__main__ import main
from scipy.stats import mannwhitneyu
from support import etdump, fleet, paths
from support.docs import assert_shows, block
from support.scripted import Journal, as_bytes

MODELS = ["--models", *fleet.COMPANIONS]


def run(*words, status=0):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as errors:
        assert main(list(map(str, words))) == status, errors.getvalue()
    return errors.getvalue() if status else out.getvalue()


def ask(*words):
    return json.loads(run(*words, "--format", "json"))


def fates(*words):
    return {fate: count for fate, count in ask("ingest", *words).items() if count and fate != "examples"}


def labelled(recording=0, **labels):
    journal = Journal(recording=recording)
    for key, value in labels.items():
        assert journal.call("ets_recorder_set_attribute", as_bytes(key), as_bytes(value)) == 0
    return journal


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    made = fleet.plan(tmp_path_factory.mktemp("fleet") / "traces", 240)
    fleet.play(made)
    fleet.add_damaged(made[0].trace.parents[1], made[0].trace, 4)
    for session in made[1::3]:
        fleet.compress(session)
    return made


@pytest.fixture(scope="module")
def traces(sessions):
    return sessions[0].trace.parents[1]


@pytest.fixture(scope="module")
def store(traces):
    store = traces.parent / "a=1 [store]*"
    assert fates(store, traces, *MODELS) == {"added": 240, "bad": 4}
    return store


def test_it_finds_the_planted_line_and_device(store):
    first = ask("slower", store, "v1", "v2", "--min-share", "3")["rows"][0]
    assert first["labels"] == {"device": fleet.SLOW_DEVICE}
    assert first["name"] == fleet.line_of("v2", "smooth(x, self.taps)")
    assert (first["old_recordings"], first["new_recordings"]) == (30, 30)
    assert first["change"] > 1  # It does four times the work.
    by_op = ask("slower", store, "v1", "v2", "--by", "op", "--where", f"device={fleet.SLOW_DEVICE}", "--per")
    assert (by_op["rows"][0]["labels"], by_op["rows"][0]["name"]) == ({}, "fleet::smooth.out")


def test_a_line_that_was_only_reworded_is_not_new_work(store):
    rows = ask("slower", store, "v1", "v2", "--min-share", "0")["rows"]
    assert [row["name"] for row in rows if row["old"] is None] == []


def test_it_finds_each_failure_at_its_line(store, sessions):
    kinds = {
        "crash": ("unfinished", "fleet.limit"),
        "error": ("error", "speakers(speaker)"),
        "nan": ("nan", "log("),
    }
    wanted = Counter(
        (s.device, s.version, kinds[s.fate][0], fleet.line_of(s.version, kinds[s.fate][1]))
        for s in sessions
        if s.fate in kinds
    )
    rows = ask("failures", store)["rows"]
    assert {
        (*row["labels"].values(), row["status"], row["source"]): row["recordings"] for row in rows
    } == wanted
    assert (rows[0]["status"], rows[0]["share"]) == ("unfinished", 0.2)
    assert rows[0]["example"] in [str(session.trace) for session in sessions if session.fate == "crash"]


def test_latency_has_numpys_percentiles_and_leaves_out_warm_up(tmp_path):
    times = np.random.default_rng(1).lognormal([[[13]], [[15]]], 0.5, (2, 4, 50)).astype(int)
    for device, recordings in zip("ab", times, strict=True):
        for number, recording in enumerate(recordings):
            journal = labelled(device=device)
            journal.run({"add.out": 10**9}, warmup=True)
            for ticks in recording:
                journal.run({"add.out": ticks})
            journal.save(tmp_path / f"{device}{number}.ets")
    assert fates(tmp_path / "store", tmp_path) == {"added": 8}
    rows = ask("latency", tmp_path / "store")["rows"]
    assert [(row["labels"], row["recordings"], row["runs"]) for row in rows] == [
        ({"device": d}, 4, 200) for d in "ab"
    ]
    for row, wanted in zip(rows, times, strict=True):
        assert [row["p50"], row["p90"], row["p99"]] == pytest.approx(
            np.percentile(wanted, [50, 90, 99]), rel=0.008
        )


def test_it_says_when_a_figure_pools_two_programs(store):
    assert ask("latency", store)["notes"] == []
    assert "several programs" in ask("latency", store, "--per", "device")["notes"][0]
    assert (
        "several programs" in ask("slower", store, "tablet", "watch", "--key", "device", "--per")["notes"][-1]
    )


def test_slower_has_scipys_test_and_says_what_it_could_not_compare(tmp_path):
    chance, samples = np.random.default_rng(2), {}
    counts = {"many": (40, 30), "few": (3, 3), "only old": (2, 0)}
    for device, pair in counts.items():
        for version, count in zip(("1", "2"), pair, strict=True):
            factors = {"same.out": 1, "worse.out": 1.3, "better.out": 0.5, "added.out": 1}
            factors = factors if version == "2" else dict.fromkeys(list(factors)[:3], 1)
            for number in range(count):
                kernels = {op: int(factor * chance.lognormal(14, 0.2)) for op, factor in factors.items()}
                samples.setdefault((device, version), []).append(kernels["worse.out"])
                journal = labelled(device=device, build=version)
                journal.run(kernels)
                journal.save(tmp_path / f"{device}{version}-{number}.ets")
    run("ingest", tmp_path / "store", tmp_path)
    answer = ask("slower", tmp_path / "store", "1", "2", "--key", "build", "--by", "op")
    added, worse = answer["rows"]
    assert [(row["labels"]["device"], row["name"].split("::")[-1]) for row in (added, worse)] == [
        ("many", "added.out"),
        ("many", "worse.out"),
    ]
    old, new = samples["many", "1"], samples["many", "2"]
    test = mannwhitneyu(new, old, alternative="greater", use_continuity=False, method="asymptotic")
    assert [worse["old"], worse["new"]] == [np.median(old), np.median(new)]
    assert worse["p_value"] == pytest.approx(test.pvalue)
    assert (added["old"], added["change"]) == (None, None)
    assert_shows(
        "Compared 1 of 3 groups. 1 had too few ... 1 had runs of only one ...", " ".join(answer["notes"])
    )
    assert "with an ETRecord" in run("slower", tmp_path / "store", "1", "2", "--key", "build", status=2)


def test_ingesting_again_adds_only_what_is_new(tmp_path, sessions, monkeypatch):
    monkeypatch.setattr(_ingest, "_ROUND_SIZE", 2)
    (folder := tmp_path / "traces").mkdir()
    first = shutil.copy(sessions[0].trace, folder / "first.ets")
    dump = etdump.write(
        folder / "dump.etdp", [etdump.execution(0, 99, *etdump.kernel_call(0, "add.out", 0, 9))]
    )
    (folder / "empty.ets").touch()
    (folder / ".uploading").write_text("half")
    os.mkfifo(folder / "pipe")
    (folder / "loop").symlink_to(folder)
    store = folder / "store"
    assert fates(store, folder) == {"added": 2, "bad": 1}
    assert fates(store, folder) == {"known": 3}
    os.utime(first, (1, 1))
    (folder / "dump.gz").write_bytes(gzip.compress(dump.read_bytes()))
    for name in (b"second.ets", b"second\xff.ets", b"second3.ets"):
        shutil.copy(sessions[2].trace, folder / os.fsdecode(name))
    assert fates(store, folder) == {"added": 1, "known": 6}
    assert sum(row["runs"] for row in ask("latency", store)["rows"]) == 2 * fleet.RUNS + 1


def test_a_trace_waits_for_its_program_and_its_record(tmp_path, sessions):
    both = [session.trace for session in sessions[:2]]
    assert fates(tmp_path, *both, "--models", fleet.MODELS / "v1" / "spotter.pte") == {"waiting": 2}
    assert fates(tmp_path, *both, "--models", *fleet.MODELS.glob("v1/spotter.[pe]t*")) == {
        "added": 1,
        "waiting": 1,
    }
    assert fates(tmp_path, *both, *MODELS) == {"added": 1, "known": 1}


def test_two_saves_of_one_recorder_count_once_and_are_no_crash(tmp_path):
    fleet.play([fleet.Session(tmp_path / "t.ets", "phone", "v2", "saved")])
    store = tmp_path / "store"
    run("ingest", store, tmp_path / "t.ets.early", *MODELS)
    assert [row["status"] for row in ask("failures", store)["rows"]] == ["unfinished"]
    assert fates(store, tmp_path, *MODELS) == {"added": 1, "known": 1}
    assert run("failures", store) == "Nothing went wrong in the 1 recording.\n"
    assert [(row["recordings"], row["runs"]) for row in ask("latency", store)["rows"]] == [(1, fleet.RUNS)]


def test_a_label_that_is_set_between_two_saves_is_the_whole_recordings(tmp_path):
    for name, journal, runs in (("early", Journal(recording=7), 5), ("late", labelled(7, device="a"), 8)):
        for _ in range(runs):
            journal.run({"add.out": 1000})
        journal.save(tmp_path / f"{name}.ets")
    assert fates(tmp_path / "store", tmp_path) == {"added": 2}
    rows = ask("latency", tmp_path / "store")["rows"]
    assert [(row["labels"], row["recordings"], row["runs"]) for row in rows] == [({"device": "a"}, 1, 8)]


def test_an_upload_that_was_cut_short_is_no_crash(tmp_path, sessions):
    whole = sessions[0].trace.read_bytes()
    for size in range(len(whole) // 2, len(whole), 97):
        (tmp_path / f"{size}.ets").write_bytes(whole[:size])
    assert fates(tmp_path / "store", tmp_path, *MODELS)["warned"] > 10
    assert ask("failures", tmp_path / "store")["rows"] == []


@pytest.mark.parametrize("folder", ["partial", "batches"])
@pytest.mark.slow
def test_an_ingest_that_is_killed_leaves_a_store_that_the_next_completes(tmp_path, traces, store, folder):
    command = [sys.executable, "-m", "etscope.fleet", "ingest", tmp_path, traces, *MODELS]
    environment = {**os.environ, "PYTHONPATH": str(paths.ROOT / "bindings" / "python")}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(tmp_path.glob(f"{folder}/*/*.parquet")):
            time.sleep(0.001)
        process.send_signal(signal.SIGKILL)
    run("ingest", tmp_path, traces, *MODELS)
    assert list(tmp_path.glob("partial/*")) == []
    for question in (["latency"], ["failures"], ["slower", "v1", "v2"]):
        assert ask(question[0], tmp_path, *question[1:]) == ask(question[0], store, *question[1:])
    assert duckdb.sql(f"SELECT count(*) FROM '{tmp_path}/batches/*/files.parquet'").fetchall() == [(244,)]


def test_labels_stay_text(tmp_path):
    key, value = "a'); DROP TABLE $old --", b"=1+1'\x1b[2J\xff"
    journal = labelled(**{key: value})
    journal.run({"add.out": 1000})
    run("ingest", tmp_path / "store", journal.save(tmp_path / "t.ets"))
    question = ["latency", tmp_path / "store", "--per", key, "--where", f"{key}==1+1'\x1b[2J\\xff"]
    assert "=1+1'\\x1b[2J\\xff" in run(*question)
    titles, row = csv.reader(io.StringIO(run(*question, "--format", "csv")))
    assert (titles[0], row[0]) == (key, "'=1+1'\\x1b[2J\\xff")


def test_what_it_refuses(tmp_path, traces, store):
    assert "is not a store" in run("latency", tmp_path, status=2)
    assert "is not a store" in run("ingest", traces, traces, status=2)
    assert "no such file or folder" in run("ingest", tmp_path / "new", tmp_path / "absent", status=2)
    assert "damaged1.ets" in run(
        "ingest", tmp_path / "new", traces, "--models", traces / "damaged1.ets", status=2
    )
    assert not (tmp_path / "new").exists()
    run("ingest", tmp_path / "new", traces / "damaged1.ets")
    assert "has no traces in it yet" in run("failures", tmp_path / "new", status=2)
    assert "the labels are: app_version, device" in run("latency", store, "--per", "phone", status=2)
    assert "its values are: v1, v2" in run("slower", store, "v1", "v3", status=2)
    with open(store / "etscope-fleet") as mark:
        fcntl.flock(mark, fcntl.LOCK_EX)
        assert "another ingest" in run("ingest", store, traces, status=2)
    shutil.copytree(store, tmp_path / "copy")
    (damaged := min(tmp_path.glob("copy/batches/*/runs.parquet"))).write_text("spoiled")
    assert str(damaged) in run("latency", tmp_path / "copy", status=2)


def test_the_manual(shell, traces, monkeypatch, capsys):
    (shell.folder / "traces").symlink_to(traces)
    for companion in fleet.COMPANIONS:
        (shell.folder / "models").mkdir(exist_ok=True)
        shutil.copy(companion, shell.folder / "models" / f"{companion.parent.name}{companion.suffix}")
    printed = shell(block("fleet/fleets.sh")).stdout
    for shown in (
        block("fleet/what-got-slower.text"),
        block("fleet/what-failed.text"),
        block("fleet/latency.text"),
    ):
        for line in shown.splitlines():
            words = [word for word in line.split() if not word.lstrip("+")[0].isdigit()]
            assert_shows("...".join(["", *words, ""]), printed)
    monkeypatch.chdir(shell.folder)
    exec(block("fleet/the-store.python"), {})
    assert "fleet::smooth.out" in capsys.readouterr().out
