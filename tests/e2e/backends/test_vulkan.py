"""Vulkan's shaders, traced to the model. The exports are real, and their payloads give the events."""

import pytest
from support import vulkan
from support.etdump import write


@pytest.fixture(scope="module")
def models():
    from support import layered_models

    return layered_models


def lower(model, inputs, stem, **options):
    import torch

    return vulkan.lower(torch.export.export(model, inputs), stem, **options)


@pytest.fixture(scope="module")
def cnn(models, tmp_path_factory):
    model, inputs = models.Cnn().eval(), models.Cnn.inputs()
    return model, inputs, *lower(model, inputs, tmp_path_factory.mktemp("vulkan") / "cnn")


@pytest.fixture(scope="module")
def transformer(models, tmp_path_factory):
    """Two methods, each in three partitions, since softmax stays on the CPU."""
    import torch
    from executorch.exir.dialects._ops import ops

    model = models.Transformer().eval()
    inputs = {"prefill": model.inputs(tokens=6), "decode": model.inputs(tokens=1)}
    programs = {name: torch.export.export(model, example) for name, example in inputs.items()}
    stem = tmp_path_factory.mktemp("vulkan") / "transformer"
    return model, inputs, *vulkan.lower(programs, stem, operator_blocklist=[ops.edge.aten._softmax.default])


def shaders_of(group):
    return [
        row for row in group["rows"] if row["kind"] == "delegated" and not row["name"].startswith("ETVK_")
    ]


@pytest.fixture
def shaders(etscope, tmp_path):
    def report(run, *companions):
        return shaders_of(
            etscope.execution(write(tmp_path / "gpu.etdp", [run]), *companions, "--by", "instruction")
        )

    return report


@pytest.mark.parametrize("with_program", [True, False])
@pytest.mark.parametrize("node_ids", [True, False])
def test_a_cnn(shaders, models, cnn, node_ids, with_program):
    model, inputs, runtime, pte, etrecord = cnn
    rows = shaders(runtime.run(node_ids=node_ids), etrecord, *[pte] * with_program)
    models.check_labels(rows, model, inputs)


@pytest.mark.parametrize("with_program", [True, False])
@pytest.mark.parametrize("node_ids", [True, False])
@pytest.mark.slow
def test_a_transformers_methods_are_told_apart(
    etscope, models, transformer, tmp_path, node_ids, with_program
):
    model, inputs, runtime, pte, etrecord = transformer
    runs = [runtime.run(method, node_ids) for method in ("prefill", "decode", "decode")]
    files = write(tmp_path / "gpu.etdp", runs), etrecord, *[pte] * with_program
    groups = etscope.json("report", *files, "--by", "instruction")["groups"]
    assert {group["method"]: group["runs"] for group in groups} == {"prefill": 1, "decode": 2}
    for group in groups:
        models.check_labels(shaders_of(group), model, inputs[group["method"]])


@pytest.mark.slow
def test_copies_are_inserted_though_they_carry_an_operator(shaders, transformer):
    *_, runtime, pte, etrecord = transformer
    copies = [row for row in shaders(runtime.run("prefill"), pte, etrecord) if "nchw" in row["name"]]
    assert len(copies) >= 6
    assert {(row["attribution"], row["detail"], *row["modules"]) for row in copies} == {("inserted", None)}


def edit_sigmoid(**changes):
    def edit(shader):
        is_it = shader["kernel_name"].startswith("sigmoid")
        return {**shader, "operator": {**shader["operator"], **changes}} if is_it else shader

    return edit


@pytest.mark.parametrize("value", ["-inf", "inf", "nan"])
def test_a_bare_infinity_loses_no_row(shaders, cnn, value):
    *_, runtime, pte, etrecord = cnn
    run = runtime.run(edit=edit_sigmoid(args=[{"type": "DOUBLE", "value": float(value)}]))
    assert [row["modules"] for row in shaders(run, pte, etrecord) if "sigmoid" in row["name"]] == [["gate"]]


@pytest.mark.parametrize("with_program", [True, False])
@pytest.mark.parametrize(
    "changes", [{"name": "aten.tanh.default"}, {"args": [{"type": "TENSOR", "sizes": [1, 9, 8, 8]}] * 2}]
)
def test_a_shader_that_contradicts_its_node_keeps_its_partition(shaders, cnn, changes, with_program):
    *_, runtime, pte, etrecord = cnn
    rows = shaders(runtime.run(edit=edit_sigmoid(**changes)), etrecord, *[pte] * with_program)
    assert [row["name"].partition("_")[0] for row in rows if row["attribution"] == "partition"] == ["sigmoid"]


@pytest.mark.slow
def test_dataflow_catches_twins_that_were_swapped(shaders, tmp_path):
    """The two layers have the same sizes, so only what reads their results can tell that they ran in the
    other order."""
    import torch

    class Twins(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.a, self.b, self.head = (torch.nn.Linear(8, 8) for _ in range(3))

        def forward(self, x):
            return self.head((self.a(x) - self.b(x)).tanh().exp().sin())

    runtime, _, etrecord = lower(Twins(), (torch.randn(4, 8),), tmp_path / "twins")

    def layers():
        rows = shaders(runtime.run(node_ids=False), etrecord)
        return [
            row["modules"] if row["attribution"] == "inferred" else None
            for row in rows
            if "linear" in row["name"]
        ]

    assert layers() == [["a"], ["b"], ["head"]]
    chain = runtime.graphs[0].chain
    chain[0], chain[1] = chain[1], chain[0]
    assert layers() == [None, None, ["head"]]


def test_a_damaged_payload_leaves_the_events_to_go_by(shaders, models, cnn, tmp_path):
    model, inputs, runtime, pte, etrecord = cnn
    data = pte.read_bytes()
    size_field = data.index(b"VH00") + 10
    damaged = tmp_path / "damaged.pte"
    damaged.write_bytes(data[:size_field] + (64).to_bytes(4, "little") + data[size_field + 4 :])
    models.check_labels(shaders(runtime.run(), damaged, etrecord), model, inputs)
