"""The inputs of etscope run: .npz files, shapes that change, and masks that are made up."""

import zipfile

import numpy as np
import pytest
from support import schemas
from support.paths import DATA

DIFFERENCE, ETRECORD = DATA / "run" / "difference.pte", DATA / "run" / "difference.etrecord"


def floats(*values):
    return np.array(values, np.float32)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_npz_gives_the_inputs_in_the_order_that_they_were_saved(outputs, tmp_path, save):
    save(tmp_path / "in.npz", floats(5, 7), anything=floats(1, 2))
    assert outputs(DIFFERENCE, "--input", tmp_path / "in.npz")[0].tolist() == [4, 5]


def test_with_an_etrecord_arrays_go_to_the_inputs_of_their_names(outputs, tmp_path):
    np.savez(tmp_path / "in.npz", right=floats(1, 2), left=floats(5, 7))
    assert outputs(DIFFERENCE, ETRECORD, "--input", tmp_path / "in.npz")[0].tolist() == [4, 5]


def test_shapes_change_from_run_to_run(outputs, tmp_path):
    np.savez(tmp_path / "one.npz", floats(3), floats(1), floats(5, 6, 7), floats(1, 1, 1))
    np.savez(tmp_path / "two.npz", floats([1, 2], [3, 4]), floats(1, 0).astype(">f4"))
    results = outputs(DIFFERENCE, "--input", tmp_path / "one.npz", "--input", tmp_path / "two.npz")
    assert [result.tolist() for result in results] == [[2], [4, 5, 6], [0, 2], [2, 4]]


def test_an_npz_that_does_not_fit_is_refused(etscope, tmp_path):
    np.savez(tmp_path / "three.npz", floats(1), floats(1), floats(1))
    np.savez(tmp_path / "none.npz")
    np.savez(tmp_path / "objects.npz", left=np.array([{}]), right=floats(1))
    np.savez(tmp_path / "endless.npz", np.zeros((10**12, 0), np.float32), floats(1))
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("notes.txt", "text")
    whole = (tmp_path / "three.npz").read_bytes()
    (tmp_path / "cut.npz").write_bytes(whole[:-30])
    (tmp_path / "changed.npz").write_bytes(whole.replace(floats(1).tobytes(), floats(2).tobytes()))
    for name, message in {
        "three.npz": "forward takes 2 inputs, but was given 3 arrays",
        "none.npz": "it holds no array",
        "objects.npz": "left: the array's type, |O, is not one of a tensor",
        "endless.npz": "arr_0: it has inputs for more than 1048576 runs",
        "other.zip": "a zip file, but not an .npz: it holds notes.txt",
        "cut.npz": "cut short",
        "changed.npz": "damaged zip file: a wrong checksum",
    }.items():
        assert (
            f"{name}: {message}" in etscope("run", DIFFERENCE, "--input", name, cwd=tmp_path, status=2).stderr
        )


@pytest.mark.parametrize(
    "method",
    ["ones_keep", "ones_hide", "true_keeps", "true_hides", "additive", "inverted", "mean", "padding_id"],
)
def test_a_made_up_mask_hides_nothing(outputs, method):
    (weights,) = outputs(DATA / "run" / "masks.pte", "--method", method)
    assert weights.ravel().tolist() == [0.25] * 4


@pytest.mark.parametrize("method", ["floor", "remainder"])
def test_a_made_up_divisor_is_one(outputs, method):
    (result,) = outputs(DATA / "run" / "divisors.pte", "--method", method)
    assert result.ravel().tolist() == [7, 7]


@pytest.mark.parametrize("dtype", ["u2", "V2"])
def test_bfloat16_is_given_as_its_bits(outputs, tmp_path, dtype):
    """They are the upper half of a float32's."""
    np.save(tmp_path / "x.npy", floats(1.5, -3).view("u2")[1::2].copy().view(dtype))
    assert outputs(DATA / "run" / "bfloat16.pte", "--input", tmp_path / "x.npy")[0].tolist() == [1.5, -3]


def test_what_executorch_would_run_is_not_refused(outputs, tmp_path):
    """The bound is [1, 8], but ExecuTorch limits only the number of elements."""
    np.savez(tmp_path / "in.npz", np.array([[1, 2], [3, 4]]), np.array([5]))
    assert outputs(DATA / "run" / "dynamic.pte", "--input", tmp_path / "in.npz")[0].tolist() == [1, 2, 105]


def test_a_string_input_keeps_the_value_that_it_was_exported_with(outputs, tmp_path):
    """The array that stands in its place is not read."""
    string = {"val_type": "String", "val": {"string_val": "mode"}}
    values = [schemas.tensor([2], offset, dim_order=[0]) for offset in (0, 16)]
    values += [{"val_type": "Int", "val": {"int_val": 1}}, string]
    doubling = schemas.method(
        values, [schemas.kernel(0, 0, 2, 1)], [32], inputs=[0, 3], outputs=[1], delegates=[]
    )
    program = schemas.write_program(
        tmp_path / "string.pte", doubling, constant_segment={"offsets": [0]}, segments=[{}]
    )
    np.savez(tmp_path / "in.npz", floats(1, 2), np.array(0))
    assert outputs(program, "--input", tmp_path / "in.npz")[0].tolist() == [2, 4]
