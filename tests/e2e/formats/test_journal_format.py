"""The specification of the journal is true and enough: a reader made from it agrees with ours."""

import subprocess

import pytest
from support import paths
from support.journal import Journal

RANDOM_FILES = ["grown.ets", "full.ets", "young_ring.ets", "ring.ets", "stream.ets"]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """By a file's name, its path and the recorder's own counts of what it lost."""
    folder = tmp_path_factory.mktemp("random")
    printed = subprocess.check_output(
        [paths.BUILD / "tests" / "journal_format" / "write_random"], cwd=folder, text=True
    )
    return {
        name: (folder / name, {"spans": int(spans), "values": int(values), "logs": int(logs)})
        for name, spans, values, logs in map(str.split, printed.splitlines())
    }


def narrowed(ours, theirs):
    """`ours`, with only the fields that `theirs` has."""
    if isinstance(theirs, dict):
        return {key: narrowed(ours[key], value) for key, value in theirs.items()}
    if isinstance(theirs, list):
        return [narrowed(*pair) for pair in zip(ours, theirs, strict=True)]
    return ours


@pytest.mark.parametrize("name", RANDOM_FILES)
def test_random_recordings(etscope, recorded, name):
    path, lost = recorded[name]
    journal = Journal(path.read_bytes())
    assert {event["type"] for event in journal.events} == {"span", "value", "allocation", "log"}
    assert journal.events[-1]["open"]
    assert narrowed(etscope.events(path), journal.events) == journal.events
    assert etscope.json("report", path)["dropped"] == journal.dropped == lost


@pytest.mark.parametrize("name", ["journal_v1.ets", "journal_v1_stream.ets"])
def test_the_samples(etscope, name):
    journal = Journal((paths.DATA / name).read_bytes())
    assert narrowed(etscope.events(paths.DATA / name), journal.events) == journal.events
