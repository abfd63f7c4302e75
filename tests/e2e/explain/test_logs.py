"""etscope explain, on ExecuTorch's own log in the forms that people paste."""

import subprocess
import sys

import pytest
from support import paths
from support.failures import CASES, companions, lines

LOOKUP = [paths.DATA / "lookup.pte", paths.DATA / "lookup.etrecord"]
BAD_INDEX = "Check failed (indices_ptr[i] < weight_height): indices_ptr[0] 15645 >= weight.size(0) 10"

# As the runtime logs the failure of the lookup model: level, function, place and message.
FAILURE = [
    ("I", "load", "program.cpp:162", "InternalConsistency verification requested but not available"),
    ("E", "embedding_kernel", "op_embedding.cpp:43", BAD_INDEX),
    (
        "E",
        "execute_instruction",
        "method.cpp:1585",
        "KernelCall failed at instruction 0:4 in operator aten::embedding.out: 0x12",
    ),
    ("E", "operator()", "method.cpp:1595", "arg 0 with type id 1"),
]
JAVA = "[8137201 {function} {place}] {level} {message}"
EXCEPTION = "[ExecuTorch Error 0x12] Invalid argument: Execution failed for method: forward"

# From ExecuTorch's platform layers and bindings, and from `adb logcat -v`.
FORMS = {
    "runner": "{level} 00:00:00.001100 executorch:{place}] {message}",
    "arm": "{level} [executorch:{place} {function}()] {message}",
    "python": "[{place}] {message}",
    "java": JAVA,
    "module": "  {level} {place}: {message}",
    "threadtime": "01-02 10:00:00.104  4100  4123 {level} ExecuTorch: {message}",
    "brief": "{level}/ExecuTorch( 4100): {message}",
    "time": "01-02 10:00:00.104 {level}/ExecuTorch( 4100): {message}",
    "tag": "{level}/ExecuTorch: {message}",
    "process": "{level}( 4100) {message}  (ExecuTorch)",
    "thread": "{level}( 4100: 4123) {message}",
    "raw": "{message}",
    "long": "[ 01-02 10:00:00.104  4100: 4123 {level}/ExecuTorch ]\n{message}\n",
    "colour": "\x1b[38;5;196m01-02 10:00:00.104  4100  4123 {level} ExecuTorch: {message}\x1b[0m",
    "studio": "2026-01-02 10:00:00.104  4100-4123  ExecuTorch     com.example.app     {level}  {message}",
    "old studio": "2026-01-02 10:00:00.104 4100-4123/com.example.app {level}/ExecuTorch: {message}",
    "ci": "2026-01-02T10:00:00.1040000Z {level} 00:00:00.001100 executorch:{place}] {message}",
}


def framed(form, entries=FAILURE):
    return [form.format(level=a, function=b, place=c, message=d) for a, b, c, d in entries]


@pytest.fixture
def explain(etscope, tmp_path):
    def run(text, *files, encoding="utf-8", status=1):
        text = text if isinstance(text, str) else "\n".join(text) + "\n"
        (tmp_path / "log.txt").write_bytes(text.encode(encoding))
        return etscope.json("explain", tmp_path / "log.txt", *files, status=status)

    return run


def assert_is_the_lookup(explained):
    assert (explained["status"], explained["code"], explained["method"]) == ("error", 0x12, "forward")
    assert (explained["instruction"], explained["operator"]) == (4, "aten::embedding.out")
    assert lines(explained) == ["return self.table(index).sum(dim=-1)"]
    assert (explained["cause"], explained["rule"]) == (BAD_INDEX, "index_out_of_range")


@pytest.mark.parametrize("form", FORMS)
def test_each_form(explain, form):
    others = ["--------- beginning of main", "01-02 10:00:00.100  900  900 E Camera: open failed: 0x13"]
    explained = explain([*others, *framed(FORMS[form]), *others], *LOOKUP)
    assert_is_the_lookup(explained)
    assert explained["bad_runs"] == 1
    assert "Camera" not in str(explained)


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-16", "\r\n"), ("utf-8-sig", "\r\n"), ("utf-8", "\r\r\n"), ("latin-1", "\r")]
)
def test_encodings_and_line_ends(explain, encoding, end):
    assert_is_the_lookup(explain(end.join(["café", *framed(FORMS["brief"])]), *LOOKUP, encoding=encoding))


def test_text_from_a_web_page(explain):
    assert_is_the_lookup(explain("\n".join(framed(FORMS["runner"])).replace(" ", "\xa0"), *LOOKUP))


@pytest.mark.parametrize(
    "text",
    [
        f"{EXCEPTION} | nativeLog={' '.join(framed(JAVA))}",
        f"{EXCEPTION} | nativeLog={' '.join(framed(JAVA))[50:]}",
        "\n".join([EXCEPTION.replace("Torch", "torch"), "Detailed logs:", *framed(JAVA)]),
        "\n".join(f"E AndroidRuntime: {line}" for line in [EXCEPTION, "\tat Module.forward", *framed(JAVA)]),
        "\n".join(
            [*framed(FORMS["brief"]), f"W/System.err: {EXCEPTION} | nativeLog={' '.join(framed(JAVA))}"]
        ),
        "\n".join([*framed(FORMS["brief"]), f"W/System.err: {EXCEPTION} | nativeLog={framed(JAVA)[2]}"]),
    ],
    ids=["one line", "cut", "many lines", "in logcat", "after logcat", "only the end after logcat"],
)
def test_androids_exception(explain, text):
    explained = explain(text, *LOOKUP)
    assert_is_the_lookup(explained)
    assert explained["bad_runs"] == 1


def test_an_exception_belongs_to_the_last_failure_in_androids_buffer(explain):
    stale = " ".join(framed(JAVA))
    text = (CASES / "android_exception.txt").read_text().replace("nativeLog=", f"nativeLog={stale} ")
    explained = explain(text, CASES / "dynamic-bound" / "dynamic.pte")
    assert (explained["code"], explained["rule"]) == (0x10, "dynamic_bound")
    assert explained["cause"].endswith("dimension 1 is at most 512")
    assert [other["code"] for other in explained["others"]] == [0x12]


def test_pythons_real_output(etscope):
    script = f"""
import torch
from executorch.runtime import Runtime
Runtime.get().load_program({str(LOOKUP[0])!r}).load_method("forward").execute([torch.full((1, 4), 1e4)])
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "RuntimeError" in printed
    whole = etscope.json("explain", "-", *LOOKUP, input=printed, status=1)
    assert_is_the_lookup(whole)
    assert sum("KernelCall failed" in line for line in whole["logs"]) == 1
    exception = printed[printed.index("RuntimeError") :]  # All that a notebook shows.
    alone = etscope.json("explain", "-", *LOOKUP, input=exception * 2, status=1)
    assert (alone["cause"], alone["source"], alone["bad_runs"]) == (whole["cause"], whole["source"], 2)


def test_a_missing_operator_in_logcat(etscope):
    explained = etscope.json("explain", CASES / "logcat.txt", CASES / "plain-log" / "missing.pte", status=1)
    assert (explained["name"], explained["phase"]) == ("OperatorMissing", "load")
    assert [missing["operator"] for missing in explained["missing"]] == ["aten::cummax.out"]
    assert "has no kernel for aten::cummax.out" in explained["advice"]


def test_a_delegate_that_does_not_load_in_python(etscope):
    explained = etscope.json("explain", CASES / "python.txt", *companions("delegate-load"), status=1)
    assert (explained["instruction"], explained["modules"], explained["code"]) == (2, ["b"], 1)


def test_a_runners_console(etscope):
    explained = etscope.json("explain", CASES / "runner.txt", *companions("dim-order", "cat_plain"), status=1)
    assert (explained["operator"], explained["source"][0]["line"]) == ("aten::cat.out", 22)


@pytest.mark.parametrize("files", [LOOKUP, LOOKUP[1:]], ids=["both", "only the record"])
def test_logcat_with_companions(etscope, files):
    assert_is_the_lookup(etscope.json("explain", CASES / "lookup.logcat.txt", *files, status=1))


def test_a_build_that_logs_nothing_still_has_its_missing_operators_found(explain):
    raised = "RuntimeError: Failed to load method forward, error: 0x:14"
    explained = explain(raised, *companions("missing-operators"))
    assert [source["line"] for source in explained["source"]] == [9, 10, 11, 12]
    assert "inferred" in explained["cause"]
    assert explain(raised, *LOOKUP)["missing"] == []


def test_the_registrys_noise_is_not_shown(explain):
    noise = [
        ("I", "f", "operator_registry.cpp:278", text) for text in ["dtype: 6 | dim order: [", "0,", "]"] * 9
    ]
    missing = [("E", "f", "method.cpp:887", "Missing operator: [0] quantized_decomposed::add.out")]
    explained = explain(framed(FORMS["runner"], noise + missing))
    assert explained["logs"] == ["E method.cpp:887: Missing operator: [0] quantized_decomposed::add.out"]
    assert explained["advice"].startswith("Link quantized_ops_lib")


def test_another_models_companions_give_no_labels(explain):
    explained = explain(framed(FORMS["brief"]), *companions("missing-operators"))
    assert (explained["operator"], explained["source"]) == ("aten::embedding.out", [])
    assert "another model or export" in explained["warnings"][0]


def test_failures_that_repeat_are_counted(explain):
    assert explain(framed(FORMS["brief"]) * 20)["bad_runs"] == 20


def test_a_log_with_only_harmless_errors(explain):
    entries = [("E", "f", "program.cpp:1", "!!DEPRECATED!! This branch is deprecated from ExecuTorch 0.7")]
    assert explain(framed(FORMS["runner"], entries), status=0)["status"] == "ok"


def test_there_is_no_advice_where_the_evidence_says_nothing(explain):
    entries = [
        ("E", "f", "Vendor.cpp:9", "the driver said no"),
        ("E", "f", "method.cpp:1631", "CALL_DELEGATE execute failed at instruction 3: 0x1"),
    ]
    for form in ("runner", "python"):
        explained = explain(framed(FORMS[form], entries))
        assert (explained["instruction"], explained["cause"]) == (3, "the driver said no")
        assert (explained["rule"], explained["advice"]) == (None, None)


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("PTE file relies on the constant_buffer path, which is disabled in this build", "old_program"),
        ("Program identifier 'ET02' != expected 'ET12'", "old_program"),
        ("Program identifier 'CTYP' != expected 'ET12'", "not_a_program"),
        ("Memory allocation failed: 96B requested (adjusted for alignment), 8B available", "small_pool"),
        ("Input 0 has unexpected scalar type: expected Long but was Int.", "input_type"),
        ("Backend QnnBackend is not registered.", "missing_backend"),
    ],
)
def test_a_message_that_states_its_cause(explain, message, rule):
    explained = explain(f"E/ExecuTorch: {message}")
    assert (explained["rule"], bool(explained["advice"])) == (rule, True)


@pytest.mark.parametrize("code", ["0x:14", "[ExecuTorch Error 0x14] Operator missing"])
def test_a_code_as_people_print_it(etscope, code):
    assert etscope.json("explain", code)["name"] == "OperatorMissing"


def test_other_commands_say_what_a_log_is_for(etscope):
    assert "`etscope explain`" in etscope("report", CASES / "logcat.txt", status=2).stderr


def test_a_library_is_no_log_though_it_holds_the_messages(etscope):
    import executorch

    library = f"{executorch.__path__[0]}/lib/libexecutorch.so"
    assert 'It begins with "\\x7fELF' in etscope("explain", library, status=2).stderr
