"""Reports on what ExecuTorch's own tools wrote. Line numbers are those of the corpus's models.py."""

import csv
from collections import defaultdict

import pytest
from support.paths import file_set, reference_files

GROUPINGS = ["op", "instruction", "module", "class", "source", "backend"]
TRACES = [path for path in reference_files("corpus", "*.etdp") if "corrupt" not in path.name]


def with_companions(trace):
    return [trace, *file_set(trace.parent, trace.name.split(".")[0])[1:]]


def rows_by_name(group):
    return {row["name"]: row for row in group["rows"]}


def lines(row):
    return [source["line"] for source in row["source"]]


@pytest.mark.parametrize("trace", TRACES, ids=lambda path: path.name)
def test_rows_add_up_to_the_run_and_true_companions_are_accepted(etscope, trace):
    for by in GROUPINGS:
        report = etscope.json("report", *with_companions(trace), "--by", by)
        assert not [warning for warning in report["warnings"] if "labels" in warning]
        for group in report["groups"]:
            counted = [row for row in group["rows"] if row["share"] is not None]
            assert sum(row["share"] for row in counted) == pytest.approx(1)
            assert sum(row["self"] for row in counted) == pytest.approx(group["total"]["mean"])
            assert min(row["min"] for row in counted) >= 0


@pytest.mark.parametrize("name", ["cnn_portable", "gpt_portable", "gpt_xnnpack", "llama"])
def test_times_equal_the_inspectors(etscope, corpus, name):
    expected = defaultdict(float)
    with open(corpus / f"{name}.inspector.tsv") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            expected[row["event_name"]] += float(row["avg (ms)"]) * 1e6
    group = etscope.execution(corpus / f"{name}.etdp")
    assert group["total"]["mean"] == pytest.approx(expected["Method::execute"])
    kernels = {f"native_call_{row['name']}": row["self"] for row in group["rows"] if row["kind"] == "kernel"}
    assert kernels == pytest.approx({key: time for key, time in expected.items() if "native_call_" in key})
    assert group["delegated_share"] * group["total"]["mean"] == pytest.approx(expected["DELEGATE_CALL"])


@pytest.mark.parametrize("name", ["cnn_portable", "cnn_strict", "cnn_not_copied"])
@pytest.mark.parametrize("with_program", [True, False])
def test_kernels_get_module_line_shapes_and_flops(etscope, corpus, name, with_program):
    trace, program, record = file_set(corpus, name)
    rows = etscope.execution(trace, record, *[program] * with_program, "--by", "instruction")["rows"]
    work = [(row["modules"], lines(row), row["flops"]) for row in rows if row["flops"]]
    pixels = 16 * 16
    assert work == [
        (["stem"], [29], 2 * pixels * 16 * 3 * 9),
        (["blocks.0.depthwise"], [15], 2 * pixels * 16 * 9),
        (["blocks.0.pointwise"], [16], 2 * pixels * 16 * 16),
        (["blocks.1.depthwise"], [15], 2 * pixels * 16 * 9),
        (["blocks.1.pointwise"], [16], 2 * pixels * 16 * 16),
        (["head"], [32], 2 * 16 * 10),
    ]
    assert rows[0]["shapes"] == [[1, 3, 32, 32], [16, 3, 3, 3], [16]]
    assert rows[0]["attribution"] == "exact"


def test_a_shared_handle_is_narrowed_to_the_operator_that_ran(etscope, corpus):
    row = rows_by_name(etscope.execution(*file_set(corpus, "cnn_portable")))["aten::addmm.out"]
    assert row["ops"] == ["aten.addmm.default"]


def test_a_source_line_has_its_text_and_callers(etscope, corpus):
    text = (corpus / "models.py").read_text().splitlines()
    row = rows_by_name(etscope.execution(*file_set(corpus, "cnn_portable"), "--by", "source"))["models.py:15"]
    assert row["detail"] == row["source"][0]["text"] == text[14].strip()
    assert [caller["line"] for caller in row["source"][0]["callers"]] == [29]


def test_a_librarys_model_is_traced_to_the_library(etscope, corpus):
    rows = etscope.execution(*file_set(corpus, "mobilenet_v2"), "--by", "source")["rows"]
    files = {source["file"].split("site-packages/")[1] for row in rows for source in row["source"]}
    assert files == {"torchvision/models/mobilenetv2.py"}


def test_folding_and_depth_only_regroup(etscope, corpus):
    def times(*options):
        group = etscope.execution(*file_set(corpus, "gpt_portable"), "--by", "module", *options)
        return {row["name"]: row["self"] for row in group["rows"]}

    full = times()
    assert times("--fold")["layers.*.up"] == pytest.approx(full["layers.0.up"] + full["layers.1.up"])
    within = sum(time for name, time in full.items() if name.startswith("layers.1"))
    assert times("--depth", 2)["layers.1"] == pytest.approx(within)
    tree = etscope("report", *file_set(corpus, "gpt_portable"), "--fold").stdout
    assert "        up (x2)" in tree


def test_by_class(etscope, corpus):
    rows = rows_by_name(etscope.execution(*file_set(corpus, "cnn_portable"), "--by", "class"))
    assert rows["torch.nn.modules.conv.Conv2d"]["calls"] == 5


def test_branches_stay_one_method_and_are_named_from_the_program(etscope, corpus):
    group = etscope.execution(*file_set(corpus, "branch"))
    rows = rows_by_name(group)
    assert group["runs"] == 6
    assert (rows["aten::sin.out"]["calls"], rows["aten::cos.out"]["calls"]) == (4 / 6, 2 / 6)


def test_prim_ops_are_named_and_dynamic_shapes_give_no_flops(etscope, corpus):
    rows = rows_by_name(etscope.execution(*file_set(corpus, "dynamic")))
    assert rows["aten::sym_size.int"]["kind"] == "kernel"
    assert rows["aten::addmm.out"]["flops"] is None


def test_stepped_inferences_are_runs(etscope, corpus):
    groups = etscope.json("report", corpus / "cnn_portable.step.etdp", corpus / "cnn_portable.pte")["groups"]
    assert [(g["phase"], g["method"], g["runs"]) for g in groups] == [
        ("load", "forward", 1),
        ("execute", "forward", 3),
    ]


def test_a_failed_run_is_left_out(etscope, corpus):
    group = etscope.execution(corpus / "lookup.failed.etdp")
    assert (group["runs"], group["left_out"]["failed"]) == (2, 1)


def test_a_method_is_named_from_the_record(etscope, corpus):
    trace, _, record = file_set(corpus, "decode_only")
    assert etscope.execution(trace, record, "--method", "decode")["runs"] == 4
    assert (
        "has no run of forward; it has decode"
        in etscope("report", trace, record, "--method", "forward", status=2).stderr
    )


def test_methods_that_leave_the_same_events_are_not_guessed_at(etscope, corpus):
    group = etscope.execution(*file_set(corpus, "two_methods"), "--by", "instruction")
    assert (group["method"], sorted(group["possible_methods"]), group["runs"]) == (
        None,
        ["decode", "prefill"],
        11,
    )
    assert (group["rows"][0]["modules"], group["rows"][0]["shapes"]) == (["embed"], None)


def test_the_operators_that_split_partitions_are_named(etscope, corpus):
    findings = "\n".join(etscope.execution(*file_set(corpus, "cnn_xnnpack"))["findings"])
    assert "cumsum" in findings
    assert "at models.py:30" in findings


@pytest.mark.parametrize(
    ("trace", "other"),
    [
        ("cnn_portable", "gpt_portable"),
        ("cnn_portable", "cnn_xnnpack"),
        ("cnn_xnnpack", "cnn_portable"),
        ("gpt_portable", "decode_only"),
        ("decode_only", "gpt_portable"),
        ("dynamic", "half"),
        ("poisoned", "lookup"),
    ],
)
@pytest.mark.parametrize("extension", ["pte", "etrecord"])
def test_a_wrong_companion_is_named_and_gives_no_labels(etscope, corpus, trace, other, extension):
    wrong = corpus / f"{other}.{extension}"
    report = etscope.json("report", corpus / f"{trace}.etdp", wrong)
    assert [w for w in report["warnings"] if w.startswith(f"{wrong}: is the ") and "another model" in w]
    assert report["groups"] == etscope.json("report", corpus / f"{trace}.etdp")["groups"]


def test_a_wrong_record_leaves_the_right_program_in_use(etscope, corpus):
    trace, program, _ = file_set(corpus, "cnn_portable")
    assert etscope.execution(trace, program, corpus / "poisoned.etrecord") == etscope.execution(
        trace, program
    )


def test_other_peoples_files(etscope, public):
    files = public / "tutorial_etdump.etdp", public / "tutorial_bundled_program.bp"
    rows = etscope.execution(*files, "--by", "instruction")["rows"]
    assert sum(row["name"].startswith("aten::") for row in rows) == 14
    report = etscope.json("report", files[0], public / "sample_etrecord_2023.bin")
    assert "it maps no instruction" in report["warnings"][0]
    groups = etscope.json("report", public / "two_methods_2025.etdump")["groups"]
    assert [(group["phase"], group["runs"]) for group in groups] == [
        ("load", 2),
        ("execute", 1),
        ("execute", 1),
    ]


@pytest.mark.parametrize("width", [60, 80, 132])
def test_text_fits_the_terminal(etscope, corpus, width):
    for by in [*GROUPINGS, "run"]:
        text = etscope("report", *file_set(corpus, "llama"), "--by", by, env={"COLUMNS": str(width)}).stdout
        prose = [line for line in text.splitlines() if not line.startswith(" " * 7)]  # Code is never wrapped.
        assert max(map(len, prose)) <= width


def test_the_kernels_around_a_softmax_are_one_finding(etscope, corpus):
    advice = etscope.execution(*file_set(corpus, "llama"))["advice"]
    assert [piece["rule"] for piece in advice].count("safe_softmax") == 1


def test_a_row_of_several_calls_leads_with_the_slowest(etscope, corpus):
    files = file_set(corpus, "gpt_portable")
    calls = etscope.execution(*files, "--by", "instruction")["rows"]
    slowest = max((row for row in calls if row["name"] == "aten::addmm.out"), key=lambda row: row["typical"])
    assert slowest["modules"] != ["layers.0.qkv"], "the first call would pass by chance"
    assert rows_by_name(etscope.execution(*files))["aten::addmm.out"]["modules"][0] == slowest["modules"][0]


def test_naming_the_method_settles_it_for_a_diff_as_for_a_report(etscope, corpus):
    files = file_set(corpus, "two_methods")
    (group,) = etscope.json("diff", *files, "--against", files[0], "--method", "decode")["groups"][-1:]
    assert (group["phase"], group["method"]) == ("execute", "decode")
