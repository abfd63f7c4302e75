"""Measures what the recorder costs on a Cortex-M4 at -Os, and exits 1 if anything is past its limit.

Flash is the size of an image that holds only what the listed functions reach. It is linked with no C
library, so a call to malloc or memcpy would fail the link. Stack is the deepest path through the compiler's
call graph, without the caller's clock and callbacks. Instructions are counted on QEMU.

The tracers are measured on the installed wheel's headers. Their flash leaves out what ExecuTorch's firmware
has anyway: its platform layer, and the C library's realloc, memset and strlen.
"""

import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bundle import TRACER_SOURCE
from cortex_m import (
    COMPILERS,
    FIRMWARE,
    NO_VALUES,
    compile_cpp,
    compile_recorder,
    compile_tracers,
    run,
    run_firmware,
)

SPANS = ("ets_name_add", "ets_run_begin", "ets_run_end", "ets_span_begin", "ets_span_end")
IN_MEMORY = ("ets_recorder_init", *SPANS)
STREAMING = ("ets_recorder_init_stream", "ets_recorder_flush", *SPANS)


@dataclass(frozen=True)
class Feature:
    name: str
    functions: tuple[str, ...]
    flash_limit: int
    stack_limit: int


FEATURES = (
    Feature("spans in memory", IN_MEMORY, 1536, 256),
    Feature("spans, streamed", STREAMING, 2560, 512),
    Feature("spans, streamed as text", (*STREAMING, "ets_console_init", "ets_console_stream"), 3072, 640),
    Feature("spans and the ETDump writer", (*IN_MEMORY, "ets_etdump_write"), 6656, 1280),
)

# By the first word of a case's name in tests/firmware/count.c or count_tracers.cpp.
INSTRUCTION_LIMITS = {"stop": 115, "ring": 115, "stream": 150, "text": 750, "Tracer": 220, "ETDumpGen": 300}

# A function in tests/firmware/uses.cpp, and the most flash that it may reach.
TRACERS = {
    "Tracer with a ring": ("use_tracer", 5 * 1024),
    "ETDumpGen, both modes": ("use_etdump_gen", 10 * 1024),
}


@dataclass(frozen=True)
class Image:
    flash: int
    variables: int
    functions: frozenset[str]


def link(
    objects: list[Path], functions: tuple[str, ...], target: str = "Cortex-M4", alone: bool = True
) -> Image:
    image = objects[0].with_name("feature.elf")
    roots = [f"-Wl,--require-defined={function}" for function in functions]
    if not alone:
        roots.append("-Wl,--unresolved-symbols=ignore-all")
    run(*COMPILERS[target], "-nostdlib", "-Wl,--gc-sections,-e0", *roots, *objects, "-lgcc", "-o", image)
    code, data, zeroed = map(int, run("arm-none-eabi-size", image).splitlines()[1].split()[:3])
    symbols = re.findall(r" [tT] (\S+)", run("arm-none-eabi-nm", image))
    return Image(code + data, data + zeroed, frozenset(symbols))


class CallGraph:
    """What GCC's -fcallgraph-info says of the objects."""

    def __init__(self, objects: list[Path]) -> None:
        text = "".join(path.with_suffix(".ci").read_text() for path in objects)
        self.frames: dict[str, int] = {}
        self.calls: dict[str, set[str]] = {}
        for name, size, kind in re.findall(r'title: "(?:[^"]*:)?([^"]+)".*\\n(\d+) bytes \((.+?)\)', text):
            if kind == "dynamic":
                sys.exit(f"{name} has a stack frame of no fixed size")
            self.frames[name] = int(size)
        for caller, callee in re.findall(
            r'sourcename: "(?:[^"]*:)?(.+?)" targetname: "(?:[^"]*:)?(.+?)"', text
        ):
            self.calls.setdefault(caller, set()).add(callee)
        relocations = run("arm-none-eabi-objdump", "-r", *objects)
        self.pointed_to = set(re.findall(r"R_ARM_ABS32 +(\S+)", relocations)) & self.frames.keys()

    def deepest(self, function: str, callbacks: frozenset[str], path: tuple[str, ...] = ()) -> int:
        """A call through a pointer is taken to reach any of `callbacks` that is not already running."""
        if function in path:
            sys.exit(f"the stack has no bound: {' > '.join(path)} > {function}")
        if function == "__indirect_call":
            return max((self.deepest(each, callbacks - {each}) for each in callbacks), default=0)
        below = (
            self.deepest(callee, callbacks, (*path, function)) for callee in self.calls.get(function, ())
        )
        return self.frames.get(function, 0) + max(below, default=0)

    def stack(self, feature: Feature, image: Image) -> int:
        callbacks = image.functions & (self.pointed_to | {"ets_console_stream"})
        return max(self.deepest(function, callbacks - {function}) for function in feature.functions)


def count_instructions(firmware: str, objects: list[Path]) -> dict[str, float]:
    log = objects[0].with_name("count.log")
    run_firmware(FIRMWARE / firmware, objects, log)
    lines = (line.rsplit(" ", 1) for line in log.read_text().splitlines())
    return {name: int(hundredths, 16) / 100 for name, hundredths in lines}


def check(name: str, value: float, limit: int) -> bool:
    print(f"  {name:<44}{value:>8g}{limit:>8}{'' if value <= limit else '  OVER'}")
    return value <= limit


def heading(title: str) -> None:
    print(f"\n{title:<46}{'now':>8}{'limit':>8}")


def check_instructions(firmware: str, objects: list[Path]) -> list[bool]:
    counts = count_instructions(firmware, objects)
    return [
        check(name, count, INSTRUCTION_LIMITS[re.split("[ ,]", name)[0]]) for name, count in counts.items()
    ]


def check_tracers(folder: Path, recorder_with_values: list[Path]) -> list[bool]:
    with_values = recorder_with_values + compile_cpp(folder, folder / TRACER_SOURCE)
    recorder = compile_recorder(folder / "no_values", extra=[NO_VALUES])
    tracers, *runtime = compile_tracers(folder / "no_values")
    uses = compile_cpp(folder, FIRMWARE / "uses.cpp")

    heading("Flash of the tracers without values, bytes")
    results = [
        check(name, link([*recorder, tracers, *uses], (function,), alone=False).flash, limit)
        for name, (function, limit) in TRACERS.items()
    ]
    for name, (function, _) in TRACERS.items():
        print(f"  {name + ', with values':<44}{link(with_values + uses, (function,), alone=False).flash:>8}")
    heading("Instructions a span, with ExecuTorch's hooks")
    return results + check_instructions("count_tracers.cpp", [*recorder, tracers, *runtime])


def main(folder: Path) -> int:
    objects = compile_recorder(folder, extra=["-fcallgraph-info=su"])
    graph = CallGraph(objects)
    images = {feature: link(objects, feature.functions) for feature in FEATURES}
    print(f"Cortex-M4, -Os, GCC {run('arm-none-eabi-gcc', '-dumpversion').strip()}")

    heading("Flash, bytes")
    results = [check(feature.name, image.flash, feature.flash_limit) for feature, image in images.items()]
    heading("Stack, bytes")
    for feature, image in images.items():
        results.append(check(feature.name, graph.stack(feature, image), feature.stack_limit))
    heading("Global variables and heap, bytes")
    everything = tuple(re.findall(r" T (\S+)", run("arm-none-eabi-nm", *objects)))
    results.append(check("the whole recorder", link(objects, everything).variables, 0))
    heading("Instructions a span, both clock reads included")
    results += check_instructions("count.c", objects)
    results += check_tracers(folder, objects)

    print("\nFlash for spans in memory on other cores, bytes")
    for target in ("Cortex-M0+", "Cortex-M55"):
        print(f"  {target:<44}{link(compile_recorder(folder, target), IN_MEMORY, target).flash:>8}")
    return 0 if all(results) else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
