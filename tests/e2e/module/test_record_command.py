"""etscope record, on programs that know nothing of etscope."""

import os
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from support import paths
from support.docs import block
from support.recordings import read_recordings

APP = paths.BUILD / "tests" / "runtime" / "plain_app"
FAULTY_KERNEL = APP.with_name("libfaulty_kernel.so")
PROGRAMS = paths.DATA / "runtime"
DEMO = paths.DEMO / "model.pte"


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "trace.ets"


@pytest.fixture
def record(etscope, trace, tmp_path):
    """Runs a command under etscope, and checks that no working file is left behind."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()

    def run(*command, env=None, **options):
        result = etscope(
            "record", "-o", trace, "--", *command, env={"TMPDIR": scratch, **(env or {})}, **options
        )
        assert list(scratch.iterdir()) == []
        return result

    return run


@pytest.fixture
def faulty_model(tmp_path):
    (tmp_path / "faulty.pte").write_bytes(DEMO.read_bytes().replace(b"aten::cumsum", b"test::cumsum"))
    return tmp_path / "faulty.pte"


def runs_by_method(etscope, trace):
    counts = Counter()
    for group in etscope.json("report", trace)["groups"]:
        counts[group["method"]] += group["runs"] if group["phase"] == "execute" else 0
    return counts


def test_a_cpp_program_is_traced_to_its_lines_and_prints_the_same(etscope, record, trace):
    alone = subprocess.run([APP, "once", DEMO], capture_output=True, text=True, check=True)
    assert record(APP, "once", DEMO).stdout == alone.stdout
    group = etscope.execution(trace, DEMO, DEMO.with_suffix(".etrecord"), "--by", "module")
    assert (group["method"], group["runs"]) == ("forward", 3)
    assert "encoder.0.expand" in str(group["rows"])
    (recording,) = read_recordings(trace)
    assert recording.inputs == [([[1, 1, 40, 100]], None)] * 3
    assert 1 <= int(recording.attributes["threads"]) <= os.cpu_count()


def test_the_trace_has_the_programs_fingerprint(etscope, record, trace):
    record(APP, "once", PROGRAMS / "lookup.pte")
    other = etscope("report", trace, PROGRAMS / "external.pte", status=None)  # It has the same instructions.
    assert "external.pte" in other.stderr
    assert etscope("report", trace, PROGRAMS / "lookup.pte").stderr == ""


@pytest.mark.parametrize(("action", "runs"), [("threads", 12), ("fork", 7)])
def test_threads_and_forked_children_share_one_trace(etscope, record, trace, action, runs):
    result = record(APP, action, PROGRAMS / "lookup.pte")
    assert (result.stdout, result.stderr) == ("12\n" * runs, "")
    assert runs_by_method(etscope, trace) == {"forward": runs}


def test_several_programs_in_a_script_that_changes_its_folder(etscope, record, trace):
    script = 'cd /; "$0" once "$1" & "$0" once "$2" dynamic; wait; read line; echo "$line"; exit 7'
    result = record(
        "sh", "-c", script, APP, PROGRAMS / "lookup.pte", PROGRAMS / "methods.pte", input="typed\n", status=7
    )
    assert result.stdout.endswith("typed\n")
    assert runs_by_method(etscope, trace) == {"forward": 3, "dynamic": 3}


def test_the_programs_own_tracer_is_left_alone(record, trace):
    result = record(APP, "own-tracer", PROGRAMS / "lookup.pte")
    assert result.stdout.endswith("4 blocks\n")
    assert "forward was not traced, since the program gave it a tracer of its own" in result.stderr
    assert not trace.exists()


@pytest.mark.parametrize(("fault", "number"), [("abort", signal.SIGABRT), ("kill", signal.SIGKILL)])
def test_a_crash_leaves_its_place_and_its_signal(etscope, record, trace, faulty_model, fault, number):
    record(APP, "once", faulty_model, "forward", FAULTY_KERNEL, env={"FAULT": fault}, status=-number)
    explained = etscope("explain", trace, faulty_model, status=1).stdout
    assert "test::cumsum" in explained and ("the kernel gave up" in explained) == (fault == "abort")


def test_a_failed_run_and_a_failed_load_have_their_codes(etscope, record, trace, faulty_model):
    record(APP, "once", faulty_model, "forward", FAULTY_KERNEL, env={"FAULT": "silent"}, status=3)
    explained = etscope.json("explain", trace, faulty_model, status=1)
    assert (explained["code"], explained["instruction"]) == (0x25, 1)
    record(APP, "once", faulty_model, status=3)
    assert etscope.json("explain", trace, faulty_model, status=1)["code"] == 0x14


def test_a_signal_to_etscope_stops_the_command_and_the_trace_is_kept(etscope, trace, faulty_model):
    command = [etscope.path, "record", "-o", trace, "--", APP, "once", faulty_model, "forward", FAULTY_KERNEL]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "FAULT": "hang"}) as process:
        assert process.stdout.readline().startswith(b"inside")
        process.terminate()
        assert process.wait(timeout=30) == -signal.SIGTERM
    assert "test::cumsum" in etscope("explain", trace, faulty_model, status=1).stdout


@pytest.mark.parametrize(
    ("program", "method", "positions"),
    [
        ("decoder", "forward", [100, 101, 102]),
        ("decoder", "flat", [None] * 3),
        ("decoder", "tokens_last", [None] * 3),
        ("no_cache", "forward", [None] * 3),
    ],
)
def test_a_position_is_kept_only_where_the_program_shows_it(record, trace, program, method, positions):
    assert record(APP, "decode", PROGRAMS / f"{program}.pte", method).stdout == "107\n108\n109\n"
    (recording,) = read_recordings(trace)
    assert [position for _, position in recording.inputs] == positions


PYTHON_APP = """
import sys, torch
from executorch.extension.pybindings.portable_lib import _load_for_executorch
from executorch.runtime import Runtime

method = Runtime.get().load_program(sys.argv[1]).load_method("forward")
print(method.execute([torch.ones(1)])[0].tolist())
module = _load_for_executorch(sys.argv[2])
for rows in (3, 2, 5):
    try:
        module.run_method("dynamic", [torch.zeros(rows, 2)])
    except RuntimeError as error:
        print(error)
"""


def test_python_which_loads_executorch_late_and_privately(etscope, record, trace):
    result = record(sys.executable, "-c", PYTHON_APP, PROGRAMS / "lookup.pte", PROGRAMS / "methods.pte")
    assert result.stdout.startswith("[[12.0, 14.0]]\n")
    assert [text.count("to 10 elements") for text in (result.stdout, result.stderr)] == [1, 1]
    assert runs_by_method(etscope, trace) == {"forward": 1, "dynamic": 2}
    assert [sizes for sizes, _ in read_recordings(trace)[1].inputs] == [[[3, 2]], [[2, 2]], [[5, 2]]]
    assert etscope.json("explain", trace, status=1)["code"] == 0x10


@pytest.mark.parametrize(
    ("flags", "reason"),
    [(["-static"], "took no preloaded library"), (["-fsanitize=address"], "static build of ExecuTorch")],
)
def test_it_says_why_nothing_was_recorded(record, trace, tmp_path, flags, reason):
    source = "int main(void) { return 5; }"
    subprocess.run(
        ["cc", *flags, "-x", "c", "-", "-o", tmp_path / "app"], input=source, text=True, check=True
    )
    assert reason in record(tmp_path / "app", status=5).stderr
    assert not trace.exists()


def test_another_version_of_executorch_runs_untraced(record, trace, tmp_path):
    libraries = subprocess.check_output(["ldd", APP], text=True).split()
    (tmp_path / "lib").mkdir()
    shutil.copy(next(word for word in libraries if word.endswith("/libexecutorch.so")), tmp_path / "lib")
    (tmp_path / "version.py").write_text('__version__ = "9.1.0"\n')
    result = record(APP, "once", PROGRAMS / "lookup.pte", env={"LD_LIBRARY_PATH": tmp_path / "lib"})
    assert result.stdout == "12\n" * 3
    assert "is ExecuTorch 9.1, which was not traced: this etscope was built for 1." in result.stderr
    assert not trace.exists()


def test_it_works_when_installed_under_a_name_with_a_space(etscope, trace, tmp_path):
    folder = tmp_path / "my tools"
    folder.mkdir()
    for file in (paths.BUILD / "etscope", *paths.BUILD.glob("libetscope_preload*.so")):
        shutil.copy(file, folder)
    subprocess.run([folder / "etscope", "record", "-o", trace, "--", APP, "once", DEMO], check=True)
    assert etscope.execution(trace)["runs"] == 3


def test_cmake_installs_what_it_needs(etscope, trace, tmp_path):
    cmake = Path(sys.executable).with_name("cmake")
    subprocess.run([cmake, "--install", paths.BUILD, "--prefix", tmp_path], check=True, capture_output=True)
    subprocess.run([tmp_path / "bin" / "etscope", "record", "-o", trace, "--", APP, "once", DEMO], check=True)
    assert etscope.execution(trace)["runs"] == 3


def test_mistakes_are_refused_before_the_command_runs(etscope, record, tmp_path):
    model = shutil.copy(DEMO, tmp_path)
    for arguments, message in [
        (["--", "echo", "ran"], "give -o TRACE"),
        (["-o", "t.ets"], "give the command"),
        (["-o", "-", "--", "echo", "ran"], "needs a file"),
        (["-o", tmp_path / "absent" / "t.ets", "--", "echo", "ran"], "No such file"),
        (["-o", model, "--", "echo", model], "will not be written over"),
    ]:
        result = etscope("record", *arguments, status=2)
        assert (result.stdout, message in result.stderr) == ("", True)
    assert "cannot run no-such-command" in record("no-such-command", status=127).stderr


def test_the_manuals_example(shell):
    (shell.folder / "app.py").write_text(block("record/tracing-a-program-that-was-not-changed.python"))
    assert "encoder" in shell(block("record/tracing-a-program-that-was-not-changed.sh")).stdout
