"""Builds the recorder for microcontrollers, and runs firmware on QEMU's Cortex-M4 board."""

import subprocess
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path

from bundle import TRACER_SOURCE, write_bundle

ROOT = Path(__file__).resolve().parents[1]
BOARD = ROOT / "examples" / "cortex-m"
FIRMWARE = ROOT / "tests" / "firmware"
NO_VALUES = "-DETSCOPE_NO_VALUES"
SOURCES = sorted((ROOT / "src" / "record").glob("*.c"))

FLAGS = ["-std=c11", "-Os", "-ffreestanding", "-ffunction-sections", "-fdata-sections"]
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wno-missing-field-initializers", "-Werror"]
INCLUDES = [f"-I{ROOT / folder}" for folder in ("include", "src")]
COMPILERS = {
    "Cortex-M0+": ["arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m0plus"],
    "Cortex-M4": ["arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m4"],
    "Cortex-M55": ["arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m55"],
    "RV32IMC": ["clang", "--target=riscv32-unknown-elf", "-march=rv32imc"],
}
QEMU = ["qemu-system-arm", "-M", "mps2-an386", "-icount", "shift=0", "-semihosting"]
QEMU += ["-display", "none", "-monitor", "none"]


def run(*command: str | Path, folder: Path | None = None) -> str:
    """Returns its output. Its errors go to ours."""
    return subprocess.run(
        command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True, timeout=300
    ).stdout


def compile_recorder(folder: Path, target: str = "Cortex-M4", extra: Sequence[str] = ()) -> list[Path]:
    """Returns one object for each source file. The bundle is put beside them, for the board's sake."""
    write_bundle(folder)
    run(*COMPILERS[target], *FLAGS, *WARNINGS, *extra, *INCLUDES, "-c", *SOURCES, folder=folder)
    return [folder / f"{source.stem}.o" for source in SOURCES]


def executorch_flags(wheel: Path | None = None) -> list[str]:
    """For C++ on the headers of a wheel's `executorch` folder: by default, those of the installed one."""
    include = (wheel or Path(str(distribution("executorch").locate_file("executorch")))) / "include"
    return [
        *("-std=c++17", "-fno-exceptions", "-fno-rtti", "-DC10_USING_CUSTOM_GENERATED_MACROS"),
        *("-isystem", str(include), "-isystem", str(include / "executorch/runtime/core/portable_type/c10")),
    ]


def compile_cpp(folder: Path, *sources: Path, extra: Sequence[str] = ()) -> list[Path]:
    """Compiles C++ for the Cortex-M4, on ExecuTorch's headers and the bundle in `folder`."""
    flags = [
        "-Os",
        "-ffunction-sections",
        "-fdata-sections",
        "-fno-threadsafe-statics",
        "-DET_EVENT_TRACER_ENABLED",
        "-DNDEBUG",
    ]
    flags += [
        "-Wall",
        "-Wextra",
        "-Wno-missing-field-initializers",
        "-Wno-psabi",
        "-Werror",
        f"-I{BOARD}",
        "-I.",
    ]
    run(*COMPILERS["Cortex-M4"], *executorch_flags(), *flags, *extra, "-c", *sources, folder=folder)
    return [folder / f"{source.stem}.o" for source in sources]


def compile_tracers(folder: Path) -> list[Path]:
    """The bundle's tracers without values, and what stands in for ExecuTorch's runtime, whose wheel has no
    library for this core. Call compile_recorder() first, with NO_VALUES."""
    sources = [folder / TRACER_SOURCE, FIRMWARE / "platform.cpp", FIRMWARE / "method.cpp"]
    return compile_cpp(folder, *sources, extra=[NO_VALUES])


def run_firmware(source: Path, objects: Sequence[Path], log: Path, defines: Sequence[str] = ()) -> None:
    """Links `source` with the board and compile_recorder's objects. Its UART is written to `log`."""
    image = log.with_suffix(".elf")
    options = [f"-D{define}" for define in defines]
    if source.suffix == ".cpp":
        (source,) = compile_cpp(objects[0].parent, source, extra=options)
    run(
        *COMPILERS["Cortex-M4"],
        *FLAGS,
        *WARNINGS,
        *options,
        *(f"-I{BOARD}", f"-I{objects[0].parent}"),
        *(
            "-nostartfiles",
            "-specs=nano.specs",
            "-specs=nosys.specs",
            f"-T{BOARD}/board.ld",
            "-Wl,--gc-sections",
        ),
        *(source, BOARD / "board.c", *objects),
        f"-o{image}",
    )
    run(*QEMU, "-serial", f"file:{log}", "-kernel", image, folder=log.parent)
