"""`etscope tensors` on given values: reading them, their metrics against NumPy's, and what is missing."""

import csv
import io
import subprocess

import numpy as np
import pytest
from support import paths, values

RANDOM = np.random.default_rng(7)
ONES = np.ones(4, np.float32)


def logged(corpus, name, *companions):
    files = [corpus / f"{name}.{extension}" for extension in ("values.etdp", *companions)]
    return [*files, "--debug-buffer", corpus / f"{name}.debug.bin"]


def compared(etscope, folder, ours, theirs, *options, status):
    sides = [*values.write(folder / "ours", ours), "--against", *values.write(folder / "theirs", theirs)]
    return etscope.json("tensors", *sides, *options, status=status)


def every_value_of(dtype):
    """All bit patterns of a narrow type, and random ones of a wide type."""
    import torch

    if dtype == torch.bool:
        return torch.from_numpy(RANDOM.random(256) < 0.5)
    if dtype in (torch.float32, torch.float64):
        return torch.from_numpy(RANDOM.standard_normal(4096)).to(dtype)
    if dtype.itemsize <= 2:
        return torch.from_numpy(np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}")).view(dtype)
    return torch.from_numpy(RANDOM.integers(0, 256, 4096, np.uint8)).view(dtype)


def test_every_type_and_layout_reads_as_pytorch_reads_it(etscope, tmp_path):
    import torch

    tensors = []
    for name in values.SCHEMA_TYPES:
        flat = every_value_of(getattr(torch, name))
        channels_last = flat.reshape(2, 4, -1, 8).permute(0, 3, 1, 2)
        assert channels_last.is_contiguous(memory_format=torch.channels_last)
        tensors += [flat, channels_last, flat.reshape(-1, 8)[:, ::3]]
    trace = values.write(tmp_path / "trace", tensors)

    rows = etscope.json("tensors", *trace, "--save", tmp_path / "new" / "folder", status=1)["values"]

    for row, tensor in zip(rows, tensors, strict=True):
        expected = tensor.double().numpy()
        finite = expected[np.isfinite(expected)]
        assert (f"torch.{row['dtype']}", row["shape"]) == (str(tensor.dtype), list(tensor.shape))
        assert (row["min"], row["max"]) == (finite.min(), finite.max())
        assert row["mean"] == pytest.approx(finite.mean(), abs=1e-12 * np.abs(finite).max())
        assert (row["nan_count"], row["infinity_count"]) == (
            np.isnan(expected).sum(),
            np.isinf(expected).sum(),
        )
        in_numpy = tensor.numpy() if hasattr(np, row["dtype"]) else tensor.float().numpy()
        np.testing.assert_array_equal(
            np.load(tmp_path / "new" / "folder" / row["file"]), in_numpy, strict=True
        )


def test_scalars_lists_and_empty_tensors(etscope, tmp_path):
    run = [2**62 + 1, True, 0.1, [ONES, 2 * ONES], np.zeros((0, 3), np.float32), np.array(5, np.int8)]
    rows = etscope.json("tensors", *values.write(tmp_path / "trace", run))["values"]
    assert [row["value"] for row in rows[:3]] == run[:3]
    assert [(row["instruction"], row["position"], row["shape"], row["max"]) for row in rows[3:]] == [
        (3, 0, [4], 1),
        (3, 1, [4], 2),
        (4, 0, [0, 3], None),
        (5, 0, [], 5),
    ]
    assert {row["state"] for row in rows} == {"present"}


def test_metrics_equal_numpys(etscope, tmp_path):
    pairs = []
    for size in (1, 3, 4, 1025, 16384, 100_003):
        reference = RANDOM.standard_normal(size) * 50 + 3
        actual = reference + RANDOM.standard_normal(size)
        for ours, theirs in (("f4", "f4"), ("f2", "f4"), ("f8", "f8"), ("i4", "i4")):
            pairs.append(((actual + 2).astype(ours), reference.astype(theirs)))
    first, second = RANDOM.standard_normal((2, 2, 30, 31, 17), np.float32).transpose(0, 1, 4, 2, 3)
    pairs += [(first, second), (first, second.copy("C")), (first.copy("C"), second)]

    rows = compared(etscope, tmp_path, *zip(*pairs, strict=True), status=1)["values"]

    for row, pair in zip(rows, pairs, strict=True):
        actual, reference = (array.astype(np.float64).ravel() for array in pair)
        mse = np.mean((actual - reference) ** 2)
        assert row["mse"] == pytest.approx(mse, rel=1e-12)
        assert row["snr"] == pytest.approx(10 * np.log10(np.mean(reference**2) / mse), abs=1e-10)
        norms = np.linalg.norm(actual) * np.linalg.norm(reference)
        assert row["cosine"] == pytest.approx(actual @ reference / norms, abs=1e-12)
        assert row["max_difference"] == np.abs(actual - reference).max()
        assert (row["min"], row["max"]) == (actual.min(), actual.max())


def test_nan_is_never_taken_for_zero(etscope, tmp_path):
    masked = np.array([1, -np.inf, np.nan, 2], np.float32)
    ours = [masked, np.array([1, -np.inf, np.nan, 5], np.float32), masked, -masked]
    theirs = [masked, masked, np.array([1, -np.inf, 0, 2], np.float32), masked]
    rows = compared(etscope, tmp_path, ours, theirs, status=1)["values"]
    assert [(row["verdict"], row["mismatches"], row["mse"]) for row in rows] == [
        ("agrees", 0, 0),
        ("diverges", 0, 4.5),
        ("diverges", 1, None),
        ("diverges", 1, None),
    ]


@pytest.mark.parametrize(
    ("ours", "theirs", "options", "said"),
    [
        (ONES * 1.00005, ONES, [], "The tolerance is an SNR of 80 dB"),
        (ONES * 1.001, ONES, [], "its SNR is 60.0 dB, under the tolerance of 80 dB"),
        (ONES * 1.001, ONES, ["--min-snr", 59], "The tolerance is an SNR of 59 dB"),
        (ONES * 1.001, ONES, ["--atol", 0.002], "or no difference over 0.002"),
        ((ONES * 1.001).astype("f2"), ONES, [], "The tolerance is an SNR of 40 to 80 dB"),
        (ONES * 1e-8, ONES * 0, [], "or no difference over 1e-06"),
        (np.array([2**62 + 1]), np.array([2**62]), [], "integers must be equal, and these differ by up to 1"),
        (ONES[:3], ONES, [], "its shape is [3], and the baseline's is [4]"),
    ],
)
def test_the_tolerance_is_stated(etscope, tmp_path, ours, theirs, options, said):
    agrees = "The tolerance" in said or "no difference" in said
    result = compared(etscope, tmp_path, [ONES, ours], [ONES, theirs], *options, status=0 if agrees else 1)
    assert said in " ".join(result["findings"])
    assert result["first_divergence"] == (None if agrees else result["values"][1])


def test_an_infinity_is_named_but_does_not_fail(etscope, tmp_path):
    result = etscope.json("tensors", *values.write(tmp_path / "trace", [ONES, ONES * np.inf]))
    assert (result["first_infinity"]["instruction"], result["first_nan"]) == (1, None)


def test_runs_may_have_different_inputs(etscope, tmp_path):
    trace = values.write(tmp_path / "trace", [ONES, ONES], [2 * ONES, ONES * np.nan], [ONES * np.nan, ONES])
    result = etscope.json("tensors", *trace, status=1)
    assert (result["first_nan"]["run"], result["first_nan"]["instruction"]) == (1, 1)
    assert [row["max"] for row in result["values"]] == [1, 1, 2, None, None, 1]
    assert etscope("tensors", *trace, status=1).stdout.startswith("Run 1")
    assert len(etscope.json("tensors", *trace, "--run", 0)["values"]) == 2
    assert "has no values in run 3" in etscope("tensors", *trace, "--run", 3, status=2).stderr


def test_runs_pair_by_test_case_or_else_in_order(etscope, tmp_path):
    ours = values.write(tmp_path / "ours", [ONES], [2 * ONES], [3 * ONES], cases=[0, 1, 2])
    named = values.write(tmp_path / "named", [2 * ONES], [ONES], cases=[1, 0])
    unnamed = values.write(tmp_path / "unnamed", [ONES], [ONES], [3 * ONES])
    result = etscope.json("tensors", *ours, "--against", *named)
    assert [row["verdict"] for row in result["values"]] == ["agrees", "agrees", "unpaired"]
    assert "the baseline has no run to go with 1 of the 3 runs" in result["warnings"]
    assert etscope.json("tensors", *ours, "--against", *unnamed, status=1)["first_divergence"]["run"] == 1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"offset": -1}, "dropped by the recorder"),
        ({"offset": 2}, "past the end of its data"),
        ({"offset": 2**62}, "past the end of its data"),
        ({"strides": [2**40]}, "past the end of its data"),
        ({"sizes": [2**30], "strides": [0]}, "unreadable type or layout"),
        ({"strides": [-1]}, "unreadable type or layout"),
        ({"scalar_type": "QUINT4X2"}, "unreadable type or layout"),
    ],
)
def test_a_tensor_that_cannot_be_read_is_missing_and_not_zeros(etscope, tmp_path, fields, cause):
    tensor = {"scalar_type": "FLOAT", "sizes": [4], "strides": [1], "offset": 1, **fields}
    trace = values.write(tmp_path / "trace", [ONES, tensor])
    result = etscope.json("tensors", *trace, "--save", tmp_path / "saved")
    row = result["values"][1]
    assert (row["state"], row["missing_because"]) == ("missing", cause)
    assert row["min"] is row["nan_count"] is row["file"] is None
    assert result["findings"][0] == "No NaN or infinity in the 1 value that could be read, of 2."
    assert any("1 tensor is missing" in warning for warning in result["warnings"])


def test_a_check_that_compared_nothing_does_not_pass(etscope, tmp_path):
    ours, theirs = values.write(tmp_path / "ours", [ONES]), values.write(tmp_path / "theirs", [ONES])
    stderr = etscope("tensors", *ours, "--against", theirs[0], status=2).stderr
    assert "--debug-buffer" in stderr
    assert "none of its values could be compared" in stderr
    other = values.write(tmp_path / "other", [ONES], operator="mul.out")
    assert "different instructions" in etscope("tensors", *ours, "--against", *other, status=2).stderr
    assert "--against" in etscope("tensors", *ours, "--min-snr", 3, status=2).stderr


def test_a_search_that_read_nothing_lists_the_values_but_does_not_pass(etscope, tmp_path):
    etdump, *_ = values.write(tmp_path / "trace", [ONES * np.nan])
    result = etscope.json("tensors", etdump, status=2)
    assert [row["missing_because"] for row in result["values"]] == ["no debug buffer"]


def test_another_traces_debug_buffer_is_doubted(etscope, tmp_path):
    ours = values.write(tmp_path / "ours", [ONES, ONES])
    other = values.write(tmp_path / "other", [np.full(64, 0.1, np.float32)])

    def doubts(*files):
        warnings = etscope("tensors", *files, status=None).stderr.splitlines()
        return " ".join(warning for warning in warnings if ".bin: " in warning)

    assert not doubts(*ours, "--against", *other)
    assert "other.bin: has data where the trace has padding" in doubts(ours[0], *other[1:])
    assert "other.bin: has data" in doubts(*ours, "--against", ours[0], *other[1:])
    assert "other.bin: is read for several traces" in doubts(ours[0], *other)


@pytest.mark.parametrize("name", ["poisoned", "cnn_portable", "cnn_xnnpack", "cnn_int8"])
def test_etdumpgens_own_debug_buffer_is_not_doubted(etscope, corpus, name):
    assert etscope.json("tensors", *logged(corpus, name), status=None)["warnings"] == []


def test_the_wrong_method_is_named(etscope, corpus, tmp_path):
    for method in ("decode", "prefill"):
        options = ["--method", method, "--tensors", "outputs", "-o", tmp_path / method]
        etscope("run", corpus / "two_methods.pte", *options)
    stderr = etscope("tensors", tmp_path / "decode", "--against", tmp_path / "prefill", status=1).stderr
    assert "the method decode is compared with the baseline's prefill" in stderr
    stderr = etscope("tensors", tmp_path / "decode", "--method", "forward", status=2).stderr
    assert "no values of a method called forward; it has those of decode" in stderr


def test_a_trace_with_no_values_says_how_to_get_them(etscope, corpus):
    assert "--tensors all" in etscope("tensors", corpus / "poisoned.etdp", status=2).stderr


def test_the_planted_nan_is_traced_to_its_line(etscope, corpus):
    files = logged(corpus, "poisoned", "pte", "etrecord")
    first = etscope.json("tensors", *files, status=1)["first_nan"]
    assert (first["instruction"], first["ops"], first["modules"]) == (11, ["aten.log.default"], ["stages.2"])
    (source,) = first["source"]
    assert "torch.log(" in (corpus / "models.py").read_text().splitlines()[source["line"] - 1]

    verdict = f"First NaN: instruction 11 (aten::log.out) in stages.2, at models.py:{source['line']}: "
    assert verdict in etscope("tensors", *files, status=1).stdout
    assert "| 11 |" in " ".join(etscope("tensors", *files, "--format", "markdown", status=1).stdout.split())
    table = csv.DictReader(io.StringIO(etscope("tensors", *files, "--format", "csv", status=1).stdout))
    assert next(row["modules"] for row in table if row["nan_count"] != "0") == "stages.2"


@pytest.mark.parametrize("companions", [["pte"], ["etrecord"], []])
def test_a_delegates_inputs_are_told_from_its_outputs(etscope, corpus, tmp_path, companions):
    rows = etscope.json("tensors", *logged(corpus, "cnn_xnnpack", *companions), "--save", tmp_path)["values"]
    assert [(row["instruction"], row["role"]) for row in rows[:3]] == [
        (0, "input"),
        (0, "output"),
        (1, "output"),
    ]
    np.testing.assert_array_equal(np.load(tmp_path / rows[0]["file"]), np.load(corpus / "cnn.input.npy"))
    np.testing.assert_allclose(
        np.load(tmp_path / rows[-1]["file"]), np.load(corpus / "cnn.output.npy"), atol=1e-5
    )


def test_xnnpack_is_matched_with_portable_kernels(etscope, corpus):
    ours, theirs = logged(corpus, "cnn_xnnpack", "etrecord"), logged(corpus, "cnn_portable", "etrecord")
    result = etscope.json("tensors", *ours, "--against", *theirs)
    outputs = [row for row in result["values"] if row["role"] == "output"]
    assert [row["baseline"]["ops"] for row in outputs] == [
        [f"aten.{name}"]
        for name in ("add.Tensor", "cumsum.default", "add.Tensor", "mean.dim", "addmm.default")
    ]
    assert all(row["snr"] > 100 for row in outputs)


def test_without_records_only_the_outputs_of_two_exports_are_compared(etscope, corpus):
    result = etscope.json(
        "tensors", *logged(corpus, "cnn_xnnpack"), "--against", *logged(corpus, "cnn_portable")
    )
    assert [row["role"] for row in result["values"] if row["baseline"]] == ["result"]
    assert any("give each side its ETRecord" in warning for warning in result["warnings"])


def test_a_large_delegate_call_comes_with_advice(etscope, corpus):
    ours, theirs = logged(corpus, "cnn_int8", "etrecord"), logged(corpus, "cnn_portable", "etrecord")
    result = etscope.json("tensors", *ours, "--against", *theirs, status=1)
    assert result["first_divergence"]["instruction"] == 0
    assert "per_op_mode=True" in result["findings"][-1]


def journal_of(etscope, corpus, name, level, path):
    etscope(
        "run", corpus / f"{name}.pte", "--input", corpus / "cnn.input.npy", "--tensors", level, "-o", path
    )
    return [path, corpus / f"{name}.etrecord"]


@pytest.mark.parametrize(
    ("name", "count"), [("cnn_strict", 21), ("cnn_not_copied", 21), ("cnn_xnnpack", 6), ("cnn_lowered", 6)]
)
def test_a_journal_agrees_with_etdumpgen_under_every_kind_of_record(etscope, corpus, tmp_path, name, count):
    ours = journal_of(etscope, corpus, name, "all", tmp_path / "trace.ets")
    result = etscope.json("tensors", *ours, "--against", *logged(corpus, "cnn_portable", "etrecord"))
    assert result["comparison"]["values"] == count


def test_outputs_alone_come_with_advice(etscope, corpus, tmp_path):
    ours = journal_of(etscope, corpus, "cnn_int8", "outputs", tmp_path / "trace.ets")
    text = etscope("tensors", *ours, "--against", *logged(corpus, "cnn_portable"), status=1).stdout
    assert "First divergence: output 0 of the program" in text
    assert "Only the program's outputs were logged" in text


@pytest.fixture(scope="module")
def large_journal(etscope, tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "trace.ets"
    etscope("run", paths.DEMO / "model.pte", "--tensors", "all", "--runs", 40, "-o", path)
    assert path.stat().st_size > 12 << 20
    return path


def test_pages_are_dropped_only_where_they_can_be_read_again(etscope, large_journal):
    """A pipe is read into memory, which would come back as zeros if its pages were dropped."""
    with subprocess.Popen(["cat", large_journal], stdout=subprocess.PIPE) as pipe:
        result = etscope.json("tensors", "-", "--against", large_journal, stdin=pipe.stdout)
    assert {row["max_difference"] for row in result["values"]} == {0}
    assert any(row["max"] for row in result["values"])
