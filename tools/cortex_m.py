"""Builds the recorder for microcontrollers, and runs firmware on QEMU's Cortex-M4 board."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from bundle import write_bundle

ROOT = Path(__file__).resolve().parents[1]
BOARD = ROOT / "examples" / "cortex-m"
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


def run_firmware(source: Path, objects: Sequence[Path], log: Path, defines: Sequence[str] = ()) -> None:
    """Links `source` with the board and compile_recorder's objects. Its UART is written to `log`."""
    image = log.with_suffix(".elf")
    run(
        *COMPILERS["Cortex-M4"],
        *FLAGS,
        *WARNINGS,
        *(f"-D{define}" for define in defines),
        *(f"-I{BOARD}", f"-I{objects[0].parent}"),
        *("-nostartfiles", "-specs=nano.specs", f"-T{BOARD}/board.ld", "-Wl,--gc-sections"),
        *(source, BOARD / "board.c", *objects),
        f"-o{image}",
    )
    run(*QEMU, "-serial", f"file:{log}", "-kernel", image)
