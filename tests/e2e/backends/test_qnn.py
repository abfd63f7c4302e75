"""QNN's nodes, traced to the model. Qualcomm's emulator wrote the traces; see tests/qnn/record_traces.py."""

import zipfile

import pytest
from support.etdump import delegate_call, delegated, execution, write
from support.paths import DATA
from support.qnn import node_rows

QNN = DATA / "qnn"
CNN = QNN / "cnn.ets", QNN / "cnn.etrecord"


@pytest.fixture(scope="module")
def models():
    from support import layered_models

    return layered_models


def last_run(etscope, trace):
    """What the delegate logged, as pairs of a name and an amount."""
    spans = [event for event in etscope.events(trace) if event["delegate_name"]]
    return [(span["delegate_name"], int(span["end"])) for span in spans if span["run"] == spans[-1]["run"]]


def run_of(events):
    logged = (delegated(name, 0, amount) for name, amount in events)
    return execution(0, 10**9, *delegate_call(0, 100, 10**9 - 100, *logged))


@pytest.mark.parametrize("name", ["cnn", "transformer"])
def test_every_node_is_on_its_own_layer(etscope, models, name):
    model = models.MODELS[name]
    rows = node_rows(etscope, QNN / f"{name}.ets", QNN / f"{name}.etrecord")
    models.check_labels(rows, model().eval(), model.inputs())


@pytest.mark.parametrize("name", ["cnn", "transformer"])
def test_a_record_from_before_the_transformed_graph_was_saved(etscope, models, tmp_path, name):
    """Its names and handles are not those that QNN saw, so a label must be right or absent."""
    etrecord = tmp_path / "old.etrecord"
    with zipfile.ZipFile(QNN / f"{name}.etrecord") as new, zipfile.ZipFile(etrecord, "w") as old:
        for entry in (entry for entry in new.namelist() if not entry.startswith("edge_after_transform")):
            old.writestr(entry, new.read(entry))
    model = models.MODELS[name]
    models.check_labels(node_rows(etscope, QNN / f"{name}.ets", etrecord), model().eval(), model.inputs())


def test_a_fused_activations_cycles_are_the_convolutions(etscope, tmp_path):
    events = last_run(etscope, CNN[0])
    logged = {name.partition(":")[0]: amount for name, amount in events}
    assert logged["aten_convolution_default"] == 0 < logged["aten_relu_default"]
    rows = node_rows(etscope, write(tmp_path / "run.etdp", [run_of(events)]), CNN[1])
    cycles = {row["modules"][0]: row["self"] for row in rows if row["modules"]}
    assert (cycles["stem"], cycles["relu"]) == (logged["aten_relu_default"], 0)
    assert cycles["gate"] == logged["aten_sigmoid_default"]


def test_layout_changes_and_quantization_are_inserted(etscope):
    inserted = {row["name"].partition(":")[0] for row in node_rows(etscope, *CNN) if not row["modules"]}
    words = ("Input", "Output", "quantize_per_tensor", "permute_copy")
    assert all(any(word in name for name in inserted) for word in words)
    assert all(any(word in name for word in words) for name in inserted)


def test_a_name_alone_proves_nothing(etscope, tmp_path):
    """Numbering the convolutions from 1 gives each the name of the next."""

    def renumbered(name):
        node, colon, rest = name.partition(":")
        number = node.removeprefix("aten_convolution_default")
        return name if number == node else f"aten_convolution_default_{int(number[1:] or 0) + 1}{colon}{rest}"

    events = last_run(etscope, CNN[0])
    traces = [
        write(tmp_path / "same.etdp", [run_of(events)]),
        write(tmp_path / "renumbered.etdp", [run_of((renumbered(name), amount) for name, amount in events)]),
    ]
    same, changed = ([row["modules"] for row in node_rows(etscope, trace, CNN[1])] for trace in traces)
    assert changed == same
    assert ["second.project"] in changed


def test_another_models_record_gives_no_labels(etscope):
    files = QNN / "transformer.ets", CNN[1]
    assert {row["attribution"] for row in node_rows(etscope, *files)} == {"partition", "inserted"}
    assert "check that the ETRecord is from the export that ran" in etscope("report", *files).stderr


def test_methods_that_the_delegate_runs_whole_are_told_apart(etscope, models, tmp_path):
    prefill, decode = (run_of(last_run(etscope, QNN / f"{name}.ets")) for name in ("prefill", "decode"))
    trace = write(tmp_path / "both.etdp", [prefill, decode, decode, decode])
    groups = etscope.json("report", trace, QNN / "methods.etrecord", "--by", "instruction")["groups"]
    assert sorted(group["runs"] for group in groups) == [1, 3]
    for group in groups:
        rows = [row for row in group["rows"] if "OpId_" in row["name"]]
        assert models.single_module_share(rows) >= 0.95


def test_a_layers_share_is_of_the_nodes_cycles(etscope, tmp_path):
    events = last_run(etscope, CNN[0])
    nodes = {name.partition(":")[0]: amount for name, amount in events if "OpId_" in name}
    trace = write(tmp_path / "run.etdp", [run_of(events)])
    rows = etscope.execution(trace, CNN[1], "--by", "source")["rows"]
    assert sum(row["share_in_unit"] or 0 for row in rows) == pytest.approx(1)
    (head,) = (
        row for row in node_rows(etscope, trace, CNN[1]) if row["flops"] and row["modules"] == ["head"]
    )
    assert head["share_in_unit"] == pytest.approx(nodes["aten_linear_default"] / sum(nodes.values()))
