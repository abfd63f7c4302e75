"""A language model's rows have the shapes and FLOPs that ran. PyTorch's counter gives the expected FLOPs."""

import pytest
import torch
from support import paths
from support.flops import count_flops, total_flops
from torch import nn


class Llama(nn.Module):
    """The products of the Llama in tests/data/labels, which gives logits for the last token only."""

    def __init__(self):
        super().__init__()
        self.wq, self.wo = nn.Linear(64, 64), nn.Linear(64, 64)
        self.wk, self.wv = nn.Linear(64, 32), nn.Linear(64, 32)
        self.w1, self.w3, self.w2 = nn.Linear(64, 128), nn.Linear(64, 128), nn.Linear(128, 64)
        self.output = nn.Linear(64, 512)

    def forward(self, x, position):
        def heads(projected):
            return projected.unflatten(-1, (-1, 16)).transpose(1, 2)

        past = torch.zeros(1, 2, position, 16)
        k, v = (torch.cat([past, heads(layer(x))], dim=2) for layer in (self.wk, self.wv))
        y = nn.functional.scaled_dot_product_attention(heads(self.wq(x)), k, v, enable_gqa=True)
        y = self.wo(y.transpose(1, 2).flatten(2))
        return self.output(self.w2(self.w1(y) * self.w3(y))[:, -1])


@pytest.mark.parametrize("prompt", [2, 16, 64, 120])
def test_a_language_models_flops_equal_pytorchs(etscope, tmp_path, prompt):
    model = [paths.DATA / "labels" / "llm.pte", paths.DATA / "labels" / "llm.etrecord"]
    trace = tmp_path / "trace.ets"
    etscope("run", model[0], "--prompt", prompt, "--generate", 3, "--threads", 1, "-o", trace)
    groups = etscope.json("report", trace, *model, "--by", "instruction")["groups"]
    prefill, decode = (next(g for g in groups if g["stage"] == stage) for stage in ("prefill", "decode"))
    assert total_flops(prefill) == count_flops(Llama(), torch.ones(1, prompt, 64), 0)
    # A row of several steps has their mean, which is that of the middle one.
    assert total_flops(decode) == count_flops(Llama(), torch.ones(1, 1, 64), prompt + 1)
    (attention,) = (row for row in prefill["rows"] if "custom_sdpa" in row["name"])
    assert attention["shapes"] == [[1, prompt, 4, 16], [1, prompt, 2, 16], [1, prompt, 2, 16]]
