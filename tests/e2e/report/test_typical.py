"""Typical time: stalls decide nothing, and a row's own slow spells are not taken for stalls."""

import numpy as np
import pytest
from support import paths
from support.scripted import Journal

TIMES = paths.DATA / "times"
KERNELS = {"conv.out": 600_000, "add.out": 300_000, "relu.out": 100_000}


def record(path, extra, runs=100, kernels=KERNELS):
    """`extra(run)` gives the ticks to add to some kernels in that run."""
    journal = Journal()
    for run in range(runs):
        more = extra(run)
        journal.run({name: ticks + more.get(name, 0) for name, ticks in kernels.items()})
    return journal.save(path)


def typical(group):
    return {row["name"]: row["typical"] for row in group["rows"] if row["kind"] == "kernel"}


def test_one_stall_is_a_finding_and_not_a_share(etscope):
    group = etscope.execution(TIMES / "one_stall.etdp")
    first, relu = group["rows"][0], next(row for row in group["rows"] if row["name"] == "relu.out")
    assert (first["name"], group["stalled_runs"]) == ("convolution.out", 1)
    assert first["typical_share"] == pytest.approx(0.9, abs=0.002)
    assert relu["share"] == pytest.approx(0.608, abs=0.001)  # The released field is still the mean's.
    assert "1 of 20 runs stalled: run 11 lost 30.0 ms in relu.out." in group["findings"][0]


@pytest.mark.parametrize("name", ["busy.ets", "stall_and_hiccups.ets"])
def test_real_recordings_of_a_busy_machine_have_the_quiet_answer(etscope, name):
    group = etscope.execution(TIMES / name)
    assert "cumsum" in group["rows"][0]["name"]
    medians = [(row["kind"].startswith("delegate"), row["p50"]) for row in group["rows"]]
    by_medians = sum(time for inside, time in medians if inside) / sum(time for _, time in medians)
    assert group["typical_delegated_share"] == pytest.approx(by_medians, abs=0.05)
    assert group["stalled_runs"] > 0


def test_stalls_that_land_by_chance_leave_every_row_as_it_was(etscope, tmp_path):
    random = np.random.default_rng(1)
    shares = np.array(list(KERNELS.values())) / sum(KERNELS.values())
    hits = {int(run): random.choice(list(KERNELS), p=shares) for run in random.choice(100, 30, replace=False)}

    def stall(run):
        return {hits[run]: int(random.integers(2, 12) * 1e6)} if run in hits else {}

    group = etscope.execution(record(tmp_path / "t.ets", stall))
    assert (typical(group), group["stalled_runs"]) == (KERNELS, 30)


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("period", [3, 10])
def test_a_row_that_is_slow_again_and_again_keeps_that_time(etscope, tmp_path, name, period):
    path = record(tmp_path / "t.ets", lambda run: {name: 3_000_000} if run % period == 1 else {}, runs=90)
    group = etscope.execution(path)
    assert typical(group) == {**KERNELS, name: KERNELS[name] + 3_000_000 / period}
    assert group["stalled_runs"] == 0
    assert f"{name} is slow again and again" in " ".join(group["findings"])


@pytest.mark.parametrize("by", ["op", "instruction", "module", "class", "source", "backend"])
def test_typical_times_add_up_under_every_grouping(etscope, corpus, by):
    group = etscope.execution(*paths.file_set(corpus, "gpt_xnnpack"), "--by", by)
    assert sum(row["typical"] for row in group["rows"]) == pytest.approx(group["typical"])
    assert sum(row["typical_share"] for row in group["rows"]) == pytest.approx(1)


@pytest.mark.parametrize(("runs", "has_p99"), [(99, False), (100, True)])
def test_p99_needs_a_hundred_runs(etscope, tmp_path, runs, has_p99):
    group = etscope.execution(record(tmp_path / "t.ets", lambda run: {"add.out": run * run}, runs))
    expected = np.percentile(1_000_000 + np.arange(runs) ** 2, 99)
    assert group["p99"] == (pytest.approx(expected) if has_p99 else None)


def test_a_kernel_of_a_few_ticks_has_no_rate(etscope, corpus):
    rows = etscope.execution(*paths.file_set(corpus, "gpt_xnnpack"), "--by", "instruction")["rows"]
    products = [row for row in rows if row["kind"] == "delegated" and row["flops"]]
    assert {row["typical"] >= 5000 for row in products} == {False, True}
    assert all((row["gflops_per_second"] is not None) == (row["typical"] >= 5000) for row in products)
