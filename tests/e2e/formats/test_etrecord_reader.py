"""The ETRecord reader, against a reading of the same files with Python's zipfile and json."""

import io
import json
import re
import zipfile

import pytest
import sympy
from support.paths import DATA, DEMO, reference_files
from support.readers import Refused, read_contents, read_files

EDGE = "edge_dialect_exported_program"
TYPES = {1: "uint8", 2: "int8", 4: "int32", 5: "int64", 6: "float16", 7: "float32", 8: "float64", 12: "bool"}
FRAME = re.compile(r'File "(.*)", line (\d+), in (.*)(?:\n(?!\s*File ") *(.*))?')


def read(file):
    return read_files("etrecord", [file])[0]


def zipped(entries, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as file:
        for name, content in entries.items():
            file.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return buffer.getvalue()


def entries_of(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def tensor_names(argument):
    ((kind, value),) = argument.items()
    if kind == "as_optional_tensors":
        return [name for item in value for name in tensor_names(item)]
    return [tensor["name"] for tensor in {"as_tensor": [value], "as_tensors": value}.get(kind, [])]


def upper_bound(size, ranges):
    if "as_int" in size:
        return size["as_int"]
    maxima = {symbol: limits["max_val"] for symbol, limits in ranges.items()}
    return sympy.sympify(size["as_expr"]["expr_str"]).subs(maxima)


def check_graph(nodes, graph, constants, ranges):
    producers = {
        name: node["name"] for node in graph["nodes"] for out in node["outputs"] for name in tensor_names(out)
    }

    def tensors(argument):
        return [tensor(name, graph["tensor_values"][name]) for name in tensor_names(argument)]

    def tensor(name, value):
        return {
            "name": name,
            "producer": producers.get(name),
            "type": TYPES[value["dtype"]],
            "constant": name in constants,
            "dynamic": any("as_expr" in size for size in value["sizes"]),
            "sizes": [upper_bound(size, ranges) for size in value["sizes"]],
        }

    for ours, node in zip(nodes, graph["nodes"], strict=True):
        metadata = node["metadata"]
        assert ours["name"] == node["name"]
        assert node["target"].endswith(ours["op"])
        assert ours["handle"] == int(metadata.get("debug_handle", 0))
        assert ours["frames"] == [list(frame) for frame in FRAME.findall(metadata.get("stack_trace", ""))]
        assert ";".join(map(",".join, ours["modules"])) == metadata.get("nn_module_stack", "")
        assert ours["outputs"] == [item for output in node["outputs"] for item in tensors(output)]
        for argument, stored in zip(ours["arguments"], node["inputs"], strict=True):
            ((kind, value),) = stored["arg"].items()
            assert (argument["name"], argument["tensors"]) == (stored["name"], tensors(stored["arg"]))
            if kind in ("as_int", "as_ints", "as_float", "as_floats", "as_bool"):
                assert argument["numbers"] == list(map(float, value if kind.endswith("s") else [value]))
        branches = [item["arg"]["as_graph"]["graph"] for item in node["inputs"] if "as_graph" in item["arg"]]
        if ours["backend"]:
            lowered = json.loads(node["inputs"][0]["arg"]["as_string"])
            assert ours["backend"] == lowered["backend_id"]
            check_program(ours["subgraphs"][0], lowered["original_module"])
        else:
            for subgraph, branch in zip(ours["subgraphs"], branches, strict=True):
                check_graph(subgraph, branch, set(), ranges)


def check_program(nodes, program):
    module = program["graph_module"]
    specs = [item for spec in module["signature"]["input_specs"] for item in spec.items()]
    constants = {spec["arg"]["name"] for kind, spec in specs if kind != "user_input"}
    check_graph(nodes, module["graph"], constants, program["range_constraints"])


COMPLETE = [DEMO / "model.etrecord", DATA / "lookup.etrecord"]
COMPLETE += [file for file in reference_files("corpus", "*.etrecord") if file.stem != "interrupted"]


@pytest.mark.parametrize("file", COMPLETE, ids=lambda file: file.stem)
def test_reads_what_python_reads(file):
    entries, record = entries_of(file), read(file)
    handles, delegates, outputs = (
        json.loads(entries[name])
        for name in ("debug_handle_map", "delegate_map", "instruction_id_to_num_outs_map")
    )
    assert [method["name"] for method in record["methods"]] == list(handles)
    for method in record["methods"]:
        name = method["name"]
        assert method["final"] == (file.stem == "cnn_not_copied")
        assert [(i["id"], i["handles"], i["backend"], i["outputs"]) for i in method["instructions"]] == [
            (
                int(key),
                value if isinstance(value, list) else [value],
                delegates[name].get(key, {}).get("name"),
                outputs[name].get(key, -1),
            )
            for key, value in handles[name].items()
        ]
        check_program(
            method["nodes"], json.loads(entries.get(f"{EDGE}/{name}") or entries[f"{EDGE}/forward"])
        )


def test_handles_lead_to_nodes_in_any_graph(corpus):
    def ops(name):
        return [entry["ops"] for entry in read(corpus / f"{name}.etrecord")["methods"][0]["instructions"]]

    assert ops("cnn_lowered")[0] == ops("cnn_xnnpack")[0]
    assert ops("cnn_portable")[14:] == [[["aten.permute_copy.default", "aten.addmm.default"]]] * 2
    assert ops("cnn_not_copied")[14:] == [[["permute_copy.out"]], [["addmm.out"]]]
    assert ops("cnn_not_copied")[0] == [["convolution.out"]]


def test_the_container_does_not_matter(tmp_path, monkeypatch):
    file = DEMO / "model.etrecord"
    entries = entries_of(file)
    contents = [
        zipped(entries, zipfile.ZIP_DEFLATED),
        zipped({f"{EDGE}/": b"", **dict(reversed(entries.items()))}),
        zipped({name.replace("/forward", ""): content for name, content in entries.items()}),
        zipped({"__MACOSX/model/._ETRECORD_V0": b"", **{f"model/{name}": entries[name] for name in entries}}),
    ]
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    assert read_contents("etrecord", [*contents, zipped(entries)], tmp_path) == [read(file)] * 5


def test_weights_are_never_read(tmp_path):
    file = DEMO / "model.etrecord"
    weights = entries_of(file)[f"{EDGE}/forward_state_dict"]
    spoiled = zipped(entries_of(file)).replace(weights, bytes(len(weights)))
    assert zipfile.ZipFile(io.BytesIO(spoiled)).testzip()
    assert read_contents("etrecord", [spoiled], tmp_path) == [read(file)]


def test_the_2023_layout(public):
    (method,) = read(public / "sample_etrecord_2023.bin")["methods"]
    (node,) = method["nodes"]
    assert (node["name"], node["op"], node["handle"]) == ("aten_mul_tensor", "aten.mul.Tensor", 2)
    assert node["frames"][0][1:] == ["18", "forward", "return input * other"]
    assert (node["outputs"][0]["type"], node["outputs"][0]["sizes"]) == ("float32", [3, 2])
    assert "damaged zip file" in read(public / "sample_etrecord_2023_damaged.bin").message


def test_a_failed_save_is_a_warning(corpus, public):
    for file in (corpus / "interrupted.etrecord", public / "aborted_export.etrecord"):
        record = read(file)
        assert record["methods"] == []
        assert record["warnings"][0].startswith(f"{file}: incomplete ETRecord with no edge graph")


def record_of(nodes, **maps):
    graph = {"graph_module": {"graph": {"nodes": nodes}}}
    return zipped({"ETRECORD_V0": b"", EDGE: graph, "debug_handle_map": {"forward": {"0": 1}}, **maps})


def test_unknown_operators_and_argument_kinds(tmp_path):
    node = {
        "target": "executorch.exir.dialects.backend.ops.acme.fuse.default",
        "inputs": [
            {"name": "a", "arg": {"as_hologram": {"name": "x", "deep": [[{}]]}}},
            {"name": "b", "arg": {"as_sym_ints": [{"as_int": 1}, {"as_name": "s0"}]}},
            {"name": "c", "arg": {"as_optional_tensors": [{"as_none": ""}, {"as_tensor": "x"}]}},
        ],
        "metadata": {"debug_handle": "1", "nn_module_stack": "f(a, b)[0], g['x,y'] ,Class"},
    }
    delegates = {"forward": {"0": {"name": "Acme", "delegate_map": {"7": [1, 2], "é": [3]}}}}
    (record,) = read_contents("etrecord", [record_of([node], delegate_map=delegates)], tmp_path)
    (instruction,), (ours,) = record["methods"][0]["instructions"], record["methods"][0]["nodes"]
    assert instruction["ops"] == [["acme.fuse.default"]]
    assert instruction["delegate_map"] == [["7", [1, 2]], ["é", [3]]]
    assert [(len(a["tensors"]), a["numbers"]) for a in ours["arguments"]] == [(0, []), (0, []), (1, [])]
    assert ours["modules"] == [["f(a, b)[0]", "g['x,y']", "Class"]]


def test_refusals_name_the_entry_and_the_cause(tmp_path):
    call = {
        "target": "torch.ops.higher_order.executorch_call_delegate",
        "inputs": [{"arg": {"as_string": ""}}],
    }
    cases = {
        "not an ETRecord": zipped({"archive/data.pkl": b""}),
        "expected an index in a string at byte 18 of entry delegate_map": record_of(
            [], delegate_map={"forward": {"x": {}}}
        ),
        f"expected an object at byte 38 of entry {EDGE}": record_of([1]),
        "lowered module is unreadable": record_of([call]),
        "there is no graph": record_of([], **{EDGE: {}}),
    }
    for cause, result in zip(cases, read_contents("etrecord", list(cases.values()), tmp_path), strict=True):
        assert isinstance(result, Refused)
        assert cause in result.message
