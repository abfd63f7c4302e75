"""The report's numbers, on traces whose every time is written here."""

import csv
import io

import numpy as np
import pytest
from support.etdump import block, delegate_call, delegated, execution, kernel_call, load, span, write
from support.paths import file_set


def run_of(start, add, gemm):
    """100 ns go between instructions, 20 around the kernel and 300 around the delegate's own event."""
    kernel_end = start + 60 + add
    call_end = kernel_end + 10 + 300 + gemm
    inner = delegated("Fully Connected (NC, F32) GEMM #1", kernel_end + 10, kernel_end + 10 + gemm)
    return execution(
        start,
        call_end + 50,
        *kernel_call(0, "add.out", start + 60, kernel_end, margin=10),
        *delegate_call(1, kernel_end + 10, call_end, inner),
    )


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    runs = [run_of(10**6, 500, 2000), run_of(2 * 10**6, 600, 3000), run_of(3 * 10**6, 1000, 4000)]
    return write(tmp_path_factory.mktemp("report") / "trace.etdp", [load(0, 7000), *runs])


def self_times(group):
    return {row["name"]: row["self"] for row in group["rows"]}


def test_the_table_that_a_user_sees(etscope, trace):
    text = etscope("report", trace, env={"COLUMNS": "100"}).stdout
    assert text.endswith(
        "\nLoad: 7.00 us.\nAn ETDump has no clock rate, so its ticks are assumed to be ns; see --tick-rate.\n"
    )
    assert text.startswith(
        "execution: 4.12 us, 80.1% delegated in 1 partition\n"
        "min 2.92 us, median 4.02 us, mean 4.12 us, p90 5.14 us, max 5.42 us; 3 runs\n"
        "\n"
        "share  typical  spread  calls  operator                        runs in\n"
        "72.8%  3.00 us     33%      1  Fully Connected (NC, F32) GEMM  XnnpackBackend\n"
        "17.0%   700 ns     38%      1  add.out                         kernel\n"
        " 7.3%   300 ns      0%      1  XnnpackBackend overhead         XnnpackBackend\n"
        " 2.4%   100 ns      0%      1  Method::execute                 framework\n"
        " 0.5%    20 ns      0%      1  (operator dispatch)             framework\n"
        "\n"
        "- 19.9% of the time is outside delegates: 17.0% in kernels and 2.9% in the framework.\n"
    )


def test_each_kind_of_time_is_a_row(etscope, trace):
    rows = etscope.execution(trace)["rows"]
    assert [(row["kind"], row["self"], row["p50"], row["min"]) for row in rows] == [
        ("delegated", 3000, 3000, 2000),
        ("kernel", 700, 600, 500),
        ("delegate_overhead", 300, 300, 300),
        ("framework", 100, 100, 100),
        ("framework", 20, 20, 20),
    ]


def test_by_instruction_is_in_execution_order_with_stored_names(etscope, trace):
    rows = etscope.execution(trace, "--by", "instruction")["rows"]
    assert [(row["instruction"], row["name"]) for row in rows[:3]] == [
        (0, "add.out"),
        (1, "Fully Connected (NC, F32) GEMM #1"),
        (1, "XnnpackBackend overhead"),
    ]


def test_by_backend_and_by_run(etscope, trace):
    assert self_times(etscope.execution(trace, "--by", "backend")) == {
        "XnnpackBackend": 3300,
        "(kernels)": 700,
        "(framework)": 120,
    }
    rows = etscope.execution(trace, "--by", "run", "--skip", 1)["rows"]
    assert [(row["self"], row["share"], row["detail"]) for row in rows] == [
        (2920, None, "skipped"),
        (4020, pytest.approx(4020 / 9440), None),
        (5420, pytest.approx(5420 / 9440), None),
    ]


def test_top_keeps_the_largest_and_accounts_for_the_rest(etscope, trace):
    assert list(self_times(etscope.execution(trace, "--top", 1)).values()) == [3000]
    assert "and 3 more, with 10.2%" in etscope("report", trace, "--top", 2).stdout


def test_skipping_every_run_leaves_no_numbers(etscope, trace):
    group = etscope.execution(trace, "--skip", 3)
    assert (group["runs"], group["total"]["mean"], group["rows"]) == (0, None, [])


@pytest.mark.parametrize("rate", ["400e6", "400MHz", "0.4 GHz", "400000kHz"])
def test_a_tick_rate_scales_every_time(etscope, trace, rate):
    group = etscope.execution(trace, "--tick-rate", rate)
    assert (group["total"]["mean"], group["unit_assumed"]) == (4120 * 2.5, False)


def test_csv_and_markdown_hold_the_same_rows(etscope, trace):
    rows = list(csv.DictReader(io.StringIO(etscope("report", trace, "--format", "csv").stdout)))
    assert [float(row["self"]) for row in rows if row["phase"] == "execute"] == [3000, 700, 300, 100, 20]
    assert (
        "| 17.0% | 700 ns | 38% | 1 | add.out | kernel |"
        in etscope("report", trace, "--format", "markdown").stdout
    )


@pytest.mark.parametrize("count", [2, 7, 9, 128, 131, 700])
def test_statistics_equal_numpys(etscope, tmp_path, count):
    ticks = np.random.default_rng(count).integers(1, count * 3, count)
    path = write(tmp_path / "t.etdp", [execution(0, int(length)) for length in ticks])
    times = ticks * (1e9 / 3e6)
    assert etscope.execution(path, "--tick-rate", "3MHz")["total"] == {
        "mean": np.mean(times),
        "p50": np.percentile(times, 50),
        "p90": np.percentile(times, 90),
        "min": times.min(),
        "max": times.max(),
        "stddev": pytest.approx(np.std(times, ddof=1)),
    }


def test_a_wrapping_clock_loses_no_tick(etscope, tmp_path):
    top = 2**32
    path = write(
        tmp_path / "t.etdp", [execution(top - 30, 40, *kernel_call(0, "add.out", top - 10, 5, margin=1))]
    )
    assert self_times(etscope.execution(path)) == {
        "add.out": 15,
        "(operator dispatch)": 2,
        "Method::execute": 53,
    }


def test_a_run_longer_than_the_clocks_period(etscope, tmp_path):
    top, each = 2**32, 3 * 10**9
    calls = [
        e
        for i in range(3)
        for e in kernel_call(i, "mm.out", (5 + i * each) % top, (5 + (i + 1) * each) % top)
    ]
    group = etscope.execution(write(tmp_path / "t.etdp", [execution(0, (3 * each + 12) % top, *calls)]))
    assert group["total"]["mean"] == 3 * each + 12


def test_a_span_that_ends_before_it_starts_is_reported(etscope, tmp_path):
    report = etscope.json("report", write(tmp_path / "t.etdp", [execution(2**40, 2**39), execution(0, 9)]))
    assert report["warnings"] == ["1 span ended before starting, and counts as taking no time"]


def test_a_kernel_that_outlasts_its_call_is_reported(etscope, tmp_path):
    run = execution(0, 100, span("native_call_add.out", 10, 5000, 0), span("OPERATOR_CALL", 5, 95, 0))
    (warning,) = etscope.json("report", write(tmp_path / "t.etdp", [run]))["warnings"]
    assert "the shares are wrong" in warning


def test_every_repeat_within_a_run_counts(etscope, tmp_path):
    loop = [event for i in range(4) for event in kernel_call(0, "add.out", 100 * i, 100 * i + 10 * (i + 1))]
    rows = etscope.execution(write(tmp_path / "t.etdp", [execution(0, 400, *loop)]), "--by", "instruction")[
        "rows"
    ]
    assert (rows[0]["calls"], rows[0]["self"]) == (4, 100)


def test_overlapping_spans_are_not_counted_twice(etscope, tmp_path):
    call = delegate_call(0, 0, 100, delegated("copy", 10, 60), delegated("compute", 40, 90))
    times = self_times(etscope.execution(write(tmp_path / "t.etdp", [execution(0, 100, *call)])))
    assert (times["copy"], times["compute"], times["delegate overhead"]) == (50, 30, 20)


def test_events_that_outlast_their_call_get_no_share(etscope, tmp_path):
    call = delegate_call(0, 0, 100, delegated("Add (ND) #1", 10, 5010))
    report = etscope.json("report", write(tmp_path / "t.etdp", [execution(0, 100, *call)]))
    shares = {row["name"]: row["share"] for row in report["groups"][0]["rows"]}
    assert shares == {"XnnpackBackend call": 1, "Method::execute": 0, "Add (ND)": None}
    assert "add up to more than its call" in report["warnings"][0]


def test_methods_are_told_apart_with_no_companions(etscope, tmp_path):
    def delegating(*names):
        return execution(0, 90, *delegate_call(0, 0, 80, *(delegated(name, 1, 1) for name in names)))

    one = execution(0, 50, *kernel_call(0, "add.out", 0, 10))
    longer = execution(0, 70, *kernel_call(0, "add.out", 0, 10), *kernel_call(1, "mul.out", 10, 20))
    failed = block("Execute", *kernel_call(0, "add.out", 0, 10), span("OPERATOR_CALL", 10, 20, 1))
    small, large = delegating("Add (ND) #1"), delegating("Add (ND) #1", "Add (ND) #2")
    groups = etscope.json(
        "report", write(tmp_path / "t.etdp", [one, failed, longer, small, one, large, small])
    )["groups"]
    assert [(g["runs"], g["left_out"]["failed"], g["total"]["mean"]) for g in groups] == [
        (2, 0, 50),
        (1, 1, 70),
        (2, 0, 90),
        (1, 0, 90),
    ]


@pytest.mark.parametrize(
    ("times", "finding"),
    [
        ([900, 100, 110, 90], "The first run took 900 ns, 9.0 times the median of the others; --skip 1"),
        (range(100, 300, 10), "Runs drift slower: the median goes from 120 ns in the first 5 to 270 ns"),
        (range(290, 190, -5), "Runs drift faster"),
        ([100, 130, 90, 120] * 5, None),
    ],
)
def test_findings_on_the_runs(etscope, tmp_path, times, finding):
    findings = etscope.execution(write(tmp_path / "t.etdp", [execution(0, time) for time in times]))[
        "findings"
    ]
    assert [text[: len(finding or "")] for text in findings] == ([finding] if finding else [])


def test_several_traces_are_merged_and_each_is_skipped_into(etscope, trace):
    group = etscope.execution(trace, trace, "--skip", 1)
    assert (group["runs"], group["total"]["min"]) == (4, 4020)


def test_a_trace_with_no_runs_says_so(etscope, tmp_path):
    report = etscope.json("report", write(tmp_path / "t.etdp", []))
    assert report["groups"] == []
    assert report["warnings"] == [f"{tmp_path / 't.etdp'}: has no runs"]


def test_a_load_alone_gets_the_table(etscope, tmp_path):
    assert (
        "100.0%   700 ns      1  Method::init"
        in etscope("report", write(tmp_path / "t.etdp", [load(0, 700)])).stdout
    )


def test_a_clock_that_stands_still_is_pointed_out(etscope, tmp_path):
    report = etscope.json("report", write(tmp_path / "t.etdp", [execution(11223344, 11223344)]))
    assert "check that the platform's clock counts" in report["warnings"][0]
    assert report["groups"][0]["rows"][0]["share"] is None


def test_rows_outside_the_total_are_counted_when_top_hides_them(etscope, tmp_path):
    kernels = (delegated(number, 5000, 6000, bytes([number + 1])) for number in range(3))
    path = write(tmp_path / "t.etdp", [execution(0, 100, *delegate_call(0, 0, 90, *kernels))])
    assert (
        "and 1 more, with 10.0%, and 3 more outside the total;" in etscope("report", path, "--top", 1).stdout
    )
    assert "and 2 more outside the total;" in etscope("report", path, "--by", "module", "--top", 3).stdout


def test_options_that_do_nothing_are_pointed_out(etscope, trace):
    assert "--fold and --depth do nothing" in etscope("report", trace, "--by", "op", "--fold").stderr


def test_an_unknown_method_is_answered_with_those_that_may_have_run(etscope, corpus):
    result = etscope("report", *file_set(corpus, "two_methods"), "--method", "forward", status=2)
    assert "has no run of forward; it has decode, prefill" in result.stderr
