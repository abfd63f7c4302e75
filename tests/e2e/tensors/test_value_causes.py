"""The classic ways for values to be wrong. tests/more/failures has a variation of each."""

import numpy as np
import pytest
from support import values
from support.failures import CASES, causes, companions, lines, trace_values


def test_a_model_with_a_mask_is_healthy_on_made_up_inputs_which_are_said_to_be(etscope, tmp_path):
    result = etscope.json("tensors", *trace_values(etscope, tmp_path, companions("mask")))
    assert (result["first_nan"], result["made_up_inputs"], result["causes"]) == (None, True, [])
    assert result["first_infinity"]
    assert "The inputs were made up" in result["findings"][-1]
    ones = np.ones((1, 12), np.int64)
    assert not etscope.json("tensors", *trace_values(etscope, tmp_path, companions("mask"), ones, ones))[
        "made_up_inputs"
    ]


def test_an_overflow_inside_a_delegate_is_put_on_its_writer(etscope, tmp_path):
    files = trace_values(
        etscope, tmp_path, companions("fp16-overflow", "f16"), np.load(CASES / "fp16-overflow" / "x16.npy")
    )
    result = etscope.json("tensors", *files, status=1)
    first = result["first_infinity"]
    assert lines(first["writer"]) == lines(first)[:1] == ["power = (x * x).mean(-1, keepdim=True)"]
    assert "written by mul in norm, at make.py:6" in result["findings"][0]
    assert result["infinite_output"]["infinity_count"] == 8
    assert list(causes(result)) == ["float16_overflow"]


def test_channels_that_a_concatenations_scale_destroys(etscope, tmp_path):
    folder = CASES / "int8-concat"
    files = trace_values(etscope, tmp_path, companions("int8-concat", "int8"), np.load(folder / "x.npy"))
    result = etscope.json("tensors", *files, "--against", folder / "pytorch.ets", "--min-snr", 20, status=1)
    assert (result["first_divergence"]["snr"] > 40, result["first_divergence"]["lost_channels"]) == (True, 2)
    cause = causes(result)["lost_channels"]["cause"]
    assert "are all 0 (4, 5 in dimension 1)" in cause
    assert "The cat in (root), at make.py:12 gives them a scale of 4.2" in cause


def test_state_whose_initial_value_was_dropped(etscope, tmp_path):
    folder = CASES / "initial-state"
    files = trace_values(etscope, tmp_path, companions("initial-state"), np.load(folder / "x.npy"))
    result = etscope.json("tensors", *files, "--against", folder / "pytorch.ets", status=1)
    assert lines(result["first_divergence"]) == ["s.level.add_(y)"]
    assert list(causes(result)) == ["dropped_state"]
    assert "The export dropped the buffer's initial value" in result["causes"][0]["cause"]


def image_case(etscope, *trace):
    baseline = CASES / "input-layout" / "pytorch.ets"
    return etscope.json("tensors", *trace, "--against", baseline, status=1)


def test_an_image_in_another_layout(etscope):
    folder = CASES / "input-layout"
    result = image_case(
        etscope, folder / "app.etdp", "--debug-buffer", folder / "app.bin", *companions("input-layout")
    )
    assert "the same values in another order: NHWC was read as NCHW" in causes(result)["layout"]["cause"]
    assert "Record both" not in " ".join(result["findings"])


MEAN, DEVIATION = (np.float32(numbers).reshape(3, 1, 1) for numbers in ([0.5, 0.4, 0.3], [0.2, 0.25, 0.5]))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda x: x[:, ::-1], "dimension 1 is reversed, as when BGR is read as RGB"),
        (lambda x: x.transpose(0, 1, 3, 2), "in the order [0, 1, 3, 2]"),
        (lambda x: x * 255, "the baseline's values times 255."),
        (lambda x: x * 2 - 1, "the baseline's values times 2 minus 1."),
        (lambda x: x + 0.5, "the baseline's values plus 0.5."),
        (
            lambda x: x * DEVIATION + MEAN,
            "times 0.2 plus 0.5 in channel 0, times 0.25 plus 0.4 in channel 1,",
        ),
        (lambda x: x**3, "The two sides were given different inputs."),
    ],
    ids=["BGR", "transposed", "scale", "both", "offset", "by channel", "unrelated"],
)
def test_an_input_that_was_prepared_in_another_way(etscope, tmp_path, change, said):
    etscope("tensors", CASES / "input-layout" / "pytorch.ets", "--save", tmp_path)
    image = np.load(tmp_path / "run0_0000_input.npy")
    result = image_case(
        etscope,
        *trace_values(etscope, tmp_path, companions("input-layout"), np.ascontiguousarray(change(image))),
    )
    assert said in " ".join(result["findings"])


def test_findings_and_rows_of_runs_that_are_not_kept_in_memory(etscope, tmp_path):
    runs = [[np.full(2, number, np.float32)] for number in range(200)]
    baseline = values.write(tmp_path / "old", *runs)
    runs[150][0][1], runs[170][0][0] = 0, np.nan
    result = etscope.json("tensors", *values.write(tmp_path / "new", *runs), "--against", *baseline, status=1)
    assert (result["first_divergence"]["run"], result["first_nan"]["run"]) == (150, 170)
    assert [row["max"] for row in result["values"]] == list(range(200))
