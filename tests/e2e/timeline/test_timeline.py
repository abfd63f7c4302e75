"""`export --to chrome`: where spans are placed, and what Perfetto makes of them."""

import json
import random
from decimal import Decimal

import pytest
from support import paths
from support.browser import chromium, perfetto
from support.etdump import delegate_call, delegated, execution, kernel_call, span, write
from support.scripted import CYCLES, Journal

WRAP = 2**32


class Timeline:
    def __init__(self, etscope, *arguments):
        result = etscope("export", *arguments, "--to", "chrome", "-o", "-")
        self.warnings = result.stderr
        events = json.loads(result.stdout, parse_float=Decimal)["traceEvents"]
        self.lanes = {
            event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"
        }
        self.spans = [event for event in events if event["ph"] == "X"]
        self.instants = [event for event in events if event["ph"] == "i"]

    def extents(self, name="", lane=""):
        """In nanoseconds, in the file's order."""
        return [
            (event["ts"] * 1000, (event["ts"] + event["dur"]) * 1000)
            for event in self.spans
            if name in event["name"] and lane in self.lanes[event["tid"]]
        ]


# These three are merged with real traces, so their delegate calls have numbers that those do not use.
def overlapping(path):
    steps = [delegated("first", 100, 500), delegated("second", 300, 700), delegated("third", 700, 800)]
    return write(path, [execution(0, 1000, *delegate_call(901, 50, 900, *steps))])


def on_a_gpu(path):
    def run(at):
        shaders = [
            delegated(
                json.dumps({"kernel_name": name, "dispatch_id": i}), 7 * 10**12 + start, 7 * 10**12 + end
            )
            for i, (name, start, end) in enumerate([("conv2d", 0, 200), ("clamp", 250, 300)])
        ]
        wait = delegated("ETVK_COMPUTE_GRAPH_EXECUTE", at + 300, at + 800)
        return execution(at, at + 1000, *delegate_call(900, at + 100, at + 900, wait, *shaders))

    return write(path, [run(0), run(5000)])


def failing(path):
    journal = Journal(now=5000)
    journal.run({"add.out": 1000})
    journal.begin_run()
    journal.begin("OPERATOR_CALL", 0)
    journal.now += 250
    journal.log("index 9 is out of range")
    journal.fail(0x12, 0)
    return journal.save(path)


def test_parents_come_first_and_time_starts_at_zero(etscope, tmp_path):
    origin = 2**60
    calls = [
        *kernel_call(0, "add.out", origin, origin + 401),
        *kernel_call(1, "mul.out", origin + 401, origin + 999),
    ]
    timeline = Timeline(etscope, write(tmp_path / "t.etdp", [execution(origin, origin + 999, *calls)]))
    assert [event["cat"] for event in timeline.spans] == ["framework", *["framework", "kernel"] * 2]
    assert timeline.extents() == [(0, 999), (0, 401), (0, 401), (401, 999), (401, 999)]
    assert len(timeline.lanes) == 1


def test_a_narrow_clock_is_unwrapped(etscope, tmp_path):
    def run(start, length):
        kernel = kernel_call(0, "add.out", (start + length - 600) % WRAP, (start + length - 100) % WRAP)
        return execution(start % WRAP, (start + length) % WRAP, *kernel)

    runs = [(WRAP - 500, 1000), (WRAP + 1000, 3 * 2**30), (2 * WRAP + 100, 1000)]
    timeline = Timeline(
        etscope, write(tmp_path / "t.etdp", [run(*each) for each in runs]), "--tick-rate", "100MHz"
    )
    ends = [10 * (start + length - runs[0][0]) for start, length in runs]
    assert [end for _, end in timeline.extents("Method::execute")] == ends
    assert timeline.extents("add.out") == [(end - 6000, end - 1000) for end in ends]


def test_a_clock_that_was_reset_leaves_the_runs_in_order(etscope, tmp_path):
    runs = [execution(start, start + 1000) for start in (2**41, 2**40)]
    assert Timeline(etscope, write(tmp_path / "t.etdp", runs)).extents() == [(0, 1000), (1000, 2000)]


def test_overlapping_spans_keep_their_times_in_another_lane(etscope, tmp_path):
    timeline = Timeline(etscope, overlapping(tmp_path / "t.etdp"))
    assert timeline.extents(lane="overlapping") == [(300, 700)]
    assert timeline.extents("first") + timeline.extents("third") == [(100, 500), (700, 800)]


def test_spans_past_the_last_lane_become_instants(etscope, tmp_path):
    spans = [span(f"layer {i}", 100 + i, 500 + i, i) for i in range(20)]
    timeline = Timeline(etscope, write(tmp_path / "t.etdp", [execution(0, 1000, *spans)]))
    assert (len(timeline.lanes), len(timeline.spans) + len(timeline.instants)) == (16, 21)
    assert {event["args"]["amount"] for event in timeline.instants} == {400}


@pytest.mark.parametrize("latest", [1000, WRAP - 1, 2**64 - 1])
def test_any_times_give_lanes_that_nest(etscope, tmp_path, latest):
    chance = random.Random(latest)
    names = ["ETVK_EXECUTE", "conv_1", "Add (ND) #1", "x (us)", "other", 3]

    def times():
        start = chance.choice([0, latest, chance.randint(0, latest), chance.randint(0, 1000)])
        return start, min(
            chance.choice([start, start + chance.randint(0, 300), chance.randint(0, latest)]), latest
        )

    def call(index):
        inner = [delegated(chance.choice(names), *times(), b"\1") for _ in range(chance.randint(0, 4))]
        return delegate_call(index, *times(), *inner) if inner else kernel_call(index, "add.out", *times())

    runs = [execution(*times(), *(event for i in range(6) for event in call(i))) for _ in range(40)]
    timeline = Timeline(etscope, write(tmp_path / "t.etdp", runs), "--tick-rate", "7e8")
    assert len(timeline.spans) + len(timeline.instants) == sum(len(run["events"]) for run in runs)
    stacks = {lane: [] for lane in timeline.lanes}
    timeline.spans.sort(key=lambda event: event["ts"])
    for event, (start, end) in zip(timeline.spans, timeline.extents(), strict=True):
        stack = stacks[event["tid"]]
        while stack and stack[-1][1] <= start:
            stack.pop()
        assert 0 <= start <= end
        assert not stack or (stack[-1][0] <= start and end <= stack[-1][1])
        stack.append((start, end))


def test_a_delegates_own_clock_has_a_lane(etscope, tmp_path):
    timeline = Timeline(etscope, on_a_gpu(tmp_path / "t.etdp"))
    assert timeline.extents(lane="own clock") == [(300, 500), (550, 600), (5300, 5500), (5550, 5600)]


def test_cycles_are_not_passed_off_as_time(etscope, tmp_path):
    journal = Journal(rate=0, clock=CYCLES)
    journal.run({"add.out": 1000})
    timeline = Timeline(etscope, journal.save(tmp_path / "t.ets"))
    assert list(timeline.lanes.values()) == ["Track 0 (in cycles, drawn as ns)"]
    assert "cycles are drawn as ns" in timeline.warnings


def test_amounts_are_instants(etscope, tmp_path):
    call = delegate_call(0, 100, 900, delegated("Spill (bytes)", 0, 4096))
    (instant,) = Timeline(etscope, write(tmp_path / "t.etdp", [execution(0, 1000, *call)])).instants
    assert (instant["ts"] * 1000, instant["args"]["amount"], instant["args"]["unit"]) == (100, 4096, "bytes")


def test_writers_of_one_recording_share_an_origin(etscope, tmp_path):
    files = []
    for track, (recording, now) in enumerate([(9, 70_000), (9, 50_000), (8, 90_000)]):
        journal = Journal(recording=recording, track=track, now=now)
        journal.run({"add.out": 1000})
        files.append(journal.save(tmp_path / f"{track}.ets"))
    timeline = Timeline(etscope, *files)
    roots = [event for event in timeline.spans if event["name"] == "Method::execute"]
    assert [(event["pid"], event["ts"]) for event in roots] == [(1, 20), (1, 0), (2, 0)]
    assert len({event["tid"] for event in roots}) == 3


def test_a_failure_shows_its_log_and_open_spans(etscope, tmp_path):
    timeline = Timeline(etscope, failing(tmp_path / "t.ets"))
    log, failure = timeline.instants
    assert (log["name"], log["ts"] * 1000, log["args"]["level"]) == ("index 9 is out of range", 1250, "E")
    assert (failure["name"], failure["args"]["code"]) == ("Run failed", 0x12)
    assert [event["args"].get("never_ended", False) for event in timeline.spans] == [False] * 3 + [True] * 2


def test_spans_carry_their_labels(etscope, corpus):
    timeline = Timeline(etscope, *paths.file_set(corpus, "poisoned"))
    kernel = next(e for e in timeline.spans if e["cat"] == "kernel" and e["args"]["instruction"] == 11)[
        "args"
    ]
    assert (kernel["operator"], kernel["module"]) == ("aten::log.out", "stages.2")
    assert kernel["source"].startswith("models.py:")
    assert kernel["shapes"].startswith("[")


@pytest.mark.parametrize(
    "trace", paths.reference_files("corpus", "*_xnnpack.etdp", "*step.etdp", "lookup.f*.etdp")
)
def test_real_spans_keep_their_distances(etscope, trace):
    stored = [(int(e["start"]), int(e["end"])) for e in etscope.events(trace) if e["type"] == "span"]
    origin = min(stored)[0]
    assert sorted(Timeline(etscope, trace).extents()) == sorted((a - origin, b - origin) for a, b in stored)


@pytest.mark.slow
def test_perfetto_loads_it_whole_and_nested(etscope, tmp_path):
    traces = [make(tmp_path / make.__name__) for make in (overlapping, on_a_gpu, failing)]
    traces += paths.reference_files("corpus", "mobilenet_v2.etdp", "gpt_xnnpack.etdp", "*step.etdp")
    timeline = Timeline(etscope, *traces)
    etscope("export", *traces, "--to", "chrome", "-o", tmp_path / "timeline.json")
    with chromium() as browser, perfetto(browser, tmp_path / "timeline.json") as query:
        assert query("select name, value from stats where severity != 'info' and value > 0") == []
        loaded = query("select name, ts, dur from slice")
        parents = query(
            "select distinct parent.name from slice as child left join slice as parent on child.parent_id = "
            "parent.id where child.category = 'kernel'"
        )
        threads = query("select distinct name from thread where name like '%own clock'")
    written = [
        [e["name"], e["ts"] * 1000, e.get("dur", 0) * 1000] for e in timeline.spans + timeline.instants
    ]
    assert sorted(loaded) == sorted(written)
    assert parents == [["OPERATOR_CALL"]]
    assert threads == [["Track 1, VulkanBackend's own clock"]]
