"""The .npy reader and writer against NumPy, and the .bpte reader against flatc."""

import io
import itertools
import json

import numpy as np
import pytest
from support import etdump, paths, schemas
from support.command import Command

TYPES = ["u1", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16", "b1", "u2", "u4", "u8"]
SHAPES = [(), (0, 3), (5,), (2, 3, 4)]
BUNDLES = [*paths.reference_files("corpus", "*.bpte"), *paths.reference_files("public", "*.bpte", "*.bp")]


def read(folder, *contents):
    files = [folder / f"file{number}" for number in range(len(contents))]
    for file, content in zip(files, contents, strict=True):
        file.write_bytes(content)
    output = Command(paths.COMMAND.with_name("print_tensors"))(*files).stdout
    return [json.loads(line) for line in output.splitlines()]


def as_array(tensor):
    dtype = np.dtype(tensor["dtype"])
    strides = [stride * dtype.itemsize for stride in tensor["strides"]] or None
    return np.ndarray(tensor["sizes"], dtype, bytes.fromhex(tensor["data"]), strides=strides)


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def sample(code, shape, order="C"):
    return np.array(np.arange(1, 1 + np.prod(shape, dtype=int)).reshape(shape), code, order=order)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_arrays_read_as_numpy_wrote_them(tmp_path, version):
    cases = itertools.product("<>", TYPES, SHAPES, "CF")
    arrays = [sample(byte_order + code, shape, order) for byte_order, code, shape, order in cases]
    for array, tensor in zip(arrays, read(tmp_path, *(saved(a, version) for a in arrays)), strict=True):
        np.testing.assert_array_equal(as_array(tensor), array.astype(array.dtype.name), strict=True)


def test_numpy_reads_our_headers(tmp_path):
    arrays = [sample(code, shape) for code in TYPES for shape in [*SHAPES, (1,) * 32]]
    for array, tensor in zip(arrays, read(tmp_path, *map(saved, arrays)), strict=True):
        header = bytes.fromhex(tensor["header"])
        assert len(header) % 64 == 0
        np.testing.assert_array_equal(np.load(io.BytesIO(header + array.tobytes())), array, strict=True)


def test_an_array_cut_anywhere_is_said_to_be_cut(tmp_path):
    whole = saved(sample("f4", (3,)))
    sizes = range(8, len(whole))
    for size, result in zip(sizes, read(tmp_path, *(whole[:size] for size in sizes)), strict=True):
        assert f"cut short at byte {size} of" in result["error"]


def test_other_arrays_are_refused_by_cause(tmp_path):
    good = saved(sample("f4", (3,)))
    causes = {
        saved(np.array([None])): "type, |O, is not one of a tensor",
        saved(np.array(["ab"])): "type, <U2, is not one of a tensor",
        saved(np.zeros(1, [("x", "f4")])): "type, structured, is not one of a tensor",
        good.replace(b"\x01\x00", b"\x04\x00", 1): "version 4 is not supported",
        good.replace(b"(3,)", b"(-3)"): "header is damaged",
        good.replace(b"'shape'", b"'shade'"): "header is damaged",
        good.replace(b"(3,), }" + b" " * 20, b"(" + b"9" * 21 + b",), }"): "impossible sizes",
        b"PK\x03\x04 and so on": "not a NumPy .npy file",
    }
    for result, cause in zip(read(tmp_path, *causes), causes.values(), strict=True):
        assert cause in result["error"]


def assert_same_values(ours, stored):
    for value, expected in zip(ours, stored, strict=True):
        fields = expected["val"]
        if expected["val_type"] == "Tensor":
            assert value["dtype"] == schemas.dtype(fields["scalar_type"])
            assert (value["sizes"], value["data"]) == (fields["sizes"], bytes(fields["data"]).hex())
        else:
            assert [value] == list(fields.values())


@pytest.mark.parametrize("path", BUNDLES, ids=lambda path: path.name)
def test_bundles_agree_with_flatc(tmp_path, path):
    stored = schemas.decode(schemas.BUNDLE, path)
    (ours,) = read(tmp_path, path.read_bytes())
    assert ours["program_size"] == len(stored["program"])
    assert list(ours["suites"]) == [suite["method_name"] for suite in stored["method_test_suites"]]
    for cases, suite in zip(ours["suites"].values(), stored["method_test_suites"], strict=True):
        for (inputs, outputs), case in zip(cases, suite["test_cases"], strict=True):
            assert_same_values(inputs, case["inputs"])
            assert_same_values(outputs, case["expected_outputs"])


def bundle(*inputs, program=(1, 2, 3)):
    suite = {"method_name": "forward", "test_cases": [{"inputs": list(inputs)}]}
    return etdump.flatc(schemas.BUNDLE, {"version": 2, "method_test_suites": [suite], "program": program})


def byte_tensor(**fields):
    return {"val_type": "Tensor", "val": {"scalar_type": "BYTE", "data": list(range(24)), **fields}}


def test_a_bundle_holds_scalars_and_channels_last_tensors(tmp_path):
    scalars = {"Int": -7, "Bool": True, "Double": 0.1}
    values = [{"val_type": kind, "val": {f"{kind.lower()}_val": value}} for kind, value in scalars.items()]
    (ours,) = read(tmp_path, bundle(*values, byte_tensor(sizes=[1, 2, 3, 4], dim_order=[0, 2, 3, 1])))
    (((*numbers, image), _),) = ours["suites"]["forward"]
    assert repr(numbers) == repr(list(scalars.values()))
    np.testing.assert_array_equal(as_array(image), np.arange(24).reshape(1, 3, 4, 2).transpose(0, 3, 1, 2))


def test_other_bundles_are_refused_by_cause(tmp_path):
    causes = {
        bundle(byte_tensor(sizes=[5, 5])): "needs 25 bytes but has 24",
        bundle(byte_tensor(sizes=[4, 6], dim_order=[1, 1])): "order of dimensions",
        bundle(byte_tensor(sizes=[4, 6], dim_order=[0])): "order of dimensions",
        bundle(program=[]): "holds no program",
        bundle().replace(b"BP08", b"BP04"): "identifier BP04",
        bundle(byte_tensor(sizes=[24]))[:-60]: "as if cut short",
    }
    for result, cause in zip(read(tmp_path, *causes), causes.values(), strict=True):
        assert cause in result["error"]
