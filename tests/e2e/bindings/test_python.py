"""The Python package, where there is no counterpart in ExecuTorch to compare it with."""

import ctypes
import io
import os
import re
import shutil
import subprocess
import sys

import etscope as package
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from etscope import EtscopeError, EtscopeWarning, Inspector, _structs
from support import etdump
from support.docs import block
from support.paths import DEMO, ROOT, file_set
from support.scripted import Journal


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    def execution(at):
        inner = [
            etdump.delegated(3, at + 310, at + 320, b"\0\xfe"),
            etdump.delegated("é", at + 320, at + 390),
        ]
        calls = [
            *etdump.kernel_call(0, "add.out", at, at + 200),
            *etdump.delegate_call(1, at + 300, at + 400, *inner),
        ]
        return etdump.execution(at, at + 500, *calls)

    return etdump.write(tmp_path_factory.mktemp("python") / "t.etdp", [execution(2**60), execution(2**61)])


def python(code, *arguments, **options):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "bindings" / "python")}
    return subprocess.check_output(
        [sys.executable, "-c", code, *arguments], env=environment, text=True, **options
    )


def test_structs_match_the_headers(tmp_path):
    checks = [f"#include <etscope/{name}.h>" for name in ("analysis", "host", "record_values")]
    for name, struct in vars(_structs).items():
        if (
            isinstance(struct, type)
            and issubclass(struct, ctypes.Structure)
            and struct is not ctypes.Structure
        ):
            c_name = "ets" + re.sub("([A-Z])", r"_\1", name).lower()
            for field, _ in struct._fields_:
                member = getattr(struct, field)
                checks.append(f'_Static_assert(offsetof({c_name}, {field}) == {member.offset}, "");')
                checks.append(f'_Static_assert(sizeof((({c_name} *)0)->{field}) == {member.size}, "");')
    constants = {f"ETS_BY_{name.upper()}": number for number, name in enumerate(_structs.GROUPINGS)}
    constants |= {
        f"ETS_SCALE_{(name or 'default').upper()}": i for i, name in enumerate(_structs.TIME_SCALES)
    }
    constants |= {f"ETS_DATASET_{name.upper()}": i for i, name in enumerate(_structs.DATASET_TABLES)}
    constants |= {f"ETS_SORT_{name.upper()}": number for number, name in enumerate(_structs.ROW_ORDERS)}
    constants |= {f"ETS_INSPECTED_{kind.name}": kind.value for kind in _structs.InspectedKind}
    constants |= {f"ETS_RECORD_{kind.name}": kind.value for kind in _structs.Record}
    constants |= {f"ETS_{name}": value for name, value in vars(_structs).items() if type(value) is int}
    checks += [f'_Static_assert({name} == {number}, "");' for name, number in constants.items()]
    assert len(checks) > 150
    (tmp_path / "checks.c").write_text("\n".join(checks))
    subprocess.run(["cc", "-fsyntax-only", "-I", ROOT / "include", tmp_path / "checks.c"], check=True)


def test_importing_loading_and_running_a_program_need_only_numpy(trace):
    code = """if True:
        import sys, etscope
        etscope.load(sys.argv[1]).events(), etscope.Inspector(sys.argv[1])
        print(etscope.profile(sys.argv[2], runs=1).explain()["status"], end=" ")
        print(sorted({"torch", "executorch", "pandas", "tabulate"} & set(sys.modules)))"""
    assert python(code, trace, DEMO / "model.pte") == "ok []\n"


def test_tensors_are_numpys_without_torch(corpus, tmp_path):
    code = """if True:
        import sys, numpy, etscope
        sys.modules["torch"] = None
        inspector = etscope.Inspector(sys.argv[1], debug_buffer_path=sys.argv[2])
        numpy.save(sys.argv[3], inspector.event_blocks[-1].run_output[0])"""
    python(code, corpus / "cnn_portable.values.etdp", corpus / "cnn_portable.debug.bin", tmp_path / "out.npy")
    np.testing.assert_allclose(
        np.load(tmp_path / "out.npy"), np.load(corpus / "cnn.output.npy"), atol=1e-5, strict=True
    )


def test_a_tensor_that_is_not_to_be_had_is_none_and_not_zeros(corpus, tmp_path):
    trace = corpus / "cnn_portable.values.etdp"
    assert Inspector(trace).event_blocks[-1].run_output == [None]
    (tmp_path / "short.bin").write_bytes(bytes(8))
    with pytest.warns(EtscopeWarning, match="some logged tensors have no values"):
        assert Inspector(trace, debug_buffer_path=tmp_path / "short.bin").event_blocks[-1].run_output == [
            None
        ]


def test_events_are_columns_for_pandas_and_arrow(trace):
    with package.load(trace.read_bytes()) as profile:
        columns = profile.events()
    names = ["native_call_add.out", "OPERATOR_CALL", None, None, "DELEGATE_CALL", "Method::execute"]
    table = pa.table(columns).to_pydict()
    assert table["name"] == names * 2
    assert table["run"] == [0] * 6 + [1] * 6
    assert table["start"][:6] == [2**60 + offset for offset in (0, 0, 310, 320, 300, 0)]
    assert table["delegate_id"][:6] == [-1, -1, 3, -1, -1, -1]
    assert table["delegate_name"][3] == "é"
    assert table["metadata"] == [None, None, b"\0\xfe", None, None, None] * 2
    assert pd.DataFrame(columns).eval("end - start").tolist()[:6] == [200, 200, 10, 70, 100, 500]


def test_warm_up_runs_can_be_told_from_the_columns(tmp_path):
    journal = Journal()
    journal.run({"add.out": 10}, warmup=True)
    journal.run({"add.out": 10})
    flags = package.load(journal.save(tmp_path / "t.ets")).events()["run_flags"]
    assert list(flags) == ["warm-up"] * 3 + [None] * 3


@pytest.mark.parametrize("ask", [package.Profile.events, package.Profile.report])
def test_a_journal_that_is_cut_short_gives_a_warning(tmp_path, ask):
    journal = Journal()
    for _ in range(2000):
        journal.run({"add.out": 10})
    content = journal.save(tmp_path / "t.ets").read_bytes()
    with pytest.warns(EtscopeWarning, match="cut short"):
        ask(package.load(content[: len(content) // 2]))


def test_a_trace_with_no_events(tmp_path):
    trace = etdump.write(tmp_path / "t.etdp", [etdump.block("Execute")])
    assert len(pd.DataFrame(package.load(trace).events())) == 0
    inspector = Inspector(trace)
    inspector.save_data_to_tsv(file := io.StringIO())
    assert [block.events for block in inspector.event_blocks] == [[]]
    assert file.getvalue().startswith("\tevent_block_name\tevent_name\tp10 (ms)")


def test_the_tsv_follows_a_scripts_changes(trace):
    inspector = Inspector(trace)
    event = inspector.event_blocks[-1].events[-1]
    event.name, event.perf_data.raw = "renamed", [1.0, 3.0]
    inspector.save_data_to_tsv(file := io.StringIO(), include_units=False)
    last = pd.read_csv(io.StringIO(file.getvalue()), sep="\t").iloc[-1]
    assert (last["event_name"], last["avg"]) == ("renamed", 2.0)


def test_report_rows(trace):
    rows = package.load(trace, tick_rate=5e8).report("instruction")
    assert [(row["self"], row["runs"], row["phase"]) for row in rows if row["kind"] == "kernel"] == [
        (400, 2, "execute")
    ]
    assert sum(row["self"] for row in rows if row["share"] is not None) == 1000


def test_report_options_are_the_commands(etscope, corpus):
    files = file_set(corpus, "gpt_xnnpack")
    rows = package.load(*files).report("module", method="forward", skip=1, top=4, depth=2, fold=True)
    options = ["--by", "module", "--method", "forward", "--skip", 1, "--top", 4, "--depth", 2, "--fold"]
    group = etscope.execution(*files, *options)
    expected = [
        {"phase": "execute", "method": "forward", "runs": group["runs"], **row} for row in group["rows"]
    ]
    assert [row for row in rows if row["phase"] == "execute"] == expected
    assert package.load(*files).report(method="forward", skip=1, top=4, depth=2, fold=True) == rows


def test_errors(trace, tmp_path):
    with pytest.raises(FileNotFoundError):
        package.load(tmp_path / "absent")
    with pytest.raises(EtscopeError, match="cut short") as caught:
        package.load(trace.read_bytes()[:100])
    assert caught.value.position == 100
    with pytest.raises(ValueError, match="exactly one"):
        Inspector()
    with pytest.raises(RuntimeError, match="cycles"):
        Inspector(trace, source_time_scale=package.TimeScale.CYCLES)
    with pytest.raises(EtscopeError, match="is a trace, not an ETRecord"):
        Inspector(trace, etrecord=trace)
    with pytest.raises(AttributeError, match="parse_etrecord"):
        Inspector(trace).get_exported_program()
    with pytest.raises(ValueError, match="needs the Inspector to be given an etrecord"):
        Inspector(trace).calculate_numeric_gap("MSE")
    with pytest.raises(TypeError, match="not int"):
        package.load(3)
    profile = package.load(trace)
    for arguments in ({"by": "colour"}, {"top": -1}):
        with pytest.raises(ValueError, match="must be"):
            profile.report(**arguments)
    profile.close()
    with pytest.raises(ValueError, match="closed"):
        profile.events()


def test_statistics_follow_edited_samples(trace):
    perf_data = Inspector(trace).event_blocks[0].events[0].perf_data
    perf_data.raw[:] = [1.0, 2.0, 6.0]
    assert (perf_data.min, perf_data.p50, perf_data.avg, perf_data.max) == (1, 2, 3, 6)


def test_a_converter_is_given_unwrapped_ticks(tmp_path):
    start = 2**32 - 5
    call = etdump.delegate_call(0, start, 15, etdump.delegated("x", start, 10))
    trace = etdump.write(tmp_path / "t.etdp", [etdump.execution(start, 20, *call)])
    inspector = Inspector(trace, delegate_time_scale_converter=lambda _, ticks: ticks / 2)
    assert inspector.event_blocks[0].events[0].perf_data.raw == [7.5]


@pytest.mark.filterwarnings("error::etscope.EtscopeWarning")
def test_a_converter_settles_the_doubt_about_a_delegates_unit(tmp_path):
    cycles = etdump.delegated("aten_add_tensor:OpId_61 (cycles)", 0, 5000)
    trace = etdump.write(
        tmp_path / "t.etdp", [etdump.execution(0, 999, *etdump.delegate_call(0, 1, 998, cycles))]
    )
    with pytest.warns(EtscopeWarning, match="not measured on the host's clock"):
        Inspector(trace)
    inspector = Inspector(trace, delegate_time_scale_converter=lambda _, ticks: ticks / 1e3)
    assert inspector.event_blocks[0].events[0].perf_data.raw == [5]


def test_a_step_is_not_counted_again_in_its_module(corpus):
    inspector = Inspector(corpus / "cnn_portable.step.etdp", etrecord=corpus / "cnn_portable.etrecord")
    events = inspector.event_blocks[0].events
    stem = next(event for event in events if event.name == "native_call_convolution.out")
    assert inspector.find_total_for_module("stem") == stem.perf_data.avg
    assert (events[0].name, events[0].debug_handles) == ("Method::init", None)


def test_the_other_examples_in_the_manual_on_a_journal(etscope, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("model.pte", "model.etrecord"):
        (tmp_path / name).symlink_to(DEMO / name)
    etscope("run", "model.pte", "--runs", 3, "--warmup", 0, "-o", "trace.etdp")
    total = etscope.execution("trace.etdp")["total"]["mean"]
    scope = {}
    exec(block("python/reports-and-events.python"), {})
    exec(block("python/replacing-executorch-s-inspector.python"), scope)
    last = scope["inspector"].event_blocks[-1]
    (execute,) = (event for event in last.events if event.name == "Method::execute")
    assert (last.method, execute.perf_data.avg * 1000) == ("forward", pytest.approx(total, rel=1e-6))
    assert "aten.cumsum.default" in capsys.readouterr().out


def test_a_file_that_was_overwritten_is_not_read_again(trace, tmp_path):
    overwritten, replaced = (shutil.copy(trace, tmp_path / name) for name in ("overwritten", "replaced"))
    with package.load(overwritten) as stale, package.load(replaced) as sound:
        overwritten.write_bytes(b"")
        replaced.unlink()
        replaced.write_bytes(b"")
        for question in (stale.events, stale.report):
            with pytest.raises(EtscopeError, match="overwritten: has changed since it was opened"):
                question()
        assert list(sound.events()["metadata"]).count(b"\0\xfe") == 2


def journal_with_metadata(metadata, runs, path=None):
    journal = Journal(path=path)
    add_runs_with_metadata(journal, metadata, runs)
    return journal


def add_runs_with_metadata(journal, metadata, runs):
    for _ in range(runs):
        run = journal.begin_run()
        span = journal.call("ets_delegate_begin", b"step", -1, 0, 0)
        journal.call("ets_delegate_end", span, metadata, ctypes.c_size_t(len(metadata)))
        journal.end_run(run)


def test_a_profile_outlasts_its_recorder_and_the_next(tmp_path):
    path = tmp_path / "t.ets"
    journal = journal_with_metadata(b"first", 100, path)
    path.chmod(0o640)
    with package.load(path) as live:
        add_runs_with_metadata(journal, b"later", 50_000)
        assert set(live.events()["metadata"]) == {b"first", None}
        journal.close()
        assert set(live.events()["metadata"]) == {b"first", None}
        with package.load(path) as closed:
            journal_with_metadata(b"other", 100, path).close()
            assert set(closed.events()["metadata"]) == {b"first", b"later", None}
    assert set(package.load(path).events()["metadata"]) == {b"other", None}
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("change", ["cut", "another recording"])
def test_a_journal_that_was_never_closed_may_only_grow(tmp_path, change):
    journals = [journal_with_metadata(name.encode(), 100, tmp_path / name) for name in ("one", "two")]
    crashed = shutil.copy(tmp_path / "one", tmp_path / "crashed")
    os.utime(crashed, (0, 0))
    with package.load(crashed) as stale:
        if change == "cut":
            os.truncate(crashed, 4096)
        else:
            shutil.copy(tmp_path / "two", crashed)
        with pytest.raises(EtscopeError, match="crashed: has changed since it was opened"):
            stale.events()
    for journal in journals:
        journal.close()
