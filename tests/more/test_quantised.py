"""The layers to leave in float, and the first wrong operator of a quantised model."""

import etscope as package
import pytest
import torch
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from support.docs import block
from torch import nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e


def snr(actual, expected):
    return float(10 * torch.log10(expected.square().sum() / (actual - expected).square().sum()))


class Outlier(nn.Module):
    """fc2 writes one huge channel, so its int8 output crushes the others. The float norm shows the error."""

    def __init__(self):
        super().__init__()
        self.fc1, self.fc2, self.fc3 = (nn.Linear(64, 64) for _ in range(3))
        self.norm = nn.LayerNorm(64)
        self.fc2.bias.data[0] = 60
        self.norm.weight.data[0], self.norm.weight.data[1:], self.norm.bias.data[1:] = 0, 10, 1.25

    def forward(self, x):
        return self.fc3(self.norm(self.fc2(self.fc1(x))))


def int8():
    config = xnnpack_quantizer.get_symmetric_quantization_config(is_per_channel=True)
    return xnnpack_quantizer.XNNPACKQuantizer().set_global(config)


def snr_without(model, inputs, spared):
    """By XNNPACK's own way of sparing a module."""
    quantizer = int8()
    quantizer.set_filter_function(
        lambda node: spared not in [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
    )
    prepared = prepare_pt2e(torch.export.export(model, inputs).module(), quantizer)
    with torch.no_grad():
        prepared(*inputs)
        return snr(convert_pt2e(prepared)(*inputs), model(*inputs))


def test_the_manuals_ranking_is_what_sparing_each_layer_really_gains(capsys):
    torch.manual_seed(0)
    model, inputs = Outlier().eval(), (torch.randn(32, 64),)
    exec(block("accuracy/which-layers-to-leave-in-float.python"), scope := {"model": model, "inputs": inputs})
    ranking = scope["ranking"]
    expected = {name: snr_without(model, inputs, name) for name in (None, "fc1", "fc2", "fc3")}
    measured = {None: ranking.snr} | {layer.module: layer.snr for layer in ranking.layers}
    assert measured == pytest.approx(expected, abs=0.01)
    assert (ranking.layers[0].module, ranking.proposal) == ("fc2", ["fc2"])
    assert ranking.proposal_snr == pytest.approx(expected["fc2"], abs=0.01)
    assert "quantizer = etscope.leave_in_float(quantizer, 'fc2')" in capsys.readouterr().out


def test_a_wrapped_model_is_not_proposed_whole():
    class Residual(Outlier):
        def forward(self, x):
            return x + super().forward(x)

    torch.manual_seed(0)
    model, inputs = nn.Sequential(Residual()).eval(), (torch.randn(32, 64),)
    ranking = package.rank_layers(model, int8(), [inputs], min_snr=30)
    assert sorted(layer.module for layer in ranking.layers) == ["0.fc1", "0.fc2", "0.fc3"]
    assert ranking.proposal == ["0.fc2"]


def convolutions():
    torch.manual_seed(0)
    blocks = (nn.Sequential(nn.Conv2d(4, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True)) for _ in range(2))
    return nn.Sequential(*blocks, nn.Flatten(), nn.Linear(64, 4)).eval(), (torch.randn(2, 4, 8, 8),)


def test_a_fused_pair_is_spared_whole_and_a_sound_int8_delegate_is_not_blamed():
    model, inputs = convolutions()
    exported = torch.export.export(model, inputs)
    with pytest.raises(ValueError, match="matches '9'"):
        prepare_pt2e(exported.module(), package.leave_in_float(int8(), "9"))
    prepared = prepare_pt2e(exported.module(), package.leave_in_float(int8(), "0.2"))  # The first ReLU.
    prepared(*inputs)
    quantised = convert_pt2e(prepared)
    weights = [node.args[1].op for node in quantised.graph.nodes if "conv2d" in node.name and node.args]
    assert weights == ["get_attr", "call_function"]

    found = package.first_wrong_operator(quantised, inputs)
    assert found["first_divergence"] is None
    assert sum(value["dtype"] == "int8" and value["verdict"] == "agrees" for value in found["values"]) >= 3
