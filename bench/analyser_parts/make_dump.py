"""Exports a transformer with random weights, and runs it under ETDumpGen for some 670,000 events.

Usage: make_dump.py STEM
"""

import sys
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime

LAYERS, WIDTH, RUNS = 12, 64, 700


def main(stem: str) -> None:
    layers = (torch.nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, batch_first=True) for _ in range(LAYERS))
    model, inputs = torch.nn.Sequential(*layers).eval(), (torch.randn(1, 8, WIDTH),)
    program = to_edge_transform_and_lower(
        torch.export.export(model, inputs), partitioner=[XnnpackPartitioner()], generate_etrecord=True
    ).to_executorch()
    Path(f"{stem}.pte").write_bytes(program.buffer)
    program.get_etrecord().save(f"{stem}.etrecord")

    loaded = Runtime.get().load_program(Path(f"{stem}.pte"), enable_etdump=True, debug_buffer_size=0)
    method = loaded.load_method("forward")
    for _ in range(RUNS):
        method.execute(inputs)
    loaded.write_etdump_result_to_file(f"{stem}.etdp", f"{stem}.debug.bin")


if __name__ == "__main__":
    main(sys.argv[1])
