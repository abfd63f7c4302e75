"""etscope run --against. How often its verdicts are right is measured by bench/diff_gate.py."""

import shutil

import numpy as np
import pytest
from support.paths import BUILD, DATA, DEMO

MODEL, LOOKUP = DEMO / "model.pte", DATA / "runtime" / "lookup.pte"
FAULTY_KERNEL = BUILD / "tests" / "runtime" / "libfaulty_kernel.so"


@pytest.fixture
def traces(tmp_path):
    return tmp_path / "new.ets", tmp_path / "old.ets"


@pytest.fixture
def keep(traces):
    return "-o", traces[0], "--baseline-output", traces[1]


def test_it_prints_what_diff_prints(etscope, traces, keep):
    shared = ["--fail-over", 1000, "--by", "instruction"]
    printed = etscope.json("run", LOOKUP, "--against", LOOKUP, "--runs", 12, *keep, *shared)
    assert printed == etscope.json("diff", traces[0], LOOKUP, "--against", traces[1], LOOKUP, *shared)
    group = printed["groups"][0]
    assert (group["base"]["runs"], group["new"]["runs"], printed["gate"]) == (12, 12, "passed")


def test_the_gate_fails_one_way_and_passes_the_other(etscope):
    """The demo's model does thousands of times the work of the other."""
    options = ["--fail-over", 5, "--threads", 1]
    assert etscope.json("run", MODEL, "--against", LOOKUP, *options, status=1)["gate"] == "failed"
    result = etscope("run", LOOKUP, "--against", MODEL, *options)
    assert "faster" in result.stdout and "the two models had different inputs" in result.stdout


def test_the_time_limit_still_leaves_pairs_enough_for_an_interval(etscope):
    group = etscope.json("run", LOOKUP, "--against", LOOKUP, "--time-limit", 0)["groups"][0]
    assert group["new"]["runs"] == 8 and group["total"]["interval"]


def test_each_pair_is_in_an_order_of_its_own(etscope, traces, keep):
    etscope("run", LOOKUP, "--against", LOOKUP, "--runs", 200, "--warmup", 0, *keep)
    events = [e for e in etscope.events(*traces) if e["name"] == "Method::execute"]
    order = [e["track"] for e in sorted(events, key=lambda e: int(e["start"]))]
    firsts, seconds = np.array(order[::2]), np.array(order[1::2])
    assert len(order) == 400 and (firsts != seconds).all()
    # A fair coin leaves these bounds about once in a thousand million tries. Taking turns would too.
    assert 55 < (firsts == firsts[0]).sum() < 145 and 55 < (firsts[1:] != firsts[:-1]).sum() < 145


def test_it_says_whether_the_outputs_agree(etscope, tmp_path):
    """For an input below 0.5, the model doubles row 1 of its table, which is [2, 3]."""
    changed, row = tmp_path / "changed.pte", np.float32([2, 3]).tobytes()
    changed.write_bytes(LOOKUP.read_bytes().replace(row, np.float32([2, 3.25]).tobytes()))
    np.save(tmp_path / "x.npy", np.float32([0]))

    def last_line(model, *options):
        arguments = [model, "--against", LOOKUP, "--input", tmp_path / "x.npy", "--runs", 1, *options]
        return etscope("run", *arguments).stdout.splitlines()[-1]

    snr = 10 * np.log10((4**2 + 6**2) / 0.5**2)
    assert last_line(LOOKUP) == "The outputs agree exactly."
    assert last_line(changed, "--atol", 0.6) == "The outputs agree (rtol 0.001, atol 0.6)."
    assert last_line(changed) == (
        f"The outputs differ: output 0 in 1 of 2 elements, by up to 0.5, with an SNR of {snr:.1f} dB."
    )


def test_both_sides_share_weights_that_only_one_was_given(etscope):
    model, weights = DATA / "runtime" / "external.pte", DATA / "runtime" / "external.ptd"
    assert "agree exactly" in etscope("run", model, "--against", model, "--data", weights, "--runs", 1).stdout


@pytest.mark.parametrize("fault", ["silent", "abort"])
@pytest.mark.parametrize("side", [0, 1], ids=["new", "baseline"])
def test_the_side_that_failed_is_explained(etscope, tmp_path, side, fault):
    models = [MODEL, MODEL]
    models[side] = tmp_path / "faulty.pte"
    models[side].write_bytes(MODEL.read_bytes().replace(b"aten::cumsum", b"test::cumsum"))
    arguments = [models[0], "--against", models[1], "--library", FAULTY_KERNEL, "--warmup", 1]
    result = etscope("run", *arguments, env={"FAULT": fault}, status=1)
    assert "test::cumsum.out" in result.stdout
    assert ("the baseline" in result.stderr) == bool(side)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--against"], "give a model after --against"),
        (["--against", DEMO / "model.etrecord"], "no model to run after --against"),
        (["--against", "absent.pte"], "absent.pte: "),
        (["--fail-over", 5], "--fail-over goes with --against"),
        (["--against", "old.pte", "--by", "run"], "leave out --by run"),
        (["--against", "old.pte", "--threads", "1,2"], "--threads takes one number"),
        (["--against", "old.pte", "--baseline-output", "kept.ets"], "a file of their own"),
        (["--against", "old.pte", "--baseline-output", "old.pte"], "one of the inputs"),
    ],
)
def test_a_mistake_is_refused_and_costs_no_earlier_trace(etscope, tmp_path, arguments, message):
    shutil.copy(LOOKUP, tmp_path / "old.pte")
    (tmp_path / "kept.ets").write_text("an earlier trace")
    result = etscope("run", LOOKUP, "-o", "kept.ets", *arguments, cwd=tmp_path, status=2)
    assert message in result.stderr and (tmp_path / "kept.ets").read_text() == "an earlier trace"
