"""Runs clang-tidy on every C and C++ file, and mypy on every Python file that is not a test."""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bundle import write_bundle
from cortex_m import executorch_flags

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent
GENERATED = ROOT / "build" / "lint"

# For the files that CMake does not compile, such as firmware and fuzzers.
HOST_FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-Iinclude", "-Isrc"]
FIRMWARE_FLAGS = [
    *("-std=c11", "--target=arm-none-eabi", "-mcpu=cortex-m4"),
    *("-DPOLICY=ETS_POLICY_RING", "-DCLOCK_BITS=24"),
    *("-Iinclude", f"-I{GENERATED}", "-Iexamples/cortex-m", "-isystem/usr/include/newlib"),
]
FIRMWARE = ("examples/cortex-m/", "tests/firmware/")
WINDOWS = "src/base/system/windows.c"  # It needs MinGW-w64's headers, so tests/more/ports checks it.


def tracked(*patterns: str) -> list[str]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns]
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout.splitlines()


def generate_headers() -> None:
    """Those that the firmware and the FlatBuffers verifier include."""
    write_bundle(GENERATED)
    (schema,) = BIN.parent.glob("lib/*/site-packages/executorch/devtools/etdump/etdump_schema_flatcc.fbs")
    subprocess.run(["/usr/bin/flatc", "--cpp", "--gen-all", "-o", GENERATED, schema], check=True)


def tidy_commands() -> list[list[str]]:
    compiled = {entry["file"] for entry in json.loads((ROOT / "build/compile_commands.json").read_text())}
    commands = []
    # C++ takes the longest, so it starts first.
    for file in tracked("*.cpp") + tracked("*.c", f":!{WINDOWS}"):
        if str(ROOT / file) in compiled:
            flags = ["-p", "build"]
        elif file.endswith(".cpp") and file.startswith(FIRMWARE):
            flags = ["--", *executorch_flags(), "-DET_EVENT_TRACER_ENABLED", "-DSCENARIO=on_heap()"]
            flags += [f"-isystem{GENERATED}", "-Iexamples/cortex-m"]
        elif file.endswith(".cpp"):
            flags = ["-p", "build", f"--extra-arg=-isystem{GENERATED}"]
        else:
            flags = ["--", *(FIRMWARE_FLAGS if file.startswith(FIRMWARE) else HOST_FLAGS)]
        commands.append([str(BIN / "clang-tidy"), "--quiet", file, *flags])
    return commands


def mypy_commands() -> list[list[str]]:
    """One for each folder, since scripts in different folders may share a name."""
    folders = defaultdict(list)
    for file in tracked("*.py", ":!tests"):
        folders[Path(file).parent].append(file)
    return [[str(BIN / "mypy"), "--no-error-summary", *files] for files in folders.values()]


def passes(commands: list[list[str]]) -> bool:
    results = [subprocess.run(command, cwd=ROOT, capture_output=True, text=True) for command in commands]
    for result in results:
        if result.returncode:
            print(result.stdout or result.stderr, flush=True)
    return not any(result.returncode for result in results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    generate_headers()
    # The mypy runs share a cache, so they go one after another.
    batches = [mypy_commands(), *([command] for command in tidy_commands())]
    with ThreadPoolExecutor(parser.parse_args().jobs) as pool:
        return 0 if all(list(pool.map(passes, batches))) else 1


if __name__ == "__main__":
    sys.exit(main())
