"""Runs that differ are never pooled, in a report or in a diff."""

import ctypes
import itertools
from collections import Counter
from random import Random

import pytest
from support import paths
from support.scripted import Journal

TIMES = paths.DATA / "times"


class Sizes(ctypes.Structure):
    _fields_ = (("sizes", ctypes.POINTER(ctypes.c_int64)), ("rank", ctypes.c_int32))


def run_on(journal, kernels, shape, position=-1):
    journal.run(kernels)
    sizes = Sizes((ctypes.c_int64 * len(shape))(*shape), len(shape))
    journal.call("ets_run_set_inputs", ctypes.byref(sizes), ctypes.c_size_t(1), ctypes.c_int64(position))


def executions(etscope, *arguments, command="report", **options):
    return [g for g in etscope.json(command, *arguments, **options)["groups"] if g["phase"] == "execute"]


def generation(path, attention=lambda position: 100_000, threads=b"1", prompt=(8,)):
    journal = Journal()
    journal.call("ets_recorder_set_attribute", b"threads", threads)
    for _ in range(5):
        position = 0
        for tokens in (*prompt, *[1] * 20):
            kernels = {"embed.out": 1000, "mm.out": 1_000_000 * tokens, "norm.out": 9000}
            run_on(journal, {**kernels, "sdpa.out": attention(position)}, [1, tokens], position)
            position += tokens
    return journal.save(path)


def test_prefill_and_decode_each_have_a_table_and_a_rate(etscope, tmp_path):
    prefill, decode = executions(etscope, generation(tmp_path / "t.ets"))
    assert [(g["stage"], g["runs"], g["tokens"], g["inputs"], g["threads"]) for g in (prefill, decode)] == [
        ("prefill", 5, 8, [[1, 8]], 1),
        ("decode", 100, 1, [[1, 1]], 1),
    ]
    assert prefill["time_to_first_token"] == 8_110_000
    assert decode["tokens_per_second"] == pytest.approx(1e9 / 1_110_000)
    assert "No row grows clearly" in " ".join(decode["findings"])


def test_a_prompt_in_chunks_has_one_first_token(etscope, tmp_path):
    groups = executions(etscope, generation(tmp_path / "t.ets", prompt=(8, 8, 3)))
    assert [g["time_to_first_token"] for g in groups] == [19_330_000, 19_330_000, None]


def test_the_row_that_grows_with_the_position_is_named(etscope, tmp_path):
    _, decode = executions(etscope, generation(tmp_path / "t.ets", lambda position: 10_000 * position))
    growth = {row["name"]: row["growth"] for row in decode["rows"]}
    assert (growth["sdpa.out"], growth["mm.out"]) == (pytest.approx(10_000), 0)
    assert "a step grows by 1.00 ms" in " ".join(decode["findings"])


def test_a_diff_compares_stage_with_stage_and_says_what_differs(etscope, tmp_path):
    base = generation(tmp_path / "a.ets")
    new = generation(tmp_path / "b.ets", lambda _: 300_000, threads=b"2", prompt=(4,))
    prefill, decode = executions(etscope, base, new, command="diff")
    assert (prefill["stage"], decode["stage"], decode["total"]["change"]) == ("prefill", "decode", 200_000)
    assert "The inputs differ: [1, 8] in the baseline, and [1, 4] on the new side." in prefill["notes"]
    assert "The threads differ: 1 in the baseline, and 2 on the new side." in decode["notes"]


def test_a_plain_dump_of_a_language_model_has_inferred_stages(etscope):
    folder = paths.reference_folder("cases") / "llm"
    groups = executions(etscope, folder / "generate.etdp", folder / "model.pte", folder / "model.etrecord")
    assert [(g["stage"], g["stage_inferred"], g["runs"]) for g in groups] == [
        ("prefill", True, 1),
        ("decode", True, 64),
    ]
    assert not any("--skip" in finding for g in groups for finding in g["findings"])


@pytest.mark.parametrize(("lengths", "tables"), [((4, 64, 16), 3), (range(1, 257), 4)])
def test_sizes_are_kinds_and_many_are_put_in_ranges(etscope, tmp_path, lengths, tables):
    journal = Journal()
    for length in lengths:
        run_on(journal, {"mm.out": 1000 * length}, [2, length])
    groups = executions(etscope, journal.save(tmp_path / "t.ets"))
    assert (len(groups), sum(g["runs"] for g in groups)) == (tables, len(lengths))
    for group in groups:
        smallest = (group["smallest_inputs"] or group["inputs"])[0][1]
        assert (group["total"]["min"], group["total"]["max"]) == (
            1000 * smallest,
            1000 * group["inputs"][0][1],
        )


def test_a_large_input_in_a_range_of_sizes_is_no_stall(etscope, tmp_path):
    journal = Journal()
    for length in [1, 2, 8, 32, *[90] * 30, 250, 256, 250]:
        run_on(journal, {"sdpa.out": 100 * length**2}, [2, length])
    largest = executions(etscope, journal.save(tmp_path / "t.ets"))[-1]
    assert (largest["runs"], largest["stalled_runs"]) == (33, 0)
    assert largest["typical"] == pytest.approx(largest["total"]["mean"])


def test_growth_needs_positions_that_lie_apart(etscope, tmp_path):
    journal = Journal()
    for run in range(40):
        run_on(journal, {"sdpa.out": 100_000 + 900 * (run % 2)}, [1, 1], position=8 + run % 2)
    (decode,) = executions(etscope, journal.save(tmp_path / "t.ets"))
    assert {row["growth"] for row in decode["rows"]} == {None}


def test_runs_that_differ_in_one_event_are_not_taken_for_each_other(etscope, tmp_path):
    """The index reuses what it worked out for earlier runs, wherever a run repeats them."""
    random, journal, expected = Random(1), Journal(), Counter()
    for _ in range(300):
        span = journal.begin_run()
        for instruction in range(6):
            name = random.choice(["a.out"] * 7 + ["b.out"]) if instruction else "first.out"
            ticks = random.choice([50, 70, 2**30])  # The last needs a long record.
            journal.kernel(instruction, name, ticks)
            expected[name] += ticks
        journal.end_run(span)
    found = Counter()
    for group in executions(etscope, journal.save(tmp_path / "t.ets")):
        for row in group["rows"]:
            found[row["name"]] += row["self"] * group["runs"]
    assert {name: found[name] for name in expected} == pytest.approx(dict(expected), abs=1)


def test_two_clear_kinds_of_run_are_apart_with_no_sizes_to_show_it(etscope):
    assert [g["runs"] for g in executions(etscope, TIMES / "pb.ets")] == [5, 155]
    long, short = executions(
        etscope, TIMES / "pa.ets", TIMES / "pb.ets", "--fail-over", 5, command="diff", status=1
    )
    assert (long["total"]["verdict"], short["total"]["verdict"]) == ("slower", "noise")


def program(path, fingerprint, kernels, slowness=1.0):
    journal = Journal()
    journal.call("ets_recorder_set_fingerprint", ctypes.c_uint64(fingerprint))
    for run in range(20):
        journal.run({name: ticks * slowness + run for name, ticks in kernels.items()})
    return journal.save(path)


def test_programs_with_the_same_instructions_have_tables_of_their_own(etscope, tmp_path):
    files = [program(tmp_path / f"{number}.ets", number, {"mm.out": 1000}) for number in (1, 2)]
    assert [g["runs"] for g in executions(etscope, *files)] == [20, 20]


def test_a_diff_pairs_by_what_ran_in_any_order_and_names_a_stray_trace(etscope, tmp_path):
    kernels = {"mm.out": 100_000, "add.out": 50_000}
    old, new = program(tmp_path / "old.ets", 1, kernels), program(tmp_path / "new.ets", 2, kernels, 1.5)
    stray = program(tmp_path / "stray.ets", 3, {"conv.out": 900_000})
    for baseline in itertools.permutations([old, stray]):
        answer = etscope.json("diff", new, "--against", *baseline, "--fail-over", 5, status=1)
        assert answer["groups"][0]["total"]["relative"] == pytest.approx(0.5, abs=0.001)
        assert [warning.split(":")[0] for warning in answer["warnings"]] == [str(stray)]


def test_five_processes_that_all_beat_five_others_are_faster(etscope, tmp_path):
    def side(name, slownesses):
        return [
            program(tmp_path / f"{name}{i}.ets", 1, {"mm.out": 40_000}, s) for i, s in enumerate(slownesses)
        ]

    new = side("new", [0.8, 0.8, 1, 1.5, 1.5])
    for old, verdict in [([2.3, 2.4, 2.5, 5, 5.1], "faster"), ([1.4, 2.4, 2.5, 5, 5.1], "noise")]:
        (group,) = executions(etscope, *new, "--against", *side("old", old), command="diff")
        assert group["total"]["verdict"] == verdict


def test_an_empty_trace_among_others_is_named_and_left_out(etscope, tmp_path):
    (tmp_path / "empty.ets").touch()
    answer = etscope.json("report", tmp_path / "empty.ets", TIMES / "one_stall.etdp")
    assert answer["warnings"] == [f"{tmp_path}/empty.ets: is empty, and is left out"]
    assert answer["groups"][0]["runs"] == 20
