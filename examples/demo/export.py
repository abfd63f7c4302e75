"""Exports model.py for XNNPACK, with random weights, as model.pte and model.etrecord in this folder."""

import io
import sysconfig
import zipfile
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from model import BANDS, FRAMES, KeywordSpotter

HERE = Path(__file__).resolve().parent
PACKAGES = Path(sysconfig.get_path("purelib"))

# Stack traces name files by absolute path. The committed record should not say where it was made.
NEUTRAL_PATHS = {
    f"{PACKAGES}/": "site-packages/",
    f"{PACKAGES.resolve()}/": "site-packages/",
    f"{HERE}/": "examples/demo/",
}


def save_with_neutral_paths(record: io.BytesIO, path: Path) -> None:
    with zipfile.ZipFile(record) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            if data.startswith(b"{"):
                for here, neutral in NEUTRAL_PATHS.items():
                    data = data.replace(here.encode(), neutral.encode())
            target.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def main() -> None:
    torch.manual_seed(0)
    exported = torch.export.export(KeywordSpotter().eval(), (torch.randn(1, 1, BANDS, FRAMES),))
    program = to_edge_transform_and_lower(
        exported, partitioner=[XnnpackPartitioner()], generate_etrecord=True
    ).to_executorch()
    (HERE / "model.pte").write_bytes(program.buffer)

    record = io.BytesIO()
    program.get_etrecord().save(record)
    save_with_neutral_paths(record, HERE / "model.etrecord")


if __name__ == "__main__":
    main()
