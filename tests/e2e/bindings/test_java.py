"""Builds the Java binding with Maven, and runs its tests on a JVM under -Xcheck:jni."""

import re
import shutil
import subprocess

import pytest
from support import paths
from support.docs import block


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds the programs that ModuleTest.java loads, and then the traces that it saves."""
    if not shutil.which("mvn") or not (paths.BUILD / "libetscope_jni.so").exists():
        pytest.skip("needs Maven and a JDK")
    folder = tmp_path_factory.mktemp("java")
    lookup, demo = (paths.DATA / "lookup.pte").read_bytes(), (paths.DEMO / "model.pte").read_bytes()
    programs = {
        "mixed": (paths.DATA / "runtime" / "mixed.pte").read_bytes(),
        "lookup": lookup,
        "cut": lookup[: len(lookup) // 2],
        "no_operator": lookup.replace(b"aten::abs", b"aten::abz"),
        "no_backend": demo.replace(b"XnnpackBackend", b"MissingBackend"),
        "not_utf8": demo.replace(b"XnnpackBackend", b"Bad\xff\xc0\xf0\x9f\x98\x80Name\xe2"),
    }
    for name, program in programs.items():
        (folder / f"{name}.pte").write_bytes(program)

    options = [f"-Detscope.native={paths.BUILD}", f"-Detscope.folder={folder}"]
    command = ["mvn", "--batch-mode", "--file", paths.ROOT / "bindings" / "java", *options, "package"]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=900)
    printed = result.stdout.decode(errors="replace")
    (folder / "maven.log").write_text(printed)
    assert result.returncode == 0, printed
    return folder


def test_the_java_tests_pass_and_the_jvm_has_no_complaint(folder):
    printed = (folder / "maven.log").read_text()
    assert re.search(r"Tests run: [1-9]\d+, Failures: 0, Errors: 0, Skipped: 0", printed)
    assert "android-api-level-23" in printed
    assert not re.search(r"WARNING in native method|WARNING: JNI|Corrupted channel", printed)


@pytest.mark.parametrize("trace", ["trace 😀.ets", "trace.etdp"])
def test_a_saved_trace_has_the_runs_made_with_tracing_on(etscope, folder, trace):
    assert etscope.execution(folder / trace)["runs"] == 3


def test_the_flight_recorder_holds_the_failure(etscope, folder):
    explained = etscope.json("explain", folder / "flight.ets", folder / "lookup.pte", status=1)
    assert (explained["code"], explained["operator"]) == (0x12, "aten::embedding.out")


@pytest.mark.usefixtures("folder")
def test_the_manuals_example_runs_against_the_jar(etscope, shell, tmp_path):
    (tmp_path / "App.java").write_text(shell.localise(block("java/use.java")))
    result = shell(block("java/build.sh"), JDK_JAVA_OPTIONS="-Xcheck:jni")
    assert result.stdout.endswith("12 scores\n"), result.stdout + result.stderr
    assert "WARNING in native method" not in result.stdout
    assert etscope.execution(tmp_path / "app.ets")["runs"] == 1
