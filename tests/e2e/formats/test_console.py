"""Console logs as terminals, editors and bad cables leave them."""

import base64
import json
import struct
import textwrap
import zlib

import pytest
from support import firmware, paths

ETDUMP = paths.DATA / "lookup.failed.etdp"
SPANS_A_CHUNK = 16  # The firmware flushes after every four runs of four layers.


@pytest.fixture(scope="module")
def lines():
    return firmware.uart_log("stream").read_text().splitlines()


@pytest.fixture
def read(etscope, tmp_path):
    """Gives the spans of a log, and what was said about it on standard error."""

    def read_log(content, status=0):
        log = tmp_path / "uart.log"
        log.write_bytes(content if isinstance(content, bytes) else ("\n".join(content) + "\n").encode())
        result = etscope("events", log, "--format", "json", status=status)
        events = map(json.loads, result.stdout.splitlines())
        return [(e["name"], e["start"], e["end"]) for e in events if e["type"] == "span"], result.stderr

    return read_log


def payload(line):
    return base64.b64decode(line[len("@ets[") : -1] + "==")[4:-4]


def printed(data, channel=0):
    """The lines of a file, by the description in docs/microcontrollers.md."""
    pieces = [data[start : start + 46] for start in range(0, len(data), 46)]
    for number, piece in enumerate(pieces):
        flags = 0x40 | (0x80 if number == len(pieces) - 1 else 0)
        packet = struct.pack("<I", channel | flags | number << 8) + piece
        yield f"@ets[{base64.b64encode(packet + struct.pack('<I', zlib.crc32(packet))).decode().rstrip('=')}]"


def each(template, separator="\n"):
    return lambda lines: "".join(template.format(line) + separator for line in lines).encode()


def encoded(encoding, mark=""):
    return lambda lines: (mark + "Gerät ✓ 起動\r\n" + "\r\n".join(lines)).encode(encoding)


HARMLESS = {
    "crlf": each("{}", "\r\n"),
    "cr": each("{}", "\r"),
    "cr cr lf": each("{}", "\r\r\n"),
    "no newlines": each("{}", ""),
    "timestamps": each("[2026-12-25 06:12:01.123] <inf> uart: {} (rx)"),
    "colours": each("\x1b[1;32m{}\x1b[0m\x1b[K"),
    "colours within": lambda lines: [line[:20] + "\x1b[31m" + line[20:] for line in lines],
    "quoted": each('"1.5","{}"'),
    "wrapped": lambda lines: [part for line in lines for part in textwrap.wrap("06:12:01 " + line, 40)],
    "doubled": each("{0}\n{0}"),
    "line noise": lambda lines: b"".join(b"\xff\x00\xfe@e\x1b" + line.encode() + b"\n" for line in lines),
    "utf-8 with a mark": encoded("utf-8", "\ufeff"),
    "utf-16-le": encoded("utf-16-le", "\ufeff"),
    "utf-16-be": encoded("utf-16-be", "\ufeff"),
    "utf-16 with no mark": encoded("utf-16-le"),
    "utf-16 appended to utf-8": lambda lines: each("{}")(lines[:99]) + encoded("utf-16-le")(lines[99:]),
}


@pytest.mark.parametrize("change", HARMLESS)
def test_harmless_changes_lose_nothing(read, lines, change):
    journal = b"".join(payload(line) for line in lines if line.startswith("@ets["))
    expected, _ = read(journal)
    assert len(expected) == 800
    assert read(HARMLESS[change](lines)) == (expected, "")


DAMAGE = {
    "a wrong letter": lambda line: [line[:12] + ("A" if line[12] != "A" else "B") + line[13:]],
    "a lost letter": lambda line: [line[:12] + line[13:]],
    "other output inside": lambda line: [line[:12] + "irq 7: tick", line[12:]],
    "a wrong mark": lambda line: ["@etz" + line[4:]],
    "a lost line": lambda line: [],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_reported_and_costs_only_its_chunk(read, lines, damage):
    whole, _ = read(lines)
    trace_lines = [index for index, line in enumerate(lines) if line.startswith("@ets[")]
    losses = set()
    for index in trace_lines[200:214]:
        spans, said = read(lines[:index] + DAMAGE[damage](lines[index]) + lines[index + 1 :])
        assert "the stream lacks 1 line" in said
        assert damage in ("a wrong mark", "a lost line") or f"first at line {index + 1}" in said
        kept = set(spans)
        assert spans == [span for span in whole if span in kept]
        losses.add(len(whole) - len(spans))
    # Nothing is lost with a line of the header, which is repeated.
    assert losses == {0, SPANS_A_CHUNK}


def test_lost_spans_are_counted(etscope, lines, tmp_path):
    chunk = [i for i, line in enumerate(lines) if line[0] == "@" and payload(line)[:4] == b"\x89ETC"][20]
    (tmp_path / "uart.log").write_text("\n".join(lines[:chunk] + lines[chunk + 1 :]))
    report = etscope.json("report", tmp_path / "uart.log")
    assert report["dropped"]["spans"] == SPANS_A_CHUNK
    # Its four runs are gone, and the run before is cut: the chunk might have held more of it.
    assert report["groups"][0]["runs"] == 200 - 4 - 1


def test_cut_start_and_end(read, lines):
    whole, _ = read(lines)
    text = "\n".join(lines).encode()
    start, end = text.index(b"@ets[", len(text) // 4) + 9, text.index(b"@ets[", len(text) * 3 // 4) + 9
    spans, said = read(text[start:end])
    assert "the log begins after the stream did" in said
    assert "1 damaged or cut line" in said
    assert len(spans) >= 400 - 2 * SPANS_A_CHUNK
    assert spans == whole[whole.index(spans[0]) :][: len(spans)]


@pytest.mark.parametrize("lost", [0, 6], ids=["whole", "its first lines lost"])
def test_a_second_boot(read, lines, lost):
    whole, _ = read(lines)
    assert read([*lines, "Booting", *lines[lost:]])[0] == whole * 2


def test_channels_may_take_turns(read):
    whole, _ = read(ETDUMP.read_bytes())
    files = zip(printed(ETDUMP.read_bytes(), 1), printed(ETDUMP.read_bytes(), 63), strict=True)
    assert read([line for pair in files for line in pair]) == (whole * 2, "")


@pytest.mark.parametrize(
    ("index", "cause"),
    [(0, "its start is missing"), (9, "it lacks 1 line, first before line 10"), (-1, "its end is missing")],
)
def test_a_file_is_read_only_whole(read, index, cause):
    good = list(printed(ETDUMP.read_bytes()))
    bad = good.copy()
    del bad[index]
    assert f"uart.log:1: the file printed here cannot be read, as {cause}" in read(bad, status=2)[1]

    spans, said = read(bad + good)
    assert spans == read(ETDUMP.read_bytes())[0]
    assert f"{cause}; left out" in said


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (["boot", "@ets[AAAA"], "no whole line of a trace: 1 damaged or cut line, first at line 2"),
        (["#[RUN THIS]", 'echo "AAAA'], "no whole line of a trace: 1 damaged or cut line, first at line 2"),
        (['echo "AAAAA" | base64 -d >etdump.bin'], "1 damaged or cut line"),
        (list(printed(b"hello")), "neither a journal nor an ETDump"),
        (["boot", "ready"], "boot"),
    ],
)
def test_a_log_with_no_trace_says_why(read, content, cause):
    assert cause in read(content, status=2)[1]


def test_a_boot_loop_does_not_bury_the_answer(read):
    _, said = read([*printed(b"hello"), *printed(ETDUMP.read_bytes())] * 40)
    assert len(said.splitlines()) == 17
    assert "24 more like these" in said


def runner_block(etdump, debug_buffer=None):
    files = {"debug_buffer.bin": debug_buffer, "etdump.bin": etdump}
    yield from ("I [executorch:arm_executor_runner.cpp:900] [base64] buffer size: 1", "#[RUN THIS]")
    for name, path in files.items():
        if path:
            yield f"# Writing {name} [base64]"
            yield f'echo "{base64.b64encode(path.read_bytes()).decode()}" | base64 -d >{name}'
    yield "#[END]"


@pytest.mark.parametrize("change", ["crlf", "timestamps", "colours", "utf-16-be"])
def test_the_arm_runners_block(etscope, read, tmp_path, change):
    expected = read(ETDUMP.read_bytes())
    assert read(HARMLESS[change](list(runner_block(ETDUMP)))) == expected
    assert etscope.execution(tmp_path / "uart.log")["unit"] == "cycles"


def test_the_arm_runners_debug_buffer(etscope, corpus, tmp_path):
    etdump, debug_buffer = corpus / "poisoned.values.etdp", corpus / "poisoned.debug.bin"
    (tmp_path / "fvp.log").write_text("\n".join(runner_block(etdump, debug_buffer)))
    from_log = etscope("tensors", tmp_path / "fvp.log", "--format", "csv", status=None)
    from_files = etscope("tensors", etdump, "--debug-buffer", debug_buffer, "--format", "csv", status=None)
    assert (from_log.returncode, from_log.stdout) == (from_files.returncode, from_files.stdout)
    assert from_log.returncode != 2
