"""Reports on models that are exported here and run under ExecuTorch's ETDumpGen."""

import torch
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime
from support.export import export, run_with_etdumpgen
from torch import nn
from torch.utils.flop_counter import FlopCounterMode


class Mixed(nn.Module):
    def __init__(self):
        super().__init__()
        self.grouped = nn.Conv2d(4, 6, 3, groups=2)
        self.transposed = nn.ConvTranspose2d(6, 3, 2, stride=2)
        self.linear = nn.Linear(12, 8, bias=False)

    def forward(self, x):
        x = self.linear(self.transposed(self.grouped(x)))
        with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
            return nn.functional.scaled_dot_product_attention(x, x[:, :, :5], x[:, :, :5])


def test_flops_equal_pytorchs_count(etscope, tmp_path):
    model, inputs = Mixed().eval(), (torch.randn(1, 4, 8, 8),)
    with FlopCounterMode(display=False) as counter:
        model(*inputs)
    counts = {name: sum(by_op.values()) for name, by_op in counter.get_flop_counts().items()}
    expected = {name: counts[f"Mixed.{name}"] for name in ("grouped", "transposed", "linear")}
    expected["(root)"] = counts["Mixed"] - sum(expected.values())

    exported = export(model, inputs, tmp_path / "mixed")
    run_with_etdumpgen(exported.pte, inputs, tmp_path / "mixed.etdp")
    rows = etscope.execution(tmp_path / "mixed.etdp", *exported.companions, "--by", "module")["rows"]
    assert {row["name"]: row["flops"] for row in rows if row["flops"]} == expected


def test_a_plain_etdumps_runs_are_matched_to_their_methods(etscope, tmp_path):
    inputs = (torch.randn(2, 4),)
    models = {
        "encode": nn.Sequential(nn.Linear(4, 4), nn.ReLU()),
        "decode": nn.Sequential(nn.Linear(4, 4), nn.Tanh()),
    }
    methods = {name: torch.export.export(model, inputs) for name, model in models.items()}
    exported = to_edge_transform_and_lower(methods, generate_etrecord=True).to_executorch()
    exported.get_etrecord().save(str(tmp_path / "m.etrecord"))
    (tmp_path / "m.pte").write_bytes(exported.buffer)
    program = Runtime.get().load_program(tmp_path / "m.pte", enable_etdump=True)
    for name in ["encode", "decode", "decode", "encode", "decode"]:
        program.load_method(name).execute(inputs)
    program.write_etdump_result_to_file(str(tmp_path / "m.etdp"), str(tmp_path / "unused"))

    for companion in ("m.pte", "m.etrecord"):
        groups = etscope.json("report", tmp_path / "m.etdp", tmp_path / companion)["groups"]
        assert {g["method"]: g["runs"] for g in groups if g["phase"] == "execute"} == {
            "encode": 2,
            "decode": 3,
        }
