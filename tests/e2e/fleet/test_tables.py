"""The tables for other engines, as pyarrow, pandas and DuckDB see them."""

import ctypes
import gc
import re
from collections import Counter

import duckdb
import etscope as package
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from etscope import _structs, _table
from support import etdump, fleet, paths
from support.docs import block
from support.scripted import Journal


def rows(profile, name):
    table = pa.table(profile.table(name))
    table.validate(full=True)
    return table.to_pylist()


def executed(profile, name):
    return [row for row in rows(profile, name) if row["phase"] == "execute"]


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sessions")
    fates = [("v1", "fine"), ("v2", "fine"), ("v2", "crash"), ("v2", "error"), ("v2", "nan")]
    made = [fleet.Session(folder / f"{i}.ets", f"phone{i}", *fate) for i, fate in enumerate(fates)]
    fleet.play(made)
    return made


@pytest.fixture(scope="module")
def profile(sessions):
    with package.load(*(session.trace for session in sessions), *fleet.COMPANIONS) as opened:
        yield opened


@pytest.mark.parametrize("name", _structs.DATASET_TABLES)
def test_each_engine_gets_the_columns_that_the_library_has(profile, name):
    table = profile.table(name)
    frame = table.frame()  # This reads the library's own arrays, and not the stream.
    wanted = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    assert len(wanted) == len(table) > 0
    assert [list(row.values()) for row in rows(profile, name)] == wanted
    assert [list(row) for row in duckdb.from_arrow(table).fetchall()] == wanted
    assert pd.DataFrame.from_arrow(table).shape == frame.shape
    meanings = {field.name: field.metadata[b"meaning"].decode() for field in pa.table(table).schema}
    assert meanings == table.meanings
    assert all(meanings.values())


def test_the_manual_lists_every_column(profile):
    page = (paths.ROOT / "docs" / "fleet.md").read_text()
    for name in _structs.DATASET_TABLES:
        (line,) = re.findall(rf"^\| `{name}` \|.*\|(.*)\|$", page, flags=re.MULTILINE)
        for shared, columns in re.findall(r"^- The columns of (a \w+): (.*)", page, flags=re.MULTILINE):
            line = line.replace(shared, columns)
        assert sorted(["track", *re.findall(r"`(\w+)`", line)]) == sorted(profile.table(name).meanings)


def test_spans_have_their_parents_starts_and_self_times(tmp_path):
    inner = [etdump.delegated("a", 1310, 1320), etdump.delegated("b", 1320, 1390)]
    calls = [
        *etdump.kernel_call(0, "add.out", 1020, 1200, margin=5),
        *etdump.delegate_call(1, 1300, 1400, *inner),
    ]
    with package.load(etdump.write(tmp_path / "t.etdp", [etdump.execution(1000, 1500, *calls)])) as profile:
        spans = rows(profile, "spans")
    assert [(row["parent"], row["start"], row["duration"], row["self"]) for row in spans] == [
        (1, 20, 180, 180),
        (5, 15, 190, 10),
        (4, 310, 10, 10),
        (4, 320, 70, 70),
        (5, 300, 100, 20),
        (None, 0, 500, 210),
    ]


def test_sites_add_up_to_the_reports_lines_and_to_the_runs(sessions):
    with package.load(sessions[1].trace, *fleet.COMPANIONS) as profile:
        sites, lines = executed(profile, "sites"), Counter()
        for site in sites:
            lines[site["line_text"]] += site["typical"]
        reported = Counter()
        for row in profile.report("source"):
            reported[row["detail"]] += row["typical"] * (row["phase"] == "execute")
        assert lines == pytest.approx(reported)
        times = [run["time"] for run in executed(profile, "runs") if run["state"] == "complete"]
        assert len(times) == fleet.RUNS
        assert sum(site["mean"] for site in sites) == pytest.approx(np.mean(times))


def test_a_tracks_rows_do_not_depend_on_what_is_opened_with_it(profile, sessions):
    for name in ("sites", "failures"):
        with package.load(sessions[3].trace, *fleet.COMPANIONS) as alone:
            wanted = [{**row, "track": 3, "run": None} for row in rows(alone, name)]
        assert [{**row, "run": None} for row in rows(profile, name) if row["track"] == 3] == wanted != []


def test_keys_outlast_an_edit_that_moves_the_lines(profile):
    old, new = (
        {row["site_key"]: row for row in executed(profile, "sites") if row["track"] == i} for i in (0, 1)
    )
    assert len(old) == sum(row["track"] == 0 for row in executed(profile, "sites")) > 40
    assert {old[key]["line_text"] for key in old.keys() - new.keys()} == {
        "x = torch.log(energy)",
        "return self.head(y.flatten(1) + voice)",
    }
    (key,) = (key for key in old if "self.taps" in key)
    assert [f"spotter.py:{side[key]['line']}" for side in (old, new)] == [
        fleet.line_of(version, "smooth(x, self.taps)") for version in ("v1", "v2")
    ]
    assert old[key]["line"] != new[key]["line"]


def test_failures_have_their_lines_and_runs(profile):
    runs = {row["run"]: row for row in rows(profile, "runs")}
    found = rows(profile, "failures")
    assert [(row["track"], row["status"], f"spotter.py:{row['line']}") for row in found] == [
        (2, "unfinished", fleet.line_of("v2", "fleet.limit")),
        (3, "error", fleet.line_of("v2", "self.speakers(speaker)")),
        (4, "nan", fleet.line_of("v2", "energy.log()")),
    ]
    assert [runs[row["run"]]["state"] for row in found] == ["unfinished", "failed", "complete"]
    assert all(runs[row["run"]]["run_key"] == row["run_key"] for row in found)


def test_failures_of_one_cause_share_a_row(tmp_path):
    journal = Journal()
    for code in [0x13, *[0x12] * 40]:
        journal.begin_run()
        journal.kernel(0, "add.out", 10)
        journal.fail(code, 0)
    with package.load(journal.save(tmp_path / "t.ets")) as profile:
        found = [(row["code"], row["runs"], row["run"]) for row in rows(profile, "failures")]
    assert found == [(0x12, 40, 40), (0x13, 1, 0)]


def test_chosen_runs_keep_their_numbers(sessions):
    with package.load(sessions[0].trace, sessions[1].trace, run=(8, 12)) as profile:
        found = [(row["track"], row["run"]) for row in rows(profile, "runs")]
        assert found == [(0, 8), (0, 9), (1, 10), (1, 11), (1, 12)]
        assert [row["runs"] for row in rows(profile, "tracks")] == [2, 3]


def test_histograms_of_two_traces_merge_into_that_of_both(tmp_path):
    times = np.random.default_rng(0).lognormal([[10], [12]], 1, (2, 300)).astype(int)
    tables = []
    for number, part in enumerate(times):
        journal = Journal()
        for ticks in part:
            journal.run({"add.out": ticks})
        with package.load(journal.save(tmp_path / f"{number}.ets")) as profile:
            tables.append(pa.table(profile.table("histograms")))
    merged = pa.concat_tables(tables).to_pandas().query("site_key.str.contains('add')")
    samples = np.sort(np.repeat(merged["bucket"], merged["runs"]))
    assert samples == pytest.approx(np.sort(times.ravel()), rel=0.008)


def test_no_kind_of_run_reaches_beyond_a_size_class(tmp_path):
    class Sizes(ctypes.Structure):
        _fields_ = (("sizes", ctypes.POINTER(ctypes.c_int64)), ("rank", ctypes.c_int32))

    journal = Journal()
    for length in range(1, 65):
        span = journal.begin_run()
        sizes = Sizes(ctypes.pointer(ctypes.c_int64(length)), 1)
        journal.call("ets_run_set_inputs", ctypes.byref(sizes), ctypes.c_size_t(1), ctypes.c_int64(-1))
        journal.kernel(0, "add.out", 1000 * length)
        journal.end_run(span)
    with package.load(journal.save(tmp_path / "t.ets")) as profile:
        sites = [row for row in rows(profile, "sites") if row["kind"] == "kernel"]
    assert sum(row["runs"] for row in sites) == 64
    assert all(
        500 * row["size_class"] < row["min"] <= row["max"] <= 1000 * row["size_class"] for row in sites
    )


def test_a_long_table_comes_in_batches_with_valid_text(tmp_path):
    journal = Journal()
    for _ in range(1200):
        journal.run({b"\xff\xed\xa0\x80\xc3\xa9%d" % i: 1 for i in range(30)})
    with package.load(journal.save(tmp_path / "t.ets")) as profile:
        table = pa.table(profile.table("spans"))
    table.validate(full=True)
    assert (table["op"].num_chunks, len(table)) == (2, 1200 * 61)
    assert table["op"][-3].as_py().endswith("\\xff\\xed\\xa0\\x80é29")
    assert table["run"].to_numpy().tolist() == np.repeat(np.arange(1200), 61).tolist()


def test_a_stream_outlives_its_table_and_one_that_is_left_is_released(sessions):
    with package.load(sessions[0].trace) as profile:
        table = profile.report().table()
    count, reader, left = len(table), pa.RecordBatchReader.from_stream(table), table.__arrow_c_stream__()
    with pytest.raises(ValueError, match="names are not matching"):
        pa.table(table, schema=pa.schema({"other": pa.int8()}))
    del table
    gc.collect()
    assert (
        len(pa.RecordBatchReader._import_from_c_capsule(left).read_all()) == len(reader.read_all()) == count
    )
    del left
    _table._end_loans()
    assert not _table._loans


def test_the_example_in_the_manual(sessions, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "traces").symlink_to(sessions[0].trace.parent)
    (tmp_path / "models").symlink_to(fleet.MODELS / "v2")
    with pytest.warns(package.EtscopeWarning):  # The first trace is of the other version.
        exec(block("fleet/tables-for-other-engines.python"), {})
    assert "fleet.smooth" in capsys.readouterr().out
