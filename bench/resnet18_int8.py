"""A pretrained ResNet-18, int8 against float: each convolution needs a row, and the last row PyTorch's SNR.

It downloads timm/resnet18.a1_in1k from Hugging Face. Give it a folder to keep the files in.
"""

import copy
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import timm
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "bindings" / "python"))

from etscope.reference import save_reference  # noqa: E402

MOST_DISAGREEMENT_DB = 0.001


def quantise(model: torch.nn.Module, images: torch.Tensor) -> torch.nn.Module:
    config = xnnpack_quantizer.get_symmetric_quantization_config(is_per_channel=True)
    exported = torch.export.export(copy.deepcopy(model), (images[:1],)).module()
    prepared = prepare_pt2e(exported, xnnpack_quantizer.XNNPACKQuantizer().set_global(config))
    for image in images.split(1):
        prepared(image)
    return convert_pt2e(prepared)


def trace(model: torch.nn.Module, image: torch.Tensor, stem: Path) -> tuple[list[str], torch.Tensor]:
    """Runs it on XNNPACK under ETDumpGen. Gives the arguments that name the files, and the output."""
    program = to_edge_transform_and_lower(
        torch.export.export(model, (image,)),
        partitioner=[XnnpackPartitioner(per_op_mode=True)],
        generate_etrecord=True,
    ).to_executorch()
    pte, etrecord, etdump, buffer = (f"{stem}.{kind}" for kind in ("pte", "etrecord", "etdp", "bin"))
    Path(pte).write_bytes(program.buffer)
    program.get_etrecord().save(etrecord)
    loaded = Runtime.get().load_program(Path(pte), enable_etdump=True, debug_buffer_size=96 << 20)
    (output,) = loaded.load_method("forward").execute((image,))
    loaded.write_etdump_result_to_file(etdump, buffer)
    return [etdump, pte, etrecord, "--debug-buffer", buffer], output.clone()


def check(title: str, sides: list[str], convolutions: set[str], outputs: torch.Tensor) -> bool:
    command = [str(ROOT / "build" / "etscope"), "tensors", "--format", "json", *sides]
    result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    rows = [row for row in result["values"] if row["role"] != "input" and row["snr"] is not None]
    found = [row for row in rows if "aten.convolution.default" in row["ops"]]
    covered = convolutions & {row["modules"][0] for row in found}
    actual, reference = outputs.double()
    expected = float(10 * torch.log10(reference.square().sum() / (actual - reference).square().sum()))
    print(f"int8 against {title}")
    print(f"  convolutions with a row: {len(covered)} of {len(convolutions)}", end="; ")
    print(f"SNR from {max(row['snr'] for row in found):.1f} to {min(row['snr'] for row in found):.1f} dB")
    print(f"  last row {rows[-1]['snr']:.4f} dB; PyTorch gives {expected:.4f} dB for the outputs")
    return covered == convolutions and abs(rows[-1]["snr"] - expected) <= MOST_DISAGREEMENT_DB


def main(folder: Path) -> int:
    torch.manual_seed(0)
    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    # Smooth noise stands in for photographs.
    images = torch.nn.functional.interpolate(torch.randn(4, 3, 28, 28), size=224, mode="bicubic")
    image = images[:1].clone()
    convolutions = {name for name, module in model.named_modules() if isinstance(module, torch.nn.Conv2d)}

    int8, output = trace(quantise(model, images), image, folder / "int8")
    floating, _ = trace(model, image, folder / "float")
    save_reference(model, (image,), folder / "pytorch.ets")
    outputs = torch.stack([output, model(image).detach()])
    baselines = {"float on XNNPACK": floating, "PyTorch": [str(folder / "pytorch.ets")]}
    passed = [
        check(title, [*int8, "--against", *files], convolutions, outputs)
        for title, files in baselines.items()
    ]
    return int(not all(passed))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch)))
