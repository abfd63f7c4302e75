"""Usage, help, and the world's faults."""

import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import paths
from support.etdump import delegate_call, delegated, execution, kernel_call, write
from support.scripted import Journal

COMMANDS = ["run", "report", "events", "inspect", "explain", "tensors", "memory", "check", "diff", "export"]
TRACE = paths.DATA / "lookup.failed.etdp"
KINDS = ["etdump", "chrome", "html"]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    calls = [event for i in range(200) for event in kernel_call(i, "add.out", 10 * i, 10 * i + 5)]
    return write(tmp_path_factory.mktemp("large") / "large.etdp", [execution(0, 2000, *calls)] * 100)


def limited(kind, limit):
    return lambda: resource.setrlimit(kind, (limit, limit))


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_the_overview_and_manual_have_the_command(etscope, command):
    assert f"\nExample:\n  etscope {command} " in etscope(command, "--help").stdout
    assert etscope("help", command).stdout == etscope(command, "-h").stdout
    assert f"\n  {command} " in etscope("--help").stdout
    assert f".SS etscope {command} " in etscope("--man").stdout
    assert etscope("help", "--help").stdout == etscope("--help").stdout


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_the_examples_in_help_lack_only_their_files(etscope, command, tmp_path):
    examples = re.findall(r"^  etscope (.*)", etscope(*command, "--help").stdout, re.MULTILINE)
    assert examples
    for example in examples:
        result = etscope(*shlex.split(example), cwd=tmp_path, status=None)
        assert result.returncode == 0 or "No such file or directory" in result.stderr, example


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no command was given"),
        (["reprot"], "there is no command reprot; did you mean report?"),
        (["xyzzy"], "there is no command xyzzy; see etscope --help"),
        (["--verison"], "did you mean --version?"),
        (["report", TRACE, "--form", "json"], "did you mean --format?"),
        (["report"], "no file was given"),
        (["report", TRACE, "--fromat", "json"], "report has no option --fromat; did you mean --format?"),
        (["report", TRACE, "--tick_rate=5"], "did you mean --tick-rate?"),
        (["report", TRACE, "--by", "modules"], 'not "modules"; did you mean module?'),
        (["report", TRACE, "--top"], "--top needs a value"),
        (["report", TRACE, "--top", "--fold"], "--top needs a value"),
        (["report", TRACE, "--top", "-1"], "--top takes a whole number from 0"),
        (["report", TRACE, "--skip", "1.5"], "--skip takes a whole number"),
        (["report", TRACE, "--depth", "0"], "--depth takes a whole number from 1"),
        (["report", TRACE, "--fold=yes"], "--fold takes no value"),
        (["report", TRACE, "--tick-rate", "0"], "--tick-rate takes a rate"),
        (["report", TRACE, "--tick-rate", "4,5GHz"], "--tick-rate takes a rate"),
        (["report", TRACE, "--tick-rate", "1e300"], "no clock ticks 1e+300 times a second"),
        (["diff", TRACE, TRACE, "--fail-over", "nan"], "--fail-over takes a number"),
        (["export", TRACE, "--to", "html"], "export needs --to"),
        (["export", TRACE, "--to", "html", "-o", "-", "--debug-buffer-out", "x"], "goes with --to etdump"),
        (["report", "missing.ets"], "missing.ets: No such file or directory"),
        (["tensors", TRACE, "--debug-buffer", paths.DATA], f"{paths.DATA}: Is a directory"),
        (["report", "/dev/zero"], "/dev/zero: is a device"),
        (["report", paths.ROOT / "LICENSE"], "LICENSE: is not a journal, an ETDump"),
        (["report", paths.DEMO / "model.pte"], "model.pte: has no events in it; add a trace"),
        (["memory", TRACE, paths.DEMO / "model.pte", paths.DATA / "lookup.pte"], "only one program"),
        (
            ["memory", TRACE, paths.DEMO / "model.etrecord", paths.DATA / "lookup.etrecord"],
            "only one ETRecord",
        ),
    ],
)
def test_bad_usage_is_explained(etscope, arguments, message):
    result = etscope(*arguments, status=2)
    assert message in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\x93NUMPY\x01\x00", "is a NumPy array"),
        (b"version https://git-lfs.github", "Git LFS"),
    ],
)
def test_a_file_given_by_mistake_is_named(etscope, tmp_path, content, cause):
    (tmp_path / "trace.ets").write_bytes(content)
    assert cause in etscope("report", tmp_path / "trace.ets", status=2).stderr


def test_a_trace_may_come_from_a_pipe_or_standard_input(etscope, large):
    assert (
        "(standard input): is a device" in etscope("report", "-", stdin=subprocess.DEVNULL, status=2).stderr
    )
    expected = etscope("report", large).stdout
    with open(large, "rb") as file:
        assert etscope("report", "-", stdin=file).stdout == expected
    for name in ("-", "/dev/stdin"):
        with subprocess.Popen(["cat", large], stdout=subprocess.PIPE) as cat:
            assert etscope("report", name, stdin=cat.stdout).stdout == expected


@pytest.mark.parametrize(
    "name",
    ["-dash", "a b'\"$(x)%s%n.pte", "line\nbreak\x1b[31m", "模型", os.fsdecode(b"\xff\xfe"), "n" * 255],
)
def test_odd_file_names(etscope, tmp_path, name):
    etscope("export", TRACE, "--to", "etdump", f"--output={name}", cwd=tmp_path)
    assert os.listdir(tmp_path) == [name]
    assert "2 runs" in etscope("report", "--", name, cwd=tmp_path).stdout
    (tmp_path / name).write_text("not a trace")
    message = etscope("report", "--", name, cwd=tmp_path, status=2).stderr
    assert message.count("\n") == 1
    assert "\x1b" not in message


@pytest.mark.parametrize("kind", KINDS)
def test_an_output_that_does_not_fit_leaves_the_old_file(etscope, large, tmp_path, kind):
    output = tmp_path / "out"
    output.write_text("old")
    result = etscope(
        "export", large, "--to", kind, "-o", output, status=2, preexec_fn=limited(resource.RLIMIT_FSIZE, 4096)
    )
    assert f"{output}: cannot be written: File too large" in result.stderr
    assert (os.listdir(tmp_path), output.read_text()) == (["out"], "old")
    assert "No space left" in etscope("export", large, "--to", kind, "-o", "/dev/full", status=2).stderr


@pytest.mark.parametrize("kind", KINDS)
def test_an_input_is_never_overwritten(etscope, tmp_path, kind):
    trace = shutil.copy(TRACE, tmp_path / "trace")
    (tmp_path / "link").symlink_to(trace)
    assert "is an input" in etscope("export", trace, "--to", kind, "-o", tmp_path / "link", status=2).stderr
    assert trace.read_bytes() == TRACE.read_bytes()


def test_standard_output_is_not_a_file_called_dash(etscope, tmp_path):
    shutil.copy(TRACE, tmp_path / "-")
    assert "traceEvents" in etscope("export", "./-", "--to", "chrome", "-o", "-", cwd=tmp_path).stdout


def test_a_file_on_standard_input_is_an_input_too(etscope, tmp_path):
    trace = shutil.copy(TRACE, tmp_path / "trace")
    with open(trace, "rb") as file:
        assert (
            "is an input" in etscope("export", "-", "--to", "html", "-o", trace, stdin=file, status=2).stderr
        )


@pytest.mark.parametrize(("dump", "tensors"), [("new", "./new"), ("new", "here/new"), ("-", "/dev/stdout")])
def test_two_outputs_cannot_be_one_file(etscope, tmp_path, dump, tensors):
    (tmp_path / "here").symlink_to(".")
    arguments = ["export", TRACE, "--to", "etdump", "-o", dump, "--debug-buffer-out", tensors]
    result = etscope(*arguments, cwd=tmp_path, status=2)
    assert f"{dump}: is given for both outputs" in result.stderr
    assert (result.stdout, os.listdir(tmp_path)) == ("", ["here"])


def test_an_input_that_is_cut_while_it_is_read(etscope, tmp_path):
    calls = delegate_call(0, 0, 9, *[delegated(1, 1, 2, b"metadata")] * 100)
    trace = write(tmp_path / "trace\x1b", [execution(0, 10, *calls)] * 100)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([etscope.path, "events", trace, "--format", "json"], text=True, **pipes) as process:
        process.stdout.readline()  # It is under way, and cannot finish until more is read.
        os.truncate(trace, 0)
        _, message = process.communicate()
    assert process.returncode == 2
    assert message == f"etscope: {tmp_path}/trace\\x1b: was cut short while it was being read; try again\n"


@pytest.mark.parametrize("output", ["/proc/out", "/missing/out", "/tmp", ""])
def test_a_place_that_cannot_be_written(etscope, output):
    assert (
        f"{output}: cannot be written"
        in etscope("export", TRACE, "--to", "chrome", "-o", output, status=2).stderr
    )


def test_replacing_a_file_keeps_its_links_and_mode(etscope, tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    etscope("export", TRACE, "--to", "chrome", "-o", tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600
    assert "traceEvents" in (tmp_path / "real").read_text()


def test_a_link_to_no_file_yet_is_followed(etscope, tmp_path):
    (tmp_path / "link").symlink_to("real")
    both = etscope(
        "export", TRACE, "--to", "etdump", "-o", "link", "--debug-buffer-out", "real", cwd=tmp_path, status=2
    )
    assert "is given for both outputs" in both.stderr
    etscope("export", TRACE, "--to", "chrome", "-o", tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert "traceEvents" in (tmp_path / "real").read_text()


def test_a_file_in_no_folder_can_be_written(etscope, tmp_path):
    journal = Journal()
    journal.run({"add.out": 10})
    with tempfile.TemporaryFile(dir=tmp_path) as trace, tempfile.TemporaryFile(dir=tmp_path) as page:
        numbers = [trace.fileno(), page.fileno()]
        source = journal.save(Path(f"/dev/fd/{numbers[0]}"))
        etscope("export", source, "--to", "chrome", "-o", f"/dev/fd/{numbers[1]}", pass_fds=numbers)
        assert b"add.out" in page.read()
    assert os.listdir(tmp_path) == []


def test_a_journal_can_be_saved_under_the_longest_name(etscope, tmp_path):
    journal = Journal()
    journal.run({"add.out": 10})
    assert "add.out" in etscope("report", journal.save(tmp_path / ("n" * 255))).stdout


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1"])
def test_standard_output_is_appended_to_and_never_replaced(etscope, tmp_path, name):
    log = tmp_path / "log"
    log.write_text("before\n")
    with open(log, "a") as file:
        subprocess.run(
            [etscope.path, "inspect", "--etdump_path", TRACE, "--tsv_path", name], stdout=file, check=True
        )
    assert log.read_text().startswith("before\n\tevent_block_name")
    assert log.read_text().endswith("╛\n")


def test_an_interrupt_leaves_no_partial_file(etscope, large, tmp_path):
    def is_writing(process):
        folder = f"/proc/{process.pid}/fd"
        try:
            return any(str(tmp_path) in os.readlink(f"{folder}/{name}") for name in os.listdir(folder))
        except FileNotFoundError:
            return False

    def heed_interrupts():
        """A shell's background job ignores them, and so would its children."""
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [etscope.path, "export", *[large] * 40, "--to", "chrome", "-o", tmp_path / "out"]
    for _ in range(20):  # On a busy machine the command may finish before the signal is sent.
        with subprocess.Popen(command, preexec_fn=heed_interrupts) as process:
            while process.poll() is None and not is_writing(process):
                pass
            process.send_signal(signal.SIGINT)
        if not (tmp_path / "out").exists():
            break
        assert (tmp_path / "out").read_bytes().rstrip().endswith(b"}")
        (tmp_path / "out").unlink()
    assert (process.returncode, os.listdir(tmp_path)) == (-signal.SIGINT, [])


@pytest.mark.parametrize("arguments", [["report", TRACE], ["events", TRACE], ["--help"], ["--version"]])
def test_a_full_standard_output_is_an_error(etscope, arguments):
    with open("/dev/full", "w") as full:
        result = subprocess.run([etscope.path, *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2
    assert result.stderr.count("standard output: No space left on device") == 1


@pytest.mark.parametrize("restore_signals", [True, False])
def test_a_closed_pipe_ends_it_quietly(etscope, large, restore_signals):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [etscope.path, "events", large], restore_signals=restore_signals, **pipes
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == (-signal.SIGPIPE if restore_signals else 2)


@pytest.mark.parametrize("arguments", [["report"], ["events"], ["export", "--to", "html", "-o", "out"]])
def test_running_out_of_memory_is_an_error_like_any_other(large, tmp_path, arguments):
    statuses = []
    for kilobytes in range(500, 16000, 250):
        command = [paths.BUILD / "etscope", *arguments, large]  # Sanitizers cannot start under such limits.
        limit = limited(resource.RLIMIT_DATA, kilobytes << 10)
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=limit)
        statuses.append(result.returncode)
        if result.returncode == 0:
            break
        assert (result.returncode, os.listdir(tmp_path)) == (2, [])
        assert re.fullmatch(r"etscope: out of memory( while .+)?\n", result.stderr)
    assert (statuses[0], statuses[-1]) == (2, 0)
