"""Exports a small model with whichever ExecuTorch is installed, as VERSION.pte and VERSION.etrecord.

The files of 0.7.0 and 1.0.1 have the same model from another script, whose forward begins at line 11.
"""

from importlib.metadata import version
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.c = torch.nn.Conv2d(3, 4, 3, padding=1)
        self.d = torch.nn.Conv2d(4, 6, 1)
        self.l = torch.nn.Linear(8, 5)

    def forward(self, x):
        x = torch.relu(self.c(x))
        x = torch.sigmoid(self.d(x))
        x = torch.cumsum(x, -1)
        return self.l(x)


if __name__ == "__main__":
    program = to_edge_transform_and_lower(
        torch.export.export(Net().eval(), (torch.ones(1, 3, 8, 8),)),
        partitioner=[XnnpackPartitioner()],
        generate_etrecord=True,
    ).to_executorch()
    stem = Path(__file__).parent / version("executorch")
    Path(f"{stem}.pte").write_bytes(program.buffer)
    program.get_etrecord().save(f"{stem}.etrecord")
