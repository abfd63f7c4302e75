"""Each rule on a model that has its fault, and on the same model after its advice was followed as printed.

The order of advice is tested with `check`, which has no times. bench/advice.py measures the gains.
"""

import pytest
from support import slow_models
from support.slow_models import Case, OneLayer

CASES = slow_models.cases()


def advice_for(etscope, program):
    return etscope.json("check", *program.companions)["advice"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.rule)
def test_a_rule_comes_first_at_its_line_and_its_code_cures_it(etscope, tmp_path, case):
    slow = slow_models.save(case, tmp_path / "before")
    first = advice_for(etscope, slow)[0]
    assert first["rule"] == case.rule
    assert first["source"][0]["text"].endswith("# slow")
    assert (first["time"], first["gain"]) == (None, None)
    if first["code"]:
        cured = slow_models.save(case, tmp_path / "after", first["code"])
        assert case.rule not in [piece["rule"] for piece in advice_for(etscope, cured)]


def test_a_healthy_model_gets_no_advice(etscope, tmp_path):
    import torch

    model = OneLayer(layer=torch.nn.Linear(256, 256))
    program = slow_models.save(Case(None, model, (torch.randn(512, 256),)), tmp_path / "model")
    assert advice_for(etscope, program) == []
    (group,) = (g for g in etscope.json("run", *program.companions)["groups"] if g["phase"] == "execute")
    assert group["advice"] == []
