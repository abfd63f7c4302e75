"""etscope run, on the real runtime."""

import contextlib
import os
import pty
import shutil
import signal
import subprocess

import numpy as np
import pytest
from support import paths
from support.paths import BUILD, DATA, DEMO

MODEL, RECORD = DEMO / "model.pte", DEMO / "model.etrecord"
PROGRAMS = DATA / "runtime"
LOOKUP = PROGRAMS / "lookup.pte"
FAULTY_KERNEL = BUILD / "tests" / "runtime" / "libfaulty_kernel.so"


def npy(path, values, dtype=np.float32):
    np.save(path, np.asarray(values, dtype))
    return path


def changed_demo(folder, old, new):
    (folder / "changed.pte").write_bytes(MODEL.read_bytes().replace(old, new))
    return folder / "changed.pte"


@pytest.fixture
def faulty(tmp_path):
    """The demo's model, with a kernel at instruction 1 that does as FAULT says."""
    return [changed_demo(tmp_path, b"aten::cumsum", b"test::cumsum"), "--library", FAULTY_KERNEL]


def test_it_reports_on_the_runs_after_the_warm_up(etscope, tmp_path):
    trace = tmp_path / "trace.ets"
    report = etscope.json(
        "run", RECORD, MODEL, "--runs", 4, "--warmup", 2, "--threads", 1, "--by", "module", "-o", trace
    )
    load, execution = report["groups"]
    assert (load["phase"], execution["method"], execution["runs"]) == ("load", "forward", 4)
    assert {"normalise", "encoder.1.depthwise"} <= {row["name"] for row in execution["rows"]}
    assert report == etscope.json("report", trace, MODEL, RECORD, "--by", "module")
    assert sum(event["name"] == "Method::execute" for event in etscope.events(trace)) == 6


def test_it_leaves_nothing_behind_and_nothing_on_stderr(etscope, tmp_path):
    result = etscope("run", MODEL, "--runs", 1, env={"TMPDIR": str(tmp_path)})
    assert "aten::cumsum.out" in result.stdout
    assert result.stderr == ""
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("order", "CF")
def test_the_output_is_pytorchs(outputs, tmp_path, order):
    tokens = npy(tmp_path / "x.npy", np.load(PROGRAMS / "transformer.input.npy").copy(order))
    (output,) = outputs(PROGRAMS / "transformer.pte", "--input", tokens)
    np.testing.assert_allclose(output, np.load(PROGRAMS / "transformer.output.npy"), atol=1e-4)


def test_a_leading_axis_gives_each_run_its_input(outputs, tmp_path):
    results = outputs(LOOKUP, "--input", npy(tmp_path / "x.npy", [[0], [1], [4]]), "--warmup", 2)
    assert [result.tolist() for result in results] == [[[4, 6]], [[12, 14]], [[36, 38]]]


def test_inputs_that_run_out_start_again_with_a_warning(etscope, tmp_path):
    result = etscope("run", LOOKUP, "--input", npy(tmp_path / "x.npy", [[0], [1]]), "--runs", 3)
    assert "the inputs last for 2 of the 3 runs" in result.stderr


def test_external_weights_scalars_and_layouts(outputs, tmp_path):
    one, three = npy(tmp_path / "one.npy", [1]), npy(tmp_path / "three.npy", 3, np.int64)
    pair, image = (
        npy(tmp_path / "pair.npy", [1, 2]),
        npy(tmp_path / "image.npy", np.arange(12).reshape(1, 2, 2, 3)),
    )
    methods = [PROGRAMS / "methods.pte", "--method"]
    assert outputs(PROGRAMS / "external.pte", "--data", PROGRAMS / "external.ptd", "--input", one)[
        0
    ].tolist() == [[12, 14]]
    assert outputs(*methods, "scaled", "--input", pair, "--input", three)[0].tolist() == [3, 6]
    np.testing.assert_array_equal(outputs(*methods, "channels_last", "--input", image)[0], 2 * np.load(image))


def test_a_wide_integer_reaches_the_method_exactly(etscope, tmp_path):
    pair, wide = npy(tmp_path / "pair.npy", [1, 2]), npy(tmp_path / "wide.npy", [3, 2**53 + 1], np.int64)
    inputs = ["--input", pair, "--input", wide]
    result = etscope("run", PROGRAMS / "methods.pte", "--method", "scaled", *inputs, status=1)
    assert f"input 1 is the int {2**53 + 1}," in result.stderr


@pytest.mark.parametrize("method", ["half", "dynamic"])
def test_made_up_inputs_are_seeded(outputs, method):
    first, second = (outputs(PROGRAMS / "methods.pte", "--method", method)[0] for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert first.min() >= 0.5 and first.max() < 2 and first.min() != first.max()


@pytest.mark.parametrize(
    ("method", "limit"),
    [
        ("embedding", 10),
        ("converted", 10),
        ("two_tables", 7),
        ("gathered", 7),
        ("memory_reused", 10),
        ("shifted_view", 1),
        ("in_a_list", 1),
    ],
)
def test_made_up_indices_cover_the_smallest_table_if_that_is_safe(outputs, method, limit):
    indices = outputs(PROGRAMS / "indices.pte", "--method", method)[0]
    assert np.unique(indices).tolist() == list(range(limit))


def test_verify_passes_and_fails(etscope):
    assert "2 of 2 test cases passed" in etscope("run", PROGRAMS / "lookup.bpte", "--verify").stdout
    wrong = ["run", PROGRAMS / "lookup_off_by_half.bpte", "--verify"]
    result = etscope(*wrong, "--runs", 1, status=1)
    assert (
        "test case 1: output 0 differs in 2 of 2 elements, by up to 0.5; element 0 is 28, where 28.5"
        in result.stderr
    )
    assert "1 of 2 test cases passed" in result.stdout
    assert etscope.json(*wrong, "--atol", 0.6)["groups"]
    etscope(*wrong, "--rtol", 0.02)
    etscope(*wrong, "--rtol", 0.01, status=1)


def test_an_index_out_of_range_is_explained(etscope, tmp_path):
    trace, inputs = tmp_path / "trace.ets", npy(tmp_path / "x.npy", [[0], [1], [5]])
    answer = etscope.json("run", LOOKUP, "--input", inputs, "-o", trace, status=1)
    assert (answer["status"], answer["code"], answer["method"]) == ("error", 0x12, "forward")
    assert (answer["instruction"], answer["operator"]) == (3, "aten::embedding.out")
    assert "indices_ptr[0] 11" in str(answer["logs"])
    assert etscope.execution(trace)["runs"] == 2


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [(b"aten::cumsum", b"aten::nosuch", 0x14), (b"XnnpackBackend", b"UnheardBackend", 0x20)],
)
def test_what_is_missing_is_named(etscope, tmp_path, old, new, code):
    model = changed_demo(tmp_path, old, new)
    result = etscope("run", model, status=1)
    assert new.decode() in result.stdout and new.decode() in result.stderr and "--library" in result.stderr
    assert etscope.json("run", model, status=1)["code"] == code


def test_wrong_inputs_and_missing_weights_are_named(etscope, tmp_path):
    result = etscope("run", LOOKUP, "--input", npy(tmp_path / "x.npy", [1], np.float64), status=1)
    assert "input 0 is float64[1], but forward takes float32[1]" in result.stderr
    assert etscope.json("run", LOOKUP, "--input", npy(tmp_path / "x.npy", [1, 2]), status=1)["code"] == 0x10
    assert "--data" in etscope("run", PROGRAMS / "external.pte", status=1).stderr


def test_the_advice_suits_the_cause_and_not_only_the_code(etscope, tmp_path):
    trace = tmp_path / "trace.ets"
    for arguments, advice in [
        ([PROGRAMS / "external.pte"], "Give the .ptd file"),
        ([LOOKUP, "--input", npy(tmp_path / "x.npy", [1], np.float64)], "Convert it to that type"),
    ]:
        etscope("run", *arguments, "-o", trace, status=1)
        answer = etscope.json("explain", trace, status=1)
        assert answer["advice"].startswith(advice)
        assert not [line for line in answer["logs"] if " etscope: " in line]


def test_the_first_error_and_the_latest_16_lines_are_explained(etscope, faulty):
    logs = etscope.json("run", *faulty, env={"FAULT": "chatter"}, status=1)["logs"]
    assert len(logs) == 17 and logs[0].endswith("the cause")


def test_a_failure_takes_one_line_of_stderr(etscope, faulty, tmp_path):
    real = ["--input", npy(tmp_path / "x.npy", np.zeros((1, 1, 40, 100)))]
    for arguments in [], real:
        result = etscope("run", *faulty, *arguments, env={"FAULT": "silent"}, status=1)
        assert result.stderr == f"etscope: {faulty[0]}: forward failed at instruction 1\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a model"),
        (["absent.pte"], "absent.pte: "),
        (["cut.pte"], "cut.pte: "),
        ([RECORD], "there is no model"),
        ([DATA / "lookup.failed.etdp"], "a trace, not a model"),
        (["."], "must be regular files"),
        ([MODEL, "--method", "decode"], 'no method "decode"; --method chooses among forward'),
        ([MODEL, "--input", "x.npy", "--input", "x.npy"], "takes 1 input, but --input was given 2 times"),
        ([MODEL, "--input", "cut.pte"], "cut.pte: "),
        ([LOOKUP, "--input", "empty.npy"], "leading axis is empty"),
        ([MODEL, "--data", "absent.ptd"], "absent.ptd: "),
        ([MODEL, "--data", LOOKUP], "cannot read it as weights"),
        ([MODEL, "--library", "absent.so"], "cannot load the library absent.so"),
        ([MODEL, "--verify"], "no test cases"),
        ([MODEL, "--verify", "--input", "x.npy"], "leave out --input"),
        ([MODEL, "--atol", "1"], "go with --verify"),
        ([MODEL, "--threads", "2,1"], "in rising order"),
        ([MODEL, "--threads", "1,"], "in rising order"),
        ([MODEL, "--threads", "0"], "a whole number from 1"),
        ([MODEL, "--threads", "100000"], "cannot run on 100000 threads"),
    ],
)
def test_a_mistake_is_refused_and_costs_no_earlier_trace(etscope, tmp_path, arguments, message):
    (tmp_path / "cut.pte").write_bytes(MODEL.read_bytes()[:1000])
    (tmp_path / "old.ets").write_text("an earlier trace")
    npy(tmp_path / "x.npy", [1])
    npy(tmp_path / "empty.npy", np.zeros((0, 1)))
    result = etscope("run", *arguments, "-o", "old.ets", cwd=tmp_path, status=2)
    assert message in result.stderr and result.stdout == ""
    assert (tmp_path / "old.ets").read_text() == "an earlier trace"


def test_the_trace_is_not_written_over_the_list_of_kernel_names(etscope, tmp_path):
    names = tmp_path / "kernels.log"
    names.write_text("a list of kernels")
    assert (
        "one of the inputs" in etscope("run", LOOKUP, "--kernel-names", names, "-o", names, status=2).stderr
    )
    assert names.read_text() == "a list of kernels"


def test_the_trace_goes_only_where_it_safely_can(etscope, tmp_path):
    model, values = shutil.copy(LOOKUP, tmp_path), npy(tmp_path / "x.npy", [1])
    (tmp_path / "link").symlink_to(model)
    for output, message in [
        (tmp_path / "link", "one of the inputs"),
        (values, "one of the inputs"),
        (tmp_path, "regular file"),
        (tmp_path / "absent" / "trace.ets", "No such file"),
    ]:
        assert message in etscope("run", model, "--input", values, "-o", output, status=2).stderr
    assert (tmp_path / "lookup.pte").read_bytes() == LOOKUP.read_bytes()
    assert np.load(values).tolist() == [1]


def test_the_name_of_the_trace_says_what_it_is(etscope, tmp_path):
    result = etscope(
        "run", MODEL, RECORD, "--runs", 1, "-o", "x.HTML", cwd=tmp_path, env={"TMPDIR": str(tmp_path)}
    )
    page = (tmp_path / "x.HTML").read_text()
    assert page.lower().startswith("<!doctype html>") and "delegated" in result.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["x.HTML"]
    for name, advice in ("x.json", "--format json"), ("x.etdp", "--to etdump"):
        warning = etscope("run", LOOKUP, "-o", name, cwd=tmp_path).stderr
        assert f"{name} will be a journal" in warning and advice in warning


@pytest.mark.parametrize(("fault", "death"), [("abort", "SIGABRT"), ("kill", "SIGKILL"), ("exit", "exit(0)")])
def test_a_death_is_explained(etscope, faulty, fault, death):
    result = etscope("run", *faulty, env={"FAULT": fault}, status=1)
    assert death in result.stdout and "test::cumsum.out" in result.stdout
    assert ("the kernel gave up" in result.stdout) == (fault == "abort")
    answer = etscope.json("run", *faulty, env={"FAULT": fault}, status=1)
    assert (answer["status"], answer["instruction"]) == ("unfinished", 1)


@contextlib.contextmanager
def running(faulty, fault, *arguments, **env):
    """Gives the command, in a process group of its own, once the model is inside the faulty kernel."""
    with subprocess.Popen(
        [paths.COMMAND, "run", *faulty, "--runs", "1000", "--warmup", "0", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env={**os.environ, "FAULT": fault, **env},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stderr.readline().startswith("inside")
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("kill", [os.killpg, os.kill], ids=["both", "command"])
def test_the_trace_outlives_a_kill(etscope, faulty, tmp_path, kill):
    with running(faulty, "hang", "-o", tmp_path / "trace.ets") as process:
        kill(process.pid, signal.SIGKILL)
        process.communicate(timeout=20)  # Ends only when the child, too, has closed stderr.
    answer = etscope.json("explain", tmp_path / "trace.ets", faulty[0], status=1)
    assert (answer["status"], answer["operator"]) == ("unfinished", "test::cumsum.out")


@pytest.mark.parametrize(("fault", "shown"), [("slow", "delegated"), ("hang", "SIGKILL")])
def test_ctrl_c_shows_what_there_is(faulty, tmp_path, fault, shown):
    (tmp_path / "tmp").mkdir()
    with running(faulty, fault, TMPDIR=str(tmp_path / "tmp")) as process:
        os.killpg(process.pid, signal.SIGINT)
        output, _ = process.communicate(timeout=20)
    assert process.returncode == -signal.SIGINT
    assert shown in output and "test::cumsum.out" in output
    assert list((tmp_path / "tmp").iterdir()) == []


def test_progress_is_shown_on_a_terminal():
    reader, terminal = pty.openpty()
    command = [paths.COMMAND, "run", LOOKUP, "--runs", "5"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, env={"TERM": "xterm"}, check=True)
    shown = os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)
    assert b"run 1 of 5" in shown and shown.endswith(b"\r\033[K")


def test_it_finds_the_runner_or_says_what_to_install(tmp_path):
    def run(**env):
        return subprocess.run([command, "run", LOOKUP], capture_output=True, text=True, env=env)

    (tmp_path / "bin").mkdir()
    command, runner = shutil.copy(paths.COMMAND, tmp_path / "bin"), paths.COMMAND.with_name("etscope-runner")
    # A runner whose ExecuTorch has gone.
    broken = tmp_path / "broken"
    broken.write_bytes(runner.read_bytes().replace(b"libexecutorch.so\0", b"libexecutorch.no\0"))
    broken.chmod(0o755)
    for result in run(), run(ETSCOPE_RUNNER=str(broken)), run(ETSCOPE_RUNNER=str(tmp_path / "absent")):
        assert result.returncode == 2 and 'pip install ".[run]"' in result.stderr
    assert run(ETSCOPE_RUNNER=str(runner)).returncode == 0
    (tmp_path / "libexec" / "etscope").mkdir(parents=True)
    (tmp_path / "libexec" / "etscope" / "etscope-runner").symlink_to(runner)
    assert run().returncode == 0


# What the wheel cannot run, and what it must then name.
NOT_RUNNABLE = {
    "CadenceDemoModel.pte": "cadence::quantize_per_tensor.out",
    "arduino_kws.pte": "cortex_m::quantized_conv2d.out",
    "tier1_arm.pte": "cortex_m::quantized_conv2d.out",
    "lstm.pte": "etnp::lstm.out",
    "ethos_u_minimal_example.pte": "EthosUBackend",
    "mobilenet_v2_ethosu_N.pte": "EthosUBackend",
    "openvino_tiny.pte": "OpenvinoBackend",
    "stories260k_qnn_2026-06.pte": "QnnBackend",
    "model_2023-12.pte": "re-export",
    "linear.pte": "Malformed PTD file",
}
REFERENCE_PROGRAMS = [p for name in ("corpus", "public") for p in paths.reference_files(name, "*pte", "*.bp")]


@pytest.mark.parametrize("model", REFERENCE_PROGRAMS, ids=lambda path: path.name)
def test_every_reference_program_runs_or_says_why_not(etscope, model):
    weights = ["--data", model.with_suffix(".ptd")] if model.with_suffix(".ptd").exists() else []
    arguments = ["run", model, *weights, "--runs", 1, "--warmup", 0]
    if model.name in NOT_RUNNABLE:
        result = etscope(*arguments, status=None)
        assert result.returncode in (1, 2) and NOT_RUNNABLE[model.name] in result.stderr
    else:
        assert etscope.json(*arguments)["groups"][-1]["rows"]


def test_verify_agrees_with_the_corpus(etscope, corpus):
    etscope("run", corpus / "cnn_portable.bpte", "--verify")
    result = etscope("run", corpus / "cnn_wrong_reference.bpte", "--verify", status=1)
    assert "test case 1" in result.stderr and "test case 0" not in result.stderr
