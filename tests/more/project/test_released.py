"""What was written against the first release, or by it, works with today's. That release comes from git."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import paths
from support.command import Command

RELEASE = "6eb1bc7"
BIN = Path(sys.executable).parent
COMPANIONS = [paths.DEMO / "model.pte", paths.DEMO / "model.etrecord"]


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=paths.ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


@pytest.fixture(scope="module")
def released_command(release):
    ninja = f"-DCMAKE_MAKE_PROGRAM={BIN / 'ninja'}"
    run(BIN / "cmake", "-S", release, "-B", release / "out", "-G", "Ninja", ninja, "-DCMAKE_BUILD_TYPE=None")
    run(BIN / "cmake", "--build", release / "out", "--target", "etscope_cli")
    return Command(release / "out" / "etscope")


def build_client(release, source, folder):
    """It has the released headers and today's library. The sanitizer sees a read past the end of a struct."""
    linking = [f"-L{paths.BUILD}", f"-Wl,-rpath,{paths.BUILD}", "-letscope", "-lcmocka"]
    flags = ["-D_GNU_SOURCE", f'-DETS_SOURCE_DIR="{release}"', f"-I{release / 'include'}"]
    run("cc", "-fsanitize=address", *flags, release / source, "-o", folder / "client", *linking)
    return folder / "client"


def test_the_released_example_of_the_analyser(release, tmp_path):
    client = build_client(release, "tests/install/package/main.c", tmp_path)
    assert run(client, paths.DATA / "lookup.failed.etdp", paths.DATA / "lookup.pte") == "forward: 2 runs\n"


def test_the_released_example_of_the_recorder(etscope, release, tmp_path):
    run(build_client(release, "tests/install/subdirectory/main.c", tmp_path), tmp_path / "t.ets")
    assert [(row["name"], row["self"]) for row in etscope.execution(tmp_path / "t.ets")["rows"]] == [
        ("layer", 1e6)
    ]


@pytest.mark.parametrize("name", ["report_api_test", "explain_test", "record_console_test"])
def test_the_released_tests_of_the_public_api(release, tmp_path, name):
    assert "[       OK ]" in run(build_client(release, f"tests/unit/{name}.c", tmp_path), cwd=tmp_path)


def test_the_released_python_package_on_todays_library(release):
    (release / "bindings/python/etscope/libetscope.so").symlink_to(paths.BUILD / "libetscope.so")
    script = (
        "import etscope, sys; profile = etscope.load(*sys.argv[1:]);"
        "print(etscope.__file__, 'aten::addmm.out' in [row['name'] for row in profile.report()])"
    )
    files = [paths.DATA / "lookup.failed.etdp", paths.DATA / "lookup.pte"]
    environment = {**os.environ, "PYTHONPATH": str(release / "bindings/python")}
    printed = run(sys.executable, "-c", script, *files, env=environment)
    assert printed == f"{release}/bindings/python/etscope/__init__.py True\n"


@pytest.fixture(scope="module")
def journal(etscope, tmp_path_factory):
    """Today's, with the attributes and the inputs' sizes that the first release does not know."""
    path = tmp_path_factory.mktemp("journal") / "t.ets"
    etscope("run", *COMPANIONS, "--runs", 10, "--threads", 1, "-o", path)
    return path


def test_the_released_reader_opens_todays_journal_whole(etscope, released_command, journal):
    old, new = released_command.events(journal), etscope.events(journal)
    assert len(old) > 100
    assert [{key: event[key] for key in known} for event, known in zip(new, old, strict=True)] == old
    assert released_command.json("report", journal)["warnings"] == []


def as_sets(row):
    """The slowest call's label comes first, with its callers, and that now goes by typical time."""
    lines = {(line["file"], line["line"], line["text"]) for line in row["source"]}
    return {**row, "ops": set(row["ops"]), "modules": set(row["modules"]), "source": lines}


@pytest.mark.parametrize("by", ["op", "instruction", "module", "class", "source", "backend"])
def test_a_report_keeps_each_released_field_and_its_value(etscope, released_command, journal, by):
    old, new = (
        command.execution(journal, *COMPANIONS, "--by", by) for command in (released_command, etscope)
    )
    assert set(old) <= set(new)
    assert (new["runs"], new["total"]) == (old["runs"], pytest.approx(old["total"]))
    old_rows, new_rows = (
        {(row["name"], row["instruction"]): as_sets(row) for row in group["rows"]} for group in (old, new)
    )
    assert set(old_rows) == set(new_rows)
    for name, row in old_rows.items():
        # A rate from a few ticks was noise, and is no longer given.
        del row["gflops_per_second"]
        assert {key: new_rows[name][key] for key in row} == {
            key: pytest.approx(value, abs=1e-6) if isinstance(value, float) else value
            for key, value in row.items()
        }


@pytest.mark.parametrize("question", ["report", "events", "memory"])
def test_csv_keeps_its_released_columns_in_their_places(etscope, released_command, journal, question):
    files = [journal] if question == "events" else [journal, *COMPANIONS]
    old, new = (
        command(question, *files, "--format", "csv").stdout.splitlines()[0].split(",")
        for command in (released_command, etscope)
    )
    assert new[: len(old)] == old
