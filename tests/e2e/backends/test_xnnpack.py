"""XNNPACK's kernels, traced to the modules and lines that they came from."""

import inspect
import re

import pytest
from support.etdump import block, delegate_call, delegated, execution, write
from support.paths import file_set

CNN_KERNELS = [
    ("Convolution", "stem"),
    ("Max Pooling", "pool"),
    ("Convolution", "depthwise"),
    ("Add", "residual"),
    ("Clamp", "residual_relu"),
    ("Fully Connected", "pointwise"),
    ("Sigmoid", "gate"),
    ("Copy", "join"),
    ("Deconvolution", "grow"),
    ("Fully Connected", "head"),
]
TRANSFORMER_KERNELS = [
    ("Fully Connected", "key"),
    ("Fully Connected", "query"),
    ("Fully Connected", "value"),
    ("Batch Matrix Multiply", "scores"),
    ("Softmax", "softmax"),
    ("Batch Matrix Multiply", "mix"),
    ("Add", "residual"),
    ("Fully Connected", "up"),
    ("GELU", "gelu"),
    ("Fully Connected", "down"),
]
PLUMBING = ("Transpose", "Static Reshape", "Convert")


@pytest.fixture(scope="module")
def models():
    from support import xnnpack_models

    return xnnpack_models


@pytest.fixture(scope="module")
def cnn(models, tmp_path_factory):
    return models.lower(models.Cnn(), models.Cnn.inputs(), tmp_path_factory.mktemp("xnnpack") / "cnn")


def kernels(etscope, *files):
    return [
        row for row in etscope.execution(*files, "--by", "instruction")["rows"] if row["kind"] == "delegated"
    ]


def kernel_name(row):
    return re.split(r" [(#]", row["name"])[0]


def attributed_share(rows):
    own = [row for row in rows if row["attribution"] != "inserted"]
    traced = [row for row in own if row["attribution"] == "inferred" and len(row["modules"]) == 1]
    return sum(row["self"] for row in traced) / sum(row["self"] for row in own)


def flops_by_module(model):
    from torch.utils.flop_counter import FlopCounterMode

    with FlopCounterMode(display=False) as counter:
        model(*model.inputs())
    return {path.partition(".")[2]: sum(ops.values()) for path, ops in counter.get_flop_counts().items()}


def check_labels(rows, model, expected):
    assert {row["attribution"] for row in rows} <= {"inferred", "inserted"}
    assert all(kernel_name(row) in PLUMBING for row in rows if row["attribution"] == "inserted")
    work = [row for row in rows if kernel_name(row) not in PLUMBING]
    if expected is TRANSFORMER_KERNELS:
        # The partitioner is free to order the projections, so their FLOPs tell them apart.
        work[:3] = sorted(work[:3], key=lambda row: row["modules"])
    assert [row["modules"] for row in work] == [[module] for _, module in expected]
    flops = flops_by_module(model)
    for row, (kernel, module) in zip(work, expected, strict=True):
        # In int8, an activation becomes a lookup table.
        assert kernel_name(row) in (kernel, "Invalid Unary Op")
        assert row["flops"] == (flops.get(module) or None)


def test_a_cnn_in_float(etscope, models, cnn):
    rows = kernels(etscope, *cnn)
    check_labels(rows, models.Cnn(), CNN_KERNELS)
    (head,) = (row for row in rows if row["modules"] == ["head"])
    lines, first = inspect.getsourcelines(models.Cnn.forward)
    assert [frame["line"] for frame in head["source"]] == [first + len(lines) - 1]
    assert (head["ops"], head["shapes"]) == (["aten.linear.default"], [[1, 1280], [7, 1280]])


@pytest.mark.parametrize(
    ("name", "expected", "options"),
    [
        ("Cnn", CNN_KERNELS, {"precision": "static"}),
        ("Transformer", TRANSFORMER_KERNELS, {"precision": "dynamic"}),
        ("Transformer", TRANSFORMER_KERNELS, {"two_step": True}),
    ],
    ids=["cnn in static int8", "transformer in dynamic int8", "transformer in two steps"],
)
def test_every_layer_gets_its_own_label(etscope, models, tmp_path, name, expected, options):
    model = getattr(models, name)()
    files = models.lower(model, model.inputs(), tmp_path / "model", **options)
    check_labels(kernels(etscope, *files), model, expected)


def test_nodes_that_lost_their_handles_are_found(etscope, models, tmp_path):
    import torch

    files = models.lower(models.Orphans(), (torch.randn(1, 2, 4, 4),), tmp_path / "model")
    rows = [row for row in kernels(etscope, *files) if row["attribution"] != "inserted"]
    assert [(kernel_name(row), row["modules"]) for row in rows] == [
        ("Fully Connected", ["conv"]),
        ("Copy", ["join"]),
        ("Copy", ["join"]),
        ("Convolution", ["lone_norm"]),
    ]


def test_dynamic_sizes_give_no_flops(etscope, models, tmp_path):
    import torch

    batch = {0: torch.export.Dim("batch", min=2, max=64)}
    model = torch.nn.Sequential(torch.nn.Linear(4, 6))
    files = models.lower(model, (torch.randn(3, 4),), tmp_path / "model", dynamic_shapes=(batch,))
    assert [(row["modules"], row["flops"]) for row in kernels(etscope, *files)] == [(["0"], None)]


def test_a_program_alone_gives_shapes_and_flops(etscope, cnn):
    alone, whole = kernels(etscope, *cnn[:2]), kernels(etscope, *cnn)
    assert [(row["shapes"], row["flops"]) for row in alone] == [
        (row["shapes"], row["flops"]) for row in whole
    ]
    assert not any(row["modules"] for row in alone)


def test_a_record_alone_gives_the_partition(etscope, cnn):
    assert {row["attribution"] for row in kernels(etscope, cnn[0], cnn[2])} == {"partition"}


def test_a_record_from_another_export_gives_no_label(etscope, models, cnn, tmp_path):
    wider = models.lower(models.Cnn(width=10), models.Cnn.inputs(), tmp_path / "wider")
    files = [*cnn[:2], wider[2]]
    assert "wider.etrecord" in etscope("report", *files).stderr
    assert not any(row["modules"] or row["source"] for row in kernels(etscope, *files))


@pytest.fixture
def edited(etscope, cnn, tmp_path):
    """The CNN's kernels and the warnings, after a change to the list of its events' names."""

    def report(edit):
        names = [row["name"] for row in kernels(etscope, cnn[0])]
        edit(names)
        events = [delegated(name, 10 + i, 11 + i) for i, name in enumerate(names)]
        files = [
            write(tmp_path / "edited.etdp", [execution(0, 999, *delegate_call(0, 1, 998, *events))]),
            *cnn[1:],
        ]
        return {row["name"]: row for row in kernels(etscope, *files)}, etscope("report", *files).stderr

    return report


def test_what_is_ambiguous_goes_to_the_partition(edited):
    rows, warnings = edited(lambda names: names.insert(names.index("Add (ND) #1") + 1, "Add (ND) #2"))
    assert [name for name, row in rows.items() if row["attribution"] == "partition"] == [
        "Add (ND) #1",
        "Add (ND) #2",
    ]
    assert rows["Clamp (NC) #1"]["modules"] == ["residual_relu"]
    assert "differ from the program's nodes" in warnings


def test_packing_is_inserted_work(edited):
    rows, warnings = edited(lambda names: names.insert(-1, "Pack LH (X32) #1"))
    assert rows["Pack LH (X32) #1"]["attribution"] == "inserted"
    assert "XNNPACK" not in warnings


def test_a_missing_product_shows_another_program(edited):
    rows, warnings = edited(list.pop)
    assert "cnn.pte" in warnings
    assert not any(row["flops"] or row["attribution"] == "inferred" for row in rows.values())


def test_a_call_that_repeats_with_nothing_between_is_aligned_once(edited):
    rows, warnings = edited(lambda names: names.extend(names))
    assert (rows["Add (ND) #1"]["modules"], rows["Add (ND) #1"]["calls"]) == (["residual"], 2)
    assert "XNNPACK" not in warnings


def test_a_first_run_that_lost_its_start_does_not_upset_the_order(etscope, cnn, tmp_path):
    whole = kernels(etscope, *cnn)
    events = [delegated(row["name"], 10 + i, 11 + i) for i, row in enumerate(whole)]
    fragment = block("Execute", *delegate_call(0, 1, 998, *events[5:]))
    runs = [fragment, execution(0, 999, *delegate_call(0, 1, 998, *events))]
    rows = kernels(etscope, write(tmp_path / "cut.etdp", runs), *cnn[1:])
    assert {row["name"]: row["modules"] for row in rows} == {row["name"]: row["modules"] for row in whole}


def test_a_damaged_payload_costs_only_the_labels(etscope, cnn, tmp_path):
    damaged = tmp_path / "damaged.pte"
    damaged.write_bytes(cnn[1].read_bytes().replace(b"XN01", b"XN77"))
    assert "XNNPACK payload" in etscope("report", cnn[0], damaged, cnn[2]).stderr
    assert {row["attribution"] for row in kernels(etscope, cnn[0], damaged, cnn[2])} == {"partition"}


@pytest.mark.parametrize(
    "name",
    [
        "cnn_xnnpack",
        "cnn_int8",
        "cnn_lowered",
        "gpt_xnnpack",
        "gpt_dynamic_int8",
        "gpt_two_step",
        "mobilenet_v2",
        "llama",
    ],
)
def test_the_corpus_is_attributed(etscope, corpus, name):
    assert attributed_share(kernels(etscope, *file_set(corpus, name))) >= 0.98
    trace, program, record = file_set(corpus, name)
    for companions in ([program, record], [record]):
        assert "XNNPACK" not in etscope("report", trace, *companions).stderr


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("cnn_xnnpack", "cnn_int8"),
        ("cnn_int8", "cnn_xnnpack"),
        ("gpt_xnnpack", "gpt_dynamic_int8"),
        ("gpt_dynamic_int8", "gpt_xnnpack"),
        ("llama", "gpt_xnnpack"),
    ],
)
@pytest.mark.parametrize("files", [1, 2], ids=["alone", "with the program"])
def test_the_corpus_refuses_swapped_records(etscope, corpus, name, other, files):
    rows = kernels(etscope, *file_set(corpus, name)[:files], corpus / f"{other}.etrecord")
    assert rows
    assert not any(row["modules"] for row in rows)
