"""Exports for Qualcomm's HTP, and what must hold of a trace of one.

Exporting and running need Qualcomm's emulator, which only `make test-qnn` installs."""

from pathlib import Path


def quantize(model, inputs):
    import torch
    from executorch.backends.qualcomm.quantizer.quantizer import QnnQuantizer
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

    observed = prepare_pt2e(torch.export.export(model, inputs, strict=True).module(), QnnQuantizer())
    observed(*inputs)
    return convert_pt2e(observed)


def lower(model, inputs, stem, precision="fp16", profile_level=2, **options):
    """Returns the paths of the program and its record. `model` and `inputs` may be dictionaries by method."""
    from executorch.backends.qualcomm.serialization.qc_schema import QcomChipset
    from executorch.backends.qualcomm.utils import utils

    if precision == "int8":
        model = quantize(model, inputs)
    htp = utils.generate_htp_compiler_spec(use_fp16=precision == "fp16")
    spec = utils.generate_qnn_executorch_compiler_spec(QcomChipset.SM8650, htp, profile_level=profile_level)
    edge = utils.to_edge_transform_and_lower_to_qnn(model, inputs, spec, generate_etrecord=True, **options)
    program = edge.to_executorch()
    pte, etrecord = Path(f"{stem}.pte"), Path(f"{stem}.etrecord")
    pte.write_bytes(program.buffer)
    program.get_etrecord().save(str(etrecord))
    return pte, etrecord


def node_rows(etscope, *arguments):
    rows = etscope.execution(*arguments, "--by", "instruction")["rows"]
    return [row for row in rows if "OpId_" in row["name"]]
