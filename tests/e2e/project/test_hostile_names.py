"""Names come from files that anyone may have made. They must stay text in every output of every command."""

import csv
import io
import json
import re
import zipfile

import pytest
from etscope import Inspector
from markdown_it import MarkdownIt
from support import etdump, paths
from support.browser import chromium, opened
from support.scripted import Journal

MARK = "EVIL"
NAME = f"={MARK}(1)</script><img src=x onerror=alert(1)><!--\"'`|[a](b)\x1b[2J\x07\r\n# LINE\t\x9b\u202e\\"
# The same within a record's module stack, which has separators of its own, and at an operator's length.
MODULE = f'={MARK}</script><img src=x onerror=alert(1)>"|[a](b)\x1b[2J'
OPERATOR = f'={MARK}<b>"|\x1b\n'.encode()

# JSON escapes what a terminal could act on at once. Other formats also spell out these.
CONTROL = re.compile("[\x00-\x09\x0b-\x1f]")
UNSEEN = re.compile("[\x7f-\x9f\u202a-\u202e]")


def hostile_journal(path):
    journal = Journal()
    for _ in range(5):
        journal.run({NAME: 1000, b"\xff" + NAME.encode(): 500}, method=NAME)
    journal.begin_run(NAME)
    journal.call("ets_record_allocation", journal.call("ets_record_allocator", journal.name(NAME)), 64)
    journal.begin(NAME, 0)
    journal.log(NAME, file=NAME.replace("/", ""))
    journal.fail(0x12, 0)
    return journal.save(path)


def hostile_etdump(path, with_values):
    call = etdump.delegate_call(0, 100, 900, etdump.delegated(NAME, 200, 800, NAME.encode()))
    entry = {"val": "Double", "double_value": {"double_val": 1.5}}
    value = {"debug_event": {"instruction_id": 0, "debug_entry": entry, "delegate_debug_id_str": NAME}}
    events = [*call, etdump.span(NAME, 900, 950, 1), *([value] if with_values else [])]
    return etdump.write(path, [etdump.execution(0, 1000, *events)] * 5)


def hostile_record(path):
    """The demo's, with one module renamed in paths and in source lines."""
    with zipfile.ZipFile(paths.DEMO / "model.etrecord") as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            if data.startswith(b"{"):
                data = re.sub(
                    rb"(?<![_a-z])normalise(?![_a-z])", lambda _: json.dumps(MODULE)[1:-1].encode(), data
                )
            target.writestr(name, data)
    return path


@pytest.fixture(scope="module")
def files(etscope, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    program = paths.DEMO / "model.pte"
    (folder / "operator.pte").write_bytes(program.read_bytes().replace(b"aten::cumsum", OPERATOR))
    etscope("run", program, "--runs", 5, "--threads", 1, "--tensors", "all", "-o", folder / "demo.ets")
    record = hostile_record(folder / "model.etrecord")
    return {
        "JOURNAL": [hostile_journal(folder / NAME.replace("/", ""))],
        "ETDUMP": [hostile_etdump(folder / "spans.etdp", with_values=False)],
        "VALUES": [hostile_etdump(folder / "values.etdp", with_values=True)],
        "PROGRAM": [folder / "operator.pte"],
        "MODEL": [program, record],
        "DEMO": [folder / "demo.ets", program, record],
    }


def expand(line, files):
    return [each for word in line.split() for each in files.get(word, [word])]


def check_json(text):
    decoder, at = json.JSONDecoder(), 0
    while at < len(text):
        _, at = decoder.raw_decode(text, at)
        assert text[at] == "\n"
        at += 1
    assert "</script" not in text


def check_csv(text):
    header, *rows = csv.reader(io.StringIO(text))
    for row in rows:
        assert len(row) == len(header)
        for cell in row:
            if cell.lstrip().startswith(("=", "+", "-", "@")):
                float(cell)


def check_markdown(text):
    blocks = MarkdownIt("commonmark").enable("table").parse(text)
    tokens = [*blocks, *(child for block in blocks for child in block.children or [])]
    assert not {token.type for token in tokens} & {"html_block", "html_inline", "link_open", "image"}
    widths = {
        len(re.findall(r"(?<!\\)(?:\\\\)*\|", line)) for line in text.splitlines() if line.startswith("|")
    }
    assert len(widths) <= sum(token.type == "table_open" for token in tokens)


CHECKS = {"text": lambda _: None, "json": check_json, "csv": check_csv, "markdown": check_markdown}


@pytest.mark.parametrize("form", CHECKS)
@pytest.mark.parametrize(
    "line",
    [
        "report JOURNAL",
        "report JOURNAL --by run",
        "report ETDUMP --by instruction",
        "report DEMO --by module",
        "report DEMO --by instruction",
        "events JOURNAL",
        "events VALUES",
        "inspect --etdump_path ETDUMP",
        "explain JOURNAL",
        "tensors VALUES",
        "tensors DEMO",
        "tensors DEMO --against DEMO",
        "memory JOURNAL",
        "memory PROGRAM",
        "memory MODEL",
        "check PROGRAM",
        "check MODEL --against PROGRAM",
        "diff JOURNAL JOURNAL --fail-over 5",
        "diff ETDUMP ETDUMP",
        "diff DEMO --against DEMO --by module",
        "run MODEL --runs 1 --threads 1 --by module",
        "run PROGRAM",
    ],
)
def test_tables_and_messages(etscope, files, line, form):
    result = etscope(*expand(line, files), "--format", form, status=None, env={"COLUMNS": "1000"})
    assert result.returncode in (0, 1), result.stderr
    assert MARK in result.stdout + result.stderr
    assert not CONTROL.search(result.stdout + result.stderr)
    assert not UNSEEN.search(result.stderr if form == "json" else result.stdout + result.stderr)
    assert "\n# LINE" not in result.stdout + result.stderr
    if result.stdout:
        CHECKS[form](result.stdout)


def test_an_error_that_quotes_a_name(etscope, files):
    message = etscope("report", *files["JOURNAL"], "--method", "other", status=2).stderr
    assert MARK in message
    assert not CONTROL.search(message)
    assert message.count("\n") == 1


def test_the_timeline_holds_names_exactly(etscope, files):
    result = etscope("export", *files["JOURNAL"], *files["ETDUMP"], "--to", "chrome", "-o", "-")
    events = json.loads(result.stdout)["traceEvents"]
    assert {event["cat"] for event in events if event["name"] == NAME} == {"kernel", "delegated", "log"}


def test_the_page_shows_names_as_text(etscope, files, tmp_path):
    with chromium() as browser:
        for key, heading in {"JOURNAL": "#alerts", "DEMO": "#flame"}.items():
            etscope("export", *files[key], "--to", "html", "-o", tmp_path / "page.html")
            assert (tmp_path / "page.html").read_text().count("</script>") == 2
            with opened(browser, tmp_path / "page.html") as page:
                page.fill("#search", MARK)
                page.locator("#rows td.name button").first.click()
                for part in ("#rows", heading, "#memory"):
                    assert "</script><img src=x onerror=alert(1)>" in page.text_content(part)
                assert "\\x1b[2J" in page.text_content("#rows")
                assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_the_inspectors_tsv_keeps_names_as_text(etscope, tmp_path):
    step = "+EthosUBackend::execute()NPU"
    call = etdump.delegate_call(0, 100, 900, etdump.delegated(NAME, 200, 300), etdump.span(step, 400, 800))
    trace = etdump.write(tmp_path / "trace.etdp", [etdump.execution(0, 1000, *call)])
    etscope("inspect", "--etdump_path", trace, "--tsv_path", tmp_path / "table.tsv")
    with open(tmp_path / "table.tsv", newline="") as table:
        hostile, ordinary, *_ = (row["event_name"] for row in csv.DictReader(table, delimiter="\t"))
    assert hostile.startswith(f"'={MARK}(1)")
    assert not CONTROL.search(hostile) and not UNSEEN.search(hostile)
    assert ordinary == step


def test_pythons_inspector_saves_and_prints_names_as_the_command_does(etscope, tmp_path):
    letters = "".join(map(chr, range(1, 0x2100)))
    names = [NAME, " -1", "@a", "a=b", "+a", "+EthosUBackend::run", " +EthosUBackend::run", letters]

    def inspect(names):
        spans = (etdump.span(name, at, at + 1, at) for at, name in enumerate(names))
        trace = etdump.write(tmp_path / "trace.etdp", [etdump.execution(0, 1000, *spans)])
        printed = etscope("inspect", "--etdump_path", trace, "--tsv_path", tmp_path / "command.tsv").stdout
        return Inspector(trace), printed

    inspector, _ = inspect(names)
    inspector.save_data_to_tsv(tmp_path / "python.tsv")
    assert (tmp_path / "python.tsv").read_bytes() == (tmp_path / "command.tsv").read_bytes()
    assert inspector.to_dataframe()["event_name"].tolist()[:-1] == names

    inspector, printed = inspect([NAME])
    inspector.print_data_tabular(grid := io.StringIO())
    assert grid.getvalue() == printed


def test_what_a_metadata_parser_returns_stays_text(files):
    inspector = Inspector(*files["ETDUMP"], delegate_metadata_parser=lambda runs: {NAME: runs[0].decode()})
    inspector.save_data_to_tsv(table := io.StringIO(), include_delegate_debug_data=True)
    titles, first, *_ = csv.reader(io.StringIO(table.getvalue()), delimiter="\t")
    for cell in (titles[-1], first[-1]):
        assert cell.startswith(f"'={MARK}(1)")
        assert not CONTROL.search(cell) and not UNSEEN.search(cell)
