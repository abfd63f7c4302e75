"""The docs' commands run and print what is shown, and what the pages name exists."""

import ast
import json
import re
import runpy
import subprocess

import numpy
import pytest
from support import paths
from support.docs import BLOCKS, PAGES, assert_shows, block
from support.export import export
from support.xnnpack_models import lower

# Blocks that no test runs as they stand, or compares with real output. All others need a call of block().
NOT_RUN = {
    "README/a-language-model.text": "Its model takes 15 minutes to export. run.md runs a small one.",
    "design/design.text": "It is a diagram.",
    "limits/fuzzing.sh": "It runs for too long. The make target, the option and the fuzzers must exist.",
    "java/android.cmake": "It needs the NDK. test_docs_programs.py configures it for this machine.",
}
COMPANIONS = [paths.DEMO / "model.pte", paths.DEMO / "model.etrecord"]
SESSIONS = [name for name in BLOCKS if name.endswith(".console")]


def test_every_block_has_a_test():
    tests = [file.read_text() for file in (paths.ROOT / "tests").rglob("test_*.py")]
    nodes = [node for text in tests if "support.docs" in text for node in ast.walk(ast.parse(text))]
    taken = {
        node.args[0].value
        for node in nodes
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "block"
    }
    assert set(BLOCKS) == {*SESSIONS, *taken, *NOT_RUN}


@pytest.mark.parametrize("name", SESSIONS)
def test_console_blocks(shell, name):
    before, *steps = re.split(r"^\$ ((?:.*\\\n)*.*)\n", BLOCKS[name], flags=re.MULTILINE)
    assert before == ""
    for command, shown in zip(steps[::2], steps[1::2], strict=True):
        assert_shows(shown or "...", shell(command).stdout)


def without_measurements(text):
    return re.sub(r"\d+(\.\d+)?(%| [num]?s\b)|\d+\.\d+|GFLOP/s", "", text)


def test_the_readmes_first_screen(etscope, shell):
    # All is built, and in use by other tests. `make test` would run this one again.
    make = 'make() { command make -sC "$ROOT" $OPTION "$@"; }; '
    demo, test = block("README/etscope.sh").splitlines()
    printed = shell(make + demo, ROOT=paths.ROOT, OPTION="--assume-old=all").stdout
    assert "pytest" in shell(make + test, ROOT=paths.ROOT, OPTION="--dry-run").stdout

    heading, table, advice = without_measurements(block("README/etscope.text")).split("\n\n")
    assert_shows(f"...{heading}...and 5 more, with ; --top 0 shows all...", without_measurements(printed))
    # Which rows are the largest depends on the machine, and on a busy one so does the work of two threads.
    options = ["--by", "source", "--top", 0, "--threads", 1]
    everything = without_measurements(etscope("run", *COMPANIONS, *options, env={"COLUMNS": "200"}).stdout)
    for shown in (*table.splitlines()[:-1], advice.removeprefix("1.")):
        assert_shows(f"...{shown}...", everything)


def test_the_fuzzing_commands_exist(shell):
    make, script = BLOCKS["limits/fuzzing.sh"].splitlines()
    shell(f'cd "$ROOT"; {make}', ROOT=paths.ROOT, MAKEFLAGS="--dry-run")
    program = script.split()[:2]
    known = re.findall(r"[\w-]+", shell(" ".join([*program, "--help"])).stdout)
    assert [word for word in script.split()[2:] if word not in known and not word.isdigit()] == []


def test_a_decoder_gets_a_position_for_each_run(shell):
    import torch

    class Decoder(torch.nn.Module):
        def forward(self, token, position):
            return torch.nn.functional.embedding(token + position, torch.ones(129, 2))

    export(Decoder(), (torch.tensor([[1]]), torch.tensor([0])), shell.folder / "llm")
    assert "; 128 runs" in shell(block("run/inputs.sh")).stdout


def test_the_example_delegate(shell, monkeypatch):
    first, rest = block("delegates/the-example.sh").split("\n", 1)
    python, script, *arguments = shell.localise(first).split()
    assert (paths.ROOT / python).exists()
    # The export runs in this process, since importing torch in another takes longer than all the rest.
    monkeypatch.syspath_prepend((paths.ROOT / script).parent)
    monkeypatch.setattr("sys.argv", [script, *arguments])
    runpy.run_path(str(paths.ROOT / script), run_name="__main__")

    printed = shell(rest).stdout
    assert re.search(r"aten\.relu\.default.*Neutron kernel 2", printed)
    assert "Profiling dump" in printed


def test_explaining_a_failure(shell):
    shell.link("model", paths.DATA / "lookup")
    numpy.save(shell.folder / "large.npy", numpy.full((1, 4), 10000, numpy.float32))
    shell("etscope run model.pte --input large.npy -o trace.ets", may_fail=True)
    result = shell(block("failures/a-trace.sh"), may_fail=True)
    assert result.failures == [1]
    assert_shows(block("failures/a-trace.text"), result.stdout)


def test_the_flight_recorder_outlives_a_kill(shell):
    result = shell(block("failures/a-flight-recorder.sh"), may_fail=True)
    assert "An earlier session crashed" in result.stdout
    # Once in a long while, the kill lands between two runs.
    assert result.failures == ([137, 1] if "never finished" in result.stdout else [137]), result.stderr


def test_the_regression_gate(shell):
    for stem in ("old", "new"):
        shell.link(stem, paths.DEMO / "model")
    result = shell(block("diff/as-a-gate.sh"), may_fail=True)
    assert result.failures in ([], [1]), result.stderr  # The verdict is the machine's.
    assert "encoder.0.expand" in (shell.folder / "comment.md").read_text()


@pytest.mark.slow
def test_comparing_tensors_with_a_baseline(shell):
    import torch

    torch.manual_seed(0)
    model, inputs = torch.nn.Sequential(torch.nn.Linear(16, 16)), (torch.rand(8, 16),)
    export(model, inputs, shell.folder / "float")
    lower(model, inputs, shell.folder / "int8", precision="static")
    shell.link("model", paths.DEMO / "model")
    for program, trace in (("model", "new"), ("model", "old"), ("int8", "int8"), ("float", "float")):
        shell(f"etscope run {program}.pte --tensors all -o {trace}.ets")
    assert shell(block("tensors/comparing-with-a-baseline.sh")).stdout.count("No divergence") == 2


def test_comparing_tensors_with_pytorch(shell, monkeypatch):
    monkeypatch.chdir(shell.folder)
    scope = {}
    exec(block("tensors/pytorch-as-the-baseline.python"), scope)
    export(scope["model"], scope["inputs"], shell.folder / "model")
    assert "No divergence" in shell(block("tensors/pytorch-as-the-baseline.sh")).stdout


def key_paths(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from key_paths(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from key_paths(item, f"{path}.{key}")


@pytest.mark.parametrize(
    ("shown", "command"),
    [(block("report/json.json"), "report"), (block("diff/json-and-csv.json"), "diff")],
    ids=["report", "diff"],
)
def test_json_has_the_keys_that_are_shown(etscope, tmp_path, shown, command):
    trace = tmp_path / "trace.ets"
    etscope("run", *COMPANIONS, "-o", trace)
    printed = etscope.json(command, trace, *COMPANIONS, *(["--against", trace] if command == "diff" else []))
    # Advice has a page of its own, and whether there is any depends on the machine.
    assert set(key_paths(json.loads(shown))) == {key for key in key_paths(printed) if ".advice." not in key}


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def test_the_functions_constants_and_options_in_the_text_are_in_the_source():
    name = r"\b(?:ets|ETS|ETSCOPE)_\w*[^\W_]\b|(?<![\w-])--[a-z][\w-]+"
    files = subprocess.check_output(["git", "ls-files", ":!*.md", ":!tests/e2e"], cwd=paths.ROOT, text=True)
    source = "\n".join((paths.ROOT / file).read_text("latin-1") for file in files.splitlines())
    named = {found for page in PAGES for found in re.findall(name, prose(page))}
    assert named - set(re.findall(name, source)) == {"--etdump"}  # It is there to show an abbreviation.


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page))
    ):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []
