"""`export --to model-explorer`. tests/more/graph/test_model_explorer.py opens its files in the viewer."""

import json
import zipfile
from collections import Counter

import pytest
from support import paths

DEMO = [paths.DEMO / "model.pte", paths.DEMO / "model.etrecord"]


@pytest.fixture
def exported(etscope, tmp_path):
    """The only graph's nodes by id, with their attributes as a dict, and each overlay's values by id."""

    def export(*arguments):
        etscope("export", *arguments, "--to", "model-explorer", "-o", tmp_path / "g.json")
        (graph,) = json.loads((tmp_path / "g.json").read_text())["graphs"]
        nodes = {node["id"]: node for node in graph["nodes"]}
        for node in graph["nodes"]:
            node["attrs"] = {each["key"]: each["value"] for each in node.get("attrs", [])}
            assert all(edge["sourceNodeId"] in nodes for edge in node["incomingEdges"])
        overlays = {}
        for name in ("time", "backend", "error"):
            results = json.loads((tmp_path / f"g.{name}.json").read_text())[graph["id"]]["results"]
            overlays[name] = {key: result["value"] for key, result in results.items()}
        assert {node["attrs"].get("timed with") for node in nodes.values()} <= {None, *overlays["time"]}
        return nodes, overlays

    return export


def name_of(node_id):
    return node_id.partition("#")[0]


def tensor_names(value):
    if isinstance(value, dict):
        if "as_tensor" in value:
            return [value["as_tensor"]["name"]]
        value = list(value.values())
    return [name for each in value for name in tensor_names(each)] if isinstance(value, list) else []


def test_the_edges_are_those_of_the_etrecord_and_need_no_trace(exported):
    with zipfile.ZipFile(DEMO[1]) as record:
        stored = json.loads(record.read("edge_dialect_exported_program/forward"))["graph_module"]["graph"]
    makers = {tensor: node["outputs"] for node in stored["nodes"] for tensor in tensor_names(node["outputs"])}
    expected = {
        (tensor, tensor_names(node["outputs"])[0])
        for node in stored["nodes"]
        for tensor in tensor_names(node["inputs"])
        if tensor in makers or tensor == "spectrogram"
    }
    nodes, overlays = exported(*DEMO)
    edges = {
        (name_of(edge["sourceNodeId"]), name_of(key)) for key in nodes for edge in nodes[key]["incomingEdges"]
    }
    assert edges == {*expected, (tensor_names(stored["outputs"])[0], "")}
    kernels = [nodes[key] for key, backend in overlays["backend"].items() if backend != "XnnpackBackend"]
    assert [(node["label"], node["namespace"], node["attrs"]["source"]) for node in kernels] == [
        ("aten.cumsum.default", "normalise", "model.py:49")
    ]
    assert overlays["time"] == {}


@pytest.mark.parametrize("model", ["gpt_xnnpack", "llama", "mobilenet_v2", "cnn_portable"])
def test_a_modules_nodes_add_up_to_its_time_in_the_report(etscope, exported, corpus, model):
    files = paths.file_set(corpus, model)
    nodes, overlays = exported(*files)
    times = Counter()
    for key, time in overlays["time"].items():
        times[nodes[key]["namespace"].replace("/", ".") or "(root)"] += 1000 * time
    rows = etscope.execution(*files, "--by", "module")["rows"]
    placed = [row for row in rows if row["modules"] or row["name"] == "(no module)"]
    assert times == {row["name"]: pytest.approx(row["typical"], abs=50) for row in placed}
    assert "several" not in overlays["backend"].values()


def test_a_fused_activations_time_is_its_convolutions(etscope, exported, tmp_path):
    etscope("run", DEMO[0], "--runs", 3, "--threads", 1, "-o", tmp_path / "t.ets")
    nodes, overlays = exported(tmp_path / "t.ets", *DEMO)
    (stem,) = (key for key, node in nodes.items() if node["label"] == "stem: aten.convolution.default")
    (fused,) = (key for key, node in nodes.items() if stem in str(node["incomingEdges"]))
    rows = etscope.execution(tmp_path / "t.ets", *DEMO, "--op", "Convolution*IGEMM")["rows"]
    assert (nodes[fused]["label"], fused in overlays["time"]) == ("aten.relu.default", False)
    assert [1000 * overlays["time"][stem]] == [pytest.approx(row["typical"], abs=1) for row in rows]


def test_an_accelerators_nodes_have_its_cycles(etscope, exported):
    files = [paths.DATA / "qnn" / f"cnn.{kind}" for kind in ("ets", "etrecord")]
    rows = etscope.execution(*files, "--by", "source")["rows"]
    cycles = sum(row["typical"] for row in rows if row["unit"] == "cycles" and row["source"])
    assert sum(exported(*files)[1]["time"].values()) == pytest.approx(cycles, rel=1e-3)


def test_a_failure_and_a_nan_are_marked(exported, corpus):
    nodes, overlays = exported(
        *(paths.DATA / f"lookup.{kind}" for kind in ("failed.etdp", "pte", "etrecord"))
    )
    assert [(nodes[key]["label"], value) for key, value in overlays["error"].items()] == [
        ("table: aten.embedding.default", "failed")
    ]
    files = [corpus / f"poisoned.{kind}" for kind in ("values.etdp", "pte", "etrecord")]
    nodes, overlays = exported(*files, "--debug-buffer", corpus / "poisoned.debug.bin")
    first = nodes[next(iter(overlays["error"]))]
    assert (first["label"], first["namespace"], first["attrs"]["fault"]) == (
        "aten.log.default",
        "stages/2",
        "NaN",
    )


def test_the_error_is_the_snr_that_tensors_gives(etscope, exported, corpus):
    def side(name):
        files = [corpus / f"{name}.{kind}" for kind in ("values.etdp", "pte", "etrecord")]
        return [*files, "--debug-buffer", corpus / f"{name}.debug.bin"]

    arguments = [*side("cnn_int8"), "--against", *side("cnn_portable")]
    values = etscope.json("tensors", *arguments, status=None)["values"]
    expected = {round(value["snr"], 1) for value in values if value["snr"] is not None}
    numbers = {value for value in exported(*arguments)[1]["error"].values() if value != "equal"}
    assert len(numbers) > 3
    assert numbers <= expected


def test_nothing_is_written_if_any_file_cannot_be(etscope, tmp_path):
    def refusal(*files):
        return etscope("export", *files, "--to", "model-explorer", "-o", tmp_path / "g.json", status=2).stderr

    assert "the graph is in the model's ETRecord" in refusal(DEMO[0])
    assert "has no graph of a method called decode" in refusal(*DEMO, "--method", "decode")
    (tmp_path / "g.error.json").mkdir()
    assert "g.error.json" in refusal(*DEMO)
    assert [path.name for path in tmp_path.iterdir()] == ["g.error.json"]
