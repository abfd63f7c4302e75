"""Exports a small model for the example delegate, as model.pte and model.etrecord."""

import argparse
from pathlib import Path

import torch
from executorch.exir import to_edge_transform_and_lower
from partitioner import ExamplePartitioner
from torch import Tensor, nn


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.up = nn.Linear(width, 4 * width)
        self.down = nn.Linear(4 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        hidden = torch.relu(self.up(x))
        return torch.relu(x + self.down(hidden))


class Model(nn.Module):  # type: ignore[misc]
    """The delegate does not take tanh, so the model splits into two partitions."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*(Block(width) for _ in range(4)))
        self.head = nn.Linear(width, 10)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(torch.tanh(self.blocks(x)))


def export(folder: Path, declare_clock: bool = True) -> tuple[Model, Tensor]:
    torch.manual_seed(0)
    model, example = Model().eval(), torch.randn(8, 32)
    program = to_edge_transform_and_lower(
        torch.export.export(model, (example,)),
        partitioner=[ExamplePartitioner(declare_clock)],
        generate_etrecord=True,
    ).to_executorch()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.pte").write_bytes(program.buffer)
    program.get_etrecord().save(str(folder / "model.etrecord"))
    return model, example


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--no-clock", action="store_true", help="declare no clock, as Neutron hardware does not"
    )
    arguments = parser.parse_args()
    export(arguments.folder, declare_clock=not arguments.no_clock)
