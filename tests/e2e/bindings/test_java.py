"""Builds the Java binding with Maven, and runs its tests on a JVM under -Xcheck:jni."""

import os
import re
import shutil
import subprocess

import pytest
from support import paths
from support.docs import block
from support.recordings import read_recordings
from support.tools import missing

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds the programs that ModuleTest.java loads, and then the traces that it saves."""
    if not shutil.which("mvn") or not (paths.BUILD / "libetscope_jni.so").exists():
        missing("Maven or a JDK")
    folder = tmp_path_factory.mktemp("java")
    lookup, demo = (paths.DATA / "lookup.pte").read_bytes(), (paths.DEMO / "model.pte").read_bytes()
    programs = {
        "mixed": (paths.DATA / "runtime" / "mixed.pte").read_bytes(),
        "decoder": (paths.DATA / "runtime" / "decoder.pte").read_bytes(),
        "methods": (paths.DATA / "runtime" / "methods.pte").read_bytes(),
        "demo": demo,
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


def test_the_trace_has_the_apps_labels_and_each_runs_sizes_and_position(etscope, folder):
    assert etscope.json("report", folder / "attributes.ets")["groups"][-1]["labels"] == {"device": "Pixel µ"}
    (recording,) = read_recordings(folder / "attributes.ets")
    assert (recording.attributes["device"], recording.attributes["threads"]) == ("Pixel µ", "3")
    assert "processor" in recording.attributes and "taken back" not in recording.attributes
    assert recording.inputs == [([[1, 1], [1]], 100), ([[1, 1], [1, 1]], 5), ([[1, 1], [1, 1]], None)]


def test_code_for_executorchs_own_package_gets_its_etdump_and_its_threads(etscope, folder):
    assert etscope.execution(folder / "moved.etdp")["runs"] == 2
    if (half := len(os.sched_getaffinity(0)) // 2) > 0:
        assert read_recordings(folder / "default_threads.ets")[0].attributes["threads"] == str(half)


@pytest.mark.usefixtures("folder")
def test_the_library_is_linked_for_16_kb_pages():
    headers = subprocess.check_output(["readelf", "-lW", paths.BUILD / "libetscope_jni.so"], text=True)
    assert set(re.findall(r"^ *LOAD .* (\w+)$", headers, re.MULTILINE)) == {"0x4000"}


def test_the_flight_recorder_holds_the_failure(etscope, folder):
    explained = etscope.json("explain", folder / "flight.ets", folder / "lookup.pte", status=1)
    assert (explained["code"], explained["operator"]) == (0x12, "aten::embedding.out")


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    "example",
    [block("java/use.java"), block("java/moving-from-executorch-s-package.java")],
    ids=["own", "moved"],
)
def test_the_manuals_examples_run_against_the_jar(etscope, shell, tmp_path, example):
    (tmp_path / "App.java").write_text(shell.localise(example))
    result = shell(block("java/build.sh"), JDK_JAVA_OPTIONS="-Xcheck:jni")
    assert result.stdout.endswith("12 scores\n"), result.stdout + result.stderr
    assert "WARNING in native method" not in result.stdout
    assert etscope.execution(tmp_path / "app.ets")["runs"] == 1
