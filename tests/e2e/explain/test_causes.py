"""Each kind of failure, from stored models. tests/more/failures has a variation of each."""

import re
import shutil
from pathlib import Path

import numpy as np
from support.failures import CASES, companions, fail, fail_with_little_memory, given, lines


def test_an_input_over_its_dynamic_bound(etscope, tmp_path):
    program = CASES / "dynamic-bound" / "dynamic.pte"
    explained = fail(etscope, program, *given(tmp_path, np.ones((1, 600), np.int64)))
    assert explained["rule"] == "dynamic_bound"
    assert explained["cause"] == (
        "input 0 is [1, 600]. Its shape is dynamic, up to [1, 512], so dimension 1 is at most 512"
    )
    etscope("run", program, "--runs", 1, *given(tmp_path, np.ones((2, 12), np.int64)))


def test_a_plan_that_dynamic_bounds_make_too_large():
    explained = fail_with_little_memory(*companions("huge-plan"))
    assert (explained["rule"], explained["phase"]) == ("large_plan", "load")
    assert f"needs {2 * 4 * 100_000**2 / 2**30:.1f} GiB, because" in explained["cause"]
    assert "Input 0 may be float32[100000, 100000]" in explained["cause"]
    assert "smaller max" in explained["advice"]


def test_the_weights_of_another_program(etscope):
    folder = CASES / "wrong-weights"
    explained = fail(etscope, "encoder.pte", "--data", "decoder.ptd", cwd=folder)
    assert explained["cause"] == "forward needs the weight encoder.weight, which is not in decoder.ptd"
    assert "backend" not in explained["advice"]
    assert fail(etscope, "encoder.pte", cwd=folder)["rule"] == "no_weights"


def test_operators_that_executorch_does_not_have(etscope):
    explained = fail(etscope, *companions("missing-operators"))
    assert {missing["operator"]: missing["source"][0]["line"] for missing in explained["missing"]} == {
        "aten::cummax.out": 9,
        "aten::lgamma.out": 10,
        "aten::digamma.out": 11,
        "aten::erfinv.out": 12,
    }
    assert "has no kernel for" in explained["advice"]
    assert "Link" not in explained["advice"]
    text = etscope("run", *companions("missing-operators"), status=1).stdout
    assert "make.py:12: return torch.erfinv(w.tanh())" in text
    assert "dim order" not in text


def test_mixed_dim_orders_are_not_blamed_on_made_up_inputs(etscope):
    explained = fail(etscope, *companions("dim-order", "cat_plain"))
    assert (
        "input 0 of forward is channels-last, and its constant operand 1 is contiguous" in explained["cause"]
    )
    assert explained["made_up_inputs"]
    assert "made up" not in explained["advice"]


def test_a_delegate_that_refuses_a_layers_scales(etscope):
    explained = fail(etscope, *companions("delegate-load"))
    assert (explained["instruction"], explained["modules"], explained["phase"]) == (2, ["b"], "load")
    assert 11_700 < int(re.search(r"is (\d+) times", explained["cause"])[1]) < 11_900


def test_a_delegate_that_fails_for_a_reason_that_we_do_not_know_is_still_placed(etscope, tmp_path):
    program, record = companions("delegate-load")
    (tmp_path / "m.pte").write_bytes(program.read_bytes().replace(b"XN01", b"XN99", 1))
    explained = fail(etscope, tmp_path / "m.pte", record)
    assert (explained["instruction"], explained["modules"], explained["rule"]) == (0, ["a"], None)


def test_a_delegate_that_fails_at_an_odd_height(etscope, tmp_path):
    explained = fail(
        etscope, *companions("delegate-shapes", "unet"), *given(tmp_path, np.ones((1, 3, 15, 8), np.float32))
    )
    assert (explained["shapes"], lines(explained)) == (
        [[1, 3, 15, 8]],
        ["y = y + skip  # Needs an even height."],
    )
    assert "the add gets [1, 4, 16, 8] and [1, 4, 15, 8], which differ in dimension 2" in explained["cause"]


def test_an_old_program(etscope, public):
    refusal = etscope("run", public / "model_2023-12.pte", status=2).stderr
    assert "old ExecuTorch" in refusal
    assert "Copy the file" not in refusal


def test_a_damaged_ptd_file_is_not_said_to_lack_a_weight(etscope, public):
    explained = fail(etscope, public / "linear.pte", "--data", public / "linear.ptd")
    assert (explained["rule"], "Malformed PTD file" in explained["cause"]) == ("damaged_weights", True)


def test_the_files_that_failed_are_named(etscope, tmp_path):
    explained = etscope.json(
        "explain", "phone1.ets", "phone2.ets", "phone4.ets", cwd=CASES / "fleet", status=1
    )
    assert [explained["file"], *(other["file"] for other in explained["others"])] == [
        "phone4.ets",
        "phone2.ets",
    ]
    shutil.copy(CASES / "logcat.txt", tmp_path / "tablet.txt")
    text = etscope("explain", CASES / "fleet" / "phone2.ets", tmp_path / "tablet.txt", status=1).stdout
    assert [Path(name).name for name in re.findall(r"\S+\.(?:txt|ets)", text)] == ["tablet.txt", "phone2.ets"]
    assert "track" not in text
