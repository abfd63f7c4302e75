"""Choosing rows and runs. What a filter should keep is worked out here from the rows by instruction."""

import posixpath

import pytest
from support import paths
from support.scripted import Journal


@pytest.fixture(scope="module")
def demo(etscope, tmp_path_factory):
    trace = tmp_path_factory.mktemp("filters") / "demo.ets"
    etscope("run", paths.DEMO / "model.pte", "--runs", 10, "-o", trace)
    return [trace, paths.DEMO / "model.pte", paths.DEMO / "model.etrecord"]


def holder(row):
    """The innermost module that holds all of a fused kernel's."""
    return posixpath.commonpath([module.replace(".", "/") for module in row["modules"]]).replace("/", ".")


def within(path):
    return lambda row: row["modules"] and all(f"{m}.".startswith(f"{path}.") for m in row["modules"])


@pytest.mark.parametrize(
    ("options", "keeps"),
    [
        (["--module", "encoder"], within("encoder")),
        (["--module", "encoder.0"], within("encoder.0")),
        (["--module", "encoder.0", "--own"], lambda row: row["modules"] and holder(row) == "encoder.0"),
        (["--module", "gate"], lambda row: row["modules"] and all(".gate" in m for m in row["modules"])),
        (
            ["--module", "encoder.*.gate"],
            lambda row: within("encoder")(row) and all(".gate" in m for m in row["modules"]),
        ),
        (["--op", "cumsum"], lambda row: "cumsum" in row["name"]),
        (["--op", "CUM*"], lambda row: "cumsum" in row["name"]),
        (["--line", "model.py:37"], lambda row: any(s["line"] == 37 for s in row["source"])),
    ],
)
@pytest.mark.parametrize("by", ["op", "source"])
def test_a_filter_keeps_the_same_time_under_any_grouping(etscope, demo, options, keeps, by):
    whole = etscope.execution(*demo, "--by", "instruction")
    work = [row for row in whole["rows"] if row["kind"] in ("kernel", "delegated")]
    expected = sum(row["typical"] for row in work if keeps(row) and row["attribution"] != "inserted")
    part = etscope.execution(*demo, "--by", by, *options)
    assert expected > 0
    assert sum(row["typical"] for row in part["rows"]) == pytest.approx(expected)
    assert sum(row["typical_share"] for row in part["rows"]) == pytest.approx(expected / whole["typical"])


def test_a_diff_takes_the_same_filters(etscope, demo):
    (group, _) = etscope.json("diff", *demo, "--against", demo[0], "--op", "cumsum")["groups"]
    assert [row["name"] for row in group["rows"]] == ["aten::cumsum.out"]


@pytest.mark.parametrize(
    ("files", "option", "hint"),
    [
        (3, "--module", "--by module lists"),
        (1, "--module", "ETRecord"),
        (3, "--op", "--by op"),
        (3, "--line", "--by source"),
    ],
)
def test_a_filter_that_matches_nothing_says_where_to_look(etscope, demo, files, option, hint):
    assert hint in etscope("report", *demo[:files], option, "nothing", status=2).stderr


@pytest.fixture
def counting(tmp_path):
    journal = Journal()
    for run in range(10):
        journal.run({"add.out": 100 + run})
    return journal.save(tmp_path / "t.ets")


@pytest.mark.parametrize(
    ("choice", "runs"), [("4", [4]), ("2-4", [2, 3, 4]), ("8-", [8, 9]), ("8-20", [8, 9])]
)
def test_every_command_takes_the_same_runs(etscope, counting, tmp_path, choice, runs):
    total = etscope.execution(counting, "--run", choice)["total"]
    assert (total["min"], total["max"]) == (100 + runs[0], 100 + runs[-1])
    assert sorted({event["run"] for event in etscope.events(counting, "--run", choice)}) == runs
    assert etscope.json("diff", counting, counting, "--run", choice)["groups"][0]["new"]["runs"] == len(runs)
    etscope("export", counting, "--run", choice, "--to", "etdump", "-o", tmp_path / "part.etdp")
    assert etscope.execution(tmp_path / "part.etdp")["total"] == total
    timeline = etscope("export", counting, "--run", choice, "--to", "chrome", "-o", "-").stdout
    assert timeline.count("Method::execute") == len(runs)


@pytest.mark.parametrize(
    ("choice", "cause"), [("10", "has no run 10; it has 10"), ("4-2", "a range"), ("x", "a range")]
)
@pytest.mark.parametrize("command", ["report", "events"])
def test_runs_that_are_not_there_are_refused(etscope, counting, command, choice, cause):
    assert cause in etscope(command, counting, "--run", choice, status=2).stderr
