"""Writes tests/data/qnn, for the tests that run without the emulator. Run it as `make test-qnn` runs pytest.

Only traces and ETRecords are kept. A program holds what Qualcomm's compiler made, and no test needs it."""

import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import qnn
from support.layered_models import Cnn, Transformer
from support.paths import COMMAND, DATA, ROOT

PACKAGES = Path(sysconfig.get_path("purelib"))
NEUTRAL_PATHS = {f"{PACKAGES}/": "site-packages/", f"{PACKAGES.resolve()}/": "site-packages/", f"{ROOT}/": ""}


def keep_record(source: Path, target: Path) -> None:
    """Leaves out the weights, and the paths of the machine that made it."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            if name.startswith("exported_program") or name.endswith(("_dict", "_constants", "_inputs")):
                continue
            data = old.read(name)
            for here, neutral in NEUTRAL_PATHS.items():
                data = data.replace(here.encode(), neutral.encode())
            new.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 9)


def record(name: str, model: object, inputs: object, precision: str, methods: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        pte, etrecord = qnn.lower(model, inputs, Path(folder, name), precision)
        keep_record(etrecord, DATA / "qnn" / etrecord.name)
        for method in methods:
            trace = DATA / "qnn" / f"{name if len(methods) == 1 else method}.ets"
            options = ["--method", method, "--runs", "3", "--warmup", "1", "-o", trace]
            subprocess.run([COMMAND, "run", pte, *options], check=True)


if __name__ == "__main__":
    record("cnn", Cnn().eval(), Cnn.inputs(), "int8", ["forward"])
    record("transformer", Transformer().eval(), Transformer.inputs(), "fp16", ["forward"])
    inputs = {"prefill": Transformer.inputs(tokens=6), "decode": Transformer.inputs(tokens=1)}
    record("methods", dict.fromkeys(inputs, Transformer().eval()), inputs, "fp16", list(inputs))
