"""The .pte reader, through `etscope memory`, against flatc."""

import struct

import pytest
from support import paths, schemas
from support.schemas import instruction, kernel, method, tensor, write_program

PROGRAMS = [
    paths.DEMO / "model.pte",
    *paths.reference_files("corpus", "*.pte"),
    *paths.reference_files("public", "*.pte"),
]


def instruction_name(plan, stored):
    kind, fields = stored["instr_args_type"], stored["instr_args"]
    if kind == "KernelCall":
        operator = plan["operators"][fields["op_index"]]
        return f"{operator['name']}.{operator['overload']}".removesuffix(".")
    if kind == "DelegateCall":
        return plan["delegates"][fields["delegate_index"]]["id"]
    return {"MoveCall": "move", "JumpFalseCall": "jump", "FreeCall": "free"}[kind]


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.name)
def test_programs_agree_with_flatc(etscope, path):
    stored = schemas.decode(schemas.PROGRAM, path)
    memory = etscope.json("memory", path)
    assert memory["warnings"] == []
    for ours, plan in zip(memory["methods"], stored["execution_plan"], strict=True):
        assert ours["method"] == plan["name"]
        assert [arena["size"] for arena in ours["arenas"]] == plan["non_const_buffer_sizes"][1:]
        assert [step["name"] for step in ours["instructions"]] == [
            instruction_name(plan, step) for chain in plan["chains"] for step in chain["instructions"]
        ]

    held = sum(segment["size"] for segment in stored.get("segments", []))
    held += sum(len(buffer.get("storage", [])) for buffer in stored.get("constant_buffer", []))
    held += sum(len(payload["data"]) for payload in stored.get("backend_delegate_data", []))
    parts = ("constants", "named_data", "payloads", "initial_state")
    assert sum(memory["program"][part] for part in parts) == held


def refusal(etscope, path):
    message = " ".join(etscope("memory", path, status=2).stderr.split())
    assert str(path) in message
    return message


def test_a_pre_release_program_is_refused_by_name(etscope, public):
    assert "pre-release identifier ET02" in refusal(etscope, public / "add_mul_2023-06.ff")


def test_a_newer_program_is_refused_by_name(etscope, tmp_path):
    path = tmp_path / "model.pte"
    path.write_bytes((paths.DEMO / "model.pte").read_bytes().replace(b"ET12", b"ET13", 1))
    assert "newer identifier ET13" in refusal(etscope, path)


def test_a_cut_program_is_said_to_be_cut(etscope, tmp_path):
    whole = (paths.DEMO / "model.pte").read_bytes()
    (flatbuffer_size,) = struct.unpack_from("<Q", whole, 16)
    path = tmp_path / "model.pte"
    for size, rest in (
        (20, ", in its header"),
        (100, f" of {flatbuffer_size}"),
        (flatbuffer_size, f" of {len(whole)}"),
        (len(whole) - 1, f" of {len(whole)}"),
    ):
        path.write_bytes(whole[:size])
        assert f"cut short at byte {size}{rest}" in refusal(etscope, path)

    without_header = write_program(path, method([tensor([1])], [kernel(0)])).read_bytes()
    path.write_bytes(without_header[:-8])
    assert "as if cut short" in refusal(etscope, path)


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        (method([tensor([1])], [kernel(1)]), "value 1, but has 1"),
        (method([tensor([1])], [kernel(0, operator=-1)]), "operator -1, but has 1"),
        (method([], [instruction("DelegateCall", delegate_index=0)]), "delegate 0, but has 0"),
        (method([tensor([1])], [instruction("MoveCall", move_to=5)]), "value 5, but has 1"),
        (method([tensor([1])], [instruction("JumpFalseCall", destination_instruction=2)]), "instruction 2"),
        (method([], [], outputs=[0]), "value 0, but has 0"),
        (method([{"val_type": "TensorList", "val": {"items": [-1]}}], []), "value -1, but has 1"),
        (method([tensor([1], 0, arena=2)], [], [16]), "arena 2"),
        (method([tensor([-1])], []), "impossible sizes"),
        (method([], [], [-16]), "arena 1 has a negative size"),
        (method([], [], delegates=[{"id": "Npu", "processed": {"index": 3}}]), "payload 3, but has 0"),
        (method([], [], [16] * 33), "33 arenas, and the most is 32"),
        (method([], [], name="x" * 1025), "longer than 1024 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_program_is_refused_by_cause(etscope, tmp_path, plan, cause):
    assert cause in refusal(etscope, write_program(tmp_path / "bad.pte", plan))


def test_a_segment_needs_an_extended_header(etscope, tmp_path):
    path = write_program(tmp_path / "bad.pte", method([], []), segments=[{"size": 8}])
    assert "segment 0 lies nowhere" in refusal(etscope, path)
