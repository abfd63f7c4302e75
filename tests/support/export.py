"""Exports models with ExecuTorch, and runs them under its own ETDumpGen."""

from dataclasses import dataclass
from pathlib import Path


@dataclass
class Exported:
    pte: Path
    etrecord: Path

    @property
    def companions(self):
        return [self.pte, self.etrecord]


def export(model, inputs, stem, partitioner=None, **options):
    """Writes `stem`.pte and `stem`.etrecord. `options` go to torch.export.export."""
    import torch
    from executorch.exir import to_edge_transform_and_lower

    program = to_edge_transform_and_lower(
        torch.export.export(model, inputs, **options),
        partitioner=[partitioner] if partitioner else None,
        generate_etrecord=True,
    ).to_executorch()
    exported = Exported(Path(f"{stem}.pte"), Path(f"{stem}.etrecord"))
    exported.pte.write_bytes(program.buffer)
    program.get_etrecord().save(str(exported.etrecord))
    return exported


def run_with_etdumpgen(pte, inputs, etdump, runs=3, debug_buffer=None, method="forward"):
    """Returns the last run's outputs. With a path for `debug_buffer`, every tensor is logged."""
    from executorch.runtime import Runtime

    program = Runtime.get().load_program(
        Path(pte), enable_etdump=True, debug_buffer_size=1 << 24 if debug_buffer else 0
    )
    loaded = program.load_method(method)
    outputs = [loaded.execute(inputs) for _ in range(runs)]
    program.write_etdump_result_to_file(str(etdump), str(debug_buffer or f"{etdump}.unused"))
    return outputs[-1]
