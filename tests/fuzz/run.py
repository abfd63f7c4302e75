#!/usr/bin/env python3
"""Builds the fuzzer with Clang, under ASan and UBSan, and runs it on each target, one to a processor.

What a target has learned is kept in build/fuzz/corpus/, so each run goes on from the last. A finding is saved
in tests/fuzz/findings/TARGET/, where the ordinary tests replay it: fix the fault, and commit the file under a
name that says what it was.
"""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seeds import FINDINGS, SEEDS, write_seeds

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build" / "fuzz"

# An input is at most 32 KiB, so passing one of these is large work from a small file.
LIMITS = ["-max_len=32768", "-timeout=10", "-malloc_limit_mb=256", "-rss_limit_mb=2048"]


def build():
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    options = ["CMAKE_C_COMPILER=clang", "CMAKE_BUILD_TYPE=Debug"]
    options += [f"ETSCOPE_{option}=ON" for option in ("DEVELOPER", "SANITIZE", "FUZZ")]
    for command in (
        [
            "cmake",
            "-S",
            ROOT,
            "-B",
            BUILD,
            "-G",
            "Ninja",
            "--log-level=WARNING",
            *(f"-D{o}" for o in options),
        ],
        ["ninja", "-C", BUILD, "--quiet", "fuzzer", "fuzz_write_journal"],
    ):
        subprocess.run(command, check=True, env=environment)


def fuzz(target, seconds):
    """Returns whether it found nothing."""
    corpus, findings, log = BUILD / "corpus" / target, FINDINGS / target, BUILD / f"{target}.log"
    write_seeds(target, BUILD, corpus)
    findings.mkdir(parents=True, exist_ok=True)
    command = [BUILD / "fuzzer", f"--target={target}", f"-max_total_time={seconds}", *LIMITS]
    with log.open("w") as output:
        status = subprocess.run(
            [*command, f"-artifact_prefix={findings}/", "-report_slow_units=60", corpus, findings],
            stderr=output,
            env={
                "UBSAN_OPTIONS": "print_stacktrace=1",
                "ASAN_OPTIONS": "quarantine_size_mb=32",
                **os.environ,
            },
        ).returncode

    text = log.read_text(errors="replace")
    progress = list(re.finditer(r"^#(\d+)\s.* cov: (\d+) .*\n", text, re.MULTILINE))
    if status == 0:
        print(
            f"{target}: no finding in {progress[-1][1]} inputs, {progress[-1][2]} edges covered", flush=True
        )
    else:
        print(f"{target}: FOUND (see {log})\n{text[progress[-1].end() if progress else 0 :]}", flush=True)
    return status == 0


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seconds", type=int, default=600, help="for each target (default: 600)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="targets at once")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"{', '.join(SEEDS)} (default: all)")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(SEEDS):
        parser.error(f"there is no target named {', '.join(sorted(unknown))}")
    if min(arguments.seconds, arguments.jobs) < 1:
        parser.error("--seconds and --jobs must be at least 1")
    build()
    targets = dict.fromkeys(arguments.targets or SEEDS)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(lambda target: fuzz(target, arguments.seconds), targets))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
