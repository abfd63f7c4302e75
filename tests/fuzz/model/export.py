"""Writes the files that the fuzzers start from, with ExecuTorch's own exporter and ETDumpGen."""

import io
import re
import zipfile
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.devtools import BundledProgram
from executorch.devtools.bundled_program.config import MethodTestCase, MethodTestSuite
from executorch.devtools.bundled_program.serialize import serialize_from_bundled_program_to_flatbuffer
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime

HERE = Path(__file__).resolve().parent


class Tiny(torch.nn.Module):
    """Two delegate calls with kernels between them."""

    def __init__(self):
        super().__init__()
        self.stem = torch.nn.Sequential(torch.nn.Conv2d(1, 2, 2), torch.nn.ReLU())
        self.head = torch.nn.Linear(8, 2)

    def forward(self, x):
        largest, _ = self.stem(x).cumsum(3).reshape(1, 8).topk(8)
        return self.head(largest) + largest[:, :2]


def save_without_folders(record, path):
    with zipfile.ZipFile(record) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            if data.startswith(b"{"):
                data = re.sub(rb'(?<=File \\")/[^"]*/(site-packages|model)/', rb"\1/", data)
            if not name.endswith("example_inputs"):
                target.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def main():
    torch.manual_seed(0)
    model, inputs = Tiny().eval(), (torch.randn(1, 1, 3, 3),)
    program = to_edge_transform_and_lower(
        torch.export.export(model, inputs), partitioner=[XnnpackPartitioner()], generate_etrecord=True
    ).to_executorch()
    (HERE / "model.pte").write_bytes(program.buffer)

    case = MethodTestCase(inputs, model(*inputs).detach())
    bundle = BundledProgram(program, [MethodTestSuite("forward", [case])])
    (HERE / "model.bpte").write_bytes(serialize_from_bundled_program_to_flatbuffer(bundle))

    record, saved = program.get_etrecord(), io.BytesIO()
    record.update_representative_inputs(bundle)
    record.update_reference_outputs(bundle)
    record.save(saved)
    save_without_folders(saved, HERE / "model.etrecord")

    traced = Runtime.get().load_program(HERE / "model.pte", enable_etdump=True, debug_buffer_size=4096)
    method = traced.load_method("forward")
    for _ in range(2):
        method.execute(inputs)
    traced.write_etdump_result_to_file(str(HERE / "model.etdp"), str(HERE / "debug.bin"))


if __name__ == "__main__":
    main()
