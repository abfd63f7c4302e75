"""`etscope tensors` on models that are exported and run here, with PyTorch as the judge."""

import copy
import runpy
import struct
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support.export import export, run_with_etdumpgen
from support.paths import BUILD, ROOT

pytestmark = pytest.mark.slow

nn = torch.nn


class Stack(nn.Module):
    def __init__(self, count):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(8, 8) for _ in range(count))

    def forward(self, x):
        for layer in self.layers:
            x = x + layer(x).tanh()
        return x


class Logarithm(nn.Module):
    def __init__(self, shift):
        super().__init__()
        self.shift = shift

    def forward(self, x):
        return torch.log(x + self.shift)


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(3, 8, 3, padding=1)
        self.norm = nn.BatchNorm2d(8)
        self.body = nn.Conv2d(8, 8, 3, padding=1)
        self.body_norm = nn.BatchNorm2d(8)
        for norm in (self.norm, self.body_norm):
            norm.running_mean.normal_()
            norm.running_var.uniform_(0.2, 3)

    def forward(self, x):
        x = self.norm(self.stem(x)).relu_()
        return x + self.body_norm(self.body(x))


class Attention(nn.Module):
    """Many tensors here have one shape, one source line or one handle, so a loose match would show."""

    def __init__(self):
        super().__init__()
        self.q, self.k, self.v, self.out = (nn.Linear(16, 16) for _ in range(4))
        self.norm = nn.LayerNorm(16)

    def forward(self, x):
        x = self.norm(x)
        v, q, k = self.v(x), self.q(x), self.k(x)
        q, k, v = (t.cumsum(1).view(1, 8, 2, 8).transpose(1, 2) for t in (q, k, v))
        y = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        return x + nn.functional.dropout(self.out(y.transpose(1, 2).reshape(1, 8, 16)), training=False)


def xnnpack(**options):
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner

    return XnnpackPartitioner(**options)


def traced(model, inputs, stem, partitioner=None):
    """The arguments that name a run under upstream's ETDumpGen, with both companions."""
    exported = export(model, inputs, stem, partitioner)
    run_with_etdumpgen(exported.pte, inputs, f"{stem}.etdp", runs=1, debug_buffer=f"{stem}.bin")
    return [f"{stem}.etdp", "--debug-buffer", f"{stem}.bin", *exported.companions]


def traced_with_a_weight_changed(files, weight, by, inputs, stem):
    """Changes one element in the .pte, which takes far less time than another export."""
    *_, pte, etrecord = files
    stored, changed = weight.detach().numpy(), weight.detach().numpy().copy()
    changed.flat[29] += by
    assert pte.read_bytes().count(stored.tobytes()) == 1
    stem.with_suffix(".pte").write_bytes(pte.read_bytes().replace(stored.tobytes(), changed.tobytes()))
    run_with_etdumpgen(f"{stem}.pte", inputs, f"{stem}.etdp", runs=1, debug_buffer=f"{stem}.bin")
    return [f"{stem}.etdp", "--debug-buffer", f"{stem}.bin", f"{stem}.pte", etrecord]


def reference(program, inputs, path, **options):
    from etscope.reference import save_reference

    save_reference(program, inputs, path, **options)
    return path


def snr(actual, expected):
    actual, expected = (torch.as_tensor(tensor).detach().double() for tensor in (actual, expected))
    return float(10 * torch.log10(expected.square().sum() / (actual - expected).square().sum()))


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def test_a_nan_in_the_third_of_five_layers_is_found_from_tensors_alone(etscope, tmp_path):
    model = nn.Sequential(*(Logarithm(-100 if index == 2 else 100) for index in range(5)))
    files = traced(model, (torch.randn(2, 4),), tmp_path / "model")
    first = etscope.json("tensors", *files, status=1)["first_nan"]
    assert (first["ops"], first["modules"], first["nan_count"]) == (["aten.log.default"], ["2"], 8)
    assert first["source"][0]["line"] == Logarithm.forward.__code__.co_firstlineno + 1


def test_a_weight_changed_in_one_layer_of_twelve_is_traced_to_it(etscope, tmp_path):
    model, inputs = Stack(12).eval(), (torch.randn(1, 2, 8),)  # Three dimensions put addmm between views.
    good = traced(model, inputs, tmp_path / "good")
    bad = traced_with_a_weight_changed(good, model.layers[7].weight, 0.01, inputs, tmp_path / "bad")
    pytorch = reference(model, inputs, tmp_path / "pytorch.ets")

    for sides in (
        [*bad, "--against", *good],
        [*bad[:3], "--against", *good],
        [*bad, "--against", pytorch],
    ):
        assert etscope.json("tensors", *sides, status=1)["first_divergence"]["modules"] == ["layers.7"]
    agreed = etscope.json("tensors", *good, "--against", pytorch)
    assert agreed["comparison"]["values"] == 12 * 3 + 1


@pytest.fixture(scope="module")
def attention(tmp_path_factory):
    folder = tmp_path_factory.mktemp("attention")
    torch.manual_seed(0)
    model, inputs = Attention().eval(), (torch.randn(1, 8, 16),)
    return {
        "pytorch": [reference(torch.export.export(model, inputs), inputs, folder / "pytorch.ets")],
        "portable": traced(model, inputs, folder / "portable"),
        "xnnpack": traced(model, inputs, folder / "xnnpack", xnnpack()),
        "per_op": traced(model, inputs, folder / "per_op", xnnpack(per_op_mode=True)),
    }


@pytest.mark.parametrize("ours", ["pytorch", "portable", "xnnpack", "per_op"])
@pytest.mark.parametrize("theirs", ["pytorch", "portable", "xnnpack", "per_op"])
def test_exports_of_one_model_never_seem_to_diverge(etscope, attention, ours, theirs):
    rows = etscope.json("tensors", *attention[ours], "--against", *attention[theirs])["values"]
    pairs = [row["modules"] + row["baseline"]["modules"] for row in rows if row["verdict"] == "agrees"]
    agreed = {module for modules in pairs for module in modules}
    assert agreed >= {"q", "k", "v", "norm", "out"}
    assert not any(
        {"q", "k"} <= set(row["modules"]) for row in rows if row["role"] == "output" and row["baseline"]
    )


@pytest.fixture(scope="module")
def residual(tmp_path_factory):
    folder = tmp_path_factory.mktemp("residual")
    torch.manual_seed(0)
    model, inputs = Residual().eval(), (torch.randn(1, 3, 8, 8),)
    return SimpleNamespace(
        model=model,
        inputs=inputs,
        portable=traced(model, inputs, folder / "portable"),
        xnnpack=traced(model, inputs, folder / "xnnpack", xnnpack()),
    )


def test_a_baseline_that_hides_the_faulty_layer_is_said_to(etscope, residual, tmp_path):
    weight = residual.model.body.weight
    bad = traced_with_a_weight_changed(residual.portable, weight, 10, residual.inputs, tmp_path / "bad")
    findings = etscope.json("tensors", *bad, "--against", *residual.xnnpack, status=1)["findings"]
    assert findings[-1].startswith("The fault may be as early as instruction 0")


def test_int8_has_a_row_for_each_convolution_with_pytorchs_snr(etscope, residual, tmp_path):
    from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as backend
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

    model, inputs = residual.model, residual.inputs
    stem = model.norm(model.stem(*inputs)).relu()
    expected = {"stem": stem, "body": model.body_norm(model.body(stem))}
    quantizer = backend.XNNPACKQuantizer().set_global(backend.get_symmetric_quantization_config())
    prepared = prepare_pt2e(torch.export.export(copy.deepcopy(model), inputs).module(), quantizer)
    prepared(*inputs)
    int8 = traced(convert_pt2e(prepared), inputs, tmp_path / "int8", xnnpack(per_op_mode=True))

    for baseline in (residual.portable, [reference(model, inputs, tmp_path / "t.ets")]):
        result = etscope.json("tensors", *int8, "--save", tmp_path, "--against", *baseline, status=1)
        rows = [row for row in result["values"] if row["role"] == "output"]
        convolutions = {row["modules"][0]: row for row in rows if "aten.convolution.default" in row["ops"]}
        assert list(convolutions) == ["stem", "body"]
        for name, row in convolutions.items():
            dequantised = (np.load(tmp_path / row["file"]).astype(float) - row["zero_point"]) * row["scale"]
            assert row["dtype"] == "int8"
            assert 25 < row["snr"] == pytest.approx(snr(dequantised, expected[name]), abs=1e-3)
        assert convolutions["body"]["snr_drop"] == convolutions["stem"]["snr"] - convolutions["body"]["snr"]
        last = result["values"][-1]
        assert last["snr"] == pytest.approx(snr(np.load(tmp_path / last["file"]), model(*inputs)), abs=1e-3)
        assert "cumulative" in " ".join(result["findings"])
    assert etscope.json("tensors", *int8, "--against", *baseline, "--min-snr", 20)["first_divergence"] is None


def test_one_delegate_call_for_everything_and_different_inputs_are_both_said(etscope, residual, tmp_path):
    model, inputs, files = residual.model, residual.inputs, residual.xnnpack
    assert "per_op_mode=True" in etscope.json("tensors", *files)["findings"][-1]
    other = reference(model, (torch.randn_like(inputs[0]),), tmp_path / "other.ets")
    findings = etscope.json("tensors", *files, "--against", other, status=1)["findings"]
    assert "The two sides were given different inputs. Record both with the same ones." in findings


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(2, 3, dtype=torch.bfloat16))

    def forward(self, x, *, scale, shift):
        self.total.add_(x.mul_(scale))
        largest, index = (self.total + shift).max(dim=1)
        return largest, index


def test_the_reference_holds_pytorchs_values_and_changes_nothing(etscope, tmp_path):
    model, x = Stateful(), torch.randn(3, 2).bfloat16().t()
    keywords = {"scale": torch.tensor(2.0), "shift": torch.tensor(1.0)}
    program, before = torch.export.export(model, (x.clone(),), keywords), x.clone()

    path = reference(program, (x,), tmp_path / "pytorch.ets", keyword_inputs=dict(reversed(keywords.items())))

    assert torch.equal(x, before)
    assert not model.total.any()
    assert list(tmp_path.iterdir()) == [path]
    rows = etscope.json("tensors", path, "--save", tmp_path)["values"]
    assert [row["role"] for row in rows[:3] + rows[-2:]] == 3 * ["input"] + 2 * ["result"]
    for row, output in zip(rows[-2:], model(x, **keywords), strict=True):
        np.testing.assert_array_equal(np.load(tmp_path / row["file"]), output.float())


class InPlace(nn.Module):
    def forward(self, x, y, z):
        return z.mul_(2) + x.add_(1) * y


def test_inputs_that_are_changed_come_first_among_the_outputs_as_in_executorch(etscope, tmp_path):
    model, inputs = InPlace(), tuple(torch.randn(4) for _ in range(3))
    files = traced(model, copy.deepcopy(inputs), tmp_path / "model")
    program = torch.export.export(model, copy.deepcopy(inputs))
    for form in (program, program.run_decompositions({})):
        with torch.inference_mode():
            path = reference(form, inputs, tmp_path / "t.ets")
        rows = etscope.json("tensors", *files, "--against", path)["values"]
        assert [row["verdict"] for row in rows if row["role"] == "result"] == 3 * ["agrees"]


def test_the_reference_takes_an_edge_program(etscope, tmp_path):
    from executorch.exir import to_edge

    model, inputs = Stack(2).eval(), (torch.randn(1, 2, 8),)
    edge = to_edge(torch.export.export(model, inputs)).exported_program()
    ours, theirs = (
        reference(edge, inputs, tmp_path / "edge.ets"),
        reference(model, inputs, tmp_path / "aten.ets"),
    )
    rows = etscope.json("tensors", ours, "--against", theirs)["values"]
    assert [row["ops"] for row in rows if not row["baseline"]] == 2 * [["aten.permute_copy.default"]]


class Plain(Stack):
    def forward(self, x):
        return self.layers[1](x + self.layers[0](x))


class Guarded(Stack):
    @torch.no_grad()
    def forward(self, x):
        with torch.autocast("cpu", enabled=False):
            y = self.layers[0](x)
        return self.layers[1](x + y)


def test_the_reference_sees_into_no_grad_and_autocast_blocks(etscope, tmp_path):
    model, plain, inputs = Guarded(2), Plain(2), (torch.randn(2, 8),)
    plain.load_state_dict(model.state_dict())
    program = torch.export.export(model, inputs)
    assert "wrap_with_set_grad_enabled" in str(program.graph)
    ours, theirs = (
        reference(program, inputs, tmp_path / "a.ets"),
        reference(plain, inputs, tmp_path / "b.ets"),
    )
    result = etscope.json("tensors", ours, "--against", theirs)
    assert [(row["ops"], row["modules"][0], row["verdict"]) for row in result["values"] if row["ops"]] == [
        (["aten.linear.default"], "layers.0", "agrees"),
        (["aten.add.Tensor"], "", "agrees"),
        (["aten.linear.default"], "layers.1", "agrees"),
    ]


class Spectrum(nn.Module):
    def forward(self, x):
        return torch.fft.rfft(x), x + 1


def test_an_output_that_cannot_be_read_keeps_its_position(etscope, tmp_path):
    rows = etscope.json("tensors", reference(Spectrum(), (torch.ones(4),), tmp_path / "t.ets"))["values"]
    results = [(row["position"], row["dtype"], row["state"]) for row in rows if row["role"] == "result"]
    assert results == [(0, "complex64", "missing"), (1, "float32", "present")]


def test_a_reference_that_fails_leaves_no_file(tmp_path):
    index, path = torch.tensor([1]), tmp_path / "pytorch.ets"
    program = torch.export.export(nn.Embedding(4, 2), (index,))
    with pytest.raises(IndexError):
        reference(program, (9 * index,), path)
    with pytest.raises(ValueError, match="takes 1 inputs"):
        reference(program, (index, index), path)
    with pytest.raises(ValueError, match="scale"):
        reference(program, (index,), path, keyword_inputs={"scale": index})
    with pytest.raises(TypeError, match="exported_program"):
        reference("model.pte", (index,), path)
    assert not list(tmp_path.iterdir())


def test_summaries_alone_show_the_nan(etscope, tmp_path, monkeypatch):
    from etscope._library import library

    record = library().ets_record_value
    options = struct.pack("I?59x", 64, True)  # An ets_value_options with summaries_only set.
    monkeypatch.setattr(
        library(), "ets_record_value", lambda recorder, _, value: record(recorder, options, value)
    )
    path = reference(
        nn.Sequential(Logarithm(0)), (torch.tensor([1.0, -1, 0, torch.e]),), tmp_path / "summaries.ets"
    )

    first = etscope.json("tensors", path, status=1)["first_nan"]

    assert (first["instruction"], first["state"], first["nan_count"], first["infinity_count"]) == (
        1,
        "summary",
        1,
        1,
    )
    assert [first["min"], first["max"], first["mean"]] == pytest.approx([0, 1, 0.5])
    assert "1 NaN, 1 inf, summary only" in etscope("tensors", path, status=1).stdout


def test_a_delegate_that_logs_its_values_is_seen_into(etscope, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples" / "delegate")
    model, x = runpy.run_path(str(ROOT / "examples" / "delegate" / "export.py"))["export"](tmp_path)
    np.save(tmp_path / "x.npy", x.numpy())
    options = ["--library", BUILD / "libetscope_example_delegate.so", "--input", tmp_path / "x.npy"]
    etscope("run", tmp_path / "model.pte", *options, "--tensors", "all", "-o", tmp_path / "trace.ets")
    model.blocks[2].down.bias.data[0] += 0.1

    sides = [
        tmp_path / "trace.ets",
        tmp_path / "model.etrecord",
        "--against",
        reference(model, (x,), tmp_path / "t.ets"),
    ]

    first = etscope.json("tensors", *sides, status=1)["first_divergence"]
    assert (first["role"], first["modules"]) == ("internal", ["blocks.2.down"])
