"""Each cure's edge cases, lowered and run on XNNPACK, against PyTorch's values for the model as it was."""

import pytest
import torch
from etscope import cure
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime
from support.cure_cases import CASES, LENGTHS, dynamic_shapes
from torch.utils._pytree import tree_leaves

# What a cure is for: these must not be left to ExecuTorch's own kernels.
SLOW_KERNELS = {"_softmax", "addmm", "bmm", "cat", "convolution", "eq", "expand_copy", "index", "mean", "mm"}
SLOW_KERNELS |= {"select_copy", "split_with_sizes_copy", "squeeze_copy", "upsample_nearest2d"}


class Together(torch.nn.Module):
    """One lowering for all of a rule's cases takes far less time than one for each."""

    def __init__(self, cases):
        super().__init__()
        self.models = torch.nn.ModuleList(case.make() for case in cases)

    def forward(self, *inputs):
        return [model(*own) for model, own in zip(self.models, inputs, strict=True)]


@pytest.mark.parametrize("rule", dict.fromkeys(case.rule for case in CASES))
def test_a_cured_program_runs_on_xnnpack(rule):
    torch.manual_seed(0)
    cases = [case for case in CASES if case.rule == rule]
    model = Together(cases).eval().requires_grad_(False)
    examples = [tuple(case.inputs(length) for case in cases) for length in LENGTHS]
    exported = torch.export.export(model, examples[0], dynamic_shapes=dynamic_shapes(cases, examples[0]))
    cured = cure(exported, *(name for case in cases for name in case.rules))
    program = to_edge_transform_and_lower(cured, partitioner=[XnnpackPartitioner()]).to_executorch()
    (plan,) = program.executorch_program.execution_plan
    assert plan.delegates
    assert not {operator.name.split("::")[1] for operator in plan.operators} & SLOW_KERNELS
    method = Runtime.get().load_program(program.buffer).load_method("forward")
    for inputs in examples:
        actual = iter(method.execute(tree_leaves(inputs)))
        for case, results in zip(cases, model(*inputs), strict=True):
            for expected in tree_leaves(results):
                torch.testing.assert_close(next(actual), expected, **case.tolerance, msg=case.name)
