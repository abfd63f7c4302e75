"""Follows each rule's advice as it is printed, and compares the gain that it predicted with the real one.

With --real it does the same on models from timm and Transformers, which must be installed.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "tests"), str(ROOT / "bindings" / "python")]

from support import slow_models  # noqa: E402

MOST_ERROR = 2  # The factor between the predicted and the measured share of the run that is saved.


def run(case: Any, program: Any, *options: Any) -> dict[str, Any]:
    """The executions in a report, or with --against in a diff."""
    command = [ROOT / "build" / "etscope", "run", *program.companions, "--threads", "1", "--format", "json"]
    # Floats may be made up, since their values do not change the time. A position or a mask does.
    if not all(tensor.is_floating_point() for tensor in case.inputs):
        for index, tensor in enumerate(case.inputs):
            numpy.save(path := program.pte.with_suffix(f".{index}.npy"), tensor)
            command += ["--input", path]
    printed = subprocess.run(list(map(str, [*command, *options])), check=True, capture_output=True).stdout
    (group,) = (group for group in json.loads(printed)["groups"] if group["phase"] == "execute")
    return dict(group)


def follow(name: str, case: Any, folder: Path) -> bool:
    before = slow_models.save(case, folder / f"{name}.before")
    first, *_ = run(case, before)["advice"] or [{"rule": None, "code": None}]
    is_right_rule = case.rule in (None, first["rule"])
    if not first["code"]:
        verdict = "" if is_right_rule else "  MISSED"
        print(f"{name:24} {first['rule'] or 'none':22} has no code to follow{verdict}")
        return is_right_rule

    after = slow_models.save(case, folder / f"{name}.after", first["code"])
    predicted, measured = first["gain"], -run(case, after, "--against", before.pte)["total"]["relative"]
    is_cured = first["rule"] not in [advice["rule"] for advice in run(case, after)["advice"]]
    is_met = is_right_rule and is_cured and measured / MOST_ERROR <= predicted <= measured * MOST_ERROR
    gains = f"{predicted:9.0%} {measured:9.0%} {1 / (1 - predicted):9.1f} {1 / (1 - measured):9.1f}"
    print(f"{name:24} {first['rule']:22} {gains}{'' if is_met else '  MISSED'}", flush=True)
    return bool(is_met)


def real_cases() -> dict[str, Any]:
    import timm
    import torch
    import transformers

    class HiddenStates(slow_models.Layers):  # type: ignore[misc]
        def forward(self, *inputs: Any) -> Any:
            return self.model(*inputs).last_hidden_state

    # Weights do not change the time, so they are random, and nothing is downloaded.
    whisper = transformers.WhisperModel(transformers.WhisperConfig()).encoder
    minilm = transformers.BertModel(
        transformers.BertConfig(hidden_size=384, num_hidden_layers=6, intermediate_size=1536),
        add_pooling_layer=False,
    )
    tokens = torch.randint(1000, 20000, (1, 128))
    models = {
        "whisper-tiny's encoder": (
            HiddenStates(model=whisper),
            (torch.randn(1, 80, 3000),),
        ),
        "all-MiniLM-L6-v2": (
            HiddenStates(model=minilm),
            (tokens, torch.ones_like(tokens)),
        ),
    }
    for name in ("convnext_atto", "vit_tiny_patch16_224", "resnet18"):
        models[name] = (timm.create_model(name), (torch.randn(1, 3, 224, 224),))
    return {name: slow_models.Case(None, *model) for name, model in models.items()}


def main() -> int:
    cases = real_cases() if "--real" in sys.argv else {case.rule: case for case in slow_models.cases()}
    print(f"{'':47} {'share of run saved':>19} {'times as fast':>19}")
    print(f"{'model':24} {'first advice':22}" + " predicted  measured" * 2)
    with tempfile.TemporaryDirectory() as folder:
        met = [follow(name, case, Path(folder)) for name, case in cases.items()]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
