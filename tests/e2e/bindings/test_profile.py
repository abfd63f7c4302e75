"""etscope.profile, and the questions that a Profile answers."""

import html
import inspect
import io
import pickle
import re
import warnings

import etscope as package
import numpy as np
import pandas as pd
import pytest
import torch
from etscope import EtscopeError, EtscopeWarning
from etscope._export import export
from executorch.exir import to_edge
from executorch.runtime import Runtime
from support.docs import block
from support.paths import DATA, DEMO

COMPANIONS = [DEMO / "model.pte", DEMO / "model.etrecord"]


class Refused(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = torch.nn.Linear(64, 64)

    def forward(self, x, *, scale):
        x = self.fc(x) * scale
        x = x.cumsum(-1)
        return x.softmax(0)


def line_of(words):
    lines, first = inspect.getsourcelines(Refused)
    return first + next(index for index, line in enumerate(lines) if words in line)


@pytest.fixture(scope="module")
def refused(tmp_path_factory):
    model, x, scale = Refused(), torch.randn(32, 64), torch.tensor([2.0])
    folder = tmp_path_factory.mktemp("refused")
    settings = {"keyword_inputs": {"scale": scale}, "tensors": "outputs", "threads": 1, "folder": folder}
    return package.profile(model, (x,), **settings), folder, model(x, scale=scale).detach()


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    settings = {"etrecord": COMPANIONS[1], "runs": 6, "tensors": "all", "folder": folder}
    return package.profile(COMPANIONS[0], **settings), [folder / "trace.ets", *COMPANIONS]


def test_a_module_runs_on_the_inputs_that_were_given(refused, tmp_path):
    profile, _, expected = refused
    (result,) = profile.tensors(save=tmp_path)["values"][-1:]
    np.testing.assert_allclose(np.load(tmp_path / result["file"]), expected, atol=1e-5)


def test_a_refusal_has_its_reason_its_cost_and_its_line(refused):
    profile, _, _ = refused
    rows = {row["source"][0]["line"]: row for row in profile.refusals()}
    assert {line: row["reason"] for line, row in rows.items()} == {
        line_of("cumsum"): "it has no rule for cumsum",
        line_of("softmax"): "dim must be the last dim, got dim = 0 for tensor of rank 2",
    }
    assert all(row["self"] > 0 for row in rows.values())
    assert re.search(
        rf"%  aten::_softmax.out +test_profile.py:{line_of('softmax')} +dim must be", str(profile)
    )


def test_executorchs_objects_can_be_loaded_and_run(refused):
    profile, folder, _ = refused
    inputs = [torch.from_numpy(np.load(folder / f"input{index}.npy")) for index in range(2)]
    traced = Runtime.get().load_program(profile.program.buffer, enable_etdump=True)
    traced.load_method("forward").execute(inputs)
    for opened in (
        package.load(traced, profile.program),
        package.load(folder / "trace.ets", folder / "model.pte", profile.program.get_etrecord()),
        package.profile(profile.program, tuple(inputs), runs=1),
    ):
        assert "fc" in [row["name"] for row in opened.report("module")]
        with pytest.raises(EtscopeError, match=r"only if etscope\.profile lowered"):
            opened.refusals()


def test_an_edge_program_is_left_as_it_was():
    edge = to_edge(torch.export.export(torch.nn.Tanh(), (torch.ones(3),)))
    before = str(edge.exported_program())
    assert "aten::tanh.out" in [row["name"] for row in package.profile(edge, runs=1).report()]
    assert str(edge.exported_program()) == before


def test_a_model_that_fails_gives_a_profile_that_explains():
    exported = torch.export.export(torch.nn.Embedding(4, 2), (torch.tensor([1]),))
    with pytest.warns(EtscopeWarning, match="explain") as caught:
        profile = package.profile(exported, (torch.tensor([9]),), partitioner=[])
    assert caught[0].filename == __file__
    assert profile.explain()["operator"] == "aten::embedding.out"


def test_a_folder_can_be_used_again_while_its_first_profile_is_open(tmp_path):
    (tmp_path / "another.ptd").write_text("not this program's")
    first, second = (
        package.profile(to_edge(torch.export.export(model, (torch.ones(3),))), runs=1, folder=tmp_path)
        for model in (torch.nn.Tanh(), torch.nn.Sigmoid())
    )
    assert "aten::tanh.out" in [row["name"] for row in first.report()]
    assert "aten::sigmoid.out" in [row["name"] for row in second.report()]


def test_a_forgotten_eval_gives_a_warning():
    model = torch.nn.Sequential(torch.nn.Dropout(0), torch.nn.Dropout(0.5))
    with pytest.warns(EtscopeWarning, match=r"^1 \(Dropout\) is in training mode"):
        export(model, (torch.ones(2),))
    with warnings.catch_warnings(action="error", category=EtscopeWarning):
        export(model.eval(), (torch.ones(2),))


def test_one_path_stands_for_a_list_of_it():
    weights = str(DATA / "runtime" / "external.ptd")
    assert (
        package.profile(DATA / "runtime" / "external.pte", data=weights, runs=1).explain()["status"] == "ok"
    )


def test_slips_are_named(tmp_path):
    with pytest.raises(FileNotFoundError):
        package.profile(tmp_path / "absent.pte")
    with pytest.raises(EtscopeError, match="no method"):
        package.profile(COMPANIONS[0], method="absent")
    with pytest.raises(ValueError, match="needs `inputs`"):
        package.profile(torch.nn.Tanh())
    with pytest.raises(ValueError, match="lowered already"):
        package.profile(COMPANIONS[0], partitioner=[])
    with pytest.raises(TypeError, match="not builtin_function"):
        package.profile(torch.tanh, (torch.ones(1),))


@pytest.mark.parametrize("question", ["tensors", "memory", "diff", "explain", "check"])
def test_each_answer_is_the_commands_in_every_form(etscope, demo, question, monkeypatch):
    monkeypatch.setenv("COLUMNS", "150")
    profile, files = demo
    words = {"diff": [*files, "--against", *files], "check": COMPANIONS}.get(question, files)
    words = [question, *words, *(["--top", 0] if question in ("diff", "memory", "check") else [])]
    answer = getattr(profile, question)(**{"against": profile} if question == "diff" else {})
    assert answer == etscope.json(*words) == pickle.loads(pickle.dumps(answer))
    assert str(answer) == etscope(*words, env={"COLUMNS": "150"}).stdout
    assert_same_table(answer.frame(), etscope(*words, "--format", "csv").stdout)


def assert_same_table(frame, csv):
    expected = pd.read_csv(io.StringIO(csv))
    assert (list(frame.columns), len(frame)) == (list(expected.columns), len(expected))
    for name in frame.select_dtypes("number"):
        np.testing.assert_allclose(frame[name].astype(float), expected[name], rtol=1e-6)


def test_a_report_as_a_data_frame(etscope, demo):
    profile, files = demo
    frame = profile.report("module").frame()
    assert_same_table(frame, etscope("report", *files, "--by", "module", "--format", "csv").stdout)
    assert frame.attrs["meanings"].keys() == set(frame.columns)


@pytest.mark.parametrize(
    "keywords",
    [
        {"module": "encoder.*"},
        {"module": "encoder.0", "own": True},
        {"op": "*cumsum*"},
        {"line": "model.py:49"},
    ],
)
def test_filters_and_runs_are_the_commands(etscope, demo, keywords):
    words = [word for name, value in keywords.items() for word in (f"--{name}", value) if word is not True]
    rows = package.load(*demo[1], run=(3, 5)).report(
        "op", **keywords, sort="wasted", peak_gflops=50, peak_gbytes=9
    )
    limits = ["--sort", "wasted", "--peak-gflops", 50, "--peak-gbytes", 9]
    group = etscope.execution(*demo[1], "--by", "op", "--run", "3-5", *words, *limits)
    assert (
        rows == [{"phase": "execute", "method": "forward", "runs": 3, **row} for row in group["rows"]] != []
    )


@pytest.mark.parametrize("to", ["html", "chrome", "etdump", "model-explorer"])
def test_exports_are_the_commands(etscope, demo, to, tmp_path):
    profile, files = demo
    buffers = [tmp_path / name for name in ("ours.bin", "theirs.bin")]
    profile.export(tmp_path / "ours", to, debug_buffer=buffers[0] if to == "etdump" else None)
    tensors = ["--debug-buffer-out", buffers[1]] if to == "etdump" else []
    etscope("export", *files, "--to", to, "-o", tmp_path / "theirs", *tensors)
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()
    if to == "html":
        shown = re.fullmatch(
            r'<iframe sandbox="allow-scripts" [^<>]* srcdoc="([^"]*)"></iframe>', profile._repr_html_()
        )
        assert html.unescape(shown[1]) == (tmp_path / "theirs").read_text()


def test_an_answer_outlives_its_profile_but_asks_it_nothing_more(demo):
    with package.load(*demo[1]) as profile:
        answer = profile.explain()
    assert answer["status"] == "ok"
    with pytest.raises(ValueError, match="closed"):
        answer.text()
    with pytest.raises(ValueError, match="closed"):
        demo[0].diff(profile)


def test_the_example_in_the_manual(capsys):
    scope = {}
    exec(block("python/profiling-a-model.python"), scope)
    assert scope["profile"].advice()[0]["rule"] == "safe_softmax"
    assert "it has no rule for where" in capsys.readouterr().out
