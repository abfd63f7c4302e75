"""Each cure computes what PyTorch computes for the model as it was, on the edge cases of its operator.

These run the cured graph in PyTorch, which is quick. tests/more/test_cures_lowered.py runs it on XNNPACK.
"""

import pytest
import torch
from etscope import cure
from etscope._cures import apply
from etscope._eager import functional
from support.cure_cases import CASES, LENGTHS, UNTOUCHED, Call, export_case, operators
from support.docs import block

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.rule}-{case.name}")
def test_a_cure_keeps_the_values_and_removes_the_operator(case):
    model, exported = export_case(case)
    editor = apply(functional(exported), case.rules)
    cured, module = editor.program, editor.program.module()
    assert editor.edits[case.rule] > 0
    assert not operators(cured).keys() & case.gone
    assert cured.range_constraints == exported.range_constraints
    for inputs in map(case.inputs, LENGTHS):
        torch.testing.assert_close(module(*inputs), model(*inputs), **case.tolerance)


@pytest.mark.parametrize("case", UNTOUCHED, ids=lambda case: f"{case.rule}-{case.name}")
def test_what_a_cure_would_get_wrong_is_left_alone(case):
    _, exported = export_case(case)
    assert apply(functional(exported), case.rules).edits[case.rule] == 0


def test_the_users_program_is_not_changed_and_the_new_operators_keep_their_place():
    model = torch.nn.Sequential(
        torch.nn.ReLU(), torch.nn.Conv2d(4, 4, 7, groups=4), torch.nn.BatchNorm2d(4)
    ).eval()
    exported = torch.export.export(model, (torch.randn(1, 4, 9, 9),))
    before = str(exported), {name: weight.clone() for name, weight in exported.state_dict.items()}
    cured = cure(exported, "large_depthwise")
    assert str(exported) == before[0]
    torch.testing.assert_close(dict(exported.state_dict), before[1], atol=0, rtol=0)
    parts = cured.graph.find_nodes(op="call_function", target=torch.ops.aten.conv2d.default)
    assert [list(part.meta["nn_module_stack"].values())[-1][0] for part in parts] == ["1"] * 3
    assert sum(weight.numel() for weight in (cured.state_dict | cured.constants).values()) == 4 * 49 + 4


def test_a_weight_that_the_model_writes_to_is_not_taken_for_a_constant():
    class Drifting(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("weight", torch.randn(2, 1, 7, 7))

        def forward(self, x):
            result = torch.nn.functional.conv2d(x, self.weight, groups=2)
            self.weight.add_(1)
            return result

    exported = torch.export.export(Drifting(), (torch.randn(1, 2, 8, 8),))
    assert operators(cure(exported, "large_depthwise"))["conv2d"] == 1


def test_what_is_not_a_program_or_a_cure_is_named():
    with pytest.raises(TypeError, match="not Call"):
        cure(Call(torch.relu), "safe_softmax")
    with pytest.raises(ValueError, match=r"no cure for 'all_logits'; there is one for .*safe_softmax"):
        cure(torch.export.export(Call(torch.relu), (torch.ones(1),)), "all_logits")


def test_the_example_in_the_manual():
    scope = {"model": torch.nn.Conv2d(2, 2, 7, groups=2), "inputs": (torch.randn(1, 2, 8, 8),)}
    exec(block("tune/the-cures.python"), scope)
    assert operators(scope["exported"])["conv2d"] == 3
