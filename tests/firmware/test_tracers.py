"""The bundle's tracers on a Cortex-M4, under ExecuTorch's hooks and a platform layer like its Arm one."""

import struct

import pytest
from cortex_m import BOARD, FIRMWARE, NO_VALUES, compile_cpp, compile_recorder, compile_tracers, run_firmware

SPANS_A_RUN, KERNELS = 33, 16
FULL, HAS_CLOCK = 1, 2


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracers")
    return compile_recorder(folder, extra=[NO_VALUES]) + compile_tracers(folder)


@pytest.fixture
def board(objects, tmp_path):
    """Runs a scenario of tracers.cpp, and gives the UART's log."""

    def run(scenario):
        run_firmware(FIRMWARE / "tracers.cpp", objects, tmp_path / "uart.log", [f"SCENARIO={scenario}"])
        return tmp_path / "uart.log"

    return run


def durations(events, prefix):
    return [int(e["end"]) - int(e["start"]) for e in events if (e["name"] or "").startswith(prefix)]


def kernel_ticks(unit):
    return [unit * (i + 1) for i in range(KERNELS)]


def trailer(dump):
    """As docs/journal-format.md gives it."""
    data = dump.read_bytes()
    rate, spans, _, names, cut, flags, _, magic = struct.unpack("<QQIIIHH8s", data[-40:])
    assert magic == b"\x89ETD\r\n\x1a\n"
    cut_runs = list(struct.unpack(f"<{cut}I", data[-40 - 4 * cut : -40]))
    return {"rate": rate, "lost_spans": spans, "lost_names": names, "flags": flags, "cut_runs": cut_runs}


@pytest.mark.parametrize("runs", [1, 2, 7])
def test_a_ring_of_1_kb_keeps_the_last_run_whole_with_its_names(etscope, board, runs):
    log = board(f"in_ring(1024, {runs}, 1000)")
    events = etscope.events(log)
    assert durations(events, "native_call_") == kernel_ticks(1000)
    assert len(events) == SPANS_A_RUN
    group = etscope.execution(log)
    assert (group["method"], group["runs"], group["unit"]) == ("forward", 1, "ticks")


def test_a_stream_through_1_kb_keeps_every_name(etscope, board):
    assert (
        durations(etscope.events(board("streamed_through(1024)")), "native_call_") == kernel_ticks(1000) * 5
    )


@pytest.mark.parametrize(
    ("scenario", "unit"),
    [("in_ring(65536, 3, {})", 2**27), ("on_wide_clock({}ULL)", 2**32 + 5)],
    ids=["32", "64"],
)
def test_the_clocks_width_needs_no_setting(etscope, board, scenario, unit):
    """Every run is longer than 2^32 ticks, and on the wide clock so is every kernel."""
    events = etscope.events(board(scenario.format(unit)))
    assert durations(events, "native_call_") == kernel_ticks(unit) * 3
    assert durations(events, "Method::execute") == [sum(kernel_ticks(unit))] * 3


def test_the_heap_grows_though_the_platform_layer_allocates_nothing(etscope, board, tmp_path):
    assert board("on_heap()").read_text() == ""
    events = etscope.events(tmp_path / "dump.etdp")
    assert durations(events, "native_call_") == kernel_ticks(1000) * 100
    letters = [event["name"][-1] for event in events if event["name"].startswith("a name")]
    assert letters == [chr(code) for code in range(ord("A"), ord("z") + 1)]
    expected = {"rate": 25_000_000, "lost_spans": 0, "lost_names": 0, "flags": HAS_CLOCK, "cut_runs": []}
    assert trailer(tmp_path / "dump.etdp") == expected
    groups = etscope.json("report", tmp_path / "dump.etdp")["groups"]
    assert 40 * sum(kernel_ticks(1000)) in [g["total"]["p50"] for g in groups if g["total"]]


def test_a_full_buffer_tells_the_app_the_log_and_the_dump(etscope, board, tmp_path):
    full, logged = board("in_buffer(8192, false)").read_text().splitlines()
    assert full == "full"
    assert logged.startswith("log: ETDumpGen was full")
    kept = len(etscope.events(tmp_path / "dump.etdp"))
    whole_runs, rest = divmod(kept - 2, SPANS_A_RUN)
    assert whole_runs >= 2 and rest
    assert trailer(tmp_path / "dump.etdp") == {
        "rate": 0,
        "lost_spans": 2 + 5 * SPANS_A_RUN - kept,
        "lost_names": 0,
        "flags": FULL | HAS_CLOCK,
        "cut_runs": [1 + whole_runs],
    }
    group = etscope.execution(tmp_path / "dump.etdp")
    assert (group["runs"], group["left_out"]["cut"], group["unit"]) == (whole_runs, 1, "ticks")
    assert "buffer was full" in etscope("explain", tmp_path / "dump.etdp", status=0).stderr


def test_a_failed_run_is_not_called_cut(etscope, board, tmp_path):
    assert board("in_buffer(65536, true)").read_text() == ""
    assert trailer(tmp_path / "dump.etdp")["cut_runs"] == []
    assert etscope.json("explain", tmp_path / "dump.etdp", status=1)["instruction"] == 12


def test_runs_in_which_recording_was_switched_are_cut(etscope, board, tmp_path):
    log = board("switched_in_mid_run()")
    for trace in (log, tmp_path / "dump.etdp"):
        group = etscope.execution(trace)
        assert (group["runs"], group["left_out"]["cut"]) == (3, 2)
        assert group["total"]["min"] == group["total"]["max"] == sum(kernel_ticks(1000))
        etscope("explain", trace, status=0)


def test_a_recorder_that_cannot_start_says_so_once(board):
    (line,) = board("in_buffer(100, false)").read_text().splitlines()
    assert line.startswith("log: Nothing is recorded")


@pytest.mark.parametrize("runs", [5, 200])
def test_the_buffer_that_it_asks_for_is_enough_and_half_is_not(board, runs):
    board(f"in_the_buffer_that_it_asks_for({runs})")


def test_the_example_compiles(objects):
    compile_cpp(objects[0].parent, BOARD / "executorch.cpp")
