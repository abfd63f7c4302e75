"""`etscope check` against PyTorch's counts, flatc's reading of the same files, and known faults."""

import copy
import csv
import io
import runpy
import zipfile
from collections import Counter

import pytest
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import ExecutorchBackendConfig, to_edge
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from support import paths, schemas
from support.export import export
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

DATA = paths.DATA / "check"
LLM = [paths.DATA / "labels" / "llm.pte", paths.DATA / "labels" / "llm.etrecord"]
PROGRAMS = [*paths.reference_files("corpus", "*.pte"), *paths.reference_files("public", "*.pte"), LLM[0]]


def case(name):
    return [DATA / f"{name}.pte", DATA / f"{name}.etrecord"]


def rules(check):
    return [piece["rule"] for piece in check["advice"]]


def count_flops(model, *inputs):
    """By module, as paths from the root."""
    with FlopCounterMode(display=False) as counter:
        model(*inputs)
    counts = counter.get_flop_counts().items()
    return {name.partition(".")[2]: sum(by_op.values()) for name, by_op in counts if name != "Global"}


def parameter_bytes(model):
    return sum(parameter.numel() * parameter.element_size() for parameter in model.parameters())


class Tagger(nn.Module):
    """It has each kind of product, and its output layer is tied to its embedding."""

    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(600, 32)
        self.image = nn.Sequential(
            nn.Conv2d(1, 8, 3, padding=1),
            nn.Conv2d(8, 8, 5, stride=2, padding=2, groups=8),
            nn.ConvTranspose2d(8, 1, 2, stride=2),
        )
        self.line = nn.Conv1d(4, 6, 3, padding=1)
        self.head = nn.Linear(32, 600, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, tokens):
        x = self.line(self.image(self.embed(tokens).unsqueeze(1)).squeeze(1))
        return self.head(x @ x.transpose(1, 2) @ x)


TOKENS = torch.ones(1, 4, dtype=torch.long)


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    torch.manual_seed(0)
    model, folder = Tagger().eval(), tmp_path_factory.mktemp("tagger")
    ways = {"portable": None, "xnnpack": XnnpackPartitioner()}
    return model, {way: export(model, (TOKENS,), folder / way, ways[way]) for way in ways}


@pytest.mark.parametrize("way", ["portable", "xnnpack"])
def test_flops_equal_pytorchs_for_every_module(etscope, tagger, way):
    model, exported = tagger
    expected = count_flops(model, TOKENS)
    (method,) = etscope.json("check", *exported[way].companions)["methods"]
    assert {module["module"]: module["flops"] for module in method["modules"]} == expected
    assert sum(operator["flops"] for operator in method["operators"]) == expected[""]
    assert etscope.json("check", exported[way].pte)["methods"][0]["flops"] == expected[""]


@pytest.mark.parametrize("way", ["portable", "xnnpack"])
def test_weights_are_pytorchs_parameters(etscope, tagger, way):
    model, exported = tagger
    check = etscope.json("check", *exported[way].companions)
    parameters = dict(model.named_parameters(remove_duplicate=False))
    once = [weight for weight in check["weights"] if not weight["same_as"]]
    assert check["parameter_bytes"] == sum(weight["bytes"] for weight in once) == parameter_bytes(model)
    for weight in once:
        assert (weight["dtype"], weight["bytes"]) == ("float32", 4 * parameters[weight["name"]].numel())
        assert weight["name"].rpartition(".")[0] in [*weight["modules"], "head"]


def test_a_tied_table_is_stored_twice_only_if_a_delegate_reads_it(etscope, tagger):
    _, exported = tagger
    for files in (exported["xnnpack"].companions, [exported["xnnpack"].pte]):
        check = etscope.json("check", *files)
        (again,) = (weight for weight in check["weights"] if weight["same_as"])
        (first,) = (weight for weight in check["weights"] if weight["name"] == again["same_as"])
        assert first["shape"] == again["shape"] == [600, 32]
        assert (first["backend"], again["backend"]) == (None, "XnnpackBackend")
        assert "stored_twice" in rules(check)
    assert "stored_twice" not in rules(etscope.json("check", *exported["portable"].companions))


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_a_program_is_as_flatc_reads_it(etscope, path):
    check, program = etscope.json("check", path), schemas.decode(schemas.PROGRAM, path, "--raw-binary")
    parts = check["program"]["parts"]
    assert sum(parts.values()) == path.stat().st_size
    # What nothing accounts for can only be alignment: at most a page for each segment.
    assert parts["padding"] <= 4096 * len(program.get("segments", []))
    assert sum(weight["bytes"] for weight in check["weights"] if weight["file"]) <= path.stat().st_size
    for ours, plan in zip(check["methods"], program["execution_plan"], strict=True):
        calls = [step for chain in plan["chains"] for step in chain.get("instructions", [])]
        names = [".".join(filter(None, (op["name"], op.get("overload")))) for op in plan.get("operators", [])]
        kernels = [
            call["instr_args"]["op_index"] for call in calls if call["instr_args_type"] == "KernelCall"
        ]
        assert ours["method"] == plan["name"]
        assert {op["name"]: op["calls"] for op in ours["operators"] if not op["backend"]} == Counter(
            names[index] for index in kernels
        )
        assert len(ours["partitions"]) == sum(call["instr_args_type"] == "DelegateCall" for call in calls)
        assert ours["planned_bytes"] == sum(plan["non_const_buffer_sizes"][1:])
        for side in ("inputs", "outputs"):
            values = [plan["values"][index].get("val", {}) for index in plan.get(side, [])]
            assert [port["shape"] for port in ours[side]] == [value.get("sizes") for value in values]


@pytest.mark.parametrize(
    "name",
    [
        "cnn_portable",
        "cnn_xnnpack",
        "cnn_int8",
        "cnn_strict",
        "cnn_lowered",
        "cnn_not_copied",
        "gpt_portable",
        "gpt_xnnpack",
        "gpt_two_step",
        "gpt_dynamic_int8",
    ],
)
def test_the_corpus_has_pytorchs_flops(etscope, corpus, name):
    models = runpy.run_path(str(corpus / "models.py"))
    (method,) = etscope.json("check", corpus / f"{name}.pte", corpus / f"{name}.etrecord")["methods"]
    (port,) = method["inputs"]
    given = torch.zeros(port["shape"], dtype=getattr(torch, port["dtype"]))
    assert method["flops"] == count_flops(models[name[:3].title()]().eval(), given)[""]


@pytest.mark.parametrize("name", ["cnn_portable", "gpt_xnnpack", "llama", "mobilenet_v2"])
def test_the_corpus_has_pytorchs_parameter_bytes(etscope, corpus, name):
    with zipfile.ZipFile(corpus / f"{name}.etrecord") as etrecord:
        state = torch.load(io.BytesIO(etrecord.read("edge_dialect_exported_program/forward_state_dict")))
    parameters = {value.data_ptr(): value for value in state.values() if isinstance(value, nn.Parameter)}
    check = etscope.json("check", corpus / f"{name}.pte", corpus / f"{name}.etrecord")
    assert check["parameter_bytes"] == sum(value.nbytes for value in parameters.values())


def test_a_language_model(etscope):
    check = etscope.json("check", *LLM)
    forward, *constants = check["methods"]
    tokens = forward["inputs"][0]
    assert (tokens["name"], tokens["shape"], tokens["dynamic_dimensions"]) == ("tokens", [1, 127], [1])
    values = {method["method"]: method["outputs"][0]["value"] for method in constants}
    assert (values["get_max_context_len"], values["get_vocab_size"]) == (256, 512)
    assert values["use_kv_cache"] is True
    assert [(state["name"][-7:], state["has_initial_value"]) for state in forward["state"]] == [
        ("k_cache", False),
        ("v_cache", False),
    ]
    assert "uninitialized_state" not in rules(check)
    # Its 4-bit layers have a bfloat16 scale for each 32 weights.
    output = [(w["dtype"], w["bytes"]) for w in check["weights"] if w["modules"] == ["output"]]
    assert output == [("int4", 512 * 64 // 2), ("bfloat16", 512 * 64 // 32 * 2)]
    assert {"llama::custom_sdpa.out", "aten::mean.out"} <= set(check["kernels"])
    assert not any("sym_size" in name or "executorch_prim" in name for name in check["kernels"])
    assert "tokens int64[1, <=127]" in etscope("check", *LLM).stdout


def test_weights_in_another_file(etscope):
    program, right, wrong = DATA / "encoder.pte", DATA / "encoder.ptd", DATA / "decoder.ptd"
    check = etscope.json("check", program, right)
    assert {weight["name"]: weight["file"] for weight in check["weights"]} == {
        "encoder.weight": str(right),
        "encoder.bias": str(right),
    }
    assert check["warnings"] == []
    assert "add that file" in etscope("check", program).stderr
    assert (
        "encoder.weight, in a .ptd file that is not among those given"
        in etscope("check", program, wrong).stderr
    )


@pytest.mark.parametrize("name", ["linear", "xor"])
def test_other_peoples_data_files(etscope, public, name):
    """One has the layout of ExecuTorch 0.5, and the other today's."""
    check = etscope.json("check", public / f"{name}.pte", public / f"{name}.ptd")
    external = [weight for weight in check["weights"] if weight["file"].endswith(".ptd")]
    assert len(external) >= 2 and check["warnings"] == []
    assert all(weight["bytes"] == 4 * torch.Size(weight["shape"]).numel() for weight in external)


def test_a_cut_data_file_is_refused(etscope, tmp_path):
    whole = (DATA / "encoder.ptd").read_bytes()
    for size in (20, 60, len(whole) - 1):
        (tmp_path / "cut.ptd").write_bytes(whole[:size])
        assert "cut.ptd: " in etscope("check", DATA / "encoder.pte", tmp_path / "cut.ptd", status=2).stderr


def test_work_that_cannot_be_seen_is_not_guessed(etscope, public):
    (method,) = etscope.json("check", public / "mobilenet_v2_ethosu_N.pte")["methods"]
    assert method["flops"] is None
    assert "leave out the custom operator etnp::lstm" in etscope("check", public / "lstm.pte").stderr


def test_the_etrecord_shows_inside_another_backend(etscope):
    """The program is four convolutions and eight other operators, lowered to Vulkan."""
    each = count_flops(nn.Sequential(nn.Conv2d(4, 4, 3, padding=1)), torch.ones(1, 4, 8, 8))[""]
    (method,) = etscope.json("check", *case("vulkan"))["methods"]
    assert {module["module"]: module["own_flops"] for module in method["modules"]} == {
        "": 0,
        **{f"conv{i}": each for i in range(4)},
    }
    assert [(part["backend"], part["operators"]) for part in method["partitions"]] == [("VulkanBackend", 12)]


def test_a_plan_blown_up_by_its_bounds(etscope):
    check = etscope.json("check", *case("huge_plan"))
    assert check["methods"][0]["inputs"][0]["dynamic_dimensions"] == [0, 1]
    assert rules(check)[0] == "dynamic_bounds" and "74.5 GiB" in check["advice"][0]["cause"]
    assert "dynamic_bounds" not in rules(etscope.json("check", *LLM))


def test_kernels_that_executorch_lacks(etscope):
    (piece,) = etscope.json("check", *case("missing_operators"))["advice"]
    assert piece["rule"] == "missing_kernel"
    assert [source["line"] for source in piece["source"]] == [9, 10, 11, 12]


class Level(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("level", torch.full((1, 4), 3.0))

    def forward(self, x):
        return self.level.add_(x) * 2


def test_state_with_no_initial_value_and_its_cure(etscope, tmp_path):
    piece = etscope.json("check", *case("initial_state"))["advice"][0]
    assert (piece["rule"], piece["source"][0]["line"]) == ("uninitialized_state", 10)
    assert "initial value of level" in piece["cause"]

    names = {"edge": to_edge(torch.export.export(Level(), (torch.ones(1, 4),))), "name": "level"}
    classes = (ExecutorchBackendConfig, InitializedMutableBufferPass)
    cured = eval(piece["code"], {**names, **{known.__name__: known for known in classes}})
    (tmp_path / "cured.pte").write_bytes(cured.buffer)
    check = etscope.json("check", tmp_path / "cured.pte")
    assert check["methods"][0]["state"][0]["has_initial_value"]
    assert "uninitialized_state" not in rules(check)


def test_the_rules_for_slow_methods_apply_with_no_times(etscope, tagger):
    advice = etscope.json("check", *tagger[1]["portable"].companions)["advice"]
    assert advice[0]["rule"] == "not_delegated"
    assert all(piece["time"] is piece["gain"] is None and piece["source"] for piece in advice)


def test_what_changed_between_two_lowerings(etscope, tagger):
    _, exported = tagger
    new, old = exported["xnnpack"], exported["portable"]
    check = etscope.json("check", *new.companions, "--against", *old.companions)
    changes = {(change["kind"], change["name"]): change for change in check["changes"]}
    size = changes["file", "size"]
    assert (size["old_amount"], size["new_amount"]) == (old.pte.stat().st_size, new.pte.stat().st_size)
    assert changes["backend", "XnnpackBackend"]["old_text"] is None
    assert changes["kernel", "aten::convolution.out"]["new_text"] is None
    assert changes["operator", "aten::convolution.out"]["old_amount"] == 4
    assert not {"module", "input", "output"} & {kind for kind, _ in changes}
    assert ("method", "flops") not in changes
    assert "identical" in etscope("check", new.pte, "--against", new.pte).stdout


def test_a_retrained_weight_is_named(etscope, tagger, tmp_path):
    model, exported = tagger
    retrained = copy.deepcopy(model)
    retrained.line.bias.data += 1
    new = export(retrained, (TOKENS,), tmp_path / "new")
    table = etscope(
        "check", *new.companions, "--against", *exported["portable"].companions, "--format", "csv"
    )
    changes = [
        (row["kind"], row["name"], row["new_text"]) for row in csv.DictReader(io.StringIO(table.stdout))
    ]
    assert changes == [
        ("values", "weights with new values", ""),
        ("weight", "line.bias", "float32[6], other values"),
    ]


def test_an_etrecord_of_another_model_gives_no_labels(etscope, tagger):
    check = etscope.json("check", tagger[1]["xnnpack"].pte, LLM[1])
    assert "another model" in check["warnings"][0]
    assert check["parameter_bytes"] is None and not any(weight["modules"] for weight in check["weights"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([LLM[1]], "add the .pte"),
        ([DATA / "encoder.ptd"], "add the .pte"),
        ([paths.DATA / "lookup.failed.etdp"], "add the .pte"),
        ([LLM[0], "--method", "decode"], "has no method decode; it has forward"),
        ([LLM[0], "--against"], "no baseline"),
    ],
)
def test_refusals(etscope, arguments, message):
    result = etscope("check", *arguments, status=2)
    assert message in result.stderr and result.stdout == ""
