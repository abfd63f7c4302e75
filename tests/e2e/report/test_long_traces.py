"""Memory follows the model and not the trace."""

import os
import pty
import resource
import subprocess

import numpy as np
import pytest
from support import paths
from support.command import Command
from support.etdump import execution, kernel_call, load, write

# A sanitizer reserves more address space than any limit allows.
released = Command(paths.BUILD / "etscope")
KERNELS, RUNS, REPEATS = 1500, 8, 400


def limit_data(mebibytes):
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (mebibytes << 20,) * 2)


@pytest.fixture(scope="module")
def times():
    return np.random.default_rng(0).integers(1000, 1400, (RUNS, KERNELS))


@pytest.fixture(scope="module")
def journal(tmp_path_factory, times):
    """Ten million events."""
    folder = tmp_path_factory.mktemp("long")
    runs = []
    for run in times:
        ends = np.cumsum(run).tolist()
        calls = [kernel_call(i, "add.out", end - int(run[i]), end) for i, end in enumerate(ends)]
        runs.append(execution(0, ends[-1], *(span for call in calls for span in call)))
    dump = write(folder / "few.etdp", [load(0, 1), *runs])
    events = (2 * KERNELS + 1) * RUNS * REPEATS
    replay = paths.BUILD / "bench" / "long_trace" / "bench_replay"
    subprocess.run([replay, dump, folder / "long.ets", str(events)], check=True, capture_output=True)
    return folder / "long.ets"


def test_beyond_the_exact_limit_statistics_are_within_one_percent(journal, times):
    group = released.execution(journal, "--by", "instruction", preexec_fn=limit_data(64))
    rows = [row for row in group["rows"] if row["kind"] == "kernel"]
    samples = np.tile(times, (REPEATS, 1))
    assert group["runs"] == RUNS * REPEATS
    assert [row["self"] for row in rows] == pytest.approx(samples.mean(axis=0))
    assert [row["stddev"] for row in rows] == pytest.approx(samples.std(axis=0, ddof=1))
    assert [row["max"] for row in rows] == samples.max(axis=0).tolist()
    for percent in (50, 90):
        assert [row[f"p{percent}"] for row in rows] == pytest.approx(
            np.percentile(samples, percent, axis=0), rel=0.01
        )


@pytest.mark.parametrize(
    "command",
    [
        "diff {0} {0}",
        "explain {0}",
        "events {0} --run 3000",
        "export {0} --to html -o -",
        "export {0} --run 9 --to chrome -o -",
    ],
)
def test_no_command_holds_every_event(journal, command):
    assert released(*command.format(journal).split(), preexec_fn=limit_data(64)).stdout


def test_running_out_of_memory_says_what_was_being_done(journal):
    result = released("inspect", "--etdump_path", journal, preexec_fn=limit_data(32), status=2)
    assert result.stderr == "etscope: out of memory while gathering every sample\n"


@pytest.mark.parametrize("on_terminal", [True, False])
def test_long_work_shows_progress_only_on_a_terminal(journal, tmp_path, on_terminal):
    ours, theirs = pty.openpty() if on_terminal else os.pipe()
    command = [released.path, "events", journal, "--format", "json"]
    with (
        open(os.devnull, "w") as nowhere,
        subprocess.Popen(command, stdout=nowhere, stderr=theirs) as process,
    ):
        os.close(theirs)
        shown = os.read(ours, 100)
        process.kill()
    os.close(ours)
    assert shown.startswith(b"\retscope: ") if on_terminal else shown == b""
