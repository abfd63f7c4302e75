"""Which layers of all-MiniLM-L6-v2 to leave in float: its `output` blocks must rank first.

The ranking's best figure is checked against XNNPACK's own way of sparing modules. It downloads the model.
"""

import sys
import time
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import torch
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
from transformers import AutoModel, AutoTokenizer

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bindings" / "python"))

import etscope

NAME = "sentence-transformers/all-MiniLM-L6-v2"
EXPECTED = "model.encoder.layer.*.output"
MOST_DISAGREEMENT_DB = 1.0
SENTENCES = [
    "The ferry left the harbour an hour late, because the wind had turned during the night.",
    "Add the flour a little at a time, and stop stirring as soon as the dough holds together.",
    "Why does my phone get so warm when it translates a long voice message?",
]


class Hidden(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.model = AutoModel.from_pretrained(NAME, use_kernels=False)

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.model(tokens, mask).last_hidden_state


def int8() -> Any:
    config = xnnpack_quantizer.get_symmetric_quantization_config(is_per_channel=True)
    return xnnpack_quantizer.XNNPACKQuantizer().set_global(config)


def is_quantised(node: torch.fx.Node) -> bool:
    paths = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
    return not any(fnmatchcase(path, EXPECTED.replace("*", "?")) for path in paths)


def snr_by_filter(model: torch.nn.Module, examples: list[Any]) -> float:
    quantizer = int8()
    quantizer.set_filter_function(is_quantised)
    prepared = prepare_pt2e(torch.export.export(model, examples[0]).module(), quantizer)
    expected = torch.cat([prepared(*example) for example in examples])
    converted = convert_pt2e(prepared)
    actual = torch.cat([converted(*example) for example in examples])
    return float(10 * torch.log10(expected.square().sum() / (actual - expected).square().sum()))


def main() -> int:
    encoded = AutoTokenizer.from_pretrained(NAME)(SENTENCES, padding=True, return_tensors="pt")
    examples = list(zip(encoded["input_ids"].split(1), encoded["attention_mask"].split(1), strict=True))
    model, start = Hidden().eval(), time.perf_counter()
    ranking = etscope.rank_layers(model, int8(), examples, min_snr=18, progress=False)
    print(f"{ranking}\n\nRanked {len(ranking.layers)} modules in {time.perf_counter() - start:.0f} s.")
    expected = snr_by_filter(model, examples)
    print(f"With XNNPACK's filter, sparing {EXPECTED} gives {expected:.1f} dB.")
    best = ranking.layers[0]
    return int(best.module != EXPECTED or abs(best.snr - expected) > MOST_DISAGREEMENT_DB)


if __name__ == "__main__":
    with torch.no_grad():
        sys.exit(main())
