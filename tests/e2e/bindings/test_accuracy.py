"""Where accuracy is lost: the first wrong operator in a delegate, and the Inspector's numeric gap."""

import inspect

import etscope as package
import numpy as np
import pytest
import torch
from executorch.backends.xnnpack.operators.node_visitor import _node_visitor_dict as visitors
from executorch.exir import to_edge_transform_and_lower
from support.docs import block
from support.export import run_with_etdumpgen
from torch import nn

pytestmark = pytest.mark.slow


class Gate(nn.Module):
    def forward(self, x):
        return x.sigmoid()


def gated():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(8, 8), Gate(), nn.Linear(8, 3)), (torch.randn(4, 8),)


def snr(actual, expected):
    return float(10 * torch.log10(expected.square().sum() / (actual - expected).square().sum()))


def test_the_first_wrong_operator_inside_a_delegate_is_named(monkeypatch):
    # XNNPACK is now handed a tanh for each sigmoid, as a faulty backend would be.
    monkeypatch.setitem(visitors, "aten.sigmoid.default", visitors["aten.tanh.default"])
    model, inputs = gated()
    found = package.first_wrong_operator(model, inputs)
    wrong, hidden = found["first_divergence"], model[0](*inputs).detach()
    assert (wrong["ops"], wrong["modules"]) == (["aten.sigmoid.default"], ["1"])
    assert wrong["source"][0]["line"] == inspect.getsourcelines(Gate.forward)[1] + 1
    assert wrong["snr"] == pytest.approx(snr(hidden.tanh(), hidden.sigmoid()), abs=0.01)
    assert [value["verdict"] for value in found["values"] if value["modules"] == ["0"]] == ["agrees"]


def test_the_numeric_gap_is_executorchs_from_an_etdump_and_from_a_journal(tmp_path):
    from executorch.devtools import Inspector as TheirInspector

    model, inputs = gated()
    # With a list of passes the record gets the extra graph that Qualcomm's debugger names.
    edge = to_edge_transform_and_lower(torch.export.export(model, inputs), [], generate_etrecord=True)
    profile = package.profile(edge.to_executorch(), inputs, tensors="all", folder=tmp_path)
    etrecord = profile.program.get_etrecord()
    etrecord.update_representative_inputs(list(inputs))
    etrecord.save(path := str(tmp_path / "with_inputs.etrecord"))
    run_with_etdumpgen(tmp_path / "model.pte", inputs, tmp_path / "t.etdp", 1, tmp_path / "t.bin")
    files = {"etdump_path": str(tmp_path / "t.etdp"), "debug_buffer_path": str(tmp_path / "t.bin")}
    for trace, graph in (
        (files, None),
        ({"etdump_path": tmp_path / "trace.ets"}, "edge_after_transform/forward"),
    ):
        record = {"etrecord": path} | ({"reference_graph_name": graph} if graph else {})
        expected = TheirInspector(**files, **record).calculate_numeric_gap("L1", reference_graph=graph)
        actual = package.Inspector(**trace, **record).calculate_numeric_gap("L1", reference_graph=graph)
        names = ["aot_ops", "runtime_ops", "runtime_debug_handle", "stacktraces"]
        assert len(expected) >= 3
        assert actual[names].equals(expected[names])
        np.testing.assert_allclose(actual["gap"].tolist(), expected["gap"].tolist(), atol=1e-5)


def test_the_example_in_the_manual(capsys):
    model, inputs = gated()
    exec(block("accuracy/the-first-wrong-operator-in-a-delegate.python"), {"model": model, "inputs": inputs})
    assert "No divergence in" in capsys.readouterr().out
