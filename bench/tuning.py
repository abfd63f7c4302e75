"""How much faster `etscope.tune` makes five real models than a plain XNNPACK export, on one thread.

The speeds and the outputs are checked here without etscope, on ExecuTorch's own runtime with no tracing.
Three of the models are downloaded from Hugging Face. Name some of them to run only those.
"""

import argparse
import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import timm
import torch
from executorch.extension.pybindings.portable_lib import _unsafe_reset_threadpool
from executorch.runtime import Runtime
from torch.utils._pytree import tree_leaves

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bindings" / "python"))

import etscope

LEAST_SNR_DB = 80
PAIRS = 15

Example = tuple[torch.nn.Module, tuple[torch.Tensor, ...]]


def pretrained(name: str) -> Any:
    from transformers import AutoModel

    return AutoModel.from_pretrained(name, use_kernels=False)


def whisper() -> Example:
    return pretrained("openai/whisper-tiny").encoder, (torch.randn(1, 80, 3000),)


def minilm() -> Example:
    tokens, mask = torch.randint(1000, 20000, (1, 128)), (torch.arange(128) < 100).long()[None]
    return pretrained("sentence-transformers/all-MiniLM-L6-v2"), (tokens, mask)


def of_images(name: str, **options: Any) -> Callable[[], Example]:
    return lambda: (timm.create_model(name, **options), (torch.randn(1, 3, 224, 224),))


# Each with the speedup that it must reach. ConvNeXt's usual layer scale of 1e-6 would hide a wrong block.
MODELS = {
    "whisper": (whisper, 2.5),
    "vit": (of_images("vit_tiny_patch16_224"), 1.6),
    "minilm": (minilm, 1.35),
    "convnext": (of_images("convnext_atto", ls_init_value=0.5), 1.3),
    "resnet18": (of_images("hf_hub:timm/resnet18.a1_in1k", pretrained=True), 1.0),
}


def load(program: bytes) -> Any:
    return Runtime.get().load_program(program).load_method("forward")


def time_in_pairs(old: Any, new: Any, inputs: tuple[torch.Tensor, ...]) -> tuple[float, float, float]:
    """Gives the median processor time of each, in seconds, and the median of their ratio."""
    seconds: tuple[list[float], list[float]] = ([], [])
    for _ in range(PAIRS):
        for side in random.sample((0, 1), 2):
            start = time.process_time()
            (old, new)[side].execute(inputs)
            seconds[side].append(time.process_time() - start)
    ratios = [before / after for before, after in zip(*seconds, strict=True)]
    return statistics.median(seconds[0]), statistics.median(seconds[1]), statistics.median(ratios)


def meets_target(name: str, folder: Path | None) -> bool:
    torch.manual_seed(0)
    make, target = MODELS[name]
    model, inputs = make()
    start = time.perf_counter()
    tuned = etscope.tune(model.eval(), inputs, threads=1, progress=False)
    print(f"\n{name}, tuned in {time.perf_counter() - start:.0f} s\n{tuned}")
    if folder:
        tuned.save(folder / name)

    old, new = load(tuned.baseline.buffer), load(tuned.program.buffer)
    pairs = zip(new.execute(inputs), tree_leaves(model(*inputs)), strict=True)
    snr = min(float(10 * torch.log10(b.square().sum() / (a - b).square().sum())) for a, b in pairs)
    before, after, speedup = time_in_pairs(old, new, inputs)
    speedup = speedup if tuned.steps else 1.0  # It is then the same program.
    print(
        f"Untraced: {before * 1e3:.1f} to {after * 1e3:.1f} ms, {speedup:.2f}x (target {target}x)", end="; "
    )
    print(f"outputs at {snr:.0f} dB (target {LEAST_SNR_DB})", flush=True)
    return speedup >= target and snr > LEAST_SNR_DB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=", ".join(MODELS))
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="save the tuned programs here")
    arguments = parser.parse_args()
    _unsafe_reset_threadpool(1)
    with torch.no_grad():
        met = [meets_target(name, arguments.keep) for name in arguments.models or MODELS]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
