"""etscope as other projects get it: from cmake --install and add_subdirectory."""

import os
import subprocess
import sysconfig
from pathlib import Path

import pytest
from support import paths
from support.docs import block
from support.tools import BIN, cmake_build, run

TRACE = paths.DATA / "lookup.failed.etdp"
CONSUMER = paths.ROOT / "tests" / "install"
CONSUMER_OUTPUT = "forward: 2 runs\n"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run(BIN / "cmake", "--install", paths.BUILD, "--prefix", folder, "--strip")
    return folder


@pytest.fixture(scope="module")
def libraries(prefix):
    (static,) = prefix.glob("lib*/**/libetscope.a")
    return static.parent


def test_the_installed_command_profiles_a_model(prefix):
    assert "XnnpackBackend" in run(prefix / "bin" / "etscope", "run", paths.DEMO / "model.pte")


def test_the_man_page_is_well_formed(prefix):
    page = subprocess.run(
        ["man", "--warnings", "-l", prefix / "share/man/man1/etscope.1"], capture_output=True, text=True
    )
    assert ("--tick-rate HZ" in page.stdout, page.stderr) == (True, "")


def test_libraries_export_only_our_prefix(libraries):
    for options in (["--dynamic", "libetscope.so"], ["libetscope.a"], ["libetscope_record.a"]):
        names = run(
            "nm", "--extern-only", "--defined-only", "--just-symbols", *options, cwd=libraries
        ).split()
        assert "ets_span_begin" in names
        assert [name for name in names if not name.startswith("ets_")] == []


@pytest.mark.parametrize(("compiler", "language", "standard"), [("cc", "c", "c11"), ("c++", "c++", "c++11")])
def test_each_header_compiles_alone_and_with_the_others(prefix, compiler, language, standard):
    headers = sorted((prefix / "include").rglob("*.h"))
    command = [
        compiler,
        f"-std={standard}",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-fsyntax-only",
        f"-I{prefix / 'include'}",
        "-x",
        language,
    ]
    run(*command, *headers)
    run(*command, "-", input="".join(f'#include "{header}"\n' for header in headers))


def test_a_cmake_project_builds_against_the_package(prefix, tmp_path):
    cmake_build(CONSUMER / "package", tmp_path, CMAKE_PREFIX_PATH=prefix)
    for program in ("with_static", "with_shared"):
        assert run(tmp_path / program, TRACE, paths.DATA / "lookup.pte") == CONSUMER_OUTPUT


def test_a_cmake_project_traces_a_model_with_the_executorch_component(etscope, prefix, tmp_path):
    wheel = Path(sysconfig.get_path("platlib"), "executorch")
    cmake_build(CONSUMER / "runtime", tmp_path, CMAKE_PREFIX_PATH=f"{prefix};{wheel}")
    run(tmp_path / "run_model", paths.DEMO / "model.pte", tmp_path / "trace.ets")
    assert etscope.execution(tmp_path / "trace.ets", paths.DEMO / "model.pte")["delegated_share"] > 0


def test_pkg_config(libraries, tmp_path):
    environment = {
        **os.environ,
        "PKG_CONFIG_PATH": str(libraries / "pkgconfig"),
        "LD_LIBRARY_PATH": str(libraries),
    }
    for linking in ([], ["--static"]):
        flags = run("pkg-config", "--cflags", "--libs", *linking, "etscope", env=environment).split()
        run("cc", CONSUMER / "package" / "main.c", "-o", tmp_path / "main", *linking, *flags)
        assert run(tmp_path / "main", TRACE, paths.DATA / "lookup.pte", env=environment) == CONSUMER_OUTPUT


def test_a_plain_make_needs_none_of_the_tests_packages(tmp_path):
    absent = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in ("cmocka", "JNI")]
    run(BIN / "cmake", "--preset", "release", "-B", tmp_path, *absent, cwd=paths.ROOT)
    steps = run(BIN / "ninja", "-C", tmp_path, "-t", "commands", "products")
    assert "-o etscope-runner" in steps and "/tests/" not in steps


def test_the_recorder_alone_as_a_subdirectory(etscope, tmp_path):
    cmake_build(
        CONSUMER / "subdirectory", tmp_path, ETSCOPE_SOURCE=paths.ROOT, CMAKE_DISABLE_FIND_PACKAGE_ZLIB="ON"
    )
    run(tmp_path / "firmware", tmp_path / "trace.ets")
    assert [(row["name"], row["self"]) for row in etscope.execution(tmp_path / "trace.ets")["rows"]] == [
        ("layer", 1e6)
    ]


def test_the_manuals_commands(shell):
    """Without optimisation, which takes a third of the time."""
    script = block("install/with-cmake.sh").replace("/usr/local", "/tmp/local").replace("=Release", "=None")
    for name in ("CMakeLists.txt", "cmake", "include", "src"):
        (shell.folder / name).symlink_to(paths.ROOT / name)
    shell(script, CMAKE_BUILD_PARALLEL_LEVEL="2")
    assert "2 runs" in shell("local/bin/etscope report tests/data/lookup.failed.etdp").stdout
