"""Follows each rule's advice as it is printed, and compares the gain that it predicted with the real one.

With --real it does the same on models from timm and Transformers, which must be installed.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "tests"), str(ROOT / "bindings" / "python")]

from support import slow_models  # noqa: E402

ROUNDS = 5
MOST_ERROR = 2  # The factor between the predicted and the measured share of the run that is saved.


def run(program: Any, inputs: tuple[Any, ...]) -> dict[str, Any]:
    import numpy

    given = []
    for index, tensor in enumerate(inputs):
        # NumPy has no bfloat16, and the values of floats do not change the time.
        if not tensor.is_floating_point():
            given = [program.pte.with_suffix(f".{i}.npy") for i in range(len(inputs))]
        numpy.save(
            program.pte.with_suffix(f".{index}.npy"), tensor.float() if tensor.is_floating_point() else tensor
        )
    command = [ROOT / "build" / "etscope", "run", *program.companions, "--threads", "1", "--format", "json"]
    command += [word for path in given for word in ("--input", path)]
    report = json.loads(subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout)
    (group,) = (group for group in report["groups"] if group["phase"] == "execute")
    return dict(group)


def follow(name: str, case: Any, folder: Path) -> bool:
    before = slow_models.save(case, folder / f"{name}.before")
    first, *_ = run(before, case.inputs)["advice"] or [None]
    if not first or not first["code"]:
        print(f"{name:24} {first['rule'] if first else 'no advice':22} with no code to follow")
        return bool(case.rule in (None, first and first["rule"]))

    after = slow_models.save(case, folder / f"{name}.after", first["code"])
    rounds = [(run(before, case.inputs), run(after, case.inputs)) for _ in range(ROUNDS)]
    predicted = statistics.median(
        next((advice["gain"] for advice in old["advice"] if advice["rule"] == first["rule"]), 0)
        for old, _ in rounds
    )
    old_time, new_time = (min(pair[side]["total"]["min"] for pair in rounds) for side in (0, 1))
    measured = 1 - new_time / old_time
    remains = first["rule"] in [advice["rule"] for advice in rounds[-1][1]["advice"]]
    is_met = (
        case.rule in (None, first["rule"])
        and not remains
        and measured / MOST_ERROR <= predicted <= measured * MOST_ERROR
    )
    gains = f"{predicted:9.0%} {measured:9.0%} {1 / (1 - predicted):9.1f} {old_time / new_time:9.1f}"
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
