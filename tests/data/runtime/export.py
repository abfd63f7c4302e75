"""Makes the programs in this folder, and the .npy files that hold PyTorch's results for them."""

from pathlib import Path

import numpy as np
import torch
from executorch.devtools import BundledProgram
from executorch.devtools.bundled_program.config import MethodTestCase, MethodTestSuite
from executorch.devtools.bundled_program.serialize import serialize_from_bundled_program_to_flatbuffer
from executorch.exir import ExecutorchBackendConfig, to_edge
from executorch.exir.passes import MemoryPlanningPass
from torch import nn

HERE = Path(__file__).parent


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


class Lookup(nn.Module):
    """Takes a row of [[0, 1], [2, 3], ...] for the index 2x + 1, and doubles it. x = 5 is out of range."""

    def __init__(self):
        super().__init__()
        self.table = nn.Embedding.from_pretrained(torch.arange(20.0).reshape(10, 2))

    def forward(self, x):
        return self.table((x + x).to(torch.int64) + 1) * 2


class Layer(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.mlp = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))

    def forward(self, x):
        q, k, v = self.qkv(self.norm(x)).chunk(3, dim=-1)
        x = x + (q @ k.transpose(1, 2) / 3).softmax(dim=-1) @ v
        return x + self.mlp(x)


def lower(methods, **config):
    return to_edge(methods).to_executorch(ExecutorchBackendConfig(**config))


def trace(function, *inputs, **options):
    return torch.export.export(Function(function), inputs, **options)


def index_methods():
    """Each takes 256 indices. Its tables hold their own row numbers, so its output shows the indices."""
    indices, rows = torch.zeros(256, dtype=torch.int64), torch.arange(10.0).reshape(10, 1)
    embed, columns = nn.functional.embedding, torch.arange(7.0).reshape(1, 7)
    return {
        "embedding": trace(lambda i: embed(i, rows), indices),
        "converted": trace(lambda i: embed((i.unsqueeze(0).long()).view(16, 16), rows), indices.int()),
        "two_tables": trace(lambda i: (embed(i, rows), columns.index_select(-1, i)), indices),
        "gathered": trace(lambda i: columns.gather(1, i.view(1, 256)), indices),
        "memory_reused": trace(lambda i: (embed(i, rows).long() + 1 - 1).float(), indices),
        "shifted_view": trace(lambda i: (embed(i, rows), embed(i.view(16, 16) + 9, rows)), indices),
        "in_a_list": trace(lambda i: (embed(i, rows), columns[:, i]), indices),
    }


def export_decoders():
    """Only `forward` of decoder.pte follows the convention by which input 1 is a position."""
    one, batch = torch.zeros(1, dtype=torch.int64), torch.zeros(1, 1, dtype=torch.int64)
    signatures = {"forward": (batch, one), "flat": (one, one.clone()), "tokens_last": (batch, batch.clone())}
    for name, metadata in (("decoder", {"use_kv_cache": True}), ("no_cache", {"use_kv_cache": False})):
        methods = {
            method: trace(lambda a, b: (a + b).float(), *inputs) for method, inputs in signatures.items()
        }
        program = to_edge(methods, constant_methods=metadata).to_executorch()
        (HERE / f"{name}.pte").write_bytes(program.buffer)


def main():
    torch.manual_seed(0)
    image = torch.zeros(1, 2, 2, 3)
    rows = {0: torch.export.Dim("rows", max=4)}
    methods = {
        "channels_last": trace(lambda x: x + x, image.to(memory_format=torch.channels_last)),
        "dynamic": trace(lambda x: x + x, torch.zeros(4, 2), dynamic_shapes=((rows,),)),
        "scaled": trace(lambda x, n: x * n, torch.zeros(2), 3),
        "half": trace(lambda x: x + x, torch.zeros(2, dtype=torch.float16)),
    }
    (HERE / "methods.pte").write_bytes(lower(methods).buffer)

    export_decoders()

    (HERE / "indices.pte").write_bytes(lower(index_methods()).buffer)

    kinds = (image.to(memory_format=torch.channels_last), torch.zeros(3, dtype=torch.int64), 3, 0.5, True)
    mixed = trace(lambda x, indices, *scalars: (x + x, indices + indices, *scalars), *kinds)
    (HERE / "mixed.pte").write_bytes(lower(mixed).buffer)

    unplanned = MemoryPlanningPass(alloc_graph_input=False, alloc_graph_output=False)
    program = lower(trace(lambda x: x + x, torch.zeros(2)), memory_planning_pass=unplanned)
    (HERE / "unplanned.pte").write_bytes(program.buffer)

    lookup = torch.export.export(Lookup(), (torch.zeros(1),))
    program = lower(lookup, external_constants=True)
    (HERE / "external.pte").write_bytes(program.buffer)
    (weights,) = program._tensor_data.values()
    (HERE / "external.ptd").write_bytes(bytes(weights))

    program = lower(lookup)
    (HERE / "lookup.pte").write_bytes(program.buffer)
    for name, offset in (("lookup.bpte", 0), ("lookup_off_by_half.bpte", 0.5)):
        first, second = torch.tensor([1.0]), torch.tensor([3.0])
        cases = [
            MethodTestCase([first], [Lookup()(first)]),
            MethodTestCase([second], [Lookup()(second) + offset]),
        ]
        bundle = BundledProgram(program, [MethodTestSuite("forward", cases)])
        (HERE / name).write_bytes(serialize_from_bundled_program_to_flatbuffer(bundle))

    transformer, tokens = nn.Sequential(*(Layer(8) for _ in range(6))).eval(), torch.randn(1, 4, 8)
    (HERE / "transformer.pte").write_bytes(lower(torch.export.export(transformer, (tokens,))).buffer)
    np.save(HERE / "transformer.input.npy", tokens.numpy())
    np.save(HERE / "transformer.output.npy", transformer(tokens).detach().numpy())


if __name__ == "__main__":
    main()
