"""Reports on journals, which the real recorder writes on a clock that each test sets."""

import ctypes
import resource
from ctypes import c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p

import pytest
from support import paths, schemas
from support.command import Command
from support.scripted import CYCLES, Clock, Config, Journal, library

STOP, RING = 0, 1
DELEGATED, OTHER_CLOCK = 1, 2


class TimedSpan(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("flags", c_uint32),
        ("name", c_char_p),
        ("id", c_int32),
        ("chain", c_int32),
        ("instruction", c_int32),
        ("start", c_uint64),
        ("end", c_uint64),
        ("metadata", c_void_p),
        ("metadata_size", c_size_t),
    )


def bounded_journal(policy, **sizes):
    journal = Journal()
    journal.call("ets_recorder_close", None)
    clock = Clock(journal.read, None, 10**9)
    config = Config(size=ctypes.sizeof(Config), policy=policy, clock=clock, chunk_size=256, **sizes)
    assert library().ets_recorder_open(ctypes.byref(journal.recorder), ctypes.byref(config), None, None) == 0
    return journal


def executions(etscope, *arguments):
    return [group for group in etscope.json("report", *arguments)["groups"] if group["phase"] == "execute"]


def rows_of(group, *fields):
    return [tuple(row[field] for field in fields) for row in group["rows"]]


@pytest.fixture
def crashed(tmp_path):
    """Two methods in turn, each warmed up once. The last run never ends."""
    journal = Journal()
    journal.call("ets_run_begin", journal.name("Default"), journal.name("prefill"), 0)
    journal.end_run(journal.begin("Method::init"))
    for index, method in enumerate(["prefill", "decode", "prefill", "decode", "decode"]):
        journal.run({"mm.out": 100 * (index + 1)}, method=method, warmup=index < 2)
    journal.begin_run("decode")
    journal.begin("OPERATOR_CALL", 0)
    return journal.save(tmp_path / "crashed.ets")


def test_methods_that_leave_the_same_events_are_told_apart(etscope, crashed):
    groups = executions(etscope, crashed)
    assert [(g["method"], g["runs"], g["total"]["mean"]) for g in groups] == [
        ("prefill", 1, 300),
        ("decode", 2, 450),
    ]
    assert [(g["left_out"]["warmup"], g["left_out"]["unfinished"]) for g in groups] == [(1, 0), (1, 1)]


def test_runs_have_the_numbers_that_other_commands_give_them(etscope, crashed):
    prefill, decode = (rows_of(g, "name", "detail") for g in executions(etscope, crashed, "--by", "run"))
    assert prefill == [("run 1", "warm-up"), ("run 3", None)]
    assert decode == [("run 2", "warm-up"), ("run 4", None), ("run 5", None), ("run 6", "unfinished")]
    assert {event["run"] for event in etscope.events(crashed) if event["method"] == "decode"} == {2, 4, 5, 6}
    assert etscope.json("explain", crashed, status=1)["run"] == 6


def test_any_number_of_methods_may_take_turns(etscope, tmp_path):
    journal = Journal()
    for _ in range(3):
        for method in range(100):
            journal.run({"add.out": 1 + method}, method=f"expert{method}")
    groups = executions(etscope, journal.save(tmp_path / "t.ets"))
    assert [(g["method"], g["runs"], g["total"]["max"]) for g in groups] == [
        (f"expert{method}", 3, 1 + method) for method in range(100)
    ]


def test_a_method_that_ran_other_instructions_has_a_table_apart(etscope, tmp_path):
    journal = Journal()
    for operator in ("add.out", "add.out", "mul.out"):
        journal.run({operator: 100})
    lines = etscope("report", journal.save(tmp_path / "t.ets")).stdout.splitlines()
    assert [line.split(":")[0] for line in lines if line.startswith("forward")] == [
        "forward",
        "forward, as it ran in run 2",
    ]


def delegating_run(journal, kernels, flags=DELEGATED, ticks_per_ns=1):
    """XNNPACK's kernel i takes i us, and the call 1 us more than they all do."""
    run, call = journal.begin_run(), journal.begin("DELEGATE_CALL", 0)
    at = journal.now // ticks_per_ns
    for number in range(1, kernels + 1):
        span = TimedSpan(
            ctypes.sizeof(TimedSpan), flags, b"Add (ND) #%d" % number, -1, 0, 0, at, at + 1000 * number
        )
        journal.call("ets_span_log", ctypes.byref(span))
        at += 1000 * number
    journal.now = (at + 1000) * ticks_per_ns
    journal.end(call)
    journal.end_run(run)


@pytest.mark.parametrize("policy", [STOP, RING], ids=["stop", "ring"])
def test_a_full_journal_gives_its_whole_runs_in_execution_order(etscope, tmp_path, policy):
    kernels = 60
    journal = bounded_journal(policy, memory_size=12000, names_size=2048)
    for _ in range(50):
        delegating_run(journal, kernels)
    report = etscope.json("report", journal.save(tmp_path / "t.ets"), "--by", "instruction")
    (group,) = report["groups"]
    assert 0 < group["runs"] < 50
    assert group["left_out"]["cut"] == 1
    assert report["dropped"]["spans"] > 0
    assert rows_of(group, "name", "min", "max")[: kernels + 1] == [
        *((f"Add (ND) #{number}", 1000 * number, 1000 * number) for number in range(1, kernels + 1)),
        ("XnnpackBackend overhead", 1000, 1000),
    ]


def test_spans_on_another_clock_are_not_read_at_the_recorders_rate(etscope, tmp_path):
    journal = Journal(rate=3 * 10**9)
    delegating_run(journal, 2, DELEGATED | OTHER_CLOCK, ticks_per_ns=3)
    rows = rows_of(etscope.execution(journal.save(tmp_path / "t.ets")), "name", "self", "unit", "share")
    assert rows[0] == ("XnnpackBackend call", pytest.approx(4000), "ns", 1)
    assert rows[-1] == ("Add (ND)", 3000, "ticks", None)

    journal = Journal()
    delegating_run(journal, 2)
    merged = etscope.execution(journal.save(tmp_path / "first.ets"), tmp_path / "t.ets")
    assert [row for row in rows_of(merged, "name", "unit", "max") if row[0] == "Add (ND)"] == [
        ("Add (ND)", "ns", 3000),
        ("Add (ND)", "ticks", 3000),
    ]


@pytest.fixture
def tracks(tmp_path):
    """Two threads of four runs. The first one's second run is slow."""
    files = []
    for track in range(2):
        journal = Journal(recording=7, track=track)
        for run in range(4):
            journal.run({"add.out": 900 if (track, run) == (0, 1) else 100})
        files.append(journal.save(tmp_path / f"{track}.ets"))
    return files


def test_the_advice_to_skip_counts_within_one_trace(etscope, tracks):
    assert "--skip 2 leaves it out" in " ".join(etscope.execution(*tracks, "--skip", 1)["findings"])
    assert etscope.execution(*tracks, "--skip", 2)["total"]["max"] == 100


def test_each_run_says_which_trace_it_is_from(etscope, tracks):
    text = etscope("report", *(file.name for file in tracks), "--by", "run", cwd=tracks[0].parent).stdout
    assert "run 3  100 ns   6.2%  0.ets\nrun 4  100 ns   6.2%  1.ets\n" in text


def test_firmware_spans_need_no_executorch(etscope, tmp_path):
    journal = Journal(rate=0, clock=CYCLES, bits=16)
    for _ in range(40):
        journal.call("ets_run_begin", 0, journal.name("keywords"), 0)
        network = journal.begin("network")
        for index, (layer, cycles) in enumerate([("conv", 3000), ("relu", 200), ("conv", 1500)]):
            span = journal.begin(layer, index)
            journal.now += cycles
            journal.end(span)
            journal.now += 100
        journal.end_run(network)
    assert etscope("report", journal.save(tmp_path / "t.ets")).stdout == (
        "keywords: 5.00 kcycles\n"
        "min 5.00 kcycles, median 5.00 kcycles, mean 5.00 kcycles, p90 5.00 kcycles, max 5.00 kcycles; "
        "40 runs\n"
        "\n"
        "share       typical  spread  calls  operator  runs in\n"
        "90.0%  4.50 kcycles      0%      2  conv      kernel\n"
        " 6.0%    300 cycles      0%      1  network   kernel\n"
        " 4.0%    200 cycles      0%      1  relu      kernel\n"
    )


def adding_program(path, names):
    values = [schemas.tensor([4], 0), schemas.tensor([4], 16)]
    methods = (schemas.method(values, [schemas.kernel(0, 1)], [32], name=name) for name in names)
    return schemas.write_program(path, *methods)


def test_a_named_method_is_found_among_thousands(etscope, tmp_path):
    names = [f"method{number}" for number in range(2000)]
    journal = Journal()
    for name in names:
        journal.run({"add.out": 10}, method=name)
    report = etscope.json(
        "report", journal.save(tmp_path / "t.ets"), adding_program(tmp_path / "m.pte", names)
    )
    assert report["warnings"] == []
    assert [group["rows"][0]["name"] for group in report["groups"]] == ["aten::add.out"] * len(names)


def test_comparing_unnamed_runs_with_thousands_of_methods_has_a_limit(etscope, tmp_path):
    journal = Journal()
    for number in range(1000):
        journal.call("ets_run_begin", 0, 0, 0)
        journal.kernel(0, f"op{number}.out", 10)
        journal.call("ets_run_end")
    program = adding_program(tmp_path / "m.pte", (f"method{number}" for number in range(2000)))
    assert (
        "too many methods to compare" in etscope("report", journal.save(tmp_path / "t.ets"), program).stderr
    )


@pytest.mark.parametrize("dies", [False, True])
def test_a_ring_keeps_the_stepped_inferences_that_are_whole(etscope, tmp_path, dies):
    journal = bounded_journal(RING, memory_size=8000, names_size=512)
    journal.call("ets_run_begin", 0, journal.name("forward"), 0)
    for _ in range(200):
        for instruction in range(11):
            step = journal.begin("Method::step", instruction)
            journal.kernel(instruction, "add.out", 10)
            journal.end(step)
    if not dies:
        journal.call("ets_run_end")
    group = etscope.execution(journal.save(tmp_path / "t.ets"))
    assert group["runs"] > 5
    assert (group["total"]["min"], group["total"]["max"]) == (110, 110)


def test_many_kinds_of_run_share_the_label_of_a_large_partition(corpus, tmp_path):
    """Labelled afresh for each, MobileNet's one partition would take some 400 MB."""
    journal = Journal()
    for number in range(5000):
        run, call = journal.begin_run(), journal.begin("DELEGATE_CALL", 0)
        journal.end(journal.begin(f"native_call_op{number}", 0))
        journal.now += 5
        journal.end(call)
        journal.end_run(run)
    files = journal.save(tmp_path / "t.ets"), corpus / "mobilenet_v2.etrecord"
    release_build = Command(paths.BUILD / "etscope")
    result = release_build(
        "report", *files, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (200 << 20,) * 2)
    )
    assert result.stderr == ""
