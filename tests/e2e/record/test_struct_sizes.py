"""A program that was built against today's structs works with a library in which they have all grown."""

import re
import shutil
import subprocess

from support.paths import ROOT

SIZED_STRUCT = re.compile(r"(typedef struct (\w+) \{\n    uint32_t size;.*?)(\} \2;)", re.DOTALL)
FLAGS = ["-D_GNU_SOURCE", "-fsanitize=address", f"-I{ROOT}/src"]


def test_older_callers_of_grown_structs(tmp_path):
    shutil.copytree(ROOT / "include", tmp_path / "include")
    grown = 0
    for header in [*tmp_path.glob("include/etscope/record*.h"), tmp_path / "include/etscope/host.h"]:
        text, count = SIZED_STRUCT.subn(r"\1    uint64_t added;\n\3", header.read_text())
        header.write_text(text)
        grown += count
    assert grown == 8
    sources = [*ROOT.glob("src/record/*.c"), *ROOT.glob("src/host/*.c")]
    subprocess.run(["cc", *FLAGS, "-Iinclude", "-c", *sources], cwd=tmp_path, check=True)
    objects = list(tmp_path.glob("*.o"))
    for name in ("spans", "log", "values", "host"):
        caller = ROOT / f"tests/unit/record/record_{name}_test.c"
        build = ["cc", *FLAGS, f"-I{ROOT}/include", caller, *objects, "-lcmocka", "-lm", "-o", name]
        subprocess.run(build, cwd=tmp_path, check=True)
        subprocess.run([tmp_path / name], cwd=tmp_path, check=True)
