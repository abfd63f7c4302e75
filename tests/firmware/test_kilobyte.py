"""100,000 spans through 1 KB of RAM on a Cortex-M4, with clocks that wrap in every run."""

from pathlib import Path

import pytest
from cortex_m import run_firmware

RUNS, LAYERS, GAP = 4000, 24, 50


def true_spans(bits):
    """(name, instruction, duration) for each span of kilobyte.c, in the order that they end."""
    mask, spans = 2**bits - 1, []
    for run in range(RUNS):
        durations = [mask] + [
            ((run * LAYERS + layer) * 2654435761 & mask) >> (run + layer) % bits for layer in range(1, LAYERS)
        ]
        spans += [("layer", layer, duration) for layer, duration in enumerate(durations)]
        spans.append(("network", 0, sum(durations) + LAYERS * GAP))
    return spans


@pytest.mark.parametrize("bits", [24, 32])
@pytest.mark.parametrize("policy", ["STREAM", "STOP", "RING"])
def test_every_span_is_kept_exactly_or_counted(etscope, recorder_objects, tmp_path, policy, bits):
    log = tmp_path / "uart.log"
    defines = [f"POLICY=ETS_POLICY_{policy}", f"CLOCK_BITS={bits}"]
    run_firmware(Path(__file__).with_name("kilobyte.c"), recorder_objects, log, defines)

    kept = [(e["name"], e["instruction"], int(e["end"]) - int(e["start"])) for e in etscope.events(log)]
    expected = true_spans(bits)
    assert len(expected) == 100_000
    assert len(kept) >= 5
    assert kept == {"STREAM": expected, "STOP": expected[: len(kept)], "RING": expected[-len(kept) :]}[policy]
    assert etscope.json("report", log)["dropped"]["spans"] == 100_000 - len(kept)
