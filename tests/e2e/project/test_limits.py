"""Small files that would cause large work, given to the release build under caps on memory and time."""

import pickle
import re
import resource
import struct
import zipfile

import pytest
from fuzz.seeds import MODEL
from support import paths, schemas
from support.command import Command

MEMORY = 256 << 20
CPU_SECONDS = 4

TRACE, PROGRAM, RECORD = (MODEL / f"model.{extension}" for extension in ("etdp", "pte", "etrecord"))
GRAPH = "edge_dialect_exported_program/forward"


def set_caps(memory=MEMORY, seconds=CPU_SECONDS):
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))


def capped(*arguments, status, **caps):
    """Sanitizers reserve terabytes of addresses, so this is never their build."""
    result = Command(paths.BUILD / "etscope")(*arguments, status=None, preexec_fn=lambda: set_caps(**caps))
    assert result.returncode == status, (arguments, result.stderr)
    assert "out of memory" not in result.stderr
    return " ".join(result.stderr.split())


class Shared:
    """A vector of `count` offsets to one table, which no FlatBuffers library would build from JSON."""

    def __init__(self, count, table):
        self.count, self.table = count, table


def append(buffer, value):
    """Appends a table (a dict by slot), a string or a vector, and returns where it is."""
    buffer += bytes(-len(buffer) % 4)
    position = len(buffer)
    if isinstance(value, bytes):
        buffer += struct.pack("<I", len(value)) + value + b"\0"
    elif isinstance(value, list):
        buffer += struct.pack(f"<I{len(value)}i", len(value), *value)
    elif isinstance(value, Shared):
        buffer += struct.pack("<I", value.count) + bytes(4 * value.count)
        table = append(buffer, value.table)
        for item in range(position + 4, position + 4 + 4 * value.count, 4):
            struct.pack_into("<I", buffer, item, table - item)
    else:
        slots = [4 + 4 * list(value).index(slot) if slot in value else 0 for slot in range(10)]
        buffer += struct.pack("<12H", 24, 4 + 4 * len(value), *slots)
        position = len(buffer)
        buffer += struct.pack("<i", 24) + bytes(4 * len(value))
        for slot, field in value.items():
            at = position + slots[slot]
            struct.pack_into(
                "<I", buffer, at, field if isinstance(field, int) else append(buffer, field) - at
            )
    return position


def flatbuffer(identifier, root):
    buffer = bytearray(bytes(4) + identifier)
    struct.pack_into("<I", buffer, 0, append(buffer, root))
    return bytes(buffer)


def dump(blocks, events, span, name=b"Execute"):
    return flatbuffer(b"ED00", {1: Shared(blocks, {0: name, 3: Shared(events, {0: span})})})


def program(plans, plan, root=None):
    return flatbuffer(b"ET12", {1: Shared(plans, {0: b"forward", **plan}), **(root or {})})


def calls(count, arguments):
    """The chains and operators of a method that makes one kernel call `count` times."""
    return {5: Shared(1, {2: Shared(count, {0: 1, 1: {1: arguments}})}), 6: Shared(1, {0: b"aten::add"})}


def bundle(count):
    cases = Shared(count, {0: Shared(count, {0: 2, 1: {}})})
    return flatbuffer(b"BP08", {2: PROGRAM.read_bytes(), 1: Shared(count, {0: b"forward", 1: cases})})


# Each is within the limits for a count of 2, and far past them for 20,000.
SHARING = {
    "blocks of events": lambda n: ("events", dump(n, n, {0: b"span"})),
    "a long name": lambda n: ("events", dump(1, n, {0: b"x" * 10 * n})),
    "a long name of a block": lambda n: ("events", dump(1, n, {0: b"span"}, b"x" * 10 * n)),
    "long metadata": lambda n: ("events", dump(1, n, {5: b"x" * 10 * n})),
    "methods of values": lambda n: ("memory", program(n, {2: Shared(n, {0: 1})})),
    "arguments": lambda n: ("memory", program(1, {2: Shared(1, {0: 1}), **calls(n, [0] * n)})),
    "a list": lambda n: ("memory", program(1, {2: Shared(1, {0: 10, 1: {0: [0] * n}}), **calls(n, [0])})),
    "a payload": lambda n: ("memory", program(1, {7: Shared(n, {1: {}})}, {3: Shared(1, {0: b"x" * n})})),
    "test cases": lambda n: ("memory", bundle(n)),
}


@pytest.mark.parametrize("part", SHARING)
def test_shared_parts_cannot_multiply(tmp_path, part):
    path = tmp_path / "shared"
    command, content = SHARING[part](2)
    path.write_bytes(content)
    capped(command, path, status=0)
    path.write_bytes(SHARING[part](20_000)[1])
    assert "is over a limit" in capped(command, path, status=2)


@pytest.mark.parametrize(("command", "original"), [("report", TRACE), ("memory", PROGRAM)])
def test_a_huge_count_is_damage(tmp_path, command, original):
    """The root's second slot is the vector of runs, or of methods."""
    content = bytearray(original.read_bytes())
    start = 4 if original == TRACE else 0
    root = start + struct.unpack_from("<I", content, start)[0]
    field = root + struct.unpack_from("<H", content, root - struct.unpack_from("<i", content, root)[0] + 6)[0]
    struct.pack_into("<I", content, field + struct.unpack_from("<I", content, field)[0], 2**32 - 1)
    (tmp_path / "huge").write_bytes(content)
    assert "refers to data beyond" in capped(command, tmp_path / "huge", status=2)


def record_with(path, name, *pieces):
    with zipfile.ZipFile(RECORD) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for entry in source.namelist():
            with target.open(entry, "w") as output:
                for piece in pieces if entry == name else [source.read(entry)]:
                    output.write(piece)
    return path


def test_a_zip_that_expands_is_refused(tmp_path):
    record = record_with(tmp_path / "record", GRAPH, *[b" " * 2**20] * 48)
    assert "over the limit" in capped("report", TRACE, record, status=2)


def test_a_zip_that_understates_its_size_is_refused(tmp_path):
    record = record_with(tmp_path / "record", GRAPH, *[b" " * 2**20] * 4)
    record.write_bytes(record.read_bytes().replace(struct.pack("<I", 4 << 20), struct.pack("<I", 1000)))
    assert "bad compressed data" in capped("report", TRACE, record, status=2)


def test_deeply_nested_json_is_refused(tmp_path):
    nested = b'{"name": "n", "inputs": [{"arg": {"as_graph": {"graph": {"nodes": ['
    record = record_with(
        tmp_path / "record", GRAPH, b'{"graph_module": {"graph": {"nodes": [', nested * 50_000
    )
    assert "deep" in capped("report", TRACE, record, status=2)


def test_reference_outputs_that_repeat_are_not_expanded(tmp_path):
    outputs = {"forward": [[1.5] * 20_000] * 20_000}
    record = record_with(tmp_path / "record", "reference_outputs", pickle.dumps(outputs, 4))
    arguments = ["--etdump_path", TRACE, "--etrecord_path", record, "--compare_results"]
    assert "repeats far more" in capped("inspect", *arguments, status=0)


def large_dump(runs):
    """Runs of (name, instruction, start, end), packed directly: flatc would take seconds over them.

    A name that is a number is a delegate's id, and an instruction of -1 is outside any.
    """
    vtables = [(12, 12, 4, 0, 0, 8), (6, 8, 4, 0), (20, 36, 4, 8, 12, 16, 0, 0, 20, 28)]
    vtables += [(20, 36, 0, 8, 12, 16, 0, 0, 20, 28), (8, 8, 0, 4)]
    buffer = bytearray(bytes(4) + b"ED00")
    places = []
    for vtable in vtables:
        places.append(len(buffer))
        buffer += struct.pack(f"<{len(vtable)}H", *vtable)
    block, event, named, numbered, root = places

    def begin_vector(count):
        buffer.extend(struct.pack("<I", count) + bytes(4 * count))
        return range(len(buffer) - 4 * count, len(buffer), 4)

    def begin_table(referrer, vtable, fields):
        struct.pack_into("<I", buffer, referrer, len(buffer) - referrer)
        buffer.extend(struct.pack("<i", len(buffer) - vtable) + fields)

    begin_table(0, root, struct.pack("<I", 4))
    for run_item, spans in zip(begin_vector(len(runs)), runs, strict=True):
        begin_table(run_item, block, struct.pack("<III8s", 8, 16, 7, b"Execute"))
        for item, (name, instruction, start, end) in zip(begin_vector(len(spans)), spans, strict=True):
            text, number = (b"", name) if isinstance(name, int) else (name.encode(), -1)
            place = (0, instruction) if instruction >= 0 else (-1, 0)
            fields = struct.pack("<IiiiQQI24s", 32, *place, number, start, end, len(text), text)
            begin_table(item, event, bytes(4))
            begin_table(len(buffer) - 4, named if text else numbered, fields)
    return buffer


def nested_spans(count):
    inner = [(i, 0, count + 2 - i, count + 3 + i) for i in range(count)]
    return [[*inner, ("DELEGATE_CALL", 0, 1, 2 * count + 8), ("Method::execute", -1, 0, 2 * count + 9)]]


def kernel_call(i):
    return [(name, i, 10 * i + 1, 10 * i + 2) for name in (f"native_call_op{i}", "OPERATOR_CALL")]


def distinct_runs(count):
    return [[*kernel_call(i), ("Method::execute", -1, 10 * i, 10 * i + 9)] for i in range(count // 3)]


def distinct_spans(count):
    return [
        [
            *(span for i in range(count // 2) for span in kernel_call(i)),
            ("Method::execute", -1, 0, 10 * count),
        ]
    ]


QUESTIONS = [
    ["events", "{trace}"],
    ["report", "{trace}", "--by", "instruction", "--format", "json"],
    ["report", "{trace}"],
    ["inspect", "--etdump_path", "{trace}"],
    ["explain", "{trace}"],
    ["diff", "{trace}", "{trace}"],
    *(["export", "{trace}", "--to", kind, "-o", "{out}"] for kind in ("chrome", "html", "etdump")),
]


@pytest.mark.parametrize("shape", [nested_spans, distinct_runs, distinct_spans])
def test_awkward_traces_take_linear_work(tmp_path, shape):
    """Work that grew with the square of these events would pass the caps. No two are alike, which is
    the analyser's dearest case, so the cap on memory is higher. Distinct runs make 33,333 tables a side,
    which get more time too."""
    seconds = 2 * CPU_SECONDS if shape is distinct_runs else CPU_SECONDS
    trace = tmp_path / "trace.etdp"
    trace.write_bytes(large_dump(shape(100_000)))
    for question in QUESTIONS:
        arguments = (argument.format(trace=trace, out=tmp_path / "out") for argument in question)
        capped(*arguments, status=0, memory=4 * MEMORY, seconds=seconds)


def test_a_plan_with_everything_alive_takes_linear_work(tmp_path):
    count = 10_000
    values = [schemas.tensor([4], 16 * i) for i in range(count)]
    steps = [schemas.kernel(i, i + 1) for i in range(count - 1)]
    plan = schemas.method(values, steps, [16 * count], inputs=[0], outputs=list(range(count)))
    assert capped("memory", schemas.write_program(tmp_path / "wide.pte", plan), "--top", 0, status=0) == ""


def test_running_out_of_memory_is_an_error():
    """A pipe is read whole, and this one holds more than the cap."""
    result = Command(paths.BUILD / "etscope")(
        "events", "-", input="x" * MEMORY, status=2, preexec_fn=set_caps
    )
    assert "out of memory" in result.stderr


def documented_limits():
    for row in (paths.ROOT / "docs" / "limits.md").read_text().splitlines():
        for name in re.findall(r"`([A-Z_]+)`", row) if row.startswith("|") else []:
            yield name, row.split("|")[2]


@pytest.fixture(scope="module")
def sources():
    files = (
        path for folder in ("src", "include", "executorch") for path in (paths.ROOT / folder).rglob("*.[ch]")
    )
    return "".join(path.read_text() for path in files)


@pytest.mark.parametrize(("name", "stated"), documented_limits(), ids=lambda text: text.split()[0])
def test_the_documented_limits_are_the_sources(sources, name, stated):
    ((base, shift),) = re.findall(rf"\b{name} (?:= |\(*)(\d+)[uU]?(?: << (\d+))?", sources)
    value = int(base) << int(shift or 0)
    spellings = [str(value), f"{value / 2**20:g} MiB", f"{value / 2**30:g} GiB"]
    assert any(re.search(rf"\b{spelling}\b", stated) for spelling in spellings)
