"""Advice, on real programs with stored or chosen times. tests/more/advice exports a model for each rule."""

import pytest
from support import etdump, paths
from support.etdump import delegate_call, delegated, execution, kernel_call
from support.export import export
from support.paths import file_set
from support.schemas import PROGRAM, decode


def trace_of(path, *calls):
    """One run. A call is a kernel's name, or None for a delegate that logs nothing, with its microseconds."""
    events, now = [], 0
    for index, (name, time) in enumerate(calls):
        end = now + time * 1000
        events += kernel_call(index, name, now, end) if name else delegate_call(index, now, end)
        now = end
    return etdump.write(path, [execution(0, now, *events)])


def trace_for(program, path, time_of):
    """A run of the program's own instructions, each taking `time_of(operator)`. A delegate's is None."""
    plan = decode(PROGRAM, program)["execution_plan"][0]
    names = []
    for instruction in plan["chains"][0]["instructions"]:
        index = instruction["instr_args"].get("op_index")
        operator = None if index is None else plan["operators"][index]
        names.append(operator and f"{operator['name'].split('::')[1]}.{operator['overload']}")
    return trace_of(path, *((name, time_of(name)) for name in names))


def test_a_costly_kernel_has_its_rows_figures_and_line(etscope, corpus):
    group = etscope.execution(*file_set(corpus, "cnn_xnnpack"))
    (row,) = (row for row in group["rows"] if row["name"] == "aten::cumsum.out")
    first = group["advice"][0]
    assert first["rule"] == "not_delegated"
    assert "float32[1, 16, 16, 16]" in first["cause"] and "XNNPACK has no such operator" in first["cause"]
    assert (first["time"], first["modules"], first["source"]) == (
        pytest.approx(row["typical"]),
        row["modules"],
        row["source"],
    )
    assert "cumsum" in first["source"][0]["text"]
    assert 0 < first["gain"] <= row["typical_share"]
    assert any(first["cause"] in finding for finding in group["findings"])


def test_a_kernel_before_the_first_partition_counts_and_a_trifle_between_them_does_not(etscope, tmp_path):
    trace = trace_of(tmp_path / "t.etdp", ("cumsum.out", 960), (None, 20), ("sort.values", 1), (None, 19))
    (advice,) = etscope.execution(trace)["advice"]
    assert advice["cause"].startswith("cumsum.out") and advice["time"] == 960_000


def test_attentions_guard_is_one_piece_of_advice(etscope, tmp_path):
    guard = [
        "eq.Scalar_out",
        "logical_not.out",
        "any.out",
        "logical_not.out",
        "full_like.out",
        "where.self_out",
    ]
    trace = trace_of(tmp_path / "t.etdp", *[(None, 200), *((name, 100) for name in guard), (None, 200)] * 3)
    (advice,) = etscope.execution(trace)["advice"]
    assert (advice["rule"], advice["time"], advice["changes_results"]) == ("safe_softmax", 1_800_000, False)
    assert advice["gain"] == pytest.approx(0.6)


def test_the_text_shows_the_first_few_with_code_that_can_be_pasted(etscope, tmp_path):
    kernels = [
        ("convolution.out", 500),
        ("cumsum.out", 200),
        ("sort.values", 120),
        ("topk.values", 100),
        ("erf.out", 80),
    ]
    trace = trace_of(tmp_path / "t.etdp", *kernels)
    advice = etscope.execution(trace)["advice"]
    assert [piece["time"] for piece in advice] == [time * 1000 for _, time in kernels]
    text = etscope("report", trace, env={"COLUMNS": "60"}).stdout
    assert set(advice[0]["code"].splitlines()) <= {line.strip() for line in text.splitlines()}
    assert "\n3. " in text and "\n4. " not in text and "and 2 more" in text
    assert "\n5. " in etscope("report", trace, "--top", 0).stdout


def test_every_operator_of_xnnpacks_partitioner_is_known(etscope, tmp_path):
    from executorch.backends.xnnpack.partition.config import ALL_PARTITIONER_CONFIGS

    # The affine quantisation operators are only ever folded into a neighbour.
    names = {config.target_name.split(".")[0] for config in ALL_PARTITIONER_CONFIGS}
    kernels = [(f"{name}.out", 10) for name in sorted(names) if "affine" not in name]
    (advice,) = etscope.execution(trace_of(tmp_path / "t.etdp", *kernels))["advice"]
    assert "XnnpackPartitioner()" in advice["fix"] and advice["time"] == len(kernels) * 10_000


def test_why_xnnpack_left_each_kernel_out(etscope, tmp_path):
    import torch
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from torch.nn import functional

    class Refused(torch.nn.Module):
        def forward(self, x, counts, deep):
            return (
                x.relu(),
                x.erf(),
                counts * counts,
                deep.sigmoid(),
                x.softmax(1),
                x.mean(1),
                x**3,
                torch.add(x, x, alpha=2),
                x[..., ::2],
                functional.avg_pool2d(x, 3, padding=1),
                functional.conv2d(x, x),
                functional.pad(x, (-1, 0)),
                x.half(),
            )

    reasons = {
        "erf.out": "no such operator",
        "mul.out": "not for int64",
        "sigmoid.out": "not for a rank above 6",
        "_softmax.out": "only over the last dimension",
        "mean.out": "only over the last two dimensions",
        "pow.Tensor_Scalar_out": "only for the integer power 2",
        "add.out": "only with alpha=1",
        "slice_copy.Tensor_out": "only with a step of 1",
        "avg_pool2d.out": "not with padding that counts",
        "convolution.out": "only with weights that are constant",
        "constant_pad_nd.out": "not with negative padding",
        "_to_dim_order_copy.out": "not to change a tensor's type",
    }
    inputs = (torch.randn(1, 2, 6, 6), torch.arange(4), torch.randn([2] * 7))
    model = export(Refused(), inputs, tmp_path / "model", XnnpackPartitioner())
    trace = trace_for(model.pte, tmp_path / "t.etdp", lambda name: 100 if name else 1)
    advice = etscope.execution(trace, *model.companions)["advice"]
    causes = {piece["cause"].split()[0].split("::")[1]: piece["cause"] for piece in advice}
    assert causes.keys() == reasons.keys()
    for name, reason in reasons.items():
        assert reason in causes[name]


@pytest.mark.parametrize("name", ["tier1_arm", "CadenceDemoModel", "mobilenet_v2_ethosu_N", "openvino_tiny"])
def test_xnnpack_is_not_advised_for_another_target(etscope, public, tmp_path, name):
    program = public / f"{name}.pte"
    trace = trace_for(program, tmp_path / "t.etdp", lambda _: 100)
    printed = etscope("report", trace, program, "--top", 0)
    assert "xnnpack" not in printed.stdout.lower() and not printed.stderr
    for piece in etscope.execution(trace, program)["advice"]:
        assert not piece["cause"].startswith(("cortex_m::", "cadence::"))


def test_a_backend_that_logs_nothing_is_said_to(etscope, tmp_path):
    program = paths.DEMO / "model.pte"
    silent = trace_for(program, tmp_path / "t.etdp", lambda name: 1 if name else 1000)
    (note,) = (text for text in etscope.execution(silent, program)["findings"] if "logged nothing" in text)
    assert note.startswith("XnnpackBackend") and "EVENT_TRACER" in note

    call = delegate_call(0, 0, 1000, delegated("Add (ND) #1", 0, 900))
    logging = etdump.write(tmp_path / "logging.etdp", [execution(0, 1000, *call)])
    assert "logged nothing" not in etscope("report", logging).stdout


def test_distance_from_the_limit(etscope, tmp_path):
    import torch

    class Model(torch.nn.Module):
        def forward(self, x):
            return (x @ x).erf()

    model = export(Model(), (torch.randn(100, 100),), tmp_path / "model")
    files = [trace_of(tmp_path / "t.etdp", ("mm.out", 100), ("erf.out", 90)), *model.companions]
    rows = {
        row["name"]: row
        for row in etscope.execution(*files, "--peak-gflops", 50, "--peak-gbytes", 10)["rows"]
    }
    product, erf = rows["aten::mm.out"], rows["aten::erf.out"]
    # 2 MFLOP take 40 us at the peak, and erf's 80 kB take 8 us.
    assert (product["bound"], product["wasted"]) == ("compute", pytest.approx(60_000))
    assert (erf["bound"], erf["bytes"], erf["wasted"]) == ("memory", 80_000, pytest.approx(82_000))

    rows = {row["name"]: row for row in etscope.execution(*files)["rows"]}
    assert rows["aten::mm.out"]["wasted"] == pytest.approx(0, abs=1e-6)
    assert "the best in this trace" in etscope("report", *files, "--sort", "wasted").stdout
