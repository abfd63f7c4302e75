"""etscope as pip installs it, outside the checkout: from the manylinux wheel, a git URL and a folder."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import pytest
from manylinux import TAG, build_wheel
from support.docs import block
from support.paths import BUILD, DATA, DEMO, ROOT
from support.tools import BIN, find_python, run

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
TRACE = DATA / "lookup.failed.etdp"
PLAIN_APP = BUILD / "tests" / "runtime" / "plain_app"

# These builds are only checks, and take a third of the time without optimisation.
UNOPTIMISED = {**os.environ, "SKBUILD_CMAKE_BUILD_TYPE": "None"}

IMPORT_ALL_ANALYSIS = """
import sys, etscope
profile = etscope.load(*sys.argv[1:])
assert "aten::addmm.out" in str(profile.report())
assert len(etscope.Inspector(sys.argv[1]).to_dataframe()) > 0
assert "torch" not in sys.modules
print(etscope.__file__)
"""


class Environment:
    """A new virtual environment, in a folder that is also where its commands run."""

    def __init__(self, folder, version):
        self.folder, self.python = folder, folder / "venv" / "bin" / "python"
        self.command = self.python.with_name("etscope")
        self.packages = folder / "venv" / "lib" / f"python{version}" / "site-packages"
        run(find_python(version, folder / "python"), "-m", "venv", "--without-pip", folder / "venv")

    def install(self, *words, **options):
        run(BIN / "uv", "pip", "install", "--python", self.python, *words, cwd=self.folder, **options)

    def add_executorch(self):
        """The extra would bring torch too, which running a model does not need."""
        self.install("--no-deps", *PROJECT["optional-dependencies"]["run"])

    def assert_analyses(self):
        assert run(self.command, "--version") == f"etscope {PROJECT['version']}\n"
        assert "2 runs" in run(self.command, "report", TRACE, cwd=self.folder)
        module = run(self.python, "-c", IMPORT_ALL_ANALYSIS, TRACE, DATA / "lookup.pte", cwd=self.folder)
        assert module.startswith(str(self.packages))

    def assert_says_how_to_run(self):
        refusal = subprocess.run([self.command, "run", DEMO / "model.pte"], capture_output=True, text=True)
        assert (refusal.returncode, "[run]" in refusal.stderr) == (2, True)

    def execution(self, *words):
        return json.loads(run(self.command, *words, "--format", "json", cwd=self.folder))["groups"][-1]

    def assert_profiles_and_records(self):
        assert self.execution("run", DEMO / "model.pte", "--runs", 3)["delegated_share"] > 0
        # An app that knows nothing of etscope, on this environment's ExecuTorch.
        app = ["env", f"LD_LIBRARY_PATH={self.packages}/executorch/lib", PLAIN_APP, "once"]
        run(self.command, "record", "-o", "app.ets", "--", *app, DEMO / "model.pte", cwd=self.folder)
        recorded = self.execution("report", "app.ets", DEMO / "model.pte")
        assert (recorded["runs"], recorded["delegated_share"] > 0) == (3, True)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as it would be committed."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run(
        "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Test", cwd=folder
    )
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    return build_wheel(repository, tmp_path_factory.mktemp("dist"))


def test_the_wheel_needs_no_glibc_newer_than_its_tag(wheel, tmp_path):
    """auditwheel gave it the tag. This reads the same from the files."""
    assert wheel.name == f"etscope-{PROJECT['version']}-py3-none-{TAG}.whl"
    shutil.unpack_archive(wheel, tmp_path, "zip")
    names = [
        "etscope",
        "etscope-runner",
        "libetscope.so",
        "libetscope_preload.so",
        "libetscope_preload_tracer.so",
    ]
    facts = run("readelf", "--dynamic", "--version-info", *names, cwd=tmp_path / "etscope")
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", facts))) <= 28
    assert set(re.findall(r"Library r\w*path: \[(.+)\]", facts)) == {"$ORIGIN/../executorch/lib"}


def test_the_wheel_reads_traces_on_python_3_10(wheel, tmp_path):
    environment = Environment(tmp_path, "3.10")
    environment.install(wheel)
    environment.assert_analyses()
    environment.assert_says_how_to_run()


@pytest.mark.parametrize("version", ["3.11", "3.13"])
def test_the_wheel_profiles_and_records(wheel, tmp_path, version):
    environment = Environment(tmp_path, version)
    environment.install(wheel)
    environment.assert_analyses()
    environment.add_executorch()
    environment.assert_profiles_and_records()


def test_a_git_url_profiles_and_records(repository, tmp_path):
    """With pip itself. Python 3.13 is not the one that the project is developed on."""
    environment = Environment(tmp_path, "3.13")
    environment.install("pip", *PROJECT["dependencies"])
    run(environment.python, "-m", "pip", "install", f"git+file://{repository}", cwd=tmp_path, env=UNOPTIMISED)
    environment.assert_analyses()
    environment.add_executorch()
    environment.assert_profiles_and_records()


def test_with_no_executorch_to_be_had_the_source_gives_the_analyser(repository, tmp_path):
    """The build asks pip for ExecuTorch, and uv does not read pip's settings."""
    environment = Environment(tmp_path, "3.10")
    environment.install(repository, env={**UNOPTIMISED, "PIP_NO_INDEX": "1"})
    environment.assert_analyses()
    environment.assert_says_how_to_run()
    assert not (environment.packages / "etscope" / "etscope-runner").exists()


def test_the_manuals_commands(wheel, tmp_path):
    """The first line's setting downloads nothing, and the second line's extra brings ExecuTorch."""
    alone, with_extra = (
        shlex.split(line, comments=True) for line in block("install/with-pip.sh").splitlines()
    )
    assert alone[1:] == ["pip", "install", "."]
    command = [
        BIN / "cmake",
        "-S",
        ROOT,
        "-B",
        tmp_path,
        "-DSKBUILD=2",
        f"-DPython_EXECUTABLE={sys.executable}",
    ]
    assert "ExecuTorch" not in run(*command, f"-D{alone[0]}")
    words = [re.sub(r"^\.", str(wheel), word) for word in with_extra]
    assert "executorch" in run(sys.executable, "-m", *words, "--dry-run", "--no-index")
