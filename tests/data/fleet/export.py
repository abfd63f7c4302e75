"""Makes the programs and records in v1/ and v2/. tests/fleet/make_fleet.cpp has their own two kernels."""

import io
import runpy
import sys
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower

HERE = Path(__file__).resolve().parent
DEMO = HERE.parents[2] / "examples" / "demo"
sys.path.insert(0, str(DEMO))
demo = runpy.run_path(str(DEMO / "export.py"))
demo["NEUTRAL_PATHS"][f"{HERE}/"] = "tests/data/fleet/"

library = torch.library.Library("fleet", "DEF")
for name, arguments in {"smooth": "Tensor x, int taps", "limit": "Tensor x"}.items():
    library.define(f"{name}({arguments}) -> Tensor")
    library.define(f"{name}.out({arguments}, *, Tensor(a!) out) -> Tensor(a!)")
    library.impl(name, lambda x, *_: torch.empty_like(x), "Meta")

for folder in (HERE / "v1", HERE / "v2"):
    torch.manual_seed(0)
    model = runpy.run_path(str(folder / "spotter.py"))["Spotter"]().eval()
    exported = torch.export.export(model, (torch.ones(1, 1, 16, 32), torch.tensor([0])))
    program = to_edge_transform_and_lower(
        exported, partitioner=[XnnpackPartitioner()], generate_etrecord=True
    ).to_executorch()
    (folder / "spotter.pte").write_bytes(program.buffer)
    program.get_etrecord().save(record := io.BytesIO())
    demo["save_with_neutral_paths"](record, folder / "spotter.etrecord")
