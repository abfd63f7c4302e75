"""`etscope diff`, on traces whose times the tests choose. SciPy gives the expected intervals."""

import csv
import io
import itertools
import re
import zipfile

import numpy as np
import pytest
from scipy import stats
from support import etdump, paths, schemas
from support.scripted import CYCLES, Journal

MODEL = {"mm.out": 400_000, "conv.out": 300_000, "relu.out": 200_000, "add.out": 100_000}
HALF_SLOWER = {name: ticks * 1.5 for name, ticks in MODEL.items()}


@pytest.fixture
def record(tmp_path):
    """Gives a function that writes one process's journal. It keeps each file's totals in `.totals`."""
    numbers = itertools.count()
    random = np.random.default_rng(1)

    def write(kernels=MODEL, runs=30, speed=1.0, noise=0.01, method="forward", **options):
        journal = Journal(**options)
        totals = []
        for factor in np.broadcast_to(speed, runs):
            times = {name: int(ticks * factor * random.normal(1, noise)) for name, ticks in kernels.items()}
            journal.run(times, method=method)
            totals.append(sum(times.values()))
        path = journal.save(tmp_path / f"{next(numbers)}.ets")
        write.totals[path] = totals
        return path

    write.totals = {}
    return write


def execution(document):
    (group,) = (group for group in document["groups"] if group["phase"] == "execute")
    return group


def verdicts(group):
    return {row["name"]: row["verdict"] for row in group["rows"] if row["kind"] == "kernel"}


@pytest.mark.parametrize(("base_count", "new_count"), [(3, 3), (4, 7), (10, 5)])
def test_repeats_get_yuens_interval(etscope, record, base_count, new_count):
    speeds = np.random.default_rng(base_count).normal(1, 0.04, base_count + new_count)
    base = [record(runs=9, speed=speed) for speed in speeds[:base_count]]
    new = [record(runs=12, speed=1.1 * speed) for speed in speeds[base_count:]]
    group = execution(etscope.json("diff", *new, "--against", *base))

    quartiles = [[np.percentile(record.totals[path], 25) for path in side] for side in (new, base)]
    expected = stats.ttest_ind(*quartiles, equal_var=False, trim=0.2).confidence_interval(0.95)
    assert group["total"]["interval"] == pytest.approx(list(expected), rel=1e-7)
    assert group["total"]["base"] == pytest.approx(stats.trim_mean(quartiles[1], 0.2))
    assert group["total"]["relative"] == pytest.approx(group["total"]["new"] / group["total"]["base"] - 1)
    assert (group["base"]["processes"], group["new"]["processes"]) == (base_count, new_count)
    assert group["assumed_drift"] == 0


def test_rows_share_one_risk(etscope, record):
    kernels = {"mm.out": 400_000}
    base, new = ([record(kernels, runs=5) for _ in range(3)] for _ in range(2))
    group = execution(etscope.json("diff", *new, "--against", *base))
    quartiles = [[np.percentile(record.totals[path], 25) for path in side] for side in (new, base)]
    expected = stats.ttest_ind(*quartiles, equal_var=False).confidence_interval(1 - 0.05 / len(group["rows"]))
    assert len(group["rows"]) > 1
    assert group["rows"][0]["interval"] == pytest.approx(list(expected), rel=1e-7)


def test_single_processes_are_batched_and_drift_is_assumed(etscope, record):
    base, new = record(noise=0.05, speed=[0.5] + [1] * 29), record(noise=0.05, speed=1.3)
    group = execution(etscope.json("diff", base, new))

    batches = [np.percentile(np.reshape(record.totals[path], (5, -1)), 25, axis=1) for path in (new, base)]
    levels = np.array([stats.trim_mean(side, 0.2) for side in batches])
    yuen = stats.ttest_ind(*batches, equal_var=False, trim=0.2)
    measured = ((levels[0] - levels[1]) / yuen.statistic) ** 2
    variance = measured + np.sum((0.03 * levels) ** 2)
    expected = stats.t.interval(
        0.95, yuen.df * (variance / measured) ** 2, levels[0] - levels[1], variance**0.5
    )
    assert group["total"]["interval"] == pytest.approx(list(expected), rel=1e-6)


@pytest.mark.parametrize(
    ("cost", "clock", "model", "status"),
    [
        (140, 0, HALF_SLOWER, 0),
        (100, 0, HALF_SLOWER, 1),
        (60, 0, HALF_SLOWER, 1),
        (0, 0, HALF_SLOWER, 1),
        (140, 1, HALF_SLOWER, 1),
        (140, 0, {**MODEL, "add.out": 300_000}, 1),
    ],
    ids=["slower machine", "same machine", "faster machine", "unmeasured", "other clock", "one layer"],
)
def test_the_recorders_own_cost_tells_a_slower_machine(etscope, record, cost, clock, model, status):
    base, new = record(), record(model, clock=clock)
    for path, ticks in ((base, 100), (new, cost)):
        with open(path, "r+b") as journal:
            journal.seek(108)  # span_cost, in docs/journal-format.md
            journal.write((256 * ticks).to_bytes(4, "little"))
    text = " ".join(etscope("diff", base, new, "--fail-over", 5, status=status).stdout.split())
    assert ("the recorder's own work took 40.0% longer" in text) == (status == 0)


def test_a_slower_operator_fails_the_gate_and_comes_first(etscope, record):
    base, new = record(), record({**MODEL, "add.out": 300_000})
    document = etscope.json("diff", base, new, "--fail-over", 5, status=1)
    group = execution(document)
    assert (document["gate"], group["regressed"]) == ("failed", True)
    assert group["total"]["relative"] == pytest.approx(0.2, abs=0.01)
    assert group["rows"][0]["change"] == pytest.approx(200_000, rel=0.02)
    first, *others = verdicts(group).items()
    assert "add.out" in first[0]
    assert [first[1], *(verdict for _, verdict in others)] == ["slower", "noise", "noise", "noise"]

    etscope("diff", base, new)
    etscope("diff", base, new, "--fail-over", 25)
    assert execution(etscope.json("diff", new, base, "--fail-over", 5))["total"]["verdict"] == "faster"
    etscope("diff", new, "--against", base, "--fail-over", 5, status=1)


def test_a_small_change_counts_only_if_the_other_instructions_held_still(etscope, record):
    base = record()
    etscope("diff", base, record({**MODEL, "add.out": 165_000}), "--fail-over", 5, status=1)
    everywhere = etscope("diff", base, record(speed=1.065), "--fail-over", 5)
    assert "could hide a slowdown" in everywhere.stdout
    etscope("diff", base, record(speed=1.12), "--fail-over", 5, status=1)


def test_repeats_show_a_small_change_everywhere(etscope, record):
    base, new = ([record(runs=8, speed=speed) for _ in range(3)] for speed in (1, 1.065))
    etscope("diff", *new, "--against", *base, "--fail-over", 5, status=1)


def test_a_steady_clock_shows_any_change(etscope, record):
    base, new = (record(noise=0, speed=speed, runs=5, rate=0, clock=CYCLES) for speed in (1, 1.005))
    group = execution(etscope.json("diff", base, new, "--fail-over", 0.2, status=1))
    assert group["unit"] == "cycles"
    assert group["total"]["interval"] == pytest.approx([5000, 5000], abs=4)


def test_drift_and_bursts_raise_few_false_alarms(etscope, record):
    random = np.random.default_rng(2)

    def process():
        speed = np.full(30, random.normal(1, 0.03))
        start = random.integers(30)
        speed[start : start + random.integers(12)] *= random.uniform(1, 3)
        return record(speed=speed)

    alarms = [
        etscope("diff", process(), process(), "--fail-over", 5, status=None).returncode for _ in range(40)
    ]
    assert set(alarms) <= {0, 1}
    assert sum(alarms) <= 2


def test_one_run_at_the_old_speed_shows_that_a_lone_process_was_disturbed(etscope, record):
    base, new = record(), record(speed=[1.4] * 29 + [1])
    total = execution(etscope.json("diff", base, new, "--fail-over", 5))["total"]
    drift = stats.norm.isf(0.025) * 0.03 * np.hypot(total["base"], total["new"])
    assert total["interval"][0] == pytest.approx(
        min(record.totals[new]) - min(record.totals[base]) - drift, rel=1e-5
    )
    assert total["verdict"] == execution(etscope.json("diff", new, base))["total"]["verdict"] == "noise"


def test_slow_runs_that_the_gate_ignores_are_pointed_out(etscope, record):
    result = etscope("diff", record(), record(speed=[1, 1, 3] * 10), "--fail-over", 5)
    assert "The mean rose by 66" in result.stdout


def test_tracks_of_one_recording_are_one_process(etscope, record):
    base = record()
    new = [record(recording=7, track=track) for track in range(3)]
    group = execution(etscope.json("diff", *new, "--against", base))
    assert (group["new"]["runs"], group["new"]["processes"]) == (90, 1)


def test_too_few_runs_are_said_to_be_so(etscope, record):
    base, new = record(), record(runs=4, speed=2)
    result = etscope("diff", base, new, "--fail-over", 5)
    assert "too few runs to tell" in result.stdout
    assert "too few runs to tell" in result.stderr
    document = etscope.json("diff", base, new, "--fail-over", 5)
    total = execution(document)["total"]
    assert (document["gate"], total["verdict"], total["interval"]) == ("undecided", "too_few_runs", None)
    assert total["relative"] == pytest.approx(1, abs=0.05)


def test_a_side_whose_runs_all_failed_is_not_faster(etscope, record, tmp_path):
    journal = Journal()
    journal.begin_run()
    journal.kernel(0, "mm.out", 10)
    journal.fail(0x12, 0)
    document = etscope.json("diff", record(), journal.save(tmp_path / "failed.ets"), "--fail-over", 5)
    group = execution(document)
    assert (document["gate"], group["total"]["change"], group["rows"]) == ("undecided", None, [])
    assert "failed or never ended" in group["notes"][0]


def test_rows_come_and_go(etscope, record):
    fused = {"mm.out": 400_000, "conv_relu.out": 350_000, "add.out": 100_000}
    group = execution(etscope.json("diff", record(), record(fused), "--top", 3))
    assert [(row["name"].split("_call_")[-1], row["verdict"]) for row in group["rows"]] == [
        ("conv_relu.out", "added"),
        ("conv.out", "removed"),
        ("relu.out", "removed"),
    ]
    assert (group["rows"][0]["base"], group["rows"][1]["new"]) == (None, None)
    assert group["rows"][1]["change"] == pytest.approx(-300_000, rel=0.02)


def test_an_etdump_compares_with_a_journal(etscope, record, tmp_path):
    kernels = [etdump.kernel_call(i, name, 10**6 * i, 10**6 * (i + 1)) for i, name in enumerate(MODEL)]
    base = etdump.write(
        tmp_path / "base.etdp", [etdump.execution(0, 4 * 10**6, *itertools.chain(*kernels))] * 5
    )
    group = execution(etscope.json("diff", base, record(dict.fromkeys(MODEL, 1000), noise=0, rate=2 * 10**6)))
    assert (group["method"], group["total"]["base"], group["total"]["new"]) == ("forward", 4e6, 2e6)
    assert set(verdicts(group).values()) == {"faster"}


@pytest.mark.parametrize("by", ["op", "instruction"])
def test_an_operator_is_one_row_though_only_one_side_has_its_program(etscope, record, tmp_path, by):
    """The baseline is of an earlier export, so it cannot borrow the program."""
    operators = [{"name": "aten::mm", "overload": "out"}, {"name": "aten::add", "overload": "out"}]
    calls = [schemas.instruction("KernelCall", op_index=index, args=[]) for index in range(2)]
    program = schemas.write_program(tmp_path / "new.pte", schemas.method([], calls, operators=operators))
    base, new = (
        record({"mm.out": 400_000, "sub.out": 100_000}),
        record({"mm.out": 800_000, "add.out": 100_000}),
    )
    group = execution(etscope.json("diff", new, program, "--against", base, "--by", by))
    assert verdicts(group) == {"aten::mm.out": "slower", "aten::add.out": "added", "sub.out": "removed"}


def test_methods_pair_by_name(etscope, record):
    base = [record(method="prefill", speed=5), record(method="decode"), record(method="gone")]
    new = [record(method="decode", speed=1.5), record(method="prefill", speed=5), record(method="come")]
    arguments = ["diff", *new, "--against", *base, "--fail-over", 5]
    groups = etscope.json(*arguments, status=1)["groups"]
    assert {group["method"]: group["total"]["verdict"] for group in groups} == {
        "decode": "slower",
        "prefill": "noise",
        "come": "added",
        "gone": "removed",
    }
    assert "Failed: decode is slower by more than 5%." in etscope(*arguments, status=1).stdout
    assert execution(etscope.json(*arguments, "--method", "prefill"))["method"] == "prefill"
    assert (
        "no method named gone ran on both sides" in etscope(*arguments, "--method", "gone", status=2).stderr
    )


def test_skip_applies_to_each_trace(etscope, record):
    new = [record(runs=10, speed=[3] * 8 + [1] * 2) for _ in range(3)]
    arguments = ["diff", *new, "--against", record(), record(), record(), "--fail-over", 5]
    etscope(*arguments, status=1)
    assert execution(etscope.json(*arguments, "--skip", 8))["new"]["runs"] == 6


def test_every_format_tells_the_same(etscope, record):
    base, new = record(noise=0), record({**MODEL, "add.out": 300_000}, noise=0)
    text, markdown, table = (
        etscope("diff", base, new, "--fail-over", 5, "--top", 1, "--format", form, status=1).stdout
        for form in ("text", "markdown", "csv")
    )
    assert "forward: slower, from 1.00 ms to 1.20 ms, +20.0% (95% interval +20.0% to +20.0%)" in text
    assert "Base: 30 runs in 1 process, level 1.00 ms, p50 1.00 ms" in text
    assert text.endswith("Failed: forward is slower by more than 5%.\n")
    assert markdown.startswith("**Failed:** forward is slower")
    assert "| 100 us | 300 us | +200 us | 0 ns | +200.0% |" in markdown.replace("\\", "")
    total, row = csv.DictReader(io.StringIO(table))
    assert (total["kind"], total["base"], total["relative"]) == ("total", "1000000", "0.2")
    assert (row["change"], row["verdict"]) == ("200000", "slower")


def test_bad_comparisons_are_refused(etscope, record):
    trace = record()
    for arguments, cause in [
        ([trace], "two traces"),
        ([trace, trace, trace], "two traces"),
        ([trace, "--against"], "--against"),
        ([trace, trace, "--by", "run"], "--by"),
        ([trace, trace, "--fail-over", -1], "--fail-over"),
        ([trace, paths.DEMO / "model.pte"], "trace"),
        ([trace, record(rate=0, clock=CYCLES)], "--tick-rate"),
        ([trace, record(method="decode")], "the baseline ran forward, and the new side decode"),
    ]:
        result = etscope("diff", *arguments, status=2)
        assert cause in result.stderr
        assert result.stdout == ""


def test_lowerings_compare_by_module(etscope, corpus):
    new, base = (paths.file_set(corpus, name) for name in ("cnn_xnnpack", "cnn_portable"))
    group = execution(etscope.json("diff", *new, "--against", *base, "--by", "module"))
    rows = {row["name"]: row for row in group["rows"]}
    for side, files in {"base": base, "new": new}.items():
        for row in etscope.execution(*files, "--by", "module")["rows"]:
            assert rows[row["name"]][f"{side}_mean"] == pytest.approx(row["self"])
    assert (rows["stem"]["verdict"], rows["blocks.0.norm"]["verdict"]) == ("faster", "removed")
    assert -1 < group["total"]["relative_interval"][0] < group["total"]["relative_interval"][1] < -0.9


def test_a_side_borrows_the_others_companions(etscope, corpus):
    files = paths.file_set(corpus, "gpt_portable")
    for arguments in ([files[0], "--against", *files], [*files, "--against", files[0]]):
        rows = execution(etscope.json("diff", *arguments, "--by", "module"))["rows"]
        assert {row["change"] for row in rows} == {0}
        assert sum(bool(row["modules"]) for row in rows) > 5


def test_lines_are_followed_when_they_move(etscope, tmp_path):
    """The record of the new side has each of the demo's lines one further down."""
    program, record = paths.DEMO / "model.pte", paths.DEMO / "model.etrecord"
    trace, moved = tmp_path / "t.ets", tmp_path / "moved.etrecord"
    etscope("run", program, "--runs", 10, "-o", trace)
    with zipfile.ZipFile(record) as old, zipfile.ZipFile(moved, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"(?<=, line )\d+", lambda n: b"%d" % (int(n[0]) + 1), old.read(name)))
    sides = [trace, program, moved, "--against", trace, program, record]
    rows = execution(etscope.json("diff", *sides, "--by", "source"))["rows"]
    assert {"model.py:37", "model.py:38", "model.py:39", "model.py:50"} <= {row["name"] for row in rows}
    assert {row["change"] for row in rows} == {0}
