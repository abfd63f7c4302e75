"""The command and the library, built for Windows with MinGW-w64 and run under Wine."""

import os
import shutil
import subprocess
import sys

import pytest
from support.command import Command
from support.paths import BUILD, DATA, DEMO, ROOT
from support.tools import BIN, cmake_build, require, run

FOLDER = BUILD / "windows"
COMPILER = "x86_64-w64-mingw32-gcc"

# The command's own tests. Each call takes a tenth of a second under Wine, so these are a choice of them.
SUITES = [
    "backends/test_qnn.py",
    "events/test_events.py",
    "explain/test_explain.py",
    "project/test_command_line.py",
    "record/test_stored_traces.py",
    "report/test_report.py",
]
# These need POSIX signals, limits, links, file names or descriptors, or else `run` and `record`.
ONLY_POSIX = [
    *("cut_while_it_is_read", "in_no_folder", "an_interrupt", "out_of_memory", "closed_pipe", "does_not_fit"),
    *("odd_file_names", "keeps_its_links", "link_to_no_file", "help_has_an_example", "examples_in_help"),
    "file_on_standard_input",
]


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    """A script that runs a Windows program. Its server stays up, since starting one takes a second."""
    require("wine", "wineserver")
    folder = tmp_path_factory.mktemp("wine")
    settings = (
        f'WINEPREFIX="{folder}/prefix" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=" LC_ALL=C.UTF-8'
    )
    (folder / "prefix").mkdir()
    # The server and Wine's services must not inherit a pipe that a test waits on.
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(f"export {settings}; wineserver -p600 && wine wineboot", shell=True, check=True, **quiet)
    yield write_script(folder / "wine", f'{settings} exec wine "$@"')
    subprocess.run(f"export {settings}; wineserver -k; wineserver -w", shell=True, **quiet)
    shutil.rmtree(folder / "prefix")


@pytest.fixture(scope="module")
def built():
    require(COMPILER)
    cmake_build(
        ROOT,
        FOLDER,
        CMAKE_SYSTEM_NAME="Windows",
        CMAKE_C_COMPILER=COMPILER,
        CMAKE_FIND_ROOT_PATH="/usr/x86_64-w64-mingw32",
        CMAKE_C_FLAGS="-Wall -Werror",
    )
    return FOLDER


@pytest.fixture(scope="module")
def on_windows(wine, built):
    """Like the `etscope` fixture."""
    return Command(write_script(built / "etscope.sh", f'exec "{wine}" "{built}/etscope.exe" "$@"'))


def test_the_commands_own_tests_pass(on_windows):
    """Traces that they make with `etscope run` come from Linux, as a user's would."""
    choice = f'[ "$1" = run ] && exec "{BUILD}/etscope" "$@"\nexec "{on_windows.path}" "$@"'
    variables = {"ETSCOPE_COMMAND": str(write_script(BUILD / "etscope-under-wine", choice))}
    variables["ETSCOPE_REFERENCE"] = os.devnull
    command = [sys.executable, "-m", "pytest", "-k", f"not ({' or '.join(ONLY_POSIX)})", *SUITES]
    run(*command, cwd=ROOT / "tests" / "e2e", env={**os.environ, **variables})


@pytest.mark.parametrize(
    "question",
    [
        "report qnn/transformer.ets qnn/transformer.etrecord --by module",
        "report qnn/transformer.ets qnn/transformer.etrecord --op [a-m]* --format json",
        "report failures/fleet record/names_full.ets.gz --format csv",
        "report record/wrap.journal.log --format markdown",
        "diff times/pa.ets --against times/pb.ets",
        "check labels/llm.pte labels/llm.etrecord --format json",
        "memory labels/llm.pte labels/llm.etrecord",
        "inspect --etdump_path lookup.failed.etdp --etrecord_path lookup.etrecord",
        "explain failures/lookup.logcat.txt lookup.pte lookup.etrecord",
        "tensors failures/int8-concat/pytorch.ets --format json",
        "export qnn/cnn.ets qnn/cnn.etrecord --to html -o -",
        "export qnn/cnn.ets qnn/cnn.etrecord --to chrome -o -",
        "export journal_v1.ets --to etdump -o -",
    ],
)
def test_an_answer_has_the_same_bytes_as_on_linux(on_windows, etscope, question):
    theirs, ours = (
        subprocess.run([command.path, *question.split()], cwd=DATA, capture_output=True)
        for command in (on_windows, etscope)
    )
    assert ours.stdout
    assert (theirs.returncode, theirs.stdout, theirs.stderr) == (ours.returncode, ours.stdout, ours.stderr)


def test_paths_may_have_a_drive_backslashes_and_any_script(on_windows, etscope, tmp_path):
    (tmp_path / "трасса").mkdir()
    trace = shutil.copy(DATA / "failures" / "int8-concat" / "pytorch.ets", tmp_path / "трасса" / "模型.ets")
    folder = "Z:" + str(tmp_path).replace("/", "\\")
    on_windows("tensors", f"{folder}\\трасса", "--save", f"{folder}\\é\\saved")
    etscope("tensors", trace, "--save", tmp_path / "expected")
    saved, expected = (
        {f.name: f.read_bytes() for f in (tmp_path / n).iterdir()} for n in ("é/saved", "expected")
    )
    assert saved == expected != {}

    (tmp_path / "頁.json").write_text("An earlier file, which is replaced")
    on_windows("export", f"{folder}\\трасса\\模型.ets", "--to", "chrome", "-o", f"{folder}\\頁.json")
    assert (tmp_path / "頁.json").read_text() == etscope("export", trace, "--to", "chrome", "-o", "-").stdout
    refusal = on_windows("export", "трасса/模型.ETS", "--to", "html", "-o", trace, cwd=tmp_path, status=2)
    assert "is an input" in refusal.stderr


def test_a_file_that_the_shell_redirects_is_not_overwritten(wine, built, tmp_path):
    shutil.copy(DATA / "journal_v1.ets", tmp_path / "trace.ets")
    shutil.copy(built / "etscope.exe", tmp_path)
    line = "etscope export - --to html -o trace.ets < trace.ets"
    result = subprocess.run([wine, "cmd", "/c", line], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, "is an input" in result.stderr) == (2, True)


@pytest.mark.parametrize("command", ["run", "record"])
def test_it_says_where_a_model_can_be_run(on_windows, command):
    assert "do that on Linux" in on_windows(command, DEMO / "model.pte", status=2).stderr


def test_a_program_uses_the_dll(wine, built):
    source = ROOT / "tests" / "install" / "package" / "main.c"
    run(COMPILER, source, f"-I{ROOT}/include", built / "libetscope.dll", "-o", built / "consumer.exe")
    assert (
        run(wine, built / "consumer.exe", DATA / "lookup.failed.etdp", DATA / "lookup.pte")
        == "forward: 2 runs\n"
    )


def test_clang_tidy_accepts_the_windows_layer(built):
    flags = ["--target=x86_64-w64-mingw32", "-std=gnu11", "-D_GNU_SOURCE", "-Iinclude", "-Isrc"]
    run(BIN / "clang-tidy", "--quiet", "src/base/system/windows.c", "--", *flags, cwd=ROOT)
