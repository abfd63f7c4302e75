"""Traces that the first release's recorder wrote, without the marks that it writes today.

The logs are from ExecuTorch 1.5.0 on an emulated Cortex-M4, whose 32-bit clock ran at 25 MHz. Each had five
runs that succeeded in 38.8 ms. The journals are from programs whose times were chosen.
"""

import gzip

import pytest
from support.paths import DATA

STORED = DATA / "record"
RUN_SECONDS, TICK_RATE = 0.0388, 25e6


def warnings(etscope, *traces):
    return " ".join(etscope.json("report", *traces)["warnings"])


def test_a_32_bit_clock_that_wrapped(etscope):
    group = etscope.execution(STORED / "wrap.journal.log")
    assert group["runs"] == 5
    assert [group["total"]["min"], group["total"]["max"]] == pytest.approx([RUN_SECONDS * 1e9] * 2, rel=0.01)
    assert all(0 <= row["share"] <= 1 for row in group["rows"])


def test_a_ratio_of_1_to_1_is_no_rate(etscope):
    group = etscope.execution(STORED / "ratio_1_1.journal.log")
    assert (group["unit"], group["total"]["p50"]) == (
        "ticks",
        pytest.approx(RUN_SECONDS * TICK_RATE, rel=0.01),
    )


def test_a_full_buffer_blames_no_line(etscope):
    log = STORED / "static_8k.false_failure.log"
    left_out = etscope.execution(log)["left_out"]
    assert (left_out["cut"], left_out["failed"]) == (1, 0)
    assert "The buffer was full" in warnings(etscope, log)
    etscope("explain", log, status=0)


@pytest.mark.parametrize("name", ["off1.ets", "off2.ets"], ids=["off in mid-run", "on in mid-run"])
def test_runs_in_which_recording_was_switched_are_cut(etscope, name):
    group = etscope.execution(STORED / name)
    assert (group["runs"], group["total"]["min"], group["total"]["max"]) == (4, 6000, 6000)
    assert group["left_out"]["cut"] > 0
    etscope("explain", STORED / name, status=0)


def test_runs_whose_methods_name_was_lost_are_not_anothers(etscope, tmp_path):
    (tmp_path / "full.ets").write_bytes(gzip.decompress((STORED / "names_full.ets.gz").read_bytes()))
    groups = etscope.json("report", tmp_path / "full.ets")["groups"]
    assert [(group["method"], group["runs"], round(group["total"]["p50"] / 1e6)) for group in groups] == [
        ("prefill", 1, 50),
        (None, 3, 1),
    ]


@pytest.mark.parametrize("order", [("010", "050", "100"), ("050", "100", "010")])
def test_saves_of_one_recorder_count_once(etscope, order):
    group = etscope.execution(*(STORED / f"snap{runs}.ets" for runs in order))
    assert (group["runs"], group["total"]["mean"]) == (100, pytest.approx(8350, abs=5))


def test_a_ring_smaller_than_a_run_says_what_would_do(etscope):
    """Two runs of 3,990 spans take 64 KB, and the names need some more."""
    assert "memory_size of 128 KiB" in warnings(etscope, STORED / "small.ets")
