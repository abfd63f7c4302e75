"""The three ways off a board, from firmware that runs on QEMU."""

import subprocess
import textwrap

import pytest
from support import firmware, paths
from support.docs import block, harness
from support.etdump import WHEEL
from support.tools import require

LAYERS = ["conv1", "pool", "conv2", "dense"]
ANSWERS = ["It is a square.", "It is a plus.", "It is a cross.", "It is a bar."]


def test_one_command_prints_a_profile_and_a_post_mortem(shell):
    require("arm-none-eabi-gcc", "qemu-system-arm")
    printed = shell(block("microcontrollers/try-it.sh"), ETSCOPE=str(paths.COMMAND)).stdout
    assert all(layer in printed for layer in LAYERS)
    assert "classify never finished: it stopped in instruction 2, conv2" in printed


def test_stream_has_every_run_among_other_output(etscope):
    log = firmware.uart_log("stream")
    assert [line for line in log.read_text().splitlines() if not line.startswith("@ets[")] == ANSWERS * 50

    report = etscope.json("report", log, "--by", "instruction")
    (group,) = report["groups"]
    assert (report["warnings"], report["dropped"]["spans"]) == ([], 0)
    assert (group["method"], group["runs"], group["unit"]) == ("classify", 200, "ns")
    times = {row["name"]: row["self"] for row in group["rows"] if row["kind"] == "kernel"}
    assert list(times) == LAYERS
    # QEMU gives each instruction a nanosecond, and a multiply-add takes a handful of them.
    for layer, multiply_adds in (("conv1", 600 * 9), ("conv2", 72 * 54), ("dense", 4 * 72)):
        assert 3 < times[layer] / multiply_adds < 20


def assert_names_the_faulty_layer(explained):
    assert (explained["status"], explained["method"]) == ("unfinished", "classify")
    assert (explained["instruction"], explained["operator"]) == (2, "conv2")
    assert explained["open_spans"] == [{"name": "conv2", "instruction": 2}]


def test_memory_printed_after_a_fault_and_a_reset(etscope):
    log = firmware.uart_log("fault")
    assert_names_the_faulty_layer(etscope.json("explain", log, status=1))
    # Fifty whole runs, and two layers of the next.
    finished = len([event for event in etscope.events(log) if not event["open"]])
    assert finished + etscope.json("report", log)["dropped"]["spans"] == 50 * 4 + 2


@pytest.mark.parametrize(
    "dump",
    [
        block("microcontrollers/a-memory-dump.text").removeprefix("(gdb) ").strip(),
        "dump binary memory dump.bin 0x20000000 0x20002000",
    ],
    ids=["journal", "ram"],
)
def test_memory_dumped_by_a_debugger(etscope, tmp_path, dump):
    require("gdb-multiarch")
    image = firmware.uart_log("fault").with_suffix(".elf")
    qemu = "qemu-system-arm -M mps2-an386 -display none -monitor none -serial null -S -gdb stdio"
    script = [f"target remote | {qemu} -kernel {image}", "break board_on_fault", "continue"]
    script += [dump, "kill"]
    command = ["gdb-multiarch", "-batch", "-nx", image, *(f"-ex={line}" for line in script)]
    subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60)
    assert_names_the_faulty_layer(etscope.json("explain", tmp_path / "dump.bin", status=1))


def test_etdump_written_on_the_device_opens_in_the_inspector(etscope):
    from executorch.devtools import Inspector
    from executorch.devtools.inspector import TimeScale

    log = firmware.uart_log("etdump")
    etdump = log.with_name("device.etdp")
    (runs,) = Inspector(
        str(etdump), source_time_scale=TimeScale.CYCLES, target_time_scale=TimeScale.CYCLES
    ).event_blocks
    assert [event.name for event in runs.events] == LAYERS

    ours = etscope.events(etdump)
    assert etscope.events(log) == ours
    for event in runs.events:
        assert event.perf_data.raw == [
            int(e["end"]) - int(e["start"]) for e in ours if e["name"] == event.name
        ]
    assert etscope.execution(etdump)["runs"] == 4
    assert etscope.json("explain", etdump)["status"] == "ok"


def test_the_manuals_fragments_as_firmware(etscope, tmp_path):
    source = harness(
        "firmware.c",
        block("microcontrollers/add-it-to-firmware.c"),
        block("microcontrollers/a-memory-dump.c"),
        block("microcontrollers/streaming.c"),
    )
    (tmp_path / "manual.c").write_text(source)
    log = firmware.OUT / "manual.log"
    firmware.make(f"VPATH={tmp_path}", "CPATH=.", log)

    # One run is in the memory that was printed, and two in the stream that follows it.
    report = etscope.json("report", log)
    (group,) = report["groups"]
    assert (report["warnings"], group["method"], group["runs"]) == ([], "classify", 3)
    (row,) = group["rows"]
    assert (row["name"], row["self"]) == ("conv1", pytest.approx(1e6))


def test_the_executorch_example_on_the_wheels_runtime(etscope, shell, tmp_path):
    """The wheel has no library for a Cortex-M, so this runs on the host."""
    board = paths.ROOT / "examples" / "cortex-m"
    shown = textwrap.indent(block("microcontrollers/with-executorch.cpp"), "    ")
    assert shown in (board / "executorch.cpp").read_text()
    model = ",".join(map(str, (paths.DATA / "runtime" / "lookup.pte").read_bytes()))
    (tmp_path / "host_board.c").write_text(harness("host_board.c", model))
    shell(
        """python3 tools/bundle.py .
        cc -I. -I$BOARD -c host_board.c etscope_record.c
        c++ -std=c++17 -DC10_USING_CUSTOM_GENERATED_MACROS -I. -I$BOARD -I$WHEEL/include \\
            -I$WHEEL/include/executorch/runtime/core/portable_type/c10 \\
            $BOARD/executorch.cpp etscope_executorch.cpp *.o -L$WHEEL/lib \\
            -Wl,-rpath,$WHEEL/lib,--no-as-needed -lexecutorch -lexecutorch_kernels_optimized
        ./a.out > uart.log""",
        BOARD=board,
        WHEEL=WHEEL,
    )
    group = etscope.execution(tmp_path / "uart.log")
    assert (group["method"], group["runs"]) == ("forward", 5)
    assert "embedding.out" in [row["name"] for row in group["rows"]]
