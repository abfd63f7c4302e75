"""etscope as other projects get it: from cmake --install, add_subdirectory and pip."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest
from support import paths
from support.docs import block

BIN = Path(sys.executable).parent
TRACE = paths.DATA / "lookup.failed.etdp"
CONSUMER = paths.ROOT / "tests" / "install"
CONSUMER_OUTPUT = "forward: 2 runs\n"


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build(source, folder, *options):
    run(
        BIN / "cmake",
        "-S",
        source,
        "-B",
        folder,
        "-G",
        "Ninja",
        f"-DCMAKE_MAKE_PROGRAM={BIN / 'ninja'}",
        *options,
    )
    run(BIN / "cmake", "--build", folder)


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
    build(CONSUMER / "package", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    for program in ("with_static", "with_shared"):
        assert run(tmp_path / program, TRACE, paths.DATA / "lookup.pte") == CONSUMER_OUTPUT


def test_a_cmake_project_traces_a_model_with_the_executorch_component(etscope, prefix, tmp_path):
    wheel = Path(sysconfig.get_path("platlib"), "executorch")
    build(CONSUMER / "runtime", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix};{wheel}")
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
    build(
        CONSUMER / "subdirectory",
        tmp_path,
        f"-DETSCOPE_SOURCE={paths.ROOT}",
        "-DCMAKE_DISABLE_FIND_PACKAGE_ZLIB=ON",
    )
    run(tmp_path / "firmware", tmp_path / "trace.ets")
    assert [(row["name"], row["self"]) for row in etscope.execution(tmp_path / "trace.ets")["rows"]] == [
        ("layer", 1e6)
    ]


def test_pip_installs_from_a_git_url_and_profiles_a_model(tmp_path):
    repository, environment = tmp_path / "repository", tmp_path / "environment"
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=paths.ROOT
    ).splitlines():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(paths.ROOT / name, repository / name)
    run("git", "init", cwd=repository)
    run("git", "add", ".", cwd=repository)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "commit",
        "-m",
        "Test",
        cwd=repository,
    )
    run(
        sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, f"git+file://{repository}"
    )
    shutil.rmtree(repository)

    (wheel,) = tmp_path.glob("*.whl")
    # The manual's two commands, with the wheel in place of the checkout that it was built from.
    plain, with_extra = (
        [re.sub(r"^\.", str(wheel), word) for word in shlex.split(line, comments=True)]
        for line in block("install/with-pip.sh").splitlines()
    )
    target = ["--python", environment / "bin" / "python"]
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    run(BIN / "uv", *plain, *target)
    command = environment / "bin" / "etscope"
    assert "2 runs" in run(command, "report", TRACE, cwd=tmp_path)
    script = (
        f"import etscope; print(etscope.__file__, len(etscope.Inspector({str(TRACE)!r}).to_dataframe()) > 0)"
    )
    module, has_rows = run(environment / "bin" / "python", "-c", script, cwd=tmp_path).split()
    assert (Path(module).is_relative_to(environment), has_rows) == (True, "True")
    refusal = subprocess.run([command, "run", paths.DEMO / "model.pte"], capture_output=True, text=True)
    assert (refusal.returncode, "[run]" in refusal.stderr) == (2, True)

    # The extra would bring torch too, which running a model does not need.
    assert "executorch" in run(sys.executable, "-m", *with_extra, "--dry-run", "--no-index")
    project = tomllib.loads((paths.ROOT / "pyproject.toml").read_text())["project"]
    run(BIN / "uv", "pip", "install", *target, "--no-deps", *project["optional-dependencies"]["run"])
    report = json.loads(run(command, "run", paths.DEMO / "model.pte", "--format", "json", cwd=tmp_path))
    assert report["groups"][-1]["delegated_share"] > 0
    assert run(command, "--version") == f"etscope {project['version']}\n"
    (runner,) = environment.rglob("etscope-runner")
    assert "Library runpath: [$ORIGIN/../executorch/lib]" in run("readelf", "--dynamic", runner)
