"""Makes the programs in this folder."""

from pathlib import Path

import torch
from executorch.exir import to_edge
from torch import nn

HERE = Path(__file__).parent
CONTEXT, VOCABULARY = 40, 11


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


class Echo(nn.Module):
    """Stands for a language model. It returns its tokens and its positions, each looked up in a table."""

    def __init__(self):
        super().__init__()
        self.tokens = nn.Embedding.from_pretrained(torch.arange(float(VOCABULARY))[:, None])
        self.positions = nn.Embedding.from_pretrained(torch.arange(float(CONTEXT))[:, None])

    def forward(self, tokens, position):
        return torch.cat([self.tokens(tokens)[0, :, 0], self.positions(position)[:, 0] + 100])


class Difference(nn.Module):
    def forward(self, left, right):
        return left - right


def save(name, methods, constants=None, etrecord=False):
    program = to_edge(methods, constant_methods=constants, generate_etrecord=etrecord).to_executorch()
    (HERE / f"{name}.pte").write_bytes(program.buffer)
    if etrecord:
        program.get_etrecord().save(str(HERE / f"{name}.etrecord"))


def echo(tokens, positions=1, dynamic=False):
    length = torch.export.Dim("length", max=tokens)
    shapes = ({1: length}, {0: length} if positions > 1 else None) if dynamic else None
    inputs = torch.zeros(1, tokens, dtype=torch.int64), torch.zeros(positions, dtype=torch.int64)
    return torch.export.export(Echo(), inputs, dynamic_shapes=shapes)


def masks():
    """Each gives the weights of a softmax over four equal scores, which are NaN or 0 if all are hidden."""
    low, scores = float("-inf"), torch.zeros(1, 4)
    numbers, bools = torch.ones(1, 4, dtype=torch.int64), torch.ones(1, 4, dtype=torch.bool)
    table = torch.zeros(1000, 1)
    functions = {
        "ones_keep": (lambda m: scores.masked_fill(m == 0, low).softmax(-1), numbers),
        "ones_hide": (lambda m: scores.masked_fill(m.bool(), low).softmax(-1), numbers),
        "true_keeps": (lambda m: scores.masked_fill(~m, low).softmax(-1), bools),
        "true_hides": (lambda m: scores.masked_fill(m[:, None], low).softmax(-1), bools),
        "additive": (lambda m: (scores + torch.zeros(1, 4).masked_fill(m, low)).softmax(-1), bools),
        "inverted": (lambda m: scores.masked_fill((1.0 - m.float()).bool(), low).softmax(-1), numbers.int()),
        "mean": (lambda m: m.float() / m.sum(), numbers),
        "padding_id": (
            lambda ids: nn.functional.embedding(ids, table)[..., 0].masked_fill(ids == 0, low).softmax(-1),
            numbers,
        ),
    }
    return {name: torch.export.export(Function(f), (example,)) for name, (f, example) in functions.items()}


def divisors():
    """Each divides 7 by its input."""
    functions = {
        "floor": lambda n: torch.div(torch.full((2,), 7), n, rounding_mode="floor"),
        "remainder": lambda n: 7 + torch.full((2, 1), 7) % n.view(2, 1),
    }
    return {name: torch.export.export(Function(f), (torch.tensor([2, 3]),)) for name, f in functions.items()}


if __name__ == "__main__":
    metadata = {"use_kv_cache": True, "get_max_context_len": CONTEXT, "get_vocab_size": VOCABULARY}
    save("dynamic", echo(8, dynamic=True), metadata)
    save("each_position", echo(8, positions=8, dynamic=True), metadata)
    save("single_token", echo(1), {"use_kv_cache": True, "get_max_seq_len": CONTEXT})
    save("two_stages", {"prefill": echo(8, positions=8), "decode": echo(1)}, metadata)
    save("masks", masks())
    save("divisors", divisors())
    save(
        "bfloat16", torch.export.export(Function(lambda x: x.float()), (torch.ones(2, dtype=torch.bfloat16),))
    )
    size = {0: torch.export.Dim("size", max=16)}
    pair = torch.export.export(Difference(), (torch.ones(4), torch.ones(4)), dynamic_shapes=(size, size))
    save("difference", pair, etrecord=True)
